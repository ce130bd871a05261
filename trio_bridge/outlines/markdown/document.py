"""The `markdown` format, whose steps each dialect adds to.

lines -> blocks -> rows -> wrapped rows joined -> spelled -> cards found -> a tree
"""

import re
from collections.abc import Iterator, Mapping

from attrs import evolve
from markdown_it.utils import EnvType

from trio_bridge.outlines import spelling
from trio_bridge.outlines.escapes import LINE_BREAK
from trio_bridge.outlines.fields import read_field
from trio_bridge.outlines.markdown import marks
from trio_bridge.outlines.markdown.block_rules import block_parser
from trio_bridge.outlines.markdown.front_matter import front_matter
from trio_bridge.outlines.markdown.held import Held
from trio_bridge.outlines.markdown.inline import Form, Inline, code_lines
from trio_bridge.outlines.markdown.links import Links
from trio_bridge.outlines.markdown.nesting import nested
from trio_bridge.outlines.markdown.open_spans import FENCE, SPANS, Span
from trio_bridge.outlines.markdown.rows import Kind, Row, rows_of
from trio_bridge.outlines.markdown.tables import table_rows
from trio_bridge.outlines.markdown.wrapping import unwrapped
from trio_bridge.outlines.outline import lines_of
from trio_bridge.outlines.reading import Source, too_long
from trio_bridge.outlines.spans import card_mark
from trio_bridge.outlines.tree import Outline

# A card may take four lines, and an empty one.
MAX_MARKDOWN_LINES = 120_000

# The mark for a card whose children are its answer.
MULTILINE = {">>": ">>>", "<<": "<<<", "<>": "<><", "::": "<><"}
# One word between the underscores is as likely a name, as in __init__ and __FILE__.
_BOLD = re.compile(r"(?<![^\s(])__(?![\s_]|[a-z]+__|[A-Z]+__)([^_*]++)(?<!\s)__(?!\w)")
# Text from a web page has no-break spaces, after which markdown-it sees no heading or bullet.
_WEB_MARGIN = re.compile(r"^[\xa0 \t>]*+(?:(?:#{1,6}|[-*+]|[0-9]{1,9}[.)])\xa0++)?")
_FOOTNOTE = re.compile(r"\[\^([^\s\[\]]+)\](:?)")


def read(source: Source) -> Outline:
    document = Document(source)
    if marks.has_arrow_cards(source.text):
        document.remarks.append(
            "Some lines hold an arrow, or >> or ;; with no spaces, which was read as text. In "
            "RemNote's exports it makes a card: for those, give format: remnote (in a shell, "
            "--format remnote)."
        )
    return document.read()


class Document:
    """The reading of one file."""

    spans: tuple[Span, ...] = (FENCE, *SPANS)
    has_fences = True  # Those of CommonMark, on lines of their own.
    has_folders = False

    def __init__(self, source: Source) -> None:
        self.lines = [*map(_with_plain_margin, lines_of(source.text))]
        if len(self.lines) > MAX_MARKDOWN_LINES:
            raise too_long(f"{MAX_MARKDOWN_LINES:,} lines")
        self.settings = self.find_settings()
        self.remarks: list[str] = []
        self.held = Held()
        self._env: EnvType = {}
        self.links = Links(source, self.has_folders)
        self.inline = Inline(self.held, self.links, self.forms(), self._env)

    def find_settings(self) -> list[str]:
        """The first lines, if they are no notes."""
        return front_matter(self.lines)

    def forms(self) -> Mapping[str, Form]:
        return {}

    def joined(self, rows: list[Row]) -> list[Row]:
        """Makes each note one row, while the rows still hold Markdown."""
        return unwrapped(rows, self.lines)

    def with_cards(self, rows: list[Row]) -> list[Row]:
        """Reads the dialect's marks, once the rows are spelled and their data is held."""
        if marks.has_untagged_cards([row.text for row in rows]):
            self.remarks.append(
                "Lines with :: or a lone ? were read as text. If they are cards of Obsidian's "
                "Spaced Repetition plugin, add the tag #flashcards to the file."
            )
        return rows

    def read(self) -> Outline:
        body = "\n".join([""] * len(self.settings) + self.lines[len(self.settings) :]) + "\n"
        tokens = block_parser(self.spans, self.has_fences).parse(body, self._env)
        rows = self.joined(rows_of(tokens, self.lines))
        rows = self.with_cards(list(self._all_spelled(rows)))
        _number_footnotes(rows)
        for row in rows:
            row.text = _BOLD.sub(r"**\1**", row.text) if "__" in row.text else row.text
            self._release(row)
        if self.links.media:
            self.remarks.append(
                "Images and other attached files are not carried over. Words in brackets stand "
                "where each one was."
            )
        skipped = len(self.settings) - next(
            (i for i, line in enumerate(self.settings) if line.strip()), 0
        )
        return Outline(nested(rows), skipped, tuple(self.remarks))

    def _all_spelled(self, rows: list[Row]) -> Iterator[Row]:
        for row in rows:
            for index, part in enumerate(self._spelled(row)):
                part.follows_gap = row.follows_gap and not index
                yield part

    def _spelled(self, row: Row) -> Iterator[Row]:
        hold = self.held.hold
        match row.kind:
            case Kind.TEXT:
                row.text = self.inline.spelled(row.text, row.number)
                yield row
            case Kind.FORMULA:
                row.text = hold(spelling.formula(row.text, block=True))
                yield row
            case Kind.TABLE:
                yield from table_rows(row, self.inline.spelled, self.held)
            case Kind.HTML:
                field = read_field(row.text)
                self.links.media += len(field.media)
                if heading := re.match(r"\s*<h([1-6])", row.text):
                    row.heading, row.holds_what_follows = int(heading[1]), not row.bullet
                items = field.items or [(0, text) for text in field.text.split(LINE_BREAK)]
                top = row.indent - min(depth for depth, _ in items)
                for depth, text in items:
                    yield evolve(row, indent=top + depth, text=hold(text), below=[])
            case Kind.CODE:
                for line in code_lines(row.text, row.number):
                    at = line.number
                    yield evolve(row, number=at, last=at, text=hold(line.text), below=[])

    def _release(self, row: Row) -> None:
        """Code amid a line goes under it, but for a question's, which must show with the rest."""
        if "\0" not in row.text:
            return
        found = card_mark(row.text)
        front = row.text[: found.end()] if found else ""
        rest, code = self.held.without_code(row.text[len(front) :])
        if not rest and len(code) == 1:
            rest = code.pop().text
        elif found and not rest and code:
            front = front[: found.start()] + MULTILINE.get(found[0], ">>>")
        row.below[:0] = code
        row.text = spelling.finished(self.held.released(f"{front} {rest}".strip()))


def _with_plain_margin(line: str) -> str:
    if "\xa0" not in line:
        return line
    return _WEB_MARGIN.sub(lambda found: found[0].replace("\xa0", " "), line)


def _number_footnotes(rows: list[Row]) -> None:
    """`[^1]` becomes `[1]` if the file has such a footnote. Otherwise it may be a pattern."""
    marked = [row for row in rows if "[^" in row.text]
    starts = (_FOOTNOTE.match(row.text) for row in marked)
    names = {found[1] for found in starts if found and found[2]}

    def numbered(found: re.Match[str]) -> str:
        return f"[{found[1]}]{found[2] if found.start() else ''}" if found[1] in names else found[0]

    for row in marked:
        row.text = _FOOTNOTE.sub(numbered, row.text)
