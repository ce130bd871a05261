"""The changes that add notes.

Cancelling leaves the step in doubt, with markers that a repeat takes up, and keeps any new tags.
"""

import datetime
from collections.abc import Sequence
from typing import Any

from attrs import evolve

from trio_bridge.calls import refuse
from trio_bridge.outlines import card_syntax
from trio_bridge.remnote.bundled import lineage, markers, named_notes, placing
from trio_bridge.remnote.bundled.calls import call
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.creation import Creation
from trio_bridge.remnote.bundled.new_lines import NewLine, NewLines, parse
from trio_bridge.remnote.bundled.records import KEYS, records
from trio_bridge.remnote.bundled.rich_text_lines import LIST_ITEM
from trio_bridge.remnote.bundled.sending import Sending, Writing
from trio_bridge.remnote.bundled.texts import Texts
from trio_bridge.remnote.bundled.trash import check_not_trash
from trio_bridge.remnote.changes import (
    AddChunk,
    AddLines,
    AddToToday,
    Applied,
    CreateNote,
    MakeToday,
    Spot,
)
from trio_bridge.remnote.journal.steps import Attempt, Kind, State, Step, reversal_of
from trio_bridge.remnote.models import Tag, Written
from trio_bridge.remnote.titles import own_title_warning

# A journal entry of more lines than this goes under a note that holds only the time.
_STAMPED_LINES = 2
_CHILDREN_ASKED = 3


async def create_note(writing: Writing, name: str, change: CreateNote, final: bool) -> Applied:
    named, created = await named_notes.tags(writing, change.tag_names)
    lines = parse(change.content, under_first=change.title is not None)
    spot = Spot(change.parent.note.rem_id) if change.parent else None
    if change.title is not None:
        first = NewLine(change.title.strip(), is_document=change.as_document)
        title = card_syntax.bare(first.front)
        markers.check_free(title, at_top_level=spot is None)
        if title in change.aliases:
            writing.client.warn(own_title_warning(title))
        lines.insert(0, evolve(first, aliases=tuple(a for a in change.aliases if a != title)))
    kind, target = (Kind.LINES, spot.parent) if spot else (Kind.NOTE, None)
    step = Step(name=name, kind=kind, target=target, final=final)
    applied = await _add(writing, step, spot, _tagged(lines, [*named, *change.tags]))
    return evolve(applied, created_tags=tuple(dict.fromkeys(created + applied.created_tags)))


async def add_lines(writing: Writing, name: str, change: AddLines, final: bool) -> Applied:
    spot = Spot(change.parent.note.rem_id, change.position, change.sibling_id)
    undo = reversal_of(change.reverses) or None
    step = Step(name=name, kind=Kind.LINES, target=spot.parent, final=final, undo=undo)
    return await _add(writing, step, spot, parse(change.content))


async def add_chunk(writing: Writing, name: str, change: AddChunk, final: bool) -> Applied:
    spot = change.spot
    step = Step(
        name=name,
        kind=Kind.LINES,
        target=spot.parent,
        final=final,
        expected=change.expected,
        undo=reversal_of(change.reverses) or None,
        # An import does not come to the same chunk again, so the chunk must be finished from this.
        details={"chunk": [spot.position, spot.sibling, change.content]},
    )
    return await _add(writing, step, spot, parse(change.content))


def chunk_of(attempt: Attempt) -> AddChunk | None:
    if not (attempt.target and attempt.expected and "chunk" in (attempt.details or {})):
        return None
    position, sibling, text = (attempt.details or {})["chunk"]
    return AddChunk(Spot(attempt.target, position, sibling), text, attempt.expected)


async def add_to_today(writing: Writing, name: str, change: AddToToday, final: bool) -> Applied:
    earlier = await writing.earlier(name)
    if earlier and earlier.state is State.DONE:
        return await outcome(writing, earlier)
    # A repeat keeps to the first call's time and day.
    known = (earlier and earlier.details) or {}
    stamp = known.get("stamp") or _stamp(writing.steps.journal.now())
    parsed = parse(change.content)
    if change.timestamp and len(parsed) > _STAMPED_LINES:
        parsed = [NewLine("", prefix=stamp.strip()), *parse(change.content, under_first=True)]
    elif change.timestamp:
        parsed[0] = evolve(parsed[0], prefix=stamp)
    lines = NewLines(writing, name, _tagged(parsed, change.tags), None)
    creation = Creation(lines, None, earlier, {"stamp": stamp, "day": known.get("day")})
    step = Step(name=name, kind=Kind.NOTE, final=final, details=creation.details)
    async with writing.step(step) as sending:
        day = creation.more_details["day"] = known.get("day") or await _today(
            writing.client, sending
        )
        creation.spot = Spot(day)
        await creation.run(sending)
        sending.answer = summary(lines, creation)
    return await outcome(writing, writing.steps.attempts[name])


async def make_today(writing: Writing, name: str, change: MakeToday, final: bool) -> str:
    return await _today(writing.client, writing.client)


async def _today(client: Client, sender: Client | Sending) -> str:
    for day in records(await sender.run([call("date.getTodaysDoc").picking(*KEYS)])):
        return (await lineage.note(client, day.id)).id  # It may have been trashed.
    raise refuse("RemNote gave no daily document for today. Open today's in RemNote, then repeat.")


def _stamp(now: float) -> str:
    time = datetime.datetime.fromtimestamp(now).astimezone()
    return f"[{time.hour % 12 or 12}:{time:%M:%S} {'AM' if time.hour < 12 else 'PM'}] "


def _tagged(lines: Sequence[NewLine], tags: Sequence[Tag]) -> list[NewLine]:
    ids = tuple(tag.tag_rem_id or "" for tag in tags)
    return [evolve(line, tag_ids=ids) if line.parent is None else line for line in lines]


async def _add(
    writing: Writing, step: Step, spot: Spot | None, parsed: Sequence[NewLine]
) -> Applied:
    earlier = await writing.earlier(step.name)
    if not (earlier and earlier.state is State.DONE):
        answer = await answer_kind(writing, spot.parent) if spot else None
        lines = NewLines(writing, step.name, parsed, answer)
        creation = Creation(lines, spot, earlier, step.details)
        async with writing.step(evolve(step, details=creation.details)) as sending:
            await creation.run(sending, may_pause=step.expected is None)
            sending.answer = summary(lines, creation)
    return await outcome(writing, writing.steps.attempts[step.name])


async def answer_kind(writing: Writing, parent: str) -> str | None:
    """What kind of answer a note's children are to its card, if they are one."""
    client = writing.client
    check_not_trash(await client.record(parent))
    for attempt in writing.steps.attempts.values():
        made_lines = attempt.plugin and attempt.kind is Kind.LINES and attempt.state is State.DONE
        if made_lines and parent in attempt.answer["unanswered"]:
            return str(attempt.answer["unanswered"][parent])
    children = (await placing.children_of(client, [parent]))[parent]
    firsts = [rem_id for rem_id in children.rows if rem_id in children.seen][:_CHILDREN_ASKED]
    if not (answers := await client.which(firsts, "isMultilineCard")):
        return None
    return (
        "list"
        if await client.which(sorted(answers), "hasPowerup", powerupCode=LIST_ITEM)
        else "lines"
    )


def summary(lines: NewLines, creation: Creation) -> dict[str, Any]:
    """As `Attempt.answer` has it. An import's next chunk may bring the last card's answers."""
    lines.remember_titles(creation.ids)
    kind = lines.answer_of(len(creation.ids) - 1) if creation.ids else None
    return {"tags": [*lines.created_tags], "unanswered": {creation.ids[-1]: kind} if kind else {}}


async def outcome(writing: Writing, attempt: Attempt) -> Applied:
    """The notes that a step has made, on either plugin, as they now read."""
    notes = await writing.client.records(attempt.rem_ids)
    texts = await Texts.of(writing.client, [note.text for note in notes.values()])
    titles = tuple(texts.shown(notes[i].text) if i in notes else "" for i in attempt.rem_ids)
    return Applied(
        Written(attempt.rem_ids, titles), tuple(attempt.answer["tags"] if attempt.plugin else ())
    )
