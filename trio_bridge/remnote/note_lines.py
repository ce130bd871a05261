"""A note's descendants as a flat list of lines, which is easy to cut and to render either way."""

import re
from collections.abc import Sequence

from attrs import evolve, frozen

from trio_bridge.remnote.models import ContentProperties, Item, walk

# A pattern that starts with a literal is found ten times as fast as one that starts with ^.
_BULLET = re.compile(r"\n((?:  )*)- ")


@frozen
class Line:
    """`note` is None when the line came from the plugin's Markdown, which has no ids."""

    level: int
    headline: str
    note: Item | None = None

    def markdown(self) -> str:
        return f"{'  ' * self.level}- {self.headline}\n"


def lines_of(item: Item) -> list[Line]:
    if not item.content:
        return [Line(level, note.headline, note) for level, note in walk(item.content_structured)]
    # Splitting at bullets, not at line ends, keeps a note of several lines whole.
    before, *parts = _BULLET.split("\n" + item.content.removesuffix("\n"))
    lines = [Line(0, before[1:])] if before else []
    for indent, text in zip(parts[::2], parts[1::2], strict=True):
        lines.append(Line(len(indent) // 2, text))
    return lines


def first_children(lines: Sequence[Line], child_limit: int) -> list[Line]:
    """Keep only each note's first children, and what lies under those."""
    if len(lines) <= child_limit:
        return list(lines)
    kept = []
    counts: list[int] = []  # At each level, the siblings seen so far.
    for line in lines:
        counts = counts[: line.level + 1] + [0] * (line.level + 1 - len(counts))
        counts[line.level] += 1
        if max(counts) <= child_limit:
            kept.append(line)
    return kept


def first_characters(lines: Sequence[Line], max_length: int) -> Sequence[Line]:
    """Keep the lines whose Markdown fits the length."""
    for index, line in enumerate(lines):
        max_length -= 2 * line.level + len(line.headline) + 3
        if max_length < 0:
            return lines[:index]
    return lines


def with_markdown(item: Item, lines: Sequence[Line], total: int) -> Item:
    return evolve(
        item,
        content="".join(line.markdown() for line in lines),
        content_properties=ContentProperties(len(lines), total, len(lines) < total),
        content_structured=(),
    )


def with_structure(item: Item, lines: Sequence[Line]) -> Item:
    # Going backwards, a note's children are all known by the time it is reached.
    below: dict[int, list[Item]] = {}
    for line in reversed(lines):
        if line.note is not None:
            children = tuple(reversed(below.pop(line.level + 1, [])))
            below.setdefault(line.level, []).append(evolve(line.note, children=children))
    top = tuple(reversed(below.get(0, [])))
    return evolve(item, content=None, content_properties=None, content_structured=top)
