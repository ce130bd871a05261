"""Respells a line for RemNote's own parser, which knows no escape and respects only backticks.

A line with no escape, and with no formula that the parser would spoil, stays exactly as it is.
"""

import itertools
import re
from collections.abc import Iterator

from attrs import evolve

from trio_bridge.outlines import spans, spelling
from trio_bridge.outlines.escapes import ESCAPE
from trio_bridge.outlines.spans import Span

# Stands for a backtick that is text, until it is known what follows it.
_TICK = "\ufdd0"
_SPOILS = re.compile(
    rf"\s(?:{spans.CARD_MARKS})\s|\{{\{{[^{{}}]+\}}\}}|\[\[[^\[\]]+\]\]|\]\([^()\s]+\)|`"
)
_IN_STYLE = re.compile(rf"{spelling.MARKS.pattern}|\*+")
_IN_LINK = re.compile(rf"{spelling.MARKS.pattern}|[\[\]]")


def protected(line: str) -> str:
    """`line` is a note's text, without its list mark."""
    if "⌜" not in line and "$" not in line:
        return line
    found = spans.card_mark(line)
    sides = [line[: found.start()].rstrip(), line[found.end() :].lstrip()] if found else [line]
    if not any(map(_needs_backticks, sides)):
        return line
    front, *back = map(_side, sides)
    return _with_ticks(f"{front} {found[0]} {back[0]}".rstrip() if found else front)


def protected_side(text: str) -> str:
    """The same for a front, a back or a title, where no card mark is looked for."""
    return flat(text) if _needs_backticks(text) else text


def flat(text: str) -> str:
    """A front or a back with nothing nested in its formatting."""
    return _with_ticks(_side(text))


def _needs_backticks(text: str) -> bool:
    if "⌜" in text and ESCAPE.search(text):
        return True
    if text.count("$") < 2:
        return False
    stars = _has_stars(text)
    return any(_is_spoilt(span, stars) for span in spans.read(text))


def _has_stars(text: str) -> bool:
    """Whether it has enough of them to make a pair."""
    return len(re.findall(r"\*+", text)) > 1 or "⌜/" in text


def _side(text: str) -> str:
    read, stars = spans.read(text), _has_stars(text)
    parts = []
    for cloze, group in itertools.groupby(read, key=lambda span: span.cloze):
        inner = "".join(_span(span, stars) for span in group)
        hint = _words(cloze.hint) if cloze else ""
        parts.append(f"{{{{{inner}}}}}" + (hint and f"{{({{{hint}}})}}") if cloze else inner)
    return "".join(parts)


def _is_spoilt(span: Span, stars: bool) -> bool:
    if span.kind not in ("formula", "display"):
        return False
    return bool(_SPOILS.search(f" {span.text} ")) or (stars and "*" in span.text)


def _span(span: Span, stars: bool) -> str:
    text = span.text.replace("\n", " ")
    match span.kind:
        case "text":
            return "".join(_text(evolve(span, text=text), stars))
        case "formula" | "display":
            fence = "$" if span.kind == "formula" else "$$"
            whole = f"{fence}{text}{fence}"
            return _code(whole) if _is_spoilt(evolve(span, text=text), stars) else whole
        case "image":
            return f"![{_words(text)}]({_address(span.url)})"
        case "reference" | "tag" if not re.search(r"[\[\]`]", text) and not _SPOILS.search(text):
            return f"{'#' * (span.kind == 'tag')}[[{text}]]"
        case "reference" | "tag":  # The parser could only make a stub with another name.
            return "".join(_text(Span("#" * (span.kind == "tag") + text), stars))
        case _:
            return _code(text)


def _text(span: Span, stars: bool) -> Iterator[str]:
    """Formatting goes round each stretch between marks, since the parser nests nothing."""
    fence = "**" * ("bold" in span.styles) + "*" * ("italic" in span.styles)

    def stretch(text: str) -> str:
        if not (core := text.strip()) or not (fence or span.url):
            return text
        inner = f"[{core}]({_address(span.url)})" if span.url else f"{fence}{core}{fence}"
        return text.replace(core, inner, 1)

    position = 0
    marks = _IN_LINK if span.url else _IN_STYLE if fence else spelling.MARKS
    for found in marks.finditer(span.text):
        if stars or fence or found[0][0] != "*" or span.text.endswith("`", 0, found.start()):
            yield stretch(span.text[position : found.start()]) + _code(found[0])
            position = found.end()
            if found[0][0] == "`" and not marks.match(span.text, position):
                yield _code(span.text[position : position + 1])
                position += 1
    yield stretch(span.text[position:])


def _code(text: str) -> str:
    return _TICK.join(part and f"`{part}`" for part in text.split("`"))


def _with_ticks(text: str) -> str:
    """A backtick is text if it is the last one, or if code comes straight after it."""
    last = max(text.rfind(_TICK), text.rfind("`"))
    kept = re.sub(f"{_TICK}(?![`{_TICK}])", lambda t: "`" if t.start() == last else "`` `", text)
    return kept.replace(_TICK, "`")


def _words(text: str) -> str:
    """A hint or an image's title, where backticks do not help."""
    return " ".join(spans.CARD_MARK.sub(" ", re.sub(r"[\[\]{}`]", " ", f" {text}")).split())


def _address(url: str) -> str:
    return re.sub(r"[()`{}]", lambda found: f"%{ord(found[0]):02X}", url)
