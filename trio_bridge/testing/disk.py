"""The disk that holds a system's journal: how slow it is, and how it fails."""

import math
import sqlite3
from collections import Counter
from collections.abc import Callable
from typing import TypeVar

import trio

from trio_bridge.remnote.journal.database import Database, JournalError
from trio_bridge.testing import faults as f
from trio_bridge.testing.aim import Fault
from trio_bridge.testing.injection import Injection
from trio_bridge.testing.machine import Process
from trio_bridge.testing.plugin import SimulatedPlugin

T = TypeVar("T")


class Disk:
    """Storage faults are aimed by requests like any other, so `plugin` knows which have fired.

    `on_commit` sees each change to the journal, and whether it is synced. `on_failure` hears why
    one was rolled back.
    """

    def __init__(self, database: Database, plugin: SimulatedPlugin) -> None:
        self.database = database
        self.cost = 0.0
        self.on_commit: Callable[[sqlite3.Connection, bool], None] = lambda db, durable: None
        self.on_failure: Callable[[str], None] = lambda why: None
        self._plugin = plugin
        self._commits_since: Counter[Injection[Fault]] = Counter()

    def commit(self, db: sqlite3.Connection, durable: bool) -> None:
        """Let a change pass, or raise `JournalError`, which rolls it back."""
        why = "database or disk is full" if self._plugin.fired(f.DiskFull) else None
        for injection in self._plugin.fired(f.FailedCommit):
            if self._commits_since[injection] == injection.fault.after:
                why = "disk I/O error"
            self._commits_since[injection] += 1
        if why:
            self.on_failure(why)
            raise JournalError(f"The write journal cannot be written ({why}).")
        self.on_commit(db, durable)

    def next_stall(self) -> float:
        """How long the step that is about to be journalled must wait."""
        for injection in self._plugin.fired(f.SlowCommit):
            if not self._commits_since[injection]:
                self._commits_since[injection] += 1
                return injection.fault.seconds
        return 0


class JournalHandle:
    """One process's hold on the journal. A dead process commits nothing."""

    def __init__(self, disk: Disk, process: Process) -> None:
        self._disk = disk
        self._process = process
        self._stalled_until = -math.inf

    async def transact(self, work: Callable[[sqlite3.Connection], T], durable: bool = False) -> T:
        """Cancelling takes effect before `work` starts or not at all, as with a worker thread."""

        def work_and_commit(db: sqlite3.Connection) -> T:
            if self._process.severed:
                raise JournalError("This process is dead.")
            changes = db.total_changes
            result = work(db)
            if db.total_changes != changes:
                self._disk.commit(db, durable)
            return result

        if trio.current_time() < self._stalled_until:  # A window's transactions take turns.
            await trio.sleep_until(self._stalled_until)
        stall = self._disk.next_stall() if durable else 0
        with trio.CancelScope(shield=stall > 0):
            if stall:
                self._stalled_until = trio.current_time() + stall
                await trio.sleep(stall)
            result = await self._disk.database.transact(work_and_commit, durable)
        if self._disk.cost:
            with trio.CancelScope(shield=True):
                await trio.sleep(self._disk.cost)
        return result

    async def read(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Cancelling leaves nothing behind."""
        return await self.transact(work)
