"""Runs the soak, prints what it found, and exits with 1 if any check fails."""

import click
import trio

from benchmarks.soak.gauges import FEWEST_READINGS
from benchmarks.soak.ledger import tally
from benchmarks.soak.rounds import open_soak

# A call to the bundled plugin is several requests, each of which the simulator must answer.
CALLS_A_MINUTE = {"classic": 10_000, "bundled": 2_500}
ROUND_SECONDS = 20
SHOWN_PROBLEMS = 20


async def run(minutes, seed, plugin):
    """Gives the problems found."""
    rounds = max(2 * FEWEST_READINGS, round(minutes * 60 / ROUND_SECONDS))
    async with open_soak(seed, plugin) as soak:
        started = trio.current_time()
        for number in range(1, rounds + 1):
            await soak.run_round(minutes * 60 / rounds, kill_owner=number > rounds // 2)
            seconds, calls = trio.current_time() - started, soak.agents.outcomes.total()
            click.echo(f"Round {number} of {rounds}: {seconds:.0f} s, {calls:,} calls", err=True)
    click.echo(
        f"{calls:,} calls in {seconds:.0f} s: {tally(soak.agents.outcomes)}. "
        f"The longest took {soak.agents.longest:.1f} s.\n"
        f"{soak.faults:,} faults, {soak.plugin.connections} connections of the plugin, "
        f"{soak.owners_killed} owners and {soak.guests_killed} guests killed.\n"
        f"{soak.ledger.summary()}\n\n{soak.gauges.summary()}\n"
    )
    problems = soak.problems()
    done, fewest = soak.agents.outcomes["done"], CALLS_A_MINUTE[plugin]
    if done < fewest * minutes:
        problems.append(f"too slow: {done:,} calls were done, under {fewest:,} a minute")
    return problems


@click.command()
@click.option("--minutes", type=click.FloatRange(0.5, 600), default=10, help="Time under load.")
@click.option("--seed", default=0, help="Decides the calls and faults, but not their timing.")
@click.option("--plugin", type=click.Choice([*CALLS_A_MINUTE]), default="classic")
def main(minutes, seed, plugin):
    """Run five servers under faults and kills, and check that nothing hangs, doubles or leaks."""
    problems = trio.run(run, minutes, seed, plugin)
    for problem in problems[:SHOWN_PROBLEMS]:
        click.echo(problem)
    click.echo(f"Failed. Problems: {len(problems):,}." if problems else "Passed.")
    raise SystemExit(bool(problems))


if __name__ == "__main__":
    main()
