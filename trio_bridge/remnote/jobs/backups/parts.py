"""Splits a restore into steps, so that no note links to one that a later step makes.

An undo takes the steps back newest first, and keeps any note that another still links to.
"""

from collections.abc import Iterator, Mapping

from trio_bridge.remnote.changes import Spot
from trio_bridge.remnote.jobs.backups.matching import families
from trio_bridge.remnote.saved_notes import Saved, SavedNote

# About five seconds of RemNote's work. A part takes in all that these notes link to as well.
_PART_NOTES = 200


class Parts:
    """The caller adds each part's notes to `ids` and `parents` before it asks for the next."""

    def __init__(
        self, backup: Saved, root: str, ids: Mapping[str, str], parents: Mapping[str, str | None]
    ) -> None:
        self._notes = {note.id: note for note in backup.notes}
        self._order = {rem_id: place for place, rem_id in enumerate(self._notes)}
        self._families = families(backup.notes)
        self._root = root
        self._ids = ids  # For a note of the backup, the id of the one that stands for it.
        self._parents = parents  # Those notes' own.

    def __iter__(self) -> Iterator[list[SavedNote]]:
        part: set[str] = set()
        for first in self._notes:
            needed = [first]
            for rem_id in needed:  # The list grows as it is read.
                if rem_id in self._notes and rem_id not in self._ids and rem_id not in part:
                    part.add(rem_id)
                    needed += [*self._notes[rem_id].links, self._notes[rem_id].parent or ""]
            if len(part) >= _PART_NOTES:
                yield self._in_order(part)
                part = set()
        if part:
            yield self._in_order(part)

    def _in_order(self, part: set[str]) -> list[SavedNote]:
        return [self._notes[rem_id] for rem_id in sorted(part, key=self._order.__getitem__)]

    def places(self, part: list[SavedNote]) -> dict[str, Spot]:
        """For each note whose parent is not in the part, its place among the siblings there."""
        own, found = {note.id for note in part}, {}
        for parent in dict.fromkeys(note.parent for note in part if note.parent not in own):
            home = self._ids[parent] if parent else self._root
            siblings = [(note.id, self._ids.get(note.id, "")) for note in self._families[parent]]
            first = next((new for _, new in siblings if self._parents.get(new) == home), None)
            spot = Spot(home, "before", first) if first else Spot(home)
            for old, new in siblings:
                if old in own:
                    found[old] = spot
                elif self._parents.get(new) == home:
                    spot = Spot(home, "after", new)
        return found
