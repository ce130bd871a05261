"""A whole line as what RemNote stores of a note, and back."""

from collections.abc import Callable, Mapping
from typing import Literal

from attrs import evolve, frozen

from trio_bridge.outlines import card_syntax, span_spelling, spans, spelling
from trio_bridge.outlines.escapes import JOINT
from trio_bridge.outlines.spans import Span
from trio_bridge.remnote.bundled.records import CONCEPT, DESCRIPTOR
from trio_bridge.remnote.bundled.rich_text import RichText, Titles, spans_of
from trio_bridge.remnote.bundled.rich_text_edits import NO_TITLES, from_spans

# How a card's children answer it. In all three, each child is a multi-line item.
Answer = Literal["lines", "list", "choices"]
# The powerup on each item of a list. That it is all that `setIsListItem` sets is a guess.
LIST_ITEM = "i"
# The powerup on a question with choices. That the first choice is then the right one is a guess.
MULTIPLE_CHOICE = "mc"

# Each mark's note type, direction and answer. Of two that mean the same, the first is written.
_MARKS: Mapping[str, tuple[int | None, str, Answer | None]] = {
    ">>": (None, "forward", None),
    "<<": (None, "backward", None),
    "<>": (None, "both", None),
    ">-": (None, "none", None),
    "==": (None, "forward", None),
    "><": (None, "both", None),
    "::": (CONCEPT, "both", None),
    ":>": (CONCEPT, "forward", None),
    ":<": (CONCEPT, "backward", None),
    ":-": (CONCEPT, "none", None),
    ";;": (DESCRIPTOR, "forward", None),
    ">>>": (None, "forward", "lines"),
    "<<<": (None, "backward", "lines"),
    "<><": (None, "both", "lines"),
    ">>1.": (None, "forward", "list"),
    ">>A)": (None, "forward", "choices"),
}
_SMALLEST_HEADING = 3


@frozen
class Stored:
    front: RichText
    back: RichText | None = None
    type: int | None = None
    direction: str | None = None  # As RemNote names it. None for a note that has no card mark.
    answer: Answer | None = None
    heading: str | None = None  # H1 to H3.
    tags: tuple[str, ...] = ()  # Their names.


def stored(
    line: str,
    ids: Mapping[str, str],
    new_id: Callable[[], str],
    old: Stored | None = None,
    titles: Titles = NO_TITLES,
) -> Stored:
    """`line` has no bullet. `ids` and `titles` are as for `rich_text`."""
    old = old or Stored([])
    line, heading = line.strip(), None
    if hashes := card_syntax.HEADING_MARK.match(line):
        line, heading = line[hashes.end() :], f"H{min(hashes[0].count('#'), _SMALLEST_HEADING)}"
    card = card_syntax.split_card(line)
    front, back = spans.read(card.front), spans.read(card.back)
    tags = tuple(dict.fromkeys(span.text for span in front + back if span.kind == "tag"))
    note = Stored(from_spans(_untagged(front), ids, new_id, old.front, titles), None)
    # A mark cannot say everything, so one that has not changed leaves the card's kind alone.
    if card.mark == _mark(old):
        note = evolve(old, front=note.front)
    elif card.mark:
        note = Stored(note.front, None, *_MARKS[card.mark])
    if card.mark and (_untagged(back) or not note.answer):
        note = evolve(note, back=from_spans(_untagged(back), ids, new_id, old.back or [], titles))
    elif card.mark:
        note = evolve(note, back=None)
    return evolve(note, heading=heading, tags=tags)


def line_of(note: Stored, titles: Titles) -> str:
    """Without a bullet. `titles` are plain."""
    sides, mark = [spans_of(note.front, titles), spans_of(note.back or [], titles)], _mark(note)
    for strict in (False, True):
        front, back = (span_spelling.side(side, strict=strict) for side in sides)
        line = f"{front or JOINT} {mark} {back}".rstrip() if mark else front
        # A dollar sign on each side could make a formula of the mark.
        if "$" not in front or card_syntax.split_card(line).front == front:
            break
    hashes = "#" * int(note.heading[1]) if note.heading in ("H1", "H2", "H3") and line else ""
    parts = [hashes, spelling.finished(line), *map(spelling.tag, note.tags)]
    return " ".join(filter(None, parts))


def _untagged(side: list[Span]) -> list[Span]:
    """A tag goes on the note, and takes the space before it along."""
    kept: list[Span] = []
    for span in side:
        if span.kind != "tag":
            kept.append(span)
        elif kept and kept[-1].kind == "text":
            kept[-1] = evolve(kept[-1], text=kept[-1].text.rstrip())
    return spans.stripped(spans.merged(kept))


def _mark(note: Stored) -> str:
    """The nearest mark. Which way a card is asked matters more than its note's type."""
    if not (note.answer or note.back):
        return ""
    direction = note.direction or "forward"

    def fit(mark: str) -> tuple[bool, ...]:
        kind, way, answer = _MARKS[mark]
        return (
            bool(answer) == bool(note.answer),
            way == direction,
            answer == note.answer,
            kind == note.type,
        )

    return max(_MARKS, key=fit)
