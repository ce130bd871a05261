"""One page of a search by tag. Cancelling leaves nothing behind."""

from collections import defaultdict

from attrs import evolve

from trio_bridge.remnote.bundled import items, paging, searches, views
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.paging import Listing
from trio_bridge.remnote.bundled.records import Record
from trio_bridge.remnote.models import Extra, Page, View

# More would not fit a result, and one too many makes it say so.
_MATCHES_OF_A_CONTEXT = 500


async def of_notes(client: Client, tag_id: str, limit: int, cursor: str | None, view: View) -> Page:
    """The tagged notes, each with the name of its context."""
    part = paging.part(await searches.tagged(client, tag_id), (tag_id, "tagged"), cursor, limit)
    contexts = [*(await searches.contexts(client, part.notes)).values()]
    named = await items.items(client, [context.note for context in contexts], Extra.NONE)
    notes = await views.viewed(client, part.notes, view)
    return part.page(
        evolve(note, context_rem_id=name.rem_id, context_title=name.title, context_reason=c.reason)
        for note, name, c in zip(notes, named, contexts, strict=True)
    )


async def of_contexts(
    client: Client, tag_id: str, limit: int, cursor: str | None, view: View
) -> Page:
    """The contexts of the tagged notes, each with those that it holds."""
    tagged = (await searches.tagged(client, tag_id)).notes
    contexts = await searches.contexts(client, tagged)
    matches: dict[str, list[Record]] = defaultdict(list)
    for note in tagged:
        matches[contexts[note.id].note.id].append(note)
    whole = Listing([contexts[notes[0].id].note for notes in matches.values()])
    part = paging.part(whole, (tag_id, "context"), cursor, limit)
    extras = views.extras_of(view) & (Extra.DOCUMENT | Extra.TAGS)
    results = []
    for context in await views.viewed(client, part.notes, view):
        held = matches[context.rem_id][:_MATCHES_OF_A_CONTEXT]
        matched = await views.placed(client, held, extras, view.ancestor_depth)
        results.append(evolve(context, matched_rems=tuple(matched)))
    return part.page(results)
