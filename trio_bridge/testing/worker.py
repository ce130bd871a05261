"""Runs requests against the model, each with the faults that it set off.

Like the classic plugin it has no queue, timeout or duplicate check, and outlives any one socket.
The bundled plugin's queue is its relay's.
"""

import math
import random
import uuid
from collections.abc import Callable
from contextlib import closing

import trio
from attrs import frozen

from trio_bridge.testing import faults as f
from trio_bridge.testing.aim import Fault
from trio_bridge.testing.client import Client
from trio_bridge.testing.frames import Frame
from trio_bridge.testing.injection import Injections
from trio_bridge.testing.model import Steps
from trio_bridge.testing.relay import CallList


@frozen
class Action:
    """A request to the classic plugin, under way. `crowded` tells whether others are too."""

    _steps: Steps
    _note_cost: float
    _call_cost: float
    _crowded: Callable[[], bool]

    async def advance(self, count: float) -> Frame | None:
        """Do `count` steps, and give the answer if that finishes the request.

        Cancelling leaves the steps done so far.
        """
        due = trio.current_time()
        while count > 0:
            try:
                calls = next(self._steps)
            except StopIteration as end:
                answer: Frame = end.value
                return answer
            count -= 1
            if cost := self._note_cost + self._call_cost * (1 if calls is None else calls):
                due += cost
                await trio.sleep_until(due)
            elif self._crowded() and not self._call_cost:
                await trio.lowlevel.checkpoint()
        return None

    def fail(self, message: str) -> Frame:
        return {"error": message}

    def close(self) -> None:
        self._steps.close()


Job = Action | CallList


class Worker:
    """`on_answered` hears of each request, with its faults, once its reply has left or is lost."""

    def __init__(
        self,
        client: Client,
        chance: random.Random,
        on_answered: Callable[[Frame, Injections], None],
    ) -> None:
        self._on_answered = on_answered
        self._client = client
        self._chance = chance
        self._overtaken: trio.Event | None = None
        self._scopes: list[trio.CancelScope] = []

    @property
    def running(self) -> int:
        return len(self._scopes)

    def reload(self) -> None:
        for scope in self._scopes:
            scope.cancel()
        self._client.close()

    def start(self, nursery: trio.Nursery, job: Job, request: Frame, faults: Injections) -> None:
        self._scopes.append(scope := trio.CancelScope())
        nursery.start_soon(self._serve, scope, job, request, faults, self._client.connections)

    async def _serve(
        self, scope: trio.CancelScope, job: Job, request: Frame, faults: Injections, connection: int
    ) -> None:
        try:
            with scope, closing(job):
                await trio.lowlevel.checkpoint_if_cancelled()
                await self._carry_out(job, request, faults, connection)
        finally:
            self._scopes.remove(scope)

    async def _carry_out(
        self, job: Job, request: Frame, faults: Injections, connection: int
    ) -> None:
        if reload := faults.latest(f.Reload):
            await job.advance(reload.steps)
            self.reload()
            return
        if faults.latest(f.NeverApplied):
            return
        leg = sum(
            (each.fault.seconds + self._chance.uniform(0, each.fault.jitter)) / 2
            for each in faults.fired(f.Latency)
        )
        await _pause(leg + sum(each.fault.seconds for each in faults.fired(f.AppliedLate)))
        if error := faults.latest(f.ErrorReply):
            answer = {"error": error.message}
        else:
            answer = await self._apply(job, faults)
            self._client.emit("finished", frame=request)
        job.close()
        await _pause(leg + sum(each.fault.seconds for each in faults.fired(f.ReplyLate)))
        # The bundled plugin answers only on the socket that asked.
        orphaned = isinstance(job, CallList) and connection != self._client.connections
        if not (faults.latest(f.ReplyLost) or orphaned):
            await self._reply_with_faults({"id": request["id"], **answer}, faults)
        self._on_answered(request, faults)
        if (close := faults.latest(f.CleanClose)) and close.after_reply:
            self._client.close(close.code, close.reason)
        if (reset := faults.latest(f.Reset)) and reset.after_reply:
            self._client.reset()

    async def _apply(self, job: Job, faults: Injections) -> Frame:
        failure = faults.latest(f.PartlyApplied)
        last = failure.steps if failure else math.inf
        answer, done = None, 0.0
        for hold in sorted(faults.fired(f.StillRunning), key=lambda each: each.fault.steps):
            stop = min(hold.fault.steps, last)
            answer, done = answer or await job.advance(stop - done), stop
            if hold.fault.seconds is None:
                await hold.healed.wait()
            else:
                await trio.sleep(hold.fault.seconds)
        answer = answer or await job.advance(last - done)
        if failure:
            return job.fail(failure.message)
        assert answer is not None
        return answer

    async def _reply_with_faults(self, reply: Frame, faults: Injections) -> None:
        if faults.latest(f.ReplyOnNextConnection):
            self._client.reset()
            await self._client.wait_connected()
        # Only one reply waits at a time: the next one is what overtakes it.
        if (reorder := faults.latest(f.ReplyReordered)) and self._overtaken is None:
            self._overtaken = overtaken = trio.Event()
            with trio.move_on_after(reorder.seconds):
                await overtaken.wait()
            if self._overtaken is overtaken:
                self._overtaken = None
        if faults.latest(f.WrongId):
            reply["id"] = str(uuid.UUID(int=self._chance.getrandbits(128), version=4))
        for _ in range(2 if faults.latest(f.ReplyDuplicated) else 1):
            self._reply(reply, tuple(each.fault for each in faults))

    def _reply(self, reply: Frame, faults: tuple[Fault, ...] = ()) -> None:
        self._client.send(reply, faults)
        if self._overtaken is not None:
            self._overtaken.set()
            self._overtaken = None


async def _pause(seconds: float) -> None:
    if seconds:
        await trio.sleep(seconds)
