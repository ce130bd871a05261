"""Takes back what a history entry changed, where that is unchanged since.

Cancelling leaves nothing behind, unless a function says otherwise.
"""

import contextlib
from collections.abc import Awaitable, Callable, Collection, Sequence
from functools import partial

from trio_bridge.calls import CallError, refuse
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.changes import Revert, SetDocumentStatus
from trio_bridge.remnote.concurrency import each
from trio_bridge.remnote.errors import NoteNotFoundError, PausedError, TrashedNoteError
from trio_bridge.remnote.jobs.organizing import (
    undo_moves,
    undo_plan,
    undo_replacement,
    undo_tags,
    undo_text,
)
from trio_bridge.remnote.jobs.organizing.skipped_notes import concerns_one_note
from trio_bridge.remnote.jobs.organizing.undo_plan import ADDING, Past, subjects, uses_trash
from trio_bridge.remnote.jobs.organizing.undo_report import Tally, UndoReport
from trio_bridge.remnote.journal.entries import Journal
from trio_bridge.remnote.journal.locks import entry_name
from trio_bridge.remnote.journal.retention import KEEP_SECONDS
from trio_bridge.remnote.journal.rows import Entry
from trio_bridge.remnote.journal.steps import Attempt, Kind, State
from trio_bridge.remnote.notes import saved_copy
from trio_bridge.remnote.session import Session, Write
from trio_bridge.remnote.time_budget import GO_ON, Meter, check_time

_GONE = "The note no longer exists, or this is another knowledge base."
_IN_TRASH = "It is in the trash. Undo the write that put it there first."
_UNDONE = "An earlier undo has taken it back."
_NOT_OURS = (
    "This entry did not add, trash or change it, unless it went along with a note above it. "
    "If so, give that note."
)
_STATUS_CHANGED = "Its document status has been changed since."
_CHANGED = "It has been changed since."
_UNANSWERED = (
    "The step was never answered. It does not show now, but may yet land: undo again then."
)
_FAILED = "The step ended in an error, and its change does not show."
_DOES_NOT_SHOW = (
    undo_moves.ALREADY_BACK,
    undo_replacement.STILL_THERE,
    undo_text.TITLE_CHANGED,
    undo_text.CELL_CHANGED,
    undo_tags.TAG_CHANGED,
    _STATUS_CHANGED,
    _CHANGED,
)


async def preview(
    session: Session, journal: Journal, entry: int, only: Collection[str]
) -> UndoReport:
    """The most that `undo` would do. Only taking each step back shows if the next one can be."""
    found, tally = await _entry(journal, entry), Tally()
    past = undo_plan.read_past(entry, await journal.same_notes(entry))
    chosen = await _begin(session, found, past, only, tally)
    for attempt in past.attempts:
        if chosen and chosen.isdisjoint(subjects(attempt)):
            continue
        reason = undo_plan.why_irreversible(session.abilities, attempt)
        if not reason and attempt.id in past.reversed_by and not uses_trash(attempt):
            reason = _UNDONE
        if reason:
            tally.leave(attempt, reason)
        else:
            tally.foresee(attempt, _part_of(attempt, chosen))
    session.warn("These counts come from the history. The undo leaves what has changed since.")
    if any(map(_moves_branches, past.attempts)):
        session.warn("Each note that goes to or from the trash brings those under it, uncounted.")
    return tally.report(entry, dry_run=True)


async def undo(write: Write, entry: int, only: Collection[str] = ()) -> UndoReport:
    """With `only`, just what the entry did to these notes.

    Cancelling keeps what was already taken back, and a repeat takes back the rest.
    """
    steps, tally = write.steps, Tally()
    found = await _entry(steps.journal, entry, own=steps.entry_id)
    # The entry's own lock, so that it is not undone while it is running.
    await write.turns.take([entry_name(entry)])
    past = undo_plan.read_past(entry, await steps.journal.same_notes(entry))
    await write.take_turn(*past.notes)
    # A repeat may find that these notes have gone, and so not see what was under them.
    chosen = await _begin(write.session, found, past, steps.facts.get("chosen", only), tally)
    if chosen:
        steps.facts["chosen"] = sorted(chosen)
    await steps.journal.imports.unsettle(entry)
    job = _Job(write, past, chosen, tally)
    try:
        await job.run()
    except PausedError:
        write.unfinished = True
        steps.facts["left"] = job.verdicts
        await steps.save_facts()
    remaining = job.meter.total - job.meter.done or None
    return tally.report(entry, remaining=remaining, next=GO_ON if write.unfinished else None)


async def _entry(journal: Journal, entry: int, own: int | None = None) -> Entry:
    found = await journal.entry(entry)
    if found is None or entry == own:
        raise refuse(
            f"There is no entry {entry} to undo. remnote_history lists the entries, which are "
            f"kept for about {KEEP_SECONDS // 86400} days."
        )
    return found


async def _begin(
    session: Session, entry: Entry, past: Past, only: Collection[str], tally: Tally
) -> frozenset[str]:
    """Say what no step will. Gives `only`, with the notes that the entry added under those."""
    if not past.attempts:
        session.warn(f"Entry {entry.id} changed nothing, so there is nothing to undo.")
    made = (entry.result or {}).get("createdTags")
    if made and not only and not any(a.kind is Kind.NEW_TAG or a.plugin for a in past.attempts):
        # Some plugins make them itself, with no step of ours and no id.
        tally.left.add(f"The plugin cannot delete the tags that it made: {', '.join(made)}.")
    known = {rem_id for attempt in past.attempts for rem_id in subjects(attempt)}
    if unknown := [rem_id for rem_id in only if rem_id not in known]:
        tally.left.add(_NOT_OURS, *unknown)
    adding = (a for a in past.attempts if uses_trash(a) and a.kind is not Kind.TRASH)
    added, below = {rem_id for attempt in adding for rem_id in attempt.rem_ids}, set[str]()
    for rem_id in only:
        if rem_id in added and rem_id not in below:
            with contextlib.suppress(NoteNotFoundError):
                copy = await saved_copy.read_bare(session, await session.notebook.note(rem_id))
                below.update(note.rem_id for _, note in copy.notes)
    return frozenset(only) | (below & added)


def _moves_branches(attempt: Attempt) -> bool:
    record = attempt.undo or {}
    return bool(record.get("trashed") or record.get("restored"))


def _part_of(attempt: Attempt, chosen: frozenset[str]) -> frozenset[str] | None:
    """None for all of the step. A replacement goes by its parent too."""
    whole = not chosen or (attempt.kind is Kind.REPLACEMENT and attempt.target in chosen)
    return None if whole else chosen


class _Job:
    def __init__(self, write: Write, past: Past, chosen: frozenset[str], tally: Tally) -> None:
        self._write = write
        self._session = write.session
        self._past = past
        self._chosen = chosen
        self._tally = tally
        self._moves = undo_moves.MoveUndoer(write, past)
        self._tags = undo_tags.TagUndoer(write, self._leave)
        self._rows = undo_text.rows_of(write.session, past.attempts)
        self.meter = Meter(write.session, len(past.attempts))
        # Why steps were left, by attempt. Without these a slow job could never get past them.
        self.verdicts: dict[str, str] = dict(write.steps.facts.get("left", {}))

    async def run(self) -> None:
        """Newest first, so that each step meets the notes as it left them.

        The classic plugin's other steps concern one note each, so they go side by side.
        Cancelling keeps what was already taken back.
        """
        by_note: dict[str | None, list[Attempt]] = {}
        # A tag or a stub may be made midway through the step that uses it, so these go last.
        for attempt in sorted(self._past.attempts, key=lambda step: step.kind is Kind.NEW_TAG):
            if attempt.kind is Kind.MOVE:
                await self._consider_move(attempt)
            elif attempt.plugin:
                await self._consider([attempt])
            else:
                by_note.setdefault(attempt.target, []).append(attempt)
        if inexact := [n for n in self._moves.inexact if n in self._tally.undone[Kind.MOVE]]:
            self._tally.left.add(undo_moves.PUT_LAST, *inexact)
        await each(self._consider, list(by_note.values()))

    def _is_chosen(self, attempt: Attempt) -> bool:
        return not (self._chosen and self._chosen.isdisjoint(subjects(attempt)))

    async def _consider_move(self, attempt: Attempt) -> None:
        if not self._is_chosen(attempt):
            if attempt.id not in self._past.reversed_by:
                await self._moves.leave(attempt)
        elif not self._is_undone(attempt) and (
            reason := self._moves.must_stay(attempt) or await self._take_back(attempt)
        ):
            self._leave(attempt, reason)
            await self._moves.leave(attempt, reason)
        await self.meter.advance("Undoing")

    async def _consider(self, attempts: Sequence[Attempt]) -> None:
        for attempt in attempts:
            if self._is_chosen(attempt) and not self._is_undone(attempt):
                known = undo_plan.why_irreversible(self._session.abilities, attempt)
                known = known or self.verdicts.get(str(attempt.id))
                if reason := known or await self._take_back(attempt):
                    self.verdicts[str(attempt.id)] = reason
                    self._leave(attempt, reason)
            await self.meter.advance("Undoing")

    def _is_undone(self, attempt: Attempt) -> bool:
        """Whether an earlier call dealt with the step. If so, this accounts for it."""
        reversal = self._past.reversed_by.get(attempt.id)
        # An undo of these may have taken back only a part, or be needed anew.
        if reversal is None or attempt.kind is Kind.REPLACEMENT or uses_trash(attempt):
            return False
        if reversal.entry != self._write.steps.entry_id:
            self._leave(attempt, _UNDONE)
            return True
        if undo_text.may_be_in_table(self._write, attempt, reversal.name):
            return False
        self._tally.count(attempt)
        if undo_tags.tag_count(reversal) < undo_tags.tag_count(attempt):
            self._leave(attempt, undo_tags.TAG_CHANGED)
        return True

    def _leave(self, attempt: Attempt, reason: str) -> None:
        if attempt.in_doubt and reason in _DOES_NOT_SHOW:
            reason = _UNANSWERED if attempt.state is State.UNKNOWN else _FAILED
        elif attempt.in_doubt and attempt.undo is None:
            reason = f"The step is in doubt, and may not have landed. {reason}"
        self._tally.leave(attempt, reason)

    async def _take_back(self, attempt: Attempt) -> str | None:
        """Reverse one step, and give the reason if any of it is left."""
        name = f"undo {attempt.name} [{attempt.id}]"
        sent = self._write.steps.attempts.get(name)
        if not (sent and sent.state is State.DONE and uses_trash(attempt)):
            check_time(self._session)
        reversers: dict[Kind, Callable[[Attempt, str], Awaitable[str | None]]] = {
            Kind.MOVE: self._moves.take_back,
            Kind.TAGS: self._tags.take_back,
            Kind.DOCUMENT: self._take_back_status,
            Kind.TITLE: partial(undo_text.take_back_title, self._write),
            Kind.PROPERTY: partial(undo_text.take_back_cell, self._write, self._rows),
            Kind.REPLACEMENT: self._revert if attempt.plugin else self._rebuild,
            **dict.fromkeys([*ADDING, Kind.TRASH, Kind.EDIT, Kind.ALIASES], self._revert),
        }
        try:
            reason = await reversers[attempt.kind](attempt, name)
        except NoteNotFoundError as error:
            return _IN_TRASH if isinstance(error, TrashedNoteError) else _GONE
        except CallError as error:
            if self._needs_a_repeat(attempt, name) or not concerns_one_note(error):
                raise
            return error.message
        if reason is None:
            self._tally.count(attempt)
        return reason

    def _needs_a_repeat(self, attempt: Attempt, name: str) -> bool:
        """Whether the step may be half taken back, which a new undo would leave as the user's."""
        if not (attempt.plugin and self._write.steps.attempted(name)):
            return False
        in_parts = uses_trash(attempt) or attempt.kind in (Kind.EDIT, Kind.ALIASES)
        return in_parts or undo_text.may_be_in_table(self._write, attempt, name)

    async def _revert(self, attempt: Attempt, name: str) -> str | None:
        change = Revert(attempt, _part_of(attempt, self._chosen))
        if uses_trash(attempt):
            self._moves.forget(attempt.notes)
            change = await self._less_outside(change, name)
        reverted = await self._write.apply(name, change)
        if reverted is None:
            return _CHANGED
        self._tally.add(attempt, reverted)
        return None

    async def _less_outside(self, change: Revert, name: str) -> Revert:
        """In a confined window, a few notes that have left must not hold up the rest."""
        writable = self._session.writable
        if not (writable and (outside := change.going - await writable.among(change.going))):
            return change
        if not self._write.steps.attempted(name):  # Or else this very undo may have trashed them.
            reason = f"It is not in {writable.name}, where this window may write."
            self._tally.left.add(reason, *sorted(outside))
        return Revert(change.attempt, (change.only or change.attempt.notes) - outside)

    async def _rebuild(self, attempt: Attempt, name: str) -> str | None:
        reversal, steps = self._past.reversed_by.get(attempt.id), self._write.steps
        # A deletion that ran late can have emptied the note after an undo had rebuilt it.
        if reversal and reversal.entry != steps.entry_id and name not in steps.facts:
            is_empty = not await self._session.notebook.children(attempt.target or "", 1)
            if not (is_empty and reversal.kind is Kind.LINES):
                return _UNDONE
        rebuilder = undo_replacement.Rebuilder(
            self._write, attempt, name, self._tally.left, self.meter, self._tags.existing
        )
        try:
            return await rebuilder.run()
        finally:
            self._tally.rebuilt += rebuilder.rebuilt

    async def _take_back_status(self, attempt: Attempt, name: str) -> str | None:
        rem_id, record = attempt.target or "", attempt.undo or {}
        self._session.abilities.require(Ability.DOCUMENTS)
        change = SetDocumentStatus(rem_id, record["was"], record["is"], reverses=attempt.id)
        now = (await self._session.notebook.preview(change)).old_is_document
        if now != record["is"] and not self._write.steps.attempted(name):
            return _STATUS_CHANGED
        await self._write.apply(name, change)
        return None
