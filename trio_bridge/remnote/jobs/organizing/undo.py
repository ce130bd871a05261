"""Takes back what a history entry changed, where that is unchanged since."""

import contextlib
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

import trio
from attrs import frozen

from trio_bridge.calls import CallError, refuse
from trio_bridge.remnote.abilities import Ability, Feature
from trio_bridge.remnote.changes import Retag, Revert, SetDocumentStatus
from trio_bridge.remnote.concurrency import each
from trio_bridge.remnote.errors import NoteNotFoundError
from trio_bridge.remnote.jobs.organizing import undo_moves, undo_plan, undo_replacement, undo_text
from trio_bridge.remnote.jobs.organizing.skipped_notes import (
    Group,
    NotesByReason,
    concerns_one_note,
)
from trio_bridge.remnote.jobs.organizing.undo_plan import Past
from trio_bridge.remnote.journal.locks import entry_name
from trio_bridge.remnote.journal.retention import KEEP_SECONDS
from trio_bridge.remnote.journal.steps import Attempt, Kind, State
from trio_bridge.remnote.models import Tag
from trio_bridge.remnote.notes import tag_names
from trio_bridge.remnote.notes.sibling_order import TOP_LEVEL
from trio_bridge.remnote.session import Write
from trio_bridge.remnote.time_budget import GO_ON, Meter, OutOfTimeError, check_time
from trio_bridge.remnote.titles import carried, lacked, searchable

_LEFT_ROOM = 36_000

_GONE = "The note no longer exists, or this is another knowledge base."
_UNDONE = "An earlier undo has taken it back."
_TAG_CHANGED = "A tag has been changed or deleted since, and that tag was left."
_STATUS_CHANGED = "Its document status has been changed since."
_UNANSWERED = (
    "The step was never answered. It does not show now, but may yet land: undo again then."
)
_IN_TRASH = (
    "The bundled plugin moved its old children to the trash document, and only that plugin can "
    "bring them back. Switch to it in RemNote, and undo again."
)
_NEWER = "A newer trio-bridge made this change. Upgrade this one to undo it."
_FAILED = "The step ended in an error, and its change does not show."
_DOES_NOT_SHOW = (
    undo_moves.ALREADY_BACK,
    undo_replacement.STILL_THERE,
    undo_text.TITLE_CHANGED,
    undo_text.CELL_CHANGED,
    _TAG_CHANGED,
    _STATUS_CHANGED,
)


@frozen(kw_only=True)
class UndoReport:
    """The counts are of notes, and cover every call of this undo."""

    undo_of: int
    moved: int
    tagged: int
    document_status: int
    retitled: int | None = None
    cells: int | None = None
    rebuilt: int | None = None
    left: tuple[Group, ...] = ()
    remaining: int | None = None
    next: str | None = None


async def undo(write: Write, entry: int) -> UndoReport:
    """Cancelling keeps what was already taken back, and a repeat takes back the rest."""
    found = await write.steps.journal.entry(entry)
    if found is None or entry == write.steps.entry_id:
        raise refuse(
            f"There is no entry {entry} to undo. remnote_history lists the entries, which are "
            f"kept for about {KEEP_SECONDS // 86400} days."
        )
    # The entry's own lock, so that it is not undone while it is running.
    await write.turns.take([entry_name(entry)])
    past = undo_plan.read_past(entry, await write.steps.journal.same_notes(entry))
    await write.take_turn(*past.notes)
    if not past.attempts:
        write.session.warn(f"Entry {entry} changed nothing, so there is nothing to undo.")
    job = _Job(write, past)
    made = (found.result or {}).get("createdTags")
    if made and not any(a.kind is Kind.NEW_TAG or a.plugin for a in past.attempts):
        # Some plugins make them itself, with no step of ours and no id.
        job.left.add(f"The plugin cannot delete the tags that it made: {', '.join(made)}.")
    try:
        await job.run()
    except OutOfTimeError:
        write.unfinished = True
        write.steps.facts["left"] = job.verdicts
        await write.steps.save_facts()
    return UndoReport(
        undo_of=entry,
        moved=len(job.undone[Kind.MOVE]),
        tagged=len(job.undone[Kind.TAGS]),
        document_status=len(job.undone[Kind.DOCUMENT]),
        retitled=len(job.undone[Kind.TITLE]) or None,
        cells=len(job.undone[Kind.PROPERTY]) or None,
        rebuilt=job.rebuilt or None,
        left=job.left.groups(_LEFT_ROOM),
        remaining=job.meter.total - job.meter.done or None,
        next=GO_ON if write.unfinished else None,
    )


class _Job:
    def __init__(self, write: Write, past: Past) -> None:
        self._write = write
        self._session = write.session
        self._past = past
        undone = [a for a in past.attempts if a.kind is Kind.MOVE and a.id in past.reversed_by]
        self._moves = undo_moves.MoveUndoer(write, undone)
        self._tags: dict[Tag, Tag | None] = {}
        self._by_name = trio.Lock()
        self.meter = Meter(write.session, len(past.attempts))
        self.left = NotesByReason()
        self.rebuilt = 0
        self.undone: dict[Kind, set[str | None]] = {kind: set() for kind in Kind}
        # Why steps were left, by attempt. Without these a slow job could never get past them.
        self.verdicts: dict[str, str] = dict(write.steps.facts.get("left", {}))

    async def run(self) -> None:
        """Cancelling keeps what was already taken back."""
        moves: list[Attempt] = []
        by_note: dict[str | None, list[Attempt]] = {}
        for attempt in self._past.attempts:
            is_move = attempt.kind is Kind.MOVE
            (moves if is_move else by_note.setdefault(attempt.target, [])).append(attempt)
        await self._take_back_moves(moves)
        await each(self._take_back_others, list(by_note.values()))

    async def _take_back_moves(self, moves: Sequence[Attempt]) -> None:
        # A note that was moved twice goes all the way back, or stays.
        staying = {a.target: TOP_LEVEL for a in moves if a.undo and a.undo["from"] is None}
        if self._session.abilities.offers(Feature.TOP_LEVEL):
            staying.clear()
        for attempt in moves:
            if not self._is_undone(attempt):
                if self._past.moved_by_others.get(attempt.target, 0) > attempt.id:
                    staying.setdefault(attempt.target, undo_moves.MOVED_SINCE)
                if reason := staying.get(attempt.target) or await self._take_back(attempt):
                    self._leave(attempt, reason)
                    await self._moves.leave(attempt)
                    # A move that never landed does not stand in the way of the one before it.
                    if not attempt.in_doubt:
                        staying[attempt.target] = reason
            await self.meter.advance("Undoing")
        if inexact := [n for n in self._moves.inexact if n in self.undone[Kind.MOVE]]:
            self.left.add(undo_moves.PUT_LAST, *inexact)

    async def _take_back_others(self, attempts: Sequence[Attempt]) -> None:
        for attempt in attempts:
            if not self._is_undone(attempt):
                known = self._why_irreversible(attempt) or self.verdicts.get(str(attempt.id))
                if reason := known or await self._take_back(attempt):
                    self.verdicts[str(attempt.id)] = reason
                    self._leave(attempt, reason)
            await self.meter.advance("Undoing")

    def _why_irreversible(self, attempt: Attempt) -> str | None:
        if attempt.kind is Kind.OTHER:
            return _NEWER
        if attempt.undo and attempt.kind in (Kind.TITLE, Kind.PROPERTY, Kind.REPLACEMENT):
            return None  # Their old text was kept.
        return self._session.abilities.why_irreversible(attempt)

    def _is_undone(self, attempt: Attempt) -> bool:
        """Whether an earlier call dealt with the step. If so, this accounts for it."""
        reversal = self._past.reversed_by.get(attempt.id)
        if reversal is None:
            return False
        if attempt.kind is Kind.REPLACEMENT:
            return (
                False  # More steps may follow the one that reverses it, or it may be needed anew.
            )
        if reversal.entry != self._write.steps.entry_id:
            self._leave(attempt, _UNDONE)
            return True
        if attempt.kind is Kind.PROPERTY:
            return False  # More steps may follow the one that reverses it.
        self.undone[attempt.kind].add(attempt.target)
        if _tag_count(reversal) < _tag_count(attempt):
            self._leave(attempt, _TAG_CHANGED)
        return True

    def _leave(self, attempt: Attempt, reason: str) -> None:
        if attempt.in_doubt and reason in _DOES_NOT_SHOW:
            reason = _UNANSWERED if attempt.state is State.UNKNOWN else _FAILED
        elif attempt.in_doubt and attempt.undo is None:
            reason = f"The step is in doubt, and may not have landed. {reason}"
        made = attempt.rem_ids if attempt.undo is None or attempt.kind is Kind.LINES else ()
        self.left.add(reason, *(made or filter(None, [attempt.target])))

    async def _take_back(self, attempt: Attempt) -> str | None:
        """Reverse one step, and give the reason if any of it is left."""
        check_time(self._session)
        name = f"undo {attempt.name} [{attempt.id}]"
        reversers: dict[Kind, Callable[[Attempt, str], Awaitable[str | None]]] = {
            Kind.MOVE: self._moves.take_back,
            Kind.TAGS: self._take_back_tags,
            Kind.DOCUMENT: self._take_back_status,
            Kind.TITLE: partial(undo_text.take_back_title, self._write),
            Kind.PROPERTY: partial(undo_text.take_back_cell, self._write),
            Kind.REPLACEMENT: self._take_back_replacement,
        }
        try:
            reason = await reversers[attempt.kind](attempt, name)
        except NoteNotFoundError:
            return _GONE
        except CallError as error:
            if not concerns_one_note(error):
                raise
            return error.message
        if reason is None:
            self.undone[attempt.kind].add(attempt.target)
        return reason

    async def _take_back_replacement(self, attempt: Attempt, name: str) -> str | None:
        reversal, steps = self._past.reversed_by.get(attempt.id), self._write.steps
        # A deletion that ran late can have emptied the note after an undo had rebuilt it.
        if reversal and reversal.entry != steps.entry_id and name not in steps.facts:
            is_empty = not await self._session.notebook.children(attempt.target or "", 1)
            if not (is_empty and reversal.kind is Kind.LINES):
                return _UNDONE
        if attempt.plugin:
            return await self._take_out_of_trash(attempt, name)
        rebuilder = undo_replacement.Rebuilder(
            self._write, attempt, name, self.left, self.meter, self._existing
        )
        try:
            return await rebuilder.run()
        finally:
            self.rebuilt += rebuilder.rebuilt

    async def _take_out_of_trash(self, attempt: Attempt, name: str) -> str | None:
        if not self._session.abilities.offers(Feature.TRASH):
            return _IN_TRASH
        await self._session.notebook.note(attempt.target or "")
        reverted = await self._write.apply(name, Revert(attempt))
        if reverted is None:
            return undo_replacement.STILL_THERE
        self.rebuilt += reverted.restored
        for reason, notes in reverted.left.items():
            self.left.add(reason, *notes)
        return None

    async def _take_back_status(self, attempt: Attempt, name: str) -> str | None:
        rem_id, record = attempt.target or "", attempt.undo or {}
        self._session.abilities.require(Ability.DOCUMENTS)
        change = SetDocumentStatus(rem_id, record["was"], record["is"], reverses=attempt.id)
        now = (await self._session.notebook.preview(change)).old_is_document
        if now != record["is"] and not self._write.steps.attempted(name):
            return _STATUS_CHANGED
        await self._write.apply(name, change)
        return None

    async def _take_back_tags(self, attempt: Attempt, name: str) -> str | None:
        self._session.abilities.require(Ability.VISIBLE_TAGS)
        note = await self._session.notebook.note(attempt.target or "")
        if self._write.steps.attempted(name):  # It may have landed, so the note is no guide.
            sent = self._write.steps.attempts[name]
            add, remove = _tags(sent, "added"), _tags(sent, "removed")
        else:
            add = lacked(note, _tags(attempt, "removed"))
            remove = carried(note, _tags(attempt, "added"))
        add = tuple([found for tag in add if (found := await self._existing(tag))])
        if not (add or remove):
            return _TAG_CHANGED
        # A plugin that takes names makes a missing tag, once for each request that is running.
        alone = add and not self._session.abilities.has(Ability.TAG_IDS)
        async with self._by_name if alone else contextlib.nullcontext():
            check_time(self._session)
            await self._write.apply(name, Retag(note, add, remove, reverses=attempt.id))
        if len(add) + len(remove) < _tag_count(attempt):
            self._leave(attempt, _TAG_CHANGED)
        return None

    async def _existing(self, tag: Tag) -> Tag | None:
        """The tag as this connection knows it: the plugin takes any id and says done."""
        if tag not in self._tags:
            try:
                self._tags[tag] = await self._look_up(tag)
            except NoteNotFoundError:
                self._tags[tag] = None
        return self._tags[tag]

    async def _look_up(self, tag: Tag) -> Tag | None:
        session, journal = self._session, self._write.steps.journal
        if tag.tag_rem_id:
            return await tag_names.existing(
                session, (await session.notebook.note(tag.tag_rem_id)).rem_id
            )
        if found := await session.notebook.find_tag(journal, tag.name):
            return Tag(tag_rem_id=found.rem_id, name=found.title)
        # Search misses short names and new notes, where the plugin's own look-up does not.
        hidden = not searchable(tag.name) or await journal.made_tags(tag.name)
        return tag if hidden and not session.abilities.has(Ability.TAG_IDS) else None


def _tags(attempt: Attempt, member: str) -> tuple[Tag, ...]:
    stored = (attempt.undo or {}).get(member, ())
    return tuple(Tag(tag_rem_id=tag.get("tagRemId"), name=tag["name"]) for tag in stored)


def _tag_count(attempt: Attempt) -> int:
    return len(_tags(attempt, "added") + _tags(attempt, "removed"))
