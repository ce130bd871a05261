"""Moves one note, or sets its document status or a property.

Cancelling leaves nothing behind, unless a function says otherwise.
"""

from typing import Any

from attrs import evolve, frozen

from trio_bridge.calls import refuse
from trio_bridge.link.outcomes import Cause
from trio_bridge.remnote.abilities import Ability, Feature
from trio_bridge.remnote.changes import Cell, Move, OldText, SetDocumentStatus, SetProperty, Spot
from trio_bridge.remnote.errors import RequestError
from trio_bridge.remnote.models import DocumentStatus, Item, Moved, PropertySet
from trio_bridge.remnote.notes import cell_checks, cells, names, old_text, sibling_order, tag_names
from trio_bridge.remnote.session import Session, Write
from trio_bridge.remnote.time_budget import OutOfTimeError
from trio_bridge.remnote.titles import as_id, same_title

_MAX_TABLE_CHILDREN = 250


@frozen(kw_only=True)
class WantedMove:
    note: str
    new_parent: str
    position: str
    sibling_id: str | None
    expected_parent_id: str | None
    ancestor_depth: int


async def _plan(session: Session, wanted: WantedMove) -> Move:
    session.abilities.require(Ability.MOVE)
    note = await names.note(session, wanted.note)
    parent = await names.note(session, wanted.new_parent)
    spot = Spot(parent.rem_id, wanted.position, wanted.sibling_id and as_id(wanted.sibling_id))
    siblings = None
    if old_parent := note.parent_rem_id:
        until = None if old_parent == spot.parent else note.rem_id
        siblings = await sibling_order.child_ids(session, old_parent, until)
    return evolve(
        sibling_order.plan_move(note.rem_id, old_parent, siblings, spot),
        expected_parent_id=wanted.expected_parent_id and as_id(wanted.expected_parent_id),
        ancestor_depth=wanted.ancestor_depth,
    )


def _warn_of_undo(session: Session, record: dict[str, Any]) -> None:
    if caveat := sibling_order.undo_caveat(session, record):
        session.warn(caveat)


async def preview_move(session: Session, wanted: WantedMove) -> Moved:
    move = await _plan(session, wanted)
    await session.check(move)
    _warn_of_undo(session, move.undo)
    return await session.notebook.preview(move)


async def move_note(write: Write, wanted: WantedMove) -> Moved:
    """Cancelling leaves the move in doubt once it is sent."""
    await write.take_turn(wanted.note, wanted.new_parent)
    move = await _plan(write.session, wanted)
    if write.steps.attempted("move") and move.old_parent_id == move.to.parent:
        move = evolve(move, expected_parent_id=None)  # Our own first sending has outdated it.
    result = await write.apply("move", move, final=True)
    first = write.steps.attempts["move"].undo or move.undo
    _warn_of_undo(write.session, first)
    if first["from"] == move.old_parent_id:
        return result
    # A second sending finds the note moved already, and takes the new parent for the old.
    return evolve(
        result,
        old_parent_rem_id=first["from"],
        old_parent_title=None,
        ancestors_before=(),
        ancestors_before_truncated=None,
    )


async def _plan_status(
    session: Session, given: str, is_document: bool, expected_type: str | None
) -> SetDocumentStatus:
    session.abilities.require(Ability.DOCUMENTS)
    note = await names.note(session, given)
    return SetDocumentStatus(note.rem_id, is_document, expected_type=expected_type)


async def preview_document_status(
    session: Session, given: str, is_document: bool, expected_type: str | None
) -> DocumentStatus:
    change = await _plan_status(session, given, is_document, expected_type)
    await session.check(change)
    return await session.notebook.preview(change)


async def set_document_status(
    write: Write, given: str, is_document: bool, expected_type: str | None
) -> DocumentStatus:
    """Make or unmake a document. Cancelling leaves the change in doubt once it is sent."""
    name = "document status"
    await write.take_turn(given)
    if write.steps.attempted(name):
        expected_type = None  # Our own first sending may have outdated it.
    change = await _plan_status(write.session, given, is_document, expected_type)
    before = await write.session.notebook.preview(change)
    change = evolve(change, was_document=before.old_is_document)
    result = await write.apply(name, change, final=True)
    was = (write.steps.attempts[name].undo or change.undo)["was"]
    if was == result.old_is_document:
        return result
    # A second sending finds the change made already, and says that nothing changed.
    changed = was != is_document
    return evolve(
        result, old_rem_type=None, old_is_document=was, changed=changed, would_change=changed
    )


async def set_property(
    write: Write, given: str, table: str, column: str, value: Cell
) -> PropertySet:
    """Set one cell of a table row. Cancelling leaves the change in doubt once it is sent."""
    session = write.session
    session.abilities.require(Ability.PROPERTIES)
    session.notebook.check_text(value.text or "")
    await write.take_turn(given)
    note = await names.note(session, given)
    table_id = (await tag_names.existing(session, table)).tag_rem_id or table
    columns = await session.notebook.children(table_id, _MAX_TABLE_CHILDREN)
    by_title = [found.rem_id for found in columns if found.title == column]
    by_title = by_title or [found.rem_id for found in columns if same_title(found.title, column)]
    if len(by_title) > 1:
        raise refuse(f"Several columns are named {column!r}. Give an id: {', '.join(by_title)}.")
    text = value.text or ""
    becomes = old_text.with_titles(text, await names.links(session, text))
    if value.rem_id is not None:
        target = await names.note(session, value.rem_id)
        value, becomes = evolve(value, rem_id=target.rem_id), f"[[{target.title}]]"
    change = SetProperty(note.rem_id, table_id, by_title[0] if by_title else as_id(column), value)
    # A first sending has kept the old value, as does a plugin that reverts its own steps.
    if not (write.steps.attempted("property") or session.abilities.offers(Feature.REVERT)):
        change = await _with_old_value(session, note, change, becomes)
    await cell_checks.warn_of_misfit(session, change, columns, becomes)
    return await write.apply("property", change, final=True)


async def _with_old_value(
    session: Session, note: Item, change: SetProperty, becomes: str
) -> SetProperty:
    try:
        row = await cells.of_row(session, note, change.table_id)
    except (RequestError, OutOfTimeError) as error:
        # A table that is too large to read can still be written to.
        if isinstance(error, RequestError) and error.cause not in (None, Cause.DEADLINE):
            raise
        session.warn("The cell's old value could not be read, so this cannot be undone.")
        return change
    old = OldText((row or {}).get(change.column_id, ""), becomes)
    return evolve(change, old=old, joins=row is None)
