"""What the scenes share, and the ways in which they set jobs going.

Cancelling a method ends its calls as `no answer`, and heals its faults.
"""

import random
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from functools import partial

import trio
from attrs import Factory, define, frozen

from trio_bridge.testing.aim import Fault
from trio_bridge.testing.chaos.history import Call
from trio_bridge.testing.faults import StillRunning
from trio_bridge.testing.verdict.agent import Agent, RetryPolicy
from trio_bridge.testing.verdict.checks import Verdict
from trio_bridge.testing.verdict.faulty_plugin import FaultyPlugin, Trap
from trio_bridge.testing.verdict.server_under_test import ServerUnderTest
from trio_bridge.testing.verdict.workload import Shape, Workload

# For a job whose requests the plugin answers.
ANSWER_SECONDS = 8
CALM = RetryPolicy(tries=4, pause=0.5, seconds=ANSWER_SECONDS)
# For the answer of a server that does not wait for the plugin's.
_HASTE_SECONDS = 0.3


@frozen
class AimedFault:
    """A fault for a new job of this shape. It is healed, and the next is dealt, after `gap`."""

    shape: Shape
    fault: Fault
    gap: float = 0.05


@define
class Stage:
    verdict: Verdict
    subject: ServerUnderTest
    saboteur: FaultyPlugin
    agent: Agent
    workload: Workload
    chance: random.Random
    shapes: list[Shape] = Factory(list)  # Those that work when nothing is wrong.

    def pick(self, *effects: str) -> list[Shape]:
        """One shape with any of these effects, or else any that a fault can strike, if any can."""
        fitting = [shape for shape in self.shapes if shape.effect in effects]
        fitting = fitting or [shape for shape in self.shapes if shape.effect]
        return self.chance.sample(fitting, 1) if fitting else []

    async def calmly(self, shapes: Iterable[Shape]) -> list[list[Call]]:
        """Do a job of each shape at once, with no fault. Gives the calls of each."""
        jobs = [self.workload.job(shape) for shape in shapes]
        async with trio.open_nursery() as nursery:
            for job in jobs:
                nursery.start_soon(self.agent.work, job, CALM)
        return [self.agent.calls_of(job) for job in jobs]

    async def deal(self, blows: Iterable[AimedFault], temper: RetryPolicy) -> list[Trap]:
        """Start each job once the last has been struck, and see all to their end."""
        traps = []
        async with trio.open_nursery() as nursery:
            for blow in blows:
                await self.subject.up()
                await self.saboteur.connect()
                if not self.saboteur.plugin.connected:
                    break  # The time is better spent on the check of healing.
                job = self.workload.job(blow.shape)
                with self.saboteur.aim(blow.fault, job) as trap:
                    await _spring(trap, nursery, partial(self.agent.work, job, temper))
                    await trio.sleep(blow.gap)
                traps += [trap] if trap.call else []
        return traps

    @asynccontextmanager
    async def holding(self, shape: Shape) -> AsyncIterator[tuple[Call | None, trio.CancelScope]]:
        """Have the plugin hold up a new call's request until the block, and then the call, ends.

        Gives the call, if it is indeed waiting, and a scope with which the client cancels it.
        """
        await self.subject.up()
        job = self.workload.job(shape)
        patience = trio.CancelScope(relative_deadline=ANSWER_SECONDS)
        with self.saboteur.aim(StillRunning(), job) as trap:
            async with trio.open_nursery() as nursery:
                await _spring(trap, nursery, partial(self.agent.call, job, patience, held=True))
                await trio.sleep(_HASTE_SECONDS)
                yield trap.call if trap.call and trap.call.ended is None else None, patience


async def _spring(trap: Trap, nursery: trio.Nursery, work: Callable[[], Awaitable[object]]) -> None:
    """Start the work, and wait until it has sprung the trap or has ended without doing so."""

    async def work_and_tell() -> None:
        await work()
        waiting.cancel()

    with trio.CancelScope() as waiting:
        nursery.start_soon(work_and_tell)
        await trap.sprung.wait()
