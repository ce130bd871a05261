"""The process's stdin and stdout as trio streams that nothing else can write to or read from."""

import os
import stat
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import trio

_CHUNK_BYTES = 65_536
_PIPE_BYTES = 2 * _CHUNK_BYTES

Returned = TypeVar("Returned")


def claim_stdio() -> trio.abc.Stream:
    """Take over descriptors 0 and 1, for the rest of the process's life.

    From now on a stray `print` goes to stderr, and a stray read finds the end of the file.
    """
    # Opening takes the lowest free number, so this fills any standard descriptor left closed.
    while (null := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    incoming, outgoing = os.dup(0), os.dup(1)
    os.dup2(null, 0)
    os.dup2(2, 1)
    os.close(null)
    _widen(outgoing)
    return trio.StapledStream(_open(outgoing), _open(incoming))


def _widen(descriptor: int) -> None:
    """A long result goes out twice, as text and as JSON, which overfills a pipe of usual size."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # It is no pipe, or the user's pipes have taken their share.
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def _open(descriptor: int) -> trio.abc.Stream:
    if sys.platform != "win32" and can_poll(descriptor):
        return trio.lowlevel.FdStream(descriptor)
    return ThreadedStream(descriptor)


def can_poll(descriptor: int) -> bool:
    """Files cannot be polled, and a terminal made non-blocking would upset the user's shell."""
    mode = os.fstat(descriptor).st_mode
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)


class ThreadedStream(trio.abc.Stream):
    """Blocking I/O in trio's worker threads, which works on any descriptor and any platform.

    Cancelling abandons the thread, so it ends the stream's use.
    The threads are daemons: one that is left waiting does not hold up the process's exit.
    """

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        # Its own, so that busy threads elsewhere never keep the client waiting.
        self._limiter = trio.CapacityLimiter(1)

    async def receive_some(self, max_bytes: int | None = None) -> bytes:
        """Cancelling loses the bytes that the abandoned thread goes on to read."""
        return await self._in_thread(os.read, max_bytes or _CHUNK_BYTES)

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        """Cancelling may leave any part sent."""
        rest = memoryview(data)
        while rest:
            rest = rest[await self._in_thread(os.write, rest) :]

    async def wait_send_all_might_not_block(self) -> None:
        """Cancelling leaves nothing behind."""
        await trio.lowlevel.checkpoint()

    async def aclose(self) -> None:
        """Does nothing, so cancelling makes no difference."""
        # The descriptor stays open: an abandoned thread may still be using its number.
        await trio.lowlevel.checkpoint()

    async def _in_thread(self, call: Callable[[int, Any], Returned], argument: object) -> Returned:
        try:
            return await trio.to_thread.run_sync(
                call, self._descriptor, argument, abandon_on_cancel=True, limiter=self._limiter
            )
        except OSError as error:
            raise trio.BrokenResourceError from error
