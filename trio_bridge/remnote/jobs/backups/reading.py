"""Reads notes as a backup has them. Cancelling leaves nothing behind."""

from attrs import evolve

from trio_bridge.calls import no_progress
from trio_bridge.remnote.abilities import Feature, require_bundled
from trio_bridge.remnote.concurrency import paced
from trio_bridge.remnote.jobs.scan import Scan
from trio_bridge.remnote.models import Extra, Item
from trio_bridge.remnote.notes import names
from trio_bridge.remnote.saved_notes import Saved, SavedNote
from trio_bridge.remnote.session import Session

_NOTES_AT_ONCE = 500


async def back_up(session: Session, given: str | None) -> Saved:
    """A note and all under it, or with None every note, however long it takes."""
    require_bundled(
        session.abilities,
        Feature.BACKUPS,
        "show the rich text, card settings and reviews that a backup keeps",
        "export a note as Markdown",
    )
    root = await names.note(session, given) if given else None
    found = await read(session, root, whole=True)
    places = {note.id: place for place, note in enumerate(found.notes)}
    answered = {note.parent for note in found.notes if note.answer}

    def tidied(note: SavedNote) -> SavedNote:
        # RemNote gives a direction for any note.
        matters = note.back or note.id in answered or note.direction != "forward"
        # A note that was moved during the reading may now lie under a later one.
        follows = note.parent in places and places[note.parent] < places[note.id]
        parent = note.parent if follows else None
        return evolve(note, parent=parent, direction=note.direction if matters else None)

    linked = {rem_id for note in found.notes for rem_id in note.links}
    titles = {rem_id: found.titles[rem_id] for rem_id in sorted(linked & {*found.titles})}
    return Saved([tidied(note) async for note in paced(found.notes)], titles, found.unseen)


async def read(session: Session, root: Item | None, whole: bool) -> Saved:
    """Unless `whole`, only each note's parent, text and back, and with no progress."""
    ids, scan = [root.rem_id] if root else [], Scan(Extra.NONE)
    # Progress may not go back, so the scan must not count the notes first.
    await scan.run(evolve(session, progress=no_progress), root, lambda s: ids.append(s.note.rem_id))
    notes: list[SavedNote] = []
    titles: dict[str, str] = {}
    unseen = dict.fromkeys(filter(None, [scan.unseen]))
    ids = [*dict.fromkeys(ids)]
    for start in range(0, len(ids), _NOTES_AT_ONCE):
        part = await session.notebook.saved(ids[start : start + _NOTES_AT_ONCE], whole)
        notes += part.notes
        titles |= part.titles
        unseen |= dict.fromkeys(part.unseen)
        if whole:
            await session.progress(len(notes), len(ids), f"Read {len(notes):,} notes")
    return Saved(notes, titles, [*unseen])
