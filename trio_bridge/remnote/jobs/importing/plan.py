"""Compares an outline with the notes, reading only under those that it has children for.

Cancelling leaves nothing behind.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from attrs import Factory, define, frozen

from trio_bridge.outlines import card_syntax
from trio_bridge.outlines.reading import unclear
from trio_bridge.outlines.tree import Outline, OutlineLine, walk
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.concurrency import each, paced
from trio_bridge.remnote.errors import NoteNotFoundError
from trio_bridge.remnote.jobs.importing.family_reads import FamilyReads, PausedReads
from trio_bridge.remnote.jobs.importing.line_matching import Key, Text
from trio_bridge.remnote.jobs.importing.line_placement import Kin, Placer
from trio_bridge.remnote.models import Item
from trio_bridge.remnote.session import Session
from trio_bridge.results import clip


@frozen
class Addition:
    """Neighbouring lines that are missing, with all that is under them."""

    parent: Item
    lines: list[OutlineLine]
    before: Item | None  # The child that they belong in front of, unless they go last.


@define
class Plan:
    additions: list[Addition] = Factory(list)
    there: dict[OutlineLine, Item] = Factory(dict)
    conflicts: dict[OutlineLine, Item] = Factory(dict)  # The same front, and another back.

    def missing(self) -> list[OutlineLine]:
        return [line for addition in self.additions for _, line in walk(addition.lines)]


class Comparison:
    """An outline, and as much of the notes as has been read to compare it with."""

    def __init__(
        self,
        session: Session,
        root: Item,
        source: Outline,
        texts: dict[OutlineLine, Text],
        paused: PausedReads | None,
    ) -> None:
        self.session = session
        self.root = root
        self.source = source
        self.texts = texts
        self.children: dict[str, list[Item]] = {}
        # The line that each note was made from, should RemNote have respelled it.
        self.made: dict[str, Key] = {}
        self.reads = FamilyReads(session, root.rem_id, paused)
        self.deadline = self.reads.deadline

    async def plan(self) -> Plan:
        """Read what has not been read, and compare. Raises `OutOfTimeError`."""
        placer = Placer(self.texts, self.children, self.made)
        top = self.root.rem_id, tuple(self.source.lines)
        parents: dict[str, Item] = {}
        level: list[Kin] = [([self.root], self.source.lines)]
        while level:
            found_parents = [note for notes, _ in level for note in notes]
            await each(self._read, found_parents)
            parents |= {parent.rem_id: parent for parent in found_parents}
            level = [below async for kin in paced(level) for below in await placer.reachable(kin)]
        plan = Plan()
        async for (parent_id, lines), placing in paced(await placer.descend(top)):
            notes = self.children[parent_id]
            for line, note in placing.places.items():
                found = plan.conflicts if line in placing.conflicts else plan.there
                found[lines[line]] = notes[note]
            plan.additions += _additions(parents[parent_id], lines, notes, placing.places)
        plan.additions.sort(key=lambda addition: addition.lines[0].number)
        return plan

    async def _read(self, parent: Item) -> None:
        if parent.rem_id not in self.children:
            self.children[parent.rem_id] = await self.reads.children(parent)


def _additions(
    parent: Item, lines: Sequence[OutlineLine], notes: Sequence[Item], places: Mapping[int, int]
) -> list[Addition]:
    """New lines follow the line above them, or else precede the first line that is there."""
    runs: dict[int, list[OutlineLine]] = defaultdict(list)
    place = places[min(places)] if places else len(notes)
    for index, line in enumerate(lines):
        if index in places:
            place = places[index] + 1
        else:
            runs[place].append(line)
    return [Addition(parent, run, notes[i] if i < len(notes) else None) for i, run in runs.items()]


async def texts_of(session: Session, source: Outline) -> dict[OutlineLine, Text]:
    """What this plugin will make of each line."""
    lines = [line for _, line in walk(source.lines)]
    titles = await _referenced_titles(session, lines)

    def resolved(text: str) -> str:
        return card_syntax.ID_REFERENCE.sub(lambda found: f"[[{titles[found[1]]}]]", text)

    def text_of(line: OutlineLine) -> Text:
        if not session.abilities.has(Ability.MARKDOWN):
            return Text.of_line(line.text, line.text, "")
        card = card_syntax.split_card(card_syntax.without_block_marks(line.markdown))
        return Text.of_line(line.text, resolved(card.front), resolved(card.back))

    return {line: text_of(line) async for line in paced(lines, lambda line: line.text)}


def check_storable(comparison: Comparison, missing: Sequence[OutlineLine]) -> None:
    """Raises `CallError` for a new line that this plugin cannot store as it was meant."""
    abilities = comparison.session.abilities
    top = set(comparison.source.lines)
    for line in missing:
        if not abilities.has(Ability.MARKDOWN) and (
            line not in top or card_syntax.makes_card(line.text)
        ):
            problem = f"line {line.number} is {'a card' if line in top else 'nested'}"
            abilities.require(Ability.MARKDOWN, f"give a flat list of plain lines: {problem}")
        text = comparison.texts[line]
        if not (text.front or text.back or line.children):
            # The plugin hides a blank note, so every rerun would add it again.
            raise unclear(line.number, "would make a blank note. Put its tags after some text.")


async def _referenced_titles(session: Session, lines: Sequence[OutlineLine]) -> dict[str, str]:
    """A reference by id reads back as its target's title. A bad one fails its whole chunk."""
    used = {
        i: line for line in reversed(lines) for i in card_syntax.ID_REFERENCE.findall(line.text)
    }

    async def title(rem_id: str) -> str:
        number = used[rem_id].number
        session.abilities.require(Ability.ID_REFERENCES, f"link by [[Title]] in line {number}")
        try:
            return (await session.notebook.note(rem_id.strip())).title
        except NoteNotFoundError:
            problem = f"links to the id {clip(rem_id, 60)!r}, which no note has. Correct it."
            raise unclear(number, problem) from None

    return dict(zip(used, await each(title, list(used)), strict=True))
