"""The `outline` format: a note a line. Where the meaning is in doubt, it names the line and stops.

A Markdown parser would not do: it joins neighbouring lines into paragraphs and takes a deep indent
for code, whereas in an outline every line is a note, and it never finds anything ambiguous.

Tabs or spaces nest. A bullet is optional, and a year such as `1785.` is none. A heading holds what
follows it. A code fence gives a note for each line, in backticks. Front matter, rules, comments, a
table's `|---|` line and a lone `<aside>`, `<details>` or `<br>` are left out.
"""

import re
from collections import deque

from attrs import evolve, frozen

from trio_bridge.outlines import blocks, card_syntax
from trio_bridge.outlines.reading import (
    MAX_CHARACTERS,
    MAX_LINES,
    EmptyError,
    Source,
    too_long,
    unclear,
)
from trio_bridge.outlines.tree import Outline, OutlineLine, walk

_INVISIBLE = "\ufeff\u200b\f\v"
_DOT = "[-*+•◦▪‣●○■\uf0b7\uf0a7]"  # The last two are Word's, from its symbol fonts.
BULLET = re.compile(rf"(?:{_DOT}|(?P<number>[0-9]{{1,9}})[.)])\s+|{_DOT}$")
# A number from here on is more likely a year, unless a list has counted up to it.
FIRST_YEAR = 1000
_HEADING = re.compile(r"(#{1,6})\s+(.*)")
UNDERLINE = re.compile(r"={3,}|-{3,}")
RULE = re.compile(r"([-*_=])\1{2,}|([-*_])(?: +\2){2,}")
# What only frames text: the line under a table's head, and the HTML around callouts and toggles.
FRAME = re.compile(r"(?!- )\|?+(?: *+:?-++:? *+\|)++(?: *+:?-++:?)?|</?(?:aside|details)>|<br ?/?>")
_FENCE = re.compile(r"(`{3,}+)[^`]*|(~{3,}+)[^~]*")
_SETTING = re.compile(r"""["']?\w[\w .-]*+["']?(?::(?:\s|$)|= )""")


@frozen
class _Row:
    number: int
    indent: str
    text: str


def read(source: Source) -> Outline:
    outline = read_outline(source.text)
    remark = blocks.remark_on_breaks(source.text)
    return evolve(outline, remarks=(remark,)) if remark else outline


def read_outline(content: str) -> Outline:
    """Raises `CallError` for text that is empty, too long or ambiguous."""
    rows = _rows(content)
    front_matter = _skip_front_matter(rows)
    tree = _Tree(rows[0].indent if rows else "")
    while rows:
        _read_block(rows, tree)
    lines = tree.without_blanks()
    if not lines:
        raise EmptyError("Give an outline, with one note a line.")
    return Outline(lines, front_matter)


def lines_of(content: str) -> list[str]:
    """Indented with tabs and plain spaces only. Word processors indent with all kinds of space."""
    if len(content) > MAX_CHARACTERS:
        raise too_long(f"{MAX_CHARACTERS:,} characters")
    lines = []
    for number, line in enumerate(re.split(r"\r{0,2}\n|\r", content), 1):
        if "\0" in line:
            raise unclear(number, "holds a NUL character, so this is not plain text. Remove it.")
        line = line.lstrip(_INVISIBLE)
        text = line.lstrip()
        lines.append(text and re.sub(r"[^\t]", " ", line[: -len(text)]) + text)
    return lines


def _rows(content: str) -> deque[_Row]:
    """The lines that are not blank."""
    rows: deque[_Row] = deque()
    for number, line in enumerate(lines_of(content), 1):
        if not line:
            continue
        if len(rows) == MAX_LINES:
            raise too_long(f"{MAX_LINES:,} lines")
        rows.append(_Row(number, line[: -len(line.lstrip())], line.strip()))
    return rows


def _skip_front_matter(rows: deque[_Row]) -> int:
    if len(rows) < 2 or rows[0].text not in ("---", "+++"):
        return 0
    opening, *rest = rows
    end = next((i for i, row in enumerate(rest) if row.text in (opening.text, "...")), None)
    inside = [row for row in rest[:end] if not row.text.startswith("#")]
    # After a mere rule come headings, bullets or an empty line.
    if not (inside and _SETTING.match(inside[0].text)) or rest[0].number > opening.number + 1:
        return 0
    prose = [row for row in inside if not (row.indent or row.text[0] in "-[]")]
    if end is None or not all(_SETTING.match(row.text) for row in prose):
        raise unclear(
            opening.number,
            f"seems to open front matter, but no {opening.text} ends it before the notes begin. "
            "Close it, or remove this line.",
        )
    for _ in range(end + 2):
        rows.popleft()
    return rest[end].number - opening.number + 1


def _read_block(rows: deque[_Row], tree: "_Tree") -> None:
    row = rows.popleft()
    if RULE.fullmatch(row.text) or FRAME.fullmatch(row.text):
        return
    bullet = tree.bullet_of(row)
    text = row.text[bullet.end() :] if bullet else row.text
    # A bullet among bullets is a note about backticks, not the start of code.
    if (fence := _FENCE.fullmatch(text)) and not (bullet and _bullet_follows(rows)):
        for line in _read_code(row, fence[1] or fence[2], rows):
            tree.add(row, line)
    elif bullet:
        tree.add(row, OutlineLine(row.number, text))
    elif text.startswith("<!--"):
        _skip_comment(row, rows)
    elif heading := _HEADING.fullmatch(text):
        tree.add_heading(row, OutlineLine(row.number, _unclosed(heading[2]), len(heading[1])))
    elif _is_underlined(row, rows):
        tree.add_heading(row, OutlineLine(row.number, text, 1 if "=" in rows.popleft().text else 2))
    else:
        tree.add(row, OutlineLine(row.number, text))


def _bullet_follows(rows: deque[_Row]) -> bool:
    return not rows or bool(BULLET.match(rows[0].text))


def _unclosed(heading: str) -> str:
    """A heading less the marks that may close it, as in `## Cells ##` but not `## C#`."""
    inner = heading.rstrip("#")
    return inner.rstrip() if inner[-1:].isspace() else heading


def _is_underlined(row: _Row, rows: deque[_Row]) -> bool:
    if not rows or (rows[0].number, rows[0].indent) != (row.number + 1, row.indent):
        return False
    # People part their cards with rules, and do not leave an empty line first.
    return bool(UNDERLINE.fullmatch(rows[0].text)) and not card_syntax.makes_card(row.text)


def _skip_comment(opening: _Row, rows: deque[_Row]) -> None:
    row = opening
    while "-->" not in row.text:
        if not rows:
            raise unclear(opening.number, "opens a comment that never ends. Close it with -->.")
        row = rows.popleft()
    if after := row.text.partition("-->")[2].lstrip():
        rows.appendleft(_Row(row.number, opening.indent, after))


def _read_code(opening: _Row, fence: str, rows: deque[_Row]) -> list[OutlineLine]:
    """A note for each line, in backticks, where the importer sees no cards and no links."""
    code: list[_Row] = []
    while rows:
        row = rows.popleft()
        if row.text.startswith(fence) and not row.text.strip(fence[0]):
            margin = min((len(row.indent.expandtabs(4)) for row in code), default=0)
            return [_as_code(row, margin) for row in code]
        code.append(row)
    raise unclear(opening.number, f"opens a code block that never ends. Close it with {fence:.9}.")


def _as_code(row: _Row, margin: int) -> OutlineLine:
    text = f"`{row.indent.expandtabs(4)[margin:]}{row.text}`"
    if card_syntax.makes_card(text) or card_syntax.references(text) or card_syntax.tag_names(text):
        raise unclear(
            row.number,
            "is code with backticks of its own, and RemNote would make a card or a link of what "
            "they enclose. Remove the backticks, or add this line by hand.",
        )
    return OutlineLine(row.number, text)


class _Tree:
    """Hangs each line under the last heading, and under the last line with less indent."""

    def __init__(self, margin: str) -> None:
        self._margin = margin
        self._root = OutlineLine(0, "")
        self._headings = [self._root]
        self._open: list[tuple[str, OutlineLine]] = []
        self._highest_number = 0

    def bullet_of(self, row: _Row) -> re.Match[str] | None:
        bullet = BULLET.match(row.text)
        number = int(bullet["number"] or 0) if bullet else 0
        if number >= max(FIRST_YEAR, self._highest_number + 2):
            return None
        self._highest_number = max(self._highest_number, number)
        return bullet

    def add_heading(self, row: _Row, line: OutlineLine) -> None:
        if len(row.indent) > len(self._margin) and self._open:
            self.add(row, line)  # Within a list, the indent says where it belongs.
            return
        while self._headings[-1].heading >= line.heading:
            self._headings.pop()
        self._headings[-1].children.append(line)
        self._headings.append(line)
        self._open.clear()

    def add(self, row: _Row, line: OutlineLine) -> None:
        closed = None
        while self._open and not _is_deeper(row.indent, self._open[-1][0]):
            closed = self._open.pop()
            if closed[0] == row.indent:
                break
            if not closed[0].startswith(row.indent):
                raise unclear(
                    row.number,
                    f"and line {closed[1].number} mix tabs and spaces, so which is deeper depends "
                    "on the width of a tab. Indent both in the same way.",
                )
        if closed and row.indent not in (closed[0], ""):
            raise unclear(
                row.number,
                f"is indented less than line {closed[1].number}, but lines up with no line above "
                "that. Indent it exactly as its siblings.",
            )
        (self._open[-1][1] if self._open else self._headings[-1]).children.append(line)
        self._open.append((row.indent, line))

    def without_blanks(self) -> list[OutlineLine]:
        """An empty bullet is kept only to hold its children."""
        for _, line in reversed(list(walk([self._root]))):
            line.children = [child for child in line.children if child.text or child.children]
        return self._root.children


def _is_deeper(indent: str, than: str) -> bool:
    return indent != than and indent.startswith(than)
