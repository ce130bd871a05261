"""Compares an outline with the notes, reading only under those that it has children for."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import trio
from attrs import Factory, define, frozen

from trio_bridge.calls import refuse
from trio_bridge.remnote import markup
from trio_bridge.remnote.concurrency import each
from trio_bridge.remnote.dialects import Feature
from trio_bridge.remnote.jobs import pace
from trio_bridge.remnote.jobs.importing import matching
from trio_bridge.remnote.jobs.importing.matching import Key, Side, Text
from trio_bridge.remnote.jobs.importing.source import Line, Source, unclear, walk
from trio_bridge.remnote.jobs.subtree import Walk
from trio_bridge.remnote.models import Item
from trio_bridge.remnote.session import NoteNotFoundError, Session
from trio_bridge.results import clip


@frozen
class Addition:
    """Neighbouring lines that are missing, with all that is under them."""

    parent: Item
    lines: list[Line]
    before: Item | None  # The child that they belong in front of, unless they go last.


@define
class Plan:
    additions: list[Addition] = Factory(list)
    there: dict[Line, Item] = Factory(dict)
    conflicts: dict[Line, Item] = Factory(dict)  # The same front, and another back.

    def missing(self) -> list[Line]:
        return [line for addition in self.additions for _, line in walk(addition.lines)]


class Comparison:
    """An outline, and as much of the notes as has been read to compare it with."""

    def __init__(
        self, session: Session, root: Item, source: Source, texts: dict[Line, Text], timed: bool
    ) -> None:
        self.session = session
        self.root = root
        self.source = source
        self.texts = texts
        self.children: dict[str, list[Item]] = {}
        # The line that each note was made from, should RemNote have respelled it.
        self.made: dict[str, Key] = {}
        self.deadline = pace.stopping_time(session) if timed else math.inf

    async def plan(self) -> Plan:
        """Read what has not been read, and compare. Cancelling leaves nothing behind."""
        plan = Plan()
        families = [(self.root, self.source.lines)]
        while families:
            await each(self._read, [parent for parent, _ in families])
            await each(self._read, [note for family in families for note in self._alike(*family)])
            families = [below for family in families for below in self._compare(*family, plan)]
        plan.additions.sort(key=lambda addition: addition.lines[0].number)
        return plan

    async def _read(self, parent: Item) -> None:
        if parent.rem_id in self.children:
            return
        if not parent.rem_id:
            self.session.dialect.require(Feature.STRUCTURED_READ, "give a flat list")
        reading = Walk(parent, depth=1)
        children: list[Item] = []
        with trio.move_on_at(self.deadline):
            while not reading.finished:
                children += [child for _, child in await reading.advance(self.session)]
        if not reading.finished:
            raise refuse(
                "Time ran out while comparing this outline with the notes. Import it a heading at "
                "a time, or with `trio-bridge import`, which has no time limit."
            )
        self.children[parent.rem_id] = children

    def _alike(self, parent: Item, lines: Sequence[Line]) -> list[Item]:
        """The children that only their own children can tell apart, like two named Example."""
        headings = {self.texts[line].key for line in lines if line.children}
        if not headings:
            return []
        notes = [(markup.key_of_note(note), note) for note in self.children[parent.rem_id]]
        ours, theirs = Counter(self.texts[line].key for line in lines), Counter(k for k, _ in notes)
        return [note for key, note in notes if key in headings and ours[key] + theirs[key] > 2]

    def _compare(
        self, parent: Item, lines: Sequence[Line], plan: Plan
    ) -> list[tuple[Item, list[Line]]]:
        """Plan one family, and give the families below it that are still to be compared."""
        notes = self.children[parent.rem_id]
        ours, theirs = self._side_of_lines(lines), self._side_of_notes(notes)
        made = [index for index, note in enumerate(notes) if note.rem_id in self.made]
        places = matching.pair(ours, theirs, made)
        plan.there.update((lines[line], notes[note]) for line, note in places.items())
        for line, note in _same_fronts(lines, ours, theirs, places).items():
            places[line] = note
            # A plain heading may lead to a card's children without giving its back.
            found = plan.conflicts if ours.texts[line].back else plan.there
            found[lines[line]] = notes[note]
        plan.additions += _additions(parent, lines, notes, places)
        below: dict[int, list[Line]] = defaultdict(list)
        for index, line_above in enumerate(lines):
            if index in places and line_above.children:
                below[places[index]] += line_above.children
        return [(notes[index], children) for index, children in below.items()]

    def _side_of_lines(self, lines: Sequence[Line]) -> Side:
        children = (tuple(self.texts[child].key for child in line.children) for line in lines)
        return Side([self.texts[line] for line in lines], list(children))

    def _side_of_notes(self, notes: Sequence[Item]) -> Side:
        children = (tuple(map(markup.key_of_note, self.children.get(n.rem_id, ()))) for n in notes)
        texts = [Text.of_note(note, self.made.get(note.rem_id)) for note in notes]
        return Side(texts, list(children))


def _same_fronts(
    lines: Sequence[Line], ours: Side, theirs: Side, pairs: Mapping[int, int]
) -> dict[int, int]:
    """Notes that no line stands for, and that differ from a missing line in the back alone."""
    taken = set(pairs.values())
    spare: dict[str, int] = {}
    for index, text in enumerate(theirs.texts):
        front = markup.unstyled(text.front)
        if index not in taken and (front not in spare or not theirs.texts[spare[front]].back):
            spare[front] = index
    found = {}
    for index, text in enumerate(ours.texts):
        note = None if index in pairs else spare.get(markup.unstyled(text.front))
        if note is not None and (lines[index].children or (text.back and theirs.texts[note].back)):
            found[index] = note
    return found


def _additions(
    parent: Item, lines: Sequence[Line], notes: Sequence[Item], places: Mapping[int, int]
) -> list[Addition]:
    """New lines follow the line above them, or else precede the first line that is there."""
    runs: dict[int, list[Line]] = defaultdict(list)
    place = places[min(places)] if places else len(notes)
    for index, line in enumerate(lines):
        if index in places:
            place = places[index] + 1
        else:
            runs[place].append(line)
    return [Addition(parent, run, notes[i] if i < len(notes) else None) for i, run in runs.items()]


async def texts_of(session: Session, source: Source) -> dict[Line, Text]:
    """What this plugin will make of each line. Cancelling leaves nothing behind."""
    lines = [line for _, line in walk(source.lines)]
    titles = await _referenced_titles(session, lines)

    def resolved(text: str) -> str:
        return markup.ID_REFERENCE.sub(lambda found: f"[[{titles[found[1]]}]]", text)

    def text_of(line: Line) -> Text:
        if not session.dialect.has(Feature.MARKDOWN):
            return Text.of_line(line.text, line.text, "")
        card = markup.split_card(markup.without_block_marks(line.markdown))
        return Text.of_line(line.text, resolved(card.front), resolved(card.back))

    return {line: text_of(line) for line in lines}


def check_storable(comparison: Comparison, missing: Sequence[Line]) -> None:
    """Raises `CallError` for a new line that this plugin cannot store as it was meant."""
    dialect = comparison.session.dialect
    top = set(comparison.source.lines)
    for line in missing:
        if not dialect.has(Feature.MARKDOWN) and (line not in top or markup.makes_card(line.text)):
            problem = f"line {line.number} is {'a card' if line in top else 'nested'}"
            dialect.require(Feature.MARKDOWN, f"give a flat list of plain lines: {problem}")
        text = comparison.texts[line]
        if not (text.front or text.back or line.children):
            # The plugin hides a blank note, so every rerun would add it again.
            raise unclear(line.number, "would make a blank note. Put its tags after some text.")


async def _referenced_titles(session: Session, lines: Sequence[Line]) -> dict[str, str]:
    """A reference by id reads back as its target's title. A bad one fails its whole chunk."""
    used = {i: line for line in reversed(lines) for i in markup.ID_REFERENCE.findall(line.text)}

    async def title(rem_id: str) -> str:
        number = used[rem_id].number
        session.dialect.require(Feature.ID_REFERENCES, f"link by [[Title]] in line {number}")
        try:
            return (await session.note(rem_id.strip())).title
        except NoteNotFoundError:
            problem = f"links to the id {clip(rem_id, 60)!r}, which no note has. Correct it."
            raise unclear(number, problem) from None

    return dict(zip(used, await each(title, list(used)), strict=True))
