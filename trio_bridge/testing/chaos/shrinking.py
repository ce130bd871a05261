"""Cuts a failing schedule down until no one job or strike can be left out.

A fault aimed by chance or by count keeps the requests that come before it.
"""

from collections.abc import Callable

from trio_bridge.testing.chaos.history import History
from trio_bridge.testing.chaos.running import run


def shrink(failed: History, stop: Callable[[], bool] = lambda: False) -> History:
    """A smaller run that breaks the same invariant. Once `stop` is true, the smallest so far."""
    invariant = failed.violations[0].invariant
    size = len(failed.schedule.items)
    while True:
        names, before = [item.name for item in failed.schedule.items], failed
        size = max(1, min(size, len(names)) // 2)
        for start in range(0, len(names), size):
            if stop():
                return failed
            kept = {item.name for item in failed.schedule.items} - set(names[start : start + size])
            smaller = run(failed.schedule.only(kept))
            if any(violation.invariant == invariant for violation in smaller.violations):
                failed = smaller
        if size == 1 and failed is before:
            return failed
