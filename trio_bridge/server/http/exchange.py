"""One ASGI request and its response: the body within limits, and the client's going."""

import json
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

import mcp_types as types
import trio
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from trio_bridge.json_size import TOO_MANY_PARTS, has_too_many_parts
from trio_bridge.server.http.guard import Refusal, values
from trio_bridge.server.lines import MAX_LINE_BYTES

logger = logging.getLogger(__name__)

# The key, in a route's scope, of an event that is set once nothing more can reach the client.
CLIENT_GONE = "trio_bridge.client_gone"

MAX_BODY_BYTES = MAX_LINE_BYTES
MAX_BODY_SECONDS = 30
# For all the requests in flight together.
MAX_HELD_BYTES = 8 * MAX_BODY_BYTES
# Ordinary calls get through even while large ones have taken all of that.
_ALWAYS_ROOM_BYTES = 64 * 1024
# Closing a socket with input unread resets it, and the client would never see why it was refused.
_LINGER_SECONDS = 2


class Exchanges:
    """The requests in flight, which share one allowance of memory."""

    def __init__(self) -> None:
        self.held_bytes = 0

    @contextmanager
    def open(self, scope: Scope, receive: Receive, send: Send) -> Iterator["Exchange"]:
        exchange = Exchange(scope, receive, send, self)
        try:
            yield exchange
        finally:
            exchange.let_go()
            exchange.over.set()


class Exchange:
    def __init__(self, scope: Scope, receive: Receive, send: Send, others: Exchanges) -> None:
        self.size = 0
        self.over = trio.Event()
        self._scope = scope
        self._receive = receive
        self._send = send
        self._others = others
        self._unread: list[Message] = []
        self._body_ended = trio.Event()

    async def run(self, route: ASGIApp) -> None:
        """Read the whole body, and only then run the route. Either may raise `Refusal`.

        Cancelling cancels the route, and leaves the response unfinished.
        """
        if not await self._read_body():
            return
        refusal = None
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._watch)
            try:
                await route({**self._scope, CLIENT_GONE: self.over}, self._replay, self._send)
            except Refusal as error:  # Raised below, where no group will wrap it.
                refusal = error
            nursery.cancel_scope.cancel()
        if refusal:
            raise refusal

    async def refuse(self, refusal: Refusal) -> None:
        """Answer with a JSON-RPC error. Cancelling leaves the response unfinished."""
        self.let_go()  # At once, or uploads that arrive together would all crowd each other out.
        logger.debug("Refused an HTTP request with %d. %s", refusal.status, refusal.reason)
        error = {"code": types.INVALID_REQUEST, "message": refusal.reason}
        reply = {"jsonrpc": "2.0", "id": None, "error": error}
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._watch)
            await send_json(self._send, refusal.status, reply, refusal.headers, more=True)
            with trio.move_on_after(_LINGER_SECONDS):
                await self._body_ended.wait()
            await self._send({"type": "http.response.body"})
            nursery.cancel_scope.cancel()

    def let_go(self) -> None:
        """Give back this request's share of the allowance."""
        self._others.held_bytes -= self.size
        self.size = 0

    async def _read_body(self) -> bool:
        """False if the client left midway."""
        for declared in values(self._scope["headers"], b"content-length"):
            _check_size(int(declared))
        parts = []
        with trio.move_on_after(MAX_BODY_SECONDS):
            while not self._body_ended.is_set():
                parts.append(await self._next_part())
                self._hold(len(parts[-1]))
            body = b"".join(parts)
            if has_too_many_parts(body):
                raise Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, TOO_MANY_PARTS)
            self._unread.append({"type": "http.request", "body": body})
            return not self.over.is_set()
        raise Refusal(
            HTTPStatus.REQUEST_TIMEOUT,
            f"The body did not arrive within {MAX_BODY_SECONDS} s, and nothing was done.",
        )

    def _hold(self, size: int) -> None:
        self.size += size
        self._others.held_bytes += size
        _check_size(self.size)
        if self.size > _ALWAYS_ROOM_BYTES and self._others.held_bytes > MAX_HELD_BYTES:
            raise Refusal(
                HTTPStatus.SERVICE_UNAVAILABLE,
                "Too many large requests are in flight, and nothing was done. Try again shortly.",
                {"Retry-After": "1"},
            )

    async def _next_part(self) -> bytes:
        message = await self._receive()
        if message["type"] == "http.disconnect":
            self.over.set()
        if not message.get("more_body"):
            self._body_ended.set()
        return bytes(message.get("body", b""))

    async def _watch(self) -> None:
        # Always listen: with its queue of events full, hypercorn could not even end a response.
        while not self.over.is_set():
            await self._next_part()

    async def _replay(self) -> Message:
        if self._unread:
            return self._unread.pop()
        await self.over.wait()
        return {"type": "http.disconnect"}


async def send_json(
    send: Send,
    status: HTTPStatus,
    value: Any,
    headers: Mapping[str, str] | None = None,
    *,
    more: bool = False,
) -> None:
    """Cancelling leaves the response unfinished."""
    body = json.dumps(value).encode()
    fields = {"Content-Type": "application/json", "Content-Length": len(body), **(headers or {})}
    encoded = [(name.lower().encode(), str(text).encode()) for name, text in fields.items()]
    await send({"type": "http.response.start", "status": status.value, "headers": encoded})
    await send({"type": "http.response.body", "body": body, "more_body": more})


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise Refusal(
            HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
            f"The request is longer than the limit of {MAX_BODY_BYTES:,} bytes, and nothing was "
            "done. A call takes 1 MB of text at most: split the work into several calls.",
        )
