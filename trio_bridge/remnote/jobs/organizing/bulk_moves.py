"""Moves many notes so that they arrive in the order given.

Moves go one at a time, and each names the sibling that it follows. "Last" would be simpler, but a
move that is sent again, or runs late, would then jump behind those that came after it.
"""

from collections.abc import Sequence

from attrs import evolve, frozen

from trio_bridge.calls import CallError, refuse
from trio_bridge.remnote.changes import Move, Spot
from trio_bridge.remnote.errors import OutdatedError
from trio_bridge.remnote.jobs.organizing.skipped_notes import NotesByReason, concerns_one_note
from trio_bridge.remnote.journal.steps import State
from trio_bridge.remnote.notes.sibling_order import Layout, undo_caveat
from trio_bridge.remnote.session import Session, Write
from trio_bridge.remnote.time_budget import Meter, check_time


@frozen
class Batch:
    """The moves of one change. `number` counts from 1."""

    number: int
    parent: str
    notes: tuple[str, ...]

    def step_name(self, rem_id: str) -> str:
        return f"move {rem_id} (change {self.number})"


class BulkMoves:
    """Without a `write`, it only works out what would happen."""

    def __init__(
        self, session: Session, write: Write | None, layout: Layout, failures: NotesByReason
    ) -> None:
        self._session = session
        self._write = write
        self._layout = layout
        self._failures = failures
        self.moved: set[str] = set()
        self.caveats = NotesByReason()
        # The last change that takes a note to a parent, and the last that has moved it already.
        self._due: dict[tuple[str, str], int] = {}
        self._reached: dict[str, int] = {}

    async def run(self, batches: Sequence[Batch], meter: Meter) -> None:
        """Cancelling keeps the moves already made, and leaves at most one in doubt."""
        for batch in batches:
            for rem_id in batch.notes:
                self._due[batch.parent, rem_id] = batch.number
                self._recall(batch, rem_id)
        for batch in batches:
            arrived: list[str] = []
            for rem_id in batch.notes:
                try:
                    if self._reached.get(rem_id, 0) < batch.number:
                        await self._file(batch, rem_id, arrived)
                    arrived.append(rem_id)
                except CallError as error:
                    if not concerns_one_note(error):
                        raise
                    self._failures.add(f"Not moved. {error.message}", rem_id)
                await meter.advance("Moving notes")

    def _recall(self, batch: Batch, rem_id: str) -> None:
        """Take account of what an earlier call of this entry did."""
        attempt = self._write.steps.attempts.get(batch.step_name(rem_id)) if self._write else None
        if attempt and attempt.had_effect:
            done = attempt.state is State.DONE
            self._reached[rem_id] = batch.number if done else batch.number - 1
            if done:
                self._count(rem_id, undo_caveat(self._session, attempt.undo or {}))

    def _count(self, rem_id: str, caveat: str | None) -> None:
        self.moved.add(rem_id)
        if caveat:
            self.caveats.add(caveat, rem_id)

    async def _file(self, batch: Batch, rem_id: str, arrived: list[str]) -> None:
        in_doubt = bool(self._write and self._write.steps.attempted(batch.step_name(rem_id)))
        try:
            await self._move(batch, rem_id, arrived, in_doubt)
        except OutdatedError:
            self._layout.forget(rem_id, batch.parent)
            await self._move(batch, rem_id, arrived, in_doubt)

    async def _move(self, batch: Batch, rem_id: str, arrived: list[str], in_doubt: bool) -> None:
        check_time(self._session)
        await self._check_no_cycle(batch, rem_id)
        spot = self._next_spot(batch, await self._layout.children(batch.parent), arrived)
        move = await self._layout.plan(rem_id, spot)
        if move.new_place and move.new_place == move.old_place and not in_doubt:
            return
        check_time(self._session)
        record = move.undo
        if self._write:
            name = batch.step_name(rem_id)
            await send_move(self._write, name, move)
            record = self._write.steps.attempts[name].undo or record
        else:
            await self._session.check(move)
        self._layout.move(rem_id, spot)
        self._count(rem_id, undo_caveat(self._session, record))

    async def _check_no_cycle(self, batch: Batch, rem_id: str) -> None:
        # A later change may open the cycle, and a repeat must not then make this move after all.
        facts = self._write.steps.facts if self._write else {}
        fact = f"cycle in {batch.step_name(rem_id)}"
        if fact in facts or rem_id in await self._layout.lineage(batch.parent):
            facts[fact] = True
            raise refuse("A note cannot go under itself or one of its own descendants.")

    def _next_spot(self, batch: Batch, siblings: list[str] | None, arrived: list[str]) -> Spot:
        """Behind the batch's latest arrival, or else behind the last child that is to stay put."""
        if siblings is None:
            return Spot(batch.parent)
        for rem_id in reversed(arrived):
            if rem_id in siblings:
                return Spot.after(batch.parent, rem_id)
        staying = (
            rem_id
            for rem_id in reversed(siblings)
            if self._due.get((batch.parent, rem_id), 0) < batch.number
        )
        return Spot.after(batch.parent, next(staying, None))


async def send_move(write: Write, name: str, move: Move) -> None:
    """One move of a job. Cancelling leaves it in doubt once it is sent."""
    try:
        # The plugin then turns down a copy that runs late, or one whose plan has gone stale.
        await write.apply(name, evolve(move, expected_parent_id=move.old_parent_id))
    except CallError as error:
        attempt = write.steps.attempts.get(name)
        if not attempt or attempt.state is not State.FAILED or move.old_parent_id == move.to.parent:
            raise
        failure = error
    else:
        return
    # The error may have come after the move itself, and the next notes must know where this one is.
    if (await write.session.notebook.note(move.rem_id)).parent_rem_id != move.to.parent:
        raise failure
