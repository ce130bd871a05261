"""Draws the faults of a run: some alone, and some in the combinations that a narrow race needs."""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from attrs import evolve, frozen

from trio_bridge.testing import faults as f
from trio_bridge.testing.aim import Fault

# Around the deadline of 5 s, the two that a turn waits, and the heartbeat's patience.
_DELAYS = (0.2, 2, 4.9, 5, 5.1, 5.25, 6, 8, 10, 13, 21)
_DURATIONS = (0.5, 3, 7, 12, 28)
# A reply takes about this many ticks of the event loop to reach a caller in a guest.
_TICKS = 10

Timed = tuple[float, float, Fault]  # When it is injected, and for how long.


@frozen
class Target:
    """A job's start, and the action that a fault must be aimed at to strike it."""

    at: float
    action: str


class Striker:
    """`version` is the one that a fault may bring in the plugin's place."""

    def __init__(self, chance: random.Random, targets: Sequence[Target], version: str) -> None:
        self._chance = chance
        self._targets = targets
        self._makers = self._fault_makers(version)

    def draw(self) -> Iterator[Timed]:
        races = [self._photo_finish, self._photo_finish, self._last_words, self._silence]
        races += [self._no_room, self._line_of_waiters, self._silence]
        for _ in range(self._chance.randint(2, 4)):
            target = self._chance.choice(self._targets)
            strike = self._chance.choice(races) if self._chance.random() < 0.4 else self._any
            yield from strike(target.at - 0.01, target.action)

    def backlog(self) -> Iterator[Timed]:
        """With a small buffer, requests queue up. Then their callers go, or their time runs out."""
        at = self._chance.choice(self._targets).at - 0.01
        yield at, self._pick(3, 7, 9), f.StopReading(nth=self._pick(None, 2, 6))
        kind = self._pick(f.ClientCancels, f.ClientCancels, f.GuestDies, f.StdinEnds, f.OwnerDies)
        yield at + self._pick(0.6, 2, 5.2), 0.5, kind()

    def _pick(self, *choices: Any) -> Any:
        return self._chance.choice(choices)

    def _any(self, at: float, action: str) -> Iterator[Timed]:
        chance = self._chance
        style, nth = chance.random(), self._pick(1, 1, 1, 2)
        # Bugs hide where two faults meet, so several often strike one request.
        for _ in range(self._pick(1, 1, 2, 3) if style < 0.6 else 1):
            fault = chance.choice(self._makers)()
            if style < 0.6:
                fault = evolve(fault, action=action, nth=nth)
            elif style < 0.75:
                fault = evolve(fault, nth=chance.randint(1, 20))
            elif style < 0.9:
                fault = evolve(fault, probability=self._pick(0.05, 0.2, 0.5))
            if isinstance(fault, f.Oversized):  # One such reply shows all that many would.
                fault = evolve(fault, nth=fault.nth or 1, probability=None)
            yield at, self._pick(*_DURATIONS), fault

    def _photo_finish(self, at: float, action: str) -> Iterator[Timed]:
        """Callers go while their replies are on the way, each at another point of it."""
        for nth in range(1, 5):
            kind = self._pick(*[f.ClientCancels] * 5, f.StdinEnds, f.GuestDies, f.OwnerDies)
            yield at, 12, kind(ticks=self._chance.randint(1, _TICKS), action=action, nth=nth)

    def _last_words(self, at: float, action: str) -> Iterator[Timed]:
        """The plugin closes right behind a reply, while the bridge has more to send."""
        yield at, 7, f.CleanClose(after_reply=True, action=self._pick(action, None), nth=1)
        yield at, 7, f.CleanClose(after_reply=True, nth=self._chance.randint(4, 20))

    def _no_room(self, at: float, action: str) -> Iterator[Timed]:
        """The disk fills up once a write is on its way, so its reply cannot be recorded."""
        yield at, 12, f.DiskFull(action=action, nth=1)
        yield at, 12, f.ReplyLate(self._pick(0.2, 6), action=action, nth=1)

    def _silence(self, at: float, action: str) -> Iterator[Timed]:
        """Nothing but the bridge will ever end this socket."""
        silence = f.HalfOpen(self._pick(False, False, True), lasting=True)
        if self._pick(False, True):
            yield at, 7, evolve(silence, action=action, nth=1)
        else:  # After a heartbeat or two.
            yield self._pick(16, 26, 40, 60), 1, silence

    def _line_of_waiters(self, at: float, action: str) -> Iterator[Timed]:
        """A slow write keeps its locks, and the calls that wait for them go, or lose the plugin."""
        yield at, 5, f.ReplyLate(4, probability=0.5)
        ending = self._pick(f.ClientCancels(), f.ClientCancels(), f.GuestDies(), f.Reset())
        yield at + self._pick(1, 3), 0.5, ending

    def _fault_makers(self, version: str) -> list[Callable[[], Fault]]:
        pick = self._pick

        def striking(kind: type[f.ProcessFault]) -> Fault:
            return kind(pick(0, 0, 0, 0.003, 0.05, 0.15, 0.25, 1, 5))

        def oversized() -> Fault:
            # Passing the bridge's limit, as the default size does, costs as much as many runs.
            is_huge = self._chance.random() < 0.01
            return f.Oversized() if is_huge else f.Oversized(pick(70_000, 300_000))

        # A huge reply that trickles in takes long to simulate, so a run has one kind or the other.
        bytewise: list[Callable[[], Fault]] = pick(
            [oversized],
            [
                lambda: f.Sliced(pick(100, 300), pick(0, 0.05, 1)),
                lambda: f.Throttled(pick(3000, 20_000)),
            ],
        )
        return [
            *bytewise * 2,
            lambda: f.Latency(pick(0.05, 1, 4), pick(0, 0.5, 3)),
            *[lambda: f.AppliedLate(pick(*_DELAYS))] * 2,
            *[lambda: f.ReplyLate(pick(*_DELAYS))] * 2,
            *[lambda: f.StillRunning(pick(None, *_DELAYS), pick(0, 1, 1, 2, 3))] * 2,
            *[f.ReplyLost, f.NeverApplied] * 2,
            *(f.ErrorReply, f.ReplyDuplicated, f.ReplyOnNextConnection, f.WrongId),
            lambda: f.PartlyApplied(pick(0, 1, 2, 3)),
            lambda: f.ReplyReordered(pick(0.5, 6)),
            lambda: f.IndexLag(pick(5, 60)),
            lambda: f.Malformed(pick(*f.MALFORMATIONS)),
            lambda: f.CleanClose(pick(1000, 1001, 1011), after_reply=pick(False, True)),
            lambda: f.Reset(after_reply=pick(False, True)),
            lambda: f.HalfOpen(redial=pick(False, True)),
            *[lambda: f.Reload(pick(0, 1, 1, 2))] * 2,
            lambda: f.Flapping(pick(0.1, 1, 4)),
            lambda: f.VersionChange(version),
            *(f.StopReading, f.StalledHandshake, f.Rival),
            *[partial(striking, f.ClientCancels), partial(striking, f.OwnerDies)] * 2,
            *(partial(striking, f.StdinEnds), partial(striking, f.GuestDies)),
            *[lambda: f.FailedCommit(pick(0, 0, 1, 2, 3))] * 2,
            f.DiskFull,
            lambda: f.SlowCommit(pick(0.5, 2.9)),
        ]
