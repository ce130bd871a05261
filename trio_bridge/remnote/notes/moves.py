"""Moves notes, and sets their document status and properties.

Twice equals once for each of these, so a repeat simply sends a step in doubt again.
"""

from typing import Any

from attrs import frozen

from trio_bridge.calls import refuse
from trio_bridge.remnote.classic import line_insertion
from trio_bridge.remnote.classic.dialects import Feature
from trio_bridge.remnote.journal.step_sender import Write
from trio_bridge.remnote.journal.steps import Kind, Step
from trio_bridge.remnote.notes import names, sibling_order, tag_names
from trio_bridge.remnote.notes.sibling_order import Spot
from trio_bridge.remnote.session import Session

_MAX_TABLE_CHILDREN = 250


@frozen(kw_only=True)
class Move:
    note: str
    new_parent: str
    position: str
    sibling_id: str | None
    expected_parent_id: str | None
    ancestor_depth: int


async def _plan(session: Session, move: Move) -> tuple[dict[str, Any], dict[str, Any]]:
    """A move's payload, and the record that an undo needs."""
    session.dialect.require(Feature.MOVE)
    note = await names.note(session, move.note)
    parent = await names.note(session, move.new_parent)
    spot = Spot(parent.rem_id, move.position, move.sibling_id)
    siblings = None
    if old_parent := note.parent_rem_id:
        until = None if old_parent == spot.parent else note.rem_id
        siblings = await sibling_order.child_ids(session, old_parent, until)
    payload = spot.payload(note.rem_id) | {"ancestorDepth": move.ancestor_depth}
    if move.expected_parent_id:
        payload["expectedOldParentRemId"] = move.expected_parent_id
    return payload, sibling_order.move_record(note.rem_id, old_parent, siblings, spot)


def _warn_of_undo(session: Session, record: dict[str, Any]) -> None:
    if caveat := sibling_order.undo_caveat(record):
        session.warn(caveat)


async def preview_move(session: Session, move: Move) -> Any:
    """What a move would do. Cancelling leaves nothing behind."""
    payload, record = await _plan(session, move)
    _warn_of_undo(session, record)
    return await session.ask("move_note", payload | {"dryRun": True})


async def move_note(write: Write, move: Move) -> Any:
    """Move a note. Cancelling leaves the move in doubt once it is sent."""
    payload, record = await _plan(write.session, move)
    if write.attempted("move") and record["from"] == record["to"]:
        payload.pop("expectedOldParentRemId", None)  # Our own first sending has outdated it.
    step = Step(
        name="move",
        kind=Kind.MOVE,
        request=("move_note", payload | {"dryRun": False}),
        target=payload["remId"],
        final=True,
        undo=record,
    )
    result = await write.step(step)
    first = write.attempts["move"].undo or record
    _warn_of_undo(write.session, first)
    if first["from"] == record["from"]:
        return result
    # A second sending finds the note moved already, and takes the new parent for the old.
    result = {k: v for k, v in result.items() if not k.startswith(("oldParent", "ancestorsBefore"))}
    return result | ({"oldParentRemId": first["from"]} if first["from"] else {})


async def preview_document_status(
    session: Session, given: str, is_document: bool, expected_type: str | None
) -> Any:
    """What a change of document status would do. Cancelling leaves nothing behind."""
    session.dialect.require(Feature.DOCUMENTS)
    payload = {
        "remId": (await names.note(session, given)).rem_id,
        "isDocument": is_document,
        "expectedOldRemType": expected_type,
        "dryRun": True,
    }
    return await session.ask("set_document_status", payload)


async def set_document_status(
    write: Write, given: str, is_document: bool, expected_type: str | None
) -> Any:
    """Make or unmake a document. Cancelling leaves the change in doubt once it is sent."""
    name = "document status"
    if write.attempted(name):
        expected_type = None  # Our own first sending may have outdated it.
    before = await preview_document_status(write.session, given, is_document, expected_type)
    record = {"was": before["oldIsDocument"], "is": is_document}
    result = await write.step(document_step(name, before["remId"], record, final=True))
    was = (write.attempts[name].undo or record)["was"]
    if was == result.get("oldIsDocument"):
        return result
    # A second sending finds the change made already, and says that nothing changed.
    result = {key: value for key, value in result.items() if key != "oldRemType"}
    changed = was != is_document
    return result | {"oldIsDocument": was, "changed": changed, "wouldChange": changed}


def document_step(name: str, rem_id: str, record: dict[str, Any], final: bool = False) -> Step:
    payload = {"remId": rem_id, "isDocument": record["is"], "dryRun": False}
    request = "set_document_status", payload
    return Step(
        name=name, kind=Kind.DOCUMENT, request=request, target=rem_id, final=final, undo=record
    )


async def set_property(
    write: Write, given: str, table: str, column: str, value: dict[str, str]
) -> Any:
    """Set one cell of a table row. Cancelling leaves the change in doubt once it is sent."""
    session = write.session
    session.dialect.require(Feature.PROPERTIES)
    line_insertion.check_text(session, value.get("text", ""))
    note = await names.note(session, given)
    tag = await tag_names.existing(session, table)
    columns = (
        await session.tree(tag.tag_rem_id or table, 1, _MAX_TABLE_CHILDREN)
    ).content_structured
    by_title = [found.rem_id for found in columns if found.title == column]
    if len(by_title) > 1:
        raise refuse(f"Several columns are named {column!r}. Give an id: {', '.join(by_title)}.")
    if "remId" in value:
        value = value | {"remId": (await names.note(session, value["remId"])).rem_id}
    payload = {
        "remId": note.rem_id,
        "tagRemId": tag.tag_rem_id,
        "propertyRemId": by_title[0] if by_title else column,
        "value": value,
    }
    request = "set_property", payload
    return await write.step(
        Step(name="property", kind=Kind.PROPERTY, request=request, target=note.rem_id, final=True)
    )
