"""Where the write journal is kept: a SQLite file that all windows share, or memory."""

import contextlib
import os
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from typing import Protocol, TypeVar

import trio

from trio_bridge.calls import CallError, Failure
from trio_bridge.remnote.journal import damage
from trio_bridge.remnote.journal.schema import FORMAT, format_of, migrate

T = TypeVar("T")

MAX_LOCK_WAIT_SECONDS = 3
_LOG_BYTES = 4 * 2**20  # What the write-ahead log is cut back to after a large transaction.

_FAILURES = (sqlite3.Error, OSError, *damage.BAD_VALUE)


class JournalError(CallError):
    """The journal cannot be used, so nothing may be sent."""

    def __init__(self, message: str) -> None:
        super().__init__(Failure.NOT_SENT, message)


class JournalLostError(JournalError):
    """What the journal held is gone, so a repeat would not be known as one."""


class Database(Protocol):
    async def transact(self, work: Callable[[sqlite3.Connection], T], durable: bool = False) -> T:
        """Run `work` as one transaction, or raise `JournalError`.

        Every commit survives the death of the process; a `durable` one survives a power cut too.
        Cancelling takes effect before `work` starts or not at all.
        """

    async def read(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """The same for `work` that changes nothing. It waits for no writer.

        `work` may be given an older format. Cancelling leaves nothing behind.
        """


def _transact(db: sqlite3.Connection, work: Callable[[sqlite3.Connection], T]) -> T:
    db.execute("BEGIN IMMEDIATE")
    with db:
        return work(db)


class MemoryDatabase:
    """For simulations: no file and no thread."""

    def __init__(self) -> None:
        self._db = sqlite3.connect(":memory:", isolation_level=None)
        self._db.row_factory = sqlite3.Row
        _transact(self._db, migrate)

    async def transact(self, work: Callable[[sqlite3.Connection], T], durable: bool = False) -> T:
        """Cancelling takes effect before `work` starts or not at all."""
        await trio.lowlevel.checkpoint()
        return _transact(self._db, work)

    async def read(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Cancelling leaves nothing behind."""
        return await self.transact(work)

    def close(self) -> None:
        self._db.close()


class DiskDatabase:
    """Opens its file on first use, so that a window which only reads never touches the disk."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._db: sqlite3.Connection | None = None
        self._inode: int | None = None
        self._lock = trio.Lock()
        self._lockouts = 0

    async def transact(self, work: Callable[[sqlite3.Connection], T], durable: bool = False) -> T:
        """Cancelling takes effect before `work` starts or not at all."""
        lockouts = self._lockouts
        async with self._lock:
            if self._lockouts > lockouts:  # The one ahead waited in vain, and that counts for all.
                raise self._locked()
            return await trio.to_thread.run_sync(self._run, work, durable)

    async def read(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Cancelling leaves nothing behind."""
        try:
            return await trio.to_thread.run_sync(self._look, work)
        except _FAILURES:  # A transaction starts a missing journal, and deals with any trouble.
            return await self.transact(work)

    def close(self) -> None:
        if self._db is not None:
            self._db.close()
            self._db = None

    def health(self) -> str:
        """A sentence on a usable journal, or `JournalError`. It changes nothing."""
        if not self._path.exists():
            return f"The first write will start it at {self._path}."
        try:
            self._look(damage.examine)
            with contextlib.closing(self._connect()) as db:
                version = _transact(db, format_of)  # Taking the write lock shows that it is free.
        except (sqlite3.Error, OSError) as error:
            raise self._explain(error, "The next write sets it aside and starts anew.") from error
        return f"Format {version}, {self._path.stat().st_size:,} bytes, at {self._path}."

    def _look(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Read one snapshot, on a connection that no waiting write can hold up."""
        with contextlib.closing(self._connect()) as db:
            db.execute("BEGIN")
            self._check_format(db)
            return work(db)

    def _run(self, work: Callable[[sqlite3.Connection], T], durable: bool) -> T:
        def checked(db: sqlite3.Connection) -> T:
            self._check_format(db)  # A newer release may have taken the file over.
            return work(db)

        try:
            db = self._current()
            db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            return _transact(db, checked)
        except _FAILURES as error:
            self.close()
            cause = self._cause_of(error)
            if not isinstance(cause, sqlite3.Error | OSError):
                raise
            if_damaged = self._set_aside() if damage.is_certain(cause) else ""
            raise self._explain(cause, if_damaged) from error

    def _cause_of(self, error: Exception) -> Exception:
        if damage.is_possible(error) and not damage.is_certain(error):
            try:
                self._look(damage.examine)
            except (sqlite3.Error, OSError) as found:
                return found
        return error

    def _current(self) -> sqlite3.Connection:
        # Another window may have set the file aside.
        if self._db is not None and self._inode == self._inode_now():
            return self._db
        self.close()
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with contextlib.suppress(FileExistsError):
            self._path.touch(mode=0o600, exist_ok=False)
        self._inode = self._inode_now()
        with contextlib.ExitStack() as on_error:
            db = on_error.enter_context(contextlib.closing(self._connect()))
            db.execute("BEGIN")  # One snapshot, as another window may be making the tables now.
            with db:
                self._check_format(db)
                damage.check_structure(db)
            # In KiB. Any other window's write empties the cache, so a larger one would not help.
            db.execute("PRAGMA cache_size = -128")
            db.execute("PRAGMA fullfsync = ON")  # On macOS a plain sync stops at the drive's cache.
            db.execute(f"PRAGMA journal_size_limit = {_LOG_BYTES}")
            _transact(db, self._prepare)
            _shrink_with_use(db)
            _use_write_ahead_log(db)
            on_error.pop_all()
        self._db = db
        return db

    def _prepare(self, db: sqlite3.Connection) -> None:
        self._check_format(db)
        migrate(db)
        # An agent may hold a number from a journal that is gone, or that a power cut or a backup
        # took back in time. Only the clock outlives those, and it ticks faster than we write.
        (last,) = db.execute(
            "SELECT max(seq) FROM sqlite_sequence WHERE name = 'entries'"
        ).fetchone()
        db.execute("DELETE FROM sqlite_sequence WHERE name = 'entries'")
        milliseconds = time.time_ns() // 10**6
        db.execute(
            "INSERT INTO sqlite_sequence VALUES ('entries', max(CAST(? AS INTEGER), ?))",
            [last or 0, milliseconds],
        )

    def _connect(self) -> sqlite3.Connection:
        self._path.stat()  # SQLite would make a missing file, and readable by all.
        db = sqlite3.connect(
            self._path, timeout=MAX_LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        db.row_factory = sqlite3.Row
        return db

    def _inode_now(self) -> int | None:
        try:
            return self._path.stat().st_ino
        except FileNotFoundError:
            return None

    def _check_format(self, db: sqlite3.Connection) -> None:
        version = format_of(db)
        if version > FORMAT:
            raise JournalError(
                f"The write journal {self._path} has format {version}, from a newer trio-bridge "
                f"than this one (format {FORMAT}). It was left untouched. Upgrade trio-bridge."
            )

    def _set_aside(self) -> str:
        if self._inode != self._inode_now():
            return "Another window has set it aside. Call again."
        aside = f"{self._path}.damaged-{time.time_ns()}"
        try:
            for suffix in ("-wal", "-shm", ""):
                with contextlib.suppress(FileNotFoundError):
                    os.rename(f"{self._path}{suffix}", f"{aside}{suffix}")
        except OSError as error:
            return f"It could not be set aside ({error}). Close the other windows and call again."
        return (
            f"It was set aside as {aside}, and the next write starts a new one. That one cannot "
            "recognise earlier writes, so check in RemNote before repeating any of them."
        )

    def _locked(self) -> JournalError:
        return JournalError(
            f"The write journal {self._path} is locked by another program, or by a window that is "
            "stopped. Close or resume it, and call again."
        )

    def _explain(self, error: Exception, if_damaged: str) -> JournalError:
        journal = f"The write journal {self._path}"
        if damage.is_certain(error):
            return JournalLostError(f"{journal} is damaged ({error}). {if_damaged}")
        if damage.primary_code(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            self._lockouts += 1
            return self._locked()
        if damage.is_possible(error):
            return JournalError(
                f"{journal} is sound, but turned this call down ({error}). Please report this "
                "as a bug in trio-bridge."
            )
        return JournalError(
            f"{journal} cannot be written ({error}). Free some disk space, or set "
            "TRIO_BRIDGE_HOME to a folder that you can write to."
        )


def _shrink_with_use(db: sqlite3.Connection) -> None:
    """Have the file give back the room of dropped entries. Switching that on rewrites it once."""
    if not db.execute("PRAGMA auto_vacuum").fetchone()[0]:
        # Without the room or the turn for that, the journal works, and the next window tries.
        with contextlib.suppress(sqlite3.OperationalError):
            db.execute("PRAGMA auto_vacuum = FULL")
            db.execute("VACUUM")


def _use_write_ahead_log(db: sqlite3.Connection) -> None:
    """With the log, a commit needs one disk sync or none."""
    try:
        db.execute("PRAGMA journal_mode = WAL")
    except sqlite3.OperationalError as error:
        # SQLite does not wait its turn for this. Either mode is correct, and whichever window
        # succeeds switches the file for all.
        if damage.primary_code(error) != sqlite3.SQLITE_BUSY:
            raise
