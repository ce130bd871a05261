"""An outline as a tree of lines, and the way through any such tree."""

from collections.abc import Iterator, Sequence
from typing import Protocol, Self, TypeVar

from attrs import Factory, define, frozen


@define(eq=False)
class OutlineLine:
    """One note to be. `number` is its line in the text, and `heading` its count of `#`."""

    number: int
    text: str
    heading: int = 0
    children: "list[OutlineLine]" = Factory(list)

    @property
    def markdown(self) -> str:
        """With a bullet of ours, since the importer takes one off and the text may begin so."""
        return f"- {'#' * self.heading} {self.text}" if self.heading else f"- {self.text}"


@frozen
class Outline:
    lines: list[OutlineLine]
    count: int
    front_matter: int  # How many lines of it were passed over.


class _Branching(Protocol):
    @property
    def children(self) -> Sequence[Self]: ...


Node = TypeVar("Node", bound=_Branching)


def walk(tops: Sequence[Node]) -> Iterator[tuple[int, Node]]:
    """Each line or note of a tree in document order, with its level from 0."""
    stack = [(0, node) for node in reversed(tops)]
    while stack:
        level, node = stack.pop()
        yield level, node
        stack.extend((level + 1, child) for child in reversed(node.children))
