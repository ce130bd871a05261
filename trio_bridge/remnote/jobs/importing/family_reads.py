"""Reads the children that an import compares with, over several calls if they are very many.

Cancelling leaves nothing behind.
"""

import math

import trio
from attrs import Factory, define

from trio_bridge.calls import CallError, Failure, refuse
from trio_bridge.remnote import time_budget
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.jobs.kept_work import KeptWork
from trio_bridge.remnote.models import Extra, Item
from trio_bridge.remnote.notebook import Walk
from trio_bridge.remnote.session import Session

# Fewer children than this are soon read again, which is safer than keeping them.
_WORTH_KEEPING = 500


@define
class _Reading:
    walk: Walk
    children: list[Item] = Factory(list)
    # When it was last paused: how many children the parent had, and how many had been read.
    width: int | None = None
    kept: int = 0


PausedReads = KeptWork[dict[str, _Reading]]


class FamilyReads:
    """With `paused` a client is waiting, so it stops in time. Without, it has no time limit.

    With `whole`, a note's children come with all that is under them, in document order.
    """

    def __init__(
        self, session: Session, root_id: str, paused: PausedReads | None, extras: Extra, whole: bool
    ) -> None:
        self.deadline = time_budget.stopping_time(session) if paused else math.inf
        self._session = session
        self._key = root_id, whole
        self._depth = None if whole else 1
        self._paused = paused
        self._extras = extras
        self._earlier = (paused and paused.take(session, self._key)) or {}
        self._readings: dict[str, _Reading] = {}

    async def children(self, parent: Item) -> list[Item]:
        """Raises `OutOfTimeError`, which the caller may answer with `pause`."""
        notebook = self._session.notebook
        if not parent.rem_id:
            self._session.abilities.require(Ability.CHILD_IDS, "give a flat list")
        reading = self._earlier.pop(parent.rem_id, None)
        if reading is None or reading.width != await self._width(parent.rem_id):
            reading = _Reading(notebook.walk(parent, self._depth, extras=self._extras))
        self._readings[parent.rem_id] = reading
        with trio.move_on_at(self.deadline):
            while not reading.walk.finished:
                reading.children += [child for _, child in await notebook.advance(reading.walk)]
        if not reading.walk.finished:
            raise time_budget.OutOfTimeError
        return reading.children

    def forget(self) -> None:
        """The notes may have changed, so nothing that an earlier call read is to be used."""
        self._earlier.clear()

    async def pause(self) -> CallError:
        """Keep the long readings for a repeat, and give the error that says how to go on."""
        pages = self._session.abilities.has(Ability.LIST_CHILDREN)
        long = {i: r for i, r in self._readings.items() if len(r.children) >= _WORTH_KEEPING}
        gained = any(len(reading.children) > reading.kept for reading in long.values())
        shell = "with `trio-bridge import`, which has no time limit"
        if not (self._paused and pages and gained):
            return refuse(
                "Time ran out while comparing this outline with the notes. Import it a heading at "
                f"a time, or {shell}."
            )
        for rem_id, reading in long.items():
            reading.width, reading.kept = await self._width(rem_id), len(reading.children)
        self._paused.keep(self._session, self._key, self._earlier | long)
        count = sum(len(reading.children) for reading in long.values())
        return CallError(
            Failure.NOT_SENT,
            f"Time ran out after reading {count:,} of the notes to compare with. Repeat this "
            f"exact call to go on from there, or import {shell}.",
        )

    async def _width(self, rem_id: str) -> int:
        return (await self._session.notebook.list_children(rem_id, 1, None)).total_children
