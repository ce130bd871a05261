"""Compares an outline with the notes, reading only under those that it has children for.

Cancelling leaves nothing behind.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Container, Iterator, Mapping, Sequence

from attrs import Factory, define, frozen

from trio_bridge.outlines import card_syntax, escapes, spelling
from trio_bridge.outlines.reading import unclear
from trio_bridge.outlines.tree import Outline, OutlineLine, walk
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.concurrency import each, paced
from trio_bridge.remnote.errors import NoteNotFoundError
from trio_bridge.remnote.jobs.importing.family_reads import FamilyReads, PausedReads
from trio_bridge.remnote.jobs.importing.line_matching import Key, Text
from trio_bridge.remnote.jobs.importing.line_placement import Kin, Placer
from trio_bridge.remnote.models import Extra, Item
from trio_bridge.remnote.session import Session
from trio_bridge.results import clip


@frozen
class Addition:
    """Neighbouring lines that are missing, with all that is under them."""

    parent: Item
    lines: list[OutlineLine]
    before: Item | None  # The child that they belong in front of, unless they go last.
    omitted: Container[OutlineLine] = ()  # These are not to be added, nor what is under them.

    def walk(self) -> Iterator[tuple[int, OutlineLine]]:
        """The lines to add, each with its level."""
        below = walk(self.lines, lambda line: line not in self.omitted)
        return ((level, line) for level, line in below if line not in self.omitted)


@define
class Plan:
    additions: list[Addition] = Factory(list)
    there: dict[OutlineLine, Item] = Factory(dict)
    conflicts: dict[OutlineLine, Item] = Factory(dict)  # The same front, and another back.
    # The lines that are there as an import line by line made them, and all the notes that it made.
    in_pieces: dict[OutlineLine, list[Item]] = Factory(dict)
    leftovers: list[Item] = Factory(list)

    def missing(self) -> list[OutlineLine]:
        return [line for addition in self.additions for _, line in addition.walk()]

    def notes(self) -> set[int]:
        """The notes that stand for lines, each by `id()`, since old plugins give them no ids."""
        return set(map(id, [*self.there.values(), *self.conflicts.values(), *self.leftovers]))

    def include(self, other: "Plan") -> None:
        self.additions += other.additions
        self.there |= other.there
        self.conflicts |= other.conflicts


class Comparison:
    """An outline, and as much of the notes as has been read to compare it with.

    A sync reads the `whole` branch, with all that its lines show.
    """

    def __init__(
        self,
        session: Session,
        root: Item,
        source: Outline,
        texts: dict[OutlineLine, Text],
        paused: PausedReads | None,
        whole: bool = False,
    ) -> None:
        self.session = session
        self.root = root
        self.source = source
        self.texts = texts
        self.children: dict[str, list[Item]] = {}
        # The line that each note was made from, should RemNote have respelled it.
        self.made: dict[str, Key] = {}
        extras = _extras(texts) | (Extra.MARKS | Extra.TAGS if whole else Extra.NONE)
        self.reads = FamilyReads(session, root.rem_id, paused, extras, whole)
        self.deadline = self.reads.deadline

    async def compare(self, root: Item, under: Sequence[OutlineLine]) -> Plan:
        """Read what has not been read, and compare. Raises `OutOfTimeError`."""
        placer = Placer(self.texts, self.children, self.made)
        top = root.rem_id, tuple(under)
        parents: dict[str, Item] = {}
        level: list[Kin] = [([root], under)]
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
            plan.additions += additions_among(parents[parent_id], lines, notes, placing.places)
        return plan

    async def _read(self, parent: Item) -> None:
        if parent.rem_id not in self.children:
            self.children[parent.rem_id] = await self.reads.children(parent)


def _extras(lines: Collection[OutlineLine]) -> Extra:
    """What must be read of each note, to compare it with these lines."""
    tags = Extra.TAGS if any("#[[" in line.text for line in lines) else Extra.NONE
    documents = Extra.DOCUMENT if any(line.is_document for line in lines) else Extra.NONE
    return Extra.CARD | tags | documents


def additions_among(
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
    by_id = session.abilities.has(Ability.ID_REFERENCES)

    def resolved(text: str) -> str:
        return card_syntax.ID_REFERENCE.sub(lambda found: f"[[{titles[found[1]]}]]", text)

    def text_of(line: OutlineLine) -> Text:
        if not session.abilities.has(Ability.MARKDOWN):
            return Text.of_line(line.text, escapes.on_one_line(line.text), "")
        markdown = line.relink(line.markdown, _link_as_read if by_id else link_by_title)
        card = card_syntax.split_card(card_syntax.without_block_marks(markdown))
        written = line.relink(line.text, _link_as_exported)
        return Text.of_line(written, resolved(card.front), resolved(card.back))

    return {line: text_of(line) async for line in paced(lines, lambda line: line.text)}


def link_by_title(document: OutlineLine) -> str:
    """A title that brackets cannot hold stays text, since a link would make a stub."""
    title = card_syntax.split_card(document.text).front
    return title if re.search(r"[\[\]{}`⌜]", title) else f"[[{title}]]"


def _link_as_read(document: OutlineLine) -> str:
    return f"[[{card_syntax.split_card(document.text).front}]]"


def _link_as_exported(document: OutlineLine) -> str:
    return spelling.reference(escapes.unescaped(card_syntax.split_card(document.text).front))


def check_storable(comparison: Comparison, missing: Sequence[OutlineLine]) -> None:
    """Raises `CallError` for a new line that this plugin cannot store as it was meant."""
    abilities = comparison.session.abilities
    top = set(comparison.source.lines)
    for line in missing:
        if not abilities.has(Ability.MARKDOWN) and (
            line not in top or card_syntax.makes_card(line.text)
        ):
            problem = f"line {line.place} is {'a card' if line in top else 'nested'}"
            abilities.require(Ability.MARKDOWN, f"give a flat list of plain lines: {problem}")
        text = comparison.texts[line]
        if not (text.front or text.back or line.children):
            # The plugin hides a blank note, so every rerun would add it again.
            raise unclear(line.place, "would make a blank note. Put its tags after some text.")


async def _referenced_titles(session: Session, lines: Sequence[OutlineLine]) -> dict[str, str]:
    """A reference by id reads back as its target's title. A bad one fails its whole chunk."""
    used = {
        i: line for line in reversed(lines) for i in card_syntax.ID_REFERENCE.findall(line.text)
    }

    async def title(rem_id: str) -> str:
        number = used[rem_id].place
        session.abilities.require(Ability.ID_REFERENCES, f"link by [[Title]] in line {number}")
        try:
            return (await session.notebook.note(rem_id.strip())).title
        except NoteNotFoundError:
            problem = f"links to the id {clip(rem_id, 60)!r}, which no note has. Correct it."
            raise unclear(number, problem) from None

    return dict(zip(used, await each(title, list(used)), strict=True))
