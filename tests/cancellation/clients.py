"""Both ends of each transport, in memory. A caller remembers its last call, and may abandon it."""

import json

import trio
import trio.testing

from tests.transports.clients import Client, SseClient, StreamableClient
from tests.transports.wires import MemoryWire
from trio_bridge.server.http.guard import Guard
from trio_bridge.server.http.routes import open_app
from trio_bridge.server.stdio import serve_stream


class Caller:
    """`transport` is for `app.serve`, and makes `mcp`, the client at its other end."""

    era = "legacy"

    def __init__(self, nursery):
        self.nursery = nursery
        self.mcp = self.call_id = None

    async def call(self, tool, arguments):
        self.call_id = await self.mcp.begin_call(tool, **arguments)
        await trio.testing.wait_all_tasks_blocked()

    async def cancel(self):
        """As this transport and era prescribe."""
        await self.mcp.cancel(self.call_id)
        await trio.testing.wait_all_tasks_blocked()

    @property
    def reply(self):
        return self.mcp.replies.get(self.call_id)


class _StreamClient(Client):
    def __init__(self, era, nursery, stream):
        super().__init__(era, nursery)
        self.stream = stream
        nursery.start_soon(self._listen)

    async def _send(self, message):
        await self.stream.send_all(json.dumps(message).encode() + b"\n")

    async def _listen(self):
        rest = b""
        async for data in self.stream:
            *lines, rest = (rest + data).split(b"\n")
            for line in lines:
                self.receive(json.loads(line))


class Stdio(Caller):
    async def transport(self, server, stop):
        ours, theirs = trio.testing.memory_stream_pair()
        self.mcp = _StreamClient(self.era, self.nursery, ours)
        await serve_stream(theirs, server, stop)


class ModernStdio(Stdio):
    era = "modern"


class Http(Caller):
    async def transport(self, server, stop):
        async with open_app(server, Guard()) as app, trio.open_nursery() as requests:
            self.mcp = self.connect(MemoryWire(app, requests))
            await trio.sleep_forever()

    def connect(self, wire):
        return StreamableClient(self.era, self.nursery, wire, listen=False)

    def drop(self):
        self.mcp.drop(self.call_id)


class ModernHttp(Http):
    era = "modern"


class Sse(Http):
    def connect(self, wire):
        return SseClient(self.era, self.nursery, wire)

    def drop(self):
        self.mcp.stream.cancel()
