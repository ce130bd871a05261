"""Respells the code and formulas that span several lines, for tools that make a note a line.

A code fence gives a note for each of its lines, and a `$$` or bracketed formula gives one note.
"""

import re
import textwrap
from collections.abc import Sequence

from trio_bridge.outlines import card_syntax, spans, spelling

_LEAD = re.compile(rf"\s*+(?P<bullet>{card_syntax.LIST_MARK.pattern})?")
_FENCE = re.compile(r"(?<![`~])(?P<fence>`{3,9}+|~{3,9}+) ?(?P<language>[\w+#.-]*+)$")
_FORMULA = re.compile(r"(?:^|(?<=\s))(?P<fence>\$\$)(?:$|(?<=^\$\$)(?P<tex>[^$\s][^$]*+)$)")
_BRACKET = re.compile(r"(?:^|(?<=\s))(?P<fence>\\\[)(?P<tex>)$")
_TEX = re.compile(r"\\\((?P<inline>(?:[^\\]|\\[^()])++)\\\)|\\\[(?:[^\\]|\\[^\[\]])++\\\]")
_CLOSERS = {"$$": "$$", "\\[": "\\]"}
_BULLET_AFTER_BREAK = re.compile(r"\\n *[-*] ")


def as_lines(content: str) -> str:
    """Fenced code becomes a note a line, as in an import, and a formula one line.

    A block that opens at the end of a line's text is part of that note. One that never closes is
    no block, and stays as it is.
    """
    if not any(fence in content for fence in ("```", "~~~", "$$", "\\(", "\\[")):
        return content
    rows, lines, at = content.split("\n"), [], 0
    unclosed: set[str] = set()
    while at < len(rows):
        row, at = rows[at].rstrip(), at + 1
        lead = row[: _lead(row).end()]
        text = row[len(lead) :]
        opening = _FENCE.search(text) or _BRACKET.search(text)
        opening = opening or (_FORMULA.search(text) if text.count("$$") == 1 else None)
        # A bullet among bullets is a note about such marks.
        listed = lead.strip() and at < len(rows) and _lead(rows[at])["bullet"]
        if not opening or listed or opening["fence"] in unclosed or _closes_code(text, opening):
            lines.append(_with_dollars(rows[at - 1]))
        elif (end := _end(rows, at, opening["fence"])) is None:
            unclosed.add(opening["fence"])
            lines.append(rows[at - 1])
        else:
            lines += [lead + line for line in _block(text, opening, rows[at : end + 1])]
            at = end + 1
    return "\n".join(lines)


def remark_on_breaks(content: str) -> str | None:
    """What to say of a backslash and an n where a new line was evidently meant."""
    for line in as_lines(content).split("\n") if "\\n" in content else ():
        mask = spans.masked(line)
        cards = sum(map(card_syntax.makes_card, mask.split("\\n")))
        if cards > 1 or _BULLET_AFTER_BREAK.search(mask):
            return (
                f'The line that begins "{line.strip():.40}" has a literal \\n where a new line '
                "seems to be meant. It stays text, so the line is one note. Use real line breaks."
            )
    return None


def _with_dollars(row: str) -> str:
    """Respells a formula between TeX's own brackets, if a mark in it would be read."""
    parts, position = [], 0
    for found in _TEX.finditer(spans.masked(row)) if "\\" in row else ():
        tex = row[found.start() + 2 : found.end() - 2]
        if card_syntax.makes_card(tex) or card_syntax.references(tex):
            parts += [row[position : found.start()], spelling.formula(tex, not found["inline"])]
            position = found.end()
    return "".join(parts) + row[position:]


def _lead(row: str) -> re.Match[str]:
    found = _LEAD.match(row)
    assert found is not None  # It matches nothing at worst.
    return found


def _closes_code(text: str, opening: re.Match[str]) -> bool:
    return opening["fence"] in text[: opening.start()]


def _end(rows: Sequence[str], start: int, fence: str) -> int | None:
    for index in range(start, len(rows)):
        text = rows[index].strip()
        if fence == "$$" and "$" in text.replace("\\$", ""):
            is_end = text.endswith("$$") and text.count("$$") == 1
            return index if is_end and not spans.card_mark(text[-6:]) else None
        if fence == "\\[" and text.endswith("\\]"):
            return None if spans.card_mark(text[-6:]) else index
        if text.startswith(fence) and not text.strip(fence[0]):
            return index
    return None


def _block(text: str, opening: re.Match[str], rows: Sequence[str]) -> list[str]:
    before, inside = text[: opening.start()], [row.rstrip() for row in rows]
    if closer := _CLOSERS.get(opening["fence"]):
        tex = "\n".join([opening["tex"] or "", *map(str.lstrip, inside)])
        return [before + spelling.formula(tex.removesuffix(closer), block=True)]
    code = textwrap.dedent("\n".join(inside[:-1]).expandtabs(4))
    if before:
        return [before + spelling.code_block(code.strip("\n"), opening["language"])]
    return [spelling.code(line) for line in code.split("\n") if line]
