"""Decides which of a note's children stand for which lines. It does no I/O.

Each child stands for one line at most, so a line that is written twice needs two notes.
It is async only so that other calls get their turns. Cancelling leaves nothing behind.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence

from attrs import evolve, frozen

from trio_bridge.outlines import card_syntax
from trio_bridge.remnote.concurrency import paced
from trio_bridge.remnote.models import Item
from trio_bridge.remnote.note_lines import exported, key_of_note, sides_of

Key = tuple[str, str]
Spelling = Callable[["Text"], Hashable]
Clues = Callable[[int], Iterable[Hashable]]


@frozen
class Text:
    """A line or a note, in the forms by which the two are compared."""

    written: str  # For a note, as an export has it, where marks may only look like syntax.
    front: str  # As far as a read shows it, and so is the back.
    back: str
    key: Key  # As the journal has it. For a note that this import made, that of its line.
    # A note's sides with no escapes. The classic plugin may have left a line's marks as text.
    unescaped: Key

    @classmethod
    def of_line(cls, written: str, front: str, back: str) -> "Text":
        key = card_syntax.bare(front), card_syntax.bare(back)
        front, back = card_syntax.shown(front), card_syntax.shown(back)
        return cls(written, front, back, key, (front, back))

    @classmethod
    def of_note(cls, note: Item, made_from: Key | None = None) -> "Text":
        key = made_from or key_of_note(note)
        front, back = map(card_syntax.shown, sides_of(note))
        unescaped = front, back
        if "⌜" in (note.line or ""):
            unescaped = card_syntax.shown(note.title), card_syntax.shown(note.back)
        if note.back and note.title.count("$") % 2 and note.back.count("$") % 2:
            # A mark inside a formula once split this note. Unescaped, it spells that line again.
            note = evolve(note, line=None)
        return cls(exported(note) or card_syntax.BLANK_PARENT, front, back, key, unescaped)

    def reads_like(self, other: "Text") -> bool:
        return any(spelling(self) == spelling(other) for spelling in _SPELLINGS)

    def shares_front(self, note: "Text", is_heading: bool) -> bool:
        """Whether this line is about that note, though their backs differ."""
        same = card_syntax.unstyled(self.front) == card_syntax.unstyled(note.front)
        return same and (is_heading or bool(self.back and note.back))

    def names(self) -> set[str]:
        """A line and a note that can be paired, even with another back, share one of these."""
        fronts = map(card_syntax.unstyled, {self.front, self.unescaped[0]})
        return {card_syntax.tidy(self.written), *fronts, self.key[0]}


# From the strictest on, so that a loose likeness never takes a note from its own line.
_SPELLINGS: Sequence[Spelling] = (
    lambda text: text.written,
    lambda text: card_syntax.tidy(text.written),
    lambda text: (card_syntax.starred(text.front), card_syntax.starred(text.back)),
    # Someone may have made a word bold since. Underscores stay: __init__ is not init.
    lambda text: (card_syntax.unstyled(text.front), card_syntax.unstyled(text.back)),
    lambda text: text.unescaped,
)
_AS_WRITTEN = 2  # So many of those go by the text as written.


@frozen
class Side:
    """Siblings in order, with the keys of the children of those that are hard to tell apart."""

    texts: Sequence[Text]
    children: Sequence[tuple[Key, ...]]


async def pair(lines: Side, notes: Side, made: Sequence[int] = ()) -> dict[int, int]:
    """For each line that is there, its note, both by index. This import `made` some of them.

    Where several read the same, it goes by their children, then by their place, then in order.
    """
    everyone = range(len(notes.texts))
    if len(notes.texts) <= len(lines.texts) and all(_begins(lines, notes, i) for i in everyone):
        return {index: index for index in everyone}  # As an earlier run left them.
    pairing = _Pairing(lines, notes)
    passes: list[tuple[Spelling, Sequence[int]]] = [(each, everyone) for each in _SPELLINGS]
    passes.append((lambda text: text.key, made))
    for clues in (_all_children, _any_child) if any(notes.children) else ():
        # Whether a line survives as written is chance, so that must not outweigh the order here.
        for spelling, among in [*passes[_AS_WRITTEN:], *passes[:_AS_WRITTEN]]:
            pairing.join(await pairing.alike(spelling, among), clues(lines), clues(notes))
    for spelling, among in passes:
        alike = await pairing.alike(spelling, among)
        pairing.join([both for both in alike if len(both[0]) == len(both[1]) == 1], _any, _any)
        taken = {note: note for note in pairing.taken}
        pairing.join(alike, _place(lines, pairing.pairs), _place(notes, taken))
        pairing.join(alike, _any, _any)
    return pairing.pairs


async def same_fronts(lines: Side, notes: Side, pairs: Mapping[int, int]) -> dict[int, int]:
    """Notes that no line stands for, and that differ from a missing line in the back alone."""
    taken = set(pairs.values())
    spare: dict[str, deque[int]] = defaultdict(deque)
    async for note, text in paced(sorted(enumerate(notes.texts), key=lambda n: not n[1].back)):
        if note not in taken:
            spare[card_syntax.unstyled(text.front)].append(note)
    found = {}
    async for line, text in paced(enumerate(lines.texts) if spare else ()):
        queue = None if line in pairs else spare.get(card_syntax.unstyled(text.front))
        if queue and text.shares_front(notes.texts[queue[0]], bool(lines.children[line])):
            found[line] = queue.popleft()
    return found


async def further_backs(
    lines: Side, notes: Side, places: Mapping[int, int], disputed: Iterable[int]
) -> dict[int, int]:
    """The cards without a note that give yet another back for one of the `disputed` notes."""
    fronts = {
        card_syntax.unstyled(notes.texts[note].front): note
        async for note in paced(disputed)
        if notes.texts[note].back
    }
    return {
        line: fronts[front]
        async for line, text in paced(enumerate(lines.texts) if fronts else ())
        if line not in places and text.back and not lines.children[line]
        if (front := card_syntax.unstyled(text.front)) in fronts
    }


def namesakes(
    lines: Side, notes: Side, pairs: Mapping[int, int]
) -> list[tuple[list[int], list[int]]]:
    """Groups of lines and notes with one front, where it matters to a child who is whose."""
    groups: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    owners = {note: lines.texts[line] for line, note in pairs.items()}
    for line, text in enumerate(lines.texts):
        groups[text.key[0]][0].append(line)
    for note, text in enumerate(notes.texts):
        groups[owners.get(note, text).key[0]][1].append(note)
    return [
        (ours, theirs)
        for ours, theirs in groups.values()
        if len(ours) * len(theirs) > 1 and any(lines.children[line] for line in ours)
    ]


def _begins(lines: Side, notes: Side, index: int) -> bool:
    """Whether this note is its line as an import writes it, perhaps cut short in its children."""
    line, note, children = lines.texts[index], notes.texts[index], notes.children[index]
    same_text = line.front == note.front and not (line.back or note.back)
    same = same_text or line.written == note.written
    return same and lines.children[index][: len(children)] == children


class _Pairing:
    def __init__(self, lines: Side, notes: Side) -> None:
        self._lines = lines.texts
        self._notes = notes.texts
        self.pairs: dict[int, int] = {}
        self.taken: set[int] = set()

    async def alike(
        self, spelling: Spelling, among: Iterable[int]
    ) -> list[tuple[list[int], list[int]]]:
        """Groups of lines and notes, none paired yet, that are spelled the same."""
        groups: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        async for note in paced(among):
            if note not in self.taken:
                groups[spelling(self._notes[note])][1].append(note)
        async for line, text in paced(enumerate(self._lines if groups else ())):
            if line not in self.pairs:
                groups[spelling(text)][0].append(line)
        return [group for group in groups.values() if all(group)]

    def join(
        self, alike: Iterable[tuple[list[int], list[int]]], line_clues: Clues, note_clues: Clues
    ) -> None:
        """Give each line the first free note of its group that shares a clue, the rarer first."""
        for lines, notes in alike:
            waiting: dict[Hashable, deque[int]] = defaultdict(deque)
            for note in notes:
                for clue in () if note in self.taken else note_clues(note):
                    waiting[clue].append(note)
            for line in lines:
                if line not in self.pairs:
                    self._take(line, sorted((waiting[clue] for clue in line_clues(line)), key=len))

    def _take(self, line: int, queues: Iterable[deque[int]]) -> None:
        for queue in queues:
            while queue:
                if (note := queue.popleft()) not in self.taken:
                    self.pairs[line] = note
                    self.taken.add(note)
                    return


def _all_children(side: Side) -> Clues:
    return lambda index: [side.children[index]] if side.children[index] else []


def _any_child(side: Side) -> Clues:
    return lambda index: dict.fromkeys(side.children[index])


def _place(side: Side, paired: Mapping[int, int]) -> Clues:
    """Each one's clue is the last paired note before it."""
    follows: list[int | None] = [None]
    for index in range(len(side.texts)):
        follows.append(paired.get(index, follows[-1]))
    return lambda index: [follows[index]]


def _any(index: int) -> Iterable[Hashable]:
    return [None]
