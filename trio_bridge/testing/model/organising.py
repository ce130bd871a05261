"""`move_note` and `set_document_status`, the two writes that are dry runs unless told otherwise."""

import attrs

from . import describing
from .javascript import Thrown, present
from .note import Note
from .placing import Placement
from .request import RunningRequest, Steps

_CARD_WARNING = (
    "Document status is independent of concept/card status; existing card metadata is preserved."
)


def move_note(request: RunningRequest) -> Steps:
    payload = request.payload
    note_id, parent_id = payload.string("remId"), payload.string("newParentRemId")
    placement = Placement.read(payload, default="last")
    expected = payload.optional_string("expectedOldParentRemId")
    depth, dry_run = payload.ancestor_depth(), payload["dryRun"] is not False
    note, parent = request.note(note_id), request.note(parent_id, "New parent note")
    _check_move(request, note, parent, expected)
    index = placement.index(request, parent, moving=note)
    old_parent = request.base.find(note.parent)
    result = present(
        remId=note.id,
        title=describing.title(request, note),
        dryRun=dry_run,
        oldParentRemId=note.parent,
        oldParentTitle=describing.title(request, old_parent) if old_parent else None,
        newParentRemId=parent.id,
        newParentTitle=describing.title(request, parent),
        position=placement.position,
        siblingRemId=placement.sibling_id,
        **describing.lineage(request, "ancestorsBefore", old_parent, depth),
        **describing.lineage(request, "ancestorsAfter", parent, depth),
    )
    if not dry_run:
        request.base.move(note.id, parent.id, index)
    yield
    return result


def _check_move(request: RunningRequest, note: Note, parent: Note, expected: str | None) -> None:
    if parent is note:
        raise Thrown("Cannot move a note under itself")
    if request.base.is_within(parent.id, note.id):
        raise Thrown("Cannot move a note under one of its descendants")
    if expected is not None and expected != note.parent:
        raise Thrown(
            "Current parent does not match expectedOldParentRemId: "
            f"expected {expected}, got {note.parent or 'none'}"
        )


def set_document_status(request: RunningRequest) -> Steps:
    payload = request.payload
    note_id, wanted = payload.string("remId"), payload.boolean("isDocument")
    expected = payload.optional_string("expectedOldRemType")
    dry_run = payload["dryRun"] is not False
    note = request.note(note_id)
    old_type, direction = describing.rem_type(request, note), describing.card_direction(note)
    if expected and expected != old_type:
        raise Thrown(f"Expected old remType {expected}, but current remType is {old_type}")
    differs = note.document != wanted
    result = present(
        remId=note.id,
        title=describing.title(request, note),
        oldRemType=old_type,
        newRemType=describing.rem_type(request, attrs.evolve(note, document=wanted)),
        oldIsDocument=note.document,
        newIsDocument=wanted,
        requestedIsDocument=wanted,
        dryRun=dry_run,
        changed=differs and not dry_run,
        wouldChange=differs,
        sdkSupportsDocumentStatus=True,
        warnings=[_CARD_WARNING] if note.type == "concept" or direction else None,
        cardDirectionBefore=direction,
        cardDirectionAfter=direction,
    )
    if not dry_run:
        note.document = wanted
    yield
    return result
