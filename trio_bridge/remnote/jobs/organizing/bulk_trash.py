"""Trashes many notes, with one step for each parent.

Cancelling leaves nothing behind, unless a function says otherwise.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from attrs import Factory, define

from trio_bridge.calls import CallError
from trio_bridge.remnote.changes import Trash
from trio_bridge.remnote.jobs.organizing.skipped_notes import NotesByReason, concerns_one_note
from trio_bridge.remnote.journal.steps import State
from trio_bridge.remnote.notes import saved_copy
from trio_bridge.remnote.notes.sibling_order import Layout
from trio_bridge.remnote.session import Session, Write
from trio_bridge.remnote.time_budget import Meter, check_time

_MOVED = "Not trashed. It has been moved or deleted since this call began."

Plan = Sequence[tuple[str | None, dict[str, list[str]]]]
"""For each parent, its children that go, each with the named notes that go in its branch."""


@define
class BulkTrash:
    session: Session
    layout: Layout
    failures: NotesByReason
    meter: Meter
    trashed: set[str] = Factory(set)  # Of the named notes.
    count: int = 0  # At every level.

    async def plan(self, notes: Iterable[str]) -> Plan:
        """A note under another of these stays there, and goes with it."""
        named = dict.fromkeys(notes)
        plan: dict[str | None, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for rem_id in named:
            check_time(self.session)
            try:
                top = [above for above in await self.layout.lineage(rem_id) if above in named][-1]
            except CallError as error:
                self._fail(error, [rem_id])
            else:
                plan[self.layout.parents[top]][top].append(rem_id)
        return [*plan.items()]

    async def preview(self, plan: Plan, moved: Collection[str]) -> None:
        """`moved` are the notes that only the layout has in their new places."""
        tops: dict[str, list[str]] = {}
        for parent, family in plan:
            try:
                await self.session.check(Trash(tuple(family), parent))
            except CallError as error:
                self._fail(error, [rem_id for branch in family.values() for rem_id in branch])
            else:
                tops |= family
        parents = self.layout.parents
        for rem_id in [*tops, *moved] if tops else ():
            check_time(self.session)
            note = await self.session.notebook.note(rem_id)
            for _, below in (await saved_copy.read_bare(self.session, note)).notes:
                parents.setdefault(below.rem_id, below.parent_rem_id)
            self.trashed.update(tops.get(rem_id, ()))
            await self.meter.advance("Counting notes", len(tops.get(rem_id, ())))
        for rem_id in [*parents] if tops else ():
            self.count += not tops.keys().isdisjoint(await self.layout.lineage(rem_id))

    async def apply(self, write: Write, plan: Plan) -> None:
        """Cancelling keeps what is in the trash, and a repeat finishes the step in hand."""
        for parent, family in plan:
            name = f"trashing under {parent or 'the top level'}"
            named = [rem_id for branch in family.values() for rem_id in branch]
            sent = write.steps.attempts.get(name)
            if not (sent and sent.state is State.DONE):
                check_time(self.session)
            try:
                applied = await write.apply(name, Trash(tuple(family), parent))
            except CallError as error:
                # Notes that are in the trash, and perhaps still in practice, need a repeat.
                if write.steps.attempted(name):
                    raise
                self._fail(error, named)
            else:
                left = [rem_id for top in applied.left for rem_id in family[top]]
                self.failures.update({_MOVED: left} if left else {})
                self.trashed.update({*named} - {*left})
                self.count += applied.trashed or 0
            await self.meter.advance("Trashing notes", len(named))

    def _fail(self, error: CallError, notes: Sequence[str]) -> None:
        if not concerns_one_note(error):
            raise error
        self.failures.add(f"Not trashed. {error.message}", *notes)
