"""Drops the journal's oldest entries, by age and by size.

Age is counted by the journal itself, from one entry to the next. A wall clock that is wrong for a
while must neither wipe the history nor leave entries that never grow old.
"""

import sqlite3

KEEP_SECONDS = 30 * 24 * 3600
MAX_GAP_SECONDS = 7 * 24 * 3600  # A longer pause between two writes counts as this long.
MAX_JOURNAL_BYTES = 64 * 2**20

_BYTES_USED = (
    "SELECT (page_count - freelist_count) * page_size "
    "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
)
# With room for their indexes and for half-filled pages. Not every SQLite can count a table's pages.
_BYTES_OF_RECORDS = (
    "SELECT total(2 * length(CAST(parent || rem_id || record AS BLOB)) + 64) FROM imported"
)
# Only an undo of this entry could have brought them back into force.
_DROP_SUPERSEDED = (
    "DELETE FROM imported WHERE id IN (SELECT older.id FROM imported AS own "
    "JOIN imported AS older USING (parent, rem_id) "
    "WHERE own.entry = ? AND own.settled AND older.id < own.id)"
)


def _gap(earlier: float, later: float) -> float:
    return max(0, min(later - earlier, MAX_GAP_SECONDS))


def journal_age(db: sqlite3.Connection, now: float) -> float:
    """For how many seconds the journal has been in use."""
    newest = db.execute(
        "SELECT started, journal_age FROM entries WHERE journal_age NOT NULL "
        "ORDER BY id DESC LIMIT 1"
    ).fetchone()
    return float(newest["journal_age"] + _gap(newest["started"], now)) if newest else 0


def date_entries(db: sqlite3.Connection) -> None:
    """Give `journal_age` to the entries of a format that lacked it."""
    age, previous = 0.0, None
    for entry, started in db.execute("SELECT id, started FROM entries ORDER BY id").fetchall():
        age += 0 if previous is None else _gap(previous, started)
        previous = started
        db.execute("UPDATE entries SET journal_age = ? WHERE id = ?", [age, entry])


def _is_too_large(db: sqlite3.Connection) -> bool:
    """The imports' records are kept for good. If they counted, they would crowd out every undo."""
    excess = db.execute(_BYTES_USED).fetchone()[0] - MAX_JOURNAL_BYTES
    return bool(excess > 0 and excess > db.execute(_BYTES_OF_RECORDS).fetchone()[0])


def prune(db: sqlite3.Connection, age: float, open_since: float) -> None:
    """An open entry that was called after `open_since` may yet be repeated, so size spares it."""
    oldest = (
        "SELECT id, journal_age < :expired AS expired FROM entries "
        "WHERE closed OR last_called < :open_since OR journal_age < :expired ORDER BY id LIMIT 1"
    )
    limits = {"expired": age - KEEP_SECONDS, "open_since": open_since}
    while row := db.execute(oldest, limits).fetchone():
        if row["expired"] == 0 and not _is_too_large(db):
            return
        db.execute(_DROP_SUPERSEDED, [row["id"]])
        db.execute("DELETE FROM copies WHERE entry = ?", [row["id"]])
        db.execute("DELETE FROM attempts WHERE entry = ?", [row["id"]])
        db.execute("DELETE FROM entries WHERE id = ?", [row["id"]])
