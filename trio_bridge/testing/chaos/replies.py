"""Checks each request's outcome against what crossed the wire."""

import math
from collections.abc import Iterator
from typing import Self

from attrs import Factory, define

from trio_bridge.link.outcomes import Cause, Done, NotSent, Refused, Unknown
from trio_bridge.testing import faults as f
from trio_bridge.testing.chaos.history import CallRequest, History, Remark
from trio_bridge.testing.client import NO_WELCOME
from trio_bridge.testing.events import Event
from trio_bridge.testing.relay import ACTION

# While one of these lasts, the bridge may hear late what the plugin has said or done.
SLOW_THE_WIRE = (f.HalfOpen, f.StopReading, f.Sliced, f.Throttled)
# A window records late replies one at a time, and this many may come at once.
_LATE_REPLIES_AT_ONCE = 20
# An owner that shuts down in good order stops recording this long before it frees the port.
_OWNER_CLOSING_SECONDS = 0.051
_CLEAN_CLOSES = ("1000", "1001", "1011")

Socket = tuple[bool, int]  # Whether it is a rival's, and its number.


@define
class Traffic:
    """The plugin's side of the wire. Arrivals and replies are by their request's id."""

    arrivals: dict[str, list[Event]] = Factory(dict)
    replies: dict[str, list[Event]] = Factory(dict)
    spoilt: set[str] = Factory(set)
    hang_ups: dict[Socket, Event] = Factory(dict)
    slowed: set[Socket] = Factory(set)
    broken: set[tuple[Socket, float]] = Factory(set)  # By a frame that the bridge may hang up on.

    @classmethod
    def of(cls, history: History) -> Self:
        traffic, slowing = cls(), list[object]()
        for event in history.events:
            socket, request_id = _socket_of(event), (event.frame or {}).get("id")
            if isinstance(event.fault, SLOW_THE_WIRE):
                slowing = [fault for fault in slowing if fault is not event.fault]
                slowing += [event.fault] * (event.kind == "fault")
            if slowing:
                traffic.slowed.add(socket)
            if event.kind == "disconnected":
                traffic.hang_ups[socket] = event
            elif request_id and event.kind == "received" and "action" in (event.frame or {}):
                traffic.arrivals.setdefault(request_id, []).append(event)
            elif request_id and event.kind == "sent":
                traffic.replies.setdefault(request_id, []).append(event)
                if request_id in traffic.spoilt:
                    traffic.broken.add((socket, event.time))
            elif request_id and isinstance(event.fault, f.Malformed | f.Oversized):
                traffic.spoilt.add(request_id)
        return traffic

    def delivery(self, request: CallRequest) -> float | None:
        """When the request's reply surely reached the owner, if it surely did."""
        for reply in self.replies.get(request.id, [])[:1]:
            socket = _socket_of(reply)
            hang_up = self.hang_ups.get(socket)
            # What comes before a close frame arrives. A reset may take it along.
            cut = hang_up and hang_up.time == reply.time and hang_up.detail[:4] not in _CLEAN_CLOSES
            if not (cut or socket in self.slowed or (socket, reply.time) in self.broken):
                return reply.time
        return None


def _socket_of(event: Event) -> Socket:
    return event.rival, event.connection


def check(history: History, traffic: Traffic) -> None:
    for event in history.events:
        # An owner greets every plugin as the classic one, until it has heard its hello.
        greeting = event.detail == NO_WELCOME and (event.frame or {}).get("action") != ACTION
        if event.kind == "ignored" and not greeting:
            history.violate("replies", f"the plugin got a bad frame: {event.detail}")
    for request_id, arrivals in traffic.arrivals.items():
        if (count := len(arrivals)) > 1:
            history.violate("replies", f"the id {request_id} reached the plugin {count} times")
    for request in history.requests:
        for message in (*_misdelivered(request, traffic), *_dropped(request, traffic, history)):
            history.violate("replies", message, request.call)
        if request.after_cancellation and request.id in traffic.arrivals:
            message = f"{request} reached the plugin, though its call had been cancelled"
            history.violate("cancellation", message, request.call)
        if _withdrawn(request, traffic, history) and request.id not in history.settled:
            message = f"{request} was cancelled before it left, yet the journal has it in doubt"
            history.violate("cancellation", message, request.call)
        if (delivered := traffic.delivery(request)) is not None and request.end > delivered:
            message = f"{request} waited on after its reply had come at {delivered:.3f} s"
            history.violate("promptness", message, request.call)
    _check_disconnects(history, traffic)


def _withdrawn(request: CallRequest, traffic: Traffic, history: History) -> bool:
    """Whether a write was cancelled in the owner's queue, and that owner could record it."""
    cancelled = request.writes and request.queued and request.outcome is None
    if not cancelled or request.unrecorded or request.id in traffic.arrivals:
        return False
    if request.id != request.step_id:  # An earlier list of its step may have written.
        return False
    return not _owner_changed(history, request.end)


def _slack(history: History) -> float:
    """How long a window may take to record a late outcome."""
    schedule = history.schedule
    return schedule.slowest_commit + _LATE_REPLIES_AT_ONCE * schedule.journal_cost


def _owner_changed(history: History, when: float) -> bool:
    near = _slack(history) + _OWNER_CLOSING_SECONDS
    return any(abs(time - when) <= near for time, _ in history.remarks("owner"))


def _misdelivered(request: CallRequest, traffic: Traffic) -> Iterator[str]:
    replies = [event.frame or {} for event in traffic.replies.get(request.id, [])]
    match request.outcome:
        case NotSent() if request.id in traffic.arrivals:
            yield f"{request} ended as not sent, yet reached the plugin"
        case Done(result) if not any(reply.get("result") == result for reply in replies):
            yield f"{request} got a result that the plugin did not give it"
        case Refused(error) if not any(reply.get("error") == error for reply in replies):
            yield f"{request} got an error that the plugin did not give it"


def _dropped(request: CallRequest, traffic: Traffic, history: History) -> Iterator[str]:
    """A reply that reaches the owner goes to its caller, and a write's to the journal too."""
    delivered = traffic.delivery(request)
    outcome = request.outcome
    if delivered is None or (isinstance(outcome, Done) and not request.writes):
        return
    if _owner_changed(history, delivered):
        return
    if isinstance(outcome, Unknown) and outcome.cause is Cause.DISCONNECT:
        on_its_own_socket = _socket_of(traffic.arrivals[request.id][0]) == _socket_of(
            traffic.replies[request.id][0]
        )
        if on_its_own_socket and request.end == delivered:
            yield f"{request} ended as unknown, yet its reply came before the close"
    missed = history.settled.get(request.id, math.inf) > delivered + _slack(history)
    # A list's reply settles no step: only the reading back that follows does.
    missed &= not request.is_list
    if request.writes and missed and not (request.unrecorded or _died_with_it(request, history)):
        yield f"the reply to {request} came at {delivered:.3f} s, and the journal missed it"


def _died_with_it(request: CallRequest, history: History) -> bool:
    """Whether a window was killed with a reply in hand, which no other can then record."""
    call = request.call
    if call.killed:
        return isinstance(request.outcome, Done | Refused)
    # A reply may also reach a caller just as it is cancelled, which has yet to pass it on.
    killed = (request.end, Remark("window", call.window, "killed")) in history.remarks("window")
    return killed and request.outcome is None and request.end == call.interrupted


def _check_disconnects(history: History, traffic: Traffic) -> None:
    """A connection has ended once any caller is told so, or the plugin hangs up in plain sight."""
    ends: dict[str, float] = {}
    for request in history.requests:
        end = ends.get(request.connection, math.inf)
        if isinstance(request.outcome, Unknown) and request.outcome.cause is Cause.DISCONNECT:
            end = min(end, request.end)
        for socket in map(_socket_of, traffic.arrivals.get(request.id, [])[:1]):
            if socket in traffic.hang_ups and socket not in traffic.slowed:
                end = min(end, traffic.hang_ups[socket].time)
        ends[request.connection] = end
    for request in history.requests:
        end = max(ends[request.connection], request.began)
        if request.end > end:
            message = f"{request} was still pending after its connection had ended at {end:.3f} s"
            history.violate("disconnects", message, request.call)
