"""Edits a note in place, and takes that back. Both compare its cards before and after.

Cancelling leaves the step in doubt once it is sent, and keeps any stubs and tags that were made.
"""

import itertools
from collections.abc import Sequence
from typing import Any

from attrs import asdict, evolve

from trio_bridge.calls import Failure
from trio_bridge.remnote.bundled import content, fields, items, lineage, named_notes, setters
from trio_bridge.remnote.bundled.calls import Call, call, on
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.edit_plans import Original, Plan
from trio_bridge.remnote.bundled.fields import Difference, Field
from trio_bridge.remnote.bundled.rich_text import elements
from trio_bridge.remnote.bundled.sending import Writing
from trio_bridge.remnote.changes import Edit, Edited, Retag, Revert, Reverted
from trio_bridge.remnote.errors import OutdatedError
from trio_bridge.remnote.journal.steps import Attempt, Kind, Step, reversal_of
from trio_bridge.remnote.models import Extra, Tag
from trio_bridge.remnote.titles import lacked

_LOST = (
    "RemNote dropped the review history of one of its cards, which no undo brings back. Run "
    "`trio-bridge plugin check`, and report what it says."
)
_RENEWED = "RemNote gave one of its cards a new id. That card had no reviews."
_DROPPED = (
    "A reviewed cloze or direction is no longer asked. An undo brings it back with its reviews."
)
_ASKED = {"forward": "f", "backward": "b", "both": "fb"}

Cards = dict[str, list[Any]]
"""Each card's kind and number of reviews, by its id."""


async def preview(client: Client, change: Edit) -> Edited:
    plan = await _foreseen(client, await Original.read(client, change.rem_id), change)
    dropped = _dropped(await _cards(client, change.rem_id), plan.differences)
    if any(reviews for _, reviews in dropped.values()):
        return evolve(plan.outcome, remarks=(*plan.outcome.remarks, _DROPPED))
    return plan.outcome


async def _foreseen(client: Client, note: Original, change: Edit) -> Plan:
    """Makes no stub. A note that already reads as asked need not be as expected."""
    ids, count = {title: f"new {title}" for title in note.new_references(change)}, itertools.count()
    plan = await note.plan(client, change, ids, lambda: f"new {next(count)}")
    if plan.tags:
        (item,) = await items.items(client, [note.record], Extra.TAGS)
        if lacked(item, [Tag(name=name) for name in plan.tags]):
            plan = evolve(plan, outcome=evolve(plan.outcome, changed=True))
    if plan.outcome.changed:
        note.check_expected(change)
    return plan


async def edit(writing: Writing, name: str, change: Edit, final: bool) -> Edited:
    if not writing.is_done(name):
        earlier = await writing.earlier(name)
        plan = await _rest_of(writing, earlier) or await _plan(writing, name, change)
        if not plan.differences:
            return await _with_tags(writing, name, change.rem_id, plan.outcome, plan.tags)
        details = {"change": asdict(change), "outcome": asdict(plan.outcome), "tags": plan.tags}
        undo = {"lasting": plan.outcome.lasting}
        step = Step(
            name=name, kind=Kind.EDIT, target=change.rem_id, final=final, undo=undo, details=details
        )
        await _write(writing, step, plan.differences, earlier)
    attempt = writing.steps.attempts[name]
    outcome, tags = _recorded(attempt)
    remarks = (*outcome.remarks, *attempt.answer)
    outcome = evolve(outcome, remarks=remarks, lost_history=_LOST in remarks)
    return await _with_tags(writing, name, change.rem_id, outcome, tags)


def cut_change(attempt: Attempt) -> Edit | None:
    """The change that finishes this step. An undo finishes its own."""
    details = attempt.details or {}
    return Edit(**details["change"]) if "change" in details else None


async def revert(writing: Writing, name: str, change: Revert, final: bool) -> Reverted | None:
    attempt, earlier = change.attempt, await writing.earlier(name)
    rem_id = attempt.target or ""
    if not writing.is_done(name):
        await lineage.note(writing.client, rem_id)
        made = [each for each in Difference.all_in(attempt.undo or {}) if each.is_reversible]
        now = await fields.values(writing.client, [each.field for each in made])
        standing = [each for each in made if each.field.is_same(each.becomes, now[each.field])]
        # A cut, of the edit or of our own first sending, may have left some fields either way.
        if attempt.in_doubt or earlier:
            if not (_is_midway(made, now) and (standing or earlier)):
                return None
        elif len(standing) < len(made):
            return None
        back = [Difference(each.field, each.becomes, each.was) for each in reversed(standing)]
        undo = reversal_of(attempt.id)
        step = Step(name=name, kind=Kind.EDIT, target=rem_id, final=final, undo=undo)
        await _write(writing, step, back, earlier)
    return Reverted(left={_LOST: [rem_id]} if _LOST in writing.steps.attempts[name].answer else {})


async def _plan(writing: Writing, name: str, change: Edit) -> Plan:
    client = writing.client
    note = await Original.read(client, change.rem_id)
    titles = note.new_references(change)
    if titles or change.expect is not None:
        await _foreseen(client, note, change)  # So an edit that is refused leaves no stub.
    ids = {title: await named_notes.referred_to(writing, title) for title in titles}
    return await note.plan(client, change, ids, writing.cloze_ids(name))


async def _rest_of(writing: Writing, earlier: Attempt | None) -> Plan | None:
    """The plan of a cut edit, which holds unless someone has changed the same fields since."""
    if earlier is None or not earlier.in_doubt:
        return None
    await lineage.note(writing.client, earlier.target or "")
    made = Difference.all_in(earlier.undo or {})
    if not _is_midway(made, await fields.values(writing.client, [each.field for each in made])):
        return None
    outcome, tags = _recorded(earlier)
    return Plan(outcome, made, tags)


def _recorded(attempt: Attempt) -> tuple[Edited, list[str]]:
    details = attempt.details or {}
    return Edited(**details["outcome"]), details["tags"]


def _is_midway(made: Sequence[Difference], now: dict[Field, Any]) -> bool:
    return all(
        any(each.field.is_same(value, now[each.field]) for value in (each.was, each.becomes))
        for each in made
    )


async def _write(
    writing: Writing, step: Step, differences: Sequence[Difference], earlier: Attempt | None
) -> None:
    client, rem_id = writing.client, step.target or ""
    first = earlier if earlier and earlier.in_doubt else None
    # What the first sending found is what an undo must restore, where nothing newer is replaced.
    record = {each.field: each for each in Difference.all_in(first.undo or {})} if first else {}
    record |= {each.field: each for each in differences}
    cards = (first.details or {})["cards"] if first else await _cards(client, rem_id)
    guards = await _guards(client, differences)
    step = evolve(
        step,
        undo=(step.undo or {}) | {"fields": [each.to_json() for each in record.values()]},
        details=(step.details or {}) | {"cards": cards},
    )
    async with writing.step(step) as sending:
        settings = [each.field.setting(each.becomes) for each in differences]
        await content.bring_about(sending, settings, *guards)
        sending.answer = await _compared(client, cards, [*record.values()])


async def _guards(client: Client, differences: Sequence[Difference]) -> list[Call]:
    """Reads that stop the list if the user types in the note just then."""
    texts = [each for each in differences if each.field.name in ("text", "back")]
    answers = await client.run([each.field.read for each in texts])
    now = {t.field: t.field.value_in(answer) for t, answer in zip(texts, answers, strict=True)}
    if not _is_midway(texts, now):
        raise OutdatedError(Failure.REFUSED, "It was changed in RemNote just now. Read it again.")
    return [t.field.read.expecting(answer) for t, answer in zip(texts, answers, strict=True)]


async def _with_tags(
    writing: Writing, name: str, rem_id: str, outcome: Edited, tags: Sequence[str]
) -> Edited:
    if not tags:
        return outcome
    name = f"{name}, tags"
    (note,) = await items.items(writing.client, [await writing.client.record(rem_id)], Extra.TAGS)
    await setters.retag(writing, name, Retag(note, add_names=tuple(tags)), final=False)
    added = (writing.steps.attempts[name].undo or {})["added"]
    return evolve(outcome, changed=outcome.changed or bool(added))


async def _cards(client: Client, rem_id: str) -> Cards:
    return _counted(await client.one(on(rem_id, "getCards").picking("_id", "cardType", "history")))


def _counted(answer: Any) -> Cards:
    cards = filter(None, answer or ())
    return {card["_id"]: [card.get("cardType"), len(card.get("history") or ())] for card in cards}


def _dropped(cards: Cards, differences: Sequence[Difference]) -> Cards:
    """Those that the edit means to stop asking."""
    was, stays = set[str](), set[str]()
    for each in differences:
        if each.field.name in ("text", "back"):
            was.update(element.get("cId", "") for element in elements(each.was or []))
            stays.update(element.get("cId", "") for element in elements(each.becomes or []))
        if each.field.name == "direction":
            was.update({*"fb"} - {*_ASKED.get(each.becomes, "")})
        if each.field.name in ("back", "answer") and not each.becomes:
            was.update("fb")
    return {card_id: card for card_id, card in cards.items() if card[0] in was - stays}


async def _compared(client: Client, cards: Cards, differences: Sequence[Difference]) -> list[str]:
    """What there is to say of the cards. By its id, RemNote gives even one that is not asked."""
    if not cards:
        return []
    read = call("card.findMany", ids=[*cards]).picking("_id", "cardType", "history")
    now, dropped = _counted(await client.one(read)), _dropped(cards, differences)
    remarks = []
    for card_id, (_, reviews) in cards.items():
        if card_id in dropped:
            remarks += [_DROPPED] * bool(reviews)
        elif reviews > now.get(card_id, [None, 0])[1]:
            remarks.append(_LOST)
        elif card_id not in now:
            remarks.append(_RENEWED)
    return [*dict.fromkeys(remarks)]
