"""The user's windows. One that has ended is opened again when an agent next needs it."""

import trio

from trio_bridge.testing.chaos.history import History, Remark
from trio_bridge.testing.chaos.taps import tap
from trio_bridge.testing.machine import Process
from trio_bridge.testing.system import System
from trio_bridge.testing.window import Window


class Desktop:
    def __init__(self, system: System, history: History) -> None:
        self._system = system
        self._history = history
        self._places = system.windows
        self._opening = trio.Lock()
        self._open: list[Window] = []
        self._processes: dict[int, Process] = {}
        self._owner: int | None = None
        for place, window in enumerate(self._places):
            self._adopt(window, place)
        self.look()

    async def window(self, place: int) -> Window:
        """The open window in this place. Cancelling leaves none half open."""
        while not self._places[place].is_open:
            async with self._opening:
                if not self._places[place].is_open:
                    self._places[place] = self._adopt(await self._system.open_window(), place)
                    self.look()
        return self._places[place]

    @property
    def serving(self) -> Window | None:
        """The owner, unless it is on its way out."""
        owner = self._system.owner
        return owner if owner and owner.is_open else None

    @property
    def open_windows(self) -> dict[int, Window]:
        """By process id."""
        return {window.process.pid: window for window in self._open if window.is_open}

    def is_dead(self, pid: int) -> bool:
        return self._processes[pid].severed

    def _adopt(self, window: Window, place: int) -> Window:
        self._history.places[window.process.pid] = place
        tap(window, self._history)
        self._open.append(window)
        self._processes[window.process.pid] = window.process
        self._history.add(Remark("window", window.process.pid, "opened"))
        return window

    def look(self) -> None:
        """Note what has become of the windows, and check that only the lock's holder serves."""
        history, machine = self._history, self._system.machine
        for window in [window for window in self._open if not window.is_open]:
            self._open.remove(window)
            how = "killed" if window.process.severed else "closed"
            history.add(Remark("window", window.process.pid, how))
        holder = machine.owner.pid if machine.owner else None
        if holder != self._owner:
            self._owner = holder
            history.add(Remark("owner", holder))
        if (listener := machine.listener_pid) and listener != holder:
            history.violate("owner", f"{self._name(listener)} has the port without the lock")
        record = machine.owner_record
        if record and record.pid != holder and any(w.process.pid == record.pid for w in self._open):
            history.violate("owner", f"{self._name(record.pid)} relays for others without the lock")

    def _name(self, pid: int) -> str:
        return self._history.window_name(pid) if pid in self._history.places else "a new window"
