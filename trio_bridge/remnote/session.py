"""One call's state. Nothing in it outlives the call: the next connection may hold other notes."""

import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import nullcontext
from typing import Any, Protocol

from attrs import Factory, define, field

from trio_bridge.calls import Progress
from trio_bridge.remnote.abilities import Abilities
from trio_bridge.remnote.changes import Change, MakeToday, Move, Result
from trio_bridge.remnote.journal import turns
from trio_bridge.remnote.journal.step_sender import StepSender
from trio_bridge.remnote.journal.turns import Turns
from trio_bridge.remnote.models import Resolved
from trio_bridge.remnote.notebook import Notebook
from trio_bridge.remnote.titles import as_id
from trio_bridge.results import plain


class Warnings(list[str]):
    def add(self, warning: str) -> None:
        if warning not in self:
            self.append(warning)


class Writable(Protocol):
    """Where a confined window may write."""

    @property
    def name(self) -> str: ...

    async def among(self, rem_ids: Iterable[str]) -> set[str]:
        """Those that lie there. Cancelling leaves nothing behind."""

    async def check(self, change: Change[Any]) -> None:
        """Refuse a change that reaches outside. Cancelling leaves nothing behind."""


@define
class Session:
    notebook: Notebook
    connection_id: str
    progress: Progress
    started: float  # When the call began, by trio's clock.
    warnings: Warnings
    now: Callable[[], float] = time.time  # Wall time.
    resolved: dict[str, Resolved] = Factory(dict)
    # Hears of the id that a name means, before that note is read.
    on_resolved: Callable[[Resolved], Awaitable[None]] | None = None
    make_today: Callable[[], Awaitable[str]] | None = None  # Only a write has this.
    reads_within: str | None = None  # Names the notes that `notebook` is confined to, if it is.
    writable: Writable | None = None  # None is everywhere.

    @property
    def abilities(self) -> Abilities:
        return self.notebook.abilities

    def warn(self, warning: str) -> None:
        self.warnings.add(warning)

    async def check(self, change: Change[Any]) -> None:
        """Refuse a change that this window may not make. Cancelling leaves nothing behind."""
        if self.writable:
            await self.writable.check(change)

    def answer(self, result: object) -> Any:
        """Add what the call learned on its way. Text results say it in their own words."""
        if isinstance(result, str):
            return result
        extras = {"resolved": plain(tuple(self.resolved.values())), "warnings": self.warnings}
        answer = plain(result)
        for name, values in extras.items():
            if values:
                answer[name] = [*answer.get(name, ()), *values]
        return answer


@define
class Write:
    """One call of a write tool, while it holds its entry's lock."""

    session: Session
    steps: StepSender
    turns: Turns
    # Set by a job that answers before it has finished, so that a repeat goes on with it.
    unfinished: bool = False

    _given: set[str] = field(init=False, factory=set)
    _taken: set[str] = field(init=False, factory=set)

    def __attrs_post_init__(self) -> None:
        self.session.on_resolved = self._follow
        self.session.make_today = lambda: self.apply("daily document", MakeToday())

    async def take_turn(self, *notes: str) -> None:
        """Keep other writes from these notes until the call ends. Do it before reading them.

        A note may be given by name. This raises `StartOverError` if another call has one.
        Cancelling keeps the notes that were taken, until the call ends.
        """
        self._given.update(notes)
        notes = tuple(map(as_id, notes))
        if new := set(notes) - self._taken:
            await self.turns.take(turns.of_notes(new))
            self._taken |= new
            await self.steps.wait_for_others(new)

    async def _follow(self, resolved: Resolved) -> None:
        if resolved.given in self._given:
            await self.take_turn(resolved.rem_id)

    async def catch_up(self) -> None:
        """Before planning from the notes, make them show all that cut writes will ever do.

        Cancelling leaves the rest to a repeat.
        """
        for name, change in await self.session.notebook.catch_up(self.steps):
            await self.apply(name, change)

    async def apply(self, name: str, change: Change[Result], final: bool = False) -> Result:
        """Make a change once, however often the call is repeated. Every write passes here.

        A repeat knows the change by its `name`, which is unique in the call and never reworded.
        `final` says that the call has nothing more to change.

        Cancelling leaves the change in doubt once it is sent, until a late reply or a repeat.
        """
        await self.take_turn(*change.touches)
        await self.session.check(change)
        if change.in_daily_document:
            await self.turns.take([turns.TODAY])
        # Nothing waits while it holds this, so it is safe to wait for, and a job holds up nobody.
        async with (
            self.steps.locks.hold(turns.MOVES) if isinstance(change, Move) else nullcontext()
        ):
            return await self.session.notebook.apply(self.steps, name, change, final)
