"""Runs the scenes once against a command, in real time, and gives the verdict."""

import random
import signal
import tempfile
from collections.abc import Callable, Sequence

import trio
import trio.testing

from trio_bridge.testing.chaos import facts
from trio_bridge.testing.chaos.history import History
from trio_bridge.testing.chaos.schedule import Schedule
from trio_bridge.testing.model import KnowledgeBase
from trio_bridge.testing.verdict.agent import Agent
from trio_bridge.testing.verdict.checks import CannotJudge, Verdict
from trio_bridge.testing.verdict.client import Command
from trio_bridge.testing.verdict.faulty_plugin import FaultyPlugin
from trio_bridge.testing.verdict.scenes import SCENES, Scene
from trio_bridge.testing.verdict.server_under_test import ServerUnderTest
from trio_bridge.testing.verdict.stage import Stage
from trio_bridge.testing.verdict.workload import Workload

MAX_RUN_SECONDS = 55
# The server is in a session of its own, which the terminal's signals do not reach.
_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def judge(
    command: Command,
    seed: int,
    version: str,
    scenes: Sequence[Scene] = SCENES,
    interrupted: Callable[[], bool] = lambda: False,
) -> Verdict:
    """Raises `CannotJudge`. However it ends, the server and all that it started are gone.

    A signal ends the run early. `interrupted` tells of one that came just before it.
    """
    schedule = Schedule(seed=seed, version=version, search="all-words", windows=1)
    verdict = Verdict(History(schedule, KnowledgeBase.sample()))
    with tempfile.TemporaryDirectory(prefix="trio-bridge-", ignore_cleanup_errors=True) as home:
        # Real time that starts at 0, as a history's does.
        clock = trio.testing.MockClock(rate=1)
        obstacle = trio.run(_main, command, home, verdict, scenes, interrupted, clock=clock)
    if obstacle and not verdict.driven:
        raise obstacle
    if obstacle:
        verdict.history.violate("crashes", f"it did not start again. {obstacle}")
    facts.check_notes(verdict.history)
    return verdict


async def _main(
    command: Command,
    home: str,
    verdict: Verdict,
    scenes: Sequence[Scene],
    interrupted: Callable[[], bool],
) -> CannotJudge | None:
    history = verdict.history
    obstacle: CannotJudge | None = None

    async def perform() -> None:
        nonlocal obstacle
        try:
            with trio.move_on_after(MAX_RUN_SECONDS) as limit:
                for scene in scenes:
                    await scene(stage)
            if limit.cancelled_caught:
                verdict.cut_short = "ran out of time"
        except* CannotJudge as group:
            obstacle = _first(group)
        nursery.cancel_scope.cancel()

    with trio.open_signal_receiver(*_SIGNALS) as signals:
        async with trio.open_nursery() as nursery:
            saboteur = FaultyPlugin(history)
            subject = ServerUnderTest(command, home, history, saboteur, nursery)
            chance = random.Random(history.schedule.seed)
            agent = Agent(subject, history)
            stage = Stage(verdict, subject, saboteur, agent, Workload(history), chance)
            nursery.start_soon(saboteur.plugin.run, f"ws://127.0.0.1:{subject.port}")
            nursery.start_soon(perform)
            if not interrupted():
                await anext(signals)
            verdict.cut_short = "was interrupted"
            nursery.cancel_scope.cancel()
    verdict.seconds = trio.current_time()
    return obstacle


def _first(error: CannotJudge | ExceptionGroup[CannotJudge]) -> CannotJudge:
    return error if isinstance(error, CannotJudge) else _first(error.exceptions[0])
