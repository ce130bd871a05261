"""Finds the note for each line of a family. It does no I/O.

Siblings that read the same, like two named Example, are paired so that the fewest lines under them
are missing. After an import there is a pairing that misses none, so its rerun adds nothing.

It is async only so that other calls get their turns. Cancelling leaves nothing behind.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

import trio
from attrs import frozen

from trio_bridge.outlines.tree import OutlineLine, walk
from trio_bridge.remnote.concurrency import paced
from trio_bridge.remnote.jobs.importing import line_matching
from trio_bridge.remnote.jobs.importing.assignment import cheapest
from trio_bridge.remnote.jobs.importing.line_matching import Key, Side, Text
from trio_bridge.remnote.models import Item

# Trying other pairings takes the square of their number, and recurses.
# Past these, the first pairing stands.
_TRIED_LINES = 20_000
_TRIED_LEVELS = 20

Family = tuple[str, tuple[OutlineLine, ...]]
"""A note's id, and the lines that are to be its children."""

Kin = tuple[list[Item], Sequence[OutlineLine]]
"""Notes, and lines of which any might be a child of any of those notes."""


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

    async def reachable(self, kin: Kin) -> list[Kin]:
        """The children that some heading might stand for, with the lines under those headings.

        Headings that share a name stay together, or each namesake would go through all their lines.
        """
        parents, lines = kin
        groups = _NameGroups()
        headings = [
            (line, self._texts[line].names()) async for line in paced(lines) if line.children
        ]
        for _, names in headings:
            groups.join(names)
        notes: list[tuple[Item, str]] = []
        async for parent in paced(parents if headings else ()):
            texts = await self._texts_under(parent.rem_id)
            async for note, text in paced(zip(self._children[parent.rem_id], texts, strict=True)):
                if shared := [name for name in text.names() if name in groups]:
                    notes.append((note, groups.join(shared)))
        below: dict[str, tuple[list[Item], list[OutlineLine]]] = defaultdict(lambda: ([], []))
        for note, name in notes:
            below[groups.of(name)][0].append(note)
        for line, names in headings:
            below[groups.of(min(names))][1].extend(line.children)
        return [group for group in below.values() if group[0]]

    async def descend(self, top: Family, level: int = 0) -> list[tuple[Family, Placing]]:
        """Place a family, and those under the lines of it that have notes."""
        families = [top]
        for family in families:
            if family not in self._placings:
                self._placings[family] = await self._place(family, level)
            placing = self._placings[family]
            parent_id, lines = family
            below: dict[str, list[OutlineLine]] = defaultdict(list)
            for index, note in sorted(placing.places.items()):
                below[self._children[parent_id][note].rem_id] += lines[index].children
            families += [(rem_id, tuple(under)) for rem_id, under in below.items() if under]
        return [(family, self._placings[family]) for family in families]

    async def _place(self, family: Family, level: int) -> Placing:
        await trio.lowlevel.checkpoint()
        parent_id, lines = family
        notes = self._children[parent_id]
        ours = Side(
            [self._texts[line] for line in lines],
            [tuple(self._texts[child].key for child in line.children) for line in lines],
        )
        below = [await self._texts_under(note.rem_id) async for note in paced(notes)]
        theirs = Side(
            await self._texts_under(parent_id), [tuple(t.key for t in texts) for texts in below]
        )
        made = [index for index, note in enumerate(notes) if note.rem_id in self._made]
        pairs = await line_matching.pair(ours, theirs, made)
        places = pairs | await line_matching.same_fronts(ours, theirs, pairs)

        def is_same(line: int, note: int) -> bool:
            return pairs.get(line) == note or ours.texts[line].reads_like(theirs.texts[note])

        for group in line_matching.namesakes(ours, theirs, places) if level < _TRIED_LEVELS else ():
            await self._place_again(family, *group, places, is_same, level)
        # A plain heading may lead to a card's children without giving its back.
        conflicts = {
            line: note
            async for line, note in paced(places.items())
            if ours.texts[line].back and not is_same(line, note)
        }
        conflicts |= await line_matching.further_backs(ours, theirs, places, conflicts.values())
        return Placing(places | conflicts, set(conflicts))

    async def _place_again(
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
        notes, texts = self._children[parent_id], await self._texts_under(parent_id)
        # A negative column stands for no note at all.
        first = {row: places.pop(row, ~row) for row in rows}
        sizes = {row: sum(1 for _ in walk([lines[row]])) for row in rows}
        everything = sum(sizes.values()) + 1

        async def cost(row: int, column: int) -> int:
            """Most of all a line wants its own text, then its children, then its first place."""
            found = 0 if column < 0 else await self._found(lines[row], notes[column], level)
            astray = column < 0 or not is_same(row, column)
            return (astray * everything + sizes[row] - found) * everything + (column != first[row])

        offered: dict[int, dict[int, int]] = {}

        async def offers(row: int) -> dict[int, int]:
            if row in offered:
                return offered[row]
            costs = offered[row] = {
                column: await cost(row, column) for column in (first[row], ~row)
            }
            text, is_heading = self._texts[lines[row]], bool(lines[row].children)
            async for column in paced(columns):
                if self._trials_left <= 0:
                    break
                self._trials_left -= sizes[row] + len(self._children.get(notes[column].rem_id, ()))
                if is_same(row, column) or text.shares_front(texts[column], is_heading):
                    costs[column] = await cost(row, column)
            return costs

        whole = {row: first[row] async for row in paced(rows) if not await cost(row, first[row])}
        best = await cheapest(rows, offers, whole)
        places.update(pair for pair in best.items() if pair[1] >= 0)

    async def _found(self, line: OutlineLine, note: Item, level: int) -> int:
        """How many lines would have notes, from this one down, if it stood for this note."""
        if not line.children:
            return 1
        below = await self.descend((note.rem_id, tuple(line.children)), level + 1)
        return 1 + sum(len(placing.places) for _, placing in below)

    async def _texts_under(self, rem_id: str) -> list[Text]:
        if rem_id in self._children and rem_id not in self._note_texts:
            self._note_texts[rem_id] = [
                Text.of_note(note, self._made.get(note.rem_id))
                async for note in paced(self._children[rem_id], lambda note: note.headline)
            ]
        return self._note_texts.get(rem_id, [])


class _NameGroups:
    """Disjoint sets of names, each known by one of its members."""

    def __init__(self) -> None:
        self._above: dict[str, str] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._above

    def of(self, name: str) -> str:
        while (above := self._above.setdefault(name, name)) != name:
            self._above[name], name = self._above[above], above
        return name

    def join(self, names: Iterable[str]) -> str:
        first, *others = map(self.of, names)
        self._above.update(dict.fromkeys(others, first))
        return first
