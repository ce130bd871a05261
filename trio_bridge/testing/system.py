"""A whole system in memory: windows running the real bridge, one machine and one plugin."""

import datetime
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, closing
from typing import Any, TypeVar

import trio
import trio.testing
from attrs import evolve

from trio_bridge.calls import CallError, Failure
from trio_bridge.remnote.journal.database import MemoryDatabase
from trio_bridge.settings import Settings
from trio_bridge.testing import faults as f
from trio_bridge.testing.aim import Fault
from trio_bridge.testing.disk import Disk, JournalHandle
from trio_bridge.testing.frames import Frame
from trio_bridge.testing.injection import Injection
from trio_bridge.testing.machine import Machine
from trio_bridge.testing.model import KnowledgeBase
from trio_bridge.testing.plugin import SimulatedPlugin
from trio_bridge.testing.window import CURRENT_CALL, Call, Window

F = TypeVar("F", bound=Fault)


@asynccontextmanager
async def open_system(
    plugin: SimulatedPlugin | None = None,
    *,
    windows: int = 1,
    seed: int = 0,
    timeout: float = 5.0,
    read_only: bool = False,
) -> AsyncIterator["System"]:
    """Start `windows` bridges and the plugin, and give them one deadline to find each other.

    Ids come from `seed`, and wall time from trio's clock. No socket, file or thread is used.
    Leaving or cancelling the block ends them all; the plugin and its notes remain.
    """
    if windows < 0:
        raise ValueError(f"windows must be 0 or more, not {windows!r}.")
    if not timeout > 0:
        raise ValueError(f"timeout must be more than 0 seconds, not {timeout!r}.")
    plugin = plugin or SimulatedPlugin(seed=seed)
    settings = Settings(timeout=timeout, read_only=read_only, tools="remnote")
    failure: Exception | None = None
    with closing(MemoryDatabase()) as database:
        async with trio.open_nursery() as nursery:
            system = System(nursery, plugin, Machine(seed, settings.ws_port), database, settings)
            for _ in range(windows):
                await system.open_window()
            await nursery.start(plugin.run, system.machine.dial)
            for window in system.windows:
                await window.link.attach()
            try:
                yield system
            except Exception as error:  # noqa: BLE001 - raised below, where no group will wrap it
                failure = error
            nursery.cancel_scope.cancel()
    if failure is not None:
        raise failure


class System:
    """Made by `open_system`."""

    def __init__(
        self,
        nursery: trio.Nursery,
        plugin: SimulatedPlugin,
        machine: Machine,
        database: MemoryDatabase,
        settings: Settings,
    ) -> None:
        self.plugin = plugin
        self.machine = machine
        self.database = database
        self.disk = Disk(database, plugin)
        self._nursery = nursery
        self._settings = settings
        self._windows: list[Window] = []
        clock = plugin.notes.clock
        start = clock.replace(tzinfo=clock.tzinfo or datetime.UTC).timestamp()
        self._wall_offset = start - trio.current_time()
        plugin.strike = self._schedule_strike

    @property
    def notes(self) -> KnowledgeBase:
        return self.plugin.notes

    @property
    def journal_cost(self) -> float:
        """Seconds between each transaction and its caller's hearing of it."""
        return self.disk.cost

    @journal_cost.setter
    def journal_cost(self, seconds: float) -> None:
        self.disk.cost = seconds

    @property
    def windows(self) -> list[Window]:
        """The open windows, oldest first."""
        return [window for window in self._windows if window.is_open]

    @property
    def owner(self) -> Window | None:
        """The window that holds the port's lock."""
        return next((w for w in self._windows if w.process is self.machine.owner), None)

    @property
    def guests(self) -> list[Window]:
        return [window for window in self.windows if window.process is not self.machine.owner]

    def now(self) -> float:
        """The wall time that the windows see."""
        return self._wall_offset + trio.current_time()

    def fault(self, fault: F) -> Injection[F]:
        """Inject a fault of any level, until the result's `heal()` or the end of its block."""
        return self.plugin.fault(fault)

    def heal(self) -> None:
        """Heal every fault. Windows that have ended stay so."""
        self.plugin.heal()

    async def open_window(
        self, *, within: Sequence[str] = (), write_within: Sequence[str] = ()
    ) -> Window:
        """Start another bridge, and wait until it has a role. Cancelling leaves none behind.

        The arguments confine it, as the flags of those names do.
        """
        settings = evolve(self._settings, within=tuple(within), write_within=tuple(write_within))
        window = Window(self.machine.host())
        journal = JournalHandle(self.disk, window.process)
        await self._nursery.start(window.run, settings, journal, self.now)
        self._windows.append(window)
        return window

    async def call(self, tool: str, /, **arguments: Any) -> Any:
        """`Window.call` in the oldest open window, in cancellation too."""
        if windows := self.windows:
            return await windows[0].call(tool, **arguments)
        await trio.lowlevel.checkpoint()
        raise CallError(Failure.NOT_SENT, "Every window has ended. Call open_window() first.")

    async def leaks(self) -> list[str]:
        """What should not be there once all calls have ended. Cancelling leaves nothing behind."""
        await trio.testing.wait_all_tasks_blocked()
        found = [
            f"a call of {call.tool} is still in flight in {window}"
            for window in self._windows
            for call in window.calls
        ]
        for task in descendants(trio.lowlevel.current_root_task()):
            if (call := task.context.get(CURRENT_CALL)) and call.ended.is_set():
                found.append(f"the task {task.name} outlived its call of {call.tool}")
        # The simulator alone has no use for the link, which is slow to import.
        from trio_bridge.testing import link_tables

        for window in self.windows:
            held = link_tables.read(window.link).counts()
            found += [f"{count} {what} in {window}" for what, count in held.items() if count]
            if pending := (await window.link.status()).statistics.pending:
                found.append(f"{pending} pending request(s) in {window}")
        return found

    def tasks(self) -> list[trio.lowlevel.Task]:
        """Every task of the windows and the plugin, in no fixed order."""
        return [each for task in self._nursery.child_tasks for each in descendants(task)]

    def _schedule_strike(self, fault: f.ProcessFault, request: Frame | None) -> None:
        in_flight = [(window, call) for window in self.windows for call in window.calls]
        if request is not None:
            in_flight = [(window, call) for window, call in in_flight if call.made(request["id"])]
        calls = [call for _, call in in_flight]
        source = in_flight[0][0] if request and in_flight else None

        async def strike_later() -> None:
            if fault.delay:
                await trio.sleep(fault.delay)
            for _ in range(fault.ticks or 0):
                await trio.lowlevel.checkpoint()
            everyone = [call for window in self.windows for call in window.calls]
            self._strike(fault, source, calls if request else everyone)

        if fault.delay or fault.ticks:
            self._nursery.start_soon(strike_later)
        else:
            self._strike(fault, source, calls)

    def _strike(self, fault: f.ProcessFault, source: Window | None, calls: list[Call]) -> None:
        match fault:
            case f.ClientCancels():
                for call in calls:
                    call.interrupt("The client cancelled the call.")
            case f.StdinEnds() if windows := self.windows:
                (source or windows[0]).end_stdin()
            case f.OwnerDies() if owner := self.owner:
                owner.kill()
            case f.GuestDies() if guests := self.guests:
                (source if source and source in guests else guests[0]).kill()


def descendants(task: trio.lowlevel.Task | None) -> Iterator[trio.lowlevel.Task]:
    """A task, and all those beneath it."""
    if task is not None:
        yield task
        for nursery in task.child_nurseries:
            for child in nursery.child_tasks:
                yield from descendants(child)
