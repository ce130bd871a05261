"""Keeps an SSE client that asks without reading from piling up answers in our memory.

Its requests and its answers travel on separate connections, so TCP's back-pressure on the one does
not slow the other. These two ends of a session's streams join them.
"""

from typing import Protocol

import anyio
import trio
from attrs import Factory, define
from mcp.shared.message import SessionMessage

# With this many messages waiting to go out, the session takes no more until they have gone.
MAX_BACKLOG = 64

Incoming = SessionMessage | Exception


class _SdkWriter(Protocol):
    async def send(self, item: SessionMessage, /) -> None: ...
    async def aclose(self) -> None: ...


class _SdkReader(Protocol):
    async def receive(self) -> Incoming: ...
    async def aclose(self) -> None: ...


@define
class Outbox(trio.abc.SendChannel[SessionMessage]):
    _stream: _SdkWriter
    _waiting: int = 0
    _moved: trio.Event = Factory(trio.Event)

    async def send(self, value: SessionMessage) -> None:
        """Cancelling leaves the message unsent."""
        self._waiting += 1
        try:
            await self._stream.send(value)
        finally:
            self._waiting -= 1
            self._moved.set()

    async def wait_for_room(self) -> None:
        """For one task at a time. Cancelling leaves nothing behind."""
        while self._waiting >= MAX_BACKLOG:
            self._moved = trio.Event()
            await self._moved.wait()

    async def aclose(self) -> None:
        """Closes even if cancelled."""
        await self._stream.aclose()


@define
class Inbox(trio.abc.ReceiveChannel[Incoming]):
    _stream: _SdkReader
    _outbox: Outbox

    async def receive(self) -> Incoming:
        """Cancelling loses no message."""
        await self._outbox.wait_for_room()
        try:
            return await self._stream.receive()
        except anyio.EndOfStream:
            raise trio.EndOfChannel from None

    async def aclose(self) -> None:
        """Closes even if cancelled."""
        await self._stream.aclose()
