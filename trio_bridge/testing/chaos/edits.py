"""The user at work in RemNote, between one job and the next."""

from collections.abc import Iterable

from trio_bridge.testing.chaos.history import History, Remark
from trio_bridge.testing.chaos.schedule import Fact


def make(history: History, edits: Iterable[Fact]) -> None:
    """Change the notes so that each of these facts holds."""
    notes = history.notes
    for edit in edits:
        note, value = edit.note, edit.value or ""
        history.add(Remark("edit", detail=f"{note}: {edit.kind} {value}".rstrip()))
        match edit.kind:
            case "parent":
                notes.move(note, value)
            case "title":
                notes.retitle(note, value)
            case "tag":
                notes.tag(note, notes.named(value)[0].id)
            case "no tag":
                notes.untag(note, notes.named(value)[0].id)
            case "document" | "no document":
                notes.notes[note].document = edit.kind == "document"
            case "gone":
                notes.remove(note)
            case _:
                raise ValueError(f"{edit.kind!r} is no edit that the user can make")
