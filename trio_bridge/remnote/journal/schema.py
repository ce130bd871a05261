"""The write journal's tables. Every later release must open what this one stores."""

FORMAT = 1

TABLES = ("entries", "attempts", "tags")

SCHEMA = (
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
    f"PRAGMA user_version = {FORMAT}",
)
