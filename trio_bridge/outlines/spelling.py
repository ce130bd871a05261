"""Spells data in a line, so that it is read as what it is and as nothing else.

`literal` and the others give pieces to join. A piece cannot see its neighbours, so it escapes what
might pair with them, and `finished` takes off what the whole line turns out not to need.
"""

import re

from trio_bridge.outlines import spans
from trio_bridge.outlines.escapes import (
    ESCAPE,
    JOINT,
    LINE_BREAK,
    NEWLINE,
    blanked,
    escaped,
    unescaped,
)
from trio_bridge.outlines.spans import Span

# A list mark is not among them: a line's text always follows a bullet of ours.
MARKS = re.compile(
    rf"(?<!\S)(?:{spans.CARD_MARKS})(?!\S)|^#{{1,6}}(?!\S)|\{{\{{+|\{{\(\{{|\[\[+|\](?=\()|`+|⌜"
    rf"|(?<![ *])\*++|(?<!\*)\*++(?! )|\$\$+|(?<! )\$(?!\w)|(?={spans.UNDERSCORED.pattern})_"
    rf"|{NEWLINE}"
)
# Most text has none of their characters, and this tells ten times as fast.
_SUSPECT = re.compile(r"[<>=:;#{\[\]`⌜*$_\n-\r\x1c-\x1e\x85\u2028\u2029]")
_IN_CODE = re.compile(rf"`+|⌜|{NEWLINE}")
_IN_FORMULA = re.compile(rf"{_IN_CODE.pattern}|[$\\]|(?<!\S)(?:{spans.CARD_MARKS})(?!\S)|[(/]$")
_IN_NAME = re.compile(rf"{_IN_CODE.pattern}|[\[\]{{}}$]|(?<!\S)(?:{spans.CARD_MARKS})(?!\S)")
_IN_URL = re.compile(r"[()`$\[\]{}⌜]")
STARS = {"bold": "**", "italic": "*"}


def literal(text: str, strict: bool = False) -> str:
    """Plain text, in which no mark is read. With `strict`, none pairs with a neighbour's."""
    if not _SUSPECT.search(text):
        return text
    spelled = MARKS.sub(escaped, text)
    if strict:
        return _escape_bare(spelled, "$_", blanked(spelled))
    pairs = "".join(mark for mark in "$_" if spelled.count(mark) > 1)
    if pairs and spans.read(spelled) != [Span(unescaped(spelled))]:
        return _escape_bare(spelled, pairs, blanked(spelled))
    return spelled


def code(text: str) -> str:
    return f"`{_IN_CODE.sub(escaped, text)}`" if text else ""


def code_block(text: str, language: str = "") -> str:
    """Lines of code, as one note."""
    name = language_name(language)
    return f"```{name}{LINE_BREAK}{_IN_CODE.sub(escaped, text)}```" if text else ""


def formula(tex: str, block: bool = False) -> str:
    tex = one_line_tex(tex)
    fence = "$$" if block else "$"
    plain = f"{fence}{tex}{fence}"
    meant = [Span(tex, "display" if block else "formula")]
    if spans.read(plain) == meant and not _IN_CODE.search(tex):
        return plain
    return f"{fence}{_IN_FORMULA.sub(escaped, tex)}{fence}" if tex else ""


def set_off(before: str, piece: str, after: str) -> str:
    """Parts a formula from a word that it touches, where its dollar signs would pass for money."""
    before, after = before[-1:], after[:1]
    touches = piece.startswith("$") and (before.isalnum() or after.isalnum())
    if touches and spans.masked(before + piece + after)[len(before)] == "$":
        return f"{JOINT}{piece}{JOINT}"
    return piece


def image(url: str, title: str = "") -> str:
    return f"![{_IN_NAME.sub(escaped, title)}]({_address(url)})" if url else literal(title)


def link(inner: str, url: str) -> str:
    """`inner` is spelled already, as it is for `styled` and `cloze`."""
    mask = spans.masked(inner)
    if not url or spans.IMAGE.search(mask) or spans.MENTION.search(mask):
        return inner
    return f"[{_escape_bare(inner or literal(url), '[]')}]({_address(url)})"


def reference(title: str) -> str:
    return f"[[{_IN_NAME.sub(escaped, title)}]]" if title else ""


def tag(name: str) -> str:
    return f"#{reference(name)}" if name else ""


def styled(inner: str, style: str) -> str:
    """`style` is bold, italic, underline or highlight."""
    if not (core := inner.strip()):
        return inner
    before, _, after = inner.partition(core)
    # Around these, and between digits, stars may be read otherwise.
    if style in STARS and not re.search(r"[*`\[]|^\d|\d$", core):
        return f"{before}{STARS[style]}{core}{STARS[style]}{after}"
    return f"{before}⌜{style}⌝{core}⌜/{style}⌝{after}"


def cloze(inner: str, hint: str = "") -> str:
    """`hint` is plain text."""
    if not inner.strip():
        return inner
    hinted = f"{{({{{_IN_NAME.sub(escaped, hint)}}})}}" if hint else ""
    return f"{{{{{_escape_bare(inner, '{}')}}}}}{hinted}"


def finished(line: str) -> str:
    """The whole line, less the escapes that nothing else in it calls for."""
    if "⌜" not in line:
        return line
    lone = {mark for mark in "*$`" if line.count(mark) == 1}
    if line.count("$") > 1 or line.count("⌜") > 1:
        lone.discard("`")  # It may be in a formula, or meet the backticks that stand for escapes.

    def needed(found: re.Match[str]) -> str:
        marks = found["marks"] or ""
        is_idle = marks[:1] == "#" and found.start() and not line.startswith("[[", found.end())
        return marks if marks in lone or is_idle else found[0]

    return ESCAPE.sub(needed, line)


def language_name(language: str) -> str:
    return re.sub(r"[^\w+#.-]", "", language)


def one_line_tex(tex: str) -> str:
    """A comment runs to the end of its line. To TeX, any other line break is a space."""
    lines = filter(None, map(str.strip, re.split(NEWLINE, tex)))
    return ("\n" if "%" in tex else " ").join(lines)


def _address(url: str) -> str:
    return _IN_URL.sub(escaped, re.sub(r"\s", "%20", url.strip()))


def _escape_bare(spelled: str, marks: str, mask: str = "") -> str:
    """Escapes these characters wherever no escape, code or formula holds them yet."""
    mask = mask or spans.masked(spelled)
    return "".join(f"⌜{c}⌝" if m in marks else c for c, m in zip(spelled, mask, strict=True))
