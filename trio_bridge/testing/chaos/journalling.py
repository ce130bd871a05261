"""Reads the journal's own rows at each commit, and checks the order of journalling and sending."""

import sqlite3

import trio

from trio_bridge.testing.chaos.history import History, Remark
from trio_bridge.testing.chaos.taps import CALLER
from trio_bridge.testing.events import Event

# These words are part of the journal's format.
_ADDING = ("lines", "note")
_UNKNOWN, _DONE = "unknown", "done"


class JournalWatch:
    def __init__(self, history: History) -> None:
        self._history = history
        self._journalled: set[str] = set()
        self._synced: set[str] = set()

    def committed(self, db: sqlite3.Connection, durable: bool) -> None:
        query = "SELECT request_id, entry, name, kind, state, plugin FROM attempts ORDER BY id"
        standing: set[tuple[int, str]] = set()
        cut: set[tuple[int, str]] = set()  # On the bundled plugin, which alone can go on with them.
        for request_id, entry, name, kind, state, bundled in db.execute(query):
            if request_id not in self._journalled:
                self._journalled.add(request_id)
                again = (entry, name) in standing or ((entry, name) in cut and not bundled)
                if kind in _ADDING and again:
                    self._check_forced(name)
            if state == _UNKNOWN and bundled:
                cut.add((entry, name))
            elif state in (_UNKNOWN, _DONE):
                standing.add((entry, name))
            if state != _UNKNOWN:
                self._history.settled.setdefault(request_id, trio.current_time())
        if durable:
            self._synced |= self._journalled

    def failed(self, why: str) -> None:
        self._history.add(Remark("disk", detail=why))

    def observe(self, event: Event) -> None:
        """A write that reaches the plugin is on the disk already, so no crash can hide it."""
        arrived = (event.frame or {}).get("id") if event.kind == "received" else None
        for request in self._history.in_flight:
            if request.id == arrived and request.writes and request.step_id not in self._synced:
                message = f"{request} reached the plugin before it was synced to the journal"
                self._history.violate("journal", message, request.call)

    def _check_forced(self, step: str) -> None:
        call = CALLER.get()
        if "force" not in call.arguments:
            message = f"{call.name} set out to send {step!r} again, though it may have landed"
            self._history.violate("journal", message, call)
