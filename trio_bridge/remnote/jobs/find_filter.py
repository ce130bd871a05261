"""Decides whether a note really matches, whatever RemNote's search made of it."""

import unicodedata

from attrs import frozen

from trio_bridge.outlines import card_syntax
from trio_bridge.remnote.models import Extra, Item, Tag
from trio_bridge.remnote.titles import carried


def fold(text: str) -> str:
    """Equal for texts that differ only in case, spacing, width or the encoding of accents."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return " ".join(unicodedata.normalize("NFKC", folded).split())


def is_card(note: Item) -> bool:
    return bool(note.back or note.card_direction) or card_syntax.makes_card(note.line or "")


@frozen
class Wanted:
    """Each of `terms` is folded, and may be anywhere in the front or the back.

    Parts of words count, since Chinese and Japanese put no spaces between theirs.
    """

    terms: tuple[str, ...]
    tag: Tag | None
    cards_only: bool

    @property
    def extras(self) -> Extra:
        """What `matches` must be shown of a note, besides its text and `tag`."""
        return Extra.ANSWERS if self.cards_only else Extra.NONE

    def matches(self, note: Item) -> bool:
        if self.cards_only and not is_card(note):
            return False
        if self.tag and not carried(note, [self.tag]):
            return False
        sides = [note.title, note.back]
        sides += [
            card_syntax.bare(side) for side in sides
        ]  # A phrase may run through **bold** text.
        text = "\n".join(map(fold, dict.fromkeys(sides)))
        return all(term in text for term in self.terms)
