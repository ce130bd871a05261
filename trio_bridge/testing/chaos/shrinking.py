"""Cuts a failing schedule down until no one job or strike can be left out.

A fault aimed by chance or by count keeps the requests that come before it. A swap of plugins
keeps the reload that swaps them back.
"""

from collections.abc import Callable

from trio_bridge.testing.chaos.history import History
from trio_bridge.testing.chaos.running import run
from trio_bridge.testing.chaos.schedule import Schedule
from trio_bridge.testing.faults import Reload, VersionChange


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
            schedule = failed.schedule.only(kept)
            if _stays_swapped(schedule) and not _stays_swapped(failed.schedule):
                continue  # Healing would have to hang up, and the bridge would get the blame.
            smaller = run(schedule)
            if any(violation.invariant == invariant for violation in smaller.violations):
                failed = smaller
        if size == 1 and failed is before:
            return failed


def _stays_swapped(schedule: Schedule) -> bool:
    """Whether the bundled plugin is swapped for the classic one, with no reload afterwards."""
    strikes = schedule.strikes
    idle = [strike for strike in strikes if not strike.fault.waits_for_request]
    last_reload = max((s.at for s in idle if isinstance(s.fault, Reload)), default=0)
    return schedule.bundled and any(
        isinstance(s.fault, VersionChange) and s.at + s.lasts >= last_reload for s in strikes
    )
