"""Lists the notes that RemNote's search offers, that carry a tag, or that link to a note.

Cancelling leaves nothing behind.
"""

from collections.abc import Sequence

from attrs import frozen

from trio_bridge.remnote.bundled import lineage
from trio_bridge.remnote.bundled.calls import Call, call, on
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.lineage import Lineage
from trio_bridge.remnote.bundled.paging import Listing
from trio_bridge.remnote.bundled.records import CONCEPT, KEYS, Record, ids_in, records
from trio_bridge.remnote.concurrency import paced

# RemNote's search keeps no more candidates than this.
MAX_HITS = 1000
MAX_CONTEXT_LEVELS = 100


def search_call(query: str, limit: int = MAX_HITS, **scope: str) -> Call:
    options = {"numResults": limit}
    return call("search.search", queryText=[query], options=options, **scope).picking(*KEYS)


async def hits(
    client: Client, query: str, within: str | None = None, limit: int = MAX_HITS
) -> Listing:
    scope = {"searchContextRemId": within} if within else {}
    found = records(await client.bulk(search_call(query, limit, **scope)))
    cut = len(found) >= limit
    if within and found:  # A context may only rank the hits, so it is not relied on.
        inside = set(ids_in(await client.bulk(on(within, "getDescendants").picking("_id"))))
        found = [note for note in found if note.id in inside]
    return Listing(await lineage.in_use(client, found), cut)


async def tagged(client: Client, tag_id: str) -> Listing:
    return await _listed(client, on(tag_id, "taggedRem"))


async def linking_to(client: Client, rem_id: str) -> Listing:
    return await _listed(client, on(rem_id, "remsReferencingThis"))


async def _listed(client: Client, read: Call) -> Listing:
    found = await client.bulk(read.picking(*KEYS))
    notes = [Record.of(raw) async for raw in paced(found or ()) if raw]
    return Listing(await lineage.in_use(client, notes))


@frozen
class Context:
    """The nearest document around a note, or failing that its parent."""

    note: Record
    reason: str


async def contexts(client: Client, notes: Sequence[Record]) -> dict[str, Context]:
    """Each note's context, by its id."""
    above = Lineage(notes)
    await above.climb(client, MAX_CONTEXT_LEVELS)
    documents = await client.which(above.known, "isDocument")

    def context(note: Record) -> Context:
        ancestors = [*above.above(note, MAX_CONTEXT_LEVELS)]
        if note.id in documents or not ancestors:
            return Context(note, "self")
        if document := next((each for each in ancestors if each.id in documents), None):
            return Context(document, "ancestor-document")
        parent = ancestors[0]
        return Context(parent, "ancestor-concept" if parent.type == CONCEPT else "ancestor-context")

    return {note.id: context(note) async for note in paced(notes)}
