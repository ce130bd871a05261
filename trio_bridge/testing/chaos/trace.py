"""Writes a history as JSON lines. One schedule gives the same bytes every time.

That holds under any PYTHONHASHSEED and any number of workers, for the same versions of the bridge,
trio and Python. Each line has `time`, in virtual seconds, and one of these as its `event`:

- `run`, with `schedule`. First in each run.
- `call`, with `call`, `window`, `tool`, `arguments`. A call begins.
- `answer`, with `call`, `outcome`, `result` or `detail`. It ends: `done`, `refused`, `not sent`,
  `unknown` or `no answer`.
- `request`, with `call`, `id`, `action`. The call hands a request to the link.
- `outcome`, with `call`, `id`, `outcome`, `cause`. The request ends, or is `cancelled`.
- `received`, `sent`, `lost`, `ignored`, with `connection`, `frame`. A frame at the plugin, before
  any fault spoils it.
- `finished`, with `connection`, `id`. The plugin has run a request.
- `connected`, `disconnected`, `dial failed`, `waiting`, with `connection`, `detail`. The plugin's
  connection changes.
- `fault`, `healed`, with `detail`, `id`. A fault fires, on that request if there is an `id`, or is
  healed.
- `window`, `owner`, with `window`, `detail`. A window is first seen to have opened, ended or taken
  the lock.
- `log`, with `detail`. The bridge logs a warning or an error.
- `disk`, `edit`, with `detail`. A commit to the journal fails, or the user edits a note.
- `healing`. All faults are healed.
- `violation`, with `invariant`, `detail`, `calls`. Last in a run that failed. `calls` are those at
  fault.

A call's name is its job's and then its try: `j7.2` is the first retry of job `j7`. A rival plugin's
lines have `"rival": true`. After `--command`, the `run` line has `command`, and cannot be replayed.
"""

import json
from collections.abc import Iterator
from typing import Any

from trio_bridge.link.outcomes import Done, NotSent, Refused, Unknown
from trio_bridge.testing.chaos.history import DONE, Call, CallRequest, History, Remark
from trio_bridge.testing.chaos.schedule import Schedule
from trio_bridge.testing.events import Event

Line = dict[str, Any]

OUTCOMES = {Done: DONE, Refused: "refused", NotSent: "not sent", Unknown: "unknown"}


def to_text(history: History, command: str | None = None) -> str:
    """`command` is that of a real server, if the run was not in memory."""
    first, *rest = lines(history)
    first |= {"command": command} if command else {}
    return "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in (first, *rest))


def lines(history: History) -> Iterator[Line]:
    yield {"time": 0, "event": "run", "schedule": history.schedule.to_json()}
    begun: set[Call | CallRequest] = set()
    time = 0.0
    for time, happening in history.log:
        match happening:
            case Call():
                line = _answer(happening) if happening in begun else _call(happening)
                begun.add(happening)
            case CallRequest():
                line = _outcome(happening) if happening in begun else _request(happening)
                begun.add(happening)
            case Event():
                line = _event(happening)
            case Remark(kind, window, detail):
                line = {"event": kind, "window": window, "detail": detail or None}
        yield {"time": round(time, 6), **{k: v for k, v in line.items() if v is not None}}
    for violation in history.violations:
        found: Line = {"invariant": violation.invariant, "detail": violation.message}
        found |= {"calls": list(violation.calls)} if violation.calls else {}
        yield {"time": round(time, 6), "event": "violation", **found}


def _call(call: Call) -> Line:
    made = {"window": call.window, "tool": call.job.tool, "arguments": call.arguments}
    return {"event": "call", "call": call.name, **made}


def _answer(call: Call) -> Line:
    said = {"result" if call.outcome == DONE else "detail": call.result}
    return {"event": "answer", "call": call.name, "outcome": call.outcome, **said}


def _request(request: CallRequest) -> Line:
    return {
        "event": "request",
        "call": request.call.name,
        "id": request.id,
        "action": request.action,
    }


def _outcome(request: CallRequest) -> Line:
    outcome = request.outcome
    return {
        "event": "outcome",
        "call": request.call.name,
        "id": request.id,
        "outcome": "cancelled" if outcome is None else OUTCOMES[type(outcome)],
        "cause": outcome.cause.value if isinstance(outcome, NotSent | Unknown) else None,
    }


def _event(event: Event) -> Line:
    line = {"event": event.kind, "connection": event.connection, "rival": event.rival or None}
    if event.frame is not None and event.kind in ("fault", "finished"):
        return line | {"detail": event.detail or None, "id": event.frame["id"]}
    return line | {"detail": event.detail or None, "frame": event.frame}


def schedules_in(text: str) -> list[Schedule]:
    """The schedule of each run in a trace. Raises ValueError, naming the line."""
    schedules, in_memory = [], True
    for number, text_line in enumerate(text.split("\n"), 1):
        try:
            match json.loads(text_line.strip() or "{}"):
                case {"event": "run", "command": _}:
                    in_memory = False
                case {"event": "run", "schedule": schedule}:
                    schedules.append(Schedule.from_json(schedule))
        except (ValueError, RecursionError) as error:
            raise ValueError(f"line {number} is no line of a trace: {error}") from None
    if not in_memory:
        raise ValueError("it is of a run with --command, which only --seed can repeat")
    if not schedules:
        raise ValueError('it has no line with "event": "run"')
    return schedules
