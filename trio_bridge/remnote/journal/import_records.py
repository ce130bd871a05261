"""What imports have left under each parent, by which a sync knows whose change a difference is.

Each async method is one transaction. Cancelling it leaves the records as they were.
"""

import sqlite3
from collections.abc import Mapping

from attrs import asdict, frozen

from trio_bridge.remnote.journal import rows
from trio_bridge.remnote.journal.database import Database
from trio_bridge.remnote.journal.schema import format_of

_FIRST_FORMAT = 2


@frozen(kw_only=True)
class ImportRecord:
    """One note, as one import left it. The fields are part of the journal's format."""

    line: str  # The file's line that it stands for.
    guid: str | None = None
    made: bool = False  # An import made the note.
    agreed: str | None = None  # The file's line when the note last read the same, if ever.
    respelled: str | None = None  # How the note read then, if RemNote spelled it another way.
    under: str | None = None  # Its parent, when it last stood where the file had it.
    after: str | None = None  # The note of the line above it then.
    doubts: list[str] | None = None  # The lines that may be rewordings of it.
    # False while a sync is at work on the note, and after an undo. The note may then be as this
    # record has it, or as the one before does.
    settled: bool = True


Records = Mapping[str, list[ImportRecord]]
"""By note, the records that may hold, newest first. Only the last can be settled."""


class ImportRecords:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def under(self, parent: str) -> Records:
        """The records of the imports into this note."""
        query = "SELECT rem_id, record, settled FROM imported WHERE parent = ? ORDER BY id DESC"

        def work(db: sqlite3.Connection) -> Records:
            found: dict[str, list[ImportRecord]] = {}
            for row in db.execute(query, [parent]) if format_of(db) >= _FIRST_FORMAT else ():
                newer = found.setdefault(row["rem_id"], [])
                if not (newer and newer[-1].settled):
                    fields = rows.load(row["record"])
                    newer.append(ImportRecord(**fields, settled=bool(row["settled"])))
            return found

        return await self._database.read(work)

    async def save(self, parent: str, entry: int, records: Mapping[str, ImportRecord]) -> None:
        """These take the place of the same entry's earlier records of the same notes."""
        query = (
            "INSERT OR REPLACE INTO imported (parent, rem_id, entry, settled, record) "
            "VALUES (?, ?, ?, ?, ?)"
        )

        def work(db: sqlite3.Connection) -> None:
            for rem_id, record in records.items():
                fields = asdict(record, filter=lambda a, value: a.default != value)
                fields.pop("settled", None)
                db.execute(query, [parent, rem_id, entry, record.settled, rows.dump(fields)])

        if records:
            await self._database.transact(work)

    async def unsettle(self, entry: int) -> None:
        """This entry is being undone, so its notes may go back to what they were before it."""
        query = (
            "UPDATE imported SET settled = 0 WHERE id IN (SELECT later.id FROM imported AS own "
            "JOIN imported AS later USING (parent, rem_id) "
            "WHERE own.entry = ? AND later.id >= own.id)"
        )
        await self._database.transact(lambda db: db.execute(query, [entry]).rowcount)
