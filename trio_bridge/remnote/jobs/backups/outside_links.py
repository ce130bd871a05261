"""Finds the notes that a backup links to and does not hold. Cancelling leaves nothing behind."""

import contextlib
from collections.abc import Sequence

from attrs import Factory, define

from trio_bridge.remnote.errors import NoTableError, NoteNotFoundError
from trio_bridge.remnote.saved_notes import Saved, SavedNote
from trio_bridge.remnote.session import Session


@define
class Outside:
    ids: dict[str, str] = Factory(dict)  # For an id in the backup, the one that it has here.
    new_tags: dict[str, str] = Factory(dict)  # The title of each tag that is missing, by its id.


async def find(session: Session, backup: Saved, notes: Sequence[SavedNote]) -> Outside:
    """A reference goes by its id. A tag or a column goes by its id, or else by its title."""
    notebook, own, found = session.notebook, {note.id for note in backup.notes}, Outside()
    referred = sorted({rem_id for note in notes for rem_id in note.references} - own)
    found.ids = {rem_id: rem_id for rem_id in await notebook.parents(referred)}
    for tag in sorted({tag for note in notes for tag in note.tags} - own):
        title = backup.titles.get(tag, "").strip()
        if rem_id := await _tag(session, tag, title):
            found.ids[tag] = rem_id
        elif title:
            found.ids.pop(tag, None)
            found.new_tags[tag] = title
    tables: dict[str, dict[str, str]] = {}
    for note in notes:
        for column in note.cells.keys() - own - found.ids.keys():
            for table in (found.ids[tag] for tag in note.tags if tag in found.ids):
                if table not in tables:
                    tables[table] = await _columns(session, table)
                columns = tables[table]
                if same := columns.get(column) or columns.get(backup.titles.get(column, "")):
                    found.ids[column] = same
    return found


async def _tag(session: Session, rem_id: str, title: str) -> str | None:
    with contextlib.suppress(NoteNotFoundError):
        return (await session.notebook.tag(rem_id)).rem_id
    named = await session.notebook.tags_named(title) if title else []
    return named[0].rem_id if named else None


async def _columns(session: Session, table: str) -> dict[str, str]:
    """Each column's id, by its name and by that id."""
    try:
        columns = (await session.notebook.table(table, 0, 0, ())).columns
    except NoTableError:
        return {}
    return {key: each.property_id for each in columns for key in (each.name, each.property_id)}
