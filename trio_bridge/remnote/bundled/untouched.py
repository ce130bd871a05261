"""Which of the notes that a step made are as it left them, so that an undo may trash them.

Cancelling leaves nothing behind.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from trio_bridge.remnote.bundled import fingerprints, lineage, placing, tables
from trio_bridge.remnote.bundled.calls import on
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.extras import Extras
from trio_bridge.remnote.bundled.fingerprints import Traits
from trio_bridge.remnote.bundled.records import KEYS, Record, records
from trio_bridge.remnote.bundled.sending import Writing
from trio_bridge.remnote.journal.steps import Attempt
from trio_bridge.remnote.models import Extra

CHANGED = "It has been changed or moved since, so it was not trashed."
_REVIEWED = "It has been reviewed since, so it was not trashed."
_HAS_CHILDREN = "It has gained children, or holds a note that stays, so it was not trashed."
_IN_USE = "Another note links to it or has it as a tag, so it was not trashed."
_OF_TABLE = "It is part of a table that stays, so it was not trashed."
_ANSWERS = "It answers a card that stays, so it was not trashed."

Made = Mapping[str, Sequence[Any]]
"""Each new note's parent and fingerprint, by its id. One that is written in stages has several."""


def made_by(attempt: Attempt) -> Made:
    made: Made = (attempt.details or {}).get("made", {})
    return {rem_id: made[rem_id] for rem_id in attempt.rem_ids if rem_id in made}


async def staying(writing: Writing, attempt: Attempt, notes: Sequence[Record]) -> dict[str, str]:
    """Why each of these notes stays, if it does. Parents come before their children."""
    client, made, ids = writing.client, made_by(attempt), {note.id for note in notes}
    reasons = await _changes(client, notes, made)
    moved: set[str | None] = set()
    for note in notes:
        if note.parent != made[note.id][0] or note.parent in moved:
            moved.add(note.id)
            reasons[note.id] = CHANGED
    # For any note that stays, those that must stay with it.
    kept_by: dict[str | None, dict[str, str]] = defaultdict(dict)
    for rem_id, children in (await placing.children_of(client, [n.id for n in notes])).items():
        for child in sorted(children.seen):
            kept_by[child][rem_id] = _HAS_CHILDREN
    uses = await _uses(client, notes, ids)
    for rem_id, user in uses:
        kept_by[user].setdefault(rem_id, _IN_USE)
    stay = [rem_id for rem_id in kept_by if rem_id not in ids]
    for part in await _table_parts(client, notes, {rem_id for rem_id, _ in uses}):
        kept_by[part.parent][part.id] = _OF_TABLE
    answers = await client.which([note.id for note in notes], "isMultilineCard")
    cards = {note.parent for note in notes if note.id in answers and note.parent}
    for note in notes:
        if note.id in answers:
            kept_by[note.parent][note.id] = _ANSWERS
    # Answers that were added to an older card go. Those of a card from another step may not.
    stay += [*reasons, *await _changed_in_other_steps(writing, attempt, cards - ids)]
    for keeper in stay:  # The list grows as it is read.
        for rem_id, reason in kept_by.pop(keeper, {}).items():
            if rem_id not in reasons:
                reasons[rem_id] = reason
                stay.append(rem_id)
    return reasons


async def _changes(client: Client, notes: Sequence[Record], made: Made) -> dict[str, str]:
    extras = await Extras.read(client, notes, Extra.FIELDS | Extra.HEADING, None)
    filled = await tables.filled_cells(client, extras.tags)
    cards = await client.run([on(note.id, "getCards").picking("history") for note in notes])
    reasons = {}
    for note, own in zip(notes, cards, strict=True):
        traits = Traits(
            direction=extras.directions.get(note.id),
            heading=extras.headings[note.id],
            is_document=note.id in extras.documents,
            tag_ids=[tag.id for tag in extras.tags[note.id]],
            aliases=extras.aliases[note.id],
            cells=filled.get(note.id, {}),
        )
        now = fingerprints.of_note(note.text, note.back, note.type, traits)
        if any(card and card.get("history") for card in own or ()):
            reasons[note.id] = _REVIEWED
        elif now not in made[note.id][1:]:
            reasons[note.id] = CHANGED
    return reasons


async def _changed_in_other_steps(writing: Writing, attempt: Attempt, ids: set[str]) -> list[str]:
    entry = await writing.steps.journal.entry(attempt.entry) if ids else None
    steps = entry.attempts.values() if entry else ()
    made = {i: mark for step in steps for i, mark in made_by(step).items() if i in ids}
    notes = [*(await writing.client.records(made)).values()]
    return [*await _changes(writing.client, notes, made)]


async def _table_parts(
    client: Client, notes: Sequence[Record], tags: Collection[str]
) -> list[Record]:
    """The columns of those tags that are tables, and their options."""
    columns = await client.which((note.id for note in notes if note.parent in tags), "isSlot")
    return [note for note in notes if note.id in columns or note.parent in columns]


async def _uses(
    client: Client, notes: Sequence[Record], own: Collection[str]
) -> list[tuple[str, str]]:
    """Pairs of one of these notes and a note in use that links to it or is tagged with it."""
    asked = [(note.id, way) for note in notes for way in ("remsReferencingThis", "taggedRem")]
    answers = await client.run([on(rem_id, way).picking(*KEYS) for rem_id, way in asked])
    uses = [
        (rem_id, user)
        for (rem_id, _), answer in zip(asked, answers, strict=True)
        for user in records(answer)
    ]
    others = {user.id: user for _, user in uses if user.id not in own}
    in_use = {note.id for note in await lineage.in_use(client, [*others.values()])}
    return [(rem_id, user.id) for rem_id, user in uses if user.id in own or user.id in in_use]
