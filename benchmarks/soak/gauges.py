"""Measures the servers at rest, and finds what grows."""

from collections import defaultdict

import psutil
from attrs import astuple, fields, frozen


@frozen
class Reading:
    megabytes: float
    descriptors: int
    threads: int
    tasks: int


# Bounded caches take a while to fill: SQLite's pages, late outcomes and the allocator's own.
ALLOWANCE = Reading(megabytes=5, descriptors=0, threads=0, tasks=0)
FEWEST_READINGS = 4


def read(pid, tasks):
    process = psutil.Process(pid)
    descriptors = process.num_handles() if psutil.WINDOWS else process.num_fds()
    return Reading(process.memory_info().rss / 2**20, descriptors, process.num_threads(), tasks)


class Gauges:
    """One series for each process in each role, since an owner rightly holds more than a guest."""

    def __init__(self):
        self._series = defaultdict(list)

    def add(self, role, pid, reading):
        self._series[role, pid].append(reading)

    def problems(self):
        """A leak lifts the lowest late reading above the highest early one. A blip does not."""
        for (role, pid), readings in self._long_series():
            quarter = max(2, len(readings) // 4)
            for name in (field.name for field in fields(Reading)):
                early = max(getattr(reading, name) for reading in readings[:quarter])
                late = min(getattr(reading, name) for reading in readings[-quarter:])
                if late > early + getattr(ALLOWANCE, name):
                    yield f"leak: {name} of {role} {pid} grew from {early:g} to {late:g}"
        for role in sorted({"owner", "guest"} - {role for (role, _), _ in self._long_series()}):
            yield f"unmeasured: no {role} lived for {FEWEST_READINGS} rounds"

    def summary(self):
        lines = [f"{'Longest lived':<22}" + "".join(f"{f.name:>14}" for f in fields(Reading))]
        longest = {role: readings for (role, _), readings in self._long_series()}
        for role, readings in longest.items():
            ends = zip(astuple(readings[0]), astuple(readings[-1]), strict=True)
            cells = "".join(f"{f'{first:.3g} to {last:.3g}':>14}" for first, last in ends)
            lines.append(f"{f'{role}, {len(readings)} rounds':<22}{cells}")
        for role, readings in longest.items():
            megabytes = " ".join(f"{reading.megabytes:.1f}" for reading in readings)
            lines.append(f"Megabytes of that {role}, round by round: {megabytes}")
        return "\n".join(lines)

    def _long_series(self):
        """Those that are long enough to judge, the longest last."""
        long = (item for item in self._series.items() if len(item[1]) >= FEWEST_READINGS)
        return sorted(long, key=lambda item: len(item[1]))
