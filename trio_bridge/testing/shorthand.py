"""WebSocket's messages without its costs: no HTTP, no masks and one size of header.

Both ends must agree to it, so it serves only on a `Machine` that takes shortcuts. Each event is a
byte for its kind, a length and a payload, so faults that slice or stall bytes work as ever.
"""

import json
import struct
from collections.abc import Iterator

from wsproto import events
from wsproto.connection import ConnectionState
from wsproto.events import Event

_HEAD = struct.Struct("!BI")
# A text's first byte is WebSocket's own, which lets the plugin pass off any bytes as text.
_TEXT = 0x81
_PART_OF_TEXT, _BYTES, _CLOSE, _PING, _PONG, _REQUEST, _ACCEPT, _REJECT = range(8)
_INVALID_TEXT = events.CloseConnection(1007, "invalid UTF-8")  # RFC 6455, section 7.4.1


class Shorthand:
    """Stands in for `wsproto.WSConnection`, at either end."""

    def __init__(self) -> None:
        self.state = ConnectionState.OPEN
        self._buffer = bytearray()

    def send(self, event: Event) -> bytes:
        if isinstance(event, events.CloseConnection):
            self._close(ConnectionState.LOCAL_CLOSING)
        kind, payload = _write(event)
        return _HEAD.pack(kind, len(payload)) + payload

    def receive_data(self, data: bytes) -> None:
        self._buffer += data

    def events(self) -> Iterator[Event]:
        while event := self.next_event():
            yield event

    def next_event(self) -> Event | None:
        buffer = self._buffer
        if len(buffer) < _HEAD.size:
            return None
        kind, size = _HEAD.unpack_from(buffer)
        end = _HEAD.size + size
        if len(buffer) < end:
            return None
        payload = buffer[_HEAD.size : end]
        del buffer[:end]
        if kind == _CLOSE:
            self._close(ConnectionState.REMOTE_CLOSING)
        return _read(kind, payload)

    def _close(self, half_closed: ConnectionState) -> None:
        self.state = half_closed if self.state is ConnectionState.OPEN else ConnectionState.CLOSED


def _write(event: Event) -> tuple[int, bytes | bytearray]:
    match event:
        case events.TextMessage():
            return _TEXT if event.message_finished else _PART_OF_TEXT, event.data.encode()
        case events.BytesMessage():
            return _BYTES, event.data
        case events.Ping():
            return _PING, event.payload
        case events.Pong():
            return _PONG, event.payload
        case events.CloseConnection():
            return _CLOSE, json.dumps([event.code, event.reason]).encode()
        case events.Request():
            headers = [(name.decode().lower(), text.decode()) for name, text in event.extra_headers]
            return _REQUEST, json.dumps([event.host, event.target, headers]).encode()
        case events.AcceptConnection():
            return _ACCEPT, b""
        case events.RejectConnection():
            return _REJECT, b"%d" % event.status_code
    raise TypeError(f"{event} has no shorthand")


def _read(kind: int, payload: bytearray) -> Event:
    if kind in (_TEXT, _PART_OF_TEXT):
        try:
            return events.TextMessage(payload.decode(), message_finished=kind == _TEXT)
        except UnicodeDecodeError:
            return _INVALID_TEXT
    if kind == _BYTES:
        return events.BytesMessage(payload)
    if kind in (_PING, _PONG):
        return (events.Ping if kind == _PING else events.Pong)(bytes(payload))
    if kind == _CLOSE:
        return events.CloseConnection(*json.loads(payload))
    if kind == _REQUEST:
        host, target, headers = json.loads(payload)
        pairs = [(name.encode(), text.encode()) for name, text in headers]
        return events.Request(host, target, extra_headers=pairs)
    return events.AcceptConnection() if kind == _ACCEPT else events.RejectConnection(int(payload))
