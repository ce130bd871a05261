"""What RemNote's importer will make of Markdown, as far as reading it back can show."""

import re
import unicodedata
from collections.abc import Iterator

from attrs import frozen

from trio_bridge.outlines import backticks, spans

LIST_MARK = re.compile(r"(?:[-*+]|[0-9]+\.)\s+")
ID_REFERENCE = re.compile(r"\[\[id:([^\[\]]+)\]\]")

# No form may hold its own opener, which keeps matching linear on any text. Where code comes first,
# it is so that the marks inside it are passed over.
_CODE = r"`(?P<code>[^`]+)`"
HEADING_MARK = re.compile(r"#{1,6}\s+")
_CLOZE = re.compile(_CODE + r"|\{\{(?P<text>[^{}]+)\}\}(?:\{\(\{[^{}]*\}\)\})?")
_MENTION = re.compile(_CODE + r"| ?#\[\[(?P<tag>[^\[\]]+)\]\]|\[\[(?P<text>[^\[\]]+)\]\]")
# Within a word these are more likely arithmetic or a name, as in 2*3*4 and snake_case_name.
_STARS = re.compile(
    _CODE + r"|(?<![\w*])(?P<mark>\*{1,3})(?![\s*])(?P<text>[^*]++)(?<!\s)(?P=mark)(?![\w*])"
)
_UNDERSCORES = re.compile(
    _CODE + r"|(?<!\w)(?P<mark>_{1,3})(?![\s_])(?P<text>[^_]++)(?<!\s)(?P=mark)(?!\w)"
)
_MARKED = re.compile(r"[\[{*_`$⌜]")
# A reference reads back with its target's own references inside it.
_MAX_NESTING = 8

# Stands for a blank note with children, which an importer would hand to the note before.
BLANK_PARENT = "…"


@frozen
class Card:
    """A line split at its card mark. A line that is no card has neither mark nor back."""

    front: str
    mark: str = ""
    back: str = ""


def split_lines(content: str) -> list[str]:
    """The lines that the plugin keeps. It knows fewer line breaks than `str.splitlines`."""
    return [line for line in re.split(r"\r?\n", content) if line.strip()]


def outline(content: str) -> Iterator[tuple[int, str]]:
    """Each line's level from 0, and its text without indent, list mark or heading mark."""
    indents: list[int] = []
    for line in split_lines(content):
        text = line.lstrip()
        indent = len(line[: len(line) - len(text)].expandtabs(4))
        while indents and indents[-1] >= indent:
            indents.pop()
        yield len(indents), without_block_marks(text)
        indents.append(indent)


def without_block_marks(text: str) -> str:
    for mark in (LIST_MARK, HEADING_MARK):
        if found := mark.match(text):
            text = text[found.end() :]
    return text.strip()


def split_card(text: str) -> Card:
    if found := spans.card_mark(text):
        return Card(text[: found.start()].strip(), found[0], text[found.end() :].strip())
    return Card(text)


def makes_card(text: str) -> bool:
    return bool(spans.card_mark(text) or ("{{" in text and spans.CLOZE.search(spans.masked(text))))


def is_blank(line: str) -> bool:
    """Whether the note that this line makes would show no text."""
    card = split_card(without_block_marks(f"- {line}"))
    return not (shown(card.front) or shown(card.back))


def references(text: str) -> list[str]:
    """The titles that `[[...]]` looks up."""
    return _mentioned(text, "reference")


def tag_names(text: str) -> list[str]:
    """The names that `#[[...]]` looks up."""
    return _mentioned(text, "tag")


def _mentioned(text: str, kind: spans.Kind) -> list[str]:
    return [span.text for span in spans.read(text) if span.kind == kind] if "[[" in text else []


def tidy(text: str) -> str:
    """The text with one kind of space, and one way to encode an accent."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\ufeff", " ").split())


def shown(text: str) -> str:
    """The text less what no read can be relied on to show: clozes, tags and reference marks."""
    text = tidy(backticks.protected_side(text))
    for _ in range(_MAX_NESTING):
        inner = tidy(_CLOZE.sub(_unwrap, text)) if "{{" in text else text
        inner = tidy(_MENTION.sub(_unwrap, inner)) if "[[" in inner else inner
        if inner == text:
            break
        text = inner
    return text


def _unwrap(found: re.Match[str]) -> str:
    return found[0] if found["code"] else found["text"] or ""


def starred(text: str) -> str:
    """The text with `_emphasis_` spelled as the plugin renders it."""

    def respell(found: re.Match[str]) -> str:
        stars = "*" * len(found["mark"] or "")
        return f"{stars}{found['text']}{stars}" if stars else found[0]

    return _UNDERSCORES.sub(respell, text) if "_" in text else text


def unstyled(text: str) -> str:
    """The text less its stars of emphasis and its backticks, however they are nested."""
    return _flat_unstyled(backticks.flat(text) if "*" in text or "$$" in text else text)


def _flat_unstyled(text: str) -> str:
    if "*" not in text and "`" not in text:
        return text
    # A backtick that ends a front is sent with a space in code after it.
    return _STARS.sub(lambda found: found["code"] or found["text"], text).rstrip()


def bare(text: str) -> str:
    """The text less all that writing and reading back may drop or respell."""
    return _flat_unstyled(starred(shown(text))) if _MARKED.search(text) else tidy(text)
