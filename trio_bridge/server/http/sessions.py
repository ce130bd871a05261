"""The sessions that HTTP clients hold open: how many there may be, and how each ends.

The SDK's session manager knows nothing of SSE, and once full it stays so until a session times
out. Few clients say goodbye, so here one that has been idle gives way to a newcomer.
"""

import math
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

import anyio
import trio
from attrs import Factory, define
from mcp.server.lowlevel import Server
from mcp.server.sse import SseServerTransport
from mcp.server.streamable_http import StreamableHTTPServerTransport
from starlette.types import Message, Receive, Scope, Send

from trio_bridge.bugs import log_bug
from trio_bridge.calls import CALLER_HAS_GONE
from trio_bridge.server.http.backlog import Inbox, Outbox
from trio_bridge.server.http.exchange import CLIENT_GONE, MAX_BODY_BYTES
from trio_bridge.server.http.guard import Refusal, values
from trio_bridge.server.http.large_messages import deliver

MAX_SESSIONS = 1_000
MAX_IDLE_SECONDS = 30 * 60
# When there is no room, a session that has been idle for this long gives way.
GIVE_WAY_SECONDS = 60


@define(eq=False)
class _Session:
    """A legacy client of /mcp. It is idle while it has no request or stream open."""

    transport: StreamableHTTPServerTransport
    life: trio.CancelScope = Factory(trio.CancelScope)
    _requests: int = 0

    @property
    def idle_since(self) -> float:
        return self.life.deadline - MAX_IDLE_SECONDS

    @contextmanager
    def in_use(self) -> Iterator[None]:
        self._requests += 1
        self.life.deadline = math.inf
        try:
            yield
        finally:
            self._requests -= 1
            if not self._requests:
                self.life.deadline = trio.current_time() + MAX_IDLE_SECONDS


class Sessions:
    """Each public method is a route, and raises `Refusal` only before it has sent anything."""

    def __init__(self, server: Server[Any], nursery: trio.Nursery) -> None:
        self._server = server
        self._options = server.create_initialization_options()
        self._nursery = nursery
        self._by_id: dict[str, _Session] = {}
        self._sse = SseServerTransport("/message", max_request_body_size=MAX_BODY_BYTES)
        self._sse_count = 0

    async def streamable(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Cancelling loses the response, but the call runs on: it belongs to the session."""
        ids = values(scope["headers"], b"mcp-session-id")
        if not ids:
            await self._open(scope, receive, send)
            return
        session = self._by_id.get(ids[0])
        if session is None or session.life.cancel_called:
            raise _ended()
        # In this era a dropped request is not a cancellation (MCP 2025-11-25, "Sending Messages to
        # the Server"). The SDK runs each call in the context of the request that brought it.
        CALLER_HAS_GONE.set(scope[CLIENT_GONE].is_set)
        # Streams are not resumed, and the SDK would leave a request to resume one unanswered.
        headers = [header for header in scope["headers"] if header[0] != b"last-event-id"]
        with session.in_use():
            await deliver(
                session.transport.handle_request, {**scope, "headers": headers}, receive, send
            )

    async def sse(self, scope: Scope, receive: Receive, send: Send) -> None:
        """The stream is the session: dropping or cancelling it ends the session's calls."""
        self._make_room()
        self._sse_count += 1
        try:
            async with self._sse.connect_sse(scope, receive, send) as (read, write):
                outbox = Outbox(write)
                await self._server.run(Inbox(read, outbox), outbox, self._options)
        finally:
            self._sse_count -= 1

    async def message(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass a message to an SSE session. Cancelling may deliver it unacknowledged."""
        # The SDK acknowledges first. Holding that back makes the client wait for its session.
        response: list[Message] = []

        async def hold(part: Message) -> None:
            response.append(part)
            await trio.lowlevel.checkpoint()

        try:
            await deliver(self._sse.handle_post_message, scope, receive, hold)
        except (anyio.BrokenResourceError, anyio.ClosedResourceError):
            raise _ended() from None
        for part in response:
            await send(part)

    async def _open(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._make_room()
        session_id = secrets.token_hex(16)
        session = self._by_id[session_id] = _Session(StreamableHTTPServerTransport(session_id))
        accepted = False

        async def note_status(message: Message) -> None:
            nonlocal accepted
            accepted = accepted or message.get("status") == HTTPStatus.OK
            await send(message)

        try:
            with session.in_use():
                await self._nursery.start(self._run, session_id, session)
                await deliver(session.transport.handle_request, scope, receive, note_status)
        finally:
            if not accepted:  # It was not `initialize`, so no client knows of this session.
                self._end(session_id)

    async def _run(
        self, session_id: str, session: _Session, *, task_status: trio.TaskStatus[None]
    ) -> None:
        try:
            async with session.transport.connect() as (read, write):
                task_status.started()
                with session.life:
                    await self._server.run(read, write, self._options)
                self._end(session_id)
                # Or the SDK would log the closing of its streams as an error, with a traceback.
                await session.transport.terminate()
        except* Exception as errors:  # noqa: BLE001 (one session's bug must not end the others)
            log_bug("An HTTP session", errors)
        finally:
            self._end(session_id)

    def _end(self, session_id: str) -> None:
        if session := self._by_id.pop(session_id, None):
            session.life.cancel()

    def _make_room(self) -> None:
        if len(self._by_id) + self._sse_count < MAX_SESSIONS:
            return
        since = {session_id: session.idle_since for session_id, session in self._by_id.items()}
        idlest = min(since, key=since.__getitem__, default=None)
        if idlest is None or trio.current_time() - since[idlest] < GIVE_WAY_SECONDS:
            raise Refusal(
                HTTPStatus.SERVICE_UNAVAILABLE,
                f"{MAX_SESSIONS:,} sessions are open. Close one, or try again in a minute.",
                {"Retry-After": str(GIVE_WAY_SECONDS)},
            )
        self._end(idlest)


def _ended() -> Refusal:
    reason = "The session has ended, and nothing was done. Connect again, and send `initialize`."
    return Refusal(HTTPStatus.NOT_FOUND, reason)
