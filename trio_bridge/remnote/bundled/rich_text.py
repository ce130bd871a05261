"""RemNote's rich text, a list of strings and elements, as spans and as text.

`titles` maps a referenced note's id to its text. An id that it lacks is a deleted note's.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from attrs import evolve

from trio_bridge.outlines import span_spelling, spans, spelling
from trio_bridge.outlines.spans import Cloze, Span

RichText = list[Any]
Element = dict[str, Any]
Titles = Mapping[str, str]

# Each style's key, and the value that turns it on. A highlight's is a colour, and 3 is yellow.
STYLE_KEYS: Mapping[str, tuple[str, int]] = {
    "bold": ("b", True),
    "italic": ("l", True),
    "underline": ("u", True),
    "highlight": ("h", 3),
}
# The SDK's typings name this key. That RemNote shows its value as the hint is a guess.
CLOZE_HINT = "cloze-hint"
BY_ID = "id:"

_DELETED = "[deleted reference]"
_IMAGE_PERCENTS = (5, 25, 50, 100)


def sides(text: RichText, back: RichText | None) -> tuple[RichText, RichText | None]:
    """A note's front and back. Some cards keep both in their text, around a separator."""
    for index, part in enumerate(text):
        if isinstance(part, dict) and part.get("i") == "s":
            return text[:index], back or text[index + 1 :]
    return text, back


def referenced_ids(rich: RichText) -> list[str]:
    found = (e.get("_id") for e in rich if isinstance(e, dict) and e.get("i") in ("q", "g"))
    return list(dict.fromkeys(filter(None, found)))


def plain(rich: RichText, titles: Titles) -> str:
    """With no marks at all."""
    if len(rich) == 1 and isinstance(rich[0], str):
        return rich[0]
    return "".join(span.text for span in spans_of(rich, titles) if span.kind != "image")


def title(rich: RichText, titles: Titles) -> str:
    """As the classic plugin shows it: with formatting and references, and no clozes or escapes."""
    if len(rich) == 1 and isinstance(rich[0], str):
        return rich[0]
    shown = (
        evolve(span, cloze=None, styles=span.styles & {*spelling.STARS})
        for span in spans_of(rich, titles)
    )
    return "".join(map(_as_titled, spans.merged(shown)))


def markdown(rich: RichText, titles: Titles) -> str:
    """In the outline's syntax, which reads back as this text."""
    return spelling.finished(span_spelling.side(spans_of(rich, titles)))


def repaired(rich: RichText) -> RichText:
    """RemNote stores an image with `percent: 0`, and then refuses that as an argument."""
    return [
        {key: value for key, value in part.items() if key != "percent"}
        if isinstance(part, dict) and part.get("percent", 100) not in _IMAGE_PERCENTS
        else part
        for part in rich
    ]


def same(one: RichText, other: RichText) -> bool:
    """Whether they say the same. RemNote may join elements, add keys and trim space."""

    def essence(rich: RichText) -> tuple[list[Span], list[str]]:
        ids = {rem_id: rem_id for rem_id in referenced_ids(rich)}
        said = spans.stripped(spans.merged(spans_of(rich, ids)))
        said[:1] = [evolve(span, text=span.text.lstrip()) for span in said[:1]]
        return said, list(dict.fromkeys(e["cId"] for e in elements(rich) if e.get("cId")))

    return essence(one) == essence(other)


def elements(rich: RichText) -> Iterator[Element]:
    for part in rich:
        if isinstance(part, str):
            yield {"i": "m", "text": part}
        elif isinstance(part, dict):
            yield part


def spans_of(rich: RichText, titles: Titles) -> list[Span]:
    """One for each element. That of an element which shows nothing has no text."""
    found: list[Span] = []
    hints: list[str] = []
    last = None
    for element in elements(rich):
        span = span_spelling.spellable(_span(element, titles))
        if span.is_seen:
            if (cloze_id := element.get("cId")) and cloze_id != last:
                hints.append("")
            last = cloze_id
            if cloze_id:
                hints[-1] = hints[-1] or _string(element, CLOZE_HINT)
                span = evolve(span, cloze=Cloze(len(hints) - 1))
        found.append(span)
    return [
        evolve(span, cloze=evolve(span.cloze, hint=hints[span.cloze.number]))
        if span.cloze
        else span
        for span in found
    ]


def _span(element: Element, titles: Titles) -> Span:
    text, url = _string(element, "text"), _string(element, "url")
    match element.get("i"):
        case "m":
            styles = frozenset(style for style, (key, _) in STYLE_KEYS.items() if element.get(key))
            if element.get("code"):
                return Span(text, "code block", language=_string(element, "language"))
            kind: spans.Kind = "code" if element.get("q") else "text"
            return Span(text, kind, styles, _string(element, "iUrl") or url)
        case "q" if (rem_id := _string(element, "_id")) in titles:
            name = titles[rem_id]
            is_name = name.strip() and not name.startswith(BY_ID)
            return Span(name if is_name else BY_ID + rem_id, "reference")
        case "q":
            return Span(plain(element.get("textOfDeletedRem") or [], {}) or _DELETED)
        case "g":
            return Span(titles.get(_string(element, "_id"), ""))
        case "x":
            return Span(text, "display" if element.get("block") else "formula")
        case "i" if url.strip():
            return Span(_string(element, "title"), "image", url=url)
        case "a":
            return Span("audio" if element.get("onlyAudio") else "video", url=url)
        case _:
            return Span(text)


def _string(element: Element, key: str) -> str:
    value = element.get(key)
    return value if isinstance(value, str) else ""


def _as_titled(span: Span) -> str:
    forms = {"code": "`{}`", "code block": "`{}`", "formula": "${}$", "display": "$${}$$"}
    forms["reference"] = "[[{}]]"
    stars = "".join(mark for style, mark in spelling.STARS.items() if style in span.styles)
    text = stars + forms.get(span.kind, "{}").format(span.text) + stars
    return f"{'!' * (span.kind == 'image')}[{text}]({span.url})" if span.url else text
