"""Decides whether a note really matches, whatever RemNote's search made of it."""

import datetime
import re
import unicodedata
from collections.abc import Iterable

from attrs import field, frozen

from trio_bridge.calls import refuse
from trio_bridge.outlines import card_syntax
from trio_bridge.remnote.models import Extra, Item, Tag
from trio_bridge.remnote.titles import carried
from trio_bridge.results import clip

_SECONDS = {"h": 3600, "d": 86_400, "w": 7 * 86_400}


def fold(text: str) -> str:
    """Equal for texts that differ only in case, spacing, width or the encoding of accents."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return " ".join(unicodedata.normalize("NFKC", folded).split())


def is_card(note: Item) -> bool:
    return bool(note.back or note.card_direction) or card_syntax.makes_card(note.line or "")


def moment(given: str, now: float) -> float:
    """The time that `changedSince` means. A date is in this computer's time zone."""
    if ago := re.fullmatch(r"(\d{1,6}) ?([hdw])", given.strip().lower()):
        return now - int(ago[1]) * _SECONDS[ago[2]]
    try:
        return datetime.datetime.fromisoformat(given.strip()).timestamp()
    except (ValueError, OverflowError, OSError):
        raise refuse(
            f"changedSince is {clip(given, 100)!r}. Give a date such as 2026-01-31, a time such "
            "as 2026-01-31T09:00, or hours, days or weeks, such as 12h, 7d or 2w."
        ) from None


def duplicate_key(note: Item) -> tuple[str, str | None]:
    """Equal for notes with one front. A descriptor's, such as "unit", repeats by design."""
    is_descriptor = note.rem_type == "descriptor"
    front = card_syntax.bare(note.title).replace("**", "")  # Bold may end in a space.
    return fold(front), note.parent_rem_id if is_descriptor else None


@frozen
class Wanted:
    """Each of `terms` is folded, and may be anywhere in the front, the back or a cell.

    Parts of words count, since Chinese and Japanese put no spaces between theirs.
    """

    terms: tuple[str, ...]
    tag: Tag | None
    cards_only: bool
    links_to: str | None = None  # An id.
    changed_since: float | None = field(default=None, eq=False)  # `7d` moves on between repeats.

    @property
    def extras(self) -> Extra:
        """What `matches` must be shown of a note, besides its text and `tag`."""
        return Extra.ANSWERS if self.cards_only else Extra.NONE

    def matches(self, note: Item, cells: Iterable[str] = ()) -> bool:
        if self.cards_only and not is_card(note):
            return False
        if self.tag and not carried(note, [self.tag]):
            return False
        if self.links_to and all(ref.target_rem_id != self.links_to for ref in note.inline_refs):
            return False
        if self.changed_since is not None and (note.changed or 0) < self.changed_since:
            return False
        if not self.terms:
            return True
        sides = [note.title, note.back, *cells]
        sides += map(card_syntax.bare, tuple(sides))  # A phrase may run through **bold** text.
        text = "\n".join(map(fold, dict.fromkeys(sides)))
        return all(term in text for term in self.terms)
