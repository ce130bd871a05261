"""Looks for a find's words in table cells, which no note shows."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from trio_bridge.remnote.concurrency import each
from trio_bridge.remnote.errors import NoteNotFoundError
from trio_bridge.remnote.jobs.find_filter import Wanted, fold
from trio_bridge.remnote.jobs.scan import Sighting
from trio_bridge.remnote.models import Extra, Item, Tag
from trio_bridge.remnote.notes import cells
from trio_bridge.remnote.session import Session

# Asking a note for its tags costs RemNote a call. More are asked only to bear out "no match".
MAX_ASKED_NOTES = 250


class CellSearch:
    """Gathers the notes that may be rows, and then reads their tables."""

    def __init__(self) -> None:
        self.matching: dict[str, dict[str, str]] = {}  # For each hit, the cells that hold a word.
        self._rows: dict[Tag, set[str]] = defaultdict(set)
        self._asked: set[str] = set()

    def add(self, note: Item) -> None:
        for tag in note.tags:
            self._rows[tag].add(note.rem_id)

    def add_rows(self, by_table: Mapping[str, Iterable[str]]) -> None:
        for table_id, rem_ids in by_table.items():
            self._rows[Tag(tag_rem_id=table_id, name="")].update(rem_ids)

    async def read_tags(self, session: Session, rem_ids: Iterable[str]) -> None:
        """Add notes that came without their tags. Cancelling keeps those that were read."""
        waiting = sorted(set(rem_ids) - self._asked)
        for start in range(0, len(waiting), MAX_ASKED_NOTES):
            batch = waiting[start : start + MAX_ASKED_NOTES]
            blanks = [Item(rem_id, "", "", "unknown") for rem_id in batch]
            for note in await session.notebook.with_extras(blanks, Extra.TAGS):
                self.add(note)
            self._asked.update(batch)

    async def run(self, session: Session, wanted: Wanted, hits: list[Sighting]) -> None:
        """Add the notes that match once their cells count. Cancelling keeps the hits so far."""
        known = {hit.note.rem_id for hit in hits}
        found: dict[str, dict[str, str]] = defaultdict(dict)

        async def read(tag: Tag) -> None:
            for cell in await cells.in_table(session, tag, self._rows[tag] - known):
                if any(term in fold(cell.text) for term in wanted.terms):
                    found[cell.rem_id][cell.column] = cell.text

        async def whole(rem_id: str) -> Item | None:
            try:
                return await session.notebook.note(rem_id)
            except NoteNotFoundError:
                return None

        await each(read, list(self._rows))
        notes = [note for note in await each(whole, list(found)) if note]
        if wanted.extras:
            notes = [*await session.notebook.with_extras(notes, wanted.extras | Extra.TAGS)]
        for note in notes:
            if wanted.matches(note, found[note.rem_id].values()):
                self.matching[note.rem_id] = found[note.rem_id]
                hits.append(Sighting(note, note))
