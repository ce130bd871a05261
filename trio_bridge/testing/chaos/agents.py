"""Makes a job's calls as an agent would: again and again, until one is done or it gives up."""

import math

import trio
from attrs import evolve

from trio_bridge.calls import CallError
from trio_bridge.testing.chaos import facts
from trio_bridge.testing.chaos.desktop import Desktop
from trio_bridge.testing.chaos.history import DONE, NO_ANSWER, Call, History
from trio_bridge.testing.chaos.schedule import Job
from trio_bridge.testing.chaos.taps import CALLER
from trio_bridge.testing.window import NoAnswer, Window


class Agent:
    def __init__(self, job: Job, desktop: Desktop, history: History) -> None:
        self.job = job
        self.calls: list[Call] = []
        self.follower: Agent | None = None
        self._desktop = desktop
        self._history = history
        self._in_flight = 0
        self._idle = trio.lowlevel.ParkingLot()

    @property
    def done(self) -> Call | None:
        return next((call for call in self.calls if call.is_done), None)

    async def work(self, nursery: trio.Nursery) -> None:
        """Make the job's calls, and then its follower's. Cancel it together with `nursery`.

        A call runs in that nursery only if an impatient retry may have to overtake it.
        """
        impatient = any(retry.impatient for retry in self.job.retries)

        async def make(window: Window, force: bool = False) -> None:
            call = self._enter(window, force, after_healing=False)
            if impatient:
                nursery.start_soon(self._call, window, call)
            else:
                await self._call(window, call)

        await make(await self._desktop.window(self.job.window))
        for retry in self.job.retries:
            if self._in_flight:
                with trio.move_on_after(retry.pause if retry.impatient else math.inf):
                    await self._idle.park()
            if not (self._in_flight or self.done):
                await trio.sleep(retry.pause)
            if self.done:
                break
            window = await self._desktop.window(retry.window)
            # Once a call's answer is on its way, the same call again is a deliberate second.
            if not any(call.closing and call.outcome in (None, DONE) for call in self.calls):
                await make(window, retry.force)
        if self._in_flight:
            await self._idle.park()
        doubled = any(call.fell_in_the_gap for call in self.calls)  # Then no one entry has it all.
        if self.job.then and (done := self.done) and not doubled:
            then = self.job.then
            entry = {"entry": done.result["entry"]} if "entry" in then.arguments else {}
            job = evolve(then, arguments=then.arguments | entry)
            self.follower = Agent(job, self._desktop, self._history)
            await trio.sleep(job.at)
            await self.follower.work(nursery)

    async def call_after_healing(self) -> None:
        """Make the call once more. Cancelling cancels it."""
        window = await self._desktop.window(self.job.window)
        await self._call(window, self._enter(window, force=False, after_healing=True))

    def _enter(self, window: Window, force: bool, after_healing: bool) -> Call:
        call = Call(
            name=f"{self.job.name}.{len(self.calls) + 1}",
            job=self.job,
            window=window.process.pid,
            arguments=self.job.arguments | ({"force": True} if force else {}),
            began=trio.current_time(),
            after_healing=after_healing,
        )
        self.calls.append(call)
        self._history.calls.append(call)
        self._history.add(call)
        self._in_flight += 1
        return call

    async def _call(self, window: Window, call: Call) -> None:
        token = CALLER.set(call)
        try:
            call.result = await window.call(call.job.tool, **call.arguments)
            call.outcome = DONE
        except NoAnswer as error:
            call.outcome, call.result, call.interrupted = NO_ANSWER, error.message, error.time
            call.killed = window.process.severed
        except CallError as error:
            call.outcome, call.result = error.failure.value, error.message
        call.ended = trio.current_time()
        self._history.add(call)
        CALLER.reset(token)
        self._desktop.look()
        if self.done is call:
            facts.check_answer(self._history, call)
        self._in_flight -= 1
        if self._idle and not self._in_flight:
            self._idle.unpark()
