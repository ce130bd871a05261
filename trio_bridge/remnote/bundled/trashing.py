"""Moves notes to the trash document, and takes them out of practice.

Cancelling keeps what was done. A note is moved first, so no card that stays is switched off.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, Self

from attrs import asdict, frozen

from trio_bridge.remnote.bundled import content, family, named_notes, placing
from trio_bridge.remnote.bundled.calls import on
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.records import KEYS, Record, records
from trio_bridge.remnote.bundled.sending import Sending, Writing, not_kept
from trio_bridge.remnote.journal.steps import Attempt

_NOTES_AT_ONCE = 100


@frozen
class Trashed:
    """What it takes to bring children back. This is part of the journal's format."""

    order: Sequence[str] = ()  # All the children as they stood, portals too.
    tops: Sequence[str] = ()  # Those of them that go.
    practised: Sequence[str] = ()  # The notes, at any level, whose practice was on.
    count: int = 0  # Of the notes that go, at any level.

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any] | None) -> Self:
        return cls(**stored or {})


async def branches(client: Client, parent: str, hidden: bool = False) -> dict[str, list[Record]]:
    """Each child by its id, with all the notes under it. `hidden` adds what is no note."""
    if hidden:
        below = records(await client.bulk(on(parent, "getDescendants").picking(*KEYS)))
    else:
        below = await family.descendants(client, parent)
    families: dict[str | None, list[Record]] = defaultdict(list)
    for note in below:
        families[note.parent].append(note)
    found = {top.id: [top] for top in families.pop(parent, ())}
    for branch in found.values():
        for note in branch:  # The list grows as it is read.
            branch += families.pop(note.id, ())
    return found


@frozen
class Removal:
    """Some of a note's children, on their way to the trash."""

    record: Trashed
    _parent: str
    _trash: str
    _moving: Sequence[str]
    _in_practice: Sequence[str]

    @classmethod
    async def plan(
        cls,
        writing: Writing,
        parent: str,
        going: Mapping[str, list[Record]],
        earlier: Attempt | None,
    ) -> Self:
        """Only an `earlier` attempt knows how the notes were that it has already dealt with."""
        client, first = writing.client, Trashed()
        if earlier and earlier.plugin:
            first = Trashed.from_json(await writing.steps.journal.saved_copy(earlier))
        if not (going or first.tops):
            return cls(first, parent, "", (), ())
        trash = await named_notes.trash(writing)
        there = await branches(client, trash) if first.tops else {}
        gone = [there[top] for top in first.tops if top in there]
        notes = [note.id for branch in (*gone, *going.values()) for note in branch]
        practised = await client.which(notes, "getEnablePractice")
        in_practice = [rem_id for rem_id in notes if rem_id in practised]
        siblings = (await placing.children_of(client, [parent]))[parent]
        order = [rem_id for rem_id in siblings.rows if rem_id in siblings.seen]
        moving = [rem_id for rem_id in order if rem_id in going]
        record = Trashed(
            _joined(first.order or order, moving),
            _joined(first.tops, moving),
            _joined(first.practised, in_practice),
            len(notes),
        )
        return cls(record, parent, trash, moving, in_practice)

    async def run(self, sending: Sending) -> None:
        for start in range(0, len(self._moving), _NOTES_AT_ONCE):
            if start:
                sending.check_time(f"{start:,} of {len(self._moving):,} children trashed")
            part, calls = self._moving[start : start + _NOTES_AT_ONCE], []
            for index, rem_id in enumerate(part, len(self.record.tops) - len(self._moving) + start):
                calls.append(placing.still_under(rem_id, self._parent))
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
