"""Reads what a window's link really holds, from its own tables.

A count that the link keeps of itself can be right while a table leaks. So this, alone in the
harness, reaches into the link's private members.
"""

from typing import Any, cast

from attrs import Factory, define

from trio_bridge.link.connection import Connection
from trio_bridge.link.guest import Guest
from trio_bridge.link.outbox import Outbox
from trio_bridge.link.owner import Owner
from trio_bridge.link.protocol import Link
from trio_bridge.link.window import Window


@define
class Tables:
    """The lists are of requests' ids. With no call in flight, all is empty."""

    waiters: list[str] = Factory(list)
    queued: list[str] = Factory(list)
    relayed: list[str] = Factory(list)
    unconfirmed: list[str] = Factory(list)
    questions: int = 0
    tickets: int = 0
    guest_tickets: int = 0
    empty_locks: int = 0
    late_waiters: int = 0
    unaccounted_bytes: int = 0

    def counts(self) -> dict[str, int]:
        return {
            "waiter(s) for a reply": len(self.waiters),
            "request(s) in an outbox": len(self.queued),
            "request(s) relayed for a guest": len(self.relayed),
            "outcome(s) that no guest confirmed": len(self.unconfirmed),
            "question(s) to the owner": self.questions,
            "ticket(s) for a lock": self.tickets,
            "ticket(s) kept for a guest": self.guest_tickets,
            "lock(s) with no ticket": self.empty_locks,
            "waiter(s) for a late reply": self.late_waiters,
            "byte(s) counted in an outbox but not there": self.unaccounted_bytes,
        }


def read(link: Link) -> Tables:
    window = cast(Window, link)
    tables = Tables(late_waiters=len(window.late.awaited()))
    if isinstance(guest := window.role, Guest):
        tables.waiters += guest._requests._waiters
        tables.questions = len(guest._questions._waiters)
        _read_outbox(tables, guest._wire.outbox)
    elif isinstance(owner := window.role, Owner):
        for visit in owner._relay.guests:
            tables.relayed += visit._running
            tables.unconfirmed += visit._unconfirmed
            tables.guest_tickets += len(visit._tickets)
            _read_outbox(tables, visit.wire.outbox)
    if isinstance(connection := window.plugin, Connection):
        tables.waiters += connection.pending._waiters
        queues = connection.locks._queues.values()
        tables.tickets = sum(map(len, queues))
        tables.empty_locks = sum(not queue for queue in queues)
        _read_outbox(tables, connection._outbox, connection._probe_id)
    return tables


def _read_outbox(tables: Tables, outbox: Outbox[Any], probe_id: str | None = None) -> None:
    frames = outbox._frames
    # A frame that is no request is its own key, or has no name at all.
    tables.queued += (k for k in frames if isinstance(k, str) and k not in (frames[k], probe_id))
    tables.unaccounted_bytes += outbox.size - sum(map(len, frames.values()))


def connection_of(link: Link) -> str | None:
    """The id of the plugin's connection, as this window knows it."""
    plugin = cast(Window, link).plugin
    return plugin.info.connection_id if plugin else None


def has_late_outcome(link: Link, request_id: str) -> bool:
    return cast(Window, link).late.get(request_id) is not None
