"""Turns a seed into a schedule."""

import random
from collections.abc import Iterator

from attrs import evolve

from trio_bridge.testing import faults as f
from trio_bridge.testing.chaos import workload
from trio_bridge.testing.chaos.drafting import Draft, Theme
from trio_bridge.testing.chaos.schedule import Job, Retry, Schedule, Strike
from trio_bridge.testing.chaos.strikes import Striker, Target, Timed
from trio_bridge.testing.chaos.workload import BY_TOOL, READS, TAGGING_WRITES, WRITES, Kind
from trio_bridge.testing.model import VERSIONS, SearchKind
from trio_bridge.testing.model.versions import Version

# Bugs show where faults meet writes. Fewer writes a run found fewer bugs for the same CPU time.
_WRITE_JOBS = 12
_READ_JOBS = 3
_BURSTS = 3
_FIRST_BURST, _LAST_BURST = 0.6, 8
SMALL_BUFFER = 200  # About one request.
_BEFORE_0_15 = dict.fromkeys(("insert_children", "replace_children", "update_tags"), "update_note")


def plan(seed: int) -> Schedule:
    chance = random.Random(f"chaos {seed}")
    # Users mostly run the newest plugins, and only those can take every tool.
    version = chance.choice((*VERSIONS, *VERSIONS[-2:] * 4))
    minor = Version.parse(version).minor
    searches: tuple[SearchKind, ...] = ("all-words", "any-word")
    other = chance.choice(VERSIONS if chance.random() < 0.3 else VERSIONS[-7:])
    theme = Theme.draw(chance, minor, nests=min(minor, Version.parse(other).minor) >= 9)
    planner = Planner(chance, theme, windows=chance.choice((2, 2, 2, 3, 3, 4)))
    planner.add_jobs()
    striker = Striker(chance, planner.targets, other)
    timed = list(striker.draw())
    backs_up = chance.random() < 0.2
    if backs_up:
        timed += striker.backlog()
    if chance.random() < 0.1:
        timed += planner.add_overtaken_call()
    if minor >= 16 and chance.random() < 0.25:
        timed += planner.add_slow_job()
    return Schedule(
        seed=seed,
        version=version,
        search=chance.choice(searches),
        windows=planner.windows,
        note_cost=chance.choice((0, 0, 0, 0, 0.002, 0.05)),
        journal_cost=chance.choice((0, 0, 0, 0, 0.005, 0.1)),
        plugin_buffer=SMALL_BUFFER if backs_up else None,
        jobs=tuple(sorted(planner.jobs, key=lambda job: job.at)),
        strikes=named_strikes(timed),
    )


def named_strikes(timed: list[Timed]) -> tuple[Strike, ...]:
    return tuple(
        Strike(name=f"f{number}", at=round(at, 3), lasts=lasts, fault=fault)
        for number, (at, lasts, fault) in enumerate(timed, 1)
    )


class Planner:
    def __init__(
        self,
        chance: random.Random,
        theme: Theme,
        windows: int,
        writes: tuple[Kind, ...] = WRITES,
        reads: tuple[Kind, ...] = READS,
    ) -> None:
        self.windows = windows
        self.jobs: list[Job] = []
        self.targets: list[Target] = []
        self._chance = chance
        self._theme = theme
        self._writes = writes
        self._reads = reads

    def add_jobs(self, write_jobs: int = _WRITE_JOBS, read_jobs: int = _READ_JOBS) -> None:
        chance, theme = self._chance, self._theme
        bursts = [round(chance.uniform(_FIRST_BURST, _LAST_BURST), 1) for _ in range(_BURSTS)]
        alike = chance.sample(workload.SAME_LINE, chance.choice((0, 0, 0, 2, 3)))
        writes = self._draw(
            TAGGING_WRITES if theme.about_tags else self._writes, write_jobs - len(alike)
        )
        for kind in (*alike, *writes, *self._draw(self._reads, read_jobs)):
            burst = bursts[0] if kind in alike else chance.choice(bursts)
            job = self._add(kind, burst + chance.choice((0, 0, chance.uniform(0, 0.5))))
            action = "move_note" if "moveTo" in str(job.arguments) else kind.action
            action = _BEFORE_0_15.get(action, action) if theme.minor < 15 else action
            self.targets += [Target(job.at, action)] * (3 if kind.writes else 1)

    def add_overtaken_call(self) -> Iterator[Timed]:
        """A call waits for the disk and loses its lock with the connection. Its retry passes it."""
        job = self._add(self._chance.choice([BY_TOOL["append_journal"], *self._writes]), 0.05)
        retry = Retry(0.5001, (job.window + 1) % self.windows, impatient=True)
        # Another waits for the disk behind the first, until the entry has closed.
        behind = Retry(0.1, job.window, impatient=True)
        self.jobs[-1] = evolve(job, retries=(retry, behind, *job.retries))
        yield 0, 0.5, f.SlowCommit(2.9)
        yield 0.45, 0.1, f.Reset()

    def add_slow_job(self) -> Iterator[Timed]:
        """Each request is answered in time, but a job of many runs out of it, as does its undo."""
        at = 2 * _LAST_BURST
        job = self._add(self._chance.choice(workload.LONG_JOBS), at)
        self.jobs[-1] = evolve(job, retries=(Retry(0, 0), Retry(0, 1), *job.retries))
        yield at - 0.01, self._chance.choice((45, 200)), f.Latency(4.4)

    def _draw(self, kinds: tuple[Kind, ...], count: int) -> list[Kind]:
        # Now and then an agent asks for what its plugin cannot do.
        weights = [kind.weight * (1 if self._theme.minor >= kind.since else 0.05) for kind in kinds]
        return self._chance.choices(kinds, weights, k=count)

    def _add(self, kind: Kind, at: float) -> Job:
        draft = Draft(f"j{len(self.jobs) + 1}", self._chance, self._theme)
        arguments = kind.draft(draft)
        job = Job(
            name=draft.name,
            at=round(at, 3),
            window=self._chance.randrange(self.windows),
            tool=f"remnote_{kind.tool}",
            arguments=arguments,
            writes=kind.writes,
            given=tuple(draft.given),
            facts=tuple(draft.facts),
            retries=tuple(self._retries(kind)),
            then=draft.then,
        )
        if kind.repeatable and draft.then is None and draft.sometimes(0.15):
            again = evolve(
                job, name=f"{job.name}-again", at=self._chance.choice((0, 0.5)), given=()
            )
            job = evolve(job, then=again)
        self.jobs.append(job)
        return job

    def _retries(self, kind: Kind) -> Iterator[Retry]:
        chance = self._chance
        for _ in range(chance.randint(1, 3) if kind.writes else chance.randint(0, 1)):
            window = chance.randrange(self.windows)
            if kind.writes and chance.random() < 0.25:
                # At an instant of its own: a call that begins as another ends would be no repeat.
                yield Retry(round(chance.uniform(0, 5), 3) + 0.0001, window, impatient=True)
            else:
                force = kind.writes and chance.random() < 0.03
                yield Retry(chance.choice((0, 0, 0.3, 1.5, 6)), window, force=force)
