"""Reads and writes a spreadsheet's CSV whose header names a table's columns."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Sequence

from attrs import frozen

from trio_bridge.calls import CallError, refuse
from trio_bridge.outlines.reading import EmptyError, unclear
from trio_bridge.outlines.rows import SEPARATORS, Row, read_rows
from trio_bridge.outlines.table import column_name

TITLE_HEADINGS = ("Title", "Name", "Row")

_HEAD_ROWS = 20
_HEAD_CHARACTERS = 20_000
# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value that
# it shows otherwise. An apostrophe keeps it text.
_NOT_TEXT = re.compile(
    r"'*\s*(?:[-=+@\uff0d\uff1d\uff0b\uff20]|(?:true|false)$"
    r"|(?![1-9]\d{0,10}$|0$)\.?\d[-\d.,:/%e+ ]*$"
    r"|(?:jan|feb|mar|march|apr|may|jun|jul|aug|sep|sept|oct|nov|dec)[- ]?\d+$)",
    re.IGNORECASE,
)


@frozen
class SheetRow:
    line: int
    title: str
    cells: dict[str, str]


@frozen
class Sheet:
    separator: str
    rows: list[SheetRow]
    remarks: list[str]


def as_text(cell: str) -> str:
    return f"'{cell}" if _NOT_TEXT.match(cell) else cell


def _from_text(cell: str) -> str:
    return cell[1:].strip() if cell.startswith("'") and _NOT_TEXT.match(cell) else cell


def write_sheet(rows: Iterable[Sequence[str]]) -> str:
    """Every field is in quotes, so a spreadsheet that expects semicolons parts none of them."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(rows)
    return text.getvalue()


def read_sheet(text: str, columns: Collection[str], chosen: str | None = None) -> Sheet:
    """`columns` are the table's. `chosen` names the file's to take, the titles' first."""
    picked = [name.strip() for name in (chosen or "").split(",") if name.strip()]
    known = {column_name(name) for name in (*columns, *picked, *TITLE_HEADINGS)}
    separator, rows = read_rows(text, _separator(text, known))
    rows = [Row(row.number, row.last, [*map(_from_text, row.cells)]) for row in rows]
    if not rows:
        raise EmptyError("The file is empty.")
    header = _header(rows, known)
    above, below = rows[: rows.index(header)], rows[rows.index(header) + 1 :]
    names = [_spelled(cell, columns) for cell in header.cells]
    title, places = _picked(header, picked) if picked else _places(header, names, columns)
    found, untitled = [], []
    for row in (row for row in below if row.cells != header.cells):
        if len(row.cells) > len(names) and not picked:
            raise unclear(
                row.number,
                f"has more fields than the {len(names)} of the header. If a field holds "
                f'"{separator}", put that field in double quotes. Or name that column.',
            )
        cells = row.cells + [""] * (len(names) - len(row.cells))
        if cells[title]:
            found.append(SheetRow(row.number, cells[title], {names[p]: cells[p] for p in places}))
        else:
            untitled.append(row.number)
    if not found:
        raise EmptyError(f"No row with a title follows the header on line {header.number}.")
    unnamed = [
        place + 1
        for place, name in enumerate(names)
        if not (name or picked or place == title) and any(any(r.cells[place:][:1]) for r in below)
    ]
    left_out = {
        "Lines above the header": [row.number for row in above],
        "Lines without a title": untitled,
        "Columns without a name": unnamed,
    }
    remarks = [f"{what} are left out: {_some(which)}." for what, which in left_out.items() if which]
    return Sheet(separator, found, remarks)


def _some(numbers: Sequence[int]) -> str:
    more = len(numbers[10:])
    return ", ".join(map(str, numbers[:10])) + (f" and {more:,} more" if more else "")


def _fit(row: Row, known: Collection[str]) -> int:
    return sum(column_name(_from_text(cell)) in known for cell in row.cells)


def _header(rows: Sequence[Row], known: Collection[str]) -> Row:
    return max(rows[:_HEAD_ROWS], key=lambda row: _fit(row, known))


def _separator(text: str, known: Collection[str]) -> str:
    """The one that shows the most names in a line. If none shows two, `read_rows` must guess."""
    fits = dict.fromkeys(",;" + SEPARATORS, 0)
    for line in text[:_HEAD_CHARACTERS].splitlines()[: 2 * _HEAD_ROWS]:
        for mark, most in fits.items():
            try:
                fits[mark] = max([most, *(_fit(row, known) for row in read_rows(line, mark)[1])])
            except CallError:
                continue  # A field of several lines, which is no header.
    best = max(fits, key=fits.__getitem__)
    return best if fits[best] > min(fits.values()) else ""


def _spelled(heading: str, columns: Collection[str]) -> str:
    """As the table spells it, if that is beyond doubt."""
    alike = [name for name in columns if column_name(name) == column_name(heading)]
    return alike[0] if len(alike) == 1 and heading else heading


def _picked(header: Row, picked: Sequence[str]) -> tuple[int, list[int]]:
    headings = [column_name(cell) for cell in header.cells]
    if missing := [name for name in picked if column_name(name) not in headings]:
        raise refuse(
            f"The header on line {header.number} has no column {missing[0]!r:.80}. Give --columns "
            f"some of these: {', '.join(header.cells):.1000}."
        )
    title, *others = (headings.index(column_name(name)) for name in picked)
    return title, others


def _places(header: Row, names: Sequence[str], columns: Collection[str]) -> tuple[int, list[int]]:
    """The titles are in the one column that the table lacks, or else in its own Title."""
    named = [place for place, name in enumerate(names) if name]
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise unclear(header.number, f"names the column {twice[0]!r:.80} twice. Name it once.")
    titles = [p for t in TITLE_HEADINGS for p in named if column_name(names[p]) == t.lower()]
    strangers = [place for place in named if names[place] not in columns]
    fitting = [place for place in (*titles, *named[:1]) if place in strangers]
    title = next(iter([*fitting, *titles]), None if names[0] else 0)
    if title is None and len(strangers) == 1 and len(named) > len(columns):
        title = strangers[0]  # No column is missing, so this is none of them misspelt.
    strangers = [place for place in strangers if place != title]
    if strangers or title is None:
        lacked = ", ".join(f"{names[place]!r:.80}" for place in strangers[:20])
        problem = f"has columns that the table lacks: {lacked}" if lacked else "has no Title"
        raise refuse(
            f"The header on line {header.number} {problem}. The table has: "
            f"{', '.join(columns):.1500}. A header names the titles' column, and then some of "
            "those. To take only some of the file's, give --columns, as in --columns Title,Year."
        )
    return title, [place for place in named if names[place] in columns]
