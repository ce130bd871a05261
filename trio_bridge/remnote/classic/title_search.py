"""Finds notes by exact title through a search that is loose, capped and late."""

from typing import Any

from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.classic.client import Client
from trio_bridge.remnote.classic.replies import convert
from trio_bridge.remnote.errors import RequestError
from trio_bridge.remnote.models import Hits, Item, Page

# The newest plugins never look at more hits than this.
MAX_HITS = 1000
# A plugin that cannot page touches three notes for each hit, and must do so within one deadline.
MAX_UNPAGED_HITS = 650
_FIRST_HITS = 100


async def all_hits(client: Client, query: str) -> Hits:
    """Every hit that the plugin will give, in its order. Cancelling leaves nothing behind."""
    payload = {"query": query, **client.dialect.content("none")}
    if not client.dialect.has(Ability.PAGING):
        for limit in (_FIRST_HITS, MAX_UNPAGED_HITS):
            page = convert(await client.ask("search", payload | {"limit": limit}), Page)
            if len(page.results) < limit:
                return Hits(page.results, complete=True)
        return Hits(page.results, complete=False)
    try:
        return await _paged(client, payload, _FIRST_HITS)
    except RequestError as error:
        if "cursor expired" not in error.said:
            raise
    # The plugin keeps 20 searches, so other calls can push ours out. One page needs no cursor.
    return await _paged(client, payload, MAX_HITS)


async def _paged(client: Client, asked: dict[str, Any], size: int) -> Hits:
    notes: tuple[Item, ...] = ()
    payload = asked | {"limit": size, "view": "compact"}
    for _ in range(MAX_HITS // size):
        page = convert(await client.ask("search", payload), Page)
        notes += page.results
        if page.next_cursor is None:
            break
        payload["cursor"] = page.next_cursor
    return Hits(notes, complete=not (page.has_more or page.truncated))
