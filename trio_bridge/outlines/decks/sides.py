"""Finds the front and the back among a deck's columns, where the user has chosen none."""

import re
from collections.abc import Collection, Sequence

from trio_bridge.outlines.decks.note import Note
from trio_bridge.outlines.table import BACKS, COUNTERS, FRONTS

# These say something about a card, and are neither of its sides.
_ABOUT = re.compile(
    r"|category|topic|subject|chapter|lesson|unit|section|level|difficulty|type|part of speech|pos"
    r"|gender|.* (?:id|number|no|type)"
)
_FRONT = re.compile(r".* (?:front|question)|question text")
_BACK = re.compile(r"(?!wrong|incorrect).* (?:back|answer)|answer text|correct option|solution")
_OPTION = re.compile(r"(?:(?:option|choice|answer) ?)?([a-f])")
_ENOUGH_NUMBERS = 3


def find_sides(notes: Sequence[Note], names: Sequence[str]) -> None:
    """Sets each note's front and back. `names` are as `column_name` gives them."""
    used = sorted({place for note in notes for place, field in enumerate(note.fields) if field})
    aside = {i for i, name in enumerate(names) if name in COUNTERS or _ABOUT.fullmatch(name)}
    if not names and _are_numbered(notes):
        aside.add(0)
    if len(rest := [place for place in used if place not in aside]) >= 2:
        used = rest
    options = {found[1]: i for i, name in enumerate(names) if (found := _OPTION.fullmatch(name))}
    # A lone `A` is the answer. Beside a `B` it is one of a question's options.
    options = options if "b" in options else {}
    named = {i: name for i, name in enumerate(names) if i not in {*aside, *options.values()}}
    backs = _called(named, BACKS, _BACK)
    front = next((i for i in _called(named, FRONTS, _FRONT) + used if i not in backs[:1]), 0)
    back = next((place for place in backs + used if place != front), front + 1)
    for note in notes:
        note.front, note.back = [front], options.get(note.field(back).casefold(), back)


def _called(names: dict[int, str], usual: Collection[str], longer: re.Pattern[str]) -> list[int]:
    exact = [i for i, name in names.items() if name in usual or name.removesuffix("s") in usual]
    return exact + [i for i, name in names.items() if longer.fullmatch(name)]


def _are_numbered(notes: Sequence[Note]) -> bool:
    """Whether the first column counts the rows, and each row has two sides besides."""
    return len(notes) >= _ENOUGH_NUMBERS and all(
        note.field(0) == str(number) and note.field(2) for number, note in enumerate(notes, 1)
    )
