"""Checks a history: how each call ended, and when. The other checks start here too.

What must hold, by invariant:

- `calls`: Every call ends within 50 s, and every request within its deadline. A job of many moves
  stops by itself before then. A cancelled call ends as soon as the journal has recorded that.
- `replies`: A caller gets only what the plugin answered to its own request, in that order. No id is
  used twice, no frame is spoilt, and a request that ends as `not sent` never arrives. A write's
  reply that reaches the owner reaches the journal, even if its caller has gone.
- `disconnects`: All the requests on a connection, in every window, end at the instant that it does.
- `promptness`: Nothing waits on for a reply that has come, a plugin that is attached or a lock that
  is free.
- `cancellation`: A request leaves every queue when its caller goes, in any window. The journal then
  has it as not sent. A cancelled call sends nothing more.
- `locks`: A lock has one holder. Two calls never write to one note at once, and are never at work
  on one entry, whether to repeat it or to undo it.
- `liveness`: The bridge drops a silent socket within 25 s, and at once if the plugin dials again.
  It never drops a sound one.
- `journal`: A write is synced to the journal before it reaches the plugin. Lines that may have
  landed are not journalled for sending again without `force`.
- `notes`: When a call is done, and at the end, all that it asked for is so, and the user's edits
  stand. What it added exists once, what any other call added at most once, and a preview or a `not
  sent` call wrote nothing. Lines keep their order, and no other note is changed or made. A
  deliberate repeat runs again. A tag is made once. No two calls are told that they added the same
  note.
- `owner`: Only the lock's holder binds the port or relays. The windows find a new owner within half
  a second.
- `healing`: After healing a call is done, unless the plugin is too old for it, or a write that was
  left in doubt needs `force`. That is no excuse if the job only adds lines under a known parent and
  they are all there, except on plugin 0.6, across a change of version, after `force`, or if the
  read before the write failed.
- `leaks`: The tables of waiters, relayed requests and locks hold only what the calls in flight
  account for. At the end no call, task, request or stream is left over.
- `bugs`: The bridge logs no error and does not crash, and time never stops passing.

The limits of the guarantee allow these exceptions:

- One more copy for each call with `force`.
- One more copy if a call's entry had closed when its window was killed, or when it was cancelled
  and the disk failed, so that its retry began a new entry. That retry may also be refused by its
  own `expectedOld…` argument. The summary counts such calls. A cancellation is not excused, nor an
  earlier kill.
- No agent retries in the instant between a call being recorded as done and its answer.
- An undo may be overwritten by a request that the plugin was still running when the undo began.
- A tag of one or two letters may be made again after the classic plugin made it for a line's text.
- An undo of an undo brings a tag back, even if its name was made anew while it was in the trash.
- A result may say what it did not do: `failures` or `left`, if a request of that job went wrong, or
  a new note's `unverified` tags. A read may be partial, with a warning, if one of its requests
  failed.
- A reply may be lost with a socket that is reset, an owner that ends, a commit that fails, or a
  window that is killed just as the reply reaches it. Its step then stays in doubt.
"""

import re
import string
from collections.abc import Iterator

from trio_bridge.calls import MAX_CALL_SECONDS, Failure
from trio_bridge.link.outcomes import Done, Refused
from trio_bridge.testing import faults as f
from trio_bridge.testing.chaos import bundled_checks, bystanders, facts, liveness, replies
from trio_bridge.testing.chaos.history import DONE, Call, History
from trio_bridge.testing.chaos.schedule import Schedule
from trio_bridge.testing.model.versions import Version

# What a guest allows its owner beyond the deadline.
GRACE_SECONDS = 0.25
_ROUNDING = 1e-6
_NEEDS_PLUGIN = re.compile(r"\(needs plugin 0\.(\d+)")
_GUARD_FAILED = re.compile(
    "does not match expectedOldParentRemId|Expected old remType"  # As the classic plugin says it.
    r"|and not under \S+ as expected|The note's remType is"
)
_NEEDS_FORCE = re.compile("It was not sent again|may still be adding these lines|temporary note")


def check(history: History) -> None:
    traffic = replies.Traffic.of(history)
    for call in history.calls:
        for message in _late(call, history.schedule):
            history.violate("calls", message, call)
        for message in _misreported(call, history, traffic):
            history.violate("notes", message, call)
        if _reordered_its_hits(call):
            history.violate("replies", f"{call.name} changed the order of RemNote's hits", call)
        if call.after_healing and call.outcome and not _may_end_so(call, history):
            history.violate("healing", f"{call.name} ended as {call.outcome}: {call.result}", call)
    replies.check(history, traffic)
    liveness.check(history)
    facts.check_notes(history)
    bystanders.check(history)
    if history.schedule.bundled:
        bundled_checks.check(history, traffic)


def _late(call: Call, schedule: Schedule) -> Iterator[str]:
    # A cancelled write finishes the transaction in hand, records a reply, and reopens its entry.
    clean_up = 2 * schedule.journal_cost + schedule.slowest_commit + _ROUNDING
    if call.ended is None or call.ended > call.began + MAX_CALL_SECONDS + clean_up:
        yield f"{call.name} had not ended after {MAX_CALL_SECONDS} s"
    elif call.interrupted is not None and call.ended > call.interrupted + clean_up:
        yield f"{call.name} ran on for {call.ended - call.interrupted:.3f} s after it was cancelled"
    elif _overran(call):
        yield f"{call.name} was stopped at {MAX_CALL_SECONDS} s, and did not say how to go on"
    for request in call.requests:
        if request.end > request.began + request.timeout + GRACE_SECONDS + _ROUNDING:
            yield f"{request} outlived its deadline of {request.timeout:g} s"


def _overran(call: Call) -> bool:
    """A job that only moves notes can stop between any two requests, so it must do so in time."""
    paced = call.job.tool in ("remnote_organize", "remnote_undo")
    moves = {request.action for request in call.requests if request.writes} == {"move_note"}
    return paced and moves and call.outcome == Failure.UNKNOWN and "was stopped" in call.result


def _misreported(call: Call, history: History, traffic: replies.Traffic) -> Iterator[str]:
    """A call that has finished says so. One that says it wrote nothing let no write through."""
    if call.closing and call.outcome == Failure.UNKNOWN:
        yield f"{call.name} had done all its work, yet ended as unknown"
    denies = not call.job.writes or call.outcome == Failure.NOT_SENT
    if denies or (call.outcome == Failure.REFUSED and "Nothing was written" in call.result):
        for request in call.requests:
            turned_down = not denies and isinstance(request.outcome, Refused)
            got_through = request.id in (
                history.last_writes if request.is_list else traffic.arrivals
            )
            if request.writes and got_through and not turned_down:
                yield f"{call.name} ended as {call.outcome}, yet {request} reached RemNote"


def _reordered_its_hits(call: Call) -> bool:
    pages = [request.outcome for request in call.requests if request.action == "search"]
    if (call.job.tool, call.outcome) != ("remnote_search", DONE):
        return False
    if not pages or not isinstance(pages[-1], Done):  # The bundled plugin leaves order to us.
        return False
    given, got = ([hit["remId"] for hit in r["results"]] for r in (call.result, pages[-1].result))
    return given != got[: len(given)]


def _may_end_so(call: Call, history: History) -> bool:
    """After healing a call is done, unless the plugin is too old or only `force` can settle it."""
    if call.outcome == DONE:
        return call.is_done
    needed = max(map(int, _NEEDS_PLUGIN.findall(call.result)), default=0)
    if call.outcome != Failure.NOT_SENT and needed > history.minor_after_healing:
        return True
    if call.outcome == Failure.REFUSED and _outdated_its_own_guard(call, history):
        return True
    if history.schedule.bundled:
        return _is_stranded(call, history)
    if not _NEEDS_FORCE.search(call.result) or _a_look_settles(call, history):
        return False
    return any(
        request.left_in_doubt
        for request in history.requests
        if request.call.job is call.job or _made_for_all(request.call) & _made_for_all(call)
    )


def _is_stranded(call: Call, history: History) -> bool:
    """Whether it waits on a write that the classic plugin left in doubt, or one in other notes."""
    swapped = _NEEDS_FORCE.search(call.result) or "Switch back to the classic" in call.result
    switched = "another knowledge base" in call.result
    return any(
        (swapped and request.left_in_doubt and not request.is_list)
        or (switched and request.writes and request.knowledge_base == history.other_notes.id)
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
    senders = (c for c in history.calls if c.job is job and any(r.writes for r in c.requests))
    if any(sender.missed_a_read for sender in senders):  # It wrote with no look beforehand.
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
