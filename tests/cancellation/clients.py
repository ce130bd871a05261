"""MCP clients in memory, one for each transport. Each makes one call, and keeps all that it hears.

They speak the wire themselves, as the SDK's client would tidy away what the tests look for.
"""

import json
import re

import trio
import trio.testing

from tests.support.processes import HELLO
from trio_bridge.server.http.guard import Guard
from trio_bridge.server.http.routes import open_app
from trio_bridge.server.stdio import serve_stream

CALL_ID = 7
MODERN = "2026-07-28"
MODERN_META = {
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientCapabilities": {},
}


def message(method, params=None, **members):
    return json.dumps({"jsonrpc": "2.0", "method": method, "params": params or {}, **members})


class Client:
    modern = False

    def __init__(self, nursery):
        self.nursery = nursery
        self.heard = bytearray()

    async def open(self):
        if not self.modern:
            await self.send(message("initialize", HELLO, id=1))
            await self.send(message("notifications/initialized"))

    async def call(self, tool, arguments):
        meta = {"_meta": MODERN_META} if self.modern else {}
        params = {"name": tool, "arguments": arguments, **meta}
        await self.send(message("tools/call", params, id=CALL_ID))

    async def cancel(self, request_id=CALL_ID):
        await self.send(message("notifications/cancelled", {"requestId": request_id}))

    def replies(self):
        """The answers to the call, whether they came as lines, events or a body."""
        lines = re.findall(r"^(?:data: )?(\{.*\})\r?$", self.heard.decode(), re.MULTILINE)
        return [each for each in map(json.loads, lines) if each.get("id") == CALL_ID]


class Stdio(Client):
    async def transport(self, server, stop):
        self._stream, theirs = trio.testing.memory_stream_pair()
        self.nursery.start_soon(self._listen)
        await serve_stream(theirs, server, stop)

    async def send(self, text):
        await self._stream.send_all(text.encode() + b"\n")
        await trio.testing.wait_all_tasks_blocked()

    async def end_stdin(self):
        await self._stream.send_eof()

    async def _listen(self):
        async for data in self._stream:
            self.heard += data


class ModernStdio(Stdio):
    modern = True


class Http(Client):
    """Legacy Streamable HTTP. It stands where hypercorn would, and calls the application."""

    def __init__(self, nursery):
        super().__init__(nursery)
        self._dropped = trio.Event()
        self._headers = {
            "host": "127.0.0.1",
            "accept": "application/json, text/event-stream",
            "content-type": "application/json",
        }

    async def transport(self, server, stop):
        async with open_app(server, Guard()) as self._app, trio.open_nursery() as self._requests:
            await trio.sleep_forever()

    async def send(self, text):
        await self.request("POST", "/mcp", text)

    async def request(self, method, target, body=""):
        """Start a request, and return when the server can get no further with it."""
        self._requests.start_soon(self._exchange, method, target, body.encode())
        await trio.testing.wait_all_tasks_blocked()

    def drop(self):
        """Close every connection that is open."""
        self._dropped.set()

    async def _exchange(self, method, target, body):
        unread = [{"type": "http.request", "body": body}]

        async def receive():
            await trio.lowlevel.checkpoint()
            if unread:
                return unread.pop()
            await self._dropped.wait()
            return {"type": "http.disconnect"}

        async def send(event):
            await trio.lowlevel.checkpoint()
            if session := dict(event.get("headers", ())).get(b"mcp-session-id"):
                self._headers["mcp-session-id"] = session.decode()
            if not self._dropped.is_set():
                self.heard += event.get("body", b"") + b"\n"

        path, _, query = target.partition("?")
        scope = {
            "type": "http",
            "method": method,
            "scheme": "http",
            "path": path,
            "query_string": query.encode(),
            "headers": [(name.encode(), value.encode()) for name, value in self._headers.items()],
            "server": ("127.0.0.1", 80),
        }
        await self._app(scope, receive, send)


class ModernHttp(Http):
    modern = True

    async def call(self, tool, arguments):
        self._headers |= {"mcp-protocol-version": MODERN, "mcp-method": "tools/call"}
        self._headers["mcp-name"] = tool
        await super().call(tool, arguments)


class Sse(Http):
    async def open(self):
        await self.request("GET", "/sse")
        [self._endpoint] = re.findall(r"^data: (/\S+)", self.heard.decode(), re.MULTILINE)
        await super().open()

    async def send(self, text):
        await self.request("POST", self._endpoint, text)
