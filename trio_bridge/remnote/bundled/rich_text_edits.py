"""Turns one side of a line into rich text, keeping all of the old text that it does not change.

A line does not show an image's size, a colour or a cloze's id. So its words are lined up with the
old ones, and each takes from its old element whatever the line does not say.
"""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import MappingProxyType

from attrs import evolve

from trio_bridge.outlines import spans
from trio_bridge.outlines.spans import Span
from trio_bridge.remnote.bundled.rich_text import (
    BY_ID,
    CLOZE_HINT,
    STYLE_KEYS,
    Element,
    RichText,
    Titles,
    elements,
    markdown,
    repaired,
    spans_of,
)
from trio_bridge.remnote.bundled.rich_text_alignment import Word, ids_of_clozes, line_up, words_of

NO_TITLES: Titles = MappingProxyType({})


def wanted(text: str, old: Sequence[object] = (), titles: Titles = NO_TITLES) -> list[str]:
    """The titles that `rich_text` needs ids for."""
    known = _own_ids(list(old), titles)
    names = (span.text for span in _untagged(text) if span.kind == "reference")
    return list(dict.fromkeys(n for n in names if n not in known and not n.startswith(BY_ID)))


def rich_text(
    text: str,
    ids: Mapping[str, str],
    new_id: Callable[[], str],
    old: Sequence[object] = (),
    titles: Titles = NO_TITLES,
) -> RichText:
    """`ids` maps the `wanted` titles to notes. `titles` are those of the references in `old`.

    As in a title on the classic plugin, `#[[name]]` is here a sign and a reference.
    """
    return from_spans(_untagged(text), ids, new_id, list(old), titles)


def from_spans(
    given: Sequence[Span],
    ids: Mapping[str, str],
    new_id: Callable[[], str],
    old: RichText,
    titles: Titles,
) -> RichText:
    old = repaired(old)
    if old and list(given) == spans.read(markdown(old, titles)):
        return old
    before = [
        Word(word, element, span)
        for element, span in zip(elements(old), spans_of(old, titles), strict=True)
        for word in words_of(span)
    ]
    after = [Word(word) for span in given for word in (words_of(span) if old else [span])]
    merged = line_up(before, after) if old else after
    cloze_ids = ids_of_clozes(before, after, new_id)
    own = _own_ids(old, titles)

    def target(name: str) -> str:
        return name[len(BY_ID) :].strip() if name.startswith(BY_ID) else own.get(name) or ids[name]

    return _joined([_element(word, cloze_ids, target) for word in _runs(merged)])


def _untagged(text: str) -> list[Span]:
    given = []
    for span in spans.read(text):
        if span.kind == "tag":
            given.append(evolve(span, text="#", kind="text"))
        given.append(evolve(span, kind="reference") if span.kind == "tag" else span)
    return given


def _own_ids(old: RichText, titles: Titles) -> dict[str, str]:
    pairs = zip(elements(old), spans_of(old, titles), strict=True)
    return {span.text: element["_id"] for element, span in pairs if span.kind == "reference"}


def _runs(words: Sequence[Word]) -> Iterator[Word]:
    """Neighbours from one element, in one style, together again."""
    for _, group in itertools.groupby(words, key=lambda word: (id(word.element), word.span.look)):
        run = list(group)
        for span in spans.merged(word.span for word in run) or [run[0].span]:
            yield Word(span, run[0].element, run[0].shown)


def _element(word: Word, cloze_ids: Mapping[int, str], target: Callable[[str], str]) -> Element:
    span, old = word.span, word.element or {}
    if not span.is_seen:
        return old
    # Some only show as text, as a recording does. Once that is changed, text is all they are.
    shown = word.shown
    stands_in = shown is not None and shown.kind == "text" and old.get("i") != "m"
    if shown and stands_in and shown != evolve(span, cloze=shown.cloze):
        return _element(Word(span), cloze_ids, target)
    said: Element
    match span.kind:
        case _ if stands_in:
            said = {}
        case "image":
            said = {"i": "i", "url": old.get("url", span.url), "title": span.text}
        case "reference" | "tag":
            said = {"i": "q", "_id": old.get("_id") or target(span.text)}
        case "formula" | "display":
            text = old["text"] if shown and shown.text == span.text else span.text
            said = {"i": "x", "text": text, "block": span.kind == "display"}
        case "code block":
            said = {"i": "m", "text": span.text, "code": True, "language": span.language}
        case _:
            said = {"i": "m", "text": span.text, "q": span.kind == "code"}
            if not shown or shown.url != span.url:
                said |= {"iUrl": span.url, "url": None}
            for style, (key, on) in STYLE_KEYS.items():
                said[key] = style in span.styles and (old.get(key) or on)
    said |= _cloze_keys(span, cloze_ids)
    return {key: value for key, value in (old | said).items() if value or key not in said}


def _cloze_keys(span: Span, cloze_ids: Mapping[int, str]) -> Element:
    if span.cloze and span.kind != "image":  # An image is hidden by boxes drawn on it.
        return {"cId": cloze_ids[span.cloze.number], CLOZE_HINT: span.cloze.hint}
    return {"cId": None, CLOZE_HINT: None}


def _joined(parts: Sequence[Element]) -> RichText:
    """As RemNote keeps it: neighbours in one style as one, and plain text as a string."""
    rich: RichText = []
    for keys, group in itertools.groupby(parts, key=lambda part: part | {"text": ""}):
        if keys.get("i") != "m" or keys.get("code"):
            rich += group
        elif text := "".join(part.get("text", "") for part in group):
            rich.append(text if len(keys) == 2 else keys | {"text": text})
    return rich
