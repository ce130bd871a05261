"""Makes writes to the same notes take turns, in every window, and leaves other writes alone.

A call learns which notes it touches only as it reads, so it cannot lock them in one order, and two
calls could each wait for the other. So a call that is at work never waits. If a note is taken, it
lets go of all that it has, queues for the whole set in sorted order, and starts over. That is safe,
since a call that starts over is a repeat.

Each move also waits for any other move, because two moves of different notes can make a cycle. A
replacement holds every note that it will delete. Notes share locks, so a job over thousands of
notes may hold up an unrelated write.

Cancelling keeps the locks that were taken, until the call ends.
"""

import zlib
from collections.abc import Iterable
from contextlib import AsyncExitStack

import trio

from trio_bridge.calls import CallError, Failure
from trio_bridge.remnote.journal.locks import CallLocks

# Two moves of different notes can still make a cycle, which the plugin checks for too early.
MOVES = "moves"
TODAY = "today's daily document"
_NOTE_LOCKS = 4096


class StartOverError(CallError):
    """Another call has one of `names`. A `CallError`, so that requests in flight get to end."""

    def __init__(self, names: frozenset[str]) -> None:
        super().__init__(Failure.NOT_SENT, "Another call is writing to the same notes.")
        self.names = names


def of_notes(ids: Iterable[str]) -> list[str]:
    """Notes share a fixed number of locks, which bounds what a huge job holds."""
    return [f"notes {zlib.crc32(ascii(rem_id).encode()) % _NOTE_LOCKS}" for rem_id in ids]


class Turns:
    """The locks that one call holds, until `stack` ends."""

    def __init__(self, locks: CallLocks, stack: AsyncExitStack) -> None:
        self.held: set[str] = set()
        self._locks = locks
        self._stack = stack
        self._taking = trio.Lock()  # A job changes several notes at once.

    async def queue_for(self, names: Iterable[str], deadline: float) -> None:
        """Wait for these locks. Only a call that has no others may."""
        busy = CallError(
            Failure.NOT_SENT,
            "Another call is still writing to the same notes. Try again when it has finished.",
        )
        for name in sorted(names):
            await self._hold(name, deadline - trio.current_time(), busy)

    async def take(self, names: Iterable[str]) -> None:
        """Take these locks too if they are free, or else raise `StartOverError`."""
        async with self._taking:
            wanted = set(names) - self.held
            busy = StartOverError(frozenset(self.held | wanted)) if wanted else None
            for name in sorted(wanted):
                await self._hold(name, 0, busy)

    async def _hold(self, name: str, patience: float, if_busy: CallError | None) -> None:
        await self._stack.enter_async_context(self._locks.hold(name, patience, if_busy))
        self.held.add(name)
