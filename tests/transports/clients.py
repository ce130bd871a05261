"""One MCP client for every transport and both eras, with no SDK between the test and the bytes."""

import itertools
import json
import uuid

import trio

from tests.support.processes import PATIENCE
from tests.transports.wires import fetch
from trio_bridge.testing.verdict.client import HELLO

LEGACY, MODERN = "2025-11-25", "2026-07-28"
POST_HEADERS = {"content-type": "application/json", "accept": "application/json, text/event-stream"}
ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientCapabilities": {},
}


class Client:
    """Any number of tasks may use it at once. `hello` is the result of its opening request."""

    def __init__(self, era, nursery):
        self.era = era
        self.modern = era == "modern"
        self.hello = None
        self.notifications = []
        self.replies = {}
        self.unanswered = set()
        self.methods_used = set()
        self._nursery = nursery
        # Unlike those of any earlier client, whose process this one may have inherited.
        prefix = uuid.uuid4().hex[:8]
        self._ids = (f"{prefix}-{number}" for number in itertools.count())
        self._changed = trio.Event()

    async def start(self):
        if self.modern:
            self.hello = await self.result("server/discover")
        else:
            self.hello = await self.result("initialize", HELLO)
            await self.notify("notifications/initialized")
        return self

    async def begin(self, method, params=None):
        """Send a request, and return its id. A modern one gets its envelope here."""
        params = dict(params or {})
        if self.modern:
            params["_meta"] = ENVELOPE | params.get("_meta", {})
        request_id = next(self._ids)
        self.unanswered.add(request_id)
        self.methods_used.add(method)
        await self._send({"jsonrpc": "2.0", "id": request_id, "method": method, "params": params})
        return request_id

    async def begin_call(self, tool, /, **arguments):
        return await self.begin("tools/call", {"name": tool, "arguments": arguments})

    async def notify(self, method, params=None):
        await self._send({"jsonrpc": "2.0", "method": method, "params": params or {}})

    async def cancel(self, request_id):
        """Cancel a request in the way that this transport and era prescribe."""
        self.unanswered.discard(request_id)
        await self.notify("notifications/cancelled", {"requestId": request_id})

    async def reply_to(self, request_id):
        """The whole reply, with `result` or `error`."""
        return await self._until(lambda: self.replies.get(request_id))

    async def request(self, method, params=None):
        return await self.reply_to(await self.begin(method, params))

    async def result(self, method, params=None):
        reply = await self.request(method, params)
        assert "result" in reply, reply
        return reply["result"]

    async def call(self, tool, /, **arguments):
        """The `result` of a tool call: `content`, and `structuredContent` or `isError`."""
        return await self.result("tools/call", {"name": tool, "arguments": arguments})

    def heard(self, method):
        """The params of each such notification so far."""
        return [each.get("params", {}) for each in self.notifications if each["method"] == method]

    async def notified(self, method, count=1, **members):
        """Wait until `count` such notifications with these params have come, and give them all."""

        def matching():
            found = [each for each in self.heard(method) if members.items() <= each.items()]
            return found if len(found) >= count else None

        return await self._until(matching)

    def receive(self, message):
        if "method" in message:
            self.notifications.append(message)
        else:
            self.replies[message["id"]] = message
            self.unanswered.discard(message["id"])
        self._changed.set()
        self._changed = trio.Event()

    async def _until(self, find):
        with trio.fail_after(PATIENCE):
            while (found := find()) is None:
                await self._changed.wait()
        return found


class StreamableClient(Client):
    """A legacy one holds the session's GET stream open, unless `listen` is false."""

    transport = "http"

    def __init__(self, era, nursery, wire, *, listen=True):
        super().__init__(era, nursery)
        self.headers = {"mcp-protocol-version": MODERN if self.modern else LEGACY}
        self.stream = trio.CancelScope()
        self._wire = wire
        self._listens = listen and not self.modern
        self._posts = {}

    async def start(self):
        await super().start()
        if self._listens:
            await self._nursery.start(self._listen)
        return self

    def drop(self, request_id):
        """Close the request's connection, and say nothing."""
        self.unanswered.discard(request_id)
        self._posts[request_id].cancel()

    async def cancel(self, request_id):
        if self.modern:
            self.drop(request_id)
        else:
            await super().cancel(request_id)

    async def close(self):
        """End the session: DELETE it, or drop every request where there is none."""
        if not self.modern:
            await fetch(self._wire, "DELETE", "/mcp", self.headers)
        for request_id in self._posts:
            self.drop(request_id)

    async def _send(self, message):
        if "id" in message:
            self._posts[message["id"]] = scope = trio.CancelScope()
            self._nursery.start_soon(self._post, message, scope)
        else:
            await self._post(message, trio.CancelScope())

    async def _post(self, message, scope):
        headers = POST_HEADERS | self.headers
        if self.modern:
            headers["mcp-method"] = message["method"]
            if name := message["params"].get("name") or message["params"].get("uri"):
                headers["mcp-name"] = name
        with scope:
            async with self._wire.open("POST", "/mcp", headers, _encode(message)) as response:
                if session_id := response.headers.get("mcp-session-id"):
                    self.headers["mcp-session-id"] = session_id
                if "event-stream" in response.headers.get("content-type", ""):
                    await read_events(response, lambda _, data: self.receive(json.loads(data)))
                elif body := await response.read():
                    # A refusal of the whole request cannot name its id.
                    self.receive(json.loads(body) | {"id": message.get("id")})

    async def _listen(self, task_status):
        with self.stream:
            async with self._wire.open("GET", "/mcp", POST_HEADERS | self.headers) as response:
                assert response.status == 200
                task_status.started()
                await read_events(response, lambda _, data: self.receive(json.loads(data)))


class SseClient(Client):
    transport = "sse"

    def __init__(self, era, nursery, wire):
        super().__init__(era, nursery)
        self.stream = trio.CancelScope()
        self.endpoint = None
        self._wire = wire

    async def start(self):
        self.endpoint = await self._nursery.start(self._listen)
        return await super().start()

    async def close(self):
        """End the session, by dropping its stream."""
        self.stream.cancel()
        await trio.lowlevel.checkpoint()

    async def _send(self, message):
        status, _, _ = await fetch(
            self._wire, "POST", self.endpoint, POST_HEADERS, _encode(message)
        )
        assert status == 202

    async def _listen(self, task_status):
        def on_event(name, data):
            if name == "endpoint":
                task_status.started(data)
            else:
                self.receive(json.loads(data))

        with self.stream:
            async with self._wire.open("GET", "/sse", {}) as response:
                assert response.status == 200
                await read_events(response, on_event)


async def read_events(response, on_event):
    rest = b""
    async for chunk in response.chunks:
        *events, rest = (rest + chunk).split(b"\r\n\r\n")
        for event in events:
            fields = dict(line.split(": ", 1) for line in event.decode().split("\r\n"))
            if "data" in fields:
                on_event(fields["event"], fields["data"])


def _encode(message):
    return json.dumps(message).encode()
