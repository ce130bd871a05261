"""What `trio-bridge chaos` shows while it runs, and when it ends."""

import sys
import textwrap
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from trio_bridge.calls import Failure
from trio_bridge.cli.terminal import say
from trio_bridge.testing.chaos.campaign import Counts
from trio_bridge.testing.chaos.history import DONE, NO_ANSWER
from trio_bridge.testing.specs import BY_NAME

SECONDS_BETWEEN_LOG_LINES = 10

_OUTCOMES = (DONE, *Failure, NO_ANSWER)
_NO_BREAK = "\xa0"


@contextmanager
def show_progress(total: int) -> Iterator[Callable[[int, int], None]]:
    """Gives a function that takes the runs and the failures so far. A log gets plain lines."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("0 failed", total=total)
            yield lambda runs, bad: bar.update(task, completed=runs, description=f"{bad} failed")
        return
    last = time.monotonic()

    def log(runs: int, failed: int) -> None:
        nonlocal last
        if time.monotonic() >= last + SECONDS_BETWEEN_LOG_LINES:
            last = time.monotonic()
            say(f"{runs:,} of {total:,} runs, {failed:,} failed", err=True)

    yield log


def summarise(counts: Counts, failed: int, seconds: float) -> None:
    say("\n".join([*_faults(counts), "", *_outcomes(counts), ""]))
    calls = counts.outcomes.total()
    say(
        f"{counts.replayed:,} repeats were replayed. {counts.gaps:,} calls ended "
        "between done and their answer."
    )
    # A coarse clock, as on Windows, may show no time at all.
    speed = counts.runs / max(counts.cpu_seconds, 0.001)
    say(
        f"{counts.runs - failed:,} passed, {failed:,} failed in {seconds:.1f} s: "
        f"{calls / max(counts.runs, 1):.0f} calls a run, {speed:.1f} runs a second of CPU time."
    )


def _faults(counts: Counts) -> Iterator[str]:
    levels: dict[str, list[str]] = {}
    for name, kind in BY_NAME.items():
        levels.setdefault(kind.level, []).append(f"{name}{_NO_BREAK}{counts.faults[name]:,}")
    yield "Faults fired"
    for level, fired in levels.items():
        lines = textwrap.TextWrapper(88, f"  {level:12}", " " * 14, break_on_hyphens=False)
        yield lines.fill(", ".join(fired)).replace(_NO_BREAK, " ")


def _outcomes(counts: Counts) -> Iterator[str]:
    tools = sorted({tool for tool, _ in counts.outcomes})
    rows = {tool: [counts.outcomes[tool, outcome] for outcome in _OUTCOMES] for tool in tools}
    rows["all"] = [sum(column) for column in zip(*rows.values(), strict=True)]
    yield f"{'Outcomes':31}" + "".join(f"{outcome:>11}" for outcome in _OUTCOMES)
    for tool, row in rows.items():
        yield f"  {tool:29}" + "".join(f"{count:11,}" for count in row)
