"""The simulated plugin: a model of RemNote, a client that dials, and the faults between them.

The classic plugin:

- Requests start on arrival, interleave without slowing each other, and cannot be cancelled. One id
  sent twice runs twice.
- Closing the socket stops nothing. A reply leaves on whichever socket is current, and is lost if
  there is none.
- From 0.9, lines arrive under a temporary note titled `dummy`, and move out one a step.
- It drops invalid JSON, binary frames, an unknown `type`, and a request with no `id` or `action`.
- It redials as dialling.py says, with standby from 0.10. Any completed handshake starts the count
  again, whatever close code follows.
- 0.18, which writes aliases, is modelled on its source and has no recording. Ask for it by name:
  `VERSIONS`, which seeded runs draw from, ends at 0.17, and so does `head`.

The bundled plugin works on the same `KnowledgeBase`, so one test can judge either by the notes:

- Lists that write run one at a time. A cancel frame or a closed socket stops a list at its next
  call, but RemNote finishes the call that it has. Calls take their time one after another.
- A method that is not simulated, or a write to a hidden child, fails the test.
- Search always matches any word, in fronts and aliases. Due dates are made up.
- It never gives up redialling.

A test of the bundled plugin can also use these members of `SimulatedPlugin`:

    remnote.calls, remnote.seconds     the calls by method, and their time at the reported costs
    remnote.settings                   the plugin's settings, such as "forbid-writes", which
                                       `simulate` sets with accept-write-operations=false
    remnote.focused                    the id of the note that the user has open
    remnote.lose_recent_notes(seconds) forgets the newest notes, as a crash might
    calls.on_call                      gets the request, method and arguments before each call
    switch_knowledge_base(notes)       opens other notes, which need an `id` of their own
"""

import random
from collections.abc import Callable
from typing import Any, TypeVar

import trio
from attrs import evolve, frozen

from trio_bridge.testing import faults as f
from trio_bridge.testing.aim import Fault, aims_at
from trio_bridge.testing.client import Client
from trio_bridge.testing.dialling import Dial, Endpoint, parse_url
from trio_bridge.testing.events import Event, Observer
from trio_bridge.testing.frames import Frame
from trio_bridge.testing.injection import Injection, Injections
from trio_bridge.testing.installation import NEWEST_VERSION, Installation
from trio_bridge.testing.model import BUNDLED, KnowledgeBase, SearchKind
from trio_bridge.testing.relay import Relay
from trio_bridge.testing.remnote_calls import RemNoteCalls
from trio_bridge.testing.wire import CLOSING_SECONDS, Close, Wire
from trio_bridge.testing.worker import Action, Job, Worker

F = TypeVar("F", bound=Fault)

MARKETPLACE_ORIGIN = "https://www.remnoteplugins.com"
NEED_A_CONNECTION = (f.CleanClose, f.Reset, f.Reload, f.HalfOpen, f.Rival, f.VersionChange)


@frozen
class ArrivedRequest:
    """A request as it reached the plugin, on its nth connection."""

    id: Any
    action: Any
    payload: Any
    connection: int


class SimulatedPlugin(Installation):
    """RemNote's bridge plugin, over notes held in memory.

    `version` is one of the classic plugin's, or "bundled" for ours, or "bundled-awkward" for ours
    in a RemNote with every reported quirk. Ours makes its calls to `remnote`.

    `note_cost` is the seconds that each note touched takes, and `call_cost` those of each call
    that the plugin makes to RemNote. All chance comes from `seed`. `observer` hears every `Event`.
    """

    def __init__(
        self,
        version: str = NEWEST_VERSION,
        notes: KnowledgeBase | None = None,
        *,
        search: SearchKind = "all-words",
        seed: int = 0,
        note_cost: float = 0.0,
        call_cost: float = 0.0,
        origin: str | None = MARKETPLACE_ORIGIN,
        observer: Observer | None = None,
    ) -> None:
        for name, cost in (("note_cost", note_cost), ("call_cost", call_cost)):
            if not cost >= 0:
                raise ValueError(f"{name} must be 0 seconds or more, not {cost!r}.")
        super().__init__(version, KnowledgeBase.sample() if notes is None else notes, search, seed)
        self._own_version = version
        self.origin = origin
        self.requests: list[ArrivedRequest] = []
        # Set by a `System`, which has the windows that process-level faults strike.
        self.strike: Callable[[f.ProcessFault, Frame | None], None] | None = None
        self._note_cost = note_cost
        self._call_cost = call_cost
        self._chance = random.Random(seed)
        self._faults = Injections()
        self._own_index_lag = 0.0
        self._rivals: list[SimulatedPlugin] = []
        self._client = Client(
            self._faults,
            self._chance,
            lambda: self.model,
            lambda: self._next_version() in BUNDLED,
            self._greet,
            self._accept,
        )
        self._client.observer = observer
        self._worker = Worker(self._client, self._chance, self._answered)
        self.calls = RemNoteCalls(
            lambda: self.remnote,
            self._faults,
            self._chance,
            note_cost,
            call_cost,
            self._fire,
            self._spawn,
            self._worker.reload,
        )
        self._relay = Relay(self.calls.ask)
        self._nursery: trio.Nursery | None = None

    @property
    def observer(self) -> Observer | None:
        return self._client.observer

    @observer.setter
    def observer(self, observer: Observer | None) -> None:
        self._client.observer = observer

    @property
    def connected(self) -> bool:
        return self._client.wire is not None

    @property
    def connections(self) -> int:
        """How many WebSocket handshakes have completed."""
        return self._client.connections

    @property
    def last_close(self) -> Close | None:
        """The code and reason that the plugin's panel would show."""
        return self._client.last_close

    @property
    def running(self) -> int:
        """How many requests have arrived and are not yet finished with."""
        return self._worker.running

    async def run(
        self,
        server: str | Dial | Endpoint,
        *,
        task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED,
    ) -> None:
        """Dial and serve until `stop`. `server` is a loopback `ws://` URL, or an async function
        that opens a stream and raises OSError if refused.

        Cancelling is RemNote crashing: no close frame is sent, and requests stop where they are.
        """
        if self._nursery is not None:
            raise RuntimeError("This plugin is already running.")
        if isinstance(server, str):
            server = parse_url(server)
        self._endpoint = server if isinstance(server, Endpoint) else Endpoint(server)
        async with trio.open_nursery() as sockets:
            try:
                async with trio.open_nursery() as self._nursery:
                    self._fire_unaimed()
                    task_status.started()
                    await self._client.keep_connected(self._endpoint, self.origin, sockets)
            finally:
                self._nursery = None
            sockets.cancel_scope.relative_deadline = CLOSING_SECONDS

    def stop(self) -> None:
        """Unload: close with 1000, stop requests where they are, and let `run` return."""
        if self._nursery is not None:
            self._client.close()
            self._nursery.cancel_scope.cancel()

    def reconnect(self) -> None:
        """Press Reconnect: close with 1000, and dial at once with a fresh burst of retries."""
        self._client.reconnect()

    def wake(self) -> None:
        """Focus RemNote. From 0.10, a plugin that waits to redial tries now, once in 15 s."""
        self._client.wake()

    def switch_knowledge_base(self, notes: KnowledgeBase) -> None:
        """Open other notes in RemNote, which reloads the plugin. Give them an `id` of their own."""
        self._open(notes)
        for window in (self, *self._rivals):
            window.notes, window.remnote = notes, self.remnote
            window._worker.reload()

    async def wait_connected(self) -> None:
        """Wait for a completed handshake. Cancelling leaves nothing behind."""
        await self._client.wait_connected()

    async def wait_disconnected(self) -> None:
        """Wait until there is no connection. Cancelling leaves nothing behind."""
        await self._client.wait_connected(False)

    def fault(self, fault: F) -> Injection[F]:
        """Inject `fault` now. It lasts until the result's `heal()` or the end of its block."""
        if not isinstance(fault, f.FAULTS):
            raise TypeError(f"Expected a fault, such as ReplyLost() or ReplyLate(6): {fault!r}.")
        if isinstance(fault, f.SystemFault) and self.strike is None:
            raise ValueError(f"{fault} strikes a bridge's process, so it needs a whole System.")
        injection = Injection(fault, self._healed)
        self._faults.append(injection)
        self._fire_unaimed()
        return injection

    def heal(self) -> None:
        """Heal every fault."""
        for injection in list(self._faults):
            injection.heal()

    def fired(self, kind: type[F]) -> list[Injection[F]]:
        """The faults of this kind that have fired, and are not yet healed."""
        return self._faults.fired(kind)

    def _next_version(self) -> str:
        change = self._faults.latest(f.VersionChange)
        return change.version if change else self._own_version

    def _greet(self, wire: Wire) -> None:
        self._become(self._next_version())
        self._client.relay = self._relay if self.bundled else None
        if hello := self._hello():
            self._client.send(hello)
        for flapping in self._faults.fired(f.Flapping):
            self._spawn(_flap, wire, flapping)
        self._fire_unaimed()

    def _accept(self, request: Frame) -> None:
        assert self._nursery is not None
        action = request["action"]
        self.requests.append(
            ArrivedRequest(request["id"], action, request.get("payload"), self.connections)
        )
        job: Job
        if self._client.relay:
            job = self._relay.accept(request)
            aims = aims_at(job.methods)
        else:
            steps, aims = self.model.steps(request), [action]
            job = Action(steps, self._note_cost, self._call_cost, lambda: self.running > 1)
        set_off = Injections(
            each
            for each in self._faults
            if not isinstance(each.fault, f.CallFault) and each.is_set_off_by(aims, self._chance)
        )
        for injection in set_off:
            self._fire(injection, request)
        self._worker.start(self._nursery, job, request, set_off)

    def _answered(self, request: Frame, set_off: Injections) -> None:
        for injection in set_off.fired(f.ProcessFault):
            if self.strike and injection.fault.ticks is not None:
                self.strike(injection.fault, request)

    def _fire_unaimed(self) -> None:
        for each in list(self._faults) if self._nursery else ():
            ready = self.connected or not isinstance(each.fault, NEED_A_CONNECTION)
            if ready and not each.fired and not each.fault.waits_for_request:
                self._fire(each, None)

    def _fire(self, injection: Injection[Fault], request: Frame | None) -> None:
        fault, wire = injection.fault, self._client.wire
        first = not injection.fired
        if isinstance(fault, f.IndexLag) and not self._faults.fired(f.IndexLag):
            self._own_index_lag = self.model.index_lag
        injection.count_firing()
        self._client.emit("fault", str(fault), request, fault)
        if first and fault.heal_after is not None:
            self._spawn(_heal_later, injection, fault.heal_after)
        match fault:
            case f.IndexLag():
                self._set_index_lag()
            case f.CleanClose() if not (request and fault.after_reply):
                self._client.close(fault.code, fault.reason)
            case f.Reset() if not (request and fault.after_reply):
                self._client.reset()
            case f.Reload() if request is None:
                self._worker.reload()
            case f.StalledHandshake():
                self._client.reset()
            case f.VersionChange() if fault.version != self.version:
                self._client.close()
            case f.HalfOpen() if wire:
                wire.silence()
                if not fault.lasting:
                    self._spawn(_reset_when_healed, wire, injection)
                if fault.redial:
                    wire.abandon()
            case f.Flapping() if wire and first:
                self._spawn(_flap, wire, injection)
            case f.Rival() if first:
                self._spawn(self._run_rival, injection)
            case f.KnowledgeBaseSwitch() if first:
                self.switch_knowledge_base(self.other_notes)
            case f.ProcessFault() if self.strike and (fault.ticks is None or request is None):
                self.strike(fault, request)

    def _healed(self, injection: Injection[Fault]) -> None:
        self._faults.remove(injection)
        if self._nursery is not None:
            self._client.emit("healed", str(injection.fault), fault=injection.fault)
        if isinstance(injection.fault, f.IndexLag) and injection.fired:
            self._set_index_lag()
        if isinstance(injection.fault, f.KnowledgeBaseSwitch) and injection.fired:
            self.switch_knowledge_base(self.other_notes)

    def _set_index_lag(self) -> None:
        lag = self._faults.latest(f.IndexLag)
        self.model.index_lag = lag.seconds if lag else self._own_index_lag
        self.remnote.index_lag = lag.seconds if lag else 0

    def _spawn(self, task: Callable[..., Any], *arguments: object) -> None:
        assert self._nursery is not None
        self._nursery.start_soon(task, *arguments)

    async def _run_rival(self, injection: Injection[Fault]) -> None:
        def observe(event: Event) -> None:
            if self.observer is not None:
                self.observer(evolve(event, rival=True))

        rival = SimulatedPlugin(
            self.version,
            self.notes,
            seed=self._chance.getrandbits(64),
            note_cost=self._note_cost,
            call_cost=self._call_cost,
            origin=self.origin,
            observer=observe,
        )
        rival.model, rival.requests = self.model, self.requests
        rival.remnote, rival.calls.on_call = self.remnote, self.calls.on_call
        rival.calls.on_applied = self.calls.on_applied
        self._rivals.append(rival)
        async with trio.open_nursery() as nursery:
            await nursery.start(rival.run, self._endpoint)
            await injection.healed.wait()
            rival.stop()
        self._rivals.remove(rival)


async def _heal_later(injection: Injection[Fault], seconds: float) -> None:
    with trio.move_on_after(seconds):
        await injection.healed.wait()
    injection.heal()


async def _reset_when_healed(wire: Wire, injection: Injection[Fault]) -> None:
    await injection.healed.wait()
    wire.reset()


async def _flap(wire: Wire, injection: Injection[f.Flapping]) -> None:
    with trio.move_on_after(injection.fault.seconds):
        await injection.healed.wait()
        return
    wire.reset()
