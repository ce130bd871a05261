"""Picks the part of a backup that belongs under a parent. Cancelling leaves nothing behind."""

from attrs import evolve, frozen

from trio_bridge.remnote.concurrency import paced
from trio_bridge.remnote.models import Item
from trio_bridge.remnote.saved_notes import Saved, words
from trio_bridge.remnote.session import Session
from trio_bridge.remnote.titles import same_title
from trio_bridge.results import clip


@frozen
class Branch:
    backup: Saved
    top: str | None  # The note of the backup that the parent stands for, if any.


async def under(session: Session, parent: Item, backup: Saved) -> Branch:
    """A parent that is in the backup gets its own notes back, and not a copy of all the others."""
    if (top := _standing_for(parent, backup)) is None:
        return Branch(backup, None)
    kept = {note.id: evolve(note, parent=None) for note in backup.notes if note.id == top}
    async for note in paced(backup.notes):
        if note.parent in kept:
            kept[note.id] = note
    if others := len(backup.notes) - len(kept):
        session.warn(
            f"{clip(parent.title, 120)!r} is in the backup, so only its own branch is restored, "
            f"and not the other {others:,} notes. For all, give a new note with another title."
        )
    return Branch(evolve(backup, notes=[*kept.values()]), top)


def _standing_for(parent: Item, backup: Saved) -> str | None:
    """A top note that was deleted has lost its id, so among several its title picks it."""
    if any(note.id == parent.rem_id for note in backup.notes):
        return parent.rem_id
    tops = [note for note in backup.notes if note.parent is None]
    named = [note.id for note in tops if same_title(words(note.text, backup.titles), parent.title)]
    return named[0] if len(named) == 1 < len(tops) else None
