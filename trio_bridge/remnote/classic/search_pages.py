"""One page of a search, also where the plugin cannot page. Cancelling leaves nothing behind."""

from typing import Any

from attrs import evolve

from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.classic import content
from trio_bridge.remnote.classic.branch_reads import LONG_READ_SECONDS
from trio_bridge.remnote.classic.client import Client
from trio_bridge.remnote.classic.replies import convert
from trio_bridge.remnote.concurrency import each
from trio_bridge.remnote.models import Item, Page, Tag, View

_TAGGED_AT_ONCE = 500


async def page(
    client: Client,
    action: str,
    payload: dict[str, Any],
    limit: int,
    cursor: str | None,
    view: View,
    timeout: float | None = None,
) -> Page:
    dialect = client.dialect
    # Where the plugin does not say whether there is more, one extra hit shows it.
    members = {"limit": limit if dialect.has(Ability.PAGING) else limit + 1, "cursor": cursor}
    found = convert(await client.ask(action, payload | members | dialect.view(view), timeout), Page)
    if len(found.results) > limit:
        found = evolve(found, results=found.results[:limit], has_more=True)
        client.warn("More notes match. Raise limit, or narrow the search.")
    if view.mode == "none":
        return found

    async def whole(hit: Item) -> Item:
        if dialect.renders or hit.content is None:
            return await content.unambiguous(client, hit, view)
        # The oldest plugins give only the first five children, without saying so.
        return await client.read(hit.rem_id, view)

    return evolve(found, results=tuple(await each(whole, found.results)))


async def tagged(client: Client, tag: Tag, cursor: str | None) -> Page:
    dialect = client.dialect
    direct = dialect.has(Ability.TAGGED_NOTES)
    payload = {**dialect.tagged(tag), **dialect.content("none"), "limit": _TAGGED_AT_ONCE}
    payload |= {"resultMode": "tagged" if direct else None, "cursor": cursor}
    # Whatever the limit, the plugin loads every note that has the tag.
    found = convert(await client.ask("search_by_tag", payload, LONG_READ_SECONDS), Page)
    silently_cut = not direct and len(found.results) >= _TAGGED_AT_ONCE
    return evolve(found, truncated=found.truncated or silently_cut)
