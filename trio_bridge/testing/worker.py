"""Runs requests against the model, each with the faults that it set off.

Like the real plugin it has no queue, timeout or duplicate check, and outlives any one socket.
"""

import math
import random
import uuid
from collections.abc import Callable

import trio

from trio_bridge.testing import faults as f
from trio_bridge.testing.aim import Fault
from trio_bridge.testing.client import Client
from trio_bridge.testing.frames import Frame
from trio_bridge.testing.injection import Injections
from trio_bridge.testing.model import PluginModel, Steps


class Worker:
    """`on_answered` hears of each request, with its faults, once its reply has left or is lost."""

    def __init__(
        self,
        client: Client,
        note_cost: float,
        call_cost: float,
        chance: random.Random,
        on_answered: Callable[[Frame, Injections], None],
    ) -> None:
        self._on_answered = on_answered
        self._client = client
        self._note_cost = note_cost
        self._call_cost = call_cost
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

    def start(
        self, nursery: trio.Nursery, model: PluginModel, request: Frame, faults: Injections
    ) -> None:
        self._scopes.append(scope := trio.CancelScope())
        nursery.start_soon(self._serve, scope, model, request, faults)

    async def _serve(
        self, scope: trio.CancelScope, model: PluginModel, request: Frame, faults: Injections
    ) -> None:
        try:
            with scope:
                await trio.lowlevel.checkpoint_if_cancelled()
                await self._carry_out(model, request, faults)
        finally:
            self._scopes.remove(scope)

    async def _advance(self, steps: Steps, count: float = math.inf) -> Frame | None:
        """Do `count` steps, and give the answer if that finishes the request."""
        due = trio.current_time()
        while count > 0:
            try:
                calls = next(steps)
            except StopIteration as end:
                answer: Frame = end.value
                return answer
            count -= 1
            if cost := self._note_cost + self._call_cost * (1 if calls is None else calls):
                due += cost
                await trio.sleep_until(due)
            elif self.running > 1 and not self._call_cost:
                await trio.lowlevel.checkpoint()
        return None

    async def _carry_out(self, model: PluginModel, request: Frame, faults: Injections) -> None:
        if reload := faults.latest(f.Reload):
            await self._advance(model.steps(request), reload.steps)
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
            answer = await self._apply(model.steps(request), faults)
            self._client.emit("finished", frame=request)
        await _pause(leg + sum(each.fault.seconds for each in faults.fired(f.ReplyLate)))
        if not faults.latest(f.ReplyLost):
            await self._reply_with_faults({"id": request["id"], **answer}, faults)
        self._on_answered(request, faults)
        if (close := faults.latest(f.CleanClose)) and close.after_reply:
            self._client.close(close.code, close.reason)
        if (reset := faults.latest(f.Reset)) and reset.after_reply:
            self._client.reset()

    async def _apply(self, steps: Steps, faults: Injections) -> Frame:
        failure = faults.latest(f.PartlyApplied)
        last = failure.steps if failure else math.inf
        answer, done = None, 0.0
        for hold in sorted(faults.fired(f.StillRunning), key=lambda each: each.fault.steps):
            stop = min(hold.fault.steps, last)
            answer, done = answer or await self._advance(steps, stop - done), stop
            if hold.fault.seconds is None:
                await hold.healed.wait()
            else:
                await trio.sleep(hold.fault.seconds)
        answer = answer or await self._advance(steps, last - done)
        steps.close()
        if failure:
            return {"error": failure.message}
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
