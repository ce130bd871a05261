"""The plugin's WebSocket client: it keeps one connection up, pongs and redials."""

import math
import random
from collections.abc import Callable

import trio
from attrs import evolve

from trio_bridge.testing.aim import Fault
from trio_bridge.testing.dialling import Backoff, Endpoint
from trio_bridge.testing.events import Event, Kind, Observer
from trio_bridge.testing.frames import Frame, read_frame, why_ignored, write_frame
from trio_bridge.testing.injection import Injections
from trio_bridge.testing.model import PluginModel
from trio_bridge.testing.relay import PROTOCOL, Relay
from trio_bridge.testing.wire import Close, Wire, open_wire

WAKE_INTERVAL_SECONDS = 15
FIRST_MINOR_WITH_STANDBY = 10
WELCOME_SECONDS = 2
NO_WELCOME = "no welcome yet"


class Client:
    """`model` gives the version that the plugin is just now."""

    def __init__(
        self,
        faults: Injections,
        chance: random.Random,
        model: Callable[[], PluginModel],
        dials_as_bundled: Callable[[], bool],
        on_connect: Callable[[Wire], None],
        on_request: Callable[[Frame], None],
    ) -> None:
        self._faults = faults
        self._backoff = Backoff(chance)
        self._model = model
        self._dials_as_bundled = dials_as_bundled
        self._on_connect = on_connect
        self._on_request = on_request
        self._changed = trio.Event()
        self._round = trio.CancelScope()
        self._is_waiting = False
        self._last_wake = -math.inf
        self.observer: Observer | None = None
        #: Set while the plugin is the bundled one.
        self.relay: Relay | None = None
        self._welcomed = False
        self.wire: Wire | None = None
        self.connections = 0
        self.last_close: Close | None = None

    def emit(
        self, kind: Kind, detail: str = "", frame: Frame | None = None, fault: Fault | None = None
    ) -> None:
        if self.observer is not None:
            self.observer(Event(trio.current_time(), kind, self.connections, detail, frame, fault))

    def send(self, frame: Frame, faults: tuple[Fault, ...] = ()) -> None:
        """Send on whichever socket is current. With none, the frame is lost."""
        if self.wire is not None and self.wire.delivers:
            self.emit("sent", frame=frame)
            write_frame(self.wire, frame, faults)
        else:
            self.emit("lost", frame=frame)

    def close(self, code: int = 1000, reason: str = "Client disconnect") -> None:
        if self.wire is not None:
            self.wire.close(Close(code, reason))

    def reset(self) -> None:
        if self.wire is not None:
            self.wire.reset()

    def reconnect(self) -> None:
        self.close()
        self._backoff.reset()
        self._round.cancel()

    def wake(self) -> None:
        now = trio.current_time()
        if (
            self._is_waiting
            and self._has_standby
            and now >= self._last_wake + WAKE_INTERVAL_SECONDS
        ):
            self._last_wake = now
            if self._backoff.burst_is_over:
                self._backoff.reset()
            self._round.cancel()

    async def wait_connected(self, connected: bool = True) -> None:
        """Cancelling leaves nothing behind."""
        await trio.lowlevel.checkpoint()
        while (self.wire is not None) != connected:
            await self._changed.wait()

    async def keep_connected(
        self, endpoint: Endpoint, origin: str | None, sockets: trio.Nursery
    ) -> None:
        """Dial for ever. Cancelling starts a clean close, which `sockets` may let finish."""
        self._backoff.reset()
        try:
            while True:
                with trio.CancelScope() as self._round:
                    self._is_waiting = False
                    self.close()  # Reconnect may have been pressed just as a handshake ended.
                    await self._connect_once(endpoint, origin, sockets)
                    self._is_waiting = True
                    await self._back_off()
        finally:
            self._is_waiting = False
            self.close()

    @property
    def _has_standby(self) -> bool:
        return self._model().version.minor >= FIRST_MINOR_WITH_STANDBY

    async def _back_off(self) -> None:
        if self._dials_as_bundled():
            delay = self._backoff.next_bundled_delay()
        else:
            delay = self._backoff.next_delay(standby=self._has_standby)
        until = "until Reconnect is pressed" if delay == math.inf else f"{delay:.1f} s to redial"
        self.emit("waiting", until)
        await trio.sleep(delay)

    async def _connect_once(
        self, endpoint: Endpoint, origin: str | None, sockets: trio.Nursery
    ) -> None:
        if self._dials_as_bundled():
            joint = "&" if "?" in endpoint.path else "?"
            endpoint = evolve(endpoint, path=f"{endpoint.path}{joint}plugin=bundled")
        try:
            wire = await open_wire(endpoint, origin, self._faults)
        except OSError as error:
            self.emit("dial failed", str(error))
            return
        self.connections += 1
        self._welcomed = False
        wire.on_message, wire.on_end = self._receive, self._ended
        self._set_wire(wire)
        sockets.start_soon(wire.run)
        self.emit("connected")
        self._on_connect(wire)
        if self.relay:
            with trio.move_on_after(WELCOME_SECONDS):
                await self.wait_connected(False)
            if not self._welcomed:
                self.close(reason="No welcome")
        else:
            self._backoff.reset()
        await self.wait_connected(False)

    def _ended(self, close: Close) -> None:
        self.last_close = close
        if self.relay:
            self.relay.cancel_all()
        self._set_wire(None)
        self.emit("disconnected", f"{close.code} {close.reason}".rstrip())

    def _set_wire(self, wire: Wire | None) -> None:
        self.wire = wire
        self._changed.set()
        self._changed = trio.Event()

    def _receive(self, text: str | None) -> None:
        try:
            frame = read_frame(text)
        except ValueError as error:
            self.emit("ignored", str(error))
            return
        if self.relay and self._taken_by_relay(self.relay, frame):
            return
        if reason := why_ignored(frame):
            self.emit("ignored", reason, frame)
            return
        self.emit("received", frame=frame)
        if "type" not in frame:
            self._on_request(frame)
        elif frame["type"] == "ping":
            self.send({"type": "pong"})

    def _taken_by_relay(self, relay: Relay, frame: Frame) -> bool:
        """Deal with a frame that the bundled plugin treats otherwise than the classic one."""
        if (frame.get("type"), frame.get("protocol")) == ("welcome", PROTOCOL):
            self.emit("received", frame=frame)
            self._welcomed = True
            self._backoff.reset()
        elif not self._welcomed:
            self.emit("ignored", NO_WELCOME, frame)
        elif frame.get("type") == "cancel":
            self.emit("received", frame=frame)
            relay.cancel(frame.get("id"))
        elif "type" not in frame and not str(frame.get("action")).startswith("relay."):
            self.emit("ignored", "not a list of calls", frame)
        else:
            return False
        return True
