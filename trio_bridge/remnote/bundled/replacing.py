"""Replaces a note's children, and takes that back. Both put notes in the trash, and delete none.

Cancelling leaves the step in doubt. The journal has all that a repeat or an undo needs by then.
"""

import hashlib
import itertools
import json
from collections.abc import Sequence

from attrs import evolve

from trio_bridge.remnote.bundled import adding, lineage, placing, trashing
from trio_bridge.remnote.bundled.calls import on
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.creation import Creation
from trio_bridge.remnote.bundled.markers import is_trash
from trio_bridge.remnote.bundled.new_lines import NewLines, parse
from trio_bridge.remnote.bundled.placing import Run
from trio_bridge.remnote.bundled.records import Record, ids_in
from trio_bridge.remnote.bundled.sending import Sending, Writing
from trio_bridge.remnote.bundled.trashing import Removal, Trashed
from trio_bridge.remnote.changes import Applied, ReplaceChildren, Revert, Reverted, Spot
from trio_bridge.remnote.journal.steps import Attempt, Kind, State, Step, reversal_of

_CHANGED = "It has been changed or moved since the replacement made it, so it was not trashed."
_NOT_IN_TRASH = "It has been deleted, or moved out of the trash, so it was not put back."
_MOVES_AT_ONCE = 200


async def replace_children(
    writing: Writing, name: str, change: ReplaceChildren, final: bool
) -> Applied:
    parent, earlier = change.parent.rem_id, await writing.earlier(name)
    if not (earlier and earlier.state is State.DONE and earlier.had_effect):
        answer = await adding.answer_kind(writing, parent)
        lines = NewLines(writing, name, parse(change.content), answer)
        creation = Creation(lines, Spot(parent), earlier)
        branches = await trashing.branches(writing.client, parent)
        old = {top: notes for top, notes in branches.items() if top not in creation.ids}
        removal = await Removal.plan(writing, parent, old, earlier)
        step = _step(name, parent, removal, change.reverses, final)
        async with writing.step(evolve(step, details=creation.details)) as sending:
            await creation.run(sending)
            await removal.run(sending)
            prints = await _fingerprints(writing.client, parent, creation.top_ids)
            sending.answer = adding.summary(lines, creation) | {"fingerprints": prints}
            sending.answer["trashed"] = removal.record.count
    attempt = writing.steps.attempts[name]
    trashed = attempt.answer["trashed"] if attempt.plugin else None
    return evolve(await adding.outcome(writing, attempt), trashed=trashed)


def _step(name: str, parent: str, removal: Removal, reverses: int | None, final: bool) -> Step:
    return Step(
        name=name,
        kind=Kind.REPLACEMENT,
        target=parent,
        final=final,
        undo={"trashed": True} | reversal_of(reverses),
        saved_copy=removal.record.to_json(),
    )


async def revert(writing: Writing, name: str, change: Revert, final: bool) -> Reverted | None:
    """Bring the old children back, and trash the new ones that are unchanged."""
    client, attempt = writing.client, change.attempt
    parent, earlier = attempt.target or "", await writing.earlier(name)
    if earlier and earlier.state is State.DONE:
        return Reverted(earlier.answer["restored"], earlier.answer["left"])
    old = Trashed.from_json(await writing.steps.journal.saved_copy(attempt))
    tops = await client.records(old.tops)
    holders = await client.records(note.parent for note in tops.values() if note.parent)
    trashes = {rem_id for rem_id, holder in holders.items() if is_trash(holder)}
    back = [i for i in old.tops if i in tops and tops[i].parent in (parent, *trashes)]
    left = {_NOT_IN_TRASH: [rem_id for rem_id in old.tops if rem_id not in back]}
    if old.tops and not back:  # Trashing the new lines too would leave the user with neither.
        return Reverted(0, left)
    new = await _unchanged(client, attempt)
    untouched = all(tops[i].parent == parent for i in back) and not (new or earlier)
    if attempt.in_doubt and untouched:
        return None
    left[_CHANGED] = await _others_in_use(writing, attempt, new)
    removal = await Removal.plan(writing, parent, new, earlier)
    async with writing.step(_step(name, parent, removal, attempt.id, final)) as sending:
        sending.rem_ids = tuple(back)
        # Practice first, since a cut here must not leave a card in its place that is never asked.
        practised = await client.records(old.practised)
        await trashing.set_practice(sending, [i for i in old.practised if i in practised], True)
        await _put_back(
            sending, parent, old.order, back, {i for i in back if tops[i].parent != parent}
        )
        await removal.run(sending)
        branches = await trashing.branches(client, parent)
        result = Reverted(
            sum(len(branches.get(i, ())) for i in back), {r: ids for r, ids in left.items() if ids}
        )
        prints = await _fingerprints(client, parent, back)
        sending.answer = {"restored": result.restored, "left": result.left, "fingerprints": prints}
    return result


async def _put_back(
    sending: Sending, parent: str, order: Sequence[str], back: Sequence[str], away: set[str]
) -> None:
    """Each goes behind the nearest of its old neighbours that is there."""
    there = (await placing.children_of(sending.client, [parent]))[parent].seen | set(back)
    previous = None
    for is_away, group in itertools.groupby((i for i in order if i in there), away.__contains__):
        ids = list(group)
        for start in range(0, len(ids), _MOVES_AT_ONCE):
            part = ids[start : start + _MOVES_AT_ONCE]
            if is_away:
                await placing.arrange(sending, [Run(Spot.after(parent, previous), part)])
                sending.check_time("some of the notes put back")
            previous = part[-1]


async def _unchanged(client: Client, attempt: Attempt) -> dict[str, list[Record]]:
    """The branches that an attempt put under its parent, and that are as it left them."""
    parent, made = attempt.target or "", set(attempt.rem_ids)
    branches = {i: b for i, b in (await trashing.branches(client, parent)).items() if i in made}
    if attempt.state is not State.DONE:  # It has no fingerprints.
        return {top: notes for top, notes in branches.items() if made >= {n.id for n in notes}}
    now = await _fingerprints(client, parent, [*branches])
    return {
        i: b for i, b in branches.items() if now.get(i) == attempt.answer["fingerprints"].get(i)
    }


async def _others_in_use(
    writing: Writing, attempt: Attempt, going: dict[str, list[Record]]
) -> list[str]:
    """The top lines of an attempt that stay, and are not in the trash."""
    tops = attempt.answer["fingerprints"] if attempt.state is State.DONE else attempt.rem_ids
    notes = await writing.client.records(rem_id for rem_id in tops if rem_id not in going)
    staying = [note for note in notes.values() if note.parent not in attempt.rem_ids]
    return [note.id for note in await lineage.in_use(writing.client, staying)]


async def _fingerprints(client: Client, parent: str, tops: Sequence[str]) -> dict[str, str]:
    """For each of these children, a digest of all under it: ids, places, text, tags and cells."""
    branches = await trashing.branches(client, parent, hidden=True)
    notes = [note for top in tops for note in branches.get(top, ())]
    answers = await client.run([on(note.id, "getTagRems").picking("_id") for note in notes])
    tags = {note.id: sorted(ids_in(answer)) for note, answer in zip(notes, answers, strict=True)}

    def digest(branch: Sequence[Record]) -> str:
        facts = {n.id: [n.parent, n.type, n.text, n.back, tags[n.id]] for n in branch}
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:16]

    return {top: digest(branches[top]) for top in tops if top in branches}
