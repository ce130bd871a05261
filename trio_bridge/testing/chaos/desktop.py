"""The user's windows. One that has ended is opened again when an agent next needs it."""

import trio

from trio_bridge.testing.chaos.history import History, Remark
from trio_bridge.testing.chaos.taps import tap
from trio_bridge.testing.system import System
from trio_bridge.testing.window import Window


class Desktop:
    def __init__(self, system: System, history: History) -> None:
        self._system = system
        self._history = history
        self._places = system.windows
        self._opening = trio.Lock()
        self._open: list[Window] = []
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

    def _adopt(self, window: Window, place: int) -> Window:
        self._history.places[window.process.pid] = place
        tap(window, self._history)
        self._open.append(window)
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
        if machine.listener_pid not in (None, holder):
            history.violate("owner", f"{machine.listener_pid} has the port without the lock")
        record = machine.owner_record
        if record and record.pid != holder and any(w.process.pid == record.pid for w in self._open):
            history.violate("owner", f"{record.pid} relays for others without the lock")
