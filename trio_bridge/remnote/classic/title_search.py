"""Finds notes by exact title through a search that is loose, capped and late."""

from typing import Any

from attrs import frozen

from trio_bridge.remnote.classic.dialects import Feature
from trio_bridge.remnote.models import Item, Page, convert
from trio_bridge.remnote.session import RequestError, Session, plugin_said

# The newest plugins never look at more hits than this.
MAX_HITS = 1000
# A plugin that cannot page touches three notes for each hit, and must do so within one deadline.
MAX_UNPAGED_HITS = 650
_FIRST_HITS = 100


@frozen
class Hits:
    notes: tuple[Item, ...]
    complete: bool


async def all_hits(session: Session, query: str) -> Hits:
    """Every hit that the plugin will give, in its order. Cancelling leaves nothing behind."""
    payload = {"query": query, **session.dialect.content("none")}
    if not session.dialect.has(Feature.PAGING):
        for limit in (_FIRST_HITS, MAX_UNPAGED_HITS):
            page = convert(await session.ask("search", payload | {"limit": limit}), Page)
            if len(page.results) < limit:
                return Hits(page.results, complete=True)
        return Hits(page.results, complete=False)
    try:
        return await _paged(session, payload, _FIRST_HITS)
    except RequestError as error:
        if not plugin_said(error, "cursor expired"):
            raise
    # The plugin keeps 20 searches, so other calls can push ours out. One page needs no cursor.
    return await _paged(session, payload, MAX_HITS)


async def _paged(session: Session, asked: dict[str, Any], size: int) -> Hits:
    notes: tuple[Item, ...] = ()
    payload = asked | {"limit": size, "view": "compact"}
    for _ in range(MAX_HITS // size):
        page = convert(await session.ask("search", payload), Page)
        notes += page.results
        if page.next_cursor is None:
            break
        payload["cursor"] = page.next_cursor
    return Hits(notes, complete=not (page.has_more or page.truncated))
