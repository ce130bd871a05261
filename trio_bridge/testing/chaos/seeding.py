"""Runs trio so that one seed gives one order of events. The only user of trio's private names."""

import math
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import trio
from trio._core import _run

T = TypeVar("T")

# trio reads the clock at least once for each batch of tasks. A sound instant needs a few thousand.
MAX_READINGS_IN_AN_INSTANT = 500_000


class JumpingClock(trio.abc.Clock):
    """Jumps to the next deadline whenever every task is waiting.

    `trio.testing.MockClock` does too, but takes an extra turn of the loop for each jump, and would
    let tasks that never stop waking each other spin for ever. `at_rest` is called before each jump.
    """

    def __init__(self) -> None:
        self.at_rest: Callable[[], None] = lambda: None
        self._now = 0.0
        self._readings = 0
        self._held = False

    def start_clock(self) -> None:
        pass

    def current_time(self) -> float:
        self._readings += 1
        # Raising in a task lets trio unwind, so the run loop's own readings get longer.
        limit = MAX_READINGS_IN_AN_INSTANT
        if self._readings > limit and (trio.lowlevel.in_trio_task() or self._readings > 2 * limit):
            self._readings = 0
            raise RuntimeError(f"Tasks kept running at {self._now:.3f} s, and time never passed.")
        return self._now

    def deadline_to_sleep_time(self, deadline: float) -> float:
        if self._held or deadline == math.inf:
            return deadline - self._now
        if deadline > self._now:
            self.at_rest()
            self._now, self._readings = deadline, 0
        return 0

    @contextmanager
    def held(self) -> Iterator[None]:
        """Stand still, so that `trio.testing.wait_all_tasks_blocked` can return."""
        self._held = True
        try:
            yield
        finally:
            self._held = False


def run_seeded(seed: int, main: Callable[[JumpingClock], Awaitable[T]]) -> T:
    """Run `main` with each batch of tasks shuffled by `seed`, then put trio back as it was.

    The switch is process-wide, so no other thread may be in `trio.run` meanwhile.
    """
    switch = "_ALLOW_DETERMINISTIC_SCHEDULING"
    allowed, state = getattr(_run, switch), _run._r.getstate()
    setattr(_run, switch, True)
    _run._r.seed(seed)
    try:
        clock = JumpingClock()
        return trio.run(main, clock, clock=clock)
    finally:
        setattr(_run, switch, allowed)
        _run._r.setstate(state)
