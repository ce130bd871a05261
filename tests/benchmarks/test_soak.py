"""The soak's checks can fail, and excuse nothing but the stated gap."""

import random

import pytest
import trio
from attrs import evolve

from benchmarks.soak.agents import Agents
from benchmarks.soak.gauges import Gauges, Reading
from benchmarks.soak.ledger import Ledger
from trio_bridge.testing import KnowledgeBase

AT_REST = Reading(megabytes=80, descriptors=14, threads=3, tasks=12)


def kinds(problems):
    return {problem.partition(":")[0] for problem in problems}


@pytest.mark.parametrize(
    ("told", "entries", "copies", "found"),
    [
        (["unknown", "done"], ["done"], 1, set()),
        (["unknown", "unknown"], ["unknown"], 0, set()),
        (["killed", "done"], ["done", "done"], 2, set()),
        (["killed", "done"], ["done", "done"], 3, {"doubled"}),
        (["killed", "done"], ["done"], 2, {"doubled"}),
        (["killed", "done"], ["unknown", "done"], 2, {"doubled"}),
        (["unknown", "done"], ["done", "done"], 2, {"doubled"}),
        (["done"], ["done"], 0, {"lost"}),
        (["not sent"], ["not sent"], 1, {"misreported"}),
    ],
)
def test_the_verdict_on_a_write(told, entries, copies, found):
    ledger, notes = Ledger(), KnowledgeBase()
    mark = ledger.new_mark()
    ledger.told[mark] += told
    ledger.enter([{"arguments": f'"{mark}"', "outcome": each} for each in reversed(entries)])
    for _ in range(copies):  # A copy counts even if it lands in a later round.
        notes.add(mark)
        ledger.harvest(notes)
    assert kinds(ledger.problems()) == found


@pytest.mark.parametrize("name", ["megabytes", "descriptors", "threads", "tasks"])
@pytest.mark.parametrize(("added", "found"), [(range(10), {"leak"}), ([0] * 9 + [50], set())])
def test_steady_growth_is_a_leak_and_a_blip_is_not(name, added, found):
    gauges = Gauges()
    for more in added:
        gauges.add("owner", 1, AT_REST)
        gauges.add("guest", 2, evolve(AT_REST, **{name: getattr(AT_REST, name) + more}))
    assert kinds(gauges.problems()) == found


def test_a_run_in_which_no_process_lived_long_does_not_pass():
    gauges = Gauges()
    for pid in range(10):
        gauges.add("owner", pid, AT_REST)
    assert kinds(gauges.problems()) == {"unmeasured"}


@pytest.mark.parametrize(
    ("seconds", "answer", "found"),
    [
        (60, ("done", {}), {"hung"}),
        (0, ("done", "Another note"), {"wrong answer"}),
        (0, ("unknown", "It met a bug in trio-bridge"), {"failed"}),
        (0, ("unknown", "No answer came"), set()),
    ],
)
async def test_the_verdict_on_a_call(autojump_clock, seconds, answer, found):
    class Seat:
        async def call(self, tool, cancel_after, **arguments):
            await trio.sleep(seconds)
            return answer

    agents = Agents([Seat()], Ledger(), random.Random(0))
    await agents.work(Seat(), until=1)
    assert kinds(agents.problems) == found
