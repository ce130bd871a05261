"""Finds a tag by its name, through a search that is late and misses short names.

Cancelling leaves nothing behind.
"""

import contextlib
import hashlib
from collections.abc import Iterator, Sequence

from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.classic import title_search
from trio_bridge.remnote.classic.client import Client
from trio_bridge.remnote.errors import NoteNotFoundError
from trio_bridge.remnote.journal.entries import Journal
from trio_bridge.remnote.models import Item, TagMatch
from trio_bridge.remnote.titles import encodings, same_title, tag_title, tags_meant


async def search(client: Client, name: str) -> list[Item]:
    """The top-level notes that a name may mean: the closest, then the oldest as far as it shows.

    Before 0.6 nested notes cannot be told from these.
    """
    return _meant(name, await _top_level_hits(client, name))


async def match(client: Client, journal: Journal, name: str) -> TagMatch:
    """The tag that a typed name means, even if search is late to show it."""
    hits, title = await _top_level_hits(client, name), tag_title(name)
    if not any(hit.title == name for hit in hits) and client.dialect.has(Ability.TAG_IDS):
        # The other cases never match. They are for the warning of a near miss.
        spellings = [name, title, f"#{title}", title.lower(), title.capitalize(), title.upper()]
        for spelling in dict.fromkeys(spellings):
            if known := await known_by_id(client, journal, spelling):
                hits.append(known)
    if found := _meant(name, hits):
        title = found[0].title
    namesakes = [hit for hit in hits if hit.title == title]
    namesakes = namesakes or [hit for hit in hits if hit.title == placeholder(title)]
    similar = (*(hit.title for hit in hits), *client.tags_seen.values())
    return TagMatch(title, tuple(namesakes), similar)


async def find(client: Client, journal: Journal, title: str) -> Item | None:
    """The tag with this title, even if search is late to show it."""
    found = [note for note in await search(client, title) if same_title(note.title, title)]
    return found[0] if found else await known_by_id(client, journal, title)


def _meant(name: str, notes: Sequence[Item]) -> list[Item]:
    return tags_meant(name, notes, lambda note: note.title)


async def _top_level_hits(client: Client, name: str) -> list[Item]:
    found: dict[str, Item] = {}
    complete = True
    for query in dict.fromkeys([name, *encodings(tag_title(name))]):
        hits = await title_search.all_hits(client, query)
        found |= {note.rem_id: note for note in hits.notes if not note.parent_rem_id}
        complete = complete and hits.complete
        if any(note.title == name for note in found.values()):
            break
    notes = list(found.values())
    if not (complete or _meant(name, notes)):
        client.warn(f"The search for the tag {name!r} was cut short, so it may have been missed.")
    return notes


def placeholder(name: str) -> str:
    """A new tag's title until it is given a name that RemNote would have parsed."""
    return f"New tag {hashlib.sha256(name.encode()).hexdigest()[:8]}"


async def known_by_id(client: Client, journal: Journal, name: str) -> Item | None:
    """A tag that we made, or else one that is on a note which this call has read."""
    made = await journal.made_tags(name)

    def candidates() -> Iterator[str]:
        yield from filter(None, made)
        # Only now, for where the plugin made the tag, the journal has a note that carries it.
        yield from [i for i, title in client.tags_seen.items() if same_title(title, name)]

    for rem_id in candidates():
        # It may have been deleted, renamed or moved, or belong to another knowledge base.
        with contextlib.suppress(NoteNotFoundError):
            note = await client.note(rem_id)
            fits = note.title == placeholder(name) or same_title(note.title, name)
            if fits and not note.parent_rem_id:
                return note
    return None
