"""The way from the bundled plugin to RemNote: each call, with its time and its faults."""

import random
from collections.abc import Callable

import trio

from trio_bridge.testing import faults as f
from trio_bridge.testing.aim import Fault, aims_at
from trio_bridge.testing.frames import Frame
from trio_bridge.testing.injection import Injection, Injections
from trio_bridge.testing.model import RemNote
from trio_bridge.testing.model.remnote.writes import WRITES


class RemNoteCalls:
    """`fire` reports a fault, `spawn` starts a task that outlives a reload, and `reload` is one."""

    def __init__(
        self,
        remnote: Callable[[], RemNote],
        faults: Injections,
        chance: random.Random,
        note_cost: float,
        call_cost: float,
        fire: Callable[[Injection[Fault], Frame], None],
        spawn: Callable[..., None],
        reload: Callable[[], None],
    ) -> None:
        self._remnote = remnote
        self._faults = faults
        self._chance = chance
        self._note_cost = note_cost
        self._call_cost = call_cost
        self._fire = fire
        self._spawn = spawn
        self._reload = reload
        self._busy_until = 0.0
        #: Hears of each call, with its request, just before it is made.
        self.on_call: Callable[[Frame, str, Frame], None] | None = None
        #: Hears of each call that RemNote has carried out.
        self.on_applied: Callable[[Frame, str], None] | None = None

    async def ask(self, request: Frame, method: str, args: Frame) -> Frame:
        """Cancelling stops only the waiting: RemNote has the call, and carries it out."""
        await trio.lowlevel.checkpoint_if_cancelled()
        if self.on_call:
            self.on_call(request, method, args)
        faults, remnote = self._set_off(request, method), self._remnote()

        def answer() -> Frame:
            reply = remnote.answer(method, args)
            if self.on_applied and "error" not in reply:
                self.on_applied(request, method)
            return reply

        if reload := faults.latest(f.ReloadAtCall):
            if reload.applied:
                answer()
            self._reload()
            await trio.sleep_forever()
        if failure := faults.latest(f.CallFails):
            return {"error": failure.message}
        if late := faults.latest(f.CallLate):
            sender, receiver = trio.open_memory_channel[Frame](1)
            self._spawn(_answer_late, answer, late.seconds, sender)
            return await receiver.receive()
        before = remnote.seconds
        reply = answer()
        if faults.latest(f.CallUnanswered):
            await trio.sleep_forever()
        response = reply.get("response")
        cost = self._call_cost + self._note_cost * (len(response) if type(response) is list else 1)
        if remnote.quirks.live_costs:
            cost += remnote.seconds - before
        if cost:
            # RemNote does one thing at a time, however many lists ask.
            self._busy_until = max(self._busy_until, trio.current_time()) + cost
            await trio.sleep_until(self._busy_until)
        elif method in WRITES:
            await trio.lowlevel.checkpoint()
        return reply

    def _set_off(self, request: Frame, method: str) -> Injections:
        set_off = Injections(
            each
            for each in self._faults
            if isinstance(each.fault, f.CallFault)
            and each.is_set_off_by(aims_at([method]), self._chance)
        )
        for injection in set_off:
            self._fire(injection, request)
        return set_off


async def _answer_late(
    answer: Callable[[], Frame], seconds: float, to: trio.MemorySendChannel[Frame]
) -> None:
    await trio.sleep(seconds)
    to.send_nowait(answer())
