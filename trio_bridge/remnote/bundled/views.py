"""Gives notes what a read or a search asked for: their place, and their content.

Cancelling leaves nothing behind.
"""

from collections.abc import Sequence

from attrs import evolve

from trio_bridge.remnote import note_lines
from trio_bridge.remnote.bundled import items
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.lineage import Lineage
from trio_bridge.remnote.bundled.records import Record
from trio_bridge.remnote.bundled.subtree_walk import SubtreeWalk
from trio_bridge.remnote.concurrency import each
from trio_bridge.remnote.models import Ancestor, ContentProperties, Extra, Item, View
from trio_bridge.remnote.note_lines import NoteLine
from trio_bridge.results import RESULT_BUDGET

# The least that a note's other members take of a result.
_MEMBERS_LENGTH = 50


def extras_of(view: View) -> Extra:
    return Extra.DOCUMENT if view.detail == "compact" else Extra.FIELDS


async def placed(
    client: Client, notes: Sequence[Record], extras: Extra, ancestor_depth: int = 0
) -> list[Item]:
    """The notes with their parents' titles, and so many of their ancestors."""
    lineage = Lineage(notes)
    await lineage.climb(client, max(1, ancestor_depth))
    chains = [[*lineage.above(note, max(1, ancestor_depth))] for note in notes]
    above = {record.id: record for chain in chains for record in chain}
    read = await items.items(
        client, [*above.values()], Extra.DOCUMENT if ancestor_depth else Extra.NONE
    )
    named = {item.rem_id: Ancestor(item.rem_id, item.title, item.rem_type) for item in read}

    def place(item: Item, chain: list[Record]) -> Item:
        if not chain:
            return item
        return evolve(
            item,
            parent_title=named[chain[0].id].title,
            ancestors=tuple(named[record.id] for record in chain[:ancestor_depth]),
            ancestors_truncated=bool(ancestor_depth and chain[-1].parent) or None,
        )

    return [*map(place, await items.items(client, notes, extras), chains)]


async def viewed(client: Client, notes: Sequence[Record], view: View) -> tuple[Item, ...]:
    shown = await placed(client, notes, extras_of(view), view.ancestor_depth)
    if view.mode == "none":
        return tuple(shown)
    return tuple(await each(lambda item: _with_content(client, item, view), shown))


async def _with_content(client: Client, item: Item, view: View) -> Item:
    extras = Extra.NONE if view.mode == "markdown" else extras_of(view)
    walk = SubtreeWalk(item, view.depth, view.child_limit + 1, extras, None)
    lines: list[NoteLine] = []
    room = view.max_length if view.mode == "markdown" else RESULT_BUDGET
    while not walk.finished and room > 0:
        for level, note in await walk.advance(client):
            lines.append(NoteLine(level, note.headline, evolve(note, parent_rem_id=None)))
            room -= len(note.headline) + (
                len("- \n") if view.mode == "markdown" else _MEMBERS_LENGTH
            )
    item = note_lines.with_structure(item, lines)
    if walk.finished:
        return item
    return evolve(item, content_properties=ContentProperties(len(lines), walk.size, True))
