"""Reads one side of a line into spans: stretches of text that are each of one kind and style.

Each form is looked for in turn, in a copy of the text where earlier forms are blanked out. No form
may hold its own opener, which keeps reading linear on any text.
"""

import itertools
import re
from collections.abc import Hashable, Iterable, Iterator
from typing import Literal

from attrs import evolve, frozen

from trio_bridge.outlines import escapes
from trio_bridge.outlines.escapes import BLANK, LINE_BREAK, unescaped

Kind = Literal["text", "code", "code block", "formula", "display", "image", "reference", "tag"]

CARD_MARKS = r">>>|<<<|<><|>>1\.|>>A\)|>>|==|<<|<>|><|>-|::|:>|:<|:-|;;"
CARD_MARK = re.compile(rf"(?<=\s)(?:{CARD_MARKS})(?=\s|$)")
CLOZE = re.compile(r"\{\{(?P<text>[^{}]+)\}\}(?:\{\(\{(?P<hint>[^{}]*)\}\)\})?")
MENTION = re.compile(r"(?P<tag>#)?\[\[(?P<text>[^\[\]]+)\]\]")
LINK = re.compile(r"\[(?P<text>[^\[\]]+)\]\((?P<url>[^()\s]+)\)")
# Two underscores are more often a name or a blank to fill in.
UNDERSCORED = re.compile(rf"(?<![^\s(*{BLANK}])_(?![\s_])[^_]++(?<!\s)_(?!\w)")

IMAGE = re.compile(r"!\[(?P<text>[^\[\]]*)\]\((?P<url>[^()\s]+)\)")
_TEX = r"(?:[^$`\\]|\\[^`])++"
_VERBATIM = re.compile(
    rf"```(?P<language>[\w+#.-]*+){BLANK}{{3}}(?P<block>[^`]++)```|`(?P<code>[^`]++)`"
    rf"|(?<!\\)\$(?:\$(?P<display>{_TEX})\$\$|(?!\s)(?P<formula>{_TEX})(?<![\s(/])\$)"
)
_EVIDENT_TEX = re.compile(r"[\\^]|^_|_\{|^[^\W\d]$")
_STARS = re.compile(r"\*+")
_MARKED = re.compile(r"[⌜`$\[{*_]")
_WIDTHS = {"bold": 2, "italic": 1}


@frozen
class Cloze:
    number: int  # Its place among the clozes of the text.
    hint: str = ""


@frozen
class Span:
    """`text` is an image's title, and a reference's or tag's name."""

    text: str
    kind: Kind = "text"
    styles: frozenset[str] = frozenset()
    url: str = ""  # Of the link that it is part of, or of the image.
    cloze: Cloze | None = None
    language: str = ""

    @property
    def look(self) -> Hashable:
        """All but its text."""
        return self.kind, self.styles, self.url, self.cloze, self.language

    @property
    def is_seen(self) -> bool:
        return bool(self.text) or self.kind == "image"


@frozen
class _Mark:
    """A stretch that is no plain text: a span of its own, or what `turns` on or off from here."""

    start: int
    end: int
    span: Span | None = None
    turns: str = ""
    to: bool | str | Cloze | None = None


def read(text: str) -> list[Span]:
    if not _MARKED.search(text):
        return [Span(text)] if text else []
    mask = escapes.blanked(text)
    marks = list(_named_styles(text))
    for find in (_verbatim, _mentions, _images, _clozes, _links, _stars, _underscores):
        if found := list(find(text, mask)):
            mask = _without(found, mask)
            marks += found
    return merged(_sweep(text, sorted(marks, key=lambda mark: mark.start)))


def masked(text: str) -> str:
    """The text with its escapes, code and formulas blanked out, and all else in its place."""
    mask = escapes.blanked(text)
    return _without(list(_verbatim(text, mask)), mask) if "`" in mask or "$" in mask else mask


def mentions(text: str) -> list[Span]:
    """References and tags, far sooner than by `read`, which drops those in a hint or an address."""
    found = _mentions(text, masked(text)) if "[[" in text else ()
    return [mark.span for mark in found if mark.span]


def card_mark(line: str) -> re.Match[str] | None:
    """The first that is outside escapes, code and formulas."""
    return CARD_MARK.search(line) and CARD_MARK.search(masked(line))


def merged(spans: Iterable[Span]) -> list[Span]:
    """With no empty text, and with neighbours joined where they differ in nothing else."""
    joined: list[Span] = []
    kept = (span for span in spans if span.is_seen)
    for _, group in itertools.groupby(kept, key=lambda span: span.look):
        alike = list(group)
        if len(alike) > 1 and alike[0].kind in ("text", "code"):
            alike = [evolve(alike[0], text="".join(span.text for span in alike))]
        joined += alike
    return joined


def stripped(given: Iterable[Span]) -> list[Span]:
    """Less the space at either end, as a line is."""
    kept = list(given)
    for strip in (str.rstrip, str.lstrip):
        while kept and kept[-1].kind == "text" and not strip(kept[-1].text):
            kept.pop()
        if kept and kept[-1].kind == "text":
            kept[-1] = evolve(kept[-1], text=strip(kept[-1].text))
        kept.reverse()
    return kept


def _sweep(text: str, marks: Iterable[_Mark]) -> Iterator[Span]:
    now, position = Span(""), 0
    for mark in marks:
        if mark.start < position:
            continue  # It lies inside a span of its own.
        if mark.start > position:
            yield evolve(now, text=unescaped(text[position : mark.start]))
        position = mark.end
        if span := mark.span:
            yield evolve(span, styles=now.styles, url=span.url or now.url, cloze=now.cloze)
        elif mark.turns == "url":
            now = evolve(now, url=str(mark.to))
        elif mark.turns == "cloze":
            now = evolve(now, cloze=mark.to if isinstance(mark.to, Cloze) else None)
        else:
            others = now.styles - {mark.turns}
            now = evolve(now, styles=others | {mark.turns} if mark.to else others)
    yield evolve(now, text=unescaped(text[position:]))


def _without(marks: Iterable[_Mark], mask: str) -> str:
    parts, position = [], 0
    for mark in sorted(marks, key=lambda mark: mark.start):
        parts += [mask[position : mark.start], BLANK * (mark.end - mark.start)]
        position = mark.end
    return "".join(parts) + mask[position:]


def _group(text: str, found: re.Match[str], name: str) -> str:
    return unescaped(text[found.start(name) : found.end(name)])


def _named_styles(text: str) -> Iterator[_Mark]:
    for found in escapes.ESCAPE.finditer(text):
        if found["style"]:
            yield _Mark(*found.span(), turns=found["style"], to=not found["end"])


def _verbatim(text: str, mask: str) -> Iterator[_Mark]:
    position = 0
    while found := _VERBATIM.search(mask, position):
        span = None
        if found["code"]:
            span = Span(_group(text, found, "code"), "code")
        elif found["block"] and text.startswith(LINE_BREAK, found.end("language")):
            span = Span(_group(text, found, "block"), "code block", language=found["language"])
        elif found["display"] and found["display"].strip():
            span = Span(_group(text, found, "display").strip(), "display")
        elif found["formula"] and _is_formula(found):
            span = Span(_group(text, found, "formula"), "formula")
        if span:
            yield _Mark(*found.span(), span)
        position = found.end() if span else found.start() + 1


def _is_formula(found: re.Match[str]) -> bool:
    """Dollar signs are also money, as in US$5 or 6$, and the shell's, as in $HOME:$PATH."""
    tex, start, end = found["formula"], found.start(), found.end()
    before, after = found.string[start - 1 : start], found.string[end : end + 1]
    if CARD_MARK.search(tex):
        money = tex[0].isdigit() and (tex[-1].isdigit() or tex[-1].isupper())
        return not (money or before.isalnum() or after.isalnum() or after == "\\")
    if tex[0] == after == "{":
        return False  # As in ${A}:${B}, or two prices in clozes.
    if any(side.isascii() and side.isalnum() for side in (before, after)):
        return bool(_EVIDENT_TEX.search(tex))
    return True


def _mentions(text: str, mask: str) -> Iterator[_Mark]:
    for found in MENTION.finditer(mask):
        kind: Kind = "tag" if found["tag"] else "reference"
        yield _Mark(*found.span(), Span(_group(text, found, "text"), kind))


def _images(text: str, mask: str) -> Iterator[_Mark]:
    for found in IMAGE.finditer(mask):
        image = Span(_group(text, found, "text"), "image", url=_group(text, found, "url"))
        yield _Mark(*found.span(), image)


def _clozes(text: str, mask: str) -> Iterator[_Mark]:
    for number, found in enumerate(CLOZE.finditer(mask)):
        cloze = Cloze(number, _group(text, found, "hint"))
        yield _Mark(found.start(), found.start("text"), turns="cloze", to=cloze)
        yield _Mark(found.end("text"), found.end(), turns="cloze")


def _links(text: str, mask: str) -> Iterator[_Mark]:
    for found in LINK.finditer(mask):
        yield _Mark(found.start(), found.start("text"), turns="url", to=_group(text, found, "url"))
        yield _Mark(found.end("text"), found.end(), turns="url", to="")


def _stars(text: str, mask: str) -> Iterator[_Mark]:
    """A run of stars closes what it can, and opens with the rest. In 2*3*4 it does neither."""
    opened: dict[str, _Mark] = {}
    for run, following in itertools.pairwise([*_STARS.finditer(mask), None]):
        assert run is not None
        at, end = run.span()
        before, after = mask[at - 1 : at], mask[end : end + 1]
        if before.isdigit() and after.isdigit():
            continue
        # Two stars are bold's, unless they part two stretches of italics, as in *a**b*.
        is_bold = end - at == 2 and ("bold" in opened or not following or following[0] != "*")
        for style in reversed(list(opened)) if before.strip() else ():
            if _WIDTHS[style] <= end - at and (style == "bold" or not is_bold):
                yield opened.pop(style)
                yield _Mark(at, at := at + _WIDTHS[style], turns=style)
        for style, width in _WIDTHS.items() if after.strip() else ():
            if width <= end - at <= 3:
                opened[style] = _Mark(at, at := at + width, turns=style, to=True)


def _underscores(text: str, mask: str) -> Iterator[_Mark]:
    for found in UNDERSCORED.finditer(mask):
        yield _Mark(found.start(), found.start() + 1, turns="italic", to=True)
        yield _Mark(found.end() - 1, found.end(), turns="italic")
