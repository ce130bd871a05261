"""Turns a seed into a schedule for the bundled plugin: faults at single calls, and no `force`."""

import random
from collections.abc import Iterator

from attrs import evolve

from trio_bridge.testing import faults as f
from trio_bridge.testing.chaos.bundled_workload import READS, WRITES
from trio_bridge.testing.chaos.drafting import Theme
from trio_bridge.testing.chaos.planning import SMALL_BUFFER, Planner, named_strikes
from trio_bridge.testing.chaos.schedule import Job, Schedule
from trio_bridge.testing.chaos.strikes import Striker, Target, Timed
from trio_bridge.testing.installation import NEWEST_VERSION
from trio_bridge.testing.model import BUNDLED
from trio_bridge.testing.model.versions import NEWEST

# A job here makes some thirty requests, so a few jobs give the faults plenty to strike.
_WRITE_JOBS, _READ_JOBS = 5, 1
_CREATE, _MOVE = "rem.createSingleRemWithMarkdown", "rem.setParent"
_ADDING = ("write", _CREATE, _CREATE, "rem.setText", _MOVE)
#: What to aim at, for the work that each of the classic plugin's actions does.
_AIMS = {
    **dict.fromkeys(("create_note", "update_note", "append_journal", "insert_children"), _ADDING),
    "replace_children": (*_ADDING, "rem.setEnablePractice"),
    "move_note": ("write", _MOVE),
    **dict.fromkeys(("update_tags", "set_document_status", "set_property"), ("write",)),
}


def plan_bundled(seed: int) -> Schedule:
    chance = random.Random(f"bundled chaos {seed}")
    version = chance.choice(list(BUNDLED))
    theme = Theme.draw(chance, NEWEST, nests=True)
    planner = Planner(chance, theme, chance.choice((2, 2, 2, 3)), WRITES, READS)
    planner.add_jobs(_WRITE_JOBS, _READ_JOBS)
    targets = [
        Target(target.at, chance.choice(_AIMS.get(target.action, ("relay.run",))))
        for target in planner.targets
    ]
    striker = Striker(chance, targets, NEWEST_VERSION)
    # A swap of plugins weakens what can be promised, so it is drawn apart.
    timed = [each for each in striker.draw() if not isinstance(each[2], f.VersionChange)]
    timed += [_at_a_call(chance, chance.choice(targets)) for _ in range(chance.randint(1, 4))]
    timed += _in_remnote(chance, chance.choice(targets))
    backs_up = chance.random() < 0.1
    if backs_up:
        timed += striker.backlog()
    if chance.random() < 0.1:
        timed += planner.add_overtaken_call()
    if chance.random() < 0.1:
        timed += planner.add_slow_job()
    return Schedule(
        seed=seed,
        version=version,
        search="any-word",
        windows=planner.windows,
        note_cost=chance.choice((0, 0, 0, 0, 0, 0.002)),
        journal_cost=chance.choice((0, 0, 0, 0, 0.005, 0.1)),
        plugin_buffer=SMALL_BUFFER if backs_up else None,
        jobs=tuple(sorted(map(_unforced, planner.jobs), key=lambda job: job.at)),
        strikes=named_strikes(timed),
    )


def _unforced(job: Job) -> Job:
    retries = tuple(evolve(retry, force=False) for retry in job.retries)
    return evolve(job, retries=retries, then=job.then and _unforced(job.then))


def _at_a_call(chance: random.Random, target: Target) -> Timed:
    """A fault at one RemNote call, which may be anywhere in a list."""
    fault = chance.choice(
        (
            *(f.ReloadAtCall(), f.ReloadAtCall(applied=True)) * 3,
            *(f.CallUnanswered(), f.CallFails()),
            # Within the time that a call is given, past it, and past a retry or two.
            *[f.CallLate(chance.choice((1, 3.5, 3.5, 8, 20)))] * 2,
        )
    )
    if chance.random() < 0.25:  # Now and again, so that repeats and sweeps are struck too.
        return target.at - 0.01, 12, evolve(fault, action="write", probability=0.2)
    nth = chance.randint(1, {"relay.run": 40, "write": 8}.get(target.action, 2))
    return target.at - 0.01, 12, evolve(fault, action=target.action, nth=nth)


def _in_remnote(chance: random.Random, target: Target) -> Iterator[Timed]:
    """The user opens a second window or other notes, or swaps the plugins, in mid-write."""
    at, lasts = target.at - 0.01, chance.choice((3, 7, 12))
    fault = chance.choice(
        (None, None, None, f.Rival(), f.KnowledgeBaseSwitch(), f.VersionChange(NEWEST_VERSION))
    )
    if isinstance(fault, f.Rival):
        yield 0, 30, fault
    elif fault:
        yield at, lasts, evolve(fault, action=target.action, nth=chance.randint(1, 3))
    if isinstance(fault, f.VersionChange):  # And back again.
        yield at + lasts + 0.001, 1, f.Reload()
