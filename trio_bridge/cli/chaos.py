"""`trio-bridge chaos`: seeded runs of the real bridge, in memory, under random faults.

With `--command` it hands over to `chaos_verdict`.
"""

import json
import shlex
import signal
import sys
import textwrap
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TextIO

import click

from trio_bridge.cli.chaos_summary import show_progress, summarise
from trio_bridge.cli.chaos_verdict import Trial
from trio_bridge.cli.root import INTERRUPTED
from trio_bridge.cli.terminal import say
from trio_bridge.testing.chaos import campaign, timeline, trace
from trio_bridge.testing.chaos.history import History
from trio_bridge.testing.chaos.running import run
from trio_bridge.testing.chaos.schedule import Schedule
from trio_bridge.testing.chaos.shrinking import shrink
from trio_bridge.testing.installation import NEWEST_VERSION
from trio_bridge.testing.model.file_format import read_whole

DEFAULT_RUNS = 100
MAX_RUNS = 10**9
MAX_WORKERS = 61  # Windows can wait for no more.
MAX_SHRUNK_FAILURES = 3
MAX_LISTED = 20
MAX_TRACE_BYTES = 256 * 2**20

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.option("--seed", type=click.IntRange(0), metavar="N", help="The first seed.  [default: 0]")
@click.option(
    "--runs",
    type=click.IntRange(1, MAX_RUNS),
    metavar="K",
    help=f"How many seeds to run.  [default: 1 with --seed or --command, else {DEFAULT_RUNS}]",
)
@click.option(
    "--plugin",
    type=click.Choice(list(campaign.PLANS)),
    default="classic",
    show_default=True,
    help="The plugin that the seeds run on.",
)
@click.option("--only", metavar="NAMES", help="Keep just these jobs and faults, such as j4,f2.")
@click.option("--replay", type=_FILE, help="Run the schedules in a trace, and not seeds.")
@click.option("--trace", "trace_path", type=_FILE, help="Write every call, frame and fault.")
@click.option("--timeline", "page_path", type=_FILE, help="Draw the first failure, or first run.")
@click.option(
    "--workers",
    type=click.IntRange(1, MAX_WORKERS),
    metavar="N",
    help="How many processes to use.  [default: one for each core]",
)
@click.option("--command", metavar="CMD", help="Judge this stdio MCP bridge, in real time.")
@click.option(
    "--plugin-version",
    "version",
    metavar="V",
    help=f"The plugin that --command meets.  [default: {NEWEST_VERSION}]",
)
def chaos(
    seed: int | None,
    runs: int | None,
    plugin: str,
    only: str | None,
    replay: Path | None,
    trace_path: Path | None,
    page_path: Path | None,
    workers: int | None,
    command: str | None,
    version: str | None,
) -> None:
    """Run the real bridge in memory under random faults, and check what it did to the notes.

    One seed always gives the same run. Nothing touches RemNote, a port or your journal.
    With --command, start any bridge on a free port instead, and judge it from outside.
    Exits 1 if a run breaks an invariant.
    """
    if plugin != "classic" and (command is not None or replay):
        raise click.UsageError(
            "--plugin chooses what seeds run on in memory. A trace names its own plugin, and "
            "--command always meets the classic one. Drop it."
        )
    if command is not None:
        _refuse_beside_command({"--only": only, "--replay": replay, "--workers": workers})
        trial, seeds = Trial(command, version), range(seed or 0, (seed or 0) + (runs or 1))
        with _noting_interrupts() as interrupted, _writing(trace_path) as trace_file:
            with _writing(page_path) as page_file:
                sys.exit(trial.run(seeds, trace_file, page_file, interrupted))
    if version is not None:
        raise click.UsageError("--plugin-version needs --command. In memory, the seed chooses it.")
    wanted = _wanted(seed, runs, plugin, only, replay)
    workers = workers or min(campaign.usable_cores(), MAX_WORKERS)
    with _noting_interrupts() as interrupted, ExitStack() as files:
        trace_file = files.enter_context(_writing(trace_path))
        page_file = files.enter_context(_writing(page_path))
        began = time.monotonic()
        counts, failed = _run_all(wanted, plugin, workers, trace_file, interrupted)
        seconds = time.monotonic() - began
        shrunk = [shrink(run(each), interrupted) for each in failed[:MAX_SHRUNK_FAILURES]]
        if page_file:
            shown = shrunk[0] if shrunk else run(campaign.schedule_of(wanted[0], plugin))
            page_file.write(timeline.to_html(shown, _command(shown.schedule, replay)))
    summarise(counts, len(failed), seconds)
    for history in shrunk:
        _explain(history, replay)
    if rest := [str(schedule.seed) for schedule in failed[len(shrunk) :]]:
        more = ", ..." if len(rest) > MAX_LISTED else ""
        say(f"\nAlso failed: {', '.join(rest[:MAX_LISTED])}{more}")
    if counts.runs < len(wanted):
        say(f"Interrupted after {counts.runs:,} of {len(wanted):,} runs.", err=True)
        sys.exit(1 if failed else INTERRUPTED)
    sys.exit(1 if failed else 0)


def _refuse_beside_command(options: dict[str, object]) -> None:
    for flag in (flag for flag, value in options.items() if value is not None):
        raise click.UsageError(
            f"{flag} is for runs in memory. With --command, whole runs go one at a time. Drop it."
        )


def _wanted(
    seed: int | None, runs: int | None, plugin: str, only: str | None, replay: Path | None
) -> Sequence[int | Schedule]:
    if replay and (seed, runs) != (None, None):
        raise click.UsageError("--replay takes its runs from the file. Drop --seed and --runs.")
    first, runs = seed or 0, runs or (DEFAULT_RUNS if seed is None else 1)
    wanted: Sequence[int | Schedule] = _read(replay) if replay else range(first, first + runs)
    if only is None:
        return wanted
    if len(wanted) > 1:
        raise click.UsageError("--only names the parts of one run. Give --seed, without --runs.")
    schedule, names = campaign.schedule_of(wanted[0], plugin), only.replace(",", " ").split()
    known = [item.name for item in schedule.items]
    if unknown := [name for name in names if name not in known]:
        raise click.UsageError(f"This run has no {unknown[0]!r}. It has: {', '.join(known)}.")
    return [schedule.only(names)]


def _read(path: Path) -> list[Schedule]:
    try:
        data = read_whole(path, MAX_TRACE_BYTES)
        return trace.schedules_in(data.decode(json.detect_encoding(data)))
    except (OSError, ValueError) as error:
        why = getattr(error, "strerror", None) or error
        fix = "Give the --trace of a run in memory."
        raise click.UsageError(f"Cannot replay {path}: {why}. {fix}") from None


@contextmanager
def _writing(path: Path | None) -> Iterator[TextIO | None]:
    """Opened before the runs, so that a bad path costs no time."""
    if path is None:
        yield None
        return
    try:
        with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
            yield file
    except OSError as error:
        raise click.UsageError(f"Cannot write {path}: {error.strerror}.") from None


@contextmanager
def _noting_interrupts() -> Iterator[Callable[[], bool]]:
    """Let the run in hand finish: a KeyboardInterrupt inside it would look like its failure."""
    interrupted = threading.Event()
    numbers = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(number, lambda *_: interrupted.set()) for number in numbers]
    try:
        yield interrupted.is_set
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)


def _run_all(
    wanted: Sequence[int | Schedule],
    plugin: str,
    workers: int,
    trace_file: TextIO | None,
    interrupted: Callable[[], bool],
) -> tuple[campaign.Counts, list[Schedule]]:
    counts, failed = campaign.Counts(), []
    reports = campaign.campaign(wanted, plugin, workers, tracing=trace_file is not None)
    with show_progress(len(wanted)) as progress, closing(reports):
        for report in reports:
            counts.add(report.counts)
            failed += [report.failed] if report.failed else []
            if trace_file:
                trace_file.write(report.trace)
            progress(counts.runs, len(failed))
            if interrupted():
                break
    return counts, failed


def _explain(history: History, replay: Path | None) -> None:
    schedule = history.schedule
    say(f"\nSeed {schedule.seed} failed.")
    for violation in history.violations[:MAX_LISTED]:
        say(textwrap.indent(str(violation), "  "))
    say(f"Shrunk schedule: {schedule}")
    say(f"Replay: {_command(schedule, replay)} --timeline seed-{schedule.seed}.html")


def _command(schedule: Schedule, replay: Path | None) -> str:
    words = ["--replay", str(replay)] if replay else ["--seed", str(schedule.seed)]
    plugin = "bundled" if schedule.bundled else "classic"
    if not replay and schedule.bundled:
        words += ["--plugin", plugin]
    if not replay and schedule != campaign.schedule_of(schedule.seed, plugin):
        words += ["--only", ",".join(item.name for item in schedule.items)]
    return shlex.join(["trio-bridge", "chaos", *words])
