"""Moves notes to the trash document, and takes them out of practice.

Cancelling keeps what was done, and leaves the step in doubt. A note is moved first, so no card that
stays is switched off.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from attrs import Factory, asdict, frozen

from trio_bridge.calls import refuse
from trio_bridge.remnote.bundled import content, family, lineage, named_notes, placing
from trio_bridge.remnote.bundled.calls import on
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.markers import is_trash
from trio_bridge.remnote.bundled.records import Record
from trio_bridge.remnote.bundled.sending import Sending, Writing, not_kept
from trio_bridge.remnote.changes import Applied, Trash
from trio_bridge.remnote.concurrency import each
from trio_bridge.remnote.journal.steps import Attempt, Kind, State, Step

_NOTES_AT_ONCE = 100

Branches = Mapping[str, Sequence[Record]]
"""By a note's id, that note and then all the notes under it."""


@frozen
class Trashed:
    """What it takes to bring notes back. This is part of the journal's format."""

    parents: dict[str, str | None] = Factory(dict)  # Of each note that is moved.
    # Those parents' children as they stood, portals too.
    orders: dict[str, list[str]] = Factory(dict)
    practised: Sequence[str] = ()  # The notes, at any level, whose practice was on.
    count: int = 0  # Of the notes that go, at any level.

    @classmethod
    async def by(cls, writing: Writing, attempt: Attempt | None) -> Self:
        if attempt is None or not attempt.plugin:
            return cls()
        return cls(**await writing.steps.journal.saved_copy(attempt) or {})


async def trash(writing: Writing, name: str, change: Trash, final: bool) -> Applied:
    client, earlier = writing.client, await writing.earlier(name)
    if not (earlier and earlier.state is State.DONE):
        found = (await client.records(change.rem_ids)).values()
        if any(map(is_trash, found)):
            raise refuse("That is the bridge's trash itself. To empty it, delete it in RemNote.")
        tops = await lineage.in_use(client, [n for n in found if n.parent == change.parent_id])
        removal = await Removal.plan(writing, await branches_of(client, tops), earlier)
        step = removal.step(name, Kind.TRASH, change.parent_id, final)
        async with writing.step(step) as sending:
            sending.rem_ids = tuple(removal.record.parents)
            await removal.run(sending)
            sending.answer = removal.record.count
    attempt = writing.steps.attempts[name]
    gone = set(attempt.rem_ids)
    return Applied(trashed=attempt.answer, left=tuple(i for i in change.rem_ids if i not in gone))


def cut_change(attempt: Attempt) -> Trash | None:
    """The change that finishes this step. An undo finishes its own."""
    record = attempt.undo or {}
    if attempt.kind is not Kind.TRASH or "reverses" in record:
        return None
    return Trash(tuple(record["trashed"]), attempt.target)


async def branches(client: Client, parent: str) -> Branches:
    """Those of all a note's children."""
    return grouped(await family.descendants(client, parent))


async def branches_of(client: Client, tops: Iterable[Record]) -> Branches:
    async def branch(top: Record) -> list[Record]:
        return [top, *await family.descendants(client, top.id)]

    return {notes[0].id: notes for notes in await each(branch, list(tops))}


def grouped(notes: Sequence[Record]) -> Branches:
    """A branch for each note whose parent is not among these."""
    ids, families = {note.id for note in notes}, defaultdict[str | None, list[Record]](list)
    for note in notes:
        families[note.parent].append(note)
    found = {top.id: [top] for top in notes if top.parent not in ids}
    for branch in found.values():
        for note in branch:  # The list grows as it is read.
            branch += families.pop(note.id, ())
    return found


@frozen
class Removal:
    """Some notes on their way to the trash."""

    record: Trashed
    _trash: str = ""
    _moving: Sequence[str] = ()
    _in_practice: Sequence[str] = ()

    @classmethod
    async def plan(cls, writing: Writing, going: Branches, earlier: Attempt | None) -> Self:
        """Only an `earlier` attempt knows how the notes were that it has already dealt with."""
        client, first = writing.client, await Trashed.by(writing, earlier)
        if not (going or first.parents):
            return cls(first)
        trash = await named_notes.trash(writing)
        moved = [n for n in (await client.records(first.parents)).values() if n.parent == trash]
        gone = await branches_of(client, moved)
        notes = [note.id for branch in (*gone.values(), *going.values()) for note in branch]
        practised = await client.which(notes, "getEnablePractice")
        in_practice = [rem_id for rem_id in notes if rem_id in practised]
        parents = {top: branch[0].parent for top, branch in going.items()}
        families = await placing.children_of(client, filter(None, parents.values()))
        orders = dict(first.orders)
        for parent, siblings in families.items():
            order = [rem_id for rem_id in siblings.rows if rem_id in siblings.seen]
            orders[parent] = _joined(orders.get(parent, order), [i for i in order if i in going])
        moving = _joined([i for order in orders.values() for i in order if i in going], [*going])
        record = Trashed(
            {top: first.parents[top] for top in gone} | parents,
            orders,
            _joined(first.practised, in_practice),
            len(notes),
        )
        return cls(record, trash, moving, in_practice)

    def step(self, name: str, kind: Kind, target: str | None, final: bool, **undo: Any) -> Step:
        return Step(
            name=name,
            kind=kind,
            target=target,
            final=final,
            undo={"trashed": self.record.parents} | undo,
            saved_copy=asdict(self.record),
        )

    async def run(self, sending: Sending) -> None:
        there = len(self.record.parents) - len(self._moving)
        for start in range(0, len(self._moving), _NOTES_AT_ONCE):
            if start:
                sending.check_time(f"{start:,} of {len(self._moving):,} notes trashed")
            part, calls = self._moving[start : start + _NOTES_AT_ONCE], []
            for index, rem_id in enumerate(part, there + start):
                if parent := self.record.parents[rem_id]:
                    calls.append(placing.still_under(rem_id, parent))
                calls.append(
                    on(rem_id, "setParent", parentId=self._trash, positionAmongstSiblings=index)
                )
            await sending.run(calls)
            for note in (await sending.client.records(part)).values():
                if note.parent != self._trash:
                    raise not_kept(note.id, "parent")
        await set_practice(sending, self._in_practice, False)


async def set_practice(sending: Sending, rem_ids: Sequence[str], wanted: bool) -> None:
    settings = [content.practice(rem_id, wanted) for rem_id in rem_ids]
    settings = await content.unmet(sending.client, settings) if wanted else settings
    for start in range(0, len(settings), _NOTES_AT_ONCE):
        if start:
            sending.check_time(f"the practice setting of {len(settings) - start:,} notes to go")
        await content.bring_about(sending, settings[start : start + _NOTES_AT_ONCE])


def _joined(first: Sequence[str], more: Sequence[str]) -> list[str]:
    return [*dict.fromkeys([*first, *more])]
