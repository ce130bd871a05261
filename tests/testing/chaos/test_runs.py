import random
from collections import Counter
from pathlib import Path

import pytest
import trio
from attrs import evolve
from trio._core import _run

from trio_bridge import testing as t
from trio_bridge.remnote.journal.entries import Journal
from trio_bridge.remnote.runner import Notes
from trio_bridge.server import toolbox
from trio_bridge.server.tools import REMNOTE_TOOLS
from trio_bridge.testing.chaos import bundled_workload as bundled
from trio_bridge.testing.chaos import checking, seeding, trace, workload
from trio_bridge.testing.chaos.planning import plan
from trio_bridge.testing.chaos.running import run
from trio_bridge.testing.chaos.schedule import Fact, Job, Retry, Schedule, Strike
from trio_bridge.testing.faults import FAULTS

FIXED_SEEDS = 300
AT_A_TIME = 20
SETTING = {"seed": 0, "version": "0.17.0", "search": "all-words", "windows": 1}
# A new tool joins the bundled plugin's seeds, so that a classic seed keeps its run.
ON_BUNDLED_SEEDS = {f"remnote_{kind.tool}" for kind in {*bundled.WRITES, *bundled.READS}} - {
    f"remnote_{kind.tool}" for kind in (*workload.WRITES, *workload.READS)
}
FOUND = sorted((Path(__file__).parent / "found").glob("*.jsonl"))


@pytest.mark.parametrize("first", range(0, FIXED_SEEDS, AT_A_TIME))
def test_fixed_seeds_break_no_invariant(first):
    for seed in range(first, first + AT_A_TIME):
        assert run(plan(seed)).violations == [], f"seed {seed}"


@pytest.mark.parametrize("path", FOUND, ids=lambda path: path.stem)
def test_a_schedule_that_once_found_a_bug_passes(path):
    (schedule,) = trace.schedules_in(path.read_text(encoding="utf-8"))
    # The seed orders the tasks, and the order that showed the bug shifts as the bridge changes.
    for seed in range(schedule.seed, schedule.seed + 5):
        assert run(evolve(schedule, seed=seed)).violations == []


def test_the_fixed_seeds_use_every_tool_fault_and_version():
    schedules = [plan(seed) for seed in range(FIXED_SEEDS)]
    jobs = [job for schedule in schedules for job in schedule.jobs]
    tools = {each.tool for job in jobs for each in job.chain}
    assert tools == {tool.name for tool in REMNOTE_TOOLS} - ON_BUNDLED_SEEDS
    classic_faults = {kind for kind in FAULTS if kind.level != "call"} - {t.KnowledgeBaseSwitch}
    assert {type(strike.fault) for each in schedules for strike in each.strikes} == classic_faults
    assert {each.version for each in schedules} == set(t.VERSIONS)
    assert {each.search for each in schedules} == {"all-words", "any-word"}


def test_every_write_tool_gets_a_fair_share():
    jobs = [each for seed in range(FIXED_SEEDS) for job in plan(seed).jobs for each in job.chain]
    writes = Counter(job.tool for job in jobs if job.writes)
    assert set(writes) == {tool.name for tool in REMNOTE_TOOLS if tool.writes} - ON_BUNDLED_SEEDS
    assert min(writes.values()) > writes.total() / len(writes) / 2


def test_a_long_job_runs_out_of_time_and_is_finished():
    slow = (s for seed in range(FIXED_SEEDS) if "seconds=4.4" in str(s := plan(seed)))
    schedule = next(slow)
    job = max(schedule.jobs, key=lambda job: job.at)
    history = run(schedule.only([job.name, schedule.strikes[-1].name]))
    first, *_, last = (call for call in history.calls if call.job.name == job.name)
    assert (first.result["remaining"] > 0, first.is_done, last.is_done) == (True, False, True)
    assert history.violations == []


def test_a_run_owes_nothing_to_the_one_before():
    first = trace.to_text(run(plan(1)))
    run(plan(2))
    assert trace.to_text(run(plan(1))) == first


def test_a_call_that_never_ends_is_reported(monkeypatch):
    async def write(*_):
        await trio.sleep_forever()

    monkeypatch.setattr(Notes, "write", write)
    monkeypatch.setattr(toolbox, "MAX_CALL_SECONDS", float("inf"))
    found = struck_journal_entry(t.ReplyLost()).violations
    assert [str(violation) for violation in found] == [
        "calls: the agents were still waiting after 1,000 s",
        "calls: j1.1 had not ended after 50 s",
        "calls: j1.2 had not ended after 50 s",
    ]


def test_a_window_that_never_opens_again_is_reported(monkeypatch):
    run_window = t.Window.run

    async def hang_the_second(self, *arguments, **options):
        if self.process.pid == 1002:
            await trio.sleep_forever()
        await run_window(self, *arguments, **options)

    monkeypatch.setattr(t.Window, "run", hang_the_second)
    [violation] = struck_journal_entry(t.OwnerDies()).violations
    assert violation.message == "the agents were still waiting after 1,000 s"


def test_a_trace_from_the_first_release_loads_and_runs():
    text = (Path(__file__).parent / "released-trace.jsonl").read_text(encoding="utf-8")
    assert '"shortcuts":true' in text
    (schedule,) = trace.schedules_in(text)
    history = run(schedule)
    assert {call.job.name for call in history.calls} >= {job.name for job in schedule.jobs}
    assert history.violations == []


def test_a_schedule_survives_its_trace():
    history = run(plan(1))
    text = trace.to_text(history)
    assert trace.schedules_in(text) == [history.schedule]
    assert trace.to_text(run(*trace.schedules_in(text))) == text


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ({"windows": 1}, "uses window"),
        ({"windows": 0}, "1 or more"),
        ({"version": "9"}, "plugin version"),
    ],
)
def test_an_edited_schedule_that_cannot_run_is_refused(edit, words):
    with pytest.raises(ValueError, match=words):
        Schedule.from_json(plan(1).to_json() | edit)


def struck_journal_entry(fault):
    """The entry lands at 1.3 s. It is recorded as done at 1.4 s, and answered at 1.5 s."""
    job = Job(
        name="j1",
        at=1,
        window=0,
        tool="remnote_append_journal",
        arguments={"content": "j1a"},
        writes=True,
        facts=(Fact("added", "j1a"),),
        retries=(Retry(2, 0),),
    )
    strike = Strike(name="f1", at=0.5, lasts=2, fault=evolve(fault, action="append_journal"))
    return run(Schedule(**SETTING, journal_cost=0.1, jobs=(job,), strikes=(strike,)))


@pytest.mark.parametrize(
    ("fault", "copies"),
    [(t.OwnerDies(0.05), 1), (t.OwnerDies(0.15), 2), (t.ClientCancels(0.15), 1)],
    ids=["killed before done", "killed in the gap", "cancelled, and the entry reopened"],
)
def test_the_one_gap_is_recognised_and_nothing_near_it(fault, copies):
    history = struck_journal_entry(fault)
    assert history.calls[0].outcome == "no answer"
    assert history.calls[0].fell_in_the_gap == (copies == 2)
    assert history.notes.outline().count("j1a") == copies
    assert history.violations == []


@pytest.mark.parametrize(("delay", "outcome"), [(0.05, "done"), (0.15, "refused")])
def test_only_in_the_gap_may_a_move_trip_over_its_own_guard(delay, outcome):
    move = {"remId": "moon", "newParentRemId": "inbox", "expectedOldParentRemId": "watched"}
    job = Job(
        name="j1",
        at=1,
        window=0,
        tool="remnote_move_note",
        arguments=move | {"dryRun": False},
        writes=True,
    )
    strike = Strike(name="f1", at=0.5, lasts=2, fault=t.OwnerDies(delay, action="move_note"))
    history = run(Schedule(**SETTING, journal_cost=0.1, jobs=(job,), strikes=(strike,)))
    assert [call.outcome for call in history.calls[:2]] == ["no answer", outcome]
    assert history.violations == []
    history.calls[1].outcome, history.calls[1].result = "refused", "For some other reason."
    checking.check(history)
    assert "healing" in {violation.invariant for violation in history.violations}


def test_a_forced_sending_that_never_ran_stays_unknown_beside_the_first_copy():
    job = Job(
        name="j1",
        at=1,
        window=0,
        tool="remnote_create_note",
        arguments={"title": "j1a", "parentId": "inbox"},
        writes=True,
        facts=(Fact("added", "j1a", "inbox"),),
        retries=(Retry(0, 0, force=True),),
    )
    faults = [t.ReplyLost(action="create_note"), t.NeverApplied(action="create_note", nth=2)]
    strikes = [Strike(name=f"f{n}", at=0, lasts=9, fault=f) for n, f in enumerate(faults)]
    history = run(Schedule(**SETTING, jobs=(job,), strikes=tuple(strikes)))
    assert [call.outcome for call in history.calls[:3]] == ["unknown"] * 3
    assert history.notes.outline().count("j1a") == 1
    assert history.violations == []


def test_a_cancelled_call_that_leaves_its_entry_closed_is_not_excused(monkeypatch):
    finish = Journal.finish

    async def never_reopen(self, ticket, outcome, *rest, **options):
        if outcome is not None:
            await finish(self, ticket, outcome, *rest, **options)

    monkeypatch.setattr(Journal, "finish", never_reopen)
    [violation] = struck_journal_entry(t.ClientCancels(0.15)).violations
    assert violation.message.startswith("j1a exists 2 time(s)")


def order_of_tasks(seed):
    order = []

    async def task(number):
        await trio.sleep(1)
        order.append(number)

    async def main(clock):
        async with trio.open_nursery() as nursery:
            for number in range(12):
                nursery.start_soon(task, number)

    seeding.run_seeded(seed, main)
    return order


def test_a_seed_decides_the_order_of_tasks_and_trio_is_left_as_it_was(monkeypatch):
    """If a new trio renames its private switch or generator, this is the test that says so."""
    monkeypatch.setattr(_run, "_ALLOW_DETERMINISTIC_SCHEDULING", False)
    before = _run._r.getstate(), random.getstate()
    assert order_of_tasks(1) == order_of_tasks(1) != order_of_tasks(2)
    assert (_run._r.getstate(), random.getstate()) == before
    assert _run._ALLOW_DETERMINISTIC_SCHEDULING is False


def test_tasks_that_spin_do_not_hang_a_run(monkeypatch):
    async def spin(clock):
        while True:
            await trio.lowlevel.checkpoint()
            trio.current_time()

    monkeypatch.setattr(seeding, "MAX_READINGS_IN_AN_INSTANT", 100)
    with pytest.raises(RuntimeError, match="time never passed"):
        seeding.run_seeded(0, spin)
