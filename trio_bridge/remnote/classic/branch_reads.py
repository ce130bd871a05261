"""Single requests for what lies under a note.

A read costs the plugin time for each note that it touches, and `childLimit` is a poor bound on
that: it multiplies with the depth, and cuts silently. So a branch is counted before it is read.

Cancelling leaves nothing behind.
"""

from collections.abc import Sequence

from attrs import evolve

from trio_bridge.remnote import note_lines
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.classic.client import Client
from trio_bridge.remnote.classic.replies import convert
from trio_bridge.remnote.models import Children, Item, Page

# The plugin stops counting here, and no request is meant to touch more notes than this.
MAX_TOUCHED = 2000
UNLIMITED = 2**31 - 1
# For the reads that an old plugin gives no way to divide.
LONG_READ_SECONDS = 30

_PAGE_SIZE = 1000
_SEARCH_LIMITS = (1, 4, 16)


async def count(client: Client, note: Item, depth: int) -> int:
    """About how many notes there are down to `depth`, but 0 only if there are none."""
    # The plugin gives the true total only when it has cut the content by length.
    item = await _markdown(client, note, depth, max_length=1, timeout=None)
    properties = item.content_properties
    if properties is None:
        return MAX_TOUCHED
    # Which notes it counts is not documented, so what it rendered or cut has the last word.
    return max(properties.children_total, int(bool(item.content) or properties.content_truncated))


async def read(
    client: Client,
    note: Item,
    depth: int,
    *,
    compact: bool,
    child_limit: int = UNLIMITED,
    timeout: float | None = None,
) -> Item | None:
    """The note with its tree, or None if no ids are to be had."""
    dialect = client.dialect
    payload = {"depth": depth, "childLimit": child_limit, **dialect.content("structured")}
    if compact and dialect.has_views:
        payload["view"] = "compact"
    if dialect.has(Ability.CHILD_IDS):
        raw = await client.ask("read_note", payload | {"remId": note.rem_id}, timeout)
        return convert(raw, Item)
    # Plugin 0.6 gives a tree with ids only for a search's hits. Every hit gets one, so first
    # find how few hits will include this note.
    for limit in _SEARCH_LIMITS:
        query = {"query": note.title, "limit": limit}
        if _hit(await client.ask("search", query | dialect.content("none")), note):
            return _hit(await client.ask("search", query | payload, timeout), note)
    return None


async def read_without_ids(client: Client, note: Item, depth: int) -> Sequence[Item]:
    """The note's tree from Markdown, with empty ids."""
    item = await _markdown(client, note, depth, max_length=UNLIMITED, timeout=LONG_READ_SECONDS)
    lines = [
        evolve(line, note=Item("", line.headline, line.headline, "unknown"))
        for line in note_lines.lines_of(item)
    ]
    return note_lines.with_structure(item, lines).content_structured


async def list_page(client: Client, note: Item, cursor: str | None, *, compact: bool) -> Children:
    """One page of the note's children."""
    payload = {"parentRemId": note.rem_id, "limit": _PAGE_SIZE, "cursor": cursor}
    view = "compact" if compact else "standard"
    return convert(await client.ask("list_children", payload | {"view": view}), Children)


async def _markdown(
    client: Client, note: Item, depth: int, *, max_length: int, timeout: float | None
) -> Item:
    limits = {"depth": depth, "childLimit": UNLIMITED, "maxContentLength": max_length}
    payload = {"remId": note.rem_id, **limits, **client.dialect.content("markdown")}
    return convert(await client.ask("read_note", payload, timeout), Item)


def _hit(raw: object, note: Item) -> Item | None:
    return next((hit for hit in convert(raw, Page).results if hit.rem_id == note.rem_id), None)
