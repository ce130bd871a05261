"""Changes the text of many notes in place, or previews that.

Cancelling leaves nothing behind, unless a function says otherwise.
"""

from collections.abc import Awaitable, Callable, Sequence

from attrs import frozen

from trio_bridge.calls import CallError, Failure, NotFoundError, UnsupportedError
from trio_bridge.remnote.abilities import Feature
from trio_bridge.remnote.changes import Edit, Edited
from trio_bridge.remnote.errors import OutdatedError
from trio_bridge.remnote.jobs.organizing.skipped_notes import (
    Group,
    NotesByReason,
    concerns_one_note,
)
from trio_bridge.remnote.notes import names
from trio_bridge.remnote.session import Session, Write
from trio_bridge.remnote.time_budget import GO_ON, Meter, OutOfTimeError, check_time
from trio_bridge.results import clip, size_of

MAX_EDITS = 500

# Shares of one result, in bytes.
_FAILURES_ROOM = 16_000
_REMARKS_ROOM = 3_000
_CHANGES_ROOM = 16_000
_MAX_LINE_BYTES = 1000

_STOPPED = "Not edited, since the edit before it cost a card its review history."


@frozen
class LineChange:
    rem_id: str
    was: str
    becomes: str


@frozen(kw_only=True)
class EditReport:
    """The counts are of notes, and cover every call of the entry."""

    dry_run: bool
    edited: int
    unchanged: int
    failed: int
    changes: tuple[LineChange, ...] = ()  # Only in a preview.
    more_changes: int | None = None
    failures: tuple[Group, ...] = ()
    remarks: tuple[Group, ...] = ()
    cannot_undo: tuple[Group, ...] = ()
    remaining: int | None = None
    next: str | None = None


async def preview(session: Session, edits: Sequence[Edit]) -> EditReport:
    """What `apply` would do."""
    job = _Job(session, edits)

    async def foresee(edit: Edit) -> Edited:
        await session.check(edit)
        return await session.notebook.preview(edit)

    try:
        await job.run(foresee)
    except OutOfTimeError:
        raise CallError(
            Failure.NOT_SENT,
            f"RemNote is too slow to preview this in one call: time ran out after "
            f"{job.meter.done} notes. Nothing was changed. Preview fewer notes.",
        ) from None
    if (await session.notebook.permissions()).accept_write_operations is False:
        session.warn("Every edit would fail: turn on write operations in the plugin's settings.")
    return job.report(dry_run=True)


async def apply(write: Write, edits: Sequence[Edit]) -> EditReport:
    """Cancelling keeps the edits already made, and a repeat makes the rest."""
    session, facts = write.session, write.steps.facts
    job = _Job(session, edits)
    # Without these a slow job could never get past the notes that need no step.
    job.unchanged.update(facts.get("unchanged", ()))
    job.failures.update(facts.get("failures", {}))
    await write.take_turn(*(edit.rem_id for edit in edits))

    def send(edit: Edit) -> Awaitable[Edited]:
        return write.apply(f"edit of {edit.rem_id}", edit, final=edit is edits[-1])

    try:
        if not session.abilities.offers(Feature.EDIT):
            await _check_possible(write, edits)
        await job.run(send, lambda edit: write.steps.attempted(f"edit of {edit.rem_id}"))
    except OutOfTimeError:
        write.unfinished = True
        facts.update(unchanged=sorted(job.unchanged), failures=job.failures.to_json())
        await write.steps.save_facts()
    return job.report(dry_run=False)


async def _check_possible(write: Write, edits: Sequence[Edit]) -> None:
    """Refuse the whole call, before any write, if the plugin cannot make some edit."""
    facts = write.steps.facts
    for edit in edits[facts.get("checked", 0) :]:
        check_time(write.session)
        try:
            await write.session.notebook.preview(edit)
        except CallError as error:
            _raise_if_fatal(error, edit)
        facts["checked"] = facts.get("checked", 0) + 1


def _raise_if_fatal(error: CallError, edit: Edit) -> None:
    if isinstance(error, UnsupportedError):
        raise UnsupportedError(error.failure, f"Note {edit.rem_id}: {error.message}") from error
    if not concerns_one_note(error):
        raise error


class _Job:
    def __init__(self, session: Session, edits: Sequence[Edit]) -> None:
        self._session = session
        self._edits = edits
        self._changes: list[LineChange] = []
        self._remarks = NotesByReason()
        self._lasting = NotesByReason()
        self.unchanged: set[str] = set()
        self.failures = NotesByReason()
        self.meter = Meter(session, len(edits))

    async def run(
        self,
        make: Callable[[Edit], Awaitable[Edited]],
        is_begun: Callable[[Edit], bool] = lambda _: False,
    ) -> None:
        """One at a time, so that a RemNote which loses history in an edit loses only one note's."""
        settled, must_stop = self.unchanged | self.failures.notes(), False
        for edit in self._edits:
            if edit.rem_id in settled:
                pass
            elif must_stop:
                self.failures.add(_STOPPED, edit.rem_id)
            else:
                check_time(self._session)
                try:
                    if not is_begun(edit):
                        await names.links(self._session, edit.text)
                    must_stop = self._count(edit, await make(edit)).lost_history
                except CallError as error:
                    _raise_if_fatal(error, edit)
                    # A half-made edit needs a repeat, unless the user's own change has stopped it.
                    if is_begun(edit) and not isinstance(error, OutdatedError | NotFoundError):
                        raise
                    self.failures.add(error.message, edit.rem_id)
            await self.meter.advance("Editing notes")

    def _count(self, edit: Edit, edited: Edited) -> Edited:
        if edited.changed:
            was, becomes = (clip(line, _MAX_LINE_BYTES) for line in (edited.was, edited.becomes))
            self._changes.append(LineChange(edit.rem_id, was, becomes))
        else:
            self.unchanged.add(edit.rem_id)
        for remark in edited.remarks:
            self._remarks.add(remark, edit.rem_id)
        if edited.lasting:
            self._lasting.add(edited.lasting, edit.rem_id)
        return edited

    def report(self, dry_run: bool) -> EditReport:
        shown, room = [], _CHANGES_ROOM
        for change in self._changes if dry_run else ():
            if (room := room - size_of(change)) < 0:
                break
            shown.append(change)
        remaining = self.meter.total - self.meter.done
        return EditReport(
            dry_run=dry_run,
            edited=len(self._changes),
            unchanged=len(self.unchanged),
            failed=len(self.failures.notes()),
            changes=tuple(shown),
            more_changes=(dry_run and len(self._changes) - len(shown)) or None,
            failures=self.failures.groups(_FAILURES_ROOM),
            remarks=self._remarks.groups(_REMARKS_ROOM),
            cannot_undo=self._lasting.groups(_REMARKS_ROOM),
            remaining=remaining or None,
            next=GO_ON if remaining else None,
        )
