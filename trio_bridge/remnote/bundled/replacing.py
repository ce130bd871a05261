"""Replaces a note's children. The old ones go to the trash, and none is deleted.

Cancelling leaves the step in doubt. The journal has all that a repeat or an undo needs by then.
"""

from attrs import evolve

from trio_bridge.remnote.bundled import adding, trashing
from trio_bridge.remnote.bundled.creation import Creation
from trio_bridge.remnote.bundled.new_lines import NewLines, parse
from trio_bridge.remnote.bundled.sending import Writing
from trio_bridge.remnote.bundled.trashing import Removal
from trio_bridge.remnote.changes import Applied, ReplaceChildren, Spot
from trio_bridge.remnote.journal.steps import Kind, State, reversal_of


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
        removal = await Removal.plan(writing, old, earlier)
        step = removal.step(name, Kind.REPLACEMENT, parent, final, **reversal_of(change.reverses))
        async with writing.step(evolve(step, details=creation.details)) as sending:
            await creation.run(sending)
            await removal.run(sending)
            sending.answer = adding.summary(lines, creation) | {"trashed": removal.record.count}
    attempt = writing.steps.attempts[name]
    trashed = attempt.answer["trashed"] if attempt.plugin else None
    return evolve(await adding.outcome(writing, attempt), trashed=trashed)
