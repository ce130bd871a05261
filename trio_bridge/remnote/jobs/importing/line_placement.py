"""Finds the note for each line of a family. It does no I/O.

Siblings that read the same, like two named Example, are paired so that the fewest lines under them
are missing. After an import there is a pairing that misses none, so its rerun adds nothing.
"""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

from attrs import frozen

from trio_bridge.outlines.tree import OutlineLine, walk
from trio_bridge.remnote.jobs.importing import line_matching
from trio_bridge.remnote.jobs.importing.assignment import cheapest
from trio_bridge.remnote.jobs.importing.line_matching import Key, Side, Text
from trio_bridge.remnote.models import Item

# Trying other pairings blocks the process, and recurses. Past these, the first pairing stands.
_TRIED_LINES = 20_000
_TRIED_LEVELS = 20

Family = tuple[str, tuple[OutlineLine, ...]]
"""A note's id, and the lines that are to be its children."""


@frozen
class Placing:
    """For each line that has a note, that note, both by index."""

    places: dict[int, int]
    conflicts: set[int]  # The lines whose note has another back.


class Placer:
    """Compares with `children`, which must hold every family that `reachable` leads to."""

    def __init__(
        self,
        texts: Mapping[OutlineLine, Text],
        children: Mapping[str, list[Item]],
        made: Mapping[str, Key],
    ) -> None:
        self._texts = texts
        self._children = children
        self._made = made
        self._note_texts: dict[str, list[Text]] = {}
        self._placings: dict[Family, Placing] = {}
        self._trials_left = _TRIED_LINES

    def reachable(self, family: Family) -> Iterator[tuple[Item, tuple[OutlineLine, ...]]]:
        """Each child that some heading might stand for, with the lines under all such headings."""
        parent_id, lines = family
        headings: dict[str, list[OutlineLine]] = defaultdict(list)
        for line in lines:
            for name in self._texts[line].names() if line.children else ():
                headings[name].append(line)
        for note, text in zip(self._children[parent_id], self._texts_under(parent_id), strict=True):
            if above := {line for name in text.names() for line in headings.get(name, ())}:
                yield note, tuple(child for line in above for child in line.children)

    def descend(self, top: Family, level: int = 0) -> Iterator[tuple[Family, Placing]]:
        """Place a family, and those under the lines of it that have notes."""
        families = [top]
        for family in families:
            if family not in self._placings:
                self._placings[family] = self._place(family, level)
            placing = self._placings[family]
            yield family, placing
            parent_id, lines = family
            below: dict[str, list[OutlineLine]] = defaultdict(list)
            for index, note in sorted(placing.places.items()):
                below[self._children[parent_id][note].rem_id] += lines[index].children
            families += [(rem_id, tuple(under)) for rem_id, under in below.items() if under]

    def _place(self, family: Family, level: int) -> Placing:
        parent_id, lines = family
        notes = self._children[parent_id]
        ours = Side(
            [self._texts[line] for line in lines],
            [tuple(self._texts[child].key for child in line.children) for line in lines],
        )
        theirs = Side(
            self._texts_under(parent_id),
            [tuple(text.key for text in self._texts_under(note.rem_id)) for note in notes],
        )
        made = [index for index, note in enumerate(notes) if note.rem_id in self._made]
        pairs = line_matching.pair(ours, theirs, made)
        places = pairs | line_matching.same_fronts(ours, theirs, pairs)

        def is_same(line: int, note: int) -> bool:
            return pairs.get(line) == note or ours.texts[line].reads_like(theirs.texts[note])

        for group in line_matching.namesakes(ours, theirs, places) if level < _TRIED_LEVELS else ():
            self._place_again(family, *group, places, is_same, level)
        # A plain heading may lead to a card's children without giving its back.
        conflicts = {
            line: note
            for line, note in places.items()
            if ours.texts[line].back and not is_same(line, note)
        }
        conflicts |= line_matching.further_backs(ours, theirs, places, conflicts.values())
        return Placing(places | conflicts, set(conflicts))

    def _place_again(
        self,
        family: Family,
        rows: list[int],
        columns: list[int],
        places: dict[int, int],
        is_same: Callable[[int, int], bool],
        level: int,
    ) -> None:
        """Change `places` within one group of namesakes, only where that leaves less to add."""
        parent_id, lines = family
        notes, texts = self._children[parent_id], self._texts_under(parent_id)
        # A negative column stands for no note at all.
        first = {row: places.pop(row, ~row) for row in rows}
        sizes = {row: sum(1 for _ in walk([lines[row]])) for row in rows}
        everything = sum(sizes.values()) + 1

        def cost(row: int, column: int) -> int:
            """Most of all a line wants its own text, then its children, then its first place."""
            found = 0 if column < 0 else self._found(lines[row], notes[column], level)
            astray = column < 0 or not is_same(row, column)
            return (astray * everything + sizes[row] - found) * everything + (column != first[row])

        @functools.cache
        def offers(row: int) -> dict[int, int]:
            costs = {column: cost(row, column) for column in (first[row], ~row)}
            text, is_heading = self._texts[lines[row]], bool(lines[row].children)
            for column in columns:
                if self._trials_left <= 0:
                    break
                self._trials_left -= sizes[row] + len(self._texts_under(notes[column].rem_id))
                if is_same(row, column) or text.shares_front(texts[column], is_heading):
                    costs[column] = cost(row, column)
            return costs

        whole = {row: column for row, column in first.items() if not cost(row, column)}
        places.update(pair for pair in cheapest(rows, offers, whole).items() if pair[1] >= 0)

    def _found(self, line: OutlineLine, note: Item, level: int) -> int:
        """How many lines would have notes, from this one down, if it stood for this note."""
        below = self.descend((note.rem_id, tuple(line.children)), level + 1)
        return 1 + (sum(len(placing.places) for _, placing in below) if line.children else 0)

    def _texts_under(self, rem_id: str) -> list[Text]:
        if rem_id in self._children and rem_id not in self._note_texts:
            notes = self._children[rem_id]
            self._note_texts[rem_id] = [Text.of_note(n, self._made.get(n.rem_id)) for n in notes]
        return self._note_texts.get(rem_id, [])
