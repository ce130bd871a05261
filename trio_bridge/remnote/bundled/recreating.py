"""Makes notes from a backup, in one step of two passes.

`creation.py` makes them in order, each with its links to the notes before it. Then those that link
to a later note get the rest. So no note ever points at a marker, which a sweep may trash.

Cancelling leaves the step in doubt, with markers that a repeat takes up.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import trio
from attrs import evolve

from trio_bridge.remnote.bundled import content, markers, rich_text
from trio_bridge.remnote.bundled.calls import Call, on
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.content import Content, Setting
from trio_bridge.remnote.bundled.creation import MAX_BATCH_NOTES, Creation
from trio_bridge.remnote.bundled.fingerprints import Traits
from trio_bridge.remnote.bundled.records import Record
from trio_bridge.remnote.bundled.saving import DECK_STATUS, TYPES
from trio_bridge.remnote.bundled.sending import Sending, Writing, not_kept
from trio_bridge.remnote.changes import Recreate, Spot
from trio_bridge.remnote.concurrency import paced
from trio_bridge.remnote.journal.steps import Kind, State, Step
from trio_bridge.remnote.saved_notes import RichText, SavedNote, references_in, words

_TYPE_CODES: dict[str | None, int | None] = {name: code for code, name in TYPES.items()}


async def preview(client: Client, change: Recreate) -> tuple[str, ...]:
    async for note in paced(change.notes):
        markers.check_free(words(note.text, change.titles), at_top_level=False)
    return ()


async def recreate(writing: Writing, name: str, change: Recreate, final: bool) -> tuple[str, ...]:
    earlier = await writing.earlier(name)
    if not (earlier and earlier.state is State.DONE):
        lines = _SavedLines(change)
        creation = Creation(lines, Spot(change.parent_id), earlier)
        step = Step(
            name=name,
            kind=Kind.LINES,
            target=change.parent_id,
            final=final,
            details=creation.details,
        )
        async with writing.step(step) as sending:
            await creation.run(sending, change.may_pause)
            await _link(sending, lines, creation, change.may_pause)
    return writing.steps.attempts[name].rem_ids


class _SavedLines:
    def __init__(self, change: Recreate) -> None:
        self._change = change
        self._lines = {note.id: line for line, note in enumerate(change.notes)}
        self.parents: Sequence[int | Spot] = [
            change.places.get(note.id) or self._lines[note.parent or ""] for note in change.notes
        ]

    async def prepare(self, batch: range) -> None:
        await trio.lowlevel.checkpoint()

    def content(self, line: int, ids: Sequence[str]) -> Content:
        return _content(ids[line], self.note(line, ids, before=line))

    def note(self, line: int, ids: Sequence[str], before: int) -> SavedNote:
        """With its links to older notes, and to the lines `before` this one."""
        note, older = self._change.notes[line], self._change.ids
        known = {old: older[old] for old in note.links if old in older}
        known |= {
            old: ids[self._lines[old]]
            for old in note.links
            if self._lines.get(old, before) < before
        }
        ahead = {old for old in note.links if old in self._lines} - known.keys()
        # An alias cannot be changed, so it waits for the notes that it refers to.
        aliases = [alias for alias in note.aliases if ahead.isdisjoint(references_in(alias))]
        return evolve(note, aliases=aliases).relinked(known, self._change.titles)

    def links_ahead(self, line: int) -> bool:
        return any(self._lines.get(old, -1) >= line for old in self._change.notes[line].links)


async def _link(sending: Sending, lines: _SavedLines, creation: Creation, may_pause: bool) -> None:
    client, ids, details = sending.client, creation.ids, creation.details
    waiting, worked = [line for line in range(len(ids)) if lines.links_ahead(line)], False
    for start in range(0, len(waiting), MAX_BATCH_NOTES):
        ends = {
            ids[n]: (lines.note(n, ids, before=n), lines.note(n, ids, before=len(ids)))
            for n in waiting[start : start + MAX_BATCH_NOTES]
        }
        wanted = {rem_id: _content(rem_id, last) for rem_id, (_, last) in ends.items()}
        calls: list[Call] = []
        for rem_id, now in (await client.records(await content.faults(client, wanted))).items():
            stages = [_content(rem_id, stage) for stage in _stages(*ends[rem_id])]
            if any(stage.fault(now) is None for stage in stages):
                # An undo must know the note for ours, wherever these calls are cut.
                home = details["made"][rem_id][0]
                details["made"][rem_id] = [home, *(stage.fingerprint for stage in stages)]
                calls += _linking(now, stages[0], stages[-1])
            else:
                client.warn(f"Note {rem_id} was edited before it had all its links. It was left.")
        if calls:
            if worked and may_pause:
                sending.check_time(f"the links of {len(waiting) - start:,} notes to go")
            worked = True
            await sending.save(details)
            await sending.run(calls)
            linked = {each.args["remId"]: wanted[each.args["remId"]] for each in calls}
            for rem_id, what in (await content.faults(client, linked)).items():
                raise not_kept(rem_id, what)


def _stages(first: SavedNote, last: SavedNote) -> Iterator[SavedNote]:
    """What the note holds before each call of `_linking`, and at the end."""
    yield (note := first)
    for alias in [alias for alias in last.aliases if alias not in first.aliases]:
        yield (note := evolve(note, aliases=[*note.aliases, alias]))
    for tag in last.tags:
        yield (note := evolve(note, tags=[*dict.fromkeys([*note.tags, tag])]))
    for column, value in last.cells.items():
        yield (note := evolve(note, cells=note.cells | {column: value}))
    yield (note := evolve(note, back=last.back))
    yield evolve(note, text=last.text)


def _linking(now: Record, first: Content, last: Content) -> Iterator[Call]:
    yield on(now.id, "findOne").picking("text").expecting({"text": now.text})
    done = [setting.write for setting in first.settings]
    yield from (setting.write for setting in last.settings if setting.write not in done)
    if last.back != first.back:
        yield on(now.id, "setBackText", backText=last.back)
    if last.text != first.text:
        yield on(now.id, "setText", text=last.text)


def _content(rem_id: str, note: SavedNote) -> Content:
    cells = {column: rich_text.repaired(value) for column, value in note.cells.items()}
    traits = Traits(
        direction=note.direction or "forward",
        heading=note.heading,
        is_document=note.document,
        tag_ids=note.tags,
        aliases=note.aliases,
        cells=cells,
    )
    settings = [
        *_own_settings(rem_id, note),
        *(content.alias(rem_id, alias) for alias in note.aliases),
        *(content.tag(rem_id, tag) for tag in note.tags),
        *(_cell(rem_id, column, value) for column, value in cells.items()),
    ]
    back = note.back and rich_text.repaired(note.back)
    return Content(
        rich_text.repaired(note.text), back, _TYPE_CODES.get(note.type), settings, traits
    )


def _own_settings(rem_id: str, note: SavedNote) -> Iterator[Setting]:
    if note.direction:
        yield content.direction(rem_id, note.direction)
    if not note.practice:
        yield content.practice(rem_id, False)
    if note.answer:
        yield content.card_item(rem_id)
    if note.heading:
        yield content.heading(rem_id, note.heading)
    if note.document:
        yield content.document(rem_id, True)
    yield from (content.powerup(rem_id, code) for code in note.powerups)
    if note.deck:
        write = on(rem_id, "setPowerupProperty", **DECK_STATUS, value=[note.deck])
        read = on(rem_id, "getPowerupProperty", **DECK_STATUS)
        yield Setting("deck status", write, read, lambda status: status == note.deck)
    if note.column:
        write = on(rem_id, "setIsSlot", isSlot=True)
        yield Setting("part as a column", write, on(rem_id, "isSlot"), bool)


def _cell(rem_id: str, column: str, value: RichText) -> Setting:
    def holds(answer: Any) -> bool:
        return rich_text.same(value, answer or [])

    write = on(rem_id, "setTagPropertyValue", propertyId=column, value=value)
    return Setting("cell", write, on(rem_id, "getTagPropertyValue", propertyId=column), holds)
