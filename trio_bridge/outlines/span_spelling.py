"""Spells spans so that they read back as they are: with stars where those will do."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

from attrs import evolve

from trio_bridge.outlines import spans, spelling
from trio_bridge.outlines.escapes import JOINT, NEWLINE, STYLES, escaped
from trio_bridge.outlines.spans import Span

_EVERY_MARK = re.compile(rf"{spelling.MARKS.pattern}|[$_*\[\]{{}}]")


def side(given: Sequence[Span], *, strict: bool = False) -> str:
    """A front or a back. `strict` escapes all that any neighbour could make a mark of."""
    if len(given) == 1 and given[0] == Span(given[0].text) and not strict:
        return spelling.literal(given[0].text.strip())
    meant = spans.stripped(spans.merged(given))
    text = _joined(meant, strict=False)
    if strict or _seen(spans.read(text)) != _seen(meant) or spans.card_mark(f" {text}"):
        return _joined(meant, strict=True)
    return text


def spellable(span: Span) -> Span:
    """Less what a line cannot say, such as the space around a formula."""
    url = re.sub(r"\s", "%20", span.url.strip())
    if span.kind in ("formula", "display"):
        return evolve(span, text=spelling.one_line_tex(span.text), url=url)
    language = spelling.language_name(span.language)
    return evolve(span, text=re.sub(NEWLINE, "\n", span.text), url=url, language=language)


def _seen(given: Iterable[Span]) -> list[Span]:
    """Nobody can see whether a space is bold."""
    parts = (
        evolve(span, text=part, styles=span.styles - {*spelling.STARS})
        if span.kind == "text" and part.isspace()
        else evolve(span, text=part)
        for span in given
        for part in (re.split(r"(\s+)", span.text) if span.kind == "text" else [span.text])
    )
    return spans.merged(parts)


def _joined(given: Sequence[Span], strict: bool) -> str:
    stars = {} if strict else spelling.STARS
    parts: list[str] = []
    now: frozenset[str] = frozenset()
    space = ""  # Held back, since stars close before it.
    for text, styles in [*_pieces(given, strict), ("", frozenset())]:
        core = text.strip()
        if text and not core:
            styles -= spelling.STARS.keys() - now
        before, _, after = text.partition(core) if core else ("", "", text)
        closed, opened = now - styles, styles - now
        parts += [*(stars[style] for style in stars if style in closed), space]
        parts += [f"⌜/{style}⌝" for style in STYLES if style in closed and style not in stars]
        parts += [f"⌜{style}⌝" for style in STYLES if style in opened and style not in stars]
        parts += [before, *(stars[style] for style in stars if style in opened), core]
        now, space = styles, after
    return "".join(parts)


def _pieces(given: Sequence[Span], strict: bool) -> Iterator[tuple[str, frozenset[str]]]:
    """Each cloze, link or other span, with the styles that go round the whole of it."""
    gap = ""
    for (cloze, url), group in itertools.groupby(given, key=_enclosure):
        inner = list(group)
        if not (cloze or url):
            for span in inner:
                yield gap + _piece(span, strict), span.styles
                gap = JOINT * strict
            continue
        shared = frozenset.intersection(*(span.styles for span in inner))
        inner = [evolve(s, styles=s.styles - shared, cloze=None) for s in inner]
        text = _joined([evolve(s, url="") for s in inner] if url else inner, strict)
        text = text if text.strip() else JOINT + text
        yield (
            gap + (spelling.cloze(text, cloze.hint) if cloze else spelling.link(text, url)),
            shared,
        )
        gap = JOINT * strict


def _enclosure(span: Span) -> tuple[spans.Cloze | None, str]:
    return span.cloze, "" if span.cloze or span.kind == "image" else span.url


def _piece(span: Span, strict: bool) -> str:
    match span.kind:
        case "text":
            return _EVERY_MARK.sub(escaped, span.text) if strict else spelling.literal(span.text)
        case "code":
            return spelling.code(span.text)
        case "code block":
            return spelling.code_block(span.text, span.language)
        case "formula" | "display":
            return spelling.formula(span.text, block=span.kind == "display")
        case "image":
            return spelling.image(span.url, span.text)
        case "reference":
            return spelling.reference(span.text)
        case "tag":
            return spelling.tag(span.text)
