"""Times every job on one parent of very many cards, in a slow RemNote: `make bench`.

The clock is virtual, so the seconds are those of the simulated plugin's calls to RemNote alone.
Each job's result is checked, and a wrong one ends the run.
"""

import click
import trio
import trio.testing

from benchmarks.jobs import check
from trio_bridge.calls import no_progress
from trio_bridge.remnote.jobs.export import export
from trio_bridge.testing import CallError, KnowledgeBase, SimulatedPlugin, open_system

DECKS = (
    ("0.17.0", 800, 0.001),
    ("0.17.0", 5000, 0.003),
    ("0.15.0", 800, 0.001),
    ("bundled", 5000, 0.003),
)
GO_ON = "Repeat this exact call"


class Agent:
    def __init__(self, system):
        self.system = system
        self.notes = system.notes
        self.calls = 0

    async def call(self, tool, **arguments):
        """Repeats a call for as long as it is told to."""
        while True:
            self.calls += 1
            check(self.calls < 20, f"{tool} gets no further")
            try:
                result = await self.system.call(f"remnote_{tool}", **arguments)
            except CallError as error:
                check(GO_ON in error.message, error.message)
            else:
                if GO_ON not in str(result):
                    return result


async def read_note(agent):
    content = (await agent.call("read_note", remId="deck"))["content"]
    return content.splitlines() == agent.notes.outline("deck").splitlines()[:100]


async def read_outline(agent):
    lines = (await agent.call("read_outline", remId="deck")).splitlines()
    while lines[-1].startswith("cursor: "):
        lines += (await agent.call("read_outline", cursor=lines.pop().split()[1])).splitlines()
    shown = [line.rpartition(" [")[0] for line in lines if line.startswith("- ")]
    return shown == agent.notes.outline("deck").splitlines()


async def find(agent):
    last = agent.notes.children("deck")[-1]
    found = await agent.call("find", phrase=last.title, within="deck")
    # Where RemNote lists no cells among the notes, the result says that it may lack those.
    saw_all = found["exhaustive"] or "Every front and back" in found["warnings"][0]
    return saw_all and [match["remId"] for match in found["results"]] == [last.id]


async def export_all(agent):
    agent.calls += 1
    result = await agent.system.owner.bridge.notes.read(lambda s: export(s, "deck"), no_progress)
    return result["markdown"] == agent.notes.outline("deck")


async def import_again(agent):
    content = agent.notes.outline("deck") + "- Imported >> card\n"
    await agent.call("import", parent="deck", content=content)
    return agent.notes.outline("deck") == content


async def append(agent):
    expected = agent.notes.outline("deck") + "- Appended >> card\n"
    await agent.call("update_note", remId="deck", appendContent="Appended >> card")
    return agent.notes.outline("deck") == expected


async def run_jobs(version, size, call_cost):
    notes = KnowledgeBase()
    notes.add("Deck", id="deck")
    for number in range(size):
        notes.add(f"Question {number}?", "deck", back=f"Answer {number}")
    click.echo(f"\n{size:,} cards, {call_cost * 1000:g} ms a RemNote call, plugin {version}")
    async with open_system(SimulatedPlugin(version, notes, call_cost=call_cost)) as system:
        for job in (read_note, read_outline, find, export_all, import_again, append):
            agent, started = Agent(system), trio.current_time()
            check(await job(agent), f"the result of {job.__name__}")
            seconds = trio.current_time() - started
            click.echo(f"{job.__name__:<14}{agent.calls:>3} calls{seconds:>8.2f} s")


if __name__ == "__main__":
    for deck in DECKS:
        trio.run(run_jobs, *deck, clock=trio.testing.MockClock(autojump_threshold=0))
