"""Moves notes, and sets their document status and properties.

Twice equals once for each of these, so a repeat simply sends a step in doubt again.
"""

from typing import Any

from attrs import frozen

from trio_bridge.calls import refuse
from trio_bridge.remnote import lines, names, tags
from trio_bridge.remnote.dialects import Feature
from trio_bridge.remnote.models import Children, convert
from trio_bridge.remnote.session import Session
from trio_bridge.remnote.steps import Kind, Step
from trio_bridge.remnote.write import Write

# Among more siblings than this, an undo puts a note back last, not where it was.
MAX_REMEMBERED_SIBLINGS = 2000
_PAGE = 250


@frozen(kw_only=True)
class Move:
    note: str
    new_parent: str
    position: str
    sibling_id: str | None
    expected_parent_id: str | None
    ancestor_depth: int


async def child_ids(session: Session, parent_id: str) -> list[str]:
    """A note's first children, hidden rows included. Cancelling leaves nothing behind."""
    ids: list[str] = []
    cursor = None
    while len(ids) < MAX_REMEMBERED_SIBLINGS:
        payload = {"parentRemId": parent_id, "limit": _PAGE, "cursor": cursor}
        page = convert(await session.ask("list_children", payload), Children)
        ids += [child.rem_id for child in page.children]
        if (cursor := page.next_cursor) is None or not page.children:
            break
    return ids


async def _move_payload(session: Session, move: Move) -> dict[str, Any]:
    session.dialect.require(Feature.MOVE)
    note = await names.note(session, move.note)
    if note.parent_rem_id is None:
        session.warn("This move cannot be undone: the plugin cannot move a note to the top level.")
    payload = {
        "remId": note.rem_id,
        "newParentRemId": (await names.note(session, move.new_parent)).rem_id,
        "position": move.position,
        "siblingRemId": move.sibling_id,
        "expectedOldParentRemId": move.expected_parent_id,
        "ancestorDepth": move.ancestor_depth,
    }
    return {name: value for name, value in payload.items() if value}


async def preview_move(session: Session, move: Move) -> Any:
    """What a move would do. Cancelling leaves nothing behind."""
    return await session.ask("move_note", await _move_payload(session, move) | {"dryRun": True})


async def move_note(write: Write, move: Move) -> Any:
    """Move a note. Cancelling leaves the move in doubt once it is sent."""
    session = write.session
    payload = await _move_payload(session, move)
    rem_id, new_parent_id = payload["remId"], payload["newParentRemId"]
    old_parent_id = (await session.note(rem_id)).parent_rem_id
    if write.attempted("move") and old_parent_id == new_parent_id:
        payload.pop("expectedOldParentRemId", None)  # Our own first sending has outdated it.
    siblings = await child_ids(session, old_parent_id) if old_parent_id else []
    undo = move_undo(rem_id, old_parent_id, siblings, new_parent_id)
    request = "move_note", payload | {"dryRun": False}
    return await write.step(
        Step(name="move", kind=Kind.MOVE, request=request, target=rem_id, final=True, undo=undo)
    )


def move_undo(
    rem_id: str, old_parent_id: str | None, siblings: list[str], new_parent_id: str
) -> dict[str, Any]:
    """Where a note was: under which parent, at which index, and between which siblings."""
    undo: dict[str, Any] = {"from": old_parent_id, "to": new_parent_id}
    if rem_id in siblings:
        index = siblings.index(rem_id)
        undo |= {"index": index, "after": siblings[index - 1] if index else None}
        undo |= {"before": next(iter(siblings[index + 1 : index + 2]), None)}
    return undo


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
    payload = {"remId": before["remId"], "isDocument": is_document, "dryRun": False}
    step = Step(
        name=name,
        kind=Kind.DOCUMENT,
        request=("set_document_status", payload),
        target=before["remId"],
        final=True,
        undo={"was": before.get("oldIsDocument"), "is": is_document},
    )
    return await write.step(step)


async def set_property(
    write: Write, given: str, table: str, column: str, value: dict[str, str]
) -> Any:
    """Set one cell of a table row. Cancelling leaves the change in doubt once it is sent."""
    session = write.session
    session.dialect.require(Feature.PROPERTIES)
    lines.check_text(session, value.get("text", ""))
    note = await names.note(session, given)
    tag = await tags.existing(session, table)
    columns = (await session.tree(tag.tag_rem_id or table, 1, _PAGE)).content_structured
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
