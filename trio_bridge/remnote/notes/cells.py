"""Reads the table cells of notes, which only their tables show.

Cancelling leaves nothing behind.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import trio
from attrs import frozen

from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.errors import NoTableError
from trio_bridge.remnote.models import Item, Table, Tag
from trio_bridge.remnote.session import Session
from trio_bridge.remnote.time_budget import check_time

_PAGE = 250


@frozen
class FilledCell:
    rem_id: str
    table_id: str
    column_id: str
    column: str
    text: str


async def of_notes(session: Session, notes: Sequence[Item]) -> list[FilledCell]:
    """Every cell that is not empty, in any table. Raises `OutOfTimeError`."""
    members: dict[Tag, set[str]] = {}
    for note in notes if session.abilities.has(Ability.TABLES) else ():
        for tag in note.tags:
            members.setdefault(tag, set()).add(note.rem_id)
    return [cell for tag, ids in members.items() for cell in await in_table(session, tag, ids)]


async def of_row(session: Session, note: Item, table_id: str) -> dict[str, str] | None:
    """A row's filled cells by column id, or None if the note is not in the table."""
    for tag in note.tags:
        if tag.tag_rem_id == table_id:
            return {c.column_id: c.text for c in await in_table(session, tag, [note.rem_id])}
    return None


class RowCache:
    """Reads a table once for all of a job's rows, and not once for each of their cells."""

    def __init__(self, session: Session, rem_ids: Mapping[str, Collection[str]]) -> None:
        self._session = session
        self._rem_ids = rem_ids  # By table id.
        self._tables: dict[str, dict[str, dict[str, str]]] = {}
        self._reading = trio.Lock()

    async def row(self, table_id: str, rem_id: str) -> dict[str, str]:
        """Its filled cells by column id. The caller keeps this up to date as it writes."""
        async with self._reading:
            if table_id not in self._tables:
                tag, rows = (
                    Tag(tag_rem_id=table_id, name=""),
                    defaultdict[str, dict[str, str]](dict),
                )
                for cell in await in_table(self._session, tag, self._rem_ids[table_id]):
                    rows[cell.rem_id][cell.column_id] = cell.text
                self._tables[table_id] = rows
        return self._tables[table_id][rem_id]


async def in_table(session: Session, tag: Tag, rem_ids: Collection[str]) -> list[FilledCell]:
    """Most tags are not tables, and give none. Raises `OutOfTimeError`."""
    unseen, offset = set(rem_ids), 0
    found: list[FilledCell] = []
    while unseen and (page := await _page(session, tag, offset)):
        for row in page.rows:
            if row.rem_id in unseen:
                unseen.remove(row.rem_id)
                found += (
                    FilledCell(row.rem_id, page.table_id, column.property_id, column.name, text)
                    for column in page.columns
                    if (text := row.values.get(column.property_id))
                )
        offset += len(page.rows)
        if not page.rows or offset >= page.total_rows:
            break
    return found


async def _page(session: Session, tag: Tag, offset: int) -> Table | None:
    check_time(session)
    try:
        if tag.tag_rem_id:
            return await session.notebook.table(tag.tag_rem_id, _PAGE, offset, ())
        return await session.notebook.table_titled(tag.name, _PAGE, offset, ())
    except NoTableError:
        return None
