"""Tells notes from the other things that RemNote keeps in the same tree.

Table cells, aliases and powerup settings are hidden rows under their note. They, portals, the
markers of unfinished writes, and all that lies under any of those, are never taken for notes.

Cancelling leaves nothing behind.
"""

from collections import defaultdict
from collections.abc import Sequence

from trio_bridge.remnote.bundled.calls import on
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.markers import is_marker
from trio_bridge.remnote.bundled.records import KEYS, PORTAL, Record
from trio_bridge.remnote.concurrency import paced

# In case a row holds its slot's name, and not a reference to it.
_SLOT_NAMES = (["Aliases"], ["Size"], ["Status"])


def lone_reference(record: Record) -> str | None:
    """The id that the front refers to, if it holds nothing else."""
    match [piece for piece in record.text if not isinstance(piece, str) or piece.strip()]:
        case [{"i": "q", "_id": str(target)}]:
            return target
    return None


async def hidden_rows(client: Client, among: Sequence[Record]) -> set[str]:
    """The ids of the hidden rows. Each only names its slot, so few notes need asking about."""
    targets = {r.id: target async for r in paced(among) if (target := lone_reference(r))}
    slots = await client.which(targets.values(), "isSlot")
    hidden = {rem_id for rem_id, target in targets.items() if target in slots}
    suspects = [r.id for r in among if r.id in targets or r.text in _SLOT_NAMES]
    return hidden | await client.which(
        (i for i in suspects if i not in hidden), "isPowerupProperty"
    )


async def notes_among(client: Client, among: Sequence[Record]) -> list[Record]:
    """Those that are notes by their own look, wherever they lie."""
    hidden = await hidden_rows(client, among)
    return [
        record
        async for record in paced(among)
        if not (record.id in hidden or record.type == PORTAL or is_marker(record))
    ]


async def _below(client: Client, rem_id: str, method: str) -> list[Record]:
    answer = await client.bulk(on(rem_id, method).picking(*KEYS))
    return [Record.of(raw) async for raw in paced(answer or ()) if raw]


async def rows(client: Client, rem_id: str) -> list[tuple[Record, bool]]:
    """All that counts in a position under a note, in order, and whether each is a note."""
    found = [r for r in await _below(client, rem_id, "getChildrenRem") if r.parent == rem_id]
    notes = {record.id for record in await notes_among(client, found)}
    return [(record, record.id in notes) for record in found]


async def children(client: Client, rem_id: str) -> list[Record]:
    """In order. A missing note has none."""
    return [record for record, is_note in await rows(client, rem_id) if is_note]


async def descendants(client: Client, rem_id: str) -> list[Record]:
    """Each comes after its parent. Siblings are in no particular order."""
    families: dict[str | None, list[Record]] = defaultdict(list)
    for record in await notes_among(client, await _below(client, rem_id, "getDescendants")):
        families[record.parent].append(record)
    found = families.pop(rem_id, [])
    for record in found:  # The list grows as it is read.
        found += families.pop(record.id, ())
    return found
