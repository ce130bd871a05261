"""Makes a job's calls as an agent would: again and again, until one is done or it gives up."""

import math
from collections.abc import Iterator, Sequence

import trio
from attrs import evolve

from trio_bridge.calls import CallError
from trio_bridge.testing.chaos import edits, facts
from trio_bridge.testing.chaos.desktop import Desktop
from trio_bridge.testing.chaos.history import DONE, NO_ANSWER, Call, History
from trio_bridge.testing.chaos.schedule import Job
from trio_bridge.testing.chaos.taps import CALLER
from trio_bridge.testing.window import NoAnswer, Window


class Agent:
    """`earlier` has the call that got each earlier job of the chain done."""

    def __init__(
        self, job: Job, desktop: Desktop, history: History, earlier: Sequence[Call] = ()
    ) -> None:
        self.job = job
        self.calls: list[Call] = []
        self._desktop = desktop
        self._history = history
        self._earlier = earlier
        self._follower: Agent | None = None
        self._in_flight = 0
        self._idle = trio.Event()

    @property
    def done(self) -> Call | None:
        return next((call for call in self.calls if call.is_done), None)

    def chain(self) -> Iterator["Agent"]:
        """This agent, and those of the jobs that have followed."""
        yield self
        if self._follower:
            yield from self._follower.chain()

    async def work(self) -> None:
        """Make the job's calls, and then its follower's. Cancelling cancels those in flight."""
        await trio.sleep(self.job.at)
        async with trio.open_nursery() as nursery:
            window = await self._desktop.window(self.job.window)
            edits.make(self._history, self.job.edits)
            nursery.start_soon(self._call, window, self._enter(window))
            for retry in self.job.retries:
                with trio.move_on_after(retry.pause if retry.impatient else math.inf):
                    await self._idle.wait()
                if not (self._in_flight or self.done):
                    await trio.sleep(retry.pause)
                if self.done:
                    break
                window = await self._desktop.window(retry.window)
                # Once a call's answer is on its way, the same call again is a deliberate second.
                if not any(call.closing and call.outcome in (None, DONE) for call in self.calls):
                    nursery.start_soon(self._call, window, self._enter(window, force=retry.force))
        if self.job.then and (done := self.done) and self._may_follow(self.job.then):
            earlier = [*self._earlier, done]
            job = _with_entry(self.job.then, earlier)
            self._follower = Agent(job, self._desktop, self._history, earlier)
            await self._follower.work()

    async def call_after_healing(self) -> None:
        """Make the call once more. Cancelling cancels it."""
        window = await self._desktop.window(self.job.window)
        await self._call(window, self._enter(window, after_healing=True))

    def _may_follow(self, then: Job) -> bool:
        if any(call.fell_in_the_gap for call in self.calls):  # Then no one entry has it all.
            return False
        if then.tool != self.job.tool:
            return True
        # The same call again is deliberate only if the entry is closed. It stays open for any
        # call that has not had its result, and when the disk fails.
        last = self.calls[-1]
        return all(
            (call.is_done and call.closed) or (call.ended or 0) < (last.ended or 0)
            for call in self.calls
        )

    def _enter(self, window: Window, force: bool = False, after_healing: bool = False) -> Call:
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
        self._idle = self._idle if self._in_flight else trio.Event()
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
        if not self._in_flight:
            self._idle.set()


def _with_entry(job: Job, earlier: Sequence[Call]) -> Job:
    if "entry" not in job.arguments:
        return job
    named = (call for call in earlier if call.job.name == job.arguments["entry"])
    entry = next(named, earlier[0]).result["entry"]
    return evolve(job, arguments=job.arguments | {"entry": entry})
