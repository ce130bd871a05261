"""Reads and writes the journal's rows, within a transaction that the caller holds.

Rows are fetched before they are parsed. An error would keep a half-read cursor alive, and with it
the file open, and Windows cannot set an open file aside.
"""

import json
import sqlite3
from datetime import UTC, datetime
from typing import Any

from attrs import frozen

from trio_bridge.remnote.journal.steps import (
    HARMLESS,
    OVERWRITING,
    PLACING,
    Attempt,
    Ending,
    Expected,
    Kind,
    State,
)

# An entry's outcome when its job answered in time, with work left for a repeat.
UNFINISHED = "unfinished"

REPEAT_SECONDS = 3600


@frozen
class Entry:
    id: int
    tool: str
    summary: str
    started: datetime
    knowledge_base: str | None
    calls: int
    outcome: str | None
    result: dict[str, Any] | None
    facts: dict[str, Any]
    attempts: dict[str, Attempt]  # Each step's latest, by name, in the order of first sending.


@frozen
class Others:
    """What other steps have done, or may have done, to the notes that a landing check finds."""

    claimed: frozenset[str]
    unplaced: tuple[Expected, ...]  # Lines that they sent to the same parent, with no known ids.


def dump(value: object) -> str | None:
    return None if value is None else json.dumps(value, separators=(",", ":"))


def load(text: str | None) -> Any:
    return None if text is None else json.loads(text)


def insert(db: sqlite3.Connection, table: str, row: dict[str, object]) -> int:
    """Add a row, and give its id."""
    columns, marks = ", ".join(row), ", ".join(f":{column}" for column in row)
    return db.execute(f"INSERT INTO {table} ({columns}) VALUES ({marks})", row).lastrowid or 0


def _object(text: str | None) -> dict[str, Any] | None:
    """A damaged value must fail here, inside the transaction, where it is recognised."""
    return None if text is None else {**json.loads(text)}


def _expected(row: sqlite3.Row) -> Expected | None:
    if row["expected"] is None or Kind(row["kind"]) is Kind.OTHER:
        return None
    before, lines, tags, *rest = json.loads(row["expected"])
    return Expected(
        None if before is None else tuple(before), tuple(map(tuple, lines)), tuple(tags), *rest
    )


def _since_format_2(row: sqlite3.Row, column: str) -> Any:
    """History reads a journal as it finds it, since a migration would have to wait for the lock."""
    return dict(row).get(column)


def read_attempts(db: sqlite3.Connection, where: str, *values: object) -> list[Attempt]:
    found = db.execute(
        "SELECT *, EXISTS (SELECT 1 FROM attempts AS later WHERE later.target = this.target AND "
        "later.id > this.id AND later.entry != this.entry AND later.state NOT IN (?, ?)) "
        f"AS written_since FROM attempts AS this WHERE {where} ORDER BY id",
        [*HARMLESS, *values],
    ).fetchall()
    return [
        Attempt(
            id=row["id"],
            entry=row["entry"],
            request_id=row["request_id"],
            name=row["name"],
            kind=Kind(row["kind"]),
            target=row["target"],
            final=bool(row["final"]),
            expected=_expected(row),
            new_tags=tuple(load(row["new_tags"])),
            undo=_object(row["undo"]),
            plugin=_since_format_2(row, "plugin"),
            details=_object(_since_format_2(row, "details")),
            state=State(row["state"]),
            answer=load(row["answer"]),
            rem_ids=tuple(load(row["rem_ids"]) or ()),
            overwritten=bool(row["written_since"]) and row["kind"] in OVERWRITING,
        )
        for row in found
    ]


def read_entry(db: sqlite3.Connection, row: sqlite3.Row) -> Entry:
    attempts: dict[str, Attempt] = {}
    for attempt in read_attempts(db, "entry = ?", row["id"]):
        # A resend that never ran must not hide an earlier attempt that did.
        if attempt.state not in HARMLESS or attempt.name not in attempts:
            attempts[attempt.name] = attempt
    return Entry(
        id=row["id"],
        tool=row["tool"],
        summary=row["summary"],
        started=datetime.fromtimestamp(row["started"], UTC),
        knowledge_base=_since_format_2(row, "knowledge_base"),
        calls=row["calls"],
        outcome=row["outcome"],
        result=_object(row["result"]),
        facts=_object(row["facts"]) or {},
        attempts=attempts,
    )


def read_copy(db: sqlite3.Connection, attempt_id: int) -> dict[str, Any] | None:
    row = db.execute("SELECT notes FROM copies WHERE attempt = ?", [attempt_id]).fetchone()
    return _object(row["notes"]) if row else None


def record(db: sqlite3.Connection, request_id: str, ending: Ending) -> None:
    row = db.execute("SELECT * FROM attempts WHERE request_id = ?", [request_id]).fetchone()
    if not row or row["state"] != State.UNKNOWN:
        return
    db.execute(
        "UPDATE attempts SET state = ?, answer = ?, rem_ids = ?, "
        "settled_after = (SELECT max(id) FROM entries) WHERE id = ?",
        [ending.state, dump(ending.answer), dump(ending.rem_ids), row["id"]],
    )
    if ending.state is State.DONE:
        tag_id = ending.rem_ids[0] if ending.rem_ids else row["target"] or ""
        tags = [(name, tag_id) for name in load(row["new_tags"])]
        db.executemany("INSERT OR IGNORE INTO tags VALUES (?, ?)", tags)


def read_others(db: sqlite3.Connection, attempt: Attempt, now: float) -> Others:
    # The read before sending came after the entry began, so it saw all that was settled by then,
    # and all that a failed step of the same entry had left behind.
    found = db.execute(
        "SELECT kind, target, expected, state, rem_ids FROM attempts "
        "WHERE NOT (entry = ? AND (name = ? OR state = ?)) AND state NOT IN (?, ?) "
        "AND coalesce(settled_after >= ?, sent > ?)",
        [attempt.entry, attempt.name, State.FAILED, *HARMLESS, attempt.entry, now - REPEAT_SECONDS],
    ).fetchall()
    claimed: set[str] = set()
    unplaced = []
    for row in found:
        rem_ids = load(row["rem_ids"]) or ()
        if row["kind"] in PLACING:
            claimed.update(rem_ids)
        if not rem_ids and row["target"] == attempt.target and (expected := _expected(row)):
            unplaced.append(expected)
    return Others(frozenset(claimed), tuple(unplaced))
