"""Decides which of a note's children stand for which lines. It does no I/O.

Each child stands for one line at most, so a line that is written twice needs two notes.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence

from attrs import frozen

from trio_bridge.remnote import markup
from trio_bridge.remnote.models import Item

Key = tuple[str, str]


@frozen
class Text:
    """A line or a note, in the forms by which the two are compared."""

    written: str  # For a note, as an export has it, where marks may only look like syntax.
    front: str  # As far as a read shows it, and so is the back.
    back: str
    key: Key  # As the journal has it. For a note that this import made, that of its line.

    @classmethod
    def of_line(cls, written: str, front: str, back: str) -> "Text":
        key = markup.bare(front), markup.bare(back)
        return cls(written, markup.shown(front), markup.shown(back), key)

    @classmethod
    def of_note(cls, note: Item, made_from: Key | None = None) -> "Text":
        written = markup.line_of(note).strip() or markup.BLANK_PARENT
        key = made_from or markup.key_of_note(note)
        return cls(written, markup.shown(note.title), markup.shown(note.back), key)


# From the strictest on, so that a loose likeness never takes a note from its own line.
_SPELLINGS: Sequence[Callable[[Text], Hashable]] = (
    lambda text: text.written,
    lambda text: markup.tidy(text.written),
    lambda text: (markup.starred(text.front), markup.starred(text.back)),
    # Someone may have made a word bold since. Underscores stay: __init__ is not init.
    lambda text: (markup.unstyled(text.front), markup.unstyled(text.back)),
)


@frozen
class Side:
    """Siblings in order, with the keys of the children of those that are hard to tell apart."""

    texts: Sequence[Text]
    children: Mapping[int, tuple[Key, ...]]


def pair(lines: Side, notes: Side, made: Iterable[int] = ()) -> dict[int, int]:
    """For each line that is there, its note, both by index. This import `made` some of them."""
    pairs: dict[int, int] = {}
    everyone = range(len(notes.texts))
    for spelling, among in [*((each, everyone) for each in _SPELLINGS), (_journal_key, made)]:
        taken = set(pairs.values())
        free_notes = _grouped(notes, spelling, (i for i in among if i not in taken))
        if free_notes:
            unpaired = (i for i in range(len(lines.texts)) if i not in pairs)
            groups = _grouped(lines, spelling, unpaired).items()
            alike = [(group, free_notes[key]) for key, group in groups if key in free_notes]
            _pair_alike(alike, lines, notes, pairs)
    return pairs


def _journal_key(text: Text) -> Hashable:
    return text.key


def _grouped(
    side: Side, spelling: Callable[[Text], Hashable], indexes: Iterable[int]
) -> dict[Hashable, list[int]]:
    groups = defaultdict(list)
    for index in indexes:
        groups[spelling(side.texts[index])].append(index)
    return groups


def _pair_alike(
    alike: Sequence[tuple[list[int], list[int]]], lines: Side, notes: Side, pairs: dict[int, int]
) -> None:
    """Where several read the same, go by their children, then by their place, then in order."""
    pairs.update((ours[0], theirs[0]) for ours, theirs in alike if len(ours) == len(theirs) == 1)
    taken = set(pairs.values())
    line_clues = _clues(lines, pairs)
    note_clues = _clues(notes, {index: index for index in taken})
    for ours, theirs in alike:
        for line_clue, note_clue in zip(line_clues, note_clues, strict=True):
            waiting: dict[Hashable, deque[int]] = defaultdict(deque)
            for note in theirs:
                for clue in () if note in taken else note_clue(note):
                    waiting[clue].append(note)
            for line in ours:
                for clue in () if line in pairs else line_clue(line):
                    if (found := _first_free(waiting[clue], taken)) is not None:
                        pairs[line] = found
                        taken.add(found)
                        break


def _clues(side: Side, paired: Mapping[int, int]) -> list[Callable[[int], Iterable[Hashable]]]:
    follows: list[int | None] = [None]  # For each, the last paired note before it.
    for index in range(len(side.texts)):
        follows.append(paired.get(index, follows[-1]))
    return [
        lambda index: [side.children[index]] if side.children.get(index) else [],
        lambda index: side.children.get(index, ()),
        lambda index: [follows[index]],
        lambda index: [None],
    ]


def _first_free(notes: deque[int], taken: set[int]) -> int | None:
    while notes and notes[0] in taken:
        notes.popleft()
    return notes[0] if notes else None
