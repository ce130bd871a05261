"""Finds a tag by its name. Cancelling leaves nothing behind."""

from trio_bridge.remnote.bundled import items, lineage
from trio_bridge.remnote.bundled.calls import call
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.records import KEYS, records
from trio_bridge.remnote.bundled.searches import search_call
from trio_bridge.remnote.models import Extra, Item, TagMatch
from trio_bridge.remnote.titles import encodings, same_title, tag_title, tags_meant


async def _top_level_like(client: Client, name: str) -> list[Item]:
    """Oldest first. A look-up is never late, but gives one note. A search shows its namesakes."""
    title = tag_title(name)
    # The other cases never match. They are for the warning of a near miss.
    cases = [title.lower(), title.capitalize(), title.upper()]
    spellings = dict.fromkeys([name, *encodings(title), *encodings(f"#{title}"), *cases])
    look_ups = [call("rem.findByName", name=[s], parentId=None).picking(*KEYS) for s in spellings]
    *named, hits = await client.run([*look_ups, search_call(title)])
    found = {note.id: note for note in records(named) + records(hits) if note.parent is None}
    oldest_first = sorted(found.values(), key=lambda note: note.created)
    return await items.items(client, await lineage.in_use(client, oldest_first), Extra.NONE)


async def tags_named(client: Client, name: str) -> list[Item]:
    """The top-level notes that a typed name may mean: the closest, then the oldest."""
    return tags_meant(name, await _top_level_like(client, name), lambda note: note.title)


async def match(client: Client, name: str) -> TagMatch:
    notes = await _top_level_like(client, name)
    meant = tags_meant(name, notes, lambda note: note.title)
    title = meant[0].title if meant else tag_title(name)
    namesakes = tuple(note for note in notes if note.title == title)
    return TagMatch(title, namesakes, tuple(note.title for note in notes))


async def find(client: Client, title: str) -> Item | None:
    return next((n for n in await tags_named(client, title) if same_title(n.title, title)), None)
