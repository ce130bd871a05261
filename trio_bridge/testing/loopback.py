"""In-memory sockets that behave as TCP does on loopback."""

import operator
from collections import deque
from collections.abc import Callable

import trio
from trio.lowlevel import ParkingLot

BUFFER_BYTES = 256 * 1024


class Activity:
    """Whether a process is running. While it is frozen, all its I/O waits."""

    def __init__(self) -> None:
        self.frozen = False
        self._waiting = ParkingLot()
        self._deferred: list[Callable[[], None]] = []

    def thaw(self) -> None:
        self.frozen = False
        self._waiting.unpark_all()
        while self._deferred:
            self._deferred.pop(0)()

    def when_running(self, action: Callable[[], None]) -> None:
        if self.frozen:
            self._deferred.append(action)
        else:
            action()

    async def wait(self, ready: Callable[[], bool], changed: ParkingLot) -> None:
        """Wait until running and ready, in as few task switches as a checkpoint allows.

        Cancelling leaves nothing behind.
        """
        if ready() and not self.frozen:
            await trio.lowlevel.checkpoint()
        while self.frozen or not ready():
            await (self._waiting if self.frozen else changed).park()


class _Pipe:
    """One direction of a connection."""

    def __init__(self) -> None:
        self.data = bytearray()
        self.capacity = BUFFER_BYTES
        self.writer_gone = False
        self.reader_gone = False
        self.was_reset = False
        self.readers = ParkingLot()
        self.writers = ParkingLot()

    def readable(self) -> bool:
        return bool(self.data) or self.writer_gone or self.reader_gone

    def writable(self) -> bool:
        return len(self.data) < self.capacity or self.writer_gone or self.reader_gone

    def wake(self) -> None:
        self.readers.unpark_all()
        self.writers.unpark_all()


class _OneTask:
    """Raises where a real socket would: when two tasks use one direction at once."""

    _busy = False

    def __enter__(self) -> None:
        if self._busy:
            raise trio.BusyResourceError("another task is using this stream")
        self._busy = True

    def __exit__(self, *_: object) -> None:
        self._busy = False


class LoopbackStream(trio.abc.Stream):
    """One end of a connection. It is listed in `registry` for as long as it is open."""

    def __init__(
        self,
        incoming: _Pipe,
        outgoing: _Pipe,
        activity: Activity,
        registry: dict["LoopbackStream", None],
    ) -> None:
        self._incoming = incoming
        self._outgoing = outgoing
        self._activity = activity
        self._registry = registry
        self._closed = False
        self._sending = _OneTask()
        self._receiving = _OneTask()
        registry[self] = None

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        """Cancelling may leave any part sent, as on a real socket."""
        pipe, rest = self._outgoing, memoryview(data)
        with self._sending:
            while True:
                # As a real socket does, write first if there is room, and yield afterwards.
                at_once = pipe.writable() and not self._activity.frozen
                if at_once:
                    await trio.lowlevel.checkpoint_if_cancelled()
                else:
                    await self._activity.wait(pipe.writable, pipe.writers)
                self._check(broken=pipe.reader_gone or pipe.writer_gone)
                room = pipe.capacity - len(pipe.data)
                pipe.data += rest[:room]
                pipe.readers.unpark()
                if at_once:
                    await trio.lowlevel.cancel_shielded_checkpoint()
                if not (rest := rest[room:]):
                    return

    async def wait_send_all_might_not_block(self) -> None:
        """Cancelling leaves nothing behind."""
        with self._sending:
            await self._activity.wait(self._outgoing.writable, self._outgoing.writers)
        self._check(broken=False)

    async def receive_some(self, max_bytes: int | None = None) -> bytes:
        """Cancelling loses nothing."""
        if max_bytes is not None and operator.index(max_bytes) < 1:
            raise ValueError("max_bytes must be at least 1")
        pipe = self._incoming
        with self._receiving:
            await self._activity.wait(pipe.readable, pipe.readers)
        self._check(broken=pipe.reader_gone or pipe.was_reset)
        data = bytes(pipe.data[:max_bytes])
        del pipe.data[:max_bytes]
        if pipe.writers:
            pipe.writers.unpark()
        return data

    async def aclose(self) -> None:
        """Closes even if cancelled."""
        self._closed = True
        self._activity.when_running(self.cut)
        await trio.lowlevel.checkpoint()

    def limit_receiving(self, size: int) -> None:
        """Hold at most this many unread bytes, after which the peer's writes back up."""
        self._incoming.capacity = size

    def cut(self) -> None:
        """Close as the kernel does for a dead process: the peer reads what was sent, then EOF."""
        self._registry.pop(self, None)
        self._outgoing.writer_gone = self._incoming.reader_gone = True
        self._incoming.data.clear()
        self._incoming.wake()
        self._outgoing.wake()

    def reset(self) -> None:
        """Break the connection. The peer gets an error, and loses what it had not yet read."""
        self._outgoing.was_reset = True
        self.cut()

    def _check(self, *, broken: bool) -> None:
        if self._closed:
            raise trio.ClosedResourceError("this stream is closed")
        if broken:
            raise trio.BrokenResourceError("the connection is broken")


class LoopbackListener(trio.abc.Listener[trio.abc.Stream]):
    """Like the kernel, it completes connections even while its process is frozen."""

    def __init__(self, activity: Activity, registry: dict[LoopbackStream, None]) -> None:
        self.open = True
        self._activity = activity
        self._registry = registry
        self._backlog: deque[LoopbackStream] = deque()
        self._acceptors = ParkingLot()

    def connect(self, activity: Activity, registry: dict[LoopbackStream, None]) -> LoopbackStream:
        there, back = _Pipe(), _Pipe()
        self._backlog.append(LoopbackStream(there, back, self._activity, self._registry))
        self._acceptors.unpark_all()
        return LoopbackStream(back, there, activity, registry)

    async def accept(self) -> LoopbackStream:
        """Cancelling loses no connection."""
        await self._activity.wait(lambda: bool(self._backlog), self._acceptors)
        return self._backlog.popleft()

    async def aclose(self) -> None:
        """Closes even if cancelled."""
        self.cut()
        await trio.lowlevel.checkpoint()

    def cut(self) -> None:
        self.open = False
        while self._backlog:
            self._backlog.popleft().reset()
