"""The `logseq` format: a bullet a block, with properties, `#card` and macros."""

import re
from collections.abc import Mapping

from trio_bridge.outlines import spelling
from trio_bridge.outlines.markdown import marks
from trio_bridge.outlines.markdown.document import Document
from trio_bridge.outlines.markdown.front_matter import page_properties
from trio_bridge.outlines.markdown.inline import Form
from trio_bridge.outlines.markdown.rows import Kind, Row
from trio_bridge.outlines.reading import Source, unclear
from trio_bridge.outlines.tree import Outline

_PROPERTY = re.compile(r"([\w.-]+)::(?: +|$)")
_ENVIRONMENT = re.compile(r"#\+(?:BEGIN|END)_\w+", re.IGNORECASE)
_CARD_TAG = re.compile(r"(?: |(?<![A-Za-z0-9/#]))#card(?![\w/-])", re.IGNORECASE)
_CLOZE = re.compile(r"\{\{(?:cloze|c[0-9])\s((?:[^{}]|\{[^{}]*\})++)\}\}")
_BLOCK_REFERENCE = re.compile(r"\(\(([0-9a-f-]{36})\)\)")
_HIGHLIGHT = re.compile(r"(\^\^|==)(?![\s=^])((?:(?!\1).)++)(?<!\s)\1")
_MACROS = "query|cards|function|renderer|namespace|video|youtube|youtube-timestamp|vimeo|tweet"
# A longer block is not copied to where it is referred to, which keeps the result small.
_LONGEST_QUOTE = 1000


def read(source: Source) -> Outline:
    return _Page(source).read()


class _Page(Document):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._blocks: dict[str, Row] = {}  # By the id with which other blocks refer to them.

    def find_settings(self) -> list[str]:
        return super().find_settings() or page_properties(self.lines)

    def forms(self) -> Mapping[str, Form]:
        return {
            "card": (r"#?\[\[card\]\]", lambda found: " #card "),
            "size": (r"\{:(?:height|width) [^{}]*\}", lambda found: ""),
            "embed": (r"\{\{embed (?P<text>[^{}]+)\}\}", self._embed),
            "macro": (rf"\{{\{{(?P<text>(?:{_MACROS})\b[^{{}}]*)\}}\}}", self._macro),
        }

    def _embed(self, found: re.Match[str]) -> str:
        if not (target := found["text"].strip()).startswith("[["):
            return target
        return self.held.hold(self.links.wikilink(target.strip("[]"), is_embed=True))

    def _macro(self, found: re.Match[str]) -> str:
        return self.held.hold(spelling.code(found["text"]))

    def joined(self, rows: list[Row]) -> list[Row]:
        kept: list[Row] = []
        block = logbook = None
        for row in rows:
            # A heading is a block with no bullet, and holds only what is indented under it.
            if row.bullet or (row.heading and not row.indent):
                block, row.holds_what_follows = row, False
            elif block and row.indent >= block.indent:
                row.is_leaf, row.indent = True, max(row.indent, block.indent + 1)
            text = row.text if row.kind is Kind.TEXT else ""
            if logbook and row is block:
                break
            if logbook or text == ":LOGBOOK:":
                logbook = None if text == ":END:" else logbook or row
                row.text = ""
            elif found := _PROPERTY.match(text):
                value = text[found.end() :]
                if found[1] == "id" and block:
                    self._blocks[value] = block
                is_hidden = marks.HIDDEN_PROPERTY.match(text) or not value
                row.text = "" if is_hidden else f"{found[1]}: {value}"
            elif _ENVIRONMENT.fullmatch(text):
                row.text = ""
            if row.text and block and row.is_leaf and not block.text and kept[-1] is block:
                row.indent, row.bullet, row.is_leaf = block.indent, block.bullet, False
                block = kept[-1] = row  # The lines above it were all hidden.
            elif row.text or row is block:
                kept.append(row)
        if logbook:
            raise unclear(logbook.number, "opens a logbook that never ends. Close it with :END:.")
        return super().joined(kept)

    def with_cards(self, rows: list[Row]) -> list[Row]:
        for row in rows:
            row.text = _CLOZE.sub(self._cloze, _HIGHLIGHT.sub(self._highlight, row.text))
        titles = {key: _CARD_TAG.sub("", row.text).strip() for key, row in self._blocks.items()}
        for row in rows:
            row.text = _BLOCK_REFERENCE.sub(lambda found: self._quoted(titles, found), row.text)
        starts = [i for i, row in enumerate(rows) if not row.is_leaf]
        for start, end in zip(starts, [*starts[1:], len(rows)], strict=False):
            has_children = end < len(rows) and rows[end].indent > rows[start].indent
            self._mark_card(rows[start:end], has_children)
        return rows

    def _cloze(self, found: re.Match[str]) -> str:
        hidden, _, hint = found[1].partition(" \\ ")
        return self.inline.cloze(hidden.strip(), hint.strip())

    def _highlight(self, found: re.Match[str]) -> str:
        inner = self.held.released(self.held.side(found[2]))
        return self.held.hold(spelling.styled(inner, "highlight"))

    def _quoted(self, titles: Mapping[str, str], found: re.Match[str]) -> str:
        if title := titles.get(found[1]):
            return self.held.side(title) if len(title) < _LONGEST_QUOTE else found[0]
        remark = "A ((reference)) to a block on another page stays as it is written."
        self.remarks += [remark] * (remark not in self.remarks)
        return found[0]

    def _mark_card(self, block: list[Row], has_children: bool) -> None:
        """All of a block's lines ask the question, and its children answer."""
        if not any(_CARD_TAG.search(row.text) for row in block):
            return
        for row in block:
            row.text = _CARD_TAG.sub("", row.text).strip()
        question = " ".join(row.text for row in block if row.text)
        if has_children and question and "{{" not in self.held.released(question):
            for row in block:
                row.text = ""
            block[0].text, block[0].last = self.held.card(question, ">>>"), block[-1].last
