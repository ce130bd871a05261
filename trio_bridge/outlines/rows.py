"""Reads separated values into rows of cells, with no thought of what they stand for."""

import csv
import html
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from attrs import frozen

from trio_bridge.outlines.reading import unclear

# The rarer one is in a sentence, the sooner it wins a tie.
SEPARATORS = "\t|;,"
_SAMPLE_ROWS = 200
_SAMPLE_CHARACTERS = 100_000
_EXCELS_LINE = re.compile(r'\A\s*"?sep=([^\r\n"])"?[\t,;| ]*(?=[\r\n])', re.IGNORECASE)


@frozen
class Row:
    number: int
    last: int
    cells: list[str]  # Stripped, and without the empty ones at the end.


def read_rows(text: str, separator: str = "", comments: bool = False) -> tuple[str, list[Row]]:
    """The separator, and the rows that hold anything. Raises `CallError` for an unclosed quote.

    With `comments`, a line that begins with `#` is passed over.
    """
    if named := _EXCELS_LINE.match(text):
        separator = separator or named[1]
        text = text[: named.end() - len(named[0].lstrip())] + text[named.end() :]
    separator = separator or find_separator(text, comments)
    rows = []
    for row, closed in _rows(text, separator, comments):
        if not closed:
            raise unclear(
                row.number,
                'opens a quote (") that is not closed at the end of its field. Close it, and '
                'write a quote within a quoted field twice ("").',
            )
        rows.append(row)
    # A chat gives its tables in a code fence.
    if len(rows) > 1 and rows[0].cells[0].startswith("```") and rows[-1].cells == ["```"]:
        return separator, rows[1:-1]
    return separator, rows


def usual_width(rows: list[Row]) -> int:
    """The commonest count of cells, of those above one."""
    counts = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return min(counts, key=lambda width: (-counts[width], width), default=1)


def find_separator(text: str, comments: bool = False) -> str:
    """The one that parts the most rows, and parts them most evenly."""
    # An entity's semicolon parts nothing.
    sample = re.sub(r"&#?\w+;", _without_semicolon, text[:_SAMPLE_CHARACTERS])

    def fitness(separator: str) -> tuple[float, bool]:
        found = list(islice(_rows(sample, separator, comments), _SAMPLE_ROWS))
        parted = [row for row, closed in found if closed and len(row.cells) > 1]
        width = usual_width(parted)
        # No sentence holds a tab, so it need not be even.
        even = sum(separator == "\t" or len(row.cells) == width for row in parted)
        punctuates = 2 * sample.count(f"{separator} ") > sample.count(separator)
        share = (2 * len(parted) + even) / (3 * len(found) or 1)
        return share, not (punctuates and separator in ",;")

    return max((mark for mark in SEPARATORS if mark in sample), key=fitness, default="\t")


def _without_semicolon(found: re.Match[str]) -> str:
    return found[0] if html.unescape(found[0]) == found[0] else "&"


def _rows(text: str, separator: str, comments: bool) -> Iterator[tuple[Row, bool]]:
    """Each row, and whether its quotes are closed."""
    lines = io.StringIO(text, newline=None).readlines()
    index = 0
    while index < len(lines):
        line, length, closed = lines[index], 1, True
        if comments and line.startswith("#"):
            cells = []
        elif '"' not in line:
            cells = line.split(separator)
        else:
            rest = map(lines.__getitem__, range(index, len(lines)))
            reader = csv.reader(
                rest, delimiter=separator, strict=True, skipinitialspace=separator != " "
            )
            try:
                cells, length = next(reader), reader.line_num
            except csv.Error:
                cells, closed = _typed_by_hand(line, separator)
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Row(index + 1, index + length, cells), closed
        index += length


def _typed_by_hand(line: str, separator: str) -> tuple[list[str], bool]:
    """Cells that are not CSV's but are plain enough, such as `"Hamlet" is by` or `"a, b" `."""
    mark = re.escape(separator)
    cell = re.compile(rf'{mark}(?: *+"((?:[^"]|"")*+)" *+(?={mark}|$)|([^{mark}]*+))')
    found = cell.findall(f"{separator}{line}".rstrip("\n"))
    closed = not any(plain.lstrip()[:1] == '"' and plain.count('"') % 2 for _, plain in found)
    return [plain or quoted.replace('""', '"') for quoted, plain in found], closed
