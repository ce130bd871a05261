"""A window that outlives its server, for runs in which servers are killed."""

import math

import trio

from tests.support.processes import open_server, text_of
from trio_bridge.testing.verdict.client import GONE


class Seat:
    """An agent's window, whose client starts a new server whenever the last one is killed."""

    def __init__(self, *flags, **options):
        self.server = None
        self.ready = trio.Event()
        self._flags, self._options = flags, options
        self._killed = None

    async def run(self, port):
        while True:
            async with open_server(*self._flags, port=port, **self._options) as server:
                self.server = server
                self.ready.set()
                code = await server.process.wait()
                if server is not self._killed:
                    log = server.stderr[-2000:].decode(errors="replace")
                    raise RuntimeError(f"A server ended by itself, with code {code}:\n{log}")

    async def kill(self):
        await self.ready.wait()
        self._killed, self.ready = self.server, trio.Event()
        self._killed.process.kill()
        await self._killed.process.wait()

    async def call(self, tool, cancel_after=math.inf, **arguments):
        """The outcome and the result. "killed" and "cancelled" mean that no answer came."""
        await self.ready.wait()
        server = self.server
        try:
            request_id = await server.begin("tools/call", {"name": tool, "arguments": arguments})
            with trio.move_on_after(cancel_after):
                result = (await server.reply_to(request_id))["result"]
                if result.get("isError"):
                    return text_of(result).partition(":")[0], text_of(result)
                return "done", result.get("structuredContent") or text_of(result)
            await server.notify("notifications/cancelled", {"requestId": request_id})
        except GONE:
            return "killed", None
        return "cancelled", None
