"""The plugin's end of one WebSocket, on bare wsproto so that faults can reach its bytes."""

import contextlib
import socket
import struct
import sys
from collections.abc import Callable

import trio
import wsproto
from attrs import frozen
from wsproto import events
from wsproto.connection import ConnectionState
from wsproto.utilities import RemoteProtocolError

from trio_bridge.testing.dialling import Endpoint
from trio_bridge.testing.faults import Sliced, StalledHandshake, StopReading, Throttled
from trio_bridge.testing.injection import Injections

HANDSHAKE_SECONDS = 240  # As long as Chromium waits.
CLOSING_SECONDS = 2
RECEIVE_BYTES = 1 << 16
THROTTLE_SLICES_A_SECOND = 20
STREAM_ERRORS = (trio.BrokenResourceError, trio.ClosedResourceError)


@frozen
class Close:
    """How a connection ended, as the plugin's panel shows it. 1006 means no close frame."""

    code: int
    reason: str = ""


ABNORMAL = Close(1006)


async def open_wire(endpoint: Endpoint, origin: str | None, faults: Injections) -> "Wire":
    """Dial and upgrade, or raise OSError. Cancelling closes the stream."""
    stream = await endpoint.dial()
    protocol = wsproto.WSConnection(wsproto.ConnectionType.CLIENT)
    headers = [] if origin is None else [(b"Origin", origin.encode())]
    request = protocol.send(events.Request(endpoint.host, endpoint.path, extra_headers=headers))
    async with contextlib.AsyncExitStack() as on_failure:
        on_failure.push_async_callback(trio.aclose_forcefully, stream)
        try:
            with trio.fail_after(HANDSHAKE_SECONDS):
                await _send_upgrade(stream, request, faults)
                await _receive_acceptance(stream, protocol)
        except trio.TooSlowError:
            raise ConnectionError("the server never answered the upgrade") from None
        except STREAM_ERRORS:
            raise ConnectionError("the server hung up during the upgrade") from None
        except (RemoteProtocolError, UnicodeError) as error:
            raise ConnectionError(f"the server does not speak WebSocket: {error}") from None
        on_failure.pop_all()
    return Wire(stream, protocol, faults)


async def _send_upgrade(stream: trio.abc.Stream, request: bytes, faults: Injections) -> None:
    if not faults.fired(StalledHandshake):
        await stream.send_all(request)
        return
    half = len(request) // 2
    await stream.send_all(request[:half])

    async def resume_when_healed() -> None:
        while stalls := faults.fired(StalledHandshake):
            await stalls[0].healed.wait()
        nursery.cancel_scope.cancel()

    async with trio.open_nursery() as nursery:
        nursery.start_soon(resume_when_healed)
        with contextlib.suppress(*STREAM_ERRORS):
            await stream.receive_some(1)
        nursery.cancel_scope.cancel()
    if faults.fired(StalledHandshake):
        raise ConnectionError("the server gave up on the stalled upgrade")
    await stream.send_all(request[half:])


async def _receive_acceptance(stream: trio.abc.Stream, protocol: wsproto.WSConnection) -> None:
    while data := await stream.receive_some(RECEIVE_BYTES):
        protocol.receive_data(bytes(data))
        # Take one event only: frames that came with the acceptance are left for the reader.
        event = next(protocol.events(), None)
        if isinstance(event, events.AcceptConnection):
            return
        if isinstance(event, events.RejectConnection):
            raise ConnectionError(f"the server refused the upgrade with HTTP {event.status_code}")
    raise trio.BrokenResourceError


class Wire:
    """An open WebSocket. As in a browser, sending never blocks and the send buffer has no cap."""

    def __init__(
        self, stream: trio.abc.Stream, protocol: wsproto.WSConnection, faults: Injections
    ) -> None:
        self._stream = stream
        self._protocol = protocol
        self._faults = faults
        self._outbox: list[bytes] = []
        self._writer = trio.lowlevel.ParkingLot()
        self._pieces: list[str] = []
        self._life = trio.CancelScope()
        self._hang_up_when_sent = False
        self._silent = False
        self._ended = False
        self.on_message: Callable[[str | None], None] = lambda text: None
        self.on_end: Callable[[Close], None] = lambda close: None

    @property
    def delivers(self) -> bool:
        return not (self._ended or self._silent)

    def send(self, message: str | bytes, *, as_text: bool = False) -> None:
        """Bytes go in a binary frame, or with `as_text` in a text frame, valid UTF-8 or not."""
        if isinstance(message, str):
            self._queue(self._protocol.send(events.TextMessage(message)))
        else:
            frame = self._protocol.send(events.BytesMessage(bytearray(message)))
            self._queue(b"\x81" + frame[1:] if as_text else frame)

    def close(self, close: Close) -> None:
        """Start the closing handshake. The plugin does not wait for it to finish."""
        if not self.delivers:
            self.reset()
            return
        self._queue(self._protocol.send(events.CloseConnection(close.code, close.reason)))
        self._life.relative_deadline = CLOSING_SECONDS
        self.abandon(close)

    def reset(self) -> None:
        """Hang up with no close frame, once what has been sent is written."""
        if isinstance(self._stream, trio.SocketStream):
            # Lingering for no time turns TCP's FIN into RST.
            linger = struct.pack("HH" if sys.platform == "win32" else "ii", 1, 0)
            with contextlib.suppress(OSError):
                self._stream.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
        self._hang_up(ABNORMAL)

    def silence(self) -> None:
        """From now on discard what arrives and send nothing, but keep the stream open."""
        self._silent = True

    def abandon(self, close: Close = ABNORMAL) -> None:
        """End the connection as far as the plugin knows, whatever becomes of the stream."""
        if not self._ended:
            self._ended = True
            self.on_end(close)

    async def run(self) -> None:
        """Carry frames until the stream ends. Cancelling closes it with no close frame."""
        try:
            with self._life:
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(self._write)
                    with contextlib.suppress(*STREAM_ERRORS):
                        await self._read()
                    self._life.cancel()
        finally:
            self.abandon()
            await trio.aclose_forcefully(self._stream)

    def _queue(self, data: bytes) -> None:
        self._outbox.append(data)
        self._writer.unpark()

    def _hang_up(self, close: Close) -> None:
        self._hang_up_when_sent = True
        self._writer.unpark()
        self._life.relative_deadline = CLOSING_SECONDS
        self.abandon(close)

    async def _read(self) -> None:
        self._handle_events()
        while True:
            throttle = self._faults.latest(Throttled)
            data = await self._stream.receive_some(_slice(throttle) if throttle else RECEIVE_BYTES)
            await self._delay_reading(len(data))
            if not data:
                return
            if not (self._silent or self._hang_up_when_sent):
                self._protocol.receive_data(bytes(data))
                self._handle_events()

    async def _delay_reading(self, size: int) -> None:
        while stops := self._faults.fired(StopReading):
            await stops[0].healed.wait()
        if throttle := self._faults.latest(Throttled):
            await trio.sleep(size / throttle.rate)

    def _handle_events(self) -> None:
        for event in self._protocol.events():
            if isinstance(event, events.CloseConnection):
                if self._protocol.state is ConnectionState.REMOTE_CLOSING and self.delivers:
                    self._queue(self._protocol.send(event.response()))
                self._hang_up(Close(int(event.code), event.reason or ""))
                return
            if not self.delivers:
                continue
            if isinstance(event, events.TextMessage):
                self._pieces.append(event.data)
                if event.message_finished:
                    text, self._pieces = "".join(self._pieces), []
                    self.on_message(text)
            elif isinstance(event, events.BytesMessage) and event.message_finished:
                self.on_message(None)
            elif isinstance(event, events.Ping):
                self._queue(self._protocol.send(event.response()))

    async def _write(self) -> None:
        with contextlib.suppress(*STREAM_ERRORS):
            while self._outbox or not self._hang_up_when_sent:
                if not self._outbox:
                    await self._writer.park()
                    continue
                data, self._outbox = b"".join(self._outbox), []
                await self._write_slices(memoryview(data))
        if self._hang_up_when_sent:
            self._life.cancel()
        else:
            # The write failed. The server's close frame may still be there to read.
            self._life.relative_deadline = CLOSING_SECONDS

    async def _write_slices(self, data: memoryview) -> None:
        while data:
            size = len(data)
            if sliced := self._faults.latest(Sliced):
                size = min(size, sliced.size)
                await trio.sleep(sliced.gap)
            if throttle := self._faults.latest(Throttled):
                size = min(size, _slice(throttle))
                await trio.sleep(size / throttle.rate)
            await self._stream.send_all(data[:size])
            data = data[size:]


def _slice(throttle: Throttled) -> int:
    return max(1, min(RECEIVE_BYTES, throttle.rate // THROTTLE_SLICES_A_SECOND))
