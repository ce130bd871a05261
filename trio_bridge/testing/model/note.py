"""One note, and the rich text that it holds."""

import math
from collections.abc import Callable, Iterator, Mapping

import attrs

from .javascript import Json


@attrs.frozen
class Styled:
    text: str
    bold: bool = False
    italic: bool = False
    code: bool = False
    url: str | None = None
    #: RemNote's own element as JSON, where it says more: a cloze, a colour, a formula, an image.
    element: str | None = attrs.field(default=None, repr=False)

    @property
    def markdown(self) -> str:
        marks = "`" * self.code + "*" * (2 * self.bold + self.italic)
        text = marks[::-1] + self.text + marks
        return f"[{text}]({self.url})" if self.url else text


@attrs.frozen
class Reference:
    target: str
    #: As `Styled.element`.
    element: str | None = attrs.field(default=None, repr=False)


Piece = str | Styled | Reference
RichText = tuple[Piece, ...]

CARD_MARKS = {"concept": "::", "descriptor": ";;"}


@attrs.define(eq=False)
class Note:
    """A bullet. Change its text, place and tags through its `KnowledgeBase`, which indexes them."""

    id: str
    parent: str | None = None
    front_text: RichText = ()
    back_text: RichText | None = None
    direction: str | None = None
    type: str | None = None
    document: bool = False
    daily: str | None = None
    tags: list[str] = attrs.Factory(list)
    aliases: list[str] = attrs.Factory(list)
    metadata_row: bool = False
    property_type: str | None = None
    values: dict[str, RichText] = attrs.Factory(dict)
    #: "H1" to "H3".
    font_size: str | None = None
    #: Whether it is a line of the answer to its parent's multi-line card.
    card_item: bool = False
    practice: bool = True
    #: The settings of each built-in powerup that no field above stands for, by RemNote's codes.
    powerups: dict[str, dict[str, RichText]] = attrs.Factory(dict)
    #: Each card's history as RemNote gives it, by the card's type: "f", "b" or a cloze's id.
    reviews: dict[str, list[Json]] = attrs.Factory(dict)

    #: Its place in creation order.
    serial: int = attrs.field(default=0, repr=False)
    #: When the plugin made it, which decides when search finds it.
    created_at: float = attrs.field(default=-math.inf, repr=False)
    #: The front text without formatting or references: what look-ups by name go by.
    name: str = attrs.field(default="", repr=False)
    #: The notes that its references point into.
    neighbours: Mapping[str, "Note"] = attrs.field(factory=dict, repr=False)

    @property
    def title(self) -> str:
        """The front as plain text, with each reference read as its note's title."""
        return flatten(self.front_text, self.neighbours, _unstyled)

    @property
    def back(self) -> str | None:
        """A card's back as plain text."""
        if self.back_text is None:
            return None
        return flatten(self.back_text, self.neighbours, _unstyled)


def _unstyled(piece: Styled) -> str:
    return piece.text


def without_references(text: RichText) -> str:
    return "".join(
        [p if isinstance(p, str) else p.text for p in text if not isinstance(p, Reference)]
    )


def flatten(
    text: RichText,
    notes: Mapping[str, Note],
    style: Callable[[Styled], str],
    brackets: tuple[str, str] = ("", ""),
) -> str:
    """Rich text as one string, following references to any depth."""
    if len(text) == 1 and isinstance(text[0], str):
        return text[0]
    parts = []
    # What is left of each text on the way here, by the id of the note that holds it.
    path: dict[str | None, Iterator[Piece]] = {None: iter(text)}
    while path:
        piece = next(next(reversed(path.values())), None)
        if piece is None:
            path.popitem()
            parts.append(brackets[1] if path else "")
        elif isinstance(piece, str):
            parts.append(piece)
        elif isinstance(piece, Styled):
            parts.append(style(piece))
        elif piece.target in path:
            parts.append("[circular reference]")
        elif piece.target not in notes:
            parts.append("[deleted reference]")
        else:
            parts.append(brackets[0])
            path[piece.target] = iter(notes[piece.target].front_text)
    return "".join(parts)
