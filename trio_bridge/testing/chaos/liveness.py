"""Checks that the bridge drops a dead socket by itself, and never a live one."""

import math

from trio_bridge.testing import faults as f
from trio_bridge.testing.chaos.history import History
from trio_bridge.testing.events import Event

# As the docs promise: a ping every 15 s, and 10 s for its answer.
EVICTION_SECONDS = 25
_ROUNDING = 1e-6
_MAY_END_A_CONNECTION = (
    f.FrameFault,
    f.ConnectionFault,
    f.ProcessFault,
    f.ReplyOnNextConnection,
    f.ReloadAtCall,
)
# These keep the plugin from seeing a hang-up, or keep an old socket showing life.
_SLOW = (f.StopReading, f.Sliced, f.Throttled)
_TURNED_AWAY = ("1008", "HTTP 409")


def check(history: History) -> None:
    events = [event for event in history.events if not event.rival]
    _check_evictions(history, events)
    if not history.fired(f.Rival, *_SLOW):
        _check_admissions(history, events)
    _check_hang_ups(history, events)


def _check_evictions(history: History, events: list[Event]) -> None:
    ends = {event.connection: event.time for event in events if event.kind == "disconnected"}
    slow_until = max((event.time for event in events if isinstance(event.fault, _SLOW)), default=0)
    for event in events:
        went_silent = event.kind == "fault" and isinstance(event.fault, f.HalfOpen)
        due = max(event.time, slow_until) + EVICTION_SECONDS + _ROUNDING
        if went_silent and ends.get(event.connection, math.inf) > due:
            message = f"connection {event.connection} went silent at {event.time:.3f} s"
            history.violate("liveness", f"{message}, and was kept for over {EVICTION_SECONDS} s")


def _check_admissions(history: History, events: list[Event]) -> None:
    for event in events:
        failed = event.kind in ("disconnected", "dial failed")
        if failed and any(words in event.detail for words in _TURNED_AWAY):
            message = f"the plugin was turned away at {event.time:.3f} s for its own dead socket"
            history.violate("liveness", message)


def _check_hang_ups(history: History, events: list[Event]) -> None:
    """A connection ends only while a fault is at work, or soon after."""
    faults: set[int] = set()  # By identity, as two may be equal.
    unanswered: set[str] = set()  # A fault may wait for the reply to its request.
    excused_until = -math.inf
    for event in events:
        request_id = (event.frame or {}).get("id", "")
        if faults or unanswered:
            excused_until = event.time + EVICTION_SECONDS + _ROUNDING
        if event.kind == "fault" and isinstance(event.fault, _MAY_END_A_CONNECTION):
            faults.add(id(event.fault))
            unanswered |= {request_id} - {""}
        elif event.kind == "healed":
            faults.discard(id(event.fault))
        elif event.kind in ("sent", "lost"):
            unanswered.discard(request_id)
        elif event.kind == "disconnected" and event.time > excused_until:
            history.violate("liveness", f"a sound connection was dropped at {event.time:.3f} s")
