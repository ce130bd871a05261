"""How soon seeded runs catch each planted bug: `python -m benchmarks.planted_bugs [NAME ...]`."""

import statistics
import sys
import time

from tests.testing.chaos.planted import BUGS
from trio_bridge.testing.chaos.running import run

CATCHES = 3
MAX_SEEDS = 600


def hunt(bug):
    """The seeds that catch it, and the CPU seconds for each catch."""
    began, seeds = time.process_time(), []
    with bug.planted():
        for seed in range(MAX_SEEDS):
            seeds += [seed] * bug.shows_in(run(bug.plan(seed)))
            if len(seeds) == CATCHES:
                break
    return seeds, (time.process_time() - began) / max(len(seeds), 1)


def main():
    costs = []
    for name in sys.argv[1:] or BUGS:
        seeds, cost = hunt(BUGS[name])
        costs.append(cost)
        sys.stdout.write(f"{name:58}{cost:6.1f} s a catch, at seeds {seeds}\n")
        sys.stdout.flush()
    median, most = statistics.median(costs), max(costs)
    sys.stdout.write(
        f"{len(costs)} bugs: {median:.1f} s a catch at the median, {most:.1f} at most\n"
    )


if __name__ == "__main__":
    main()
