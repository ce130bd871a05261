"""One end of a relay connection: its reader and its one writer."""

import logging
from collections.abc import Callable

import trio

from trio_bridge.link.outbox import Outbox
from trio_bridge.link.relay.messages import Message, RelayError, decode, encode

logger = logging.getLogger(__name__)

MAX_BACKLOG_MESSAGES = 10_000
_RECEIVE_BYTES = 64 * 1024


class Wire:
    """Sending never waits. A peer that falls too far behind is cut off, and holds up nobody."""

    def __init__(self, stream: trio.abc.Stream, max_backlog_bytes: float = float("inf")) -> None:
        self.outbox = Outbox[bytes]()
        self._stream = stream
        self._max_backlog_bytes = max_backlog_bytes
        self._scope = trio.CancelScope()

    async def run(self, receive: Callable[[Message, bytes], None]) -> None:
        """Run until either end is done. Cancelling drops what is queued and spoils the stream."""
        with self._scope:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._write)
                await self._read(receive)
                self.cut()

    def send(self, message: Message, body: bytes = b"") -> None:
        if self._scope.cancel_called:
            return
        if self._fullness() < 1:
            self.outbox.put(encode(message, body))
        else:
            logger.warning("Cut off another window that has stopped reading")
            self.cut()

    def offer(self, news: bytes) -> None:
        """Send what the peer can do without, unless it would crowd out what the peer needs."""
        if self._fullness() < 0.5:
            self.outbox.put(news)

    def _fullness(self) -> float:
        """How full the outbox is, from 0 to 1."""
        outbox = self.outbox
        return max(len(outbox) / MAX_BACKLOG_MESSAGES, outbox.size / self._max_backlog_bytes)

    def cut(self) -> None:
        self._scope.cancel(reason="the relay connection ended")

    async def _write(self) -> None:
        try:
            while True:
                await self._stream.send_all(await self.outbox.take())
        except trio.BrokenResourceError:
            pass  # The reader finds out too, after the messages that came before.

    async def _read(self, receive: Callable[[Message, bytes], None]) -> None:
        buffer = bytearray()
        try:
            while data := await self._stream.receive_some(_RECEIVE_BYTES):
                buffer += data
                for message, body in decode(buffer):
                    receive(message, body)
        except trio.BrokenResourceError:
            logger.debug("The relay connection was reset")
        except RelayError as error:
            logger.warning("Cut off another window: %s", error)
