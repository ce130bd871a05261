"""The changes for which twice equals once, so that a repeat simply sends a step in doubt again.

Cancelling leaves nothing behind, unless a function says otherwise.
"""

from typing import Any

from attrs import evolve

from trio_bridge.remnote.changes import Move, Retitle, SetDocumentStatus, SetProperty
from trio_bridge.remnote.classic import sent_text
from trio_bridge.remnote.classic.client import Client
from trio_bridge.remnote.classic.replies import convert, convert_done
from trio_bridge.remnote.journal.step_sender import StepSender
from trio_bridge.remnote.journal.steps import Kind, Step
from trio_bridge.remnote.models import DocumentStatus, Moved, PropertySet
from trio_bridge.results import plain

_UNSEEN = (
    "The plugin cannot show clozes or images. If the old {} had any, they are gone, and an undo "
    "brings back only its words."
)


async def retitle(
    client: Client, steps: StepSender, name: str, change: Retitle, final: bool
) -> None:
    """Cancelling leaves the change in doubt once it is sent."""
    title = _as_sent(client, change, change.title)
    request = "update_note", {"remId": change.rem_id, "title": title}
    step = Step(
        name=name,
        kind=Kind.TITLE,
        request=request,
        target=change.rem_id,
        final=final,
        undo=change.undo,
    )
    await steps.send(step)
    if change.old:
        client.warn(_UNSEEN.format("title"))


def _as_sent(client: Client, change: Retitle | SetProperty, text: str) -> str:
    """An undo brings back text as it was read."""
    return text if change.reverses else sent_text.inline(client.dialect, text)


def _move_payload(change: Move, dry_run: bool) -> dict[str, Any]:
    payload = {
        "remId": change.rem_id,
        "newParentRemId": change.to.parent,
        "position": change.to.position,
        "siblingRemId": change.to.sibling or None,
        "ancestorDepth": change.ancestor_depth,
        "expectedOldParentRemId": change.expected_parent_id or None,
        "dryRun": dry_run,
    }
    return {member: value for member, value in payload.items() if value is not None}


async def preview_move(client: Client, change: Move) -> Moved:
    return convert(await client.ask("move_note", _move_payload(change, dry_run=True)), Moved)


async def move(client: Client, steps: StepSender, name: str, change: Move, final: bool) -> Moved:
    """Cancelling leaves the move in doubt once it is sent."""
    step = Step(
        name=name,
        kind=Kind.MOVE,
        request=("move_note", _move_payload(change, dry_run=False)),
        target=change.rem_id,
        final=final,
        undo=change.undo,
    )
    return convert_done(await steps.send(step), Moved)


async def preview_document_status(client: Client, change: SetDocumentStatus) -> DocumentStatus:
    payload = {
        "remId": change.rem_id,
        "isDocument": change.is_document,
        "expectedOldRemType": change.expected_type,
        "dryRun": True,
    }
    return convert(await client.ask("set_document_status", payload), DocumentStatus)


async def set_document_status(
    client: Client, steps: StepSender, name: str, change: SetDocumentStatus, final: bool
) -> DocumentStatus:
    """Cancelling leaves the change in doubt once it is sent."""
    payload = {"remId": change.rem_id, "isDocument": change.is_document, "dryRun": False}
    step = Step(
        name=name,
        kind=Kind.DOCUMENT,
        request=("set_document_status", payload),
        target=change.rem_id,
        final=final,
        undo=change.undo,
    )
    return convert_done(await steps.send(step), DocumentStatus)


async def set_property(
    client: Client, steps: StepSender, name: str, change: SetProperty, final: bool
) -> PropertySet:
    """Cancelling leaves the change in doubt once it is sent."""
    text = change.value.text and _as_sent(client, change, change.value.text)
    payload = {
        "remId": change.rem_id,
        "tagRemId": change.table_id,
        "propertyRemId": change.column_id,
        "value": plain(evolve(change.value, text=text)),
    }
    step = Step(
        name=name,
        kind=Kind.PROPERTY,
        request=("set_property", payload),
        target=change.rem_id,
        final=final,
        undo=change.undo,
    )
    result = convert_done(await steps.send(step), PropertySet)
    if (steps.attempts[name].undo or {}).get("was"):
        client.warn(_UNSEEN.format("value"))
    return result
