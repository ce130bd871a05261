"""A note's descendants as a flat list of lines, which is easy to cut and to render either way."""

import re
from collections.abc import Sequence

from attrs import evolve, frozen

from trio_bridge.outlines import card_syntax
from trio_bridge.outlines.tree import walk
from trio_bridge.remnote.models import ContentProperties, Item

# A pattern that starts with a literal is found ten times as fast as one that starts with ^.
_BULLET = re.compile(r"\n((?:  )*)- ")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")
# Everything that some reader takes for the end of a line.
LINE_BREAK = re.compile(r"\r\n|[\n\v\f\r\x1c-\x1e\x85\u2028\u2029]")

# A headline's mark shows the kind of card. These show its direction too.
_DIRECTED_MARKS = {
    (">>", "reverse"): "<<",
    (">>", "bidirectional"): "<>",
    ("::", "forward"): ":>",
    ("::", "reverse"): ":<",
}


@frozen
class NoteLine:
    """`note` is None when the line came from the plugin's Markdown, which has no ids."""

    level: int
    headline: str
    note: Item | None = None

    def markdown(self) -> str:
        # Only these end a line of Markdown.
        text = self.headline.replace("\r\n", "⏎").replace("\n", "⏎").replace("\r", "⏎")
        return f"{'  ' * self.level}- {text}\n"


def one_line(text: str) -> str:
    return LINE_BREAK.sub("⏎", text)


def has_false_bullets(item: Item) -> bool:
    """Whether its Markdown has more bullets than notes, since a note's own text holds some."""
    counts = item.content_properties
    bullets = len(_BULLET.findall(f"\n{item.content or ''}"))
    return counts is not None and 0 < counts.children_rendered < bullets


def lines_of(item: Item) -> list[NoteLine]:
    if not item.content:
        return [
            NoteLine(level, note.headline, note) for level, note in walk(item.content_structured)
        ]
    # Splitting at bullets, not at line ends, keeps a note of several lines whole.
    before, *parts = _BULLET.split("\n" + item.content.removesuffix("\n"))
    lines = [NoteLine(0, before[1:])] if before else []
    for indent, text in zip(parts[::2], parts[1::2], strict=True):
        lines.append(NoteLine(len(indent) // 2, text))
    return lines


def first_children(lines: Sequence[NoteLine], child_limit: int) -> list[NoteLine]:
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


def first_characters(lines: Sequence[NoteLine], max_length: int) -> Sequence[NoteLine]:
    """Keep the lines whose Markdown fits the length."""
    for index, line in enumerate(lines):
        max_length -= 2 * line.level + len(line.headline) + 3
        if max_length < 0:
            return lines[:index]
    return lines


def with_markdown(item: Item, lines: Sequence[NoteLine], total: int) -> Item:
    return evolve(
        item,
        content="".join(line.markdown() for line in lines),
        content_properties=ContentProperties(len(lines), total, len(lines) < total),
        content_structured=(),
    )


def with_structure(item: Item, lines: Sequence[NoteLine]) -> Item:
    # Going backwards, a note's children are all known by the time it is reached.
    below: dict[int, list[Item]] = {}
    for line in reversed(lines):
        if line.note is not None:
            children = tuple(reversed(below.pop(line.level + 1, [])))
            below.setdefault(line.level, []).append(evolve(line.note, children=children))
    top = tuple(reversed(below.get(0, [])))
    return evolve(item, content=None, content_properties=None, content_structured=top)


def line_of(note: Item) -> str:
    """The line that would make this note again, as far as a read shows it."""
    if note.line is not None:
        return note.line
    if not note.back:
        return note.title
    mark = note.headline[len(note.title) + 1 :][:2]
    mark = _DIRECTED_MARKS.get((mark, note.card_direction or ""), mark)
    return f"{note.title} {mark} {note.back}"


def exported(note: Item) -> str:
    """Its line, less whatever an import would refuse. A blank note's is empty."""
    line = _CONTROL.sub("\ufffd", LINE_BREAK.sub(" ", line_of(note))).strip()
    line = line.replace("[[id:", "[ [id:")
    if not card_syntax.tidy(line):
        return ""
    # In backticks, marks that would leave nothing of the note stay text.
    return f"`{line}`" if card_syntax.is_blank(line) else line


def sides_of(note: Item) -> tuple[str, str]:
    """Its front and back. A title cannot tell a mark from the same characters as plain text."""
    if note.line is None or "⌜" not in note.line:
        return note.title, note.back
    card = card_syntax.split_card(card_syntax.without_block_marks(f"- {note.line}"))
    return card.front, card.back


def key_of_note(note: Item) -> tuple[str, str]:
    front, back = sides_of(note)
    return card_syntax.bare(front), card_syntax.bare(back)
