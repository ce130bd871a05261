"""Turns a seed into a schedule."""

import random
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from attrs import evolve

from trio_bridge.testing import faults as f
from trio_bridge.testing.aim import Fault
from trio_bridge.testing.chaos import workload
from trio_bridge.testing.chaos.drafting import Draft, Theme
from trio_bridge.testing.chaos.schedule import Job, Retry, Schedule, Strike
from trio_bridge.testing.chaos.workload import KINDS, TAGGING_KINDS, Kind
from trio_bridge.testing.model import VERSIONS, SearchKind
from trio_bridge.testing.model.versions import Version

# Bugs show where faults meet writes, so many short, crowded runs find more than a few long ones.
_JOBS = (2, 3, 3, 3, 3, 4, 4, 6)
_JOBS_AND_GLANCES = 24
_SECONDS = 4
_BURSTS = 2

# Around the deadline of 5 s, the two that a turn waits, and the heartbeat's patience.
_DELAYS = (0.2, 2, 4.9, 5, 5.1, 5.25, 6, 8, 10, 13, 21)
_BEFORE_0_15 = dict.fromkeys(("insert_children", "replace_children", "update_tags"), "update_note")


def plan(seed: int) -> Schedule:
    chance = random.Random(f"chaos {seed}")
    # Users mostly run the newest plugins, and only those can take every tool.
    version = chance.choice((*VERSIONS, *VERSIONS[-2:] * 3))
    minor = Version.parse(version).minor
    windows = chance.choice((2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 3, 4))
    searches: tuple[SearchKind, ...] = ("all-words", "any-word")
    # The version that a fault may bring in its place.
    other = chance.choice(VERSIONS if chance.random() < 0.3 else VERSIONS[-7:])
    theme = Theme.draw(chance, minor, nests=min(minor, Version.parse(other).minor) >= 9)
    bursts = [round(chance.uniform(0.1, _SECONDS), 1) for _ in range(_BURSTS)]
    aimed = list(_jobs(chance, theme, windows, bursts))
    glances = _glances(chance, theme, windows, chance.choice(bursts), first=len(aimed) + 1)
    targets = [(job.at, action) for job, action in aimed for _ in range(4 if job.writes else 1)]
    jobs = [*(job for job, _ in aimed), *glances]
    return Schedule(
        seed=seed,
        version=version,
        search=chance.choice(searches),
        windows=windows,
        note_cost=chance.choice((0, 0, 0, 0, 0, 0, 0.002, 0.05)),
        journal_cost=chance.choice((0, 0, 0, 0, 0, 0, 0.005, 0.1)),
        jobs=tuple(sorted(jobs, key=lambda job: job.at)),
        strikes=tuple(_strikes(chance, targets, other)),
    )


def _jobs(
    chance: random.Random, theme: Theme, windows: int, bursts: list[float]
) -> Iterator[tuple[Job, str]]:
    """Each job, with the action that a fault must be aimed at to strike it."""
    kinds = TAGGING_KINDS if theme.about_tags else KINDS
    # Now and then an agent asks for what its plugin cannot do.
    weights = [kind.weight * (1 if theme.minor >= kind.since else 0.05) for kind in kinds]
    by_tool = {kind.tool: kind for kind in KINDS}
    alike = chance.sample(range(3), 0 if theme.about_tags else chance.choice((0, 0, 2, 3)))
    for number in range(1, chance.choice(_JOBS) + 1):
        draft = Draft(f"j{number}", chance, theme)
        if alike:
            tool, arguments = workload.same_line(draft, alike.pop())
            kind, burst = by_tool[tool], bursts[0]
        else:
            kind, burst = chance.choices(kinds, weights)[0], chance.choice(bursts)
            arguments = kind.draft(draft)
        job = Job(
            name=draft.name,
            at=round(burst + chance.choice((0, 0, chance.uniform(0, 0.5))), 3),
            window=chance.randrange(windows),
            tool=f"remnote_{kind.tool}",
            arguments=arguments,
            writes=kind.writes,
            given=tuple(draft.given),
            facts=tuple(draft.facts),
            retries=tuple(_retries(chance, kind, windows)),
            then=draft.then,
        )
        action = "move_note" if "moveTo" in str(arguments) else kind.action
        yield job, _BEFORE_0_15.get(action, action) if theme.minor < 15 else action


def _glances(
    chance: random.Random, theme: Theme, windows: int, at: float, first: int
) -> Iterator[Job]:
    """Reads that are in flight beside the jobs, for faults to catch and for replies to mix up."""
    for number in range(first, _JOBS_AND_GLANCES + 1):
        draft = Draft(f"j{number}", chance, theme)
        yield Job(
            name=draft.name,
            at=at,
            window=chance.randrange(windows) if chance.random() < 0.3 else 0,
            tool="remnote_read_note",
            arguments=workload.glance(draft),
            given=tuple(draft.given),
            facts=tuple(draft.facts),
        )


def _retries(chance: random.Random, kind: Kind, windows: int) -> Iterator[Retry]:
    for _ in range(chance.randint(1, 3) if kind.writes else chance.randint(0, 1)):
        window = chance.randrange(windows)
        if kind.writes and chance.random() < 0.25:
            # At an instant of its own: a call that begins as another ends would be no repeat.
            yield Retry(round(chance.uniform(0, 5), 3) + 0.0001, window, impatient=True)
        else:
            force = kind.writes and chance.random() < 0.03
            yield Retry(chance.choice((0, 0, 0.3, 1.5, 6)), window, force=force)


def _strikes(
    chance: random.Random, targets: list[tuple[float, str]], version: str
) -> Iterator[Strike]:
    makers = _fault_makers(chance, version)
    number = 0
    for _ in range(chance.randint(1, 3)):
        at, action = chance.choice(targets)
        style, nth = chance.random(), chance.choice((1, 1, 1, 2))
        # Bugs hide where two faults meet, so several often strike one request.
        for _ in range(chance.choice((1, 1, 2, 3)) if style < 0.6 else 1):
            fault = chance.choice(makers)()
            if style < 0.6:
                fault = evolve(fault, action=action, nth=nth)
            elif style < 0.75:
                fault = evolve(fault, nth=chance.randint(1, 12))
            elif style < 0.9:
                fault = evolve(fault, probability=chance.choice((0.05, 0.2, 0.5)))
            if isinstance(fault, f.Oversized):  # One such reply shows all that many would.
                fault = evolve(fault, nth=fault.nth or 1, probability=None)
            number += 1
            lasts = chance.choice((0.5, 3, 7, 12, 28))
            yield Strike(name=f"f{number}", at=round(at - 0.01, 3), lasts=lasts, fault=fault)


def _fault_makers(chance: random.Random, version: str) -> list[Callable[[], Fault]]:
    def pick(*choices: Any) -> Any:
        return chance.choice(choices)

    def striking(kind: type[f.ProcessFault]) -> Fault:
        return kind(pick(0, 0, 0, 0.003, 0.05, 0.15, 0.25, 1, 5))

    # A huge reply that trickles in takes long to simulate, so a run has one kind or the other.
    # Passing the bridge's limit, as the default size does, costs as much as many whole runs.
    bytewise: list[Callable[[], Fault]] = pick(
        [lambda: f.Oversized() if chance.random() < 0.005 else f.Oversized(pick(70_000, 300_000))],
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
        *[f.ReplyLost] * 2,
        *(f.NeverApplied, f.ErrorReply, f.ReplyDuplicated, f.ReplyOnNextConnection, f.WrongId),
        lambda: f.PartlyApplied(pick(0, 1, 2, 3)),
        lambda: f.ReplyReordered(pick(0.5, 6)),
        lambda: f.IndexLag(pick(5, 60)),
        lambda: f.Malformed(pick(*f.MALFORMATIONS)),
        lambda: f.CleanClose(pick(1000, 1001, 1011), after_reply=pick(False, True)),
        lambda: f.Reset(after_reply=pick(False, True)),
        lambda: f.HalfOpen(redial=pick(False, True)),
        lambda: f.Flapping(pick(0.1, 1, 4)),
        lambda: f.VersionChange(version),
        *(f.StopReading, f.StalledHandshake, f.Rival),
        *[partial(striking, f.ClientCancels), partial(striking, f.OwnerDies)] * 2,
        *(partial(striking, f.StdinEnds), partial(striking, f.GuestDies)),
    ]
