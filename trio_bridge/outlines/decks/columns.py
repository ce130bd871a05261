"""The user's choice of columns: the front, the back, and any others to keep."""

from collections.abc import Sequence

from trio_bridge.calls import refuse
from trio_bridge.outlines.decks.note import Note
from trio_bridge.outlines.table import column_name

_EXAMPLE = "such as --columns 2,3 or --columns Word,Meaning"


def chosen(columns: str | None) -> list[str]:
    """Each as a number from 1, or as `column_name` gives it."""
    if columns is None:
        return []
    choice = [column_name(each) for each in columns.split(",")]
    if len(choice) < 2 or not all(choice) or len(set(choice)) < len(choice):
        raise refuse(f"Name two different columns, the front and then the back, {_EXAMPLE}.")
    return choice


def names_among(choice: list[str]) -> list[str]:
    return [each for each in choice if not _is_number(each)]


def choose(notes: Sequence[Note], choice: list[str]) -> list[str]:
    """Cuts each note down to the chosen fields, and returns remarks on that.

    A package may hold several types of note. One that lacks these fields stays as it is.
    """
    widths: dict[tuple[str, ...], int] = {}
    for note in notes:
        names = tuple(note.names)
        widths[names] = max(widths.get(names, len(names)), len(note.fields))
    places = {names: _places(choice, names, width) for names, width in widths.items()}
    if notes and not any(places.values()):
        names = max(widths, key=widths.__getitem__)
        listed = ", ".join(_label(names, place) for place in range(min(widths[names], 30)))
        raise refuse(
            f"The deck lacks one of the columns {','.join(choice)!r:.100}. Its columns are "
            f"{listed}. Choose among them, {_EXAMPLE}."
        )
    left_out: dict[str, None] = {}
    others = 0
    for note in notes:
        if not (kept := places[tuple(note.names)]):
            others += 1
            continue
        for place, field in enumerate(note.fields):
            if field and place not in kept:
                left_out[_label(note.names, place)] = None
        note.fields = [note.field(place) for place in kept]
        note.names = ["".join(note.names[place : place + 1]) for place in kept]
        note.front, note.back = [0], 1
    remarks = []
    if left_out:
        remarks.append(
            f"These columns were not chosen, and are left out: {', '.join(left_out):.300}. To keep "
            "one under each card, add it to --columns."
        )
    if others:
        remarks.append(f"Notes of a type without these columns keep their own sides: {others:,}.")
    return remarks


def _is_number(column: str) -> bool:
    return column.isdecimal() and len(column) < 5


def _places(choice: list[str], names: Sequence[str], width: int) -> list[int]:
    by_name = {column_name(name): place for place, name in reversed(list(enumerate(names)))}
    places = [int(each) - 1 if _is_number(each) else by_name.get(each, -1) for each in choice]
    return places if all(0 <= place < width for place in places) else []


def _label(names: Sequence[str], place: int) -> str:
    name = "".join(names[place : place + 1])
    return f"{place + 1} ({name:.30})" if name else str(place + 1)
