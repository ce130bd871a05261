from trio_bridge import testing as t
from trio_bridge.server.tools import REMNOTE_TOOLS
from trio_bridge.testing.chaos import trace
from trio_bridge.testing.chaos.bundled_planning import plan_bundled
from trio_bridge.testing.chaos.running import run
from trio_bridge.testing.faults import FAULTS

FIXED_SEEDS = 15


def test_fixed_seeds_break_no_invariant():
    for seed in range(FIXED_SEEDS):
        assert run(plan_bundled(seed)).violations == [], f"seed {seed}"


def test_seeds_use_every_write_and_fault_and_never_force():
    schedules = [plan_bundled(seed) for seed in range(300)]
    jobs = [each for schedule in schedules for job in schedule.jobs for each in job.chain]
    writes = {tool.name for tool in REMNOTE_TOOLS if tool.writes}
    assert {job.tool for job in jobs if job.writes} == writes
    assert {type(strike.fault) for each in schedules for strike in each.strikes} == set(FAULTS)
    assert {each.version for each in schedules} == {"bundled", "bundled-awkward"}
    assert not any(retry.force for job in jobs for retry in job.retries)
    reloads = [s.fault for each in schedules for s in each.strikes]
    assert {f.applied for f in reloads if isinstance(f, t.ReloadAtCall)} == {False, True}


def test_a_schedule_survives_its_trace():
    text = trace.to_text(run(plan_bundled(1)))
    assert trace.to_text(run(*trace.schedules_in(text))) == text
