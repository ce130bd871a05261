"""Checks a history: what each caller was told, against what crossed the wire."""

import math
import re
import string
from collections.abc import Iterator

from attrs import Factory, define

from trio_bridge.calls import MAX_CALL_SECONDS, Failure
from trio_bridge.link.outcomes import Cause, Done, NotSent, Refused, Unknown
from trio_bridge.testing import faults as f
from trio_bridge.testing.chaos import facts
from trio_bridge.testing.chaos.history import DONE, Call, History, Request
from trio_bridge.testing.events import Event
from trio_bridge.testing.model.versions import Version

# What a guest allows its owner beyond the deadline.
GRACE_SECONDS = 0.25
_ROUNDING = 1e-6
# While one of these lasts, the bridge may hear late that the plugin has hung up.
_HIDE_A_DISCONNECT = (f.HalfOpen, f.StopReading, f.Sliced, f.Throttled)
_NEEDS_PLUGIN = re.compile(r"\(needs plugin 0\.(\d+)")
_GUARD_FAILED = re.compile("does not match expectedOldParentRemId|Expected old remType")
_NEEDS_FORCE = re.compile("It was not sent again|may still be adding these lines")


@define
class _Wire:
    """The plugin's side of each request, by its id."""

    arrivals: dict[str, list[Event]] = Factory(dict)
    replies: dict[str, list[Event]] = Factory(dict)


def check(history: History) -> None:
    wire = _Wire()
    for event in history.events:
        if event.frame and "id" in event.frame and event.kind in ("received", "sent"):
            by_id = wire.arrivals if event.kind == "received" else wire.replies
            by_id.setdefault(event.frame["id"], []).append(event)
        elif event.kind == "ignored":
            history.violate("replies", f"the plugin got a bad frame: {event.detail}")
    for request_id, arrivals in wire.arrivals.items():
        if (count := len(arrivals)) > 1:
            history.violate("replies", f"the id {request_id} reached the plugin {count} times")
    for call in history.calls:
        for message in _late(call, history.schedule.journal_cost):
            history.violate("calls", message, call)
        for message in _misreported(call, wire):
            history.violate("notes", message, call)
        if call.after_healing and call.outcome and not _may_end_so(call, history):
            history.violate("healing", f"{call.name} ended as {call.outcome}: {call.result}", call)
    for request in history.requests:
        for message in _misdelivered(request, wire):
            history.violate("replies", message, request.call)
    for message, call in _outlived_their_connection(history, wire):
        history.violate("disconnects", message, call)
    facts.check_notes(history)


def _late(call: Call, journal_cost: float) -> Iterator[str]:
    # A cancelled write finishes the transaction in hand, records a reply, and reopens its entry.
    clean_up = 3 * journal_cost + _ROUNDING
    if call.ended is None or call.ended > call.began + MAX_CALL_SECONDS + clean_up:
        yield f"{call.name} had not ended after {MAX_CALL_SECONDS} s"
    elif call.interrupted is not None and call.ended > call.interrupted + clean_up:
        yield f"{call.name} ran on for {call.ended - call.interrupted:.3f} s after it was cancelled"
    for request in call.requests:
        if _end_of(request) > request.began + request.timeout + GRACE_SECONDS + _ROUNDING:
            yield f"{request} outlived its deadline of {request.timeout:g} s"


def _end_of(request: Request) -> float:
    return math.inf if request.ended is None else request.ended


def _misreported(call: Call, wire: _Wire) -> Iterator[str]:
    """A call that says that nothing was written, or that only reads, let no write through."""
    if call.job.writes and call.outcome != Failure.NOT_SENT:
        return
    for request in call.requests:
        if request.writes and request.id in wire.arrivals:
            yield f"{call.name} ended as {call.outcome}, yet its {request.action} reached RemNote"


def _misdelivered(request: Request, wire: _Wire) -> Iterator[str]:
    arrivals = wire.arrivals.get(request.id, [])
    replies = [event.frame or {} for event in wire.replies.get(request.id, [])]
    match request.outcome:
        case NotSent() if arrivals:
            yield f"{request} ended as not sent, yet reached the plugin"
        case Done(result) if not any(reply.get("result") == result for reply in replies):
            yield f"{request} got a result that the plugin did not give it"
        case Refused(error) if not any(reply.get("error") == error for reply in replies):
            yield f"{request} got an error that the plugin did not give it"


def _outlived_their_connection(history: History, wire: _Wire) -> Iterator[tuple[str, Call]]:
    """A connection has ended once any caller is told so, or the plugin hangs up in plain sight."""
    ends: dict[str, float] = {}
    hang_ups = _plain_hang_ups(history)
    for request in history.requests:
        end = ends.get(request.connection, math.inf)
        if isinstance(request.outcome, Unknown) and request.outcome.cause is Cause.DISCONNECT:
            end = min(end, _end_of(request))
        for arrival in wire.arrivals.get(request.id, [])[:1]:
            end = min(end, hang_ups.get((arrival.rival, arrival.connection), math.inf))
        ends[request.connection] = end
    for request in history.requests:
        end = max(ends[request.connection], request.began)
        if _end_of(request) > end:
            ended = f"its connection had ended at {end:.3f} s"
            yield f"{request} was still pending after {ended}", request.call


def _plain_hang_ups(history: History) -> dict[tuple[bool, int], float]:
    hang_ups: dict[tuple[bool, int], float] = {}
    hiding, hidden = set(), set()
    for event in history.events:
        connection = event.rival, event.connection
        if isinstance(event.fault, _HIDE_A_DISCONNECT):
            if event.kind == "fault":
                hiding.add(event.fault)
            else:
                hiding.discard(event.fault)
        if hiding:
            hidden.add(connection)
        if event.kind == "disconnected":
            hang_ups[connection] = event.time
    return {connection: time for connection, time in hang_ups.items() if connection not in hidden}


def _may_end_so(call: Call, history: History) -> bool:
    """After healing a call is done, unless the plugin is too old or only `force` can settle it."""
    if call.outcome == DONE:
        return call.is_done
    needed = max(map(int, _NEEDS_PLUGIN.findall(call.result)), default=0)
    if call.outcome != Failure.NOT_SENT and needed > history.minor_after_healing:
        return True
    if call.outcome == Failure.REFUSED and _outdated_its_own_guard(call, history):
        return True
    if not _NEEDS_FORCE.search(call.result) or _a_look_settles(call, history):
        return False
    return any(
        request.left_in_doubt
        for request in history.requests
        if request.call.job is call.job or _made_for_all(request.call) & _made_for_all(call)
    )


def _outdated_its_own_guard(call: Call, history: History) -> bool:
    """The retry of a call that fell in the gap is a new call, and finds the change made already."""
    return bool(_GUARD_FAILED.search(call.result)) and any(
        earlier.job is call.job and earlier.fell_in_the_gap and earlier.entry != call.entry
        for earlier in history.calls
    )


def _a_look_settles(call: Call, history: History) -> bool:
    """Whether the job only adds lines of its own under a known parent, and they are all there."""
    schedule, job = history.schedule, call.job
    version = Version.parse(schedule.version)
    if version.renders_content and not version.reads_structured:  # Its reads give no ids.
        return False
    if any(isinstance(strike.fault, f.VersionChange) for strike in schedule.strikes):
        return False
    if any(retry.force for retry in job.retries):  # The lines may be an earlier sending's.
        return False
    return call.outcome == Failure.UNKNOWN and all(
        fact.kind == "added"
        and fact.value is not None
        and fact.note.rstrip(string.ascii_lowercase) == job.name
        and facts.holds(history.notes, fact)
        for fact in job.facts
    )


def _made_for_all(call: Call) -> set[str | None]:
    """The tags and lines that are made once, so that one job's doubt holds up the others."""
    tags = {fact.value for fact in call.job.facts if fact.kind == "tag"}
    return tags | {fact.note for fact in call.job.facts if fact.kind == "merged"}
