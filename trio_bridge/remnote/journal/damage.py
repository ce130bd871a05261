"""Tells a damaged journal from a failing disk or a bug, since only damage may set it aside."""

import contextlib
import sqlite3

from trio_bridge.remnote.journal import rows, schema

# What Python raises on meeting a stored value of the wrong type or shape.
BAD_VALUE = (ValueError, TypeError, LookupError, OverflowError)


class DamagedError(sqlite3.DatabaseError):
    pass


def primary_code(error: Exception) -> int:
    """SQLite's result code, less the upper bytes that refine it."""
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def is_certain(error: Exception) -> bool:
    corrupt = primary_code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
    return corrupt or isinstance(error, DamagedError)


def is_possible(error: Exception) -> bool:
    """Whether the error is about what the file holds, and not about the disk or a lock."""
    about_content = (0, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT, sqlite3.SQLITE_MISMATCH)
    return not isinstance(error, OSError) and primary_code(error) in about_content


def check_structure(db: sqlite3.Connection) -> None:
    """Raise unless the file has its format's tables, and indexes that agree with them."""
    version = schema.format_of(db)
    with contextlib.closing(sqlite3.connect(":memory:")) as sound:
        schema.migrate(sound, to=version)
        expected = _columns(sound)
    found = _columns(db)
    if version < 0 or not found >= expected or (found and not expected):
        raise DamagedError("it does not hold the journal's tables")
    # The quick check passes an index that has lost a row, by which a repeat would run as new.
    if db.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
        raise DamagedError("it fails SQLite's integrity check")


def examine(db: sqlite3.Connection) -> None:
    """Read all that the journal holds, and raise `DamagedError` if any of it makes no sense."""
    try:
        check_structure(db)
        tables = set()
        for table, column, declared, *_ in _columns(db):
            tables.add(table)
            wrong = f"SELECT 1 FROM {table} WHERE typeof({column}) NOT IN ('null', lower(?))"
            if declared and db.execute(wrong, [declared]).fetchone():
                raise DamagedError(f"{table}.{column} holds a value of the wrong type")
        for table in tables:
            for row in db.execute(f"SELECT * FROM {table}"):  # Reading a row decodes its text.
                if table == "entries":
                    rows.read_entry(db, row)
                elif table == "copies":
                    rows.read_copy(db, row["attempt"])
    except (sqlite3.Error, *BAD_VALUE) as error:
        if is_certain(error) or not is_possible(error):
            raise
        # The error's own words may quote a note.
        raise DamagedError("it holds something that cannot be read") from error


def _columns(db: sqlite3.Connection) -> set[tuple[str, ...]]:
    found = db.execute(
        'SELECT t.name, c.name, c.type, c."notnull", c.pk '
        "FROM sqlite_master AS t, pragma_table_info(t.name) AS c "
        "WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite_stat%'"
    ).fetchall()
    return set(map(tuple, found))
