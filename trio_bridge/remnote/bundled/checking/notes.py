"""Facts about notes. Each function gives what it found, or raises.

Cancelling leaves notes in the scratch document.
"""

import itertools
from collections.abc import Sequence

from trio_bridge.remnote.bundled import content, family, markers, rich_text, rich_text_lines
from trio_bridge.remnote.bundled.calls import on
from trio_bridge.remnote.bundled.checking.scratch import (
    MAX_LAG_SECONDS,
    TITLE,
    Scratch,
    ShortfallError,
    expect,
    once_shown,
)
from trio_bridge.remnote.bundled.records import CONCEPT, DESCRIPTOR, ids_in
from trio_bridge.remnote.bundled.searches import search_call

# The order in which twelve notes are moved. It is not that of their ages, texts or ids.
_MOVES = (7, 2, 10, 0, 5, 11, 3, 8, 1, 6, 9, 4)
_NO_SUCH_ID = "trioBridgeNoSuchId"
_LINES = {
    "plain text": "Zoë's 腎臓 🪐 → 5 < 6",
    "formatting": "**bold** *italic* `code`",
    "a link": "[a link](https://example.com/)",
    "a reference": "see [[Target]]",
    "a formula": "$x^2$ and $$y^2$$",
    "a cloze": "one {{hidden}} word",
    "an image": "![an image](https://example.com/image.png)",
}


async def creation(scratch: Scratch) -> str:
    """A repeat finds a note that a cut call made by its marker, so that must be there at once."""
    marker = markers.marker(markers.series(scratch.id), 0)
    [parent] = await scratch.add("Markers")
    [note] = await scratch.create([marker], parent)
    expect(note.parent == parent, "A new note was not put under the parent that was asked for.")
    expect(note.text == [marker], f"A new note had the text {note.text!r}, and not its marker.")
    rows = await family.rows(scratch.client, parent)
    expect(
        [row.id for row, _ in rows if markers.is_marker(row)] == [note.id],
        "getChildrenRem did not show a new marker.",
    )
    found = ids_in([await scratch.client.one(markers.at_top_level(TITLE))])
    expect(found == [scratch.id], "findByName did not find a new top-level note.")
    return "A note is made under its parent, with its marker, and is found at once."


async def order(scratch: Scratch) -> str:
    source, parent = await scratch.add("Unordered", "Ordered")
    notes = await scratch.add(*(f"Note {n}" for n in range(len(_MOVES))), under=source)
    wanted: list[str] = []
    moves = []
    for number in _MOVES:
        position = len(wanted) * (number % 3) // 2  # First, in the middle or last.
        wanted.insert(position, notes[number])
        moves.append(
            on(notes[number], "setParent", parentId=parent, positionAmongstSiblings=position)
        )
    await scratch.run(*moves)

    async def children() -> list[str]:
        return [note.id for note in await family.children(scratch.client, parent)]

    def numbers(ids: Sequence[str]) -> list[int]:
        return [wanted.index(rem_id) for rem_id in ids if rem_id in wanted]

    found = await children()
    expect(found == wanted, f"Notes put in order came from getChildrenRem as {numbers(found)}.")

    # The bridge allows for either way to count a move among the same siblings.
    await scratch.run(on(wanted[0], "setParent", parentId=parent, positionAmongstSiblings=3))
    found = await children()
    ways = {"after": 3, "before": 2}
    way = [w for w, n in ways.items() if found == [*wanted[1 : n + 1], wanted[0], *wanted[n + 1 :]]]
    expect(way, f"Moving the first note to position 3 gave {numbers(found)}.")
    return f"Children come in order. A move counts its position {way[0]} the note is taken out."


async def text(scratch: Scratch) -> str:
    target, note = await scratch.add("Target", "Rich text")
    cloze_ids = map(str, itertools.count(10**15))
    for kind, line in _LINES.items():
        sent = rich_text_lines.stored(line, {"Target": target}, lambda: next(cloze_ids)).front
        # The second time it is what RemNote gave, as in an edit or an undo.
        given = sent
        for _ in range(2):
            await scratch.run(on(note, "setText", text=given))
            await scratch.run(on(note, "setBackText", backText=given))
            found = await scratch.client.record(note)
            for side in (found.text, found.back or []):
                expect(rich_text.same(sent, side), f"Sent {kind}, {given!r}, and read {side!r}.")
            given = rich_text.repaired(found.text)
    await scratch.run(on(note, "setBackText"))
    expect(not (await scratch.client.record(note)).back, "setBackText did not clear a back.")
    return f"Read back on both sides: {', '.join(_LINES)}."


async def settings(scratch: Scratch) -> str:
    note, tag = await scratch.add("Settings", "Tag")
    [item] = await scratch.add("Item", under=note)
    await scratch.run(on(note, "setBackText", backText=["Back"]))
    for setting in (
        *(content.direction(note, way) for way in ("backward", "both", "none", "forward")),
        content.heading(note, "H2"),
        content.card_item(item),
        content.powerup(item, rich_text_lines.LIST_ITEM),
        content.powerup(note, rich_text_lines.MULTIPLE_CHOICE),
        *(content.document(note, wanted) for wanted in (True, False)),
        *(content.tag(note, tag, wanted) for wanted in (True, False)),
        content.alias(note, ["Alias"]),
    ):
        await scratch.set(setting)
    await scratch.run(on(note, "removePowerup", powerupCode="l"))
    aliases = content.alias_texts(await scratch.client.one(on(note, "getAliases")))
    expect(not aliases, "Removing the aliases' powerup left an alias.")
    for kind in (CONCEPT, DESCRIPTOR):
        await scratch.run(on(note, "setType", type=kind))
        found = (await scratch.client.record(note)).type
        expect(found == kind, f"A note that was given type {kind} had type {found!r}.")
    return "Directions, headings, kinds of card, documents, tags, aliases and types read back."


async def tables(scratch: Scratch) -> str:
    client = scratch.client
    table, row = await scratch.add("Table", "Row")
    [column], [child] = (
        await scratch.add("Column", under=table),
        await scratch.add("Child", under=row),
    )
    await scratch.run(on(column, "setIsSlot", isSlot=True))
    expect(await client.which([column], "isSlot"), "setIsSlot did not make a column.")
    await scratch.set(content.tag(row, table))
    expect(ids_in(await client.one(on(table, "taggedRem"))) == [row], "taggedRem missed a row.")
    await scratch.run(on(row, "setTagPropertyValue", propertyId=column, value=["Cell"]))
    cell = await client.one(on(row, "getTagPropertyValue", propertyId=column))
    expect(rich_text.same(["Cell"], cell or []), f"A cell read back as {cell!r}.")

    await scratch.run(content.alias(row, ["Alias"]).write, content.heading(row, "H1").write)
    for read in (family.children, family.descendants):
        strays = [note.text for note in await read(client, row) if note.id != child]
        expect(not strays, f"A cell, an alias or a heading's size looks like a note: {strays!r}.")
    return "A cell reads back. Cells, aliases and settings can be told from notes."


async def reads(scratch: Scratch) -> str:
    client = scratch.client
    [top] = await scratch.add("Reads")
    [child] = await scratch.add("Child", under=top)
    [grandchild] = await scratch.add("Grandchild", under=child)
    below = [note.id for note in await family.descendants(client, top)]
    expect(below == [child, grandchild], f"getDescendants gave {len(below)} notes of 2.")
    expect(await client.one(on(_NO_SUCH_ID, "findOne")) is None, "findOne made up a note.")
    found = await client.records([child, _NO_SUCH_ID, top])
    expect(found.keys() == {child, top}, f"With an id missing, findMany gave {len(found)} of 2.")

    await scratch.run(on(child, "setText", text=[{"i": "q", "_id": top}, " again"]))
    edited = await client.record(child)
    expect(edited.created, "A note has no createdAt.")
    expect(edited.updated > found[child].updated, "An edit did not raise a note's time of change.")

    async def is_listed() -> bool:
        return child in ids_in(await client.one(on(top, "remsReferencingThis")))

    expect(await once_shown(is_listed), "remsReferencingThis missed a reference.")
    return "Subtrees, missing ids, times of change and references read as expected."


async def search(scratch: Scratch) -> str:
    word = f"check{markers.series(scratch.id)}"
    [note] = await scratch.add(word)

    async def is_found() -> bool:
        return note in ids_in(await scratch.client.bulk(search_call(word)))

    if not await once_shown(is_found):
        raise ShortfallError(f"Search did not find a new note in {MAX_LAG_SECONDS} s.")
    return "Search finds a new note."
