"""Says whether a note is exactly what a line would make, marks and formatting included."""

from collections.abc import Hashable

from trio_bridge.outlines import card_syntax, span_spelling, spans
from trio_bridge.outlines.tree import OutlineLine
from trio_bridge.remnote.jobs.importing.line_matching import Text
from trio_bridge.remnote.line_edits import split_heading
from trio_bridge.remnote.models import Item
from trio_bridge.remnote.note_lines import line_of

_SYNONYMS = {"==": ">>", "><": "<>"}
_SMALLEST_HEADING = 3


def source_of(line: OutlineLine, text: Text) -> str:
    """The line as a read would give it, with its heading mark."""
    return f"{'#' * line.heading} {text.written}".lstrip()


def text_of(source: str) -> Text:
    written = split_heading(source)[1]
    card = card_syntax.split_card(written)
    return Text.of_line(written, card.front, card.back)


def heading_of(source: str) -> int:
    return min(split_heading(source)[0].count("#"), _SMALLEST_HEADING)


def words_of(note: Item) -> str:
    """Its line, less the heading mark."""
    return split_heading(line_of(note))[1]


def same_words(one: str, other: str) -> bool:
    """Whether two lines make the same note, their headings and tags aside."""
    one, other = split_heading(one)[1], split_heading(other)[1]
    return one == other or _form(one) == _form(other)


def same_line(one: str, other: str) -> bool:
    return heading_of(one) == heading_of(other) and same_words(one, other)


def reads_as(note: Item, source: str) -> bool:
    """As far as the plugin shows, and the heading aside, which an import does not read."""
    if note.line is not None:
        return same_words(note.line, source)
    return text_of(source).reads_like(Text.of_note(note))


def _form(line: str) -> Hashable:
    card = card_syntax.split_card(line)
    front, back = (
        card_syntax.tidy(span_spelling.side([s for s in spans.read(side) if s.kind != "tag"]))
        for side in (card.front, card.back)
    )
    return front, _SYNONYMS.get(card.mark, card.mark), back
