"""Finds a tag by its name, through a search that is late and misses short names.

Cancelling leaves nothing behind.
"""

import contextlib
import hashlib
from collections.abc import Iterator

from trio_bridge.remnote.classic import title_search
from trio_bridge.remnote.classic.client import Client
from trio_bridge.remnote.errors import NoteNotFoundError
from trio_bridge.remnote.journal.entries import Journal
from trio_bridge.remnote.models import Item
from trio_bridge.remnote.titles import same_title


async def search(client: Client, name: str) -> list[Item]:
    """The top-level notes with this title that search finds, oldest first as far as it shows.

    Before 0.6 nested notes cannot be told from these.
    """
    hits = await title_search.all_hits(client, name)
    found = [n for n in hits.notes if not n.parent_rem_id and same_title(n.title, name)]
    if not found and not hits.complete:
        client.warn(f"The search for the tag {name!r} was cut short, so it may have been missed.")
    return found


async def find(client: Client, journal: Journal, name: str) -> Item | None:
    """The tag with this name, even if search is late to show it."""
    found = await search(client, name)
    return found[0] if found else await known_by_id(client, journal, name)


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
