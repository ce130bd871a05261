"""Finds the notes that need no name: those at the top level, and the one that is open.

Cancelling leaves nothing behind.
"""

from trio_bridge.calls import Failure
from trio_bridge.remnote.bundled import items, lineage
from trio_bridge.remnote.bundled.calls import call, on
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.lineage import Lineage
from trio_bridge.remnote.bundled.records import KEYS, Record, ids_in, records
from trio_bridge.remnote.bundled.searches import MAX_CONTEXT_LEVELS
from trio_bridge.remnote.concurrency import paced
from trio_bridge.remnote.errors import RequestError
from trio_bridge.remnote.models import Extra, Item, TopLevel

_DOCUMENT = "o"


async def listing(client: Client) -> TopLevel:
    try:
        everything = await client.bulk(call("rem.getAll").picking("_id", "parent"))
    except RequestError as error:
        if error.failure is not Failure.REFUSED:
            raise
        unseen = (
            f"RemNote would not list all its notes. {error.message} So only the top-level notes "
            "above the open note and above some documents were seen, and any other is missing. "
            "Give within, which needs no such list."
        )
        return TopLevel(await _notes(client, await _within_reach(client)), frozenset(), unseen)
    parents = {raw["_id"]: raw.get("parent") async for raw in paced(everything or ()) if raw}
    tops = [rem_id for rem_id, parent in parents.items() if parent is None]
    found = await client.records(tops)
    return TopLevel(await _notes(client, [*found.values()]), frozenset(tops) - {*parents.values()})


async def open_note(client: Client) -> Item | None:
    return next(iter(await _notes(client, await _open(client))), None)


async def _open(client: Client) -> list[Record]:
    """The note that fills the active pane, or failing that the one with the cursor in it."""
    if pane := await client.one(call("window.getFocusedPaneId")):
        rem_id = await client.one(call("window.getOpenPaneRemId", paneId=pane))
        if rem_id and (found := await client.records([rem_id])):
            return [*found.values()]
    return records([await client.one(call("focus.getFocusedRem").picking(*KEYS))])


async def _within_reach(client: Client) -> list[Record]:
    """Some top-level notes. RemNote may not list the notes of a built-in powerup."""
    starts = await _open(client)
    powerup = await client.one(call("powerup.getPowerupByCode", powerupCode=_DOCUMENT))
    for rem_id in ids_in([powerup]):
        starts += records(await client.bulk(on(rem_id, "taggedRem").picking(*KEYS)))
    above = Lineage(starts)
    await above.climb(client, MAX_CONTEXT_LEVELS)
    return [note for note in above.known.values() if note.parent is None]


async def _notes(client: Client, found: list[Record]) -> tuple[Item, ...]:
    return tuple(await items.items(client, await lineage.in_use(client, found), Extra.NONE))
