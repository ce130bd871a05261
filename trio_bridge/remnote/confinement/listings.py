"""Searches and tables, less what is outside. Cancelling leaves nothing behind.

Each is read whole, sifted, and only then cut into pages. The plugin's own pages would give away
by their counts and cursors what they had skipped.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence

from attrs import evolve

from trio_bridge.calls import refuse
from trio_bridge.remnote.confinement.area import Area
from trio_bridge.remnote.models import Item, Page, Table

AT_ONCE = 500
_CURSOR = re.compile(r"([0-9a-f]{8})\.(\d{1,9})", re.ASCII)


async def whole(fetch: Callable[[str | None], Awaitable[Page]]) -> Page:
    """Follow the cursors to the end."""
    page = await fetch(None)
    notes = list(page.results)
    while page.next_cursor:
        page = await fetch(page.next_cursor)
        notes += page.results
    return Page(tuple(notes), truncated=page.truncated or page.has_more)


def part(notes: Sequence[Item], cut: bool, asked: object, cursor: str | None, limit: int) -> Page:
    """`asked` tells this listing from all others, so that their cursors are refused."""
    key = f"{zlib.crc32(ascii(asked).encode()):08x}"
    place = _CURSOR.fullmatch(cursor or f"{key}.0")
    if not (place and place[1] == key):
        raise refuse("This cursor belongs to another listing. Start again without it.")
    start = int(place[2])
    following = f"{key}.{start + limit}" if start + limit < len(notes) else None
    reason = "The plugin gives no more hits" if cut else None
    return Page(tuple(notes[start : start + limit]), bool(following), following, cut, reason)


async def with_contexts(area: Area, tagged: Sequence[Item]) -> list[Item]:
    """Where the document around a tagged note is outside, the note's root stands in for it."""
    inside = await area.inside(note.context_rem_id or "" for note in tagged)

    def placed(note: Item) -> Item:
        if note.context_rem_id is None or note.context_rem_id in inside:
            return note
        root = area.root_of(note.rem_id)
        reason = "self" if root.rem_id == note.rem_id else "ancestor-context"
        return evolve(
            note, context_rem_id=root.rem_id, context_title=root.title, context_reason=reason
        )

    return [*map(placed, tagged)]


def with_context_of(hit: Item, note: Item) -> Item:
    """`note` is the same note, read in full."""
    return evolve(
        note,
        matched_rems=hit.matched_rems,
        context_rem_id=hit.context_rem_id,
        context_title=hit.context_title,
        context_reason=hit.context_reason,
    )


def by_context(tagged: Sequence[Item]) -> list[Item]:
    """Each context, by its id alone, with the tagged notes that it holds."""
    held: dict[str, list[Item]] = defaultdict(list)
    for note in tagged:
        bare = evolve(note, context_rem_id=None, context_title=None, context_reason=None)
        held[note.context_rem_id or ""].append(bare)
    return [Item(rem_id, "", "", "", matched_rems=tuple(notes)) for rem_id, notes in held.items()]


async def rows_inside(area: Area, fetch: Callable[[int], Awaitable[Table]]) -> Table:
    """`fetch` gives the rows from an offset on."""
    page = await fetch(0)
    rows = list(page.rows)
    while page.rows and len(rows) < page.total_rows:
        page = await fetch(len(rows))
        rows += page.rows
    inside = await area.inside(row.rem_id for row in rows)
    kept = tuple(row for row in rows if row.rem_id in inside)
    return evolve(page, rows=kept, total_rows=len(kept), rows_returned=len(kept))


def part_of_table(table: Table, limit: int, offset: int, columns: Sequence[str]) -> Table:
    names = {name.strip().casefold() for name in columns}
    kept = {c.property_id: c for c in table.columns if not names or c.name.casefold() in names}
    rows = tuple(
        evolve(row, values={i: value for i, value in row.values.items() if i in kept})
        for row in table.rows[offset : offset + limit]
    )
    return evolve(table, columns=tuple(kept.values()), rows=rows, rows_returned=len(rows))
