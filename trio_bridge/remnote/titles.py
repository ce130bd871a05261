"""Which title or tag a typed name means, and what RemNote's search can find."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from trio_bridge.remnote.models import Item, Tag
from trio_bridge.results import clip

T = TypeVar("T")

# RemNote's search is reported to drop shorter words.
_SHORTEST_WORD = 3

# In "# Heading" and "#1 priority" the sign marks no tag.
_TAG_MARK = re.compile(r"#+(?:\[\[\s*([^\s#].*)\]\]|(?!\d+\s)([^\s#].*))")
# The last part of the path is the id, which may follow the title's words and a hyphen.
_LINK = re.compile(
    r"(?:remnote://w|(?:https?://)?(?:[\w-]+\.)?remnote\.(?:com|io)/\w+)"
    r"/(?:[^\s?#]*[/-])?(\w+)/?(?:[?#]\S*)?",
    re.IGNORECASE,
)


def linked_id(given: str) -> str | None:
    """The id at the end of a pasted link to a note."""
    link = _LINK.fullmatch(given.strip())
    return link[1] if link else None


def as_id(given: str) -> str:
    return linked_id(given) or given


def same_title(one: str, other: str) -> bool:
    """Case counts, as it does for the plugin. The way that accents are encoded does not."""
    return unicodedata.normalize("NFC", one.strip()) == unicodedata.normalize("NFC", other.strip())


def alias_text(text: str) -> str:
    """As the plugin stores and compares an alias. To it, U+FEFF is a space too."""
    return " ".join(text.replace("\ufeff", " ").split())


def own_title_warning(alias: str) -> str:
    return f"The alias {alias!r} was not added, for it is the note's own title."


def absent_aliases_warning(aliases: Sequence[str]) -> str:
    return f"The note did not have these aliases: {clip(', '.join(map(repr, aliases)), 1000)}."


def encodings(text: str) -> list[str]:
    """Search may tell an accented letter from a letter and an accent, so each needs a query."""
    return list(dict.fromkeys([text, *(unicodedata.normalize(f, text) for f in ("NFC", "NFD"))]))


def tag_title(name: str) -> str:
    """The title of a new tag with this name: no `#`, and accents as a keyboard gives them."""
    name = unicodedata.normalize("NFC", name.strip())
    marked = _TAG_MARK.fullmatch(name)
    return (marked[1] or marked[2]).strip() if marked else name


def tags_meant(name: str, candidates: Iterable[T], title: Callable[[T], str]) -> list[T]:
    """Those that differ from a name at most by `#` and encoding. The closest come first."""
    fitting = [one for one in candidates if tag_title(title(one)) == tag_title(name)]
    return sorted(fitting, key=lambda one: (title(one) != name, not same_title(title(one), name)))


def searchable(text: str) -> bool:
    return any(len(word) >= _SHORTEST_WORD for word in re.findall(r"\w+", text))


def distinctive_word(text: str) -> str:
    """The likeliest word to have few hits, which matters where any word of a query matches."""
    words: list[str] = re.findall(r"\w+", text)
    return max(words, key=len) if searchable(text) else text


def case_warning(title: str, others: Iterable[str]) -> str | None:
    """What to say of a new tag, if it differs from one of these by case alone."""
    for other in others:
        if tag_title(other) != title and tag_title(other).casefold() == title.casefold():
            return f"The new tag {title!r} differs only by case from {other!r}. They are two tags."
    return None


def same_tag(one: Tag, other: Tag) -> bool:
    if one.tag_rem_id and other.tag_rem_id:
        return one.tag_rem_id == other.tag_rem_id
    return one.name == other.name  # A name as typed has been matched to a title by now.


def carried(note: Item, tags: Sequence[Tag]) -> tuple[Tag, ...]:
    """The note's own tags among these. A bare name fits every tag that has it."""
    return tuple(own for own in note.tags if any(same_tag(own, tag) for tag in tags))


def lacked(note: Item, tags: Sequence[Tag]) -> tuple[Tag, ...]:
    return tuple(tag for tag in tags if not carried(note, [tag]))
