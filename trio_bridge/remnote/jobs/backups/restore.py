"""Adds the notes of a backup that are missing under a parent, and changes none that is there.

Cancelling leaves nothing behind, unless a function says otherwise.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

from attrs import astuple, evolve, frozen

from trio_bridge.remnote.abilities import Feature, require_bundled
from trio_bridge.remnote.changes import MakeTag, Recreate, Spot
from trio_bridge.remnote.errors import PausedError
from trio_bridge.remnote.jobs.backups import branches, matching, outside_links, reading
from trio_bridge.remnote.jobs.backups.branches import Branch
from trio_bridge.remnote.jobs.backups.matching import Match
from trio_bridge.remnote.jobs.backups.outside_links import Outside
from trio_bridge.remnote.jobs.backups.parts import Parts
from trio_bridge.remnote.models import Item
from trio_bridge.remnote.notes import names
from trio_bridge.remnote.saved_notes import Saved, SavedNote, words
from trio_bridge.remnote.session import Session, Write
from trio_bridge.remnote.time_budget import GO_ON, check_time
from trio_bridge.results import clip

_LISTED = 10
_NO_HISTORY = "Review history is not restored, as RemNote lets no plugin write it"


@frozen(kw_only=True)
class Restored:
    parent_rem_id: str
    format: str = "json"
    dry_run: bool | None = None
    added: int | None = None
    would_add: int | None = None
    already_there: int
    to_restore: tuple[str, ...] = ()  # The first few branches.
    created_tags: tuple[str, ...] = ()
    remaining: int | None = None
    next: str | None = None


@frozen
class _Plan:
    match: Match
    parents: dict[str, str | None]  # Of the notes that are there.
    missing: list[SavedNote]
    outside: Outside

    @classmethod
    async def make(
        cls, session: Session, root: Item, branch: Branch, made: Mapping[str, str]
    ) -> Self:
        """Refuses what could not be written, and warns of what will not come back."""
        there = await reading.read(session, root, whole=False)
        backup, match = branch.backup, await matching.match(branch, there, made)
        missing = [note for note in backup.notes if note.id not in match.ids]
        whole = Recreate(parent_id=root.rem_id, notes=tuple(missing), titles=backup.titles)
        await session.check(whole)
        await session.notebook.preview(whole)
        # What is said must hold for the whole restore, however many calls it takes.
        coming = [note for note in backup.notes if note.id in made or note.id not in match.ids]
        outside = await outside_links.find(session, backup, coming)
        for warning in _losses(backup, coming, outside, match.differing):
            session.warn(warning)
        return cls(match, {note.id: note.parent for note in there.notes}, missing, outside)


def _require(session: Session) -> None:
    require_bundled(
        session.abilities,
        Feature.BACKUPS,
        "write the rich text and card settings of a backup",
        "import a Markdown export",
    )


async def preview(session: Session, parent: str, backup: Saved) -> Restored:
    _require(session)
    root = await names.note(session, parent)
    plan = await _Plan.make(session, root, await branches.under(session, root, backup), {})
    if tags := sorted({*plan.outside.new_tags.values()}):
        session.warn(f"These tags would be made: {clip(', '.join(tags), 500)}.")
    missing = {note.id for note in plan.missing}
    tops = [note for note in plan.missing if note.parent not in missing][:_LISTED]
    return Restored(
        parent_rem_id=root.rem_id,
        dry_run=True,
        would_add=len(missing),
        already_there=len(plan.match.ids),
        to_restore=tuple(clip(words(note.text, backup.titles), 120) for note in tops),
    )


async def restore(write: Write, parent: str, backup: Saved, may_pause: bool = True) -> Restored:
    """Cancelling keeps the notes that were made, and a repeat makes the rest."""
    _require(write.session)
    await write.take_turn(parent)
    root = await names.note(write.session, parent)
    job = _Job(write, root, await branches.under(write.session, root, backup), may_pause)
    try:
        await job.run()
    except PausedError:
        write.unfinished = True
    return job.report()


class _Job:
    """Its facts in the journal are `made`, `tags`, and the `part` that it began last."""

    def __init__(self, write: Write, root: Item, branch: Branch, may_pause: bool) -> None:
        self._write = write
        self._facts = write.steps.facts
        self._root = root
        self._branch = branch
        self._backup = branch.backup
        self._may_pause = may_pause
        self._notes = {note.id: note for note in self._backup.notes}
        self._made: dict[str, str] = dict(self._facts.get("made", {}))

    async def run(self) -> None:
        write, root = self._write, self._root.rem_id
        worked = await self._finish_last_part()
        plan = await _Plan.make(write.session, self._root, self._branch, self._made)
        self._made = {old: new for old, new in self._made.items() if new in plan.parents}
        self._facts["there"] = len(plan.match.ids) - len(self._made)
        ids = plan.outside.ids | plan.match.ids
        parts = Parts(self._backup, root, ids, plan.parents)
        for notes in parts:
            if worked and self._may_pause:
                check_time(write.session)
            worked = True
            await self._make_tags(notes, plan.outside, ids)
            places = parts.places(notes)
            self._facts["made"] = {**self._made}
            self._facts["part"] = part = {
                "number": self._facts.get("part", {}).get("number", 0) + 1,
                "notes": [note.id for note in notes],
                "ids": {old: ids[old] for note in notes for old in note.links if old in ids},
                "places": {old: [*astuple(spot)] for old, spot in places.items()},
            }
            ids |= await self._make(part, places)
            for note in notes:
                plan.parents[ids[note.id]] = ids[note.parent] if note.parent else root

    async def _finish_last_part(self) -> bool:
        """A part that was cut goes on as it began, if its notes still have their homes."""
        if not (part := self._facts.get("part")):
            return False
        places = {old: Spot(*spot) for old, spot in part["places"].items()}
        attempt = self._write.steps.attempts.get(_name(part))
        if not (attempt and attempt.had_effect):
            return False
        if attempt.in_doubt:
            there = await reading.read(self._write.session, self._root, whole=False)
            parents = {note.id: note.parent for note in there.notes}
            if any(spot.parent not in parents for spot in places.values()):
                return False
            for old, spot in places.items():
                if spot.sibling and parents.get(spot.sibling) != spot.parent:
                    places[old] = Spot(spot.parent)
            await self._make(part, places)
            return True
        self._made |= zip(part["notes"], attempt.rem_ids, strict=True)
        return False

    async def _make_tags(
        self, notes: Sequence[SavedNote], outside: Outside, ids: dict[str, str]
    ) -> None:
        for old in sorted({old for note in notes for old in note.links} & {*outside.new_tags}):
            change = MakeTag(outside.new_tags.pop(old))
            tag, is_new = await self._write.apply(change.step_name, change)
            ids[old] = tag.tag_rem_id or ""
            if is_new:
                self._facts["tags"] = sorted({*self._facts.get("tags", ()), tag.name})

    async def _make(self, part: Mapping[str, Any], places: Mapping[str, Spot]) -> dict[str, str]:
        change = Recreate(
            parent_id=self._root.rem_id,
            notes=tuple(self._notes[old] for old in part["notes"]),
            titles=self._backup.titles,
            places=places,
            ids=part["ids"],
            may_pause=self._may_pause,
        )
        made = dict(zip(part["notes"], await self._write.apply(_name(part), change), strict=True))
        self._made |= made
        done, total = len(self._made), len(self._notes) - self._facts["there"]
        await self._write.session.progress(done, total, f"Restored {done:,} notes")
        return made

    def report(self) -> Restored:
        added, there = {*self._made.values()}, self._facts["there"]
        report = Restored(
            parent_rem_id=self._root.rem_id,
            added=len(added),
            already_there=there,
            created_tags=tuple(self._facts.get("tags", ())[:_LISTED]),
        )
        if not self._write.unfinished:
            return report
        if (last := self._write.steps.attempts.get(_name(self._facts["part"]))) and last.in_doubt:
            added.update(last.rem_ids)
        remaining = len(self._notes) - there - len(added)
        return evolve(report, added=len(added), remaining=remaining, next=GO_ON)


def _name(part: Mapping[str, Any]) -> str:
    return f"part {part['number']} of the backup"


def _losses(
    backup: Saved, notes: Sequence[SavedNote], outside: Outside, differing: Sequence[str]
) -> Iterator[str]:
    if notes:
        reviewed = sum(bool(card.get("history")) for note in notes for card in note.cards)
        count = f" Those that had reviews: {reviewed:,}." if reviewed else ""
        yield f"{_NO_HISTORY}. Restored cards start as new.{count}"
    known = {note.id for note in backup.notes} | outside.ids.keys() | outside.new_tags.keys()
    counts = {
        "References to notes that are not found here become text": sum(
            old not in known for note in notes for old in note.references
        ),
        "Cells are left out where their column is neither in the backup nor found here": sum(
            old not in known for note in notes for old in note.cells
        ),
        "Tags that have no title and are not found here are left out": sum(
            old not in known for note in notes for old in note.tags
        ),
        "No plugin can set a column's type, so set it in RemNote. Columns that become text": sum(
            note.column not in (None, "text") for note in notes
        ),
    }
    yield from (f"{loss}: {count:,}." for loss, count in counts.items() if count)
    if differing:
        yield (
            f"Notes that now differ from the backup are left as they are: "
            f"{len(differing):,}, such as {', '.join(differing[:_LISTED])}."
        )
    for unseen in backup.unseen[:_LISTED]:
        yield f"The backup says of itself: {clip(unseen, 600)}"
