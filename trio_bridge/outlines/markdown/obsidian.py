"""The `obsidian` format, with the cards of the Spaced Repetition plugin.

Outside the plugin's files `==text==` is a highlight. Comments and block ids are left out. Several
tags such as `#flashcards/deck` give a note for each deck, with its cards under it.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise

from attrs import evolve

from trio_bridge.outlines import spelling
from trio_bridge.outlines.card_syntax import makes_card
from trio_bridge.outlines.escapes import LINE_BREAK
from trio_bridge.outlines.markdown import marks
from trio_bridge.outlines.markdown.document import MULTILINE, Document
from trio_bridge.outlines.markdown.inline import Form
from trio_bridge.outlines.markdown.open_spans import Span
from trio_bridge.outlines.markdown.rows import Kind, Row
from trio_bridge.outlines.reading import Source, unclear
from trio_bridge.outlines.tree import Outline

_COMMENT = Span("a comment", "%%", "%%", r"\S|.*\n%%|.*%%\s*$", r"%%\s*")
_BLOCK_ID = re.compile(r"(?:^|\s)\^(?![0-9]{1,5}$)[A-Za-z0-9-]{3,}$")
_HIGHLIGHT = re.compile(
    r"(?<![A-Za-z0-9=])==(?![\s=])(?P<text>(?:[^=]|=(?!=))++)(?<!\s)==(?!=)"
    r"(?P<after>(?:\^\[(?P<hint>[^\[\]]*)\])?(?:\[\^(?:[0-9]+|[ahs]+)\])?)"
)
_BRACES = re.compile(r"\{\{[0-9]++::(?P<text>(?:[^{}:]|:(?!:))++)(?:::(?P<hint>[^{}]*+))?\}\}")
_VARIABLE = r"\{\{(?:title|date|time)(?::[^{}]*+)?\}\}"  # In a template, these are no clozes.
_SEPARATOR = re.compile(r":::?")
_LONE_MARKS = {"?": ">>", "??": "<>"}


def read(source: Source) -> Outline:
    return _Note(source).read()


class _Note(Document):
    spans = (*Document.spans, _COMMENT)
    has_folders = True

    def __init__(self, source: Source) -> None:
        self._is_template = "template" in source.name.lower()
        super().__init__(source)
        self._is_among_decks = "flashcards" in source.name.lower().split("/")
        self._unfinished: list[int] = []

    def forms(self) -> Mapping[str, Form]:
        forms: dict[str, Form] = {"comment": (r"%%.*?%%", lambda found: "")}
        if self._is_template:
            forms["variable"] = (
                _VARIABLE,
                lambda found: self.held.hold(spelling.literal(found[0])),
            )
        return forms

    def with_cards(self, rows: list[Row]) -> list[Row]:
        texts = [row.text for row in rows]
        is_deck = marks.has_flashcards(self.settings, texts) or marks.has_schedules(self.lines)
        is_deck = is_deck or self._is_among_decks
        for row in rows:
            row.text = _BLOCK_ID.sub("", row.text).rstrip() if "^" in row.text else row.text
        rows = self._with_flashcards(rows) if is_deck else super().with_cards(rows)
        for row in rows:
            row.text = _HIGHLIGHT.sub(self._highlight, row.text)
        return rows

    def _with_flashcards(self, rows: list[Row]) -> list[Row]:
        for row in rows:
            row.text = _HIGHLIGHT.sub(self._cloze, _BRACES.sub(self._cloze, row.text))
        runs = _runs(self._with_decks(rows), self.lines)
        rows = [row for run in runs for row in self._cards(run)]
        if self._unfinished:
            self.remarks.append(
                "A lone ? with no question right over it, or no answer right under it, was read "
                f"as text. The first is in line {self._unfinished[0]}."
            )
        elif not any(makes_card(self.held.released(row.text)) for row in rows):
            self.remarks.append(
                "No cards were found among these flashcards. Only the plugin's usual marks are "
                "read: replace any of your own with ::, a lone ? or ==."
            )
        return rows

    def _highlight(self, found: re.Match[str]) -> str:
        inner = self.held.released(self.held.side(found["text"]))
        return self.held.hold(spelling.styled(inner, "highlight")) + found["after"]

    def _cloze(self, found: re.Match[str]) -> str:
        return self.inline.cloze(found["text"], found["hint"] or "")

    def _with_decks(self, rows: list[Row]) -> list[Row]:
        """Takes the tags out. Where a file has several decks, each holds its cards."""
        names = {tag[1] for row in rows for tag in marks.DECK_TAG.finditer(row.text)}
        for row in rows:
            if tag := marks.DECK_TAG.search(row.text):
                row.text = marks.DECK_TAG.sub("", row.text).strip()
                if len(names) > 1 and not row.text:
                    row.text = spelling.literal((tag[1] or "/Flashcards")[1:])
                    row.holds_what_follows = True
        return rows

    def _cards(self, run: list[Row]) -> list[Row]:
        """The cards in rows that no empty line parts."""
        places = [i for i, row in enumerate(run) if row.text in _LONE_MARKS and not row.bullet]
        if not places:
            return [self._inline_card(row) for row in run]
        if len(places) > 1:
            raise unclear(
                run[places[1]].number,
                "is a second ? in one card. Put an empty line before each question.",
            )
        before, mark, answer = run[: places[0]], run[places[0]], run[places[0] + 1 :]
        ends = [i + 1 for i, row in enumerate(before) if _SEPARATOR.search(row.text)]
        start = ends[-1] if ends and ends[-1] < len(before) else 0
        question = [row for row in before[start:] if row.text]
        answer = [row for row in answer if row.text]
        if not (question and answer):
            self._unfinished.append(mark.number)
            return [self._inline_card(row) for row in run]
        cards = [self._inline_card(row) for row in before[:start]]
        has_code = any(row.kind is Kind.CODE for row in question)
        front = (self.held.hold(LINE_BREAK) if has_code else " ").join(r.text for r in question)
        card = evolve(question[0], last=mark.last, heading=0, holds_what_follows=False)
        if len(answer) == 1:
            card.text = self.held.card(front, _LONE_MARKS[mark.text], answer[0].text)
            card.last = answer[0].last
            return [*cards, card]
        card.text = self.held.card(front, MULTILINE[_LONE_MARKS[mark.text]])
        for row in answer:
            row.indent, row.text = max(row.indent, card.indent) + 1, self.held.side(row.text)
        return [*cards, card, *answer]

    def _inline_card(self, row: Row) -> Row:
        if row.kind is Kind.TEXT and (found := _SEPARATOR.search(row.text)):
            front, back = row.text[: found.start()], row.text[found.end() :]
            if front.strip() and back.strip():
                row.text = self.held.card(front, "<>" if found[0] == ":::" else ">>", back)
        return row


def _runs(rows: list[Row], lines: list[str]) -> Iterator[list[Row]]:
    """Rows that no empty line or schedule parts, and no heading unless it asks the question."""
    run = rows[:1]
    for above, row in pairwise(rows):
        is_title = (above.holds_what_follows or above.is_title) and row.text not in _LONE_MARKS
        is_schedule = not above.text and "<!--SR:" in lines[above.number - 1]
        if row.follows_gap or row.holds_what_follows or row.is_title or is_title or is_schedule:
            yield run
            run = []
        run.append(row)
    yield run
