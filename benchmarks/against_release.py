"""Times start-up and a search in the latest release and in this tree, in alternating rounds."""

import compileall
import statistics
import tempfile
import time

import click
import trio

from benchmarks.speed import cpu_ms, ms_since, one_by_one, search, starting_notes
from tests.support.processes import open_server
from tests.support.project import ROOT
from tests.support.release import RELEASE, command_of, unpack
from trio_bridge.testing import SimulatedPlugin


async def one_round(tree, calls):
    plugin = SimulatedPlugin(notes=starting_notes())
    with tempfile.TemporaryDirectory() as home:
        env, started = {"TRIO_BRIDGE_HOME": home}, time.perf_counter()
        async with (
            open_server(env=env, command=command_of(tree)) as server,
            trio.open_nursery() as nursery,
        ):
            await server.request("tools/list")
            start, start_cpu = ms_since(started), cpu_ms([server])
            nursery.start_soon(plugin.run, server.url)
            median, _, cpu = await one_by_one(search, calls, server)
            nursery.cancel_scope.cancel()
    return {
        "Start to tools/list, ms": start,
        "  its CPU time, ms": start_cpu,
        "Search, median, ms": median,
        "  its CPU time a call, ms": cpu,
    }


@click.command()
@click.option("--rounds", type=click.IntRange(1), default=9, help="Fresh servers of each.")
@click.option("--calls", type=click.IntRange(5), default=1000, help="Searches in each round.")
def main(rounds, calls):
    """Print each figure's medians, and the median of its ratio round by round."""
    with tempfile.TemporaryDirectory() as folder:
        trees = (unpack(folder), ROOT)
        for tree in trees:  # As an installer does.
            compileall.compile_dir(tree / "trio_bridge", quiet=1)
        runs = [[trio.run(one_round, tree, calls) for tree in trees] for _ in range(rounds)]
    click.echo(f"{'':<30}{RELEASE:>10}{'Now':>10}{'Ratio':>10}")
    for name in runs[0][0]:
        rows = [(old[name], new[name], new[name] / old[name]) for old, new in runs]
        medians = map(statistics.median, zip(*rows, strict=True))
        click.echo(f"{name:<30}" + "".join(f"{median:>10.2f}" for median in medians))


if __name__ == "__main__":
    main()
