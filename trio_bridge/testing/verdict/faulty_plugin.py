"""The simulated plugin, with faults aimed at jobs and not at actions.

Bridges differ in the requests that they make of one call. So a fault waits for the first request
that carries its job's marks and, if the job writes, is a write.
"""

import itertools
import json
from collections.abc import Iterator
from contextlib import contextmanager

import trio
from attrs import Factory, define, evolve

from trio_bridge.testing.aim import Fault
from trio_bridge.testing.chaos.history import Call, CallRequest, History
from trio_bridge.testing.chaos.schedule import Job, Strike
from trio_bridge.testing.events import Event
from trio_bridge.testing.faults import Malformed
from trio_bridge.testing.frames import Frame
from trio_bridge.testing.injection import Injection
from trio_bridge.testing.plugin import SimulatedPlugin
from trio_bridge.testing.verdict.workload import jobs_named_in

CONNECT_SECONDS = 5
_REDIAL_SECONDS = 0.1
_WRITES = ("create_note", "update_note", "append_journal", "insert_children", "replace_children")


@define
class Trap:
    """A fault that waits for its job's request."""

    name: str
    fault: Fault
    job: Job
    sprung: trio.Event = Factory(trio.Event)
    time: float = 0.0
    call: Call | None = None
    injection: Injection[Fault] | None = None

    def __str__(self) -> str:
        said = f"{self.name} {self.fault}"
        # A spec leaves out a default, and the kind is what the server's author needs to know.
        if isinstance(self.fault, Malformed) and self.fault.kind not in said:
            return f"{said} ({self.fault.kind})"
        return said


class FaultyPlugin:
    def __init__(self, history: History) -> None:
        schedule = history.schedule
        self.plugin = SimulatedPlugin(
            schedule.version, history.notes, seed=schedule.seed, observer=self._observe
        )
        self.sprung: list[Trap] = []
        self._history = history
        self._traps: dict[str, Trap] = {}  # By the name of the job.
        self._numbers = itertools.count(1)
        self._ids: dict[str, list[Call]] = {}
        self._is_waiting = False

    @contextmanager
    def aim(self, fault: Fault, job: Job) -> Iterator[Trap]:
        """Leaving the block heals the fault."""
        trap = self._traps[job.name] = Trap(f"f{next(self._numbers)}", fault, job)
        try:
            yield trap
        finally:
            del self._traps[job.name]
            if trap.injection:
                trap.injection.heal()
            history, at = self._history, trap.time or job.at
            lasts = trio.current_time() - at
            strike = Strike(name=trap.name, at=at, lasts=lasts, fault=trap.fault)
            history.schedule = evolve(history.schedule, strikes=(*history.schedule.strikes, strike))

    async def connect(self) -> None:
        """Press Reconnect until the plugin is in, or for `CONNECT_SECONDS`. Cancelling stops it."""
        with trio.move_on_after(CONNECT_SECONDS):
            while not self.plugin.connected:
                if self._is_waiting:
                    self.plugin.reconnect()
                with trio.move_on_after(_REDIAL_SECONDS):  # Nothing tells when a port opens.
                    await self.plugin.wait_connected()

    def _observe(self, event: Event) -> None:
        if event.kind in ("waiting", "connected") and not event.rival:
            self._is_waiting = event.kind == "waiting"
        if event.kind == "received" and event.frame and "type" not in event.frame:
            self._receive(event, event.frame)
        self._history.add(event)

    def _receive(self, event: Event, frame: Frame) -> None:
        """The plugin has yet to look at this request, so a fault injected now meets it first."""
        history, action, request_id = self._history, frame["action"], json.dumps(frame["id"])
        jobs = jobs_named_in(json.dumps(frame.get("payload")))
        calls = [call for call in history.calls if call.job.name in jobs][-1:]
        if request_id in self._ids:
            message = f"the id {request_id} reached the plugin more than once"
            history.violate("ids", message, *self._ids[request_id], *calls)
        self._ids.setdefault(request_id, calls)
        for call in calls:
            history.add(CallRequest(call, "", action, {}, event.time, 0, str(frame["id"])))
            trap = self._traps.get(call.job.name)
            is_target = action in _WRITES if call.job.writes else action in ("search", "read_note")
            if trap and is_target and not trap.injection and not event.rival:
                trap.fault = evolve(trap.fault, action=action, nth=1)
                trap.time, trap.call = event.time, call
                trap.injection = self.plugin.fault(trap.fault)
                trap.sprung.set()
                self.sprung.append(trap)
