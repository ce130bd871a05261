"""The write journal: what was sent, and what became of it.

Each async method is one transaction. Cancelling it leaves the journal as it was.
"""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from itertools import islice
from typing import Any

import attrs
from attrs import frozen

from trio_bridge.calls import CallError, Failure
from trio_bridge.remnote.journal import retention, rows
from trio_bridge.remnote.journal.database import Database, JournalLostError
from trio_bridge.remnote.journal.import_records import ImportRecords
from trio_bridge.remnote.journal.rows import REPEAT_SECONDS, Entry, Others
from trio_bridge.remnote.journal.steps import HARMLESS, Attempt, Ending, Kind, State, Step
from trio_bridge.results import clip, to_text

_MAX_SUMMARY_BYTES = 240
_NEWEST_ATTEMPTS = 1000
_LATE_SECONDS = 60  # A replacement that runs late does more harm than any other step.
_REPLACED = (
    "The write journal was replaced during this call. The new one cannot recognise earlier "
    "writes, so check in RemNote before repeating any of them."
)


@frozen
class Ticket:
    """A call's place in its entry: 1 for the first call, then one more for each repeat."""

    entry: int
    number: int
    digest: str  # Format 1 counted each new journal's entries from 1, so a number is not enough.


def _own_row(db: sqlite3.Connection, ticket: Ticket) -> sqlite3.Row:
    query = "SELECT * FROM entries WHERE id = ? AND digest = ?"
    row: sqlite3.Row | None = db.execute(query, [ticket.entry, ticket.digest]).fetchone()
    if row is None:
        raise JournalLostError(_REPLACED)
    return row


def _is_repeated(entry: sqlite3.Row, began: float, now: float) -> bool:
    last: float = entry["last_called"]
    # If it closed while this call waited for the file, the caller cannot have heard of that.
    return began < last <= now if entry["closed"] else last > began - REPEAT_SECONDS


class OtherConfinementError(CallError):
    """Joining that entry could show what this window may not see. A new one could duplicate it."""

    def __init__(self) -> None:
        super().__init__(
            Failure.REFUSED,
            "This repeats an unfinished call of a window with another --within or --write-within. "
            "Nothing was written. Repeat it in such a window, or check the notes and, only if the "
            "write is missing, call again with force: true.",
        )


def _is_open_elsewhere(db: sqlite3.Connection, digest: str, own: str | None, now: float) -> bool:
    query = (
        "SELECT 1 FROM entries WHERE digest = ? AND confinement IS NOT ? AND NOT closed "
        "AND last_called > ? AND EXISTS "
        "(SELECT 1 FROM attempts WHERE entry = entries.id AND state NOT IN (?, ?))"
    )
    return bool(db.execute(query, [digest, own, now - REPEAT_SECONDS, *HARMLESS]).fetchone())


class Journal:
    """Unless it `sees_all`, it shows only the entries of windows with the same `confinement`."""

    def __init__(
        self,
        database: Database,
        now: Callable[[], float],
        confinement: str | None = None,
        sees_all: bool = True,
    ) -> None:
        self.imports = ImportRecords(database)
        self._database = database
        self._now = now
        self._confinement = confinement
        self._sees_all = sees_all

    def _shows(self, entry: sqlite3.Row) -> bool:
        # History reads a journal as it finds it, and format 1 lacks the column.
        return self._sees_all or dict(entry).get("confinement") == self._confinement

    def now(self) -> float:
        return self._now()

    async def join(self, tool: str, arguments: Mapping[str, Any], afresh: bool = False) -> Ticket:
        """Join the entry that this call repeats, or start one."""
        digest = hashlib.sha256(json.dumps([tool, arguments], sort_keys=True).encode()).hexdigest()
        now = self._now()

        def work(db: sqlite3.Connection) -> Ticket:
            row = db.execute(
                "SELECT id, calls, closed, last_called FROM entries WHERE digest = ? "
                "AND confinement IS ? ORDER BY id DESC LIMIT 1",
                [digest, self._confinement],
            ).fetchone()
            if row and not afresh and _is_repeated(row, began=now, now=self._now()):
                db.execute(
                    "UPDATE entries SET calls = calls + 1, closed = 0, last_called = ? "
                    "WHERE id = ?",
                    [now, row["id"]],
                )
                return Ticket(row["id"], row["calls"] + 1, digest)
            if not afresh and _is_open_elsewhere(db, digest, self._confinement, now):
                raise OtherConfinementError
            age = retention.journal_age(db, now)
            entry = {
                "tool": tool,
                "digest": digest,
                "summary": clip(to_text(arguments), _MAX_SUMMARY_BYTES),
                "started": now,
                "last_called": now,
                "calls": 1,
                "closed": False,
                "facts": "{}",
                "journal_age": age,
                "confinement": self._confinement,
            }
            retention.prune(db, age, open_since=now - REPEAT_SECONDS)
            return Ticket(rows.insert(db, "entries", entry), 1, digest)

        return await self._database.transact(work)

    async def finish(
        self, ticket: Ticket, outcome: str | None, result: object = None, heard: bool = True
    ) -> None:
        """Record how a call ended, with None if it was cancelled. Unless `heard`, it stays open.

        Cancelling leaves the entry open to a repeat.
        """

        def work(db: sqlite3.Connection) -> None:
            _own_row(db, ticket)
            # While a later call is waiting for this result, the entry stays open for it.
            db.execute(
                "UPDATE entries SET closed = (:done AND :heard AND (closed OR calls = :number)), "
                "outcome = CASE WHEN result IS NULL OR :done THEN :outcome ELSE outcome END, "
                "last_called = CASE WHEN :done THEN :now ELSE last_called END, "
                "result = coalesce(:result, result) WHERE id = :entry",
                {
                    "entry": ticket.entry,
                    "number": ticket.number,
                    "done": outcome == State.DONE,
                    "heard": heard,
                    "now": self._now(),
                    "outcome": outcome,
                    "result": rows.dump(result),
                },
            )

        await self._database.transact(work)

    async def own_entry(self, ticket: Ticket) -> Entry:
        """Read a call's own entry."""
        return await self._database.transact(lambda db: rows.read_entry(db, _own_row(db, ticket)))

    async def entry(self, entry_id: int) -> Entry | None:
        """Read one entry."""

        def work(db: sqlite3.Connection) -> Entry | None:
            row = db.execute("SELECT * FROM entries WHERE id = ?", [entry_id]).fetchone()
            return rows.read_entry(db, row) if row and self._shows(row) else None

        return await self._database.transact(work)

    async def recent(self, limit: int, before: int | None) -> list[Entry]:
        """Read entries, newest first."""
        query = "SELECT * FROM entries WHERE id < ? ORDER BY id DESC"

        def work(db: sqlite3.Connection) -> list[Entry]:
            with closing(db.execute(query, [before or 2**62])) as found:
                return [
                    rows.read_entry(db, row) for row in islice(filter(self._shows, found), limit)
                ]

        return await self._database.read(work)

    async def begin(
        self,
        ticket: Ticket,
        step: Step,
        request_id: str,
        after: Attempt | None,
        facts: Mapping[str, Any] | None,
    ) -> Attempt | None:
        """Record a step that is about to be sent.

        Gives None, and records nothing, if another call has sent the step since `after`.
        """
        entry = ticket.entry
        attempt = {
            "entry": entry,
            "request_id": request_id,
            "name": step.name,
            "kind": step.kind,
            "target": step.target,
            "final": step.final,
            "expected": rows.dump(step.expected and attrs.astuple(step.expected)),
            "new_tags": rows.dump(step.new_tags),
            "undo": rows.dump(step.undo),
            "plugin": step.plugin,
            "details": rows.dump(step.details),
            "sent": self._now(),
            "state": State.UNKNOWN,
        }
        new_facts, saved_copy = rows.dump(facts), rows.dump(step.saved_copy)

        def work(db: sqlite3.Connection) -> Attempt | None:
            own = _own_row(db, ticket)
            (latest,) = db.execute(
                "SELECT max(id) FROM attempts WHERE entry = ? AND name = ? AND state NOT IN (?, ?)",
                [entry, step.name, *HARMLESS],
            ).fetchone()
            if latest and latest > (after.id if after else 0):
                return None
            if own["outcome"] and not own["result"]:  # How an earlier call ended no longer holds.
                db.execute("UPDATE entries SET outcome = NULL WHERE id = ?", [entry])
            if new_facts is not None:
                db.execute("UPDATE entries SET facts = ? WHERE id = ?", [new_facts, entry])
            attempt_id = rows.insert(db, "attempts", attempt)
            if saved_copy is not None:
                copy = {"attempt": attempt_id, "entry": entry, "notes": saved_copy}
                rows.insert(db, "copies", copy)
            return rows.read_attempts(db, "request_id = ?", request_id)[0]

        return await self._database.transact(work, durable=True)

    async def save_facts(self, ticket: Ticket, facts: Mapping[str, Any]) -> None:
        """Keep these for a repeat."""
        query = "UPDATE entries SET facts = ? WHERE id = ? AND digest = ?"
        values = [rows.dump(facts), ticket.entry, ticket.digest]
        await self._database.transact(lambda db: db.execute(query, values).rowcount)

    async def save_knowledge_base(self, ticket: Ticket, knowledge_base: str | None) -> None:
        """Note which knowledge base the entry writes to."""
        query = "UPDATE entries SET knowledge_base = ? WHERE id = ? AND digest = ?"
        values = [knowledge_base, ticket.entry, ticket.digest]
        await self._database.transact(lambda db: db.execute(query, values).rowcount)

    async def save_progress(self, attempt: Attempt) -> None:
        """Keep an attempt's `details` and `rem_ids`, even through a power cut."""
        query = "UPDATE attempts SET details = ?, rem_ids = ? WHERE request_id = ?"
        values = [rows.dump(attempt.details), rows.dump(attempt.rem_ids), attempt.request_id]

        def work(db: sqlite3.Connection) -> None:
            if not db.execute(query, values).rowcount:
                raise JournalLostError(_REPLACED)

        await self._database.transact(work, durable=True)

    async def unswept(self, knowledge_base: str | None) -> list[Attempt]:
        """The attempts that may have left markers in this knowledge base.

        A confined window gets only those of windows like itself, and any other gets all.
        """
        where = (
            "plugin NOT NULL AND state IN ('unknown', 'failed') "
            "AND json_extract(details, '$.homes') NOT NULL AND EXISTS "
            "(SELECT 1 FROM entries WHERE id = this.entry AND coalesce(knowledge_base = ?, 1) "
            "AND confinement IS coalesce(?, confinement))"
        )
        return await self._database.transact(
            lambda db: rows.read_attempts(db, where, knowledge_base, self._confinement)
        )

    async def swept(self, attempts: Sequence[Attempt], seconds: float) -> None:
        """Take those that are older than `seconds` off that list."""
        query = (
            "UPDATE attempts SET details = json_remove(details, '$.homes') "
            "WHERE id = ? AND sent < ?"
        )
        values = [(attempt.id, self._now() - seconds) for attempt in attempts]
        await self._database.transact(lambda db: db.executemany(query, values).rowcount)

    async def discarded(self) -> set[str]:
        """The markers that any window has set out to trash, however that ended."""
        query = (
            "SELECT value FROM attempts, json_each(details, '$.discarded') "
            "WHERE kind = ? AND state NOT IN (?, ?)"
        )
        return await self._database.transact(
            lambda db: {
                rem_id for (rem_id,) in db.execute(query, [Kind.TIDYING, *HARMLESS]).fetchall()
            }
        )

    async def trash_moves_since(self, attempt: Attempt) -> list[Attempt]:
        """Other entries' later steps that put notes in the trash or took them out, oldest first."""
        where = "id > ? AND entry != ? AND state = ? AND json_extract(undo, '$.trashed') NOT NULL"
        values = (attempt.id, attempt.entry, State.DONE)
        return await self._database.transact(lambda db: rows.read_attempts(db, where, *values))

    async def saved_copy(self, attempt: Attempt) -> dict[str, Any] | None:
        """The attempt's `Step.saved_copy`."""
        return await self._database.transact(lambda db: rows.read_copy(db, attempt.id))

    async def same_notes(self, entry: int) -> list[Attempt]:
        """Every attempt on the notes that this entry wrote to, or that undoes it, oldest first."""
        where = (
            "entry = ? OR target IN (SELECT target FROM attempts WHERE entry = ?) "
            "OR json_extract(undo, '$.reverses') IN (SELECT id FROM attempts WHERE entry = ?)"
        )
        return await self._database.transact(
            lambda db: rows.read_attempts(db, where, entry, entry, entry)
        )

    async def record(self, request_id: str, ending: Ending) -> None:
        """Settle an attempt, unless it is settled already."""
        await self._database.transact(lambda db: rows.record(db, request_id, ending))

    async def refresh(self, attempt: Attempt) -> Attempt:
        """Read an attempt again."""
        found = await self._database.transact(
            lambda db: rows.read_attempts(db, "request_id = ?", attempt.request_id)
        )
        return found[0] if found else attempt

    async def claim(self, attempt: Attempt, choose: Callable[[Others], Ending | None]) -> Attempt:
        """Settle an attempt with the ending that `choose` finds, if any.

        Choosing and claiming are one transaction, so that two windows never claim one note.
        Cancelling changes nothing.
        """
        now = self._now()

        def work(db: sqlite3.Connection) -> Attempt:
            if (ending := choose(rows.read_others(db, attempt, now))) is not None:
                rows.record(db, attempt.request_id, ending)
            return next(iter(rows.read_attempts(db, "request_id = ?", attempt.request_id)), attempt)

        return await self._database.transact(work)

    async def unanswered_lines(self) -> list[Attempt]:
        """Any window's recent lines that may still be landing."""
        where = (
            "kind = ? AND state = ? AND sent > ? "
            "AND entry IN (SELECT id FROM entries WHERE NOT closed)"
        )
        values = (Kind.LINES, State.UNKNOWN, self._now() - REPEAT_SECONDS)
        return await self._database.transact(lambda db: rows.read_attempts(db, where, *values))

    async def just_unanswered(self, seconds: float) -> list[Attempt]:
        """Any window's steps of the last `seconds` that have no outcome, and older replacements."""
        # The newest few are enough, and spare each write a scan of the whole table.
        where = (
            "id > (SELECT max(id) FROM attempts) - ? AND state = ? "
            "AND (sent > ? OR kind = ? AND sent > ?)"
        )
        since = self._now() - seconds
        values = (_NEWEST_ATTEMPTS, State.UNKNOWN, since, Kind.REPLACEMENT, since - _LATE_SECONDS)
        return await self._database.transact(lambda db: rows.read_attempts(db, where, *values))

    async def just_sent(self, seconds: float) -> list[Attempt]:
        """Any window's steps of the last `seconds`."""
        since = self._now() - seconds
        return await self._database.transact(lambda db: rows.read_attempts(db, "sent > ?", since))

    async def made_tags(self, name: str) -> list[str]:
        """The ids of the tags that we made with this name."""
        query = "SELECT rem_id FROM tags WHERE name = ? ORDER BY rowid"
        return await self._database.transact(
            lambda db: [i for (i,) in db.execute(query, [name]).fetchall()]
        )

    async def unanswered_tagging(self, name: str) -> Attempt | None:
        """Any window's latest request that may yet make this tag on its way."""
        where = "sent > ? AND state = ? AND ? IN (SELECT value FROM json_each(new_tags))"
        values = (self._now() - REPEAT_SECONDS, State.UNKNOWN, name)
        found = await self._database.transact(lambda db: rows.read_attempts(db, where, *values))
        return found[-1] if found else None

    async def doubtful_tag(self, name: str) -> Attempt | None:
        """Any window's recent, unsettled attempt to make this tag."""
        # A later attempt that never ran must not hide it.
        where = "kind = ? AND new_tags = ? AND sent > ? AND state NOT IN (?, ?)"
        values = (Kind.NEW_TAG, rows.dump([name]), self._now() - REPEAT_SECONDS, *HARMLESS)
        found = await self._database.transact(lambda db: rows.read_attempts(db, where, *values))
        return found[-1] if found and found[-1].in_doubt else None
