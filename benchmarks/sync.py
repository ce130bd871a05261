"""Measures how many ids a sync keeps, and what it costs: `make bench`."""

import time
from collections import Counter

import click
import trio
import trio.testing

from benchmarks.jobs import check
from benchmarks.remnote_calls import RemNoteMeter
from tests.support import revisions
from trio_bridge.results import to_text

SEEDS = 200


async def report_matching(seeds):
    counts, wrong = Counter(), []
    for seed in range(seeds):
        async with revisions.home() as system:
            score, _ = await revisions.score(system, *revisions.revision(seed))
        counts.update(score.counts)
        wrong += score.wrong
    click.echo(f"Sync of {seeds} random revisions of a lecture, each in 15 places")
    for name, part, whole in (("all", "kept", "lines"), ("changed", "changed_kept", "changed")):
        share = counts[part] / counts[whole]
        click.echo(
            f"  Ids kept, of {name} lines: {counts[part]:,} of {counts[whole]:,}, {share:.1%}"
        )
    click.echo(f"  Reported as unsure: {counts['unsure']:,}")
    click.echo(f"  Taken for a new note: {counts['lost']:,}")
    click.echo(f"  Wrong matches: {len(wrong):,}")
    for was, becomes in wrong:
        click.echo(f"    {was}  became  {becomes}")


async def report_cost(size):
    """One card in 50 gets a new back, one a new front, and one in 500 goes last."""
    cards = [f"What does term{n} mean? >> meaning{n}" for n in range(size)]
    revised = cards.copy()
    revised[::50] = [f"{card}, in short" for card in cards[::50]]
    revised[25::50] = [card.replace("mean?", "stand for?") for card in cards[25::50]]
    revised += revised[7::500]
    del revised[7:size:500]
    async with revisions.home() as system:
        await system.call("remnote_import", parent="home", content="\n".join(cards))
        ids = {note.id for note in system.notes.children("home")}
        meter = RemNoteMeter(system.plugin)
        for job in (f"Sync {size:,} cards, 4% changed", "  the same again"):
            started = time.process_time()
            result = await system.call(
                "remnote_import", parent="home", content="\n".join(revised), sync=True
            )
            seconds = time.process_time() - started
            check(system.notes.outline("home") == "".join(f"- {c}\n" for c in revised), job)
            check(ids == {note.id for note in system.notes.children("home")}, "an id was lost")
            figures = (job, len(to_text(result)), *meter.lap(), seconds)
            click.echo("{:<32}{:>17,}{:>15,}{:>14.2f}{:>14.2f}".format(*figures))


async def report(seeds=SEEDS, sizes=(500, 5000)):
    await report_matching(seeds)
    names = ("Characters read", "RemNote calls", "Live seconds", "CPU seconds")
    click.echo("\n{:>49}{:>15}{:>14}{:>14}".format(*names))
    for size in sizes:
        await report_cost(size)


if __name__ == "__main__":
    trio.run(report, clock=trio.testing.MockClock(autojump_threshold=0))
