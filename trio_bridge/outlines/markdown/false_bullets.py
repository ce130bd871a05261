"""Gives back the sign or the number that only looks like a bullet, since a wrap put it first."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from trio_bridge.outlines.markdown.rows import Kind, Row, is_card_like
from trio_bridge.outlines.spans import CARD_MARK, masked

_MARKER = re.compile(r"[\s>]*+((?P<number>[0-9]{1,9})[.)]|\S)")
_OPEN_FORMULA = re.compile(r"(?<![\w\\$])\$(?![\s$])[^$]*+$|\\\((?:[^\\]|\\[^()])*+$")
# Without one of TeX's signs, a word or a first digit shows a variable of the shell, or money.
_TEX = re.compile(r"\\[A-Za-z(]|\^")
_NO_FORMULA = re.compile(r"^\$[0-9]|[^\W\d]{3}")
_FORMULA_LINES = 4
_BROKEN_OFF = re.compile(r".{47}[\w,]$")


def with_whole_formulas(rows: list[Row], lines: Sequence[str]) -> list[Row]:
    """Joins the rows of a formula within a sentence, as in `$a^2` above `- 2ab + b^2$`."""
    kept: list[Row] = []
    index = 0
    while index < len(rows):
        kept.append(row := rows[index])
        index += 1
        if "$" not in row.text and "\\(" not in row.text:
            continue
        parts = [row.text]
        while rest := _rest_of_formula([row, *rows[index : index + _FORMULA_LINES]], lines):
            parts += rest
            index += len(rest)
            row.last = rows[index - 1].last
        row.text = " ".join(parts)
    return kept


def restore_numbers(rows: list[Row], lines: Sequence[str]) -> None:
    """A number that no list counts to or from, under a long line that breaks off, is text."""
    numbered = [
        (above, row, int(found["number"]))
        for above, row in pairwise([*rows[:1], *rows])
        if row.bullet and (found := _MARKER.match(lines[row.number - 1])) and found["number"]
    ]
    numbers = {(row.indent, number) for _, row, number in numbered}
    in_list = {row for _, row, _ in numbered}
    for above, row, number in numbered:
        is_counted = number < 2 or {(row.indent, number - 1), (row.indent, number + 1)} & numbers
        if is_counted or above in in_list or is_card_like(row.text) or not _goes_on(above, row):
            continue
        if _BROKEN_OFF.search(lines[above.last - 1][-100:]):
            row.text, row.bullet = _as_written(row, lines), 0


def _rest_of_formula(rows: list[Row], lines: Sequence[str]) -> list[str]:
    """The texts that close what the first row leaves open."""
    last_line = lines[rows[0].last - 1]
    if not (opened := _OPEN_FORMULA.search(masked(last_line))):
        return []
    start = last_line[opened.start() :].rstrip()
    closer = "$" if start[0] == "$" else "\\)"
    rest = []
    for text in _following(rows, lines):
        rest.append(text)
        if closer in text:
            whole = " ".join([start, *rest])
            formula = whole[: whole.find(closer, len(start))]
            is_closed = closer != "$" or masked(whole)[0] != "$"
            is_tex = _TEX.search(formula) or not _NO_FORMULA.search(formula)
            return rest if is_closed and is_tex and not CARD_MARK.search(formula) else []
    return []


def _following(rows: list[Row], lines: Sequence[str]) -> Iterator[str]:
    for above, row in pairwise(rows):
        if not _goes_on(above, row):
            return
        yield _as_written(row, lines)


def _goes_on(above: Row, row: Row) -> bool:
    are_text = all(each.kind is Kind.TEXT and not each.heading for each in (above, row))
    return are_text and above.last + 1 == row.number and row.quotes in (0, above.quotes)


def _as_written(row: Row, lines: Sequence[str]) -> str:
    marker = _MARKER.match(lines[row.number - 1]) if row.bullet else None
    return f"{marker[1]} {row.text}".rstrip() if marker else row.text
