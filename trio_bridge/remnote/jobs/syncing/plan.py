"""Decides what a sync is to change. It does no I/O.

Where a note and its line differ, the note's record says which of the two has changed. Only the
file's changes are carried out. The rest are conflicts, unless they are to be overwritten.

It is async only so that other calls get their turns. Cancelling leaves nothing behind.
"""

import bisect
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from attrs import evolve, frozen

from trio_bridge.outlines import card_syntax
from trio_bridge.outlines.tree import OutlineLine, walk
from trio_bridge.remnote.concurrency import paced
from trio_bridge.remnote.jobs.importing import line_forms, recording
from trio_bridge.remnote.jobs.importing.line_matching import Text
from trio_bridge.remnote.jobs.importing.plan import Comparison, Plan, additions_among
from trio_bridge.remnote.jobs.syncing.matches import Matches
from trio_bridge.remnote.journal.import_records import ImportRecord, Records
from trio_bridge.remnote.models import Item, Tag
from trio_bridge.remnote.note_lines import line_of
from trio_bridge.remnote.titles import tag_title

EDITED = "It was edited in RemNote since the last import"
MOVED = "It was moved in RemNote since the last import"
_UNKNOWN = "It differs, and no import has a record of it"
_ELSEWHERE = "It is in another place, and no import has a record of it"
_REORDERED = "It and its siblings are in another order than an import left them in"
_GONE = "Its note was deleted or moved away in RemNote, so it is not added again"
_NOT_IMPORTED = "No import made it"
_HOLDS_OTHERS = "It holds notes that stay"


@frozen
class Options:
    overwrite: bool = False
    prune: bool = False


@frozen
class Rewrite:
    note: Item
    was: str | None  # The line that the note was made to read as, if it still does.
    lost_tags: tuple[Tag, ...]


@frozen
class Position:
    """Under the note of one line, or the parent, and after that of another, or first."""

    parent: OutlineLine | None
    after: OutlineLine | None


@frozen
class Lacking:
    """A note that the file lacks, with `size` notes in its branch."""

    note: Item
    size: int
    obstacle: str | None  # Why pruning leaves it.


class SyncPlan:
    def __init__(
        self, comparison: Comparison, matches: Matches, old: Records, options: Options
    ) -> None:
        self.comparison = comparison
        self.matches = matches
        self.old = old
        self.options = options
        self.notes = {n.rem_id: n for family in comparison.children.values() for n in family}
        self.adding = Plan(there=dict(matches.notes))
        self.rewrites: dict[OutlineLine, Rewrite] = {}
        self.moves: dict[OutlineLine, Item] = {}
        self.conflicts: dict[OutlineLine, str] = {}
        self.lacking: list[Lacking] = []
        # Where each line will stand, unless its note is to be left in another place.
        self.positions: dict[OutlineLine, Position] = {}
        # Each note's record, as it will be if all goes well. Positions come later, with their ids.
        self.records: dict[str, ImportRecord] = {}
        self._held = {*matches.unsure, *(matches.in_pieces.keys() - matches.notes.keys())}
        self._omitted = {*self._held, *matches.notes}

    @property
    def doomed(self) -> list[Lacking]:
        return [each for each in self.lacking if self.options.prune and not each.obstacle]

    def source_of(self, line: OutlineLine) -> str:
        return line_forms.source_of(line, self.comparison.texts[line])

    def lines(self) -> Iterator[OutlineLine]:
        """In the file's order, less what is under a line that can have no note yet."""
        found = walk(self.comparison.source.lines, lambda line: line not in self._held)
        return (line for _, line in found)

    async def decide(self) -> None:
        await self._find_gone()
        await self._place(None)
        async for line in paced(self.lines()):
            if line in self.matches.notes and line not in self.matches.in_pieces:
                self._compare(line, self.matches.notes[line])
            if line.children and line not in self._held:
                await self._place(line)
        for line, notes in self.matches.unsure.items():
            for note in notes:
                record = self.records.get(note.rem_id) or self.holding(note)
                doubts = [*dict.fromkeys([*(record.doubts or ()), self.source_of(line)])]
                self.records[note.rem_id] = evolve(record, doubts=doubts, settled=True)
        await self._find_lacking()

    async def _find_gone(self) -> None:
        """A note that the user has taken away is an edit like any other."""
        gone = [r[0] for rem_id, r in self.old.items() if rem_id not in self.notes and r[0].settled]
        clues = {(record.under, record.line) for record in gone}
        guids = {record.guid for record in gone} - {None}
        families = [(self.comparison.root, self.comparison.source.lines)]
        families += [(note, line.children) for line, note in self.matches.notes.items()]
        async for parent, lines in paced(families if gone and not self.options.overwrite else ()):
            for line in (line for line in lines if line not in self._omitted):
                if line.guid in guids or (parent.rem_id, self.source_of(line)) in clues:
                    self.conflicts[line] = _GONE
                    self._held.add(line)
                    self._omitted.add(line)

    def _records_of(self, note: Item) -> Sequence[ImportRecord]:
        if note.rem_id in self.old or note.rem_id not in self.comparison.made:
            return self.old.get(note.rem_id, ())
        # A cut call made it, and did not get to record that.
        is_intact = Text.of_note(note).key == self.comparison.made[note.rem_id]
        line = line_of(note)
        made = ImportRecord(line=line, made=True, under=note.parent_rem_id, settled=False)
        return [evolve(made, agreed=line) if is_intact else made]

    def _untouched(self, note: Item) -> ImportRecord | None:
        """The record by which it reads as an import left it. The older one knows its tags."""
        for record in reversed(self._records_of(note)):
            if record.agreed is None:
                continue
            heading = line_forms.heading_of(record.agreed)
            if (note.line is None or line_forms.heading_of(note.line) == heading) and (
                line_forms.words_of(note) == record.respelled
                or line_forms.reads_as(note, record.agreed)
            ):
                return record
        return None

    def holding(self, note: Item) -> ImportRecord:
        """What is to be remembered of a note that this sync leaves as it is."""
        records = self._records_of(note) or [ImportRecord(line=line_of(note))]
        placed = next((r for r in records if r.under == note.parent_rem_id), records[-1])
        return evolve(self._untouched(note) or records[-1], under=placed.under, after=placed.after)

    def _compare(self, line: OutlineLine, note: Item) -> None:
        source, untouched = self.source_of(line), self._untouched(note)
        record = self.holding(note)
        known = {*_tags(record.agreed or "")}
        own, wanted = {tag_title(tag.name): tag for tag in note.tags}, {*_tags(source)}
        lost = tuple(own[name] for name in sorted((known - wanted) & own.keys()))
        if untouched and line_forms.same_line(untouched.agreed or "", source):
            is_same = True
        elif note.line is None:  # What the plugin does not show is still as it was agreed.
            is_same = not untouched and line_forms.reads_as(note, source)
        else:
            is_same = line_forms.same_line(note.line, source)
        # A tag that the user has taken off stays off. The classic plugin may show none.
        lacks = wanted - own.keys() - (set() if self.options.overwrite else known)
        if note.line is None:
            lacks, lost = (wanted - known if untouched else set()), ()
        record = evolve(record, line=source, guid=line.guid or record.guid)
        record = evolve(record, doubts=None, settled=True)
        if is_same and not (lacks or lost):
            record = recording.in_agreement(record, note)
        elif untouched or self.options.overwrite:
            self.rewrites[line] = Rewrite(note, untouched.agreed if untouched else None, lost)
            record = recording.in_agreement(record, None)
        else:
            self.conflicts[line] = EDITED if record.agreed else _UNKNOWN
        self.records[note.rem_id] = record

    async def _place(self, parent: OutlineLine | None) -> None:
        """Add and move the fewest notes that put a family in the file's order."""
        lines = parent.children if parent else self.comparison.source.lines
        home = self.matches.notes.get(parent) if parent else self.comparison.root
        siblings = self.comparison.children[home.rem_id] if home else []
        indexes = {note.rem_id: index for index, note in enumerate(siblings)}
        notes = {line: self.matches.notes[line] for line in lines if line in self.matches.notes}
        here = {line: indexes[n.rem_id] for line, n in notes.items() if n.rem_id in indexes}
        staying = _longest_in_order(here)
        is_reordered = len(staying) < len(here) and not (
            self.options.overwrite or self._keep_their_order([notes[i] for i in here], indexes)
        )
        if is_reordered:
            self.conflicts.setdefault(next(i for i in here if i not in staying), _REORDERED)
        above = None
        async for line in paced(line for line in lines if line not in self._held):
            note = notes.get(line)
            if note and line not in here and (reason := self._why_not_moved(note)):
                self.conflicts.setdefault(line, reason)
                continue
            if note and line not in (here if is_reordered else staying):
                self.moves[line] = note
            if not (is_reordered and line in here):
                self.positions[line] = Position(parent, above)
            above = line
        if home:
            listed = [line for line in lines if line in staying or line not in self._omitted]
            places = {i: here[line] for i, line in enumerate(listed) if line in staying}
            additions = additions_among(home, listed, siblings, places)
            self.adding.additions += [evolve(each, omitted=self._omitted) for each in additions]

    def _why_not_moved(self, note: Item) -> str | None:
        homes = {record.under for record in self._records_of(note)} - {None}
        if self.options.overwrite or note.parent_rem_id in homes:
            return None
        # A cut sync has no id on record for a parent that it was yet to add.
        if any(not r.settled and r.under is None for r in self._records_of(note)):
            return None
        return MOVED if homes else _ELSEWHERE

    def _keep_their_order(self, notes: Sequence[Item], indexes: dict[str, int]) -> bool:
        """Whether these siblings stand as imports left them."""
        records = {note.rem_id: self._records_of(note) for note in notes}
        if any(not found[0].settled for found in records.values() if found):
            return True
        return all(
            found and found[0].under and indexes.get(found[0].after or "", -1) < indexes[rem_id]
            for rem_id, found in records.items()
        )

    async def _find_lacking(self) -> None:
        """The topmost such notes. Under one that must stay, also those that can go."""
        matches, children = self.matches, self.comparison.children
        spoken_for = {note.rem_id for note in matches.notes.values()}
        for notes in (*matches.unsure.values(), *matches.in_pieces.values()):
            spoken_for.update(note.rem_id for note in notes)
        leaving = {note.rem_id for note in self.moves.values()}
        # What lies under a doubtful card is as doubtful as the card.
        doubtful = {note.rem_id for notes in matches.unsure.values() for note in notes}
        order = [self.comparison.root]
        async for note in paced(order):
            order += [] if note.rem_id in doubtful else children[note.rem_id]
        found: dict[str, Lacking] = {}
        async for note in paced(n for n in reversed(order[1:]) if n.rem_id not in spoken_for):
            below = [found.get(n.rem_id) for n in children[note.rem_id] if n.rem_id not in leaving]
            obstacle = self._why_not_pruned(note)
            if not all(each and not each.obstacle for each in below):
                obstacle = obstacle or _HOLDS_OTHERS
            size = 1 + sum(each.size for each in below if each)
            found[note.rem_id] = Lacking(note, size, obstacle)
        for each in reversed(found.values()):
            above = found.get(each.note.parent_rem_id or "")
            if above is None or (above.obstacle and not each.obstacle):
                self.lacking.append(each)

    def _why_not_pruned(self, note: Item) -> str | None:
        records = self._records_of(note)
        if not any(record.made for record in records):
            return _NOT_IMPORTED
        if self.options.overwrite:
            return None
        if note.parent_rem_id not in {record.under for record in records}:
            return MOVED
        return None if self._untouched(note) else EDITED

    def settled(self, ids: dict[OutlineLine, str]) -> dict[str, ImportRecord]:
        """The records with their positions, as far as `ids` has the notes for those."""
        records, root = dict(self.records), self.comparison.root.rem_id
        for line, at in self.positions.items():
            if record := records.get(ids.get(line, "")):
                under = ids.get(at.parent) if at.parent else root
                after = ids.get(at.after) if at.after else None
                records[ids[line]] = evolve(record, under=under, after=after)
        return records

    def branches(self, tops: Collection[Lacking]) -> Iterator[Item]:
        """The notes that go to the trash with these."""
        leaving = {note.rem_id for note in self.moves.values()}
        notes = [each.note for each in tops]
        for note in notes:
            yield note
            notes += [n for n in self.comparison.children[note.rem_id] if n.rem_id not in leaving]


def _tags(source: str) -> list[str]:
    return [tag_title(name) for name in card_syntax.tag_names(source) if name[:3] != "id:"]


def _longest_in_order(places: dict[OutlineLine, int]) -> set[OutlineLine]:
    """The most lines whose notes are in order already, by patience sorting."""
    ends: list[OutlineLine] = []  # For each length, the last line of such a run that ends lowest.
    previous: dict[OutlineLine, OutlineLine | None] = defaultdict(lambda: None)
    for line, place in places.items():
        length = bisect.bisect(ends, place, key=places.__getitem__)
        previous[line] = ends[length - 1] if length else None
        ends[length : length + 1] = [line]
    found, last = set(), ends[-1] if ends else None
    while last:
        found.add(last)
        last = previous[last]
    return found
