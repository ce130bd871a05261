"""Moves, tags, untags and trashes many notes in one call, or previews that.

Cancelling leaves nothing behind, unless a function says otherwise.
"""

from collections.abc import Sequence
from typing import Any

from attrs import frozen

from trio_bridge.calls import CallError, Failure, refuse
from trio_bridge.remnote.abilities import Ability, Feature, require_bundled
from trio_bridge.remnote.concurrency import each
from trio_bridge.remnote.errors import PausedError, RequestError
from trio_bridge.remnote.jobs.organizing.bulk_moves import Batch, BulkMoves
from trio_bridge.remnote.jobs.organizing.bulk_tags import BulkTags
from trio_bridge.remnote.jobs.organizing.bulk_trash import BulkTrash, Plan
from trio_bridge.remnote.jobs.organizing.skipped_notes import (
    Group,
    NotesByReason,
    concerns_one_note,
)
from trio_bridge.remnote.journal.entries import Journal
from trio_bridge.remnote.models import Item
from trio_bridge.remnote.notes import names, remembered_names
from trio_bridge.remnote.notes.sibling_order import Layout
from trio_bridge.remnote.session import Session, Write
from trio_bridge.remnote.time_budget import GO_ON, Meter, OutOfTimeError, check_time
from trio_bridge.results import clip, size_of

# A note counts once for each change that names it.
MAX_NOTES = 1000
MAX_ADDED_TAGS = 50

# Shares of one result, in bytes.
_FAILURES_ROOM = 22_000
_CAVEATS_ROOM = 5_000
_NAMES_ROOM = 8_000


@frozen(kw_only=True)
class BulkChange:
    notes: tuple[str, ...]
    move_to: str | None
    add_tags: tuple[str, ...]
    remove_tags: tuple[str, ...]
    trash: bool = False


@frozen(kw_only=True)
class OrganizeReport:
    """The counts are of notes, and cover every call of the entry."""

    dry_run: bool
    moved: int
    tagged: int
    trashed: int | None = None
    trashed_below: int | None = None  # The other notes that go with those.
    unchanged: int | None = None  # Not known until the job has finished.
    failed: int
    new_tags: tuple[str, ...] = ()
    created_tags: tuple[str, ...] = ()
    failures: tuple[Group, ...] = ()
    cannot_undo: tuple[Group, ...] = ()
    unverified: bool | None = None
    remaining: int | None = None
    next: str | None = None


def check_size(changes: Sequence[BulkChange]) -> None:
    notes = sum(len(change.notes) for change in changes)
    added = len({name for change in changes for name in change.add_tags})
    for count, limit, things in [
        (notes, MAX_NOTES, "notes"),
        (added, MAX_ADDED_TAGS, "tags to add"),
    ]:
        if count > limit:
            raise refuse(
                f"These changes name {count} {things}, and one call takes {limit}. "
                "Split them into several calls."
            )


async def preview(
    session: Session, journal: Journal, changes: Sequence[BulkChange]
) -> OrganizeReport:
    """What `apply` would do."""
    job = _Job(session, None, changes)
    try:
        await job.survey()
        await job.tags.preview(journal)
        await job.moves.run(job.batches, job.meter)
        await job.trash.preview(await job.trash.plan(job.to_trash), job.moves.moved)
    except OutOfTimeError:
        raise CallError(
            Failure.NOT_SENT,
            f"RemNote is too slow to preview this in one call: time ran out at "
            f"{job.meter.done / job.meter.total:.0%}. Nothing was changed. Preview fewer notes.",
        ) from None
    if (await session.notebook.permissions()).accept_write_operations is False:
        session.warn("Every change would fail: turn on write operations in the plugin's settings.")
    return job.report(finished=True)


async def apply(write: Write, changes: Sequence[BulkChange]) -> OrganizeReport:
    """Make the changes. Cancelling keeps those already made, and a repeat makes the rest."""
    job = _Job(write.session, write, changes)
    job.ids.update(write.steps.facts.get("ids", {}))
    write.steps.facts["ids"] = job.ids
    try:
        # The notes that were tagged and moved may be in the trash by now, so that is not redone.
        if "trashing" not in write.steps.facts:
            await job.check_remembered()
            await write.take_turn(*job.names, *job.ids.values())
            await job.survey()
            await write.take_turn(*job.old_parents())
            await job.tags.apply(write)
            await job.moves.run(job.batches, job.meter)
            if job.to_trash:
                write.steps.facts["trashing"] = job.progress(await job.trash.plan(job.to_trash))
        if "trashing" in write.steps.facts:
            await job.trash.apply(write, job.resume(write.steps.facts["trashing"]))
    except PausedError:
        write.unfinished = True
        write.steps.facts["retagged"] = sorted(
            {*write.steps.facts.get("retagged", ()), *job.tags.finished}
        )
        await write.steps.save_facts()
    return job.report(finished=not write.unfinished)


class _Job:
    def __init__(
        self, session: Session, write: Write | None, changes: Sequence[BulkChange]
    ) -> None:
        if any(change.move_to for change in changes):
            session.abilities.require(Ability.MOVE, "leave out moveTo")
        if any(change.trash for change in changes):
            require_bundled(session.abilities, Feature.TRASH, "trash a note", "leave out trash")
        self._session = session
        self._changes = changes
        self._dry_run = write is None
        self._layout = Layout(session)
        self._failures = NotesByReason()
        self._read: dict[str, Item] = {}
        self._wishes: dict[str, dict[str, bool]] = {}
        self._missing: dict[str, str] = {}  # Why each name that led to no note did not.
        self._planned: set[str] = set()
        self._parents = [change.move_to for change in changes if change.move_to]
        self.names = list(dict.fromkeys(self._parents + [n for c in changes for n in c.notes]))
        self._work = sum(
            len(c.notes) * (bool(c.move_to) + bool(c.add_tags or c.remove_tags) + c.trash)
            for c in changes
        )
        self.ids: dict[str, str] = {}
        self.batches: list[Batch] = []
        self.to_trash: dict[str, None] = {}
        self.meter = Meter(session, len(self.names) + self._work)
        self.moves = BulkMoves(session, write, self._layout, self._failures)
        self.tags = BulkTags(session, self._wishes, self._read, self._failures, self.meter)
        self.trash = BulkTrash(session, self._layout, self._failures, self.meter)

    def progress(self, plan: Plan) -> dict[str, Any]:
        """As JSON, all that `resume` needs once only trashing is left."""
        return {
            "plan": plan,
            "notes": [sorted(ids) for ids in (self._planned, self.moves.moved, self.tags.tagged)],
            "new tags": self.tags.new_tags,
            "failures": self._failures.to_json(),
            "caveats": self.moves.caveats.to_json(),
            "done": self.meter.done,
        }

    def resume(self, progress: dict[str, Any]) -> Plan:
        self._planned, self.moves.moved, self.tags.tagged = map(set, progress["notes"])
        self.tags.new_tags, self.meter.done = progress["new tags"], progress["done"]
        self._failures.update(progress["failures"])
        self.moves.caveats.update(progress["caveats"])
        return [(parent, family) for parent, family in progress["plan"]]

    async def check_remembered(self) -> None:
        """A repeat trusts its ids. A few notes may have gone, but not a destination, nor all."""
        parents = {given: self.ids[given] for given in self._parents if given in self.ids}
        await remembered_names.check(self._session, parents)
        notes = [(given, rem_id) for given, rem_id in self.ids.items() if given not in parents]
        for _, rem_id in notes:
            if await remembered_names.exists(self._session, rem_id):
                return
        if notes:
            raise remembered_names.gone(*notes[0])

    def old_parents(self) -> set[str]:
        """Those that the survey has seen."""
        moving = (rem_id for batch in self.batches for rem_id in batch.notes)
        return set(filter(None, map(self._layout.parents.get, moving)))

    async def survey(self) -> None:
        """Find every note before any is changed, so that an ambiguous name writes nothing."""
        moving = {given for change in self._changes if change.move_to for given in change.notes}

        async def identify(given: str) -> None:
            if given not in self.ids:
                await self._identify(given, given in moving)
            await self.meter.advance("Finding notes")

        await each(identify, self.names)
        for number, change in enumerate(self._changes, 1):
            self._plan(number, change)
        left = (
            len(self._wishes) + len(self.to_trash) + sum(len(batch.notes) for batch in self.batches)
        )
        await self.meter.advance("Finding notes", self._work - left)

    async def _identify(self, given: str, moves: bool) -> None:
        if given in self._layout.parents:
            self.ids[given] = given
            return
        check_time(self._session)
        try:
            note = await names.note(self._session, given)
        except names.UnknownNameError as error:
            self._missing[given] = f"No note has this id, exact title or path.{error.candidates}"
            return
        except RequestError as error:
            if not concerns_one_note(error):
                raise
            self._missing[given] = error.message
            return
        self.ids[given] = note.rem_id
        self._read[note.rem_id] = note
        self._layout.parents[note.rem_id] = note.parent_rem_id
        if moves:  # The move needs this list anyway, and it spares us a read of each sibling.
            await self._layout.children(note.parent_rem_id)

    def _plan(self, number: int, change: BulkChange) -> None:
        for given in change.notes:
            if given in self._missing:
                self._failures.add(self._missing[given], given)
        notes = tuple(dict.fromkeys(self.ids[given] for given in change.notes if given in self.ids))
        if change.move_to in self._missing:
            reason = f"Change {number} was skipped, for its moveTo {clip(change.move_to, 200)!r}."
            self._failures.add(f"{reason} {self._missing[change.move_to]}", *notes)
            return
        self._planned.update(notes)
        self.to_trash |= dict.fromkeys(notes if change.trash else ())
        if change.move_to:
            self.batches.append(Batch(number, self.ids[change.move_to], notes))
        wishes = dict.fromkeys(change.add_tags, True) | dict.fromkeys(change.remove_tags, False)
        for rem_id in notes if wishes else ():
            self._wishes.setdefault(rem_id, {}).update(wishes)

    def report(self, finished: bool) -> OrganizeReport:
        tagged, new_tags = self.tags.tagged, tuple(self.tags.new_tags)
        failed, caveats = self._failures.notes(), self.moves.caveats
        unverified = bool(tagged) and not self._session.abilities.has(Ability.VISIBLE_TAGS)
        if unverified:
            caveats.add(f"{self._session.abilities.caveat(Ability.VISIBLE_TAGS)}.")
        if new_tags and not self._session.abilities.offers(Feature.TRASH):
            caveats.add("New tags stay, for the plugin cannot delete.")
        unchanged = self._planned - self.moves.moved - tagged - self.trash.trashed - failed
        self._shorten_echo()
        return OrganizeReport(
            dry_run=self._dry_run,
            moved=len(self.moves.moved),
            tagged=len(tagged),
            trashed=len(self.trash.trashed) or None,
            trashed_below=max(0, self.trash.count - len(self.trash.trashed)) or None,
            unchanged=len(unchanged) if finished else None,
            failed=len(failed),
            new_tags=new_tags if self._dry_run else (),
            created_tags=() if self._dry_run else new_tags,
            failures=self._failures.groups(_FAILURES_ROOM),
            cannot_undo=caveats.groups(_CAVEATS_ROOM),
            unverified=unverified or None,
            remaining=None if finished else min(self._work, self.meter.total - self.meter.done),
            next=None if finished else GO_ON,
        )

    def _shorten_echo(self) -> None:
        """Results echo the note that each name was taken to mean. Destinations come first."""
        resolved = self._session.resolved
        found = [resolved[given] for given in self.names if given in resolved]
        resolved.clear()
        room = _NAMES_ROOM
        for one in found:
            if (room := room - size_of(one)) < 0:
                self._session.warn(f"resolved shows {len(resolved)} of the {len(found)} names.")
                break
            resolved[one.given] = one
