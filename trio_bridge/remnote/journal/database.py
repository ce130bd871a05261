"""Where the write journal is kept: a SQLite file that all windows share, or memory."""

import contextlib
import json
import os
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from typing import Protocol, TypeVar

import trio

from trio_bridge.calls import CallError, Failure
from trio_bridge.remnote.journal.schema import FORMAT, SCHEMA, TABLES

T = TypeVar("T")

MAX_LOCK_WAIT_SECONDS = 3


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


def _transact(db: sqlite3.Connection, work: Callable[[sqlite3.Connection], T]) -> T:
    db.execute("BEGIN IMMEDIATE")
    with db:
        return work(db)


class MemoryDatabase:
    """For simulations: no file and no thread."""

    def __init__(self) -> None:
        self._db = sqlite3.connect(":memory:", isolation_level=None)
        self._db.row_factory = sqlite3.Row
        _transact(self._db, _prepare)

    async def transact(self, work: Callable[[sqlite3.Connection], T], durable: bool = False) -> T:
        """Cancelling takes effect before `work` starts or not at all."""
        await trio.lowlevel.checkpoint()
        return _transact(self._db, work)

    def close(self) -> None:
        self._db.close()


class _DamagedError(sqlite3.DatabaseError):
    pass


def _prepare(db: sqlite3.Connection) -> None:
    if _format_of(db) == 0:
        for statement in SCHEMA:
            db.execute(statement)


def _format_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _primary_code(error: Exception) -> int:
    """SQLite's result code, less the upper bytes that refine it."""
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def _is_damage(error: Exception) -> bool:
    corrupt = _primary_code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
    return corrupt or isinstance(error, _DamagedError | json.JSONDecodeError)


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

    def close(self) -> None:
        if self._db is not None:
            self._db.close()
            self._db = None

    def health(self) -> str:
        """A sentence on a usable journal, or `JournalError`. It changes nothing."""
        if not self._path.exists():
            return f"The first write will start it at {self._path}."
        try:
            with contextlib.closing(self._connect()) as db:
                self._check(db)
                version = _transact(db, _format_of)  # Taking the write lock shows that it is free.
        except (sqlite3.Error, OSError) as error:
            raise self._explain(error, "The next write sets it aside and starts anew.") from error
        return f"Format {version}, {self._path.stat().st_size:,} bytes, at {self._path}."

    def _run(self, work: Callable[[sqlite3.Connection], T], durable: bool) -> T:
        try:
            db = self._current()
            db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            return _transact(db, work)
        except (sqlite3.Error, OSError, json.JSONDecodeError) as error:
            self.close()
            raise self._explain(error, self._set_aside() if _is_damage(error) else "") from error

    def _current(self) -> sqlite3.Connection:
        # Another window may have set the file aside, or a newer release taken it over.
        if self._db is not None and self._inode == self._inode_now():
            self._check_format(self._db)
            return self._db
        self.close()
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with contextlib.suppress(FileExistsError):
            self._path.touch(mode=0o600, exist_ok=False)
        self._inode = self._inode_now()
        with contextlib.ExitStack() as on_error:
            db = on_error.enter_context(contextlib.closing(self._connect()))
            self._check(db)
            # In KiB. Any other window's write empties the cache, so a larger one would not help.
            db.execute("PRAGMA cache_size = -128")
            db.execute("PRAGMA fullfsync = ON")  # On macOS a plain sync stops at the drive's cache.
            _transact(db, _prepare)
            _use_write_ahead_log(db)
            on_error.pop_all()
        self._db = db
        return db

    def _connect(self) -> sqlite3.Connection:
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

    def _check(self, db: sqlite3.Connection) -> None:
        db.execute("BEGIN")  # One snapshot, as another window may be making the tables just now.
        with db:
            version = self._check_format(db)
            rows = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
            tables = {name for (name,) in rows}
            is_new = version == 0 and not tables
            if not (is_new or (version and tables.issuperset(TABLES))):
                raise _DamagedError("it does not hold the journal's tables")
            if db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                raise _DamagedError("it fails SQLite's integrity check")

    def _check_format(self, db: sqlite3.Connection) -> int:
        version = _format_of(db)
        if version > FORMAT:
            raise JournalError(
                f"The write journal {self._path} has format {version}, from a newer trio-bridge "
                f"than this one (format {FORMAT}). It was left untouched. Upgrade trio-bridge."
            )
        return version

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
        if _is_damage(error):
            return JournalLostError(f"{journal} is damaged ({error}). {if_damaged}")
        if _primary_code(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            self._lockouts += 1
            return self._locked()
        return JournalError(
            f"{journal} cannot be written ({error}). Free some disk space, or set "
            "TRIO_BRIDGE_HOME to a folder that you can write to."
        )


def _use_write_ahead_log(db: sqlite3.Connection) -> None:
    """With the log, a commit needs one disk sync or none."""
    try:
        db.execute("PRAGMA journal_mode = WAL")
    except sqlite3.OperationalError as error:
        # SQLite does not wait its turn for this. Either mode is correct, and whichever window
        # succeeds switches the file for all.
        if _primary_code(error) != sqlite3.SQLITE_BUSY:
            raise
