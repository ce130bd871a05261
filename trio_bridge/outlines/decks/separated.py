"""Reads a deck with a row for each card: CSV, TSV, or Anki's text export.

The separator is found from the rows, whatever the extension. Empty rows, spaces around fields, a
title above the rows and a repeated header are left out. The first row is the header if it has usual
names of columns, or names that the user chose.
"""

import re
from collections.abc import Iterator

from trio_bridge.calls import refuse
from trio_bridge.outlines.anki_clozes import OPENING
from trio_bridge.outlines.decks import columns
from trio_bridge.outlines.decks.cards import FROM_ANKI, as_outline, listed
from trio_bridge.outlines.decks.note import Note, check_count
from trio_bridge.outlines.decks.settings import Settings, read_settings
from trio_bridge.outlines.decks.sides import find_sides
from trio_bridge.outlines.reading import Source, unclear
from trio_bridge.outlines.rows import Row, read_rows, usual_width
from trio_bridge.outlines.table import Table, as_table, column_name, is_plain_header, may_be_header
from trio_bridge.outlines.tree import Outline

_ROLES = {"tags": "tags", "tag": "tags", "deck": "deck", "guid": "guid"}
_ROLES |= {"notetype": "notetype", "note type": "notetype"}
_DIRECTIONS = {"": ">>", "forward": ">>", "backward": "<<", "reverse": "<<"}
_DIRECTIONS |= {"both": "<>", "bidirectional": "<>"}
# Anki's own types of note, in its main translations. A text export has nothing but the name.
_REVERSED = re.compile(
    r"revers|invers|invert|umgekehrt|beide r|omgek|odwr|обратн|обе |反|翻转|역방향"
)
_OPTIONAL = re.compile(r"op[tcz]i?on|opcj|facultat|выбор|任意|可选|可選|선택")


def read_csv(source: Source) -> Outline:
    return _read(source, from_anki=False)


def read_anki(source: Source) -> Outline:
    return _read(source, from_anki=True)


def _read(source: Source, from_anki: bool) -> Outline:
    settings, text = read_settings(source.text.removeprefix("\ufeff"))
    from_anki = from_anki or bool(settings.separator or settings.places)
    separator, rows = read_rows(text, settings.separator or _of_sentences(text), from_anki)
    choice = columns.chosen(source.columns)
    table = _table(rows, settings, separator, columns.names_among(choice), from_anki)
    check_count(len(table.rows))
    remarks = [FROM_ANKI, *_comments(text, rows, separator)] if from_anki else []
    if title := [*settings.title, *(row.number for row in table.title)]:
        remarks.append(f"Taken for a title, and left out: {listed('line', title)}.")
    if table.header and table.header.number and not (choice or is_plain_header(table.header)):
        remarks.append(f"Line {table.header.number} is taken for the names of the columns.")
    if not from_anki:
        remarks += _check_widths(table, separator)
    if not (table.header or from_anki) and table.rows and may_be_header(table.rows[0]):
        remarks.append(
            f"Line {table.rows[0].number} is read as a card. If it names the columns, give two of "
            "those names to --columns."
        )
    _check_sides(table.rows, settings)
    notes = _notes(table, settings, choice, from_anki)
    if from_anki and not settings.places:
        notes = _undo_card_export(notes, remarks)
    return as_outline(notes, source.columns, settings.html, remarks)


def _of_sentences(text: str) -> str:
    """A tab for a file of clozes alone, whose commas and semicolons are those of its sentences."""
    only_clozes = all(OPENING.search(line) for line in text.splitlines() if line.strip())
    return "\t" if only_clozes and not re.search(r'\||[,;](?! [^"])|", ', text) else ""


def _table(
    rows: list[Row], settings: Settings, separator: str, names: list[str], from_anki: bool
) -> Table:
    for named in read_rows(settings.columns, separator)[1]:
        return Table([], Row(0, 0, named.cells), rows)
    table = as_table(rows, names)
    # Anki writes neither title nor header, but a person who imitates it may.
    if from_anki and not (table.header and (names or is_plain_header(table.header))):
        return Table([], None, rows)
    return table


def _comments(text: str, rows: list[Row], separator: str) -> Iterator[str]:
    """Anki passes over a line that begins with `#`, even if it was meant for a card."""
    if "\n#" in text or text.startswith("#"):
        read = {number for row in rows for number in range(row.number, row.last + 1)}
        lines = enumerate(re.split(r"\r\n?|\n", text), 1)
        lost = [n for n, line in lines if line[:1] == "#" and separator in line and n not in read]
        if lost:
            yield (
                "A line that begins with # is a comment, and is left out, unless its first field "
                f"is in quotes: {listed('line', lost)}."
            )


def _check_sides(rows: list[Row], settings: Settings) -> None:
    may_be_clozes = 0 not in settings.places.values()  # Or else the first column is no field.
    if rows and not any(
        len(row.cells) > 1 or (may_be_clozes and OPENING.search(row.cells[0])) for row in rows
    ):
        how = "what #separator names" if settings.separator else "a tab, comma, semicolon or pipe"
        raise refuse(
            f"No row has both a front and a back. Part them with {how}. For one note a line, give "
            "--format outline."
        )


def _check_widths(table: Table, separator: str) -> Iterator[str]:
    """A row with a cell too many has most likely been cut at a comma of its own."""
    width = len(table.header.cells) if table.header else usual_width(table.rows)
    wide = [row.number for row in table.rows if len(row.cells) > width]
    if not wide or separator == "\t":
        return
    fix = f'If a field holds "{separator}", put that field in double quotes.'
    if table.header and 2 * len(wide) <= len(table.rows) + 1:
        raise unclear(
            wide[0], f"has more fields than the {width} of the header. {fix} Or name that column."
        )
    yield f"Some rows have more than {width} fields: {listed('line', wide)}. {fix}"


def _notes(table: Table, settings: Settings, choice: list[str], from_anki: bool) -> list[Note]:
    header = table.header.cells if table.header else []
    roles = _roles(table, [column_name(name) for name in header], choice) | settings.places
    special = set(roles.values())

    def fields_of(cells: list[str]) -> list[str]:
        # Anki numbers its fields, and a spreadsheet all its columns.
        if from_anki:
            return [cell for place, cell in enumerate(cells) if place not in special]
        return ["" if place in special else cell for place, cell in enumerate(cells)]

    names = fields_of(header) if from_anki else header
    notes = []
    for row in table.rows:
        if row.cells == header:
            continue  # Sheets that were pasted together repeat it.
        said = {role: "".join(row.cells[place : place + 1]) for role, place in roles.items()}
        last = row.last if row.last > row.number else 0
        note = Note(row.number, last, fields_of(row.cells), names, said.get("guid") or None)
        note.deck = said.get("deck") or settings.values.get("deck", "")
        note.tags = settings.values.get("tags", "").split() + _tags(said.get("tags", ""), from_anki)
        note.mark = _DIRECTIONS[said.get("direction", "").casefold()]
        _apply_type(note, (said.get("notetype") or settings.values.get("notetype", "")).casefold())
        notes.append(note)
    if names or not from_anki:  # Anki's own order is the front and then the back.
        find_sides(notes, [column_name(name) for name in names])
    return notes


def _roles(table: Table, names: list[str], choice: list[str]) -> dict[str, int]:
    """The columns that the header says are no fields. German's `Tag` may well be one."""
    roles: dict[str, int] = {}
    for place, name in enumerate(names if len(names) > 2 else ()):
        if name in choice or str(place + 1) in choice[:2]:
            continue
        if name in _ROLES:
            roles.setdefault(_ROLES[name], place)
        elif name == "direction" and "direction" not in roles:
            cells = ("".join(row.cells[place : place + 1]) for row in table.rows)
            if all(cell.casefold() in _DIRECTIONS for cell in cells):
                roles[name] = place
    return roles


def _tags(cell: str, from_anki: bool) -> list[str]:
    parts = re.split(r"[,;]", cell) if not from_anki and re.search(r"[,;]", cell) else cell.split()
    return [tag for part in parts if (tag := part.strip().removeprefix("#"))]


def _apply_type(note: Note, name: str) -> None:
    note.has_clozes = not (name.startswith("basic") and note.field(1))
    if not _REVERSED.search(name):
        return
    if not _OPTIONAL.search(name):
        note.mark = "<>"
    elif note.field(2):  # Anything in this field asks for the reverse card.
        note.mark = "<>"
        if len(note.fields[2]) < 5:
            note.fields[2] = ""


def _undo_card_export(notes: list[Note], remarks: list[str]) -> list[Note]:
    """Anki's "Cards in Plain Text" gives a two-way note twice, and a cloze as `[...]`."""
    kept: list[Note] = []
    twice = []
    for note in notes:
        if kept and len(note.fields) == 2 and note.fields == kept[-1].fields[::-1]:
            kept[-1].mark = "<>"
            twice.append(note.number)
        else:
            kept.append(note)
    if twice:
        remarks.append(f"A row that reverses the last makes it two-way: {listed('line', twice)}.")
    if blanks := [note.number for note in kept if "[...]" in note.field(0)]:
        remarks.append(
            'A cloze that was exported as [...] is an ordinary card. Export "Notes in Plain Text" '
            f"to keep it a cloze: {listed('line', blanks)}."
        )
    return kept
