"""Finds the tag that a name or an id means. A name means the oldest top-level note so titled."""

import contextlib
import hashlib
import re
from collections.abc import Iterator, Sequence

from trio_bridge.calls import refuse
from trio_bridge.remnote.classic import title_search
from trio_bridge.remnote.classic.dialects import Feature
from trio_bridge.remnote.concurrency import each
from trio_bridge.remnote.journal.entries import Journal
from trio_bridge.remnote.models import Item, Tag
from trio_bridge.remnote.notes import names
from trio_bridge.remnote.session import NoteNotFoundError, Session
from trio_bridge.remnote.titles import same_title

MAX_TAG_NAME_LENGTH = 200


def clean_names(tag_names: Sequence[str]) -> list[str]:
    cleaned = list(dict.fromkeys(name.strip() for name in tag_names))
    for name in cleaned:
        if not name or len(name) > MAX_TAG_NAME_LENGTH or re.search(r"[\r\n]", name):
            raise refuse(f"A tag name is one line of 1 to {MAX_TAG_NAME_LENGTH} characters.")
    return cleaned


def check_no_overlap(add: Sequence[str], remove: Sequence[str]) -> None:
    if both := [tag for tag in add if tag in remove]:
        raise refuse(f"The tag {both[0]!r} is both added and removed. Leave it in one list.")


async def search(session: Session, name: str) -> list[Item]:
    """The top-level notes with this title that search finds, oldest first as far as it shows.

    Before 0.6 nested notes cannot be told from these. Cancelling leaves nothing behind.
    """
    hits = await title_search.all_hits(session, name)
    found = [n for n in hits.notes if not n.parent_rem_id and same_title(n.title, name)]
    if not found and not hits.complete:
        session.warn(f"The search for the tag {name!r} was cut short, so it may have been missed.")
    return found


async def find(session: Session, journal: Journal, name: str) -> Item | None:
    """The tag with this name, even if search is late to show it. Cancelling changes nothing."""
    found = await search(session, name)
    return found[0] if found else await known_by_id(session, journal, name)


async def existing(session: Session, given: str) -> Tag:
    """The tag with this id, or else this name or path. Cancelling leaves nothing behind."""
    try:
        note = await session.note(given)
    except NoteNotFoundError:
        found = await search(session, given)
        note = found[0] if found else await names.note(session, given)
    if not session.dialect.has(Feature.TAG_IDS):
        # Such a plugin takes a name, which must lead it to this very note.
        instead = "give tags by name"
        session.dialect.require(Feature.PARENTS, instead)
        namesakes = await search(session, note.title)
        if note.parent_rem_id or (namesakes and namesakes[0].rem_id != note.rem_id):
            session.dialect.require(Feature.TAG_IDS, instead)
    return Tag(tag_rem_id=note.rem_id, name=note.title)


async def by_id(session: Session, ids: Sequence[str]) -> list[Tag]:
    """Check ids, since the plugin takes any and says done. Cancelling leaves nothing behind."""
    if ids and not session.dialect.has(Feature.PARENTS):
        session.dialect.require(Feature.TAG_IDS, "give tags by name")
    return await each(lambda given: existing(session, given), list(dict.fromkeys(ids)))


def placeholder(name: str) -> str:
    """A new tag's title until it is given a name that RemNote would have parsed."""
    return f"New tag {hashlib.sha256(name.encode()).hexdigest()[:8]}"


async def known_by_id(session: Session, journal: Journal, name: str) -> Item | None:
    """A tag that we made, or else one that is on a note which this call has read.

    Cancelling changes nothing.
    """
    made = await journal.made_tags(name)

    def candidates() -> Iterator[str]:
        yield from filter(None, made)
        # Only now, for where the plugin made the tag, the journal has a note that carries it.
        yield from [i for i, title in session.tags_seen.items() if same_title(title, name)]

    for rem_id in candidates():
        # It may have been deleted, renamed or moved, or belong to another knowledge base.
        with contextlib.suppress(NoteNotFoundError):
            note = await session.note(rem_id)
            fits = note.title == placeholder(name) or same_title(note.title, name)
            if fits and not note.parent_rem_id:
                return note
    return None
