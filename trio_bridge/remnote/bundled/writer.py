"""The writing half of the bundled plugin's `Notebook`.

Cancelling leaves nothing behind, unless a function says otherwise.
"""

from collections.abc import Awaitable, Callable
from typing import Any

from trio_bridge.remnote.bundled import (
    adding,
    editing,
    leftovers,
    lineage,
    moving,
    placing,
    recreating,
    replacing,
    restoring,
    setters,
    text_edits,
    trashing,
)
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.sending import Writing
from trio_bridge.remnote.changes import (
    AddChunk,
    AddLines,
    AddToToday,
    Change,
    ChangeAliases,
    CreateNote,
    Edit,
    MakeTag,
    MakeToday,
    Move,
    Recreate,
    ReplaceChildren,
    Result,
    Retag,
    Retitle,
    Revert,
    Reverted,
    SetDocumentStatus,
    SetProperty,
    Trash,
)
from trio_bridge.remnote.errors import NoteNotFoundError, OutdatedError
from trio_bridge.remnote.journal.rows import REPEAT_SECONDS
from trio_bridge.remnote.journal.step_sender import StepSender
from trio_bridge.remnote.journal.steps import HARMLESS, PLACING, Kind

_REVERTERS = {
    Kind.TITLE: text_edits.revert,
    Kind.PROPERTY: text_edits.revert,
    Kind.MOVE: moving.revert,
    Kind.EDIT: editing.revert,
    Kind.ALIASES: setters.revert_aliases,
    Kind.LINES: restoring.revert,
    Kind.NOTE: restoring.revert,
    Kind.NEW_TAG: restoring.revert,
    Kind.REPLACEMENT: restoring.revert,
    Kind.TRASH: restoring.revert,
}


def _revert(writing: Writing, name: str, change: Revert, final: bool) -> Awaitable[Reverted | None]:
    return _REVERTERS[change.attempt.kind](writing, name, change, final)


_APPLIERS: dict[type, Callable[[Writing, str, Any, bool], Awaitable[Any]]] = {
    CreateNote: adding.create_note,
    AddToToday: adding.add_to_today,
    MakeToday: adding.make_today,
    AddLines: adding.add_lines,
    AddChunk: adding.add_chunk,
    Recreate: recreating.recreate,
    ReplaceChildren: replacing.replace_children,
    Trash: trashing.trash,
    Edit: editing.edit,
    Retitle: text_edits.retitle,
    SetProperty: text_edits.set_property,
    Retag: setters.retag,
    ChangeAliases: setters.change_aliases,
    MakeTag: setters.make_tag,
    SetDocumentStatus: setters.set_document_status,
    Move: moving.move,
    Revert: _revert,
}
_PREVIEWERS: dict[type, Callable[[Client, Any], Awaitable[Any]]] = {
    Edit: editing.preview,
    Move: moving.preview,
    Recreate: recreating.preview,
    SetDocumentStatus: setters.preview_document_status,
}


class Writer:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._titled: dict[str, str] = {}
        self._has_swept = False

    async def preview(self, change: Change[Result]) -> Result:
        result: Result = await _PREVIEWERS[type(change)](self._client, change)
        return result

    async def apply(
        self, steps: StepSender, name: str, change: Change[Result], final: bool
    ) -> Result:
        """Cancelling stops RemNote's work at its next call, and leaves the step in doubt."""
        writing = Writing(self._client, steps, self._titled)
        if not self._has_swept:
            self._has_swept = True
            await leftovers.sweep(writing)
        result: Result = await _APPLIERS[type(change)](writing, name, change, final)
        if writing.took_up:  # A creation of the earlier attempt may have landed since.
            await leftovers.sweep(writing)
        return result

    async def catch_up(self, steps: StepSender) -> list[tuple[str, Change[Any]]]:
        """Cancelling keeps the markers that were trashed."""
        doubtful = [each for each in steps.attempts.values() if each.plugin and each.in_doubt]
        chunk = await self._chunk_to_finish(steps) if any(map(adding.chunk_of, doubtful)) else None
        self._has_swept = True
        await leftovers.sweep(Writing(self._client, steps, self._titled), give_up=chunk is None)
        cut: list[tuple[str, Change[Any]]] = [chunk] if chunk else []
        for attempt in doubtful:
            if change := editing.cut_change(attempt) or trashing.cut_change(attempt):
                cut.append((attempt.name, change))
        return cut

    async def _chunk_to_finish(self, steps: StepSender) -> tuple[str, AddChunk] | None:
        """Only if no other write can have added the same lines, and their place is still there."""
        recent = await steps.journal.just_sent(REPEAT_SECONDS)
        last = [a for a in recent if a.kind in PLACING and a.state not in HARMLESS][-1:]
        for attempt in last:
            if (
                attempt.entry == steps.entry_id
                and attempt.in_doubt
                and (chunk := adding.chunk_of(attempt))
            ):
                parent = chunk.spot.parent
                try:
                    await lineage.note(self._client, parent)
                    placing.check_sibling(
                        chunk.spot, (await placing.children_of(self._client, [parent]))[parent].rows
                    )
                except (NoteNotFoundError, OutdatedError):
                    return None
                return attempt.name, chunk
        return None
