"""Single requests for what lies under a note.

A read costs the plugin time for each note that it touches, and `childLimit` is a poor bound on
that: it multiplies with the depth, and cuts silently. So a branch is counted before it is read.

Cancelling leaves nothing behind.
"""

import math
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

import trio
from attrs import evolve

from trio_bridge.remnote import note_lines
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.classic.client import Client
from trio_bridge.remnote.classic.replies import convert
from trio_bridge.remnote.errors import RequestError
from trio_bridge.remnote.models import Item, Page

T = TypeVar("T")

# The plugin stops counting here, and no request is meant to touch more notes than this.
MAX_TOUCHED = 2000
UNLIMITED = 2**31 - 1
# For the reads that an old plugin gives no way to divide.
LONG_READ_SECONDS = 30
# The same in a shell command, where no client is waiting.
UNHURRIED_READ_SECONDS = 600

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
    if note_lines.has_false_bullets(item):
        warn_of_false_bullets(client, item)
    lines = [
        evolve(line, note=Item("", line.headline, line.headline, "unknown"))
        for line in note_lines.lines_of(item)
    ]
    return note_lines.with_structure(item, lines).content_structured


def warn_of_false_bullets(client: Client, note: Item) -> None:
    client.warn(
        f"Some bullets under note {note.rem_id} are lines within one note's text, and plugin "
        f"{client.dialect.version} cannot show which. Update the plugin in RemNote."
    )


async def patiently(
    client: Client,
    rem_id: str,
    read_children: Callable[[float | None], Awaitable[T]],
    known_slow: bool = False,
) -> T:
    """Run a read of a note's children, with a longer deadline if the usual one is too short."""
    if not known_slow:
        try:
            return await read_children(None)
        except RequestError as error:
            if not error.timed_out:
                raise
    hurried = trio.current_effective_deadline() < math.inf
    try:
        return await read_children(LONG_READ_SECONDS if hurried else UNHURRIED_READ_SECONDS)
    except RequestError as error:
        if not error.timed_out or client.dialect.has(Ability.LIST_CHILDREN):
            raise
        shell = ", or use `trio-bridge export` or `import`, which wait longer" if hurried else ""
        raise RequestError(
            error.failure,
            f"{error.message.rstrip('.')}. Note {rem_id} may have too many children for one "
            f"request. {client.dialect.caveat(Ability.LIST_CHILDREN)}: update it{shell}.",
            error.cause,
        ) from error


async def _markdown(
    client: Client, note: Item, depth: int, *, max_length: int, timeout: float | None
) -> Item:
    limits = {"depth": depth, "childLimit": UNLIMITED, "maxContentLength": max_length}
    payload = {"remId": note.rem_id, **limits, **client.dialect.content("markdown")}
    return convert(await client.ask("read_note", payload, timeout), Item)


def _hit(raw: object, note: Item) -> Item | None:
    return next((hit for hit in convert(raw, Page).results if hit.rem_id == note.rem_id), None)
