"""Moves one note. Cancelling leaves a move in doubt once it is sent."""

from attrs import evolve

from trio_bridge.calls import Failure, refuse
from trio_bridge.remnote.bundled import lineage, placing, views
from trio_bridge.remnote.bundled.calls import on
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.placing import Run
from trio_bridge.remnote.bundled.records import Record
from trio_bridge.remnote.bundled.sending import Writing, not_kept
from trio_bridge.remnote.bundled.trash import check_not_trash
from trio_bridge.remnote.changes import Move, Revert, Reverted
from trio_bridge.remnote.errors import OutdatedError
from trio_bridge.remnote.journal.steps import Kind, Step, reversal_of
from trio_bridge.remnote.models import Ancestor, Extra, Moved


async def preview(client: Client, change: Move) -> Moved:
    note, parent = await _ends(client, change)
    await _check(client, change, note, parent)
    return await _describe(client, change, note, parent)


async def move(writing: Writing, name: str, change: Move, final: bool) -> Moved:
    client = writing.client
    note, parent = await _ends(client, change)
    result = await _describe(client, change, note, parent)
    if not writing.is_done(name):
        await _check(client, change, note, parent)
        undo = writing.first_record(name) or change.undo
        step = Step(name=name, kind=Kind.MOVE, target=note.id, final=final, undo=undo)
        async with writing.step(step) as sending:
            guards = [placing.still_under(note.id, note.parent)] if note.parent else []
            await placing.arrange(sending, [Run(change.to, [note.id])], guards)
    return evolve(result, dry_run=False)


async def revert(writing: Writing, name: str, change: Revert, final: bool) -> Reverted | None:
    """Take a note back to the top level, where notes have no order."""
    rem_id, parent = change.attempt.target or "", (change.attempt.undo or {})["to"]
    if not writing.is_done(name):
        order = [*(await placing.children_of(writing.client, [parent]))[parent].rows]
        at = order.index(rem_id) if rem_id in order else None
        place = None if at is None else [order[at - 1] if at else None, [*order, None][at + 1]]
        undo = {"from": parent, "to": None, "was": place, "is": None} | reversal_of(
            change.attempt.id
        )
        step = Step(
            name=name,
            kind=Kind.MOVE,
            target=rem_id,
            final=final,
            undo=writing.first_record(name) or undo,
        )
        async with writing.step(step) as sending:
            if place:
                await sending.run(
                    [placing.still_under(rem_id, parent), on(rem_id, "setParent", parentId=None)]
                )
            if (await writing.client.record(rem_id)).parent is not None:
                raise not_kept(rem_id, "parent")
    return Reverted()


async def _ends(client: Client, change: Move) -> tuple[Record, Record]:
    return await lineage.note(client, change.rem_id), await lineage.note(client, change.to.parent)


async def _check(client: Client, change: Move, note: Record, parent: Record) -> None:
    check_not_trash(parent)
    if change.expected_parent_id not in (None, note.parent):
        raise OutdatedError(
            Failure.REFUSED,
            f"Note {note.id} is under {note.parent or 'no note'}, and not under "
            f"{change.expected_parent_id} as expected. Read it again.",
        )
    above: Record | None = parent
    while above:
        if above.id == note.id:
            raise refuse("A note cannot go under itself or one of its own descendants.")
        above = await client.record(above.parent) if above.parent else None
    if change.to.sibling:
        rows = (await placing.children_of(client, [parent.id]))[parent.id].rows
        placing.check_sibling(change.to, rows.keys() - {note.id})


async def _describe(client: Client, change: Move, note: Record, parent: Record) -> Moved:
    depth = change.ancestor_depth or 0
    moved, new = await views.placed(
        client, [note, parent], Extra.DOCUMENT if depth else Extra.NONE, depth
    )
    after = (Ancestor(new.rem_id, new.title, new.rem_type), *new.ancestors)
    return Moved(
        rem_id=note.id,
        title=moved.title,
        dry_run=True,
        old_parent_rem_id=note.parent,
        old_parent_title=moved.parent_title,
        new_parent_rem_id=parent.id,
        new_parent_title=new.title,
        position=change.to.position,
        sibling_rem_id=change.to.sibling or None,
        ancestors_before=moved.ancestors,
        ancestors_before_truncated=moved.ancestors_truncated,
        ancestors_after=after[:depth],
        ancestors_after_truncated=0 < depth < len(after) or None,
    )
