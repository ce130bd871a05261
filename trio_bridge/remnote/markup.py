"""What RemNote's importer will make of Markdown, as far as reading it back can show."""

import re
import unicodedata
from collections.abc import Iterator

from attrs import frozen

from trio_bridge.remnote.models import Item

LIST_MARK = re.compile(r"(?:[-*+]|\d+\.)\s+")
ID_REFERENCE = re.compile(r"\[\[id:([^\[\]]+)\]\]")

_HEADING_MARK = re.compile(r"#{1,6}\s+")
# Code comes first, so that a mark inside it is passed over.
_CARD_MARK = re.compile(
    r"`[^`]*`|(?<=\s)(?P<mark>>>>|<<<|<><|>>1\.|>>A\)|>>|==|<<|<>|><|>-|::|:>|:<|:-|;;)(?=\s|$)"
)
_CLOZE = re.compile(r"\{\{([^{}]+)\}\}(?:\{\(\{[^{}]*\}\)\})?")
_TAG = re.compile(r"#\[\[[^\[\]]+\]\]")
_REFERENCE = re.compile(r"\[\[([^\[\]]+)\]\]")
_EMPHASIS = re.compile(r"(\*\*|\*|`|__|~~)([^\s*`](?:[^*`]{0,2000}?[^\s*`])??)\1")
_UNDERSCORES = re.compile(r"(?<!\w)_([^\s_](?:[^_]*[^\s_])?)_(?!\w)")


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
    for mark in (LIST_MARK, _HEADING_MARK):
        if found := mark.match(text):
            text = text[found.end() :]
    return text.strip()


def split_card(text: str) -> Card:
    for found in _CARD_MARK.finditer(text):
        if found["mark"]:
            return Card(text[: found.start()].strip(), found["mark"], text[found.end() :].strip())
    return Card(text)


def makes_card(text: str) -> bool:
    return bool(split_card(text).mark or _CLOZE.search(text))


def bare(text: str) -> str:
    """The text less all that writing and reading back may drop or respell."""
    text = _REFERENCE.sub(r"\1", _TAG.sub("", _CLOZE.sub(r"\1", text)))
    for _ in range(2):  # Emphasis nests, as in ***both***.
        text = _UNDERSCORES.sub(r"\1", _EMPHASIS.sub(r"\2", text))
    return " ".join(unicodedata.normalize("NFC", text).split())


def key_of_line(text: str) -> tuple[str, str]:
    """Equal to `key_of_note` for the note that the importer makes of this line."""
    card = split_card(text)
    return bare(card.front), bare(card.back)


def key_of_note(note: Item) -> tuple[str, str]:
    return bare(note.title), bare(note.back)
