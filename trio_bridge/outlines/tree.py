"""An outline as a tree of lines, and the way through any such tree."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Protocol, Self, TypeVar

from attrs import Factory, define, field, frozen

_LINK = re.compile(r"(?<!#)\[\[([^\[\]]+)\]\]")


@define(eq=False)
class OutlineLine:
    """One note to be. `number` is its line in the text, and `heading` its count of `#`."""

    number: int
    text: str
    heading: int = 0
    children: "list[OutlineLine]" = Factory(list)
    last: int = 0  # Its last line in the text, if it runs over several.
    file: str = ""  # In a folder, the path of the file that `number` counts in.
    guid: str | None = None  # Anki's, which stays the same from one export to the next.
    is_document: bool = False
    # For each `[[title]]` in the text that means a document of this same import, that document.
    links: "dict[str, OutlineLine]" = field(factory=dict, repr=False)

    @property
    def place(self) -> str:
        """Where to find it, for a message that goes on from "Line"."""
        return f"{self.number} of {self.file}" if self.file else str(self.number)

    @property
    def markdown(self) -> str:
        """With a bullet of ours, since the importer takes one off and the text may begin so."""
        return f"- {'#' * self.heading} {self.text}" if self.heading else f"- {self.text}"

    def relink(self, text: str, spell: "Callable[[OutlineLine], str]") -> str:
        """Some of its text, with each of its `links` as `spell` writes one to that document."""

        def rename(found: re.Match[str]) -> str:
            return spell(self.links[found[1]]) if found[1] in self.links else found[0]

        return _LINK.sub(rename, text) if self.links else text


@frozen
class Outline:
    lines: list[OutlineLine]
    front_matter: int = 0  # How many lines of it were passed over.
    remarks: tuple[str, ...] = ()  # Sentences for the user, such as on what was left out.
    format: str = "outline"
    file_formats: dict[str, str] = Factory(dict)  # In a folder, by each file's path.
    # The same text in the `outline` format, as it may have been imported before.
    line_by_line: "Outline | None" = None

    @cached_property
    def count(self) -> int:
        return sum(1 for _ in walk(self.lines))

    def format_of(self, line: OutlineLine) -> str:
        return self.file_formats.get(line.file, self.format)


class _Branching(Protocol):
    @property
    def children(self) -> Sequence[Self]: ...


Node = TypeVar("Node", bound=_Branching)


def walk(
    tops: Sequence[Node], enter: Callable[[Node], bool] | None = None
) -> Iterator[tuple[int, Node]]:
    """Each line or note of a tree in document order, with its level from 0.

    `enter` is asked after each has been given, whether to go on to its children.
    """
    stack = [(0, node) for node in reversed(tops)]
    while stack:
        level, node = stack.pop()
        yield level, node
        if enter is None or enter(node):
            stack.extend((level + 1, child) for child in reversed(node.children))
