"""Hangs each row under the last heading, and under the last row with less indent."""

import math
from collections.abc import Iterable

from attrs import frozen

from trio_bridge.outlines.markdown.rows import Row
from trio_bridge.outlines.tree import OutlineLine, walk


@frozen
class _Open:
    line: OutlineLine
    floor: float  # The least indent of what it holds.
    rank: int | None  # A heading's size, or 0 for what may hold any heading. None in a list.


def nested(rows: Iterable[Row]) -> list[OutlineLine]:
    root = OutlineLine(0, "")
    path = [_Open(root, 0, 0)]
    for row in rows:
        if not (row.text or row.bullet or row.below):
            continue  # All of it was hidden.
        line = OutlineLine(row.number, row.text, row.heading, row.below, row.last)
        while path[-1].floor > row.indent:
            path.pop()
        holds = row.holds_what_follows and path[-1].rank is not None
        rank = row.heading or 7
        while holds and (path[-1].rank or 0) >= rank:
            path.pop()
        path[-1].line.children.append(line)
        if holds:
            path.append(_Open(line, path[-1].floor, rank))
        else:
            floor = math.inf if row.is_leaf else row.indent + 1
            path.append(_Open(line, floor, 0 if row.is_title else None))
    # An empty bullet is kept only to hold its children.
    for _, line in reversed(list(walk([root]))):
        line.children = [child for child in line.children if child.text or child.children]
    return root.children
