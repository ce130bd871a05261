"""Times real servers from outside, over stdio, against the simulated plugin: `make bench`.

Wall times include the client and the simulator, which share this process. CPU times are the
servers' alone, and depend far less on what else the machine is doing. Every answer is checked.
"""

import itertools
import statistics
import tempfile
import time
from collections import deque

import click
import psutil
import trio

from tests.support.processes import open_server, text_of
from trio_bridge.testing import KnowledgeBase, NeverApplied, Reset, SimulatedPlugin

IN_FLIGHT = 32
PENDING = 200
SENTENCE = "Salt reached the Baltic ports by sea, and went inland on river barges. "
LONG_NOTE_LINES, SENTENCES_A_LINE = 98, 5  # 35 kB.

_numbers = itertools.count()


def starting_notes():
    notes = KnowledgeBase()
    for number in range(10):
        notes.add(f"Harbour {number}")
    notes.add("Long", id="long")
    for _ in range(LONG_NOTE_LINES):
        notes.add((SENTENCE * SENTENCES_A_LINE).strip(), "long")
    return notes


def search():
    return "remnote_search", {"query": "harbour"}, "Harbour 9"


def read():
    return "remnote_read_note", {"remId": "long"}, f'"childrenRendered":{LONG_NOTE_LINES}'


def write():
    return "remnote_create_note", {"title": f"Cargo {next(_numbers)}"}, '"entry":'


async def begin(server, tool, arguments):
    return await server.begin("tools/call", {"name": tool, "arguments": arguments})


async def expect(server, request_id, wanted):
    text = text_of((await server.reply_to(request_id))["result"])
    if wanted not in text:
        raise SystemExit(f"Wrong: expected {wanted!r} in {text:.300}")


def cpu_ms(servers):
    return 1000 * sum(sum(psutil.Process(s.pid).cpu_times()[:2]) for s in servers)


def ms_since(started):
    return 1000 * (time.perf_counter() - started)


async def one_by_one(make_call, count, server, *helpers):
    """The median, the 99th percentile, and the CPU time of a call. `helpers` work on it too."""

    async def timed():
        tool, arguments, wanted = make_call()
        started = time.perf_counter()
        await expect(server, await begin(server, tool, arguments), wanted)
        return ms_since(started)

    for _ in range(count // 5):
        await timed()
    before = cpu_ms([server, *helpers])
    times = sorted([await timed() for _ in range(count)])
    return (
        times[count // 2],
        times[count * 99 // 100],
        (cpu_ms([server, *helpers]) - before) / count,
    )


async def many_at_once(server, count):
    """The wall time and the CPU time of a call."""
    tool, arguments, wanted = search()
    flying, before, started = deque(), cpu_ms([server]), time.perf_counter()
    for _ in range(count):
        if len(flying) == IN_FLIGHT:
            await expect(server, flying.popleft(), wanted)
        flying.append(await begin(server, tool, arguments))
    for request_id in flying:
        await expect(server, request_id, wanted)
    return ms_since(started) / count, (cpu_ms([server]) - before) / count


async def fail_pending(server, plugin):
    """The time from a reset of the plugin's socket to the last caller's error."""
    tool, arguments, _ = search()
    with plugin.fault(NeverApplied(action="search")):
        with plugin.fault(NeverApplied(action="search", nth=PENDING)) as last:
            pending = [await begin(server, tool, arguments) for _ in range(PENDING)]
            await last.wait_fired()
    started = time.perf_counter()
    plugin.fault(Reset())
    for request_id in pending:
        await expect(server, request_id, "unknown: ")
    return ms_since(started)


async def one_round(home, calls):
    """Each figure of one fresh server, and its CPU time where that is known."""
    figures, env, started = {}, {"TRIO_BRIDGE_HOME": home}, time.perf_counter()
    plugin = SimulatedPlugin(notes=starting_notes())
    async with open_server(env=env) as owner, trio.open_nursery() as nursery:
        await owner.request("tools/list")
        figures["Start to tools/list, ms"] = ms_since(started), cpu_ms([owner])
        nursery.start_soon(plugin.run, owner.url)

        median, slowest, cpu = await one_by_one(search, calls, owner)
        figures["Search, median, ms"] = median, cpu
        figures["Search, 99th percentile, ms"] = (slowest,)
        async with open_server(env=env, port=owner.port) as guest:
            relayed, _, cpu = await one_by_one(search, calls, guest, owner)
        figures["Search from a guest, median, ms"] = relayed, cpu
        figures["  added by being a guest, %"] = (100 * (relayed / median - 1),)
        figures[f"{IN_FLIGHT} searches in flight, ms a call"] = await many_at_once(owner, 2 * calls)
        for name, make_call in (("Read a 35 kB note", read), ("A journalled write", write)):
            median, _, cpu = await one_by_one(make_call, calls // 5, owner)
            figures[f"{name}, median, ms"] = median, cpu
        memory = psutil.Process(owner.pid).memory_info().rss
        figures["Memory after load, MB"] = (memory / 2**20,)
        figures[f"Fail {PENDING} pending on a disconnect, ms"] = (
            await fail_pending(owner, plugin),
        )
        nursery.cancel_scope.cancel()
    return figures


@click.command()
@click.option("--rounds", type=click.IntRange(1), default=5, help="Fresh servers to measure.")
@click.option("--calls", type=click.IntRange(5), default=1000, help="Searches in each round.")
def main(rounds, calls):
    """Print the median of each figure over the rounds."""
    with tempfile.TemporaryDirectory() as home:
        runs = [trio.run(one_round, home, calls) for _ in range(rounds)]
    click.echo(f"{'':<42}{'Measured':>10}{'CPU':>10}")
    for name in runs[0]:
        columns = zip(*(run[name] for run in runs), strict=True)
        click.echo(f"{name:<42}" + "".join(f"{statistics.median(c):>10.2f}" for c in columns))


if __name__ == "__main__":
    main()
