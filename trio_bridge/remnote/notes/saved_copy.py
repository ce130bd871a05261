"""All that can be read under a note, as it is kept for an undo.

Cancelling leaves nothing behind.
"""

from collections.abc import Sequence
from typing import Any, Self

from attrs import frozen

from trio_bridge.remnote.models import Extra, Item, Placed, Reference, Tag
from trio_bridge.remnote.notes import cells
from trio_bridge.remnote.notes.cells import FilledCell
from trio_bridge.remnote.session import Session
from trio_bridge.remnote.time_budget import OutOfTimeError, check_time

MAX_COPIED_NOTES = 20_000
MAX_COPIED_CHARACTERS = 4_000_000


@frozen
class Copy:
    parent: Item
    notes: Sequence[Placed]
    cells: Sequence[FilledCell]  # The parent's too.
    new_lines: Sequence[tuple[int, str]] = ()  # What took their place, with each line's level.

    def to_json(self) -> dict[str, Any]:
        """This is part of the journal's format."""
        return {
            "parent": _note_to_json(self.parent),
            "notes": [[level, _note_to_json(note)] for level, note in self.notes],
            "cells": [[c.rem_id, c.table_id, c.column_id, c.column, c.text] for c in self.cells],
            "new lines": self.new_lines,
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(
            _note_from_json(stored["parent"]),
            [(level, _note_from_json(note)) for level, note in stored["notes"]],
            [FilledCell(*cell) for cell in stored["cells"]],
            [(level, text) for level, text in stored["new lines"]],
        )


def _note_to_json(note: Item) -> dict[str, Any]:
    members = {
        "id": note.rem_id,
        "front": note.title,
        "rest": note.headline[len(note.title) :],  # A card's mark and back.
        "type": note.rem_type,
        "direction": note.card_direction,
        "aliases": note.aliases,
        "tags": [[tag.name, tag.tag_rem_id] for tag in note.tags],
        "links": [[link.text, link.target_rem_id] for link in note.inline_refs],
    }
    return {name: value for name, value in members.items() if value}


def _note_from_json(stored: dict[str, Any]) -> Item:
    front = stored.get("front", "")
    return Item(
        stored.get("id", ""),
        front,
        front + stored.get("rest", ""),
        stored.get("type", ""),
        card_direction=stored.get("direction"),
        aliases=tuple(stored.get("aliases", ())),
        tags=tuple(Tag(name=name, tag_rem_id=rem_id) for name, rem_id in stored.get("tags", ())),
        inline_refs=tuple(Reference(*link) for link in stored.get("links", ())),
    )


async def read_notes(session: Session, parent: Item) -> list[Placed] | None:
    """None if there is too much to keep. Raises `OutOfTimeError`."""
    walk = session.notebook.walk(parent)
    notes: list[Placed] = []
    characters = 0
    while not walk.finished:
        check_time(session)
        more = await session.notebook.advance(walk)
        notes += more
        characters += sum(len(note.headline) for _, note in more)
        if len(notes) > MAX_COPIED_NOTES or characters > MAX_COPIED_CHARACTERS:
            return None
    return notes


async def read_bare(session: Session, parent: Item) -> Copy:
    """Only the notes' ids and text, for a plugin that deletes nothing."""
    walk = session.notebook.walk(parent, extras=Extra.NONE)
    notes: list[Placed] = []
    while not walk.finished:
        notes += await session.notebook.advance(walk)
    return Copy(parent, notes, ())


async def read(session: Session, parent: Item) -> Copy | None:
    """None if there is too much to keep, or to read in this call."""
    try:
        if (notes := await read_notes(session, parent)) is None:
            return None
        filled = await cells.of_notes(session, [parent, *(note for _, note in notes)])
    except OutOfTimeError:
        return None
    return Copy(parent, notes, filled)
