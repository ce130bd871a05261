"""RemNote's markdown, parsed. Nothing here looks at the notes."""

import re

import attrs

from .javascript import trim, trim_start
from .note import Styled

#: Each card mark's note type and direction.
CARDS: dict[str, tuple[str | None, str]] = {
    ">>": (None, "forward"),
    "==": (None, "forward"),
    "<<": (None, "backward"),
    "<>": (None, "both"),
    "><": (None, "both"),
    ">-": (None, "none"),
    "::": ("concept", "both"),
    ":>": ("concept", "forward"),
    ":<": ("concept", "backward"),
    ":-": ("concept", "none"),
    ";;": ("descriptor", "forward"),
    # With these the line's children are the answer.
    ">>>": (None, "forward"),
    "<<<": (None, "backward"),
    "<><": (None, "both"),
    ">>1.": (None, "forward"),
    ">>A)": (None, "forward"),
}

# No bracketed form may hold its own opener, which keeps matching linear on any text.
_CODE = r"`(?P<code>[^`]+)`"
_LEAD = re.compile(r"(?:(?:[-*+]|[0-9]+\.)\s+)?(?:#{1,6}\s+)?")
_CARD = re.compile(rf"{_CODE}|(?<=\s)(?P<mark>{'|'.join(map(re.escape, CARDS))})(?=\s|\Z)")
_CLOZE = re.compile(_CODE + r"|\{\{(?P<word>[^{}]+)\}\}(?:\{\(\{[^{}]*\}\)\})?")
_INLINE = re.compile(
    _CODE + r"|(?P<hash>#)?\[\[(?P<name>[^\[\]]+)\]\]"
    r"|\[(?P<label>[^\[\]]+)\]\((?P<url>[^()\s]+)\)"
    r"|(?P<stars>\*{1,3})(?![\s*])(?P<stressed>[^*]+)(?<!\s)(?P=stars)"
)


@attrs.frozen
class Mention:
    """`[[name]]`, or as a tag `#[[name]]`."""

    name: str
    is_tag: bool = False


Inline = list[str | Styled | Mention]


@attrs.frozen
class Line:
    indent: int
    front: Inline
    back: Inline | None = None
    type: str | None = None
    direction: str | None = None


def non_blank_lines(text: str) -> list[str]:
    return [line for line in text.split("\n") if trim(line)]


def parse_line(line: str) -> Line:
    text = trim_start(line)
    indent = len(line[: len(line) - len(text)].expandtabs(4))
    text = trim(_LEAD.sub("", text, count=1))
    for match in _CARD.finditer(text):
        if match["mark"]:
            front, back = trim(text[: match.start()]), trim(text[match.end() :])
            return Line(indent, parse_inline(front), parse_inline(back), *CARDS[match["mark"]])
    return Line(indent, parse_inline(text))


def parse_inline(text: str) -> Inline:
    text = _CLOZE.sub(lambda match: match["word"] or match[0], text)
    pieces: Inline = []
    position = 0
    for match in _INLINE.finditer(text):
        pieces += [text[position : match.start()], _piece(match)]
        position = match.end()
    return [piece for piece in [*pieces, text[position:]] if piece]


def _piece(match: re.Match[str]) -> Styled | Mention:
    if match["code"]:
        return Styled(match["code"], code=True)
    if match["name"]:
        return Mention(match["name"], is_tag=bool(match["hash"]))
    if match["url"]:
        return Styled(match["label"], url=match["url"])
    stars = len(match["stars"])
    return Styled(match["stressed"], bold=stars >= 2, italic=stars != 2)
