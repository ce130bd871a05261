"""What lies above a note, which decides whether it counts as one.

Cancelling leaves nothing behind.
"""

from collections.abc import Iterator, Sequence

from trio_bridge.calls import Failure
from trio_bridge.remnote.bundled import family
from trio_bridge.remnote.bundled.calls import on
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.markers import TRASH_TITLE, is_trash
from trio_bridge.remnote.bundled.records import Record, ids_in, not_found
from trio_bridge.remnote.bundled.trash import trash_id
from trio_bridge.remnote.concurrency import paced
from trio_bridge.remnote.errors import TrashedNoteError

# Each level takes a request. Past these, one listing of the trash is the cheaper way.
_LEVELS_CLIMBED = 20


class Lineage:
    """The ancestors of some notes, read a level at a time for all of them together."""

    def __init__(self, notes: Sequence[Record]) -> None:
        self.known = {note.id: note for note in notes}
        self._wanted = self._unknown_parents(notes)

    def _unknown_parents(self, notes: Sequence[Record]) -> list[str]:
        return [note.parent for note in notes if note.parent and note.parent not in self.known]

    async def climb(self, client: Client, levels: int) -> None:
        for _ in range(levels):
            parents = await client.records(self._wanted)
            self.known |= parents
            self._wanted = self._unknown_parents([*parents.values()])

    def above(self, note: Record, levels: int = _LEVELS_CLIMBED) -> Iterator[Record]:
        """Nearest first, as far as they have been read."""
        for _ in range(levels):
            if note.parent not in self.known:
                return
            yield (note := self.known[note.parent])


async def _trashed(client: Client, notes: Sequence[Record], lineage: Lineage) -> set[str]:
    if not (trash := await trash_id(client)):
        return set()
    await lineage.climb(client, _LEVELS_CLIMBED - 1)
    found = {note.id async for note in paced(notes) if any(map(is_trash, lineage.above(note)))}
    if any(len([*lineage.above(note)]) == _LEVELS_CLIMBED for note in notes):
        found.update(ids_in(await client.bulk(on(trash, "getDescendants").picking("_id"))))
    return found


async def _misfits(client: Client, notes: Sequence[Record], lineage: Lineage) -> set[str]:
    """Those that are no notes, or lie just under what is none, as an alias does."""
    fit = {record.id for record in await family.notes_among(client, [*lineage.known.values()])}
    return {n.id for n in notes if not all(r.id in fit for r in (n, *lineage.above(n, 1)))}


async def in_use(client: Client, found: Sequence[Record]) -> list[Record]:
    """Of the hits of a search or a tag, those that are notes, and are not trash."""
    if not found:
        return []
    lineage = Lineage(found)
    await lineage.climb(client, 1)
    out = await _misfits(client, found, lineage) | await _trashed(client, found, lineage)
    return [note for note in found if note.id not in out and not is_trash(note)]


async def note(client: Client, rem_id: str) -> Record:
    """Raises `NoteNotFoundError`, also for what is no note or is in the trash."""
    record = await client.record(rem_id)
    lineage = Lineage([record])
    await lineage.climb(client, 1)
    if await _misfits(client, [record], lineage):
        raise not_found(rem_id)
    if record.parent and rem_id in await _trashed(client, [record], lineage):
        raise TrashedNoteError(
            Failure.REFUSED,
            f"Note not found: {rem_id} is in the document {TRASH_TITLE!r}. To use it, move it out "
            "of there in RemNote, or undo the write that put it there.",
        )
    return record
