"""Takes back a step that added or trashed notes: what it trashed comes back, and the rest goes.

Cancelling leaves the step in doubt. The journal has all that a repeat needs by then.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence

from attrs import asdict, evolve

from trio_bridge.remnote.bundled import (
    fingerprints,
    leftovers,
    lineage,
    placing,
    trashing,
    untouched,
)
from trio_bridge.remnote.bundled.calls import on
from trio_bridge.remnote.bundled.markers import is_marker, is_trash
from trio_bridge.remnote.bundled.placing import Run
from trio_bridge.remnote.bundled.records import Record
from trio_bridge.remnote.bundled.sending import Sending, Writing, not_kept
from trio_bridge.remnote.bundled.trashing import Branches, Removal, Trashed
from trio_bridge.remnote.changes import Revert, Reverted, Spot
from trio_bridge.remnote.journal.steps import Attempt, Kind, State, reversal_of

_NOT_IN_TRASH = "It has been deleted, or moved out of the trash, so it was not put back."
_OVERTAKEN = "An undo has put it back already, or a later write has trashed it again."
_NO_HOME = "Its old parent has been trashed or deleted, so it was not put back."
_GONE = "It has been trashed or deleted already."
_STANDS_IN = "It was not trashed, since none of the notes that it replaced could be put back."
_MOVES_AT_ONCE = 200


async def revert(writing: Writing, name: str, change: Revert, final: bool) -> Reverted | None:
    attempt, earlier = change.attempt, await writing.earlier(name)
    if earlier and earlier.state is State.DONE:
        return Reverted(**earlier.answer)
    if attempt.in_doubt:
        await leftovers.sweep(writing, undoing=attempt.entry)
    plan = _Plan(writing, change, earlier, await Trashed.by(writing, attempt))
    coming = await plan.coming()
    going = {**await plan.made_and_untouched(), **await plan.restored_and_untouched()}
    if attempt.kind is Kind.REPLACEMENT and plan.is_lost and not coming:
        plan.left[_STANDS_IN], going = [*going], {}
    parents = {top: plan.old.parents[top] for top in coming}
    away = {top for top, branch in coming.items() if branch[0].parent != parents[top]}
    if attempt.in_doubt and not (away or going or earlier or plan.left):
        return None
    removal = await Removal.plan(writing, going, earlier)
    # Even a step with nothing to do is journalled, so that a repeat need not look again.
    step = removal.step(
        name, Kind.TRASH, attempt.target, final, restored=parents, **reversal_of(attempt.id)
    )
    prints = {top: fingerprints.of_branch(branch) for top, branch in coming.items()}
    returning = {note.id for branch in coming.values() for note in branch}
    left = {reason: ids for reason, ids in plan.left.items() if ids}
    result = Reverted(len(returning), removal.record.count, left)
    async with writing.step(evolve(step, details={"branches": prints})) as sending:
        sending.rem_ids = (*parents, *removal.record.parents)
        # Practice first, since a cut here must not leave a card in its place that is never asked.
        practised = [rem_id for rem_id in plan.old.practised if rem_id in returning]
        await trashing.set_practice(sending, practised, True)
        for parent in dict.fromkeys(parents[top] for top in parents if top in away):
            own = [top for top in parents if parents[top] == parent]
            if parent is None:
                await _to_top_level(sending, own)
            else:
                await _put_back(sending, parent, plan.old.orders[parent], own, away)
        await removal.run(sending)
        sending.answer = asdict(result)
    return result


class _Plan:
    """Finds what can be taken back, and notes in `left` why the rest cannot."""

    def __init__(
        self, writing: Writing, change: Revert, earlier: Attempt | None, old: Trashed
    ) -> None:
        self.old = old
        self.left: dict[str, list[str]] = defaultdict(list)
        self._writing = writing
        self._client = writing.client
        self._attempt = change.attempt
        self._only = change.only
        self._resuming = earlier is not None

    @property
    def is_lost(self) -> bool:
        """Whether some trashed note is beyond this undo."""
        return any(self.left.get(reason) for reason in (_NOT_IN_TRASH, _NO_HOME))

    async def coming(self) -> Branches:
        """With those that are under their old parent already, perhaps with practice still off."""
        wanted = self._chosen(self.old.parents)
        if not wanted:
            return {}
        tops, overtaken = await self._client.records(wanted), await self._overtaken()
        around = await self._client.records(
            filter(None, [*(note.parent for note in tops.values()), *self.old.parents.values()])
        )
        trashes = {rem_id for rem_id, note in around.items() if is_trash(note)}
        homes = {
            None,
            *(note.id for note in await lineage.in_use(self._client, [*around.values()])),
        }
        found = []
        for rem_id in wanted:
            note, home = tops.get(rem_id), self.old.parents[rem_id]
            if rem_id in overtaken:
                self.left[_OVERTAKEN].append(rem_id)
            elif note is None or note.parent not in (home, *trashes):
                self.left[_NOT_IN_TRASH].append(rem_id)
            elif home not in homes:
                self.left[_NO_HOME].append(rem_id)
            else:
                found.append(note)
        return await trashing.branches_of(self._client, found)

    async def made_and_untouched(self) -> Branches:
        notes = await self._in_use(self._chosen(untouched.made_by(self._attempt)))
        reasons = await untouched.staying(self._writing, self._attempt, notes)
        for rem_id, reason in reasons.items():
            self.left[reason].append(rem_id)
        return trashing.grouped([note for note in notes if note.id not in reasons])

    async def restored_and_untouched(self) -> Branches:
        parents = (self._attempt.undo or {}).get("restored", {})
        prints = (self._attempt.details or {}).get("branches", {})
        tops = await self._in_use(self._chosen(parents))
        going = {}
        for top, branch in (await trashing.branches_of(self._client, tops)).items():
            if (branch[0].parent, fingerprints.of_branch(branch)) == (parents[top], prints[top]):
                going[top] = branch
            else:
                self.left[untouched.CHANGED].append(top)
        return going

    def _chosen(self, ids: Iterable[str]) -> list[str]:
        return [rem_id for rem_id in ids if self._only is None or rem_id in self._only]

    async def _in_use(self, ids: Sequence[str]) -> list[Record]:
        found = await self._client.records(ids)
        notes = await lineage.in_use(self._client, [found[i] for i in ids if i in found])
        if not (self._resuming or self._attempt.in_doubt):
            there = {note.id for note in notes} | {i for i in found if is_marker(found[i])}
            self.left[_GONE] += [rem_id for rem_id in ids if rem_id not in there]
        return notes

    async def _overtaken(self) -> set[str]:
        """The notes that a later entry has dealt with, unless it only redid this step."""
        steps, found = self._writing.steps, set[str]()
        for later in await steps.journal.trash_moves_since(self._attempt):
            if later.entry != steps.entry_id and (record := later.undo or {}):
                found |= {*record.get("restored", ()), *record["trashed"]}
                found -= {*record["trashed"]} if "reverses" in record else set()
        return found


async def _to_top_level(sending: Sending, ids: Sequence[str]) -> None:
    await sending.run([on(rem_id, "setParent", parentId=None) for rem_id in ids])
    for note in (await sending.client.records(ids)).values():
        if note.parent is not None:
            raise not_kept(note.id, "parent")


async def _put_back(
    sending: Sending, parent: str, order: Sequence[str], back: Sequence[str], away: set[str]
) -> None:
    """Each goes behind the nearest of its old neighbours that is there."""
    there = (await placing.children_of(sending.client, [parent]))[parent].seen | set(back)
    previous, has_moved = None, False
    for is_away, group in itertools.groupby((i for i in order if i in there), away.__contains__):
        ids = list(group)
        for start in range(0, len(ids), _MOVES_AT_ONCE):
            part = ids[start : start + _MOVES_AT_ONCE]
            if is_away:
                if has_moved:
                    sending.check_time("some of the notes put back")
                await placing.arrange(sending, [Run(Spot.after(parent, previous), part)])
                has_moved = True
            previous = part[-1]
