"""Reads a table, which is a tag: its slots are the columns, and the tagged notes the rows.

Cancelling leaves nothing behind.
"""

from collections.abc import Mapping, Sequence

from trio_bridge.calls import Failure, refuse
from trio_bridge.remnote.bundled import family, lineage, placing, searches, tags
from trio_bridge.remnote.bundled.calls import on
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.records import Record
from trio_bridge.remnote.bundled.rich_text import RichText
from trio_bridge.remnote.bundled.texts import Texts
from trio_bridge.remnote.errors import NoTableError, NoteNotFoundError
from trio_bridge.remnote.models import Column, Row, Table
from trio_bridge.results import clip


async def _slots(client: Client, table_id: str) -> list[Record]:
    children = await family.children(client, table_id)
    slots = await client.which((child.id for child in children), "isSlot")
    return [child for child in children if child.id in slots]


async def table(
    client: Client, rem_id: str, limit: int, offset: int, wanted: Sequence[str]
) -> Table:
    try:
        tag = await lineage.note(client, rem_id)
    except NoteNotFoundError as error:
        raise NoTableError(Failure.REFUSED, error.message) from error
    if not (slots := await _slots(client, rem_id)):
        raise _no_table(rem_id)
    members = (await searches.tagged(client, rem_id)).notes
    shown = members[offset : offset + limit]
    texts = await Texts.of(client, [note.text for note in (tag, *slots, *shown)])
    if names := {name.strip().casefold() for name in wanted}:
        slots = [slot for slot in slots if texts.shown(slot.text).casefold() in names]
    types = await client.run([on(slot.id, "getPropertyType") for slot in slots])
    columns = tuple(
        Column(slot.id, texts.shown(slot.text), kind or "text")
        for slot, kind in zip(slots, types, strict=True)
    )
    reads = [on(row.id, "getTagPropertyValue", propertyId=s.id) for row in shown for s in slots]
    values = [value or [] for value in await client.run(reads)]
    cells = map((await Texts.of(client, values)).shown, values)
    rows = tuple(
        Row(row.id, texts.shown(row.text), {slot.id: next(cells) for slot in slots})
        for row in shown
    )
    return Table(rem_id, texts.shown(tag.text), columns, rows, len(members), len(rows))


async def titled(client: Client, title: str) -> str | None:
    """The id of the table with this title, in any case. None if no note has it."""
    hits = (await searches.hits(client, title)).notes
    texts = await Texts.of(client, [hit.text for hit in hits])
    folded = title.strip().casefold()
    ids = [hit.id for hit in hits if texts.shown(hit.text).strip().casefold() == folded]
    ids = [*dict.fromkeys(ids + [tag.rem_id for tag in await tags.tags_named(client, title)])]
    tables = [rem_id for rem_id in ids if await _slots(client, rem_id)]
    if ids and not tables:
        raise _no_table(title)
    if len(tables) > 1:
        listed = ", ".join(tables[:10])
        raise refuse(f"{len(tables)} tables have this title. Give one as tableRemId: {listed}.")
    return tables[0] if tables else None


async def filled_cells(
    client: Client, tagged: Mapping[str, Sequence[Record]]
) -> dict[str, dict[str, RichText]]:
    """Given each note's tags, its cells by their columns' ids."""
    tables = await placing.children_of(client, (tag.id for own in tagged.values() for tag in own))
    slots = await client.which((i for table in tables.values() for i in table.rows), "isSlot")
    columns = {tag: [i for i in table.rows if i in slots] for tag, table in tables.items()}
    cells = [(i, column) for i, own in tagged.items() for tag in own for column in columns[tag.id]]
    values = await client.run([on(i, "getTagPropertyValue", propertyId=c) for i, c in cells])
    found: dict[str, dict[str, RichText]] = {}
    for (rem_id, column), value in zip(cells, values, strict=True):
        if value:
            found.setdefault(rem_id, {})[column] = value
    return found


async def cells_among(client: Client, hidden: Sequence[Record]) -> list[tuple[str, str]]:
    """The table's id and the row's, for each of these hidden rows that is a cell."""
    slots = {row.id: slot for row in hidden if (slot := family.lone_reference(row))}
    # A powerup's settings look the same, and one row tells for all that share its slot.
    samples = {slot: row_id for row_id, slot in slots.items()}
    settings = await client.which(samples.values(), "isPowerupProperty")
    columns = await client.records(slot for slot, row in samples.items() if row not in settings)
    found = ((columns.get(slots.get(row.id, "")), row.parent) for row in hidden)
    return [(column.parent, row) for column, row in found if column and column.parent and row]


def _no_table(given: str) -> NoTableError:
    message = (
        f"The note {clip(given, 200)!r} is not a table: it has no columns. Give a table's tag."
    )
    return NoTableError(Failure.REFUSED, message)
