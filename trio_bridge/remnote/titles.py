"""When two titles or two tags are the same, and what RemNote's search can find."""

import re
import unicodedata
from collections.abc import Sequence

from trio_bridge.remnote.models import Item, Tag

# RemNote's search is reported to drop shorter words.
_SHORTEST_WORD = 3


def same_title(one: str, other: str) -> bool:
    """Case counts, as it does for the plugin. The way that accents are encoded does not."""
    return unicodedata.normalize("NFC", one.strip()) == unicodedata.normalize("NFC", other.strip())


def searchable(text: str) -> bool:
    return any(len(word) >= _SHORTEST_WORD for word in re.findall(r"\w+", text))


def distinctive_word(text: str) -> str:
    """The likeliest word to have few hits, which matters where any word of a query matches."""
    words: list[str] = re.findall(r"\w+", text)
    return max(words, key=len) if searchable(text) else text


def same_tag(one: Tag, other: Tag) -> bool:
    if one.tag_rem_id and other.tag_rem_id:
        return one.tag_rem_id == other.tag_rem_id
    return same_title(one.name, other.name)


def carried(note: Item, tags: Sequence[Tag]) -> tuple[Tag, ...]:
    """The note's own tags among these. A bare name fits every tag that has it."""
    return tuple(own for own in note.tags if any(same_tag(own, tag) for tag in tags))


def lacked(note: Item, tags: Sequence[Tag]) -> tuple[Tag, ...]:
    return tuple(tag for tag in tags if not carried(note, [tag]))
