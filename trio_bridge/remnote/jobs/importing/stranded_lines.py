"""Finds lines that only seem missing, since a write stopped before they were in their place."""

from collections import defaultdict
from collections.abc import Iterable

from trio_bridge.calls import Failure
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.changes import Move, Spot
from trio_bridge.remnote.jobs.importing.plan import Addition, Comparison, Plan
from trio_bridge.remnote.journal.steps import InDoubtError
from trio_bridge.remnote.models import Stranded
from trio_bridge.remnote.note_lines import key_of_note
from trio_bridge.remnote.session import Write


async def warn(comparison: Comparison, plan: Plan) -> None:
    """For a preview. Cancelling leaves nothing behind."""
    for stranded, _ in await _find(comparison, plan):
        comparison.session.warn(stranded.advice)


async def rescue(write: Write, comparison: Comparison, plan: Plan) -> bool:
    """Move them to their places, and say if there were any. Cancelling keeps those moved."""
    found = await _find(comparison, plan)
    for stranded, additions in found:
        if not write.session.abilities.has(Ability.MOVE):
            raise InDoubtError(Failure.REFUSED, f"{stranded.advice} Then repeat this call.")
        holder = stranded.holder
        for move in _moves(comparison, stranded, additions):
            # A name that no earlier run has used, for what is stranded now must move now.
            await write.apply(f"stranded line {len(write.steps.attempts) + 1}", move)
        comparison.children.pop(additions[0].parent.rem_id)
        write.session.warn(
            f"An earlier write had left lines in the plugin's temporary note {holder.title!r} "
            f"({holder.rem_id}), and they were moved to their places. Delete that note in RemNote."
        )
    return bool(found)


async def _find(comparison: Comparison, plan: Plan) -> list[tuple[Stranded, list[Addition]]]:
    by_parent: dict[str, list[Addition]] = defaultdict(list)
    for addition in plan.additions:
        by_parent[addition.parent.rem_id].append(addition)
    ours = {note.rem_id for note in (*plan.there.values(), *plan.conflicts.values())}
    found = []
    for parent_id, additions in by_parent.items():
        others = [note for note in comparison.children[parent_id] if note.rem_id not in ours]
        keys = {comparison.texts[line].key for addition in additions for line in addition.lines}
        if stranded := await comparison.session.notebook.stranded_among(parent_id, others, keys):
            found.append((stranded, additions))
    return found


def _moves(comparison: Comparison, stranded: Stranded, additions: list[Addition]) -> Iterable[Move]:
    waiting = defaultdict(list)
    for note in reversed(stranded.lines):
        waiting[key_of_note(note)].append(note.rem_id)
    holder = stranded.holder.rem_id
    for addition in additions:
        parent, before = addition.parent.rem_id, addition.before
        spot = Spot(parent, "before", before.rem_id) if before else Spot(parent)
        for line in addition.lines:
            if ids := waiting[comparison.texts[line].key]:
                yield Move(
                    rem_id=ids.pop(), to=spot, old_parent_id=holder, expected_parent_id=holder
                )
