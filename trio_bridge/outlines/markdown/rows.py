"""markdown-it's blocks as a flat list of rows, each with the indent that its author gave it."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from attrs import Factory, define
from markdown_it.token import Token

from trio_bridge.outlines import card_syntax
from trio_bridge.outlines.outline import BULLET, FIRST_YEAR, FRAME, RULE, UNDERLINE
from trio_bridge.outlines.tree import OutlineLine

_CALLOUT = re.compile(r"\[!([\w-]+)(?:\|[^\]]*)?\][+-]?\s*")
_LAYOUT = re.compile(
    r"(?:</?(?:div|center|section|figure|figcaption|aside|p|hr|br)(?:\s[^<>]*)?/?>\s*)+"
    r"|<!-{5,}>|\[TOC\]|\[\[(?:_TOC_|TOC|toc)\]\]|\\newpage|\\pagebreak"
)
# The callouts of Pandoc, Quarto and MyST, which a line of colons ends, and those of MkDocs.
_BOX = re.compile(
    r"(?P<mark>:{3,}+ *+|(?:!!!|\?\?\?\+?) ++(?=[a-z]++(?: \"|$)))"
    r"(?:\{(?:#\S++ )?\.?(?:callout-)?)?(?P<kind>[a-z][\w:-]*+)"
    r"(?:[^{}\"]*?title=\"(?P<named>[^\"]*+)\")?(?:[^{}]*+\})? *+(?P<title>.*)"
)
_BOX_END = re.compile(r"\s*+:{3,}+\s*")
_HEADING_ID = re.compile(r" \{(?:[#.][A-Za-z][\w.:# -]*+|-)\}$")
_TOGGLE = re.compile(r"(</?details(?:\s[^<>]*)?>|</?summary(?:\s[^<>]*)?>)")


class Kind(Enum):
    TEXT = auto()
    CODE = auto()
    FORMULA = auto()
    TABLE = auto()
    HTML = auto()


@define(eq=False)
class Row:
    """A note to be. Its text is Markdown, until `inline.py` has spelled it."""

    number: int
    last: int
    indent: int
    text: str
    kind: Kind = Kind.TEXT
    bullet: int = 0  # The width of its bullet, if it has one.
    quotes: int = 0
    follows_gap: bool = False  # An empty line or a rule is above it.
    heading: int = 0
    holds_what_follows: bool = False  # As a heading does, if it is in no list.
    is_title: bool = False  # Of a callout or a toggle.
    is_leaf: bool = False
    below: list[OutlineLine] = Factory(list)  # Children that come before those in later rows.

    @property
    def is_plain(self) -> bool:
        return self.kind is Kind.TEXT and not (self.bullet or self.heading or self.is_title)


def rows_of(tokens: Sequence[Token], lines: Sequence[str]) -> list[Row]:
    reader = _Rows(lines)
    for index, token in enumerate(tokens):
        reader.take(token, tokens[index - 1])
    return reader.rows


def is_card_like(text: str) -> bool:
    """Whether this is a card in any dialect, or hides what may be one's schedule."""
    return "::" in text or "<!--" in text or card_syntax.makes_card(text)


def _width(text: str) -> int:
    return len(text[: len(text) - len(text.lstrip())].expandtabs(4))


class _Rows:
    def __init__(self, lines: Sequence[str]) -> None:
        self.rows: list[Row] = []
        self._lines = lines
        self._margins: list[int] = []  # The indent of each open quote's content.
        self._item: Token | None = None  # A list item that has shown no content yet.
        self._opens_quote = False
        self._toggles: list[int] = []  # The indent of each open `<details>`, or box.
        self._last_box_end = max(
            (number for number, line in enumerate(lines) if _BOX_END.fullmatch(line)), default=0
        )
        self._frame: int | None = None  # The indent of a `<div>`, within which indents are style.
        self._in_summary = False
        self._highest_number = 0

    def take(self, token: Token, previous: Token) -> None:
        if token.type == "list_item_close" and self._item:
            self._add(self._item, "")
        elif token.type == "list_item_open":
            if self._item:
                self._add(self._item, "")
            self._item = token
        elif token.type == "blockquote_open":
            if self._item and self._item.map and token.map and self._item.map[0] < token.map[0]:
                self._add(self._item, "")
            self._margins.append(self._indent(token))
            self._opens_quote = True
        elif token.type == "blockquote_close":
            self._margins.pop()
        elif token.type == "line":
            self._add_line(token)
        elif token.type == "inline":
            row = self._add(token, _HEADING_ID.sub("", token.content))
            row.heading = len(previous.markup)
            row.holds_what_follows = not (row.bullet or row.quotes)
        elif token.type in ("fence", "code"):
            is_formula = token.info.strip() in ("math", "{math}")
            row = self._add(token, token.content)
            row.kind = Kind.FORMULA if is_formula else Kind.CODE
            row.number += token.type == "fence" and not is_formula
        elif token.type in ("table", "html"):
            self._add(token, token.content).kind = Kind[token.type.upper()]
        elif token.type == "hr":
            self._underline(token)

    def _indent(self, token: Token) -> int:
        assert token.map
        text = self._lines[token.map[0]].split(">", len(self._margins))[-1]
        if not self._margins:
            return _width(text)
        return self._margins[-1] + _width(text.removeprefix(" "))

    def _add(self, token: Token, text: str) -> Row:
        assert token.map
        item, self._item, self._opens_quote = self._item, None, False
        if item and item.map and item.map[0] < token.map[0]:
            self._item = item
            self._add(item, "")
            item = None
        start, end = token.map[0], token.map[0] + 1 if token is item else token.map[1]
        row = Row(start + 1, end, self._indent(token), text, quotes=len(self._margins))
        row.follows_gap = not self.rows or self.rows[-1].last < start
        if item or not self._lines[start - 1].strip():
            self._frame = None
        if self._frame is not None:
            row.indent = self._frame
        if self._toggles:
            row.indent = max(row.indent, self._toggles[-1]) + len(self._toggles)
        if item and self._is_counted(item.info):
            row.bullet = len(item.info) + 2
        elif item:
            row.text = f"{item.info}{item.markup} {text}"
        self.rows.append(row)
        return row

    def _is_counted(self, digits: str | None) -> bool:
        """Whether this is a list's number, or no number at all, and not a year."""
        number = int(digits or 0)
        if number >= max(FIRST_YEAR, self._highest_number + 2):
            return False
        self._highest_number = max(self._highest_number, number)
        return True

    def _add_line(self, token: Token) -> None:
        text = token.content.strip()
        if self._opens_quote and (callout := _CALLOUT.match(text)):
            title = self._add(token, text[callout.end() :] or callout[1].capitalize())
            title.is_title = True
            self._margins[-1] += 1
        elif text.startswith(("<details", "<summary")) or (self._toggles and _TOGGLE.search(text)):
            self._add_toggle(token, text)
        elif self._item:
            self._add(token, text)
        elif self._toggles and _BOX_END.fullmatch(text):
            self._toggles.pop()
        elif (box := _BOX.fullmatch(text)) and self._opens_box(token, box):
            name = box["title"].strip('"') or box["named"] or box["kind"].capitalize()
            self._add(token, name).is_title = True
            self._toggles += [self._indent(token)] * text.startswith(":")
        elif RULE.fullmatch(text) or FRAME.fullmatch(text) or _LAYOUT.fullmatch(text):
            self._underline(token)
            self._follow_frame(token, text)
        else:
            row = self._add_in_toggle(token, text)
            if (bullet := BULLET.match(text)) and self._is_counted(bullet["number"]):
                row.text, row.bullet = text[bullet.end() :], max(bullet.end(), 1)

    def _opens_box(self, token: Token, box: re.Match[str]) -> bool:
        assert token.map
        return not box["mark"].startswith(":") or token.map[0] < self._last_box_end

    def _follow_frame(self, token: Token, text: str) -> None:
        if text.startswith("</") and self._frame == self._indent(token):
            self._frame = None
        elif self._frame is None and re.match("<(?:div|center|figure|section)(?!.*</)", text):
            self._frame = self._indent(token)

    def _add_toggle(self, token: Token, text: str) -> None:
        if not (self._toggles or "</summary>" in text or _TOGGLE.fullmatch(text)) or (
            self._item and text == "<details>" and "summary" not in self._line_after(token)
        ):
            self._add(token, text)  # A note about the tag.
            return
        for part in _TOGGLE.split(text):
            if part.startswith("<details") and _TOGGLE.fullmatch(part):
                self._toggles.append(self._indent(token))
            elif part == "</details>":
                del self._toggles[-1:]
            elif _TOGGLE.fullmatch(part):
                self._in_summary = part.startswith("<summary")
            elif part.strip():
                self._add_in_toggle(token, part.strip())

    def _line_after(self, token: Token) -> str:
        assert token.map
        return "".join(self._lines[token.map[1] : token.map[1] + 1])

    def _add_in_toggle(self, token: Token, text: str) -> Row:
        row = self._add(token, text)
        if self._in_summary and self._toggles:
            row.indent, row.is_title = self._toggles[-1] + len(self._toggles) - 1, True
        return row

    def _underline(self, token: Token) -> None:
        """A rule is no note. Right under a plain line, it may make that a heading."""
        assert token.map
        text = self._lines[token.map[0]].lstrip("> \t").rstrip()
        if not (self.rows and UNDERLINE.fullmatch(text) and (row := self.rows[-1]).is_plain):
            return
        # People part their cards with rules, and do not leave an empty line first.
        is_card = is_card_like(row.text) or (self.rows[-2:][0].text in ("?", "??"))
        if (row.last, row.indent) == (token.map[0], self._indent(token)) and not is_card:
            row.heading, row.holds_what_follows = 1 if "=" in text else 2, not row.quotes
