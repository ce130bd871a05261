"""Checks that the jobs changed only what they were asked to, and made no stray note."""

from trio_bridge.testing.chaos.drafting import MARK, NEW_TAGS, starting_notes
from trio_bridge.testing.chaos.facts import TEMPORARY
from trio_bridge.testing.chaos.history import History
from trio_bridge.testing.chaos.own_notes import is_marker, is_trash
from trio_bridge.testing.model import KnowledgeBase, Note

_UNNAMED_TAG = "New tag "  # A tag's title until a second step gives it its own.


def check(history: History) -> None:
    before, after = starting_notes(history.schedule), history.notes
    jobs = [job for first in history.schedule.jobs for job in first.chain]
    # A job that was written by hand may have no facts, and name its notes in its arguments alone.
    by_hand = [job for job in jobs if job.writes and not (job.facts or job.edits)]
    named = {fact.note for job in jobs for fact in (*job.facts, *job.edits)}
    named |= {job.arguments.get("remId") or "" for job in by_hand}
    for note in before.notes.values():
        if note.id not in named and _state(after, note.id) != _state(before, note.id):
            history.violate("notes", f"{note.id} was changed or deleted, which no job asked for")
    unmarked = [text for job in by_hand for text in map(str, job.arguments.values())]
    for note in (note for note in after.notes.values() if note not in history.late_in_trash):
        is_asked_for = any(note.title in text for text in unmarked)
        if note.id not in before.notes and not (is_asked_for or _has_a_reason(after, note)):
            history.violate("notes", f"{note.title!r} was made, which no job asked for")


def _state(notes: KnowledgeBase, note_id: str) -> object:
    note = notes.find(note_id)
    return note and (note.parent, note.title, note.back, note.tags, note.document, note.values)


def _has_a_reason(notes: KnowledgeBase, note: Note) -> bool:
    parent = notes.find(note.parent)
    is_tag = note.name in NEW_TAGS or note.name.startswith(_UNNAMED_TAG) or notes.tagged(note.id)
    is_the_plugins = note.daily or (parent and parent.daily) or note.title == TEMPORARY
    is_the_bridges = is_marker(note) or is_trash(note)
    return bool(MARK.search(note.name) or is_tag or is_the_plugins or is_the_bridges)
