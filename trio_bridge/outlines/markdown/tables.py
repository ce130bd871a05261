"""A table of questions and answers is a deck. Any other gives a note a row."""

import re
from collections.abc import Callable, Iterator
from itertools import zip_longest

from attrs import evolve

from trio_bridge.outlines.markdown.held import Held
from trio_bridge.outlines.markdown.rows import Row
from trio_bridge.outlines.table import BACKS, FRONTS, column_name

_IN_CODE = re.compile(r"`[^`]+`")


def table_rows(table: Row, spelled: Callable[[str, int], str], held: Held) -> Iterator[Row]:
    def cells(line: str, number: int) -> list[str]:
        # A bar that is held, as in a formula or a link's alias, parts no cells.
        inner = spelled(_IN_CODE.sub(_unescaped, line.strip()), number).removeprefix("|")
        return [held.side(cell) for cell in inner.removesuffix("|").split("|")]

    def row(number: int, text: str, depth: int = 0) -> Row:
        indent = table.indent + depth
        return evolve(table, number=number, last=number, indent=indent, text=text, below=[])

    first, _, *body = table.text.split("\n")
    head = cells(first, table.number)
    names = [column_name(cell.strip("*_ ")) for cell in head]
    front = next((i for i, name in enumerate(names) if name in FRONTS), None)
    back = next((i for i, name in enumerate(names) if name in BACKS), None)
    if not body:
        yield row(table.number, _labelled([], head))
    for number, line in enumerate(body, table.number + 2):
        values = cells(line, number)
        values += [""] * (len(head) - len(values))
        if front is None or back is None or not (values[front] and values[back]):
            yield row(number, _labelled(head, values))
            continue
        yield row(number, held.card(values[front], ">>", values[back]))
        values[front] = values[back] = ""
        yield row(number, _labelled(head, values), 1)


def _labelled(head: list[str], values: list[str]) -> str:
    pairs = zip_longest(head, values, fillvalue="")
    return "; ".join(f"{name}: {value}" if name else value for name, value in pairs if value)


def _unescaped(code: re.Match[str]) -> str:
    return code[0].replace("\\|", "|")
