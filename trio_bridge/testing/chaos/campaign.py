"""Runs many schedules, on as many cores as it is given, and counts what happened in them."""

import itertools
import multiprocessing
import os
import signal
import threading
import time
from collections import Counter, deque
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import Future, ProcessPoolExecutor

from attrs import Factory, define, frozen

from trio_bridge.testing.aim import dashed
from trio_bridge.testing.chaos import trace
from trio_bridge.testing.chaos.bundled_planning import plan_bundled
from trio_bridge.testing.chaos.history import History
from trio_bridge.testing.chaos.planning import plan
from trio_bridge.testing.chaos.running import run
from trio_bridge.testing.chaos.schedule import Schedule

# Starting a process costs about as much as this many runs.
RUNS_FOR_EACH_WORKER = 20
_RUNS_AT_A_TIME = 4

PLANS = {"classic": plan, "bundled": plan_bundled}


@define
class Counts:
    runs: int = 0
    cpu_seconds: float = 0.0
    faults: Counter[str] = Factory(Counter)  # Firings, by the fault's name.
    outcomes: Counter[tuple[str, str]] = Factory(Counter)  # Calls, by tool and outcome.
    replayed: int = 0
    gaps: int = 0

    def add(self, other: "Counts") -> None:
        self.runs += other.runs
        self.cpu_seconds += other.cpu_seconds
        self.faults += other.faults
        self.outcomes += other.outcomes
        self.replayed += other.replayed
        self.gaps += other.gaps


@frozen
class Report:
    """`failed` is the schedule, if it broke an invariant."""

    counts: Counts
    failed: Schedule | None
    trace: str


def count(history: History, cpu_seconds: float = 0.0) -> Counts:
    calls, fired = history.calls, (event for event in history.events if event.kind == "fault")
    return Counts(
        runs=1,
        cpu_seconds=cpu_seconds,
        faults=Counter(dashed(type(event.fault).__name__) for event in fired),
        outcomes=Counter((call.job.tool, call.outcome or "never ended") for call in calls),
        replayed=sum(isinstance(call.result, dict) and "replayed" in call.result for call in calls),
        gaps=sum(call.fell_in_the_gap for call in calls),
    )


def schedule_of(wanted: int | Schedule, plugin: str) -> Schedule:
    return PLANS[plugin](wanted) if isinstance(wanted, int) else wanted


def _report(wanted: int | Schedule, plugin: str, tracing: bool) -> Report:
    began = time.process_time()
    history = run(schedule_of(wanted, plugin))
    return Report(
        count(history, time.process_time() - began),
        history.schedule if history.violations else None,
        trace.to_text(history) if tracing else "",
    )


def _reports(batch: Iterable[int | Schedule], plugin: str, tracing: bool) -> list[Report]:
    return [_report(wanted, plugin, tracing) for wanted in batch]


def usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def campaign(
    runs: Sequence[int | Schedule], plugin: str, workers: int, tracing: bool
) -> Generator[Report, None, None]:
    """A report on each seed or schedule, in order. Closing it ends the workers."""
    workers = min(workers, len(runs) // RUNS_FOR_EACH_WORKER)
    if workers <= 1:
        yield from (_report(wanted, plugin, tracing) for wanted in runs)
        return
    starts = range(0, len(runs), _RUNS_AT_A_TIME)
    batches = (runs[start : start + _RUNS_AT_A_TIME] for start in starts)
    # Forking is unsafe beside threads, and Windows cannot.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _prepare_worker)
    futures = (pool.submit(_reports, batch, plugin, tracing) for batch in batches)
    try:
        # The workers start here, and inherit this deafness for as long as they are importing.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            queued: deque[Future[list[Report]]] = deque(itertools.islice(futures, 3 * workers))
        finally:
            signal.signal(signal.SIGINT, handler)
        while queued:
            yield from queued.popleft().result()
            queued.extend(itertools.islice(futures, 1))
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare_worker() -> None:
    """Ctrl-C is for the parent to handle. If the parent is killed outright, go with it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()
