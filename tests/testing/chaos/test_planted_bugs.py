"""The checker can fail: each mistake in `planted/` is caught within 200 seeds."""

import pytest

from tests.testing.chaos.planted import BUGS
from trio_bridge.testing.chaos.planning import plan
from trio_bridge.testing.chaos.running import run
from trio_bridge.testing.chaos.shrinking import shrink

SEEDS = 200


@pytest.mark.parametrize("name", BUGS)
def test_a_planted_bug_is_caught(name):
    bug = BUGS[name]
    with bug.planted():
        seed = next((seed for seed in range(SEEDS) if bug.shows_in(run(bug.plan(seed)))), None)
    assert seed is not None, f"{SEEDS} seeds did not catch it"
    assert run(bug.plan(seed)).violations == [], f"seed {seed} fails without the bug too"


def test_a_failure_shrinks_until_every_part_is_needed():
    with BUGS["a_step_in_doubt_is_resent_blindly"].planted():
        failed = next(h for seed in range(SEEDS) if (h := run(plan(seed))).violations)
        shrunk = shrink(failed)
        names = {item.name for item in shrunk.schedule.items}
        assert len(names) <= 4
        assert run(failed.schedule.only(names)).violations == shrunk.violations != []
        for name in names:
            assert run(failed.schedule.only(names - {name})).violations == []
