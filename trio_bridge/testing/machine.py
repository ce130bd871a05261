"""A computer in memory: its ports, its file lock and its state files, shared by many processes.

All that it does follows from its seed.
"""

import errno
import itertools
import random
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

import trio

from trio_bridge.link.host import IPV4, IPV6, OwnerRecord
from trio_bridge.testing.loopback import Activity, LoopbackListener, LoopbackStream


class Machine:
    """`port` is the one that the plugin dials."""

    def __init__(self, seed: int = 0, port: int = 3002) -> None:
        self.port = port
        self.owner: Process | None = None  # Who holds the lock.
        self.owner_record: OwnerRecord | None = None
        self.pairing_secret: str | None = None
        self.state_error: OSError | None = None  # Set it to make the state directory unusable.
        self.has_ipv6 = True
        self._random = random.Random(seed)
        self._pids = itertools.count(1000)
        self._free_ports = (free for free in itertools.count(49152) if free != port)
        self._bound: dict[tuple[str, int], tuple[Process, LoopbackListener]] = {}
        self._processes: list[Process] = []
        self._remnote = self.host()
        self._plugin_buffer: int | None = None

    def host(self) -> "Process":
        """Start a process."""
        process = Process(self, next(self._pids), self._random.getrandbits(64))
        self._processes.append(process)
        return process

    async def dial(self) -> LoopbackStream:
        """Connect as the plugin does, or raise OSError. Cancelling leaves nothing open."""
        stream = await self._remnote.dial(self.port)
        if self._plugin_buffer:
            stream.limit_receiving(self._plugin_buffer)
        return stream

    def limit_plugin_buffer(self, size: int) -> None:
        """Let the plugin's sockets, now and later, hold only this many unread bytes."""
        self._plugin_buffer = size
        for stream in self._remnote._streams:
            stream.limit_receiving(size)

    @contextmanager
    def occupy(self, address: str = IPV4) -> Iterator[None]:
        """Hold the port as a foreign program that never answers. Raises OSError if it is taken."""
        stranger = self.host()
        self._bind(stranger, address, self.port)
        try:
            yield
        finally:
            stranger.sever()

    @property
    def listener_pid(self) -> int | None:
        """The process that the plugin would reach."""
        bound = self._find(IPV4, self.port)
        return bound[0].pid if bound else None

    @property
    def open_streams(self) -> int:
        """Ends of connections that have not been closed."""
        return sum(len(process._streams) for process in self._processes)

    def _find(self, address: str, port: int) -> "tuple[Process, LoopbackListener] | None":
        bound = self._bound.get((address, port))
        return bound if bound and bound[1].open else None

    def _bind(self, process: "Process", address: str, port: int) -> tuple[LoopbackListener, int]:
        if address == IPV6 and not self.has_ipv6:
            raise OSError(errno.EADDRNOTAVAIL, "Cannot assign requested address")
        if self._find(address, port):
            raise OSError(errno.EADDRINUSE, "Address already in use")
        port = port or next(self._free_ports)
        listener = LoopbackListener(process._activity, process._streams)
        self._bound[address, port] = process, listener
        return listener, port


class Process:
    """A `Host` on a `Machine`."""

    def __init__(self, machine: Machine, pid: int, seed: int) -> None:
        self.pid = pid
        self.severed = False
        self._machine = machine
        self._random = random.Random(seed)
        self._activity = Activity()
        self._streams: dict[LoopbackStream, None] = {}  # A set whose order no hash decides.

    def sever(self) -> None:
        """Do what `kill -9` does. Cancel its tasks next: their clean-up can reach nobody."""
        self.severed = True
        self.unlock()
        for process, listener in self._machine._bound.values():
            if process is self:
                listener.cut()
        for stream in list(self._streams):
            stream.cut()
        self.thaw()

    def freeze(self) -> None:
        """Stop its I/O, as SIGSTOP would. Unlike under SIGSTOP, its own timers still run."""
        self._activity.frozen = True

    def thaw(self) -> None:
        self._activity.thaw()

    def new_id(self) -> str:
        return str(uuid.UUID(int=self._random.getrandbits(128), version=4))

    def new_secret(self) -> str:
        return self._random.randbytes(32).hex()

    def try_lock(self) -> bool:
        if self._machine.state_error:
            raise self._machine.state_error
        if self._machine.owner is None and not (self.severed or self._activity.frozen):
            self._machine.owner = self
        return self._machine.owner is self

    def unlock(self) -> None:
        if self._machine.owner is self:
            self._machine.owner = None

    def read_owner(self) -> OwnerRecord | None:
        return self._machine.owner_record

    def write_owner(self, record: OwnerRecord) -> None:
        if self._machine.state_error:
            raise self._machine.state_error
        if not self.severed:
            self._machine.owner_record = record

    def pairing_secret(self) -> str | None:
        return self._machine.pairing_secret

    async def listen(self, address: str, port: int) -> tuple[LoopbackListener, int]:
        """Cancelling leaves nothing bound."""
        await self._system_call()
        return self._machine._bind(self, address, port)

    async def dial(self, port: int) -> LoopbackStream:
        """Cancelling leaves nothing open."""
        await self._system_call()
        if not (bound := self._machine._find(IPV4, port)):
            raise ConnectionRefusedError(errno.ECONNREFUSED, "Connection refused")
        return bound[1].connect(self._activity, self._streams)

    async def _system_call(self) -> None:
        await self._activity.wait(lambda: True, trio.lowlevel.ParkingLot())
        if self.severed:
            raise OSError(errno.ESRCH, "This process is dead")
