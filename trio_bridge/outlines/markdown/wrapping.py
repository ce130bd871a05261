"""Joins the lines that were evidently wrapped. In doubt a line stays a note of its own.

The evidence is a sentence that breaks off. Once some lines have shown where the margin is, any
other line that reaches it counts as wrapped too.
"""

import re
import statistics
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise

from trio_bridge.outlines.markdown.false_bullets import restore_numbers, with_whole_formulas
from trio_bridge.outlines.markdown.rows import Kind, Row, is_card_like
from trio_bridge.outlines.spans import card_mark, masked

# Nobody wraps text to fewer columns than this.
_NARROW = 30
# A line this long may well have reached the margin.
_LONG = 48
_CLOSERS = "\"'”’»)]}*_`"
_STOPS = ".!?…。！？؟।"
_SENTENCE_END = re.compile(rf"[{_STOPS}][{re.escape(_CLOSERS)}]*+(?:\s|$)|。")
_NEXT_SENTENCE = re.compile(r"[a-z]{2}\. [A-Z][a-z]*+ [^.?!>]++$")
# No sentence ends in the first kind of word, and few end in the second.
_NEVER_LAST = re.compile(r"(?:[,，、]| (?:the|an|and|or|but|its|their|than|whose|because))$")
_SELDOM_LAST = re.compile(
    r" (?:a|of|to|in|into|on|at|by|for|from|with|as|is|are|was|were|be|has|have|can|that|which"
    r"|when|if|so|between|through|until|during)$"
)
_FOOTNOTE = re.compile(r"\[\^[^\s\[\]]+\]:")
_AWAITS_BACK = (" >>", " <<", " <>", " ;;")
# A label, as in "mitosis: ...", a row with tabs, or the sign that begins a tag or the like.
_OWN_LINE = re.compile(r"[^\s:]+(?: [^\s:]+){0,2}(?::| [-–—=]) |[^\t]*\t|[#!|?<%^]|\[\^|\$\$")


def unwrapped(rows: list[Row], lines: Sequence[str]) -> list[Row]:
    """`lines` are the file's, and tell how far each row ran."""
    rows = with_whole_formulas(rows, lines)
    restore_numbers(rows, lines)
    breaks = _Breaks(rows, lines)
    notes: list[tuple[Row, list[str]]] = []
    is_card = has_mark = False
    for i, row in enumerate(rows):
        is_amid = bool(notes) and len(notes[-1][1]) > 1
        is_wrapped = i in breaks.evident or breaks.is_at_margin(i, is_card, is_amid)
        if is_wrapped and not (has_mark and _has_mark(row.text)):
            note, parts = notes[-1]
            # Chinese and Japanese have no spaces between words.
            is_unspaced = _columns(parts[-1][-1] + row.text[0]) == 4 and parts[-1][-1] < "가"
            parts += [row.text] if is_unspaced else [" ", row.text]
            note.last = row.last
        else:
            notes.append((row, [row.text]))
            is_card = has_mark = False
        if i + 1 in breaks.possible:
            is_card, has_mark = is_card or is_card_like(row.text), has_mark or _has_mark(row.text)
    for note, parts in notes:
        note.text = "".join(parts)
    return [note for note, _ in notes]


class _Breaks:
    """The line breaks that may be wraps, each known by the place of the row after it."""

    def __init__(self, rows: list[Row], lines: Sequence[str]) -> None:
        self._rows = rows
        widths = {
            i: _columns(lines[above.last - 1].rstrip())
            for i, (above, row) in enumerate(pairwise(rows), 1)
            if _may_join(above, row, lines)
        }
        self.possible = {i: width for i, width in widths.items() if width >= _NARROW}
        self._lazy = _lazy(rows) if self.possible else set()
        self._stopping: set[int] = set()  # A sentence ends in these rows, or in those that go on.
        for i in reversed(self.possible):
            goes_on = i + 1 in self._stopping and not is_card_like(rows[i + 1].text)
            if goes_on or _SENTENCE_END.search(rows[i].text) or _leads_in(rows[i].text):
                self._stopping.add(i)
        self.evident: set[int] = set()
        filled = set(self._filled())
        first = None
        for i in self.possible:
            first = first if first and i - 1 in self.evident else rows[i - 1]
            if i in filled or self._breaks_off(i, first):
                self.evident.add(i)
        self._margin = statistics.median_high([self.possible[i] for i in self.evident] or [0])

    def _filled(self) -> Iterator[int]:
        """The breaks in prose that fills several lines to one margin, whatever words they part."""
        runs: list[list[int]] = [[]]
        for i, width in self.possible.items():
            above, row = self._rows[i - 1], self._rows[i]
            if width >= _LONG and not (_is_finished(above.text) or _stands_apart(row, above)):
                if i - 1 not in runs[-1][-1:]:
                    runs.append([])
                runs[-1].append(i)
        for run in runs:
            if len(run) > 1 and self._rows[run[-1]].text.rstrip(_CLOSERS).endswith((".", "。")):
                margin = max(self.possible[i] for i in run)
                words = {i: self._rows[i].text.partition(" ")[0] for i in run}
                if all(self.possible[i] + len(words[i]) >= margin for i in run):
                    yield from run

    def _breaks_off(self, i: int, first: Row) -> bool:
        """Whether row `i` carries on a sentence of the note that began with `first`."""
        before, row = self._rows[i - 1].text, self._rows[i]
        is_small, is_long = _starts_small(row.text), self.possible[i] >= _LONG
        stops = i in self._stopping
        hangs = _hangs(row, first)
        if (i in self._lazy and stops) or (_FOOTNOTE.match(first.text) and _is_deeper(row, first)):
            return True
        if _is_finished(before):
            return False
        if _closes(before, row.text):
            return True
        never, seldom = _NEVER_LAST.search(before), _SELDOM_LAST.search(before)
        if is_card_like(row.text):
            return is_small and is_long and bool(never or seldom) and not _has_mark(before)
        if _OWN_LINE.match(row.text):
            return is_small and is_long and bool(never or (seldom and hangs))
        if before.endswith(_AWAITS_BACK) and not (hangs or _is_deeper(row, first)):
            return is_long
        if never:
            return is_small or (is_long and (stops or hangs))
        if _is_deeper(row, first) and not first.bullet:
            return False
        if seldom:
            return (is_long and (is_small or hangs or stops)) or (is_small and stops)
        if is_long and stops and _NEXT_SENTENCE.search(before) and not row.text[0].isupper():
            return True
        began = i - 1 in self.evident or not before[0].islower() or _SENTENCE_END.search(before)
        return is_small and is_long and bool((began and stops) or hangs or i in self._lazy)

    def is_at_margin(self, i: int, in_card: bool, is_amid: bool) -> bool:
        """Whether the first word of row `i` found no room on the line above.

        `is_amid` says that the line above was itself joined to another.
        """
        is_near = i - 1 in self.evident or i + 1 in self.evident
        is_near = is_near or (is_amid and not _is_finished(self._rows[i - 1].text))
        if i not in self.possible or not (is_near or len(self.evident) > 2):
            return False
        above, row = self._rows[i - 1], self._rows[i]
        word = row.text.partition(" ")[0]
        # Within a paragraph that is wrapped, edits may have left the margin ragged.
        slack = 10 if is_near and not in_card else 1
        if not -len(word) - slack <= self.possible[i] - self._margin <= 12 + slack:
            return False
        if _stands_apart(row, above):
            return False
        goes_on = _starts_small(row.text) or _hangs(row, above)
        return not in_card or is_near or (goes_on and not _is_finished(above.text))


def _may_join(above: Row, row: Row, lines: Sequence[str]) -> bool:
    return (
        row.is_plain
        and above.kind is Kind.TEXT
        and not (above.heading or above.is_title)
        and above.last + 1 == row.number == row.last
        and row.quotes in (0, above.quotes)
        and bool(above.text and row.text)
        and not lines[above.last - 1].endswith(("  ", "\\", "<br>", "$$", "-->", "%%"))
    )


def _lazy(rows: list[Row]) -> set[int]:
    """The unindented rows amid a list, which as notes would adopt the bullets after them."""
    lazy: set[int] = set()
    top, waiting = rows[0], list[int]()
    for i, (above, row) in enumerate(pairwise(rows), 1):
        is_amid = top.bullet and row.indent == top.indent and (waiting or above.indent > row.indent)
        if is_amid and row.is_plain and not is_card_like(row.text):
            waiting.append(i)
            continue
        if row.bullet and row.indent > top.indent:
            lazy.update(waiting)
        top, waiting = row if row.indent <= top.indent else top, []
    return lazy


def _hangs(row: Row, first: Row) -> bool:
    """Whether it begins right under the text of that bullet."""
    return bool(first.bullet) and row.indent == first.indent + first.bullet


def _is_deeper(row: Row, than: Row) -> bool:
    return row.indent > than.indent + than.bullet


def _stands_apart(row: Row, above: Row) -> bool:
    return bool(is_card_like(row.text) or _OWN_LINE.match(row.text) or _is_deeper(row, above))


def _is_finished(text: str) -> bool:
    return text.rstrip(_CLOSERS)[-1:] in f"{_STOPS}:：" and not text.endswith(("e.g.", "i.e."))


def _leads_in(text: str) -> bool:
    """As "... in these ways:" does. A label such as "Causes:" ends no sentence."""
    return text.endswith(":") and _starts_small(text) and " " in text


def _has_mark(text: str) -> bool:
    return "::" in text or bool(card_mark(text))


def _starts_small(text: str) -> bool:
    """In a small letter, or in a script that has no capitals. `pH` and `mRNA` begin lines too."""
    word = text.lstrip("(\"'“*_[{").partition(" ")[0]
    return word[:1].isalpha() and word == word.lower()


def _closes(before: str, text: str) -> bool:
    """Whether a bracket, bold text, code or a formula opens in one line and closes in the next."""
    is_cut = any(before.count(mark) % 2 == text.count(mark) % 2 == 1 for mark in "$`")
    if is_cut and not (_has_mark(before) or _has_mark(text)):
        return masked(f"{before} {text}")[len(before)] != " "
    if before.count("**") % 2 == text.count("**") % 2 == 1 and " ** " not in before + text:
        return True
    return any(
        before.count(left) > before.count(right) and text.count(right) > text.count(left)
        for left, right in (("(", ")"), ("[", "]"), ("{", "}"))
    )


def _columns(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)
