"""Sorts a trace into lanes: one for each fault, connection, window and call, and others."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence

from attrs import Factory, define

from trio_bridge.testing.chaos.schedule import Schedule
from trio_bridge.testing.chaos.trace import Line

_SHOWN_OTHERWISE = ("run", "healing", "violation", "owner")


@define
class Span:
    """`style` is a class of the page's. An instant has no `end`. A lane's first may have `text`."""

    style: str
    start: float
    end: float | None = None
    text: str = ""


@define
class Lane:
    name: str
    label: str
    spans: list[Span] = Factory(list)
    lines: list[Line] = Factory(list)
    quiet: bool = False  # Nothing went wrong here.
    at_fault: bool = False  # It broke an invariant.


def fault_lanes(schedule: Schedule, lines: Sequence[Line]) -> Iterator[Lane]:
    for strike in sorted(schedule.strikes, key=lambda strike: strike.at):
        spec, end = str(strike.fault), strike.at + strike.lasts
        own = [
            line
            for line in lines
            if line["event"] in ("fault", "healed")
            and line["detail"] == spec
            and strike.at <= line["time"] <= round(end, 6)
        ]
        end = own[-1]["time"] if own and own[-1]["event"] == "healed" else end
        firings = [Span("fired", line["time"]) for line in own if line["event"] == "fault"]
        armed = Span("armed", strike.at, end, "" if firings else "never fired")
        yield Lane(strike.name, spec, [armed, *firings], own, quiet=not firings)


def connection_lanes(lines: Sequence[Line]) -> list[Lane]:
    lanes: dict[bool, Lane] = {}
    found: list[Lane] = []
    for line in lines:
        rival, time = "rival" in line, line["time"]
        if line["event"] == "connected":
            label = "a rival plugin" if rival else "the plugin"
            lanes[rival] = Lane(f"c{len(found) + 1}", label, [Span("open", time, math.inf)])
            found.append(lanes[rival])
        if (lane := lanes.get(rival)) is None or "connection" not in line:
            continue
        if line["event"] not in ("fault", "healed", "finished"):
            lane.lines.append(line)
        match line:
            case {"event": "disconnected", "detail": detail}:
                lane.spans[0].end, lane.spans[0].text = time, f"closed {detail}"
            case {"event": "sent", "frame": {"type": "hello", "version": version}}:
                lane.label += f" {version}"
            case {"event": "sent", "frame": {"type": "bundled_hello"}}:
                lane.label += " bundled"
            case {"event": "received" | "sent", "frame": {"id": _}}:
                lane.spans.append(Span("frame", time))
            case {"event": "lost" | "dial failed"}:
                lane.spans.append(Span("lost", time))
    return found


def window_lanes(lines: Sequence[Line], names: Mapping[int, str]) -> list[Lane]:
    """One for each process. `names` gives its window, which keeps its name when opened again."""
    lanes: dict[int, Lane] = {}
    reign = None
    for line in lines:
        event, window, time = line["event"], line.get("window", 0), line["time"]
        if event == "window" and window not in lanes:
            lanes[window] = Lane(names[window], f"process {window}", [Span("open", time, math.inf)])
        elif event == "window":
            lanes[window].spans[0].end, lanes[window].spans[0].text = time, line["detail"]
        elif event == "owner":
            if reign:
                reign.end = min(time, reign.end or time)
            reign = Span("owner", time, math.inf)
            if window in lanes:
                lanes[window].spans.append(reign)
                lanes[window].label = f"process {window}, owner"
        elif event == "log" and window in lanes:
            lanes[window].spans.append(Span("frame", time))
        if event in ("window", "owner", "log") and window in lanes:
            lanes[window].lines.append(line)
    return sorted(lanes.values(), key=lambda lane: lane.name)


def call_lanes(
    lines: Sequence[Line], writers: Collection[str], windows: Mapping[int, str]
) -> list[Lane]:
    """The jobs that write come first, and a job's retries straight after its first call."""
    lanes: dict[str, Lane] = {}
    by_id: dict[str, Lane] = {}
    requests: dict[str, Span] = {}
    jobs: dict[str, list[Lane]] = {}
    for line in lines:
        event, time = line["event"], line["time"]
        if event == "call":
            label = f"{line['tool'].removeprefix('remnote_')} in {windows[line['window']]}"
            lanes[line["call"]] = Lane(line["call"], label, [Span("unknown", time, math.inf)])
            jobs.setdefault(line["call"].partition(".")[0], []).append(lanes[line["call"]])
        elif event == "violation":
            for name in line.get("calls", ()):
                _blame(lanes[name], line)
        request_id = str(line.get("id") or line.get("frame", {}).get("id"))
        if (lane := lanes.get(line.get("call", "")) or by_id.get(request_id)) is None:
            continue
        lane.lines.append(line)
        if event == "request":
            by_id[request_id], requests[request_id] = lane, Span("request", time, math.inf)
            lane.spans.append(requests[request_id])
        elif event == "outcome":
            requests[request_id].end = time
        elif event == "answer":
            _answered(lane, line)
        elif event == "fault":
            lane.spans.append(Span("fired", time))
        elif event == "sent" and requests[request_id].end != math.inf:
            lane.spans.append(Span("late", time))
    for job in jobs.values():
        styles = {span.style for lane in job for span in lane.spans}
        job[0].quiet = len(job) == 1 and styles <= {"done", "request"}
    order = sorted(jobs, key=lambda name: name not in writers)
    return [lane for name in order for lane in jobs[name]]


def other_lanes(lines: Sequence[Line], drawn: Sequence[Lane]) -> list[Lane]:
    """One for each kind of event that has no lane of its own, such as the bridge's log."""
    placed = {id(line) for lane in drawn for line in lane.lines}
    lanes: dict[str, Lane] = {}
    for line in lines:
        event = line["event"]
        if id(line) not in placed and event not in _SHOWN_OTHERWISE and "connection" not in line:
            lane = lanes.setdefault(event, Lane(event, ""))
            lane.lines.append(line)
            lane.spans.append(Span("frame", line["time"]))
    return list(lanes.values())


def _blame(lane: Lane, violation: Line) -> None:
    bar, words = lane.spans[0], f"broke “{violation['invariant']}”"
    bar.style, lane.at_fault = "broke", True
    if words not in bar.text:
        bar.text = f"{bar.text or 'never ended'}, {words}"
    lane.lines.append(violation)


def _answered(lane: Lane, line: Line) -> None:
    for request in (span for span in lane.spans if span.style == "request"):
        request.end = min(request.end or 0, line["time"])  # From outside, its end is not seen.
    span, result = lane.spans[0], line.get("result")
    replayed = isinstance(result, dict) and "replayed" in result
    span.style, span.end = line["outcome"].replace(" ", "-"), line["time"]
    span.text = line["outcome"] + ", replayed" * replayed
