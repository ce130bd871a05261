"""The bridge's end of a WebSocket in shorthand. It does what the link asks of trio-websocket.

It needs no task of its own, because the link is always waiting in `get_message`.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import NoReturn, Self

import trio
from trio_websocket import CloseReason, ConnectionClosed
from wsproto import events
from wsproto.connection import ConnectionState

from trio_bridge.testing.shorthand import Shorthand
from trio_bridge.testing.wire import ABNORMAL, STREAM_ERRORS

_TOO_BIG = 1009  # RFC 6455, section 7.4.1


class ShortSocket:
    """Both the `WebSocketRequest`, and the `WebSocketConnection` that accepting it gives."""

    path: str
    headers: Iterable[tuple[bytes, bytes]]

    def __init__(self, stream: trio.abc.Stream, max_message_size: int) -> None:
        self._stream = stream
        self._max_message_size = max_message_size
        self._protocol = Shorthand()
        self._sending = trio.Lock()
        self._pong = trio.Event()
        self._closed: CloseReason | None = None

    async def receive_request(self) -> Self:
        """Like trio-websocket, waits on if the peer hangs up. Cancelling spoils the stream."""
        with suppress(ConnectionClosed):
            request = await self._receive()
            assert isinstance(request, events.Request)
            self.path, self.headers = request.target, request.extra_headers
            return self
        await trio.sleep_forever()

    async def accept(self) -> Self:
        """Cancelling spoils the stream."""
        await self._send(events.AcceptConnection())
        return self

    async def reject(self, status_code: int, *, body: bytes) -> None:
        """The plugin never reads the body. Cancelling spoils the stream."""
        await self._send(events.RejectConnection(status_code))

    async def send_message(self, message: str) -> None:
        """Cancelling may leave any part sent."""
        await self._send(events.TextMessage(message))

    async def ping(self, payload: bytes) -> None:
        """Wait for the pong. Cancelling may leave any part of the ping sent."""
        self._pong = trio.Event()
        await self._send(events.Ping(payload))
        await self._pong.wait()

    async def get_message(self) -> str | bytes:
        """Cancelling loses no message."""
        while True:
            match event := await self._receive():
                case events.TextMessage() | events.BytesMessage():
                    if len(event.data) <= self._max_message_size:
                        return event.data if isinstance(event.data, str) else bytes(event.data)
                    await self._send(events.CloseConnection(_TOO_BIG))
                    self._end(_TOO_BIG)
                case events.Pong():
                    self._pong.set()
                case events.CloseConnection():
                    if self._protocol.state is ConnectionState.REMOTE_CLOSING:
                        await self._send(event.response())
                    self._end(event.code)

    async def aclose(self, code: int, reason: str) -> None:
        """Wait for the peer to close too. Cancelling stops only the waiting."""
        with suppress(ConnectionClosed):
            await self._send(events.CloseConnection(code, reason))
            while True:
                await self.get_message()

    async def _receive(self) -> events.Event:
        while (event := self._protocol.next_event()) is None:
            try:
                data = await self._stream.receive_some()
            except STREAM_ERRORS:
                data = b""
            if not data:
                self._end(ABNORMAL.code)
            self._protocol.receive_data(bytes(data))
        return event

    async def _send(self, event: events.Event) -> None:
        if self._closed:
            raise ConnectionClosed(self._closed)
        try:
            self._sending.acquire_nowait()  # Waiting for a free lock would cost a task switch.
        except trio.WouldBlock:
            await self._sending.acquire()
        try:
            await self._stream.send_all(self._protocol.send(event))
        except STREAM_ERRORS:
            self._end(ABNORMAL.code)
        finally:
            self._sending.release()

    def _end(self, code: int) -> NoReturn:
        self._closed = self._closed or CloseReason(code, None)
        raise ConnectionClosed(self._closed)
