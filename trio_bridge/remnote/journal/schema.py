"""The write journal's tables. Every later release must open what this one stores."""

import sqlite3

from trio_bridge.remnote.journal import retention

FORMAT = 2

_FORMAT_1 = (
    # One row for a write call and all its repeats.
    """
    CREATE TABLE entries (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        tool TEXT NOT NULL,
        digest TEXT NOT NULL,           -- of the tool and its arguments
        summary TEXT NOT NULL,
        started REAL NOT NULL,          -- seconds since 1970, as are all times
        last_called REAL NOT NULL,
        calls INTEGER NOT NULL,
        closed INTEGER NOT NULL,        -- the latest call was answered as done
        outcome TEXT,                   -- null while running, or if cancelled or killed
        result TEXT,                    -- JSON
        facts TEXT NOT NULL             -- JSON: what a repeat must not work out anew
    )
    """,
    "CREATE INDEX entries_by_digest ON entries (digest)",
    # One row each time that a step is sent.
    """
    CREATE TABLE attempts (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        entry INTEGER NOT NULL,
        request_id TEXT NOT NULL UNIQUE,
        name TEXT NOT NULL,
        kind TEXT NOT NULL,
        target TEXT,
        final INTEGER NOT NULL,
        expected TEXT,                  -- JSON
        new_tags TEXT NOT NULL,         -- JSON
        undo TEXT,                      -- JSON
        sent REAL NOT NULL,
        state TEXT NOT NULL,
        settled_after INTEGER,          -- the newest entry when the outcome came
        answer TEXT,                    -- JSON
        rem_ids TEXT                    -- JSON
    )
    """,
    "CREATE INDEX attempts_by_entry ON attempts (entry, name)",
    "CREATE INDEX attempts_by_target ON attempts (target)",
    # Tags that we made. They outlive their entries, since search never finds a very short name.
    """
    CREATE TABLE tags (
        name TEXT NOT NULL,
        rem_id TEXT NOT NULL,           -- if the plugin made it, a note that carries it
        UNIQUE (name, rem_id)
    )
    """,
)

# This only adds. A window of the release before may be past its check of the format just now, and
# its one transaction must do no harm.
_FORMAT_2 = (
    # The id of the knowledge base, or null if the plugin does not tell it.
    "ALTER TABLE entries ADD COLUMN knowledge_base TEXT",
    # The journal's own age when the entry began: see `retention.py`.
    "ALTER TABLE entries ADD COLUMN journal_age REAL",
    # The window's `Confinement.key`, or null if it was not confined.
    "ALTER TABLE entries ADD COLUMN confinement TEXT",
    # Which plugin took the attempt. Null is the classic one.
    "ALTER TABLE attempts ADD COLUMN plugin TEXT",
    # JSON: whatever else that plugin's `Notebook` needs to settle the attempt.
    "ALTER TABLE attempts ADD COLUMN details TEXT",
    # Each write looks for the attempts that may have left markers among the notes.
    "CREATE INDEX attempts_in_doubt ON attempts (id) "
    "WHERE plugin NOT NULL AND state IN ('unknown', 'failed')",
    # What an attempt was about to delete. It is large, so it is read only by an undo.
    """
    CREATE TABLE copies (
        attempt INTEGER PRIMARY KEY,
        entry INTEGER NOT NULL,
        notes TEXT NOT NULL             -- JSON
    )
    """,
    "CREATE INDEX copies_by_entry ON copies (entry)",
    # One row each time that an import makes or changes a note. These outlive their entries.
    """
    CREATE TABLE imported (
        id INTEGER PRIMARY KEY,
        parent TEXT NOT NULL,           -- the note that the file was imported into
        rem_id TEXT NOT NULL,
        entry INTEGER NOT NULL,
        settled INTEGER NOT NULL,
        record TEXT NOT NULL,           -- JSON: see `import_records.py`
        UNIQUE (parent, rem_id, entry)
    )
    """,
    "CREATE INDEX imported_by_entry ON imported (entry)",
)

_MIGRATIONS = (_FORMAT_1, _FORMAT_2)


def format_of(db: sqlite3.Connection) -> int:
    """0 for an empty file."""
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def migrate(db: sqlite3.Connection, to: int = FORMAT) -> None:
    """Bring an empty or older journal up to a format, in the caller's transaction."""
    for version in range(format_of(db), to):
        for statement in _MIGRATIONS[version]:
            db.execute(statement)
        if version == 1:
            retention.date_entries(db)
        db.execute(f"PRAGMA user_version = {version + 1}")
