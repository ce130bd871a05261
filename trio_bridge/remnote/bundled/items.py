"""Turns RemNote's records into the notes that the rest of the bridge knows.

Cancelling leaves nothing behind.
"""

from collections.abc import Sequence

from attrs import evolve

from trio_bridge.remnote.bundled import rich_text
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.extras import Extras, Families
from trio_bridge.remnote.bundled.records import CONCEPT, DESCRIPTOR, Record
from trio_bridge.remnote.bundled.rich_text_lines import Stored, line_of
from trio_bridge.remnote.bundled.texts import Texts
from trio_bridge.remnote.concurrency import paced
from trio_bridge.remnote.models import Extra, Item, Tag
from trio_bridge.remnote.titles import carried

_TYPES: dict[int | None, str] = {CONCEPT: "concept", DESCRIPTOR: "descriptor"}
# A headline's mark shows the kind of card, and not its direction.
_MARKS: dict[int | None, str] = {CONCEPT: "::", DESCRIPTOR: ";;"}
_DIRECTIONS = {"forward": "forward", "backward": "reverse", "both": "bidirectional"}


async def items(
    client: Client,
    notes: Sequence[Record],
    wanted: Extra = Extra.FIELDS,
    families: Families | None = None,
) -> list[Item]:
    """A caller who knows the `families` spares RemNote some calls."""
    notes = [_with_sides(note) async for note in paced(notes)]
    extras = await Extras.read(client, notes, wanted, families)
    texts = await Texts.of(
        client,
        [
            *(note.text + (note.back or []) for note in notes),
            *(tag.text for tags in extras.tags.values() for tag in tags),
            *(alias for aliases in extras.aliases.values() for alias in aliases),
        ],
    )
    return [_item(note, extras, texts) async for note in paced(notes, _words)]


def _with_sides(note: Record) -> Record:
    front, back = rich_text.sides(note.text, note.back)
    return note if front is note.text else evolve(note, text=front, back=back)


def _words(note: Record) -> str:
    return "".join(part for part in note.text + (note.back or []) if isinstance(part, str))


def _line(note: Record, extras: Extras, texts: Texts) -> str:
    # Where the direction was not read, the line has the commonest mark of its type.
    direction = extras.directions.get(note.id) or ("both" if note.type == CONCEPT else "forward")
    answer, heading = extras.answers.get(note.id), extras.headings.get(note.id)
    stored = Stored(note.text, note.back, note.type, direction, answer, heading)
    return line_of(stored, texts.titles)


def _item(note: Record, extras: Extras, texts: Texts) -> Item:
    title, back = texts.shown(note.text), texts.shown(note.back or [])
    rem_type = "document" if note.id in extras.documents else _TYPES.get(note.type, "text")
    return Item(
        note.id,
        title,
        f"{title} {_MARKS.get(note.type, '>>')} {back}" if back else title,
        "dailyDocument" if note.id in extras.dailies else rem_type,
        parent_rem_id=note.parent,
        aliases=tuple(map(texts.shown, extras.aliases.get(note.id, ()))),
        tags=tuple(
            Tag(tag_rem_id=tag.id, name=texts.shown(tag.text))
            for tag in extras.tags.get(note.id, ())
        ),
        card_direction=_DIRECTIONS.get(extras.directions.get(note.id, "")),
        inline_refs=texts.references(note.text + (note.back or [])),
        line=_line(note, extras, texts),
        cards=extras.cards.get(note.id, ()),
        changed=max(note.created, note.updated) / 1000,
    )


def with_tag(note: Item, tag: Tag) -> Item:
    """For a note that is known to carry it."""
    return note if carried(note, [tag]) else evolve(note, tags=(*note.tags, tag))


async def with_extras(client: Client, notes: Sequence[Item], wanted: Extra) -> Sequence[Item]:
    """Read these again. Each keeps the tags that it was known to have, or if it has gone, all."""
    if not wanted:
        return notes
    found = await client.records(note.rem_id for note in notes)
    fresh = {note.rem_id: note for note in await items(client, [*found.values()], wanted)}
    renewed = ((fresh.get(note.rem_id, note), note.tags) for note in notes)
    return [evolve(note, tags=note.tags or tags) for note, tags in renewed]
