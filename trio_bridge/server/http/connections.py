"""Accepts connections, and has hypercorn speak HTTP on each.

`hypercorn.trio.serve` would let one connection's exception end them all. It also shields its
writes, so a client that stops reading could hold a connection, and shutdown, for ever. Hence this
accept loop of our own around hypercorn's handler of one connection. That handler is undocumented,
so hypercorn's version is capped, and no other module imports it.
"""

import logging
import socket
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, cast

import trio
from hypercorn.app_wrappers import ASGIWrapper
from hypercorn.config import Config
from hypercorn.trio.tcp_server import TCPServer
from hypercorn.trio.worker_context import WorkerContext
from mcp.server.lowlevel import Server
from starlette.types import ASGIApp, Receive, Scope, Send

from trio_bridge.bugs import leaves, log_bug
from trio_bridge.server.http.guard import Guard
from trio_bridge.server.http.routes import open_app

logger = logging.getLogger(__name__)

# Room for every session to hold a stream open and make three calls.
MAX_CONNECTIONS = 4_000
# A client may take this long to accept the next piece of a response.
MAX_STALL_SECONDS = 30
# A connection may take this long to send the next request's headers. Clients' pools drop an unused
# connection sooner, so we do not close one just as a write is being sent on it.
KEEP_ALIVE_SECONDS = 120

_PIECE_BYTES = 64 * 1024
# A client that has only shut its sending side still gets a prompt answer.
_LAST_WORDS_SECONDS = 1
# The packages that hypercorn parses with. It lets some of their complaints through.
_PARSERS = ("h11", "h2", "hpack", "hyperframe", "priority", "wsproto", "binascii")
_FULL = (
    b"HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nRetry-After: 1\r\n\r\n"
    b"Too many connections are open. Close some, and try again.\n"
)


async def serve_http(
    sockets: Sequence[socket.socket], guard: Guard, server: Server[Any], stop: Callable[[], None]
) -> None:
    """The `Transport` of `trio-bridge serve`. No client's leaving stops it.

    Cancelling frees the port, drops every connection, and cancels every session and call.
    """
    listeners = [trio.SocketListener(trio.socket.from_stdlib_socket(each)) for each in sockets]
    async with open_app(server, guard) as app:
        await trio.serve_listeners(Connections(app).serve, listeners)


class Connections:
    def __init__(self, app: ASGIApp) -> None:
        self._app = ASGIWrapper(cast(Any, partial(_run_request, app)))
        self._count = 0
        self._config = Config()
        self._config.errorlog = logger
        self._config.include_server_header = False
        self._config.keep_alive_timeout = KEEP_ALIVE_SECONDS

    async def serve(self, stream: trio.SocketStream) -> None:
        """Serve one connection. Cancelling closes it at once, even in the middle of a write."""
        self._count += 1
        try:
            if self._count > MAX_CONNECTIONS:
                await _turn_away(stream)
            else:
                await self._speak_http(stream)
        except* Exception as errors:  # One connection must never end the others.
            if all(map(_is_the_clients_doing, leaves(errors))):
                logger.debug("Dropped an HTTP connection that broke the protocol.", exc_info=errors)
            else:
                log_bug("An HTTP connection", errors)
        finally:
            self._count -= 1

    async def _speak_http(self, stream: trio.SocketStream) -> None:
        async with trio.open_nursery() as nursery:
            watched = _WatchedStream(stream, nursery.cancel_scope)
            nursery.start_soon(watched.close_when_cancelled)
            await TCPServer(self._app, self._config, watched.context, {}, cast(Any, watched)).run()
            nursery.cancel_scope.cancel()


async def _run_request(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    """Left to hypercorn, a bug's text would be logged, and a `Cancelled` beside it swallowed."""
    try:
        await app(scope, receive, send)
    except* Exception as errors:  # Hypercorn then answers 500.
        if all(map(_was_answered_already, leaves(errors))):
            logger.debug("Hypercorn had refused a malformed HTTP request.", exc_info=errors)
        else:
            log_bug("An HTTP request", errors)


def _was_answered_already(error: BaseException) -> bool:
    """Only its words tell h11's refusal of a second response from its refusal of a faulty one."""
    return type(error).__module__.startswith("h11.") and "state" in str(error)


def _is_the_clients_doing(error: BaseException) -> bool:
    # Busy: a malformed request makes hypercorn close the stream while it is still answering.
    gone = trio.BrokenResourceError | trio.ClosedResourceError | trio.BusyResourceError
    package = type(error).__module__.partition(".")[0]
    return package in _PARSERS or isinstance(error, UnicodeError | gone)


class _WatchedStream(trio.abc.HalfCloseableStream):
    """The socket as hypercorn sees it. Once the client has gone or stalled, `life` is cancelled."""

    def __init__(self, stream: trio.SocketStream, life: trio.CancelScope) -> None:
        self.socket = stream.socket
        self.context = WorkerContext(max_requests=None)
        self._stream = stream
        self._life = life

    async def close_when_cancelled(self) -> None:
        """Closing the socket is the one thing that interrupts a shielded write."""
        async with self._stream:
            await trio.sleep_forever()

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        """Cancelling may leave any part sent."""
        try:
            for start in range(0, len(data), _PIECE_BYTES):
                with trio.fail_after(MAX_STALL_SECONDS):
                    await self._stream.send_all(data[start : start + _PIECE_BYTES])
        except trio.TooSlowError:
            logger.warning("Dropped an HTTP client that read nothing for %d s.", MAX_STALL_SECONDS)
            self._life.cancel(reason="the client stopped reading")
            raise trio.BrokenResourceError from None
        except trio.BrokenResourceError:
            self._life.cancel(reason="the connection broke")
            raise

    async def receive_some(self, max_bytes: int | None = None) -> bytes | bytearray:
        """Cancelling loses nothing."""
        try:
            data = await self._stream.receive_some(max_bytes)
        except (trio.BrokenResourceError, trio.ClosedResourceError):
            data = b""
        if not data:
            self._life.relative_deadline = _LAST_WORDS_SECONDS
            await self.context.terminated.set()  # Or hypercorn would sit out the keep-alive.
        return data

    async def wait_send_all_might_not_block(self) -> None:
        """Cancelling leaves nothing behind."""
        await self._stream.wait_send_all_might_not_block()

    async def send_eof(self) -> None:
        """Cancelling leaves the stream open."""
        await self._stream.send_eof()

    async def aclose(self) -> None:
        """Closes even if cancelled."""
        await self._stream.aclose()


async def _turn_away(stream: trio.SocketStream) -> None:
    with trio.move_on_after(_LAST_WORDS_SECONDS):
        await stream.send_all(_FULL)
        await stream.send_eof()
        async for _ in stream:  # Closing with input unread would reset the connection.
            pass
