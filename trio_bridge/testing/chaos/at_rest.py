"""Checks the system whenever every task is waiting, just before time passes.

Work takes no virtual time. So whatever still waits now waits for the clock, and what it waits for
must not have happened yet. Every table holds exactly what the calls in flight account for.
"""

import math
from collections import Counter

import trio

from trio_bridge.testing import link_tables
from trio_bridge.testing.chaos.desktop import Desktop
from trio_bridge.testing.chaos.history import Call, CallRequest, History, Invariant, Wait
from trio_bridge.testing.chaos.own_notes import is_trash
from trio_bridge.testing.model.remnote.writes import WRITES
from trio_bridge.testing.window import Window

# Windows look for a new owner four times a second, and more often at first.
TAKEOVER_SECONDS = 0.5
_NOTE_MEMBERS = ("remId", "parentId", "parentRemId", "newParentRemId")
_ONE_AT_A_TIME = ("move_note", "append_journal")


class Inspector:
    def __init__(self, desktop: Desktop, history: History) -> None:
        self._desktop = desktop
        self._history = history
        self._apart_since = math.inf

    def inspect(self) -> None:
        self._desktop.look()
        owner, windows = self._desktop.serving, self._desktop.open_windows
        connection = link_tables.connection_of(owner.link) if owner else None
        seen = {link_tables.connection_of(window.link) for window in windows.values()}
        self._check_takeover(together=not windows or (owner is not None and seen == {connection}))
        if owner is None:
            return
        # A window that is on its way out may have calls that are still winding down.
        waits = [
            wait for wait in self._history.waits if not self._desktop.is_dead(wait.call.window)
        ]
        for wait in waits:
            if (window := windows.get(wait.call.window)) and not wait.granted:
                self._check_wait(wait, waits, window, owner)
        locks = [wait for wait in waits if wait.kind == "lock" and wait.connection == connection]
        self._check_holders(locks, connection)
        self._check_writers(connection)
        self._check_tables(windows, owner, len(locks))

    def _check_takeover(self, together: bool) -> None:
        now = trio.current_time()
        self._apart_since = math.inf if together else min(self._apart_since, now)
        if now - self._apart_since > TAKEOVER_SECONDS + 3 * self._history.schedule.slowest_commit:
            message = f"from {self._apart_since:.3f} s the windows had no owner in common"
            self._history.violate("owner", message)

    def _check_wait(self, wait: Wait, waits: list[Wait], window: Window, owner: Window) -> None:
        connection = link_tables.connection_of(window.link)
        if wait.kind == "plugin":
            is_over, cause = connection is not None, "it is attached"
        elif wait.kind == "late reply":
            has_come = link_tables.has_late_outcome(owner.link, wait.name)
            is_over, cause = has_come and connection is not None, "the owner has it"
        elif wait.connection != connection:
            is_over, cause = True, "its connection has ended"
        else:
            holders = [(other.name, other.connection) for other in waits if other.granted]
            is_over, cause = (wait.name, connection) not in holders, "nobody holds it"
        if is_over:
            self._history.violate("promptness", f"{wait}, though {cause}", wait.call)

    def _check_holders(self, locks: list[Wait], connection: str | None) -> None:
        """On one connection, a lock has one holder and an entry one call at work."""
        holders: dict[str, Call] = {}
        for lock in locks:
            if (
                lock.granted
                and (first := holders.setdefault(lock.name, lock.call)) is not lock.call
            ):
                message = f"{first.name} and {lock.call.name} both hold the lock {lock.name!r}"
                self._history.violate("locks", message, first, lock.call)
        workers: dict[int, Call] = {}
        for request in self._history.in_flight:
            call = request.call
            undone = [call.arguments["entry"]] if call.job.tool == "remnote_undo" else []
            for entry in [call.entry, *undone] if request.connection == connection else []:
                if entry is not None and (first := workers.setdefault(entry, call)) is not call:
                    message = f"{first.name} and {call.name} are both at work on entry {entry}"
                    self._history.violate("locks", message, first, call)

    def _check_writers(self, connection: str | None) -> None:
        """Two calls never write to one note at once, and never move notes at once."""
        writers: dict[object, CallRequest] = {}
        for request in self._history.in_flight:
            call, payload = request.call, request.payload
            if request.writes and request.connection == connection:
                notes = self._written_by(request)
                for what in [*notes, *[request.action] * (request.action in _ONE_AT_A_TIME)]:
                    first = writers.setdefault(what, request)
                    # Two calls that need one new tag may both give it its title.
                    same_title = first.payload == payload and payload.keys() == {"remId", "title"}
                    if first.call is not call and not same_title:
                        message = f"{first.call.name} and {call.name} are both writing: {what}"
                        self._history.violate("locks", message, first.call, call)

    def _written_by(self, request: CallRequest) -> list[str]:
        """The notes that it changes or adds under. Any number of calls may add to the trash."""
        parts = [request.payload]
        if request.is_list:
            parts = [call["args"] for call in request.payload["calls"] if call["method"] in WRITES]
        ids = [part[member] for part in parts for member in _NOTE_MEMBERS if part.get(member)]
        return [i for i in ids if not ((note := self._history.notes.find(i)) and is_trash(note))]

    def _check_tables(self, windows: dict[int, Window], owner: Window, locks: int) -> None:
        history = self._history
        wanted = {request.id for request in history.in_flight}
        late_waits = Counter(
            wait.call.window for wait in history.waits if wait.kind == "late reply"
        )
        for pid, window in windows.items():
            tables, name = link_tables.read(window.link), history.window_name(pid)
            if window is owner:
                for request in history.in_flight:
                    request.queued = request.id in tables.queued
            if abandoned := set(tables.queued) - wanted:
                self._report("cancellation", abandoned, f"is still queued for sending in {name}")
            if stale := {*tables.waiters, *tables.relayed, *tables.unconfirmed} - wanted:
                self._report("leaks", stale, f"is still in the tables of {name}")
            if tables.late_waiters > late_waits[pid]:
                history.violate("leaks", f"{name} has a waiter for a late reply, but no such call")
            if window is owner and tables.tickets > locks:
                history.violate("leaks", f"{name} keeps a ticket for a lock that no call wants")

    def _report(self, invariant: Invariant, ids: set[str], state: str) -> None:
        for request in self._history.requests:
            if request.id in ids:
                self._history.violate(invariant, f"{request} has ended, yet {state}", request.call)
