"""Draws a run as one HTML page, with no script and nothing to fetch."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from html import escape
from importlib.resources import files
from string import Template

from trio_bridge.testing.chaos import lanes, trace
from trio_bridge.testing.chaos.history import Check, History, Violation
from trio_bridge.testing.chaos.lanes import Lane, Span

_MAX_TICKS = 14
_WITH_MARGIN = 1.25  # For the words at the end of the last bars.
_MAX_DETAIL_CHARACTERS = 1500
_LEGEND = {
    "broke": "broke an invariant",
    "done": "done",
    "unknown": "unknown",
    "error": "error",
    "not-sent": "not sent",
    "refused": "refused",
    "no-answer": "no answer",
    "fired": "fault fires",
    "late": "late reply",
    "lost": "lost frame or failed dial",
    "frame": "frame or other event",
    "owner": "owns the port",
}


def to_html(history: History, command: str, skipped: Mapping[Check, str] | None = None) -> str:
    """`command` runs it again. `skipped` has the checks that were not made, and why."""
    schedule, lines = history.schedule, list(trace.lines(history))
    seconds = max(lines[-1]["time"], 1) * _WITH_MARGIN
    healing = next((line["time"] for line in lines if line["event"] == "healing"), seconds)
    windows = {pid: history.window_name(pid) for pid in history.places}
    writers = {call.job.name for call in history.calls if call.job.writes}
    groups = {
        "Faults": list(lanes.fault_lanes(schedule, lines)),
        "Connections": lanes.connection_lanes(lines),
        "Windows": lanes.window_lanes(lines, windows),
        "Calls": lanes.call_lanes(lines, writers, windows),
    }
    drawn = [lane for group in groups.values() for lane in group]
    groups["Other"] = lanes.other_lanes(lines, drawn)
    styles = {span.style for lane in drawn for span in lane.spans}
    outcomes = Counter(call.outcome or "never ended" for call in history.calls)
    broken = "".join(map(_violation, history.violations))
    unmade = "".join(
        f"<p>Not checked: {check} ({escape(why)}).</p>"
        for check, why in (skipped or {}).items()
        if all(violation.invariant != check for violation in history.violations)
    )
    page = Template(files(__package__).joinpath("timeline.html").read_text(encoding="utf-8"))
    return page.substitute(
        seed=schedule.seed,
        verdict="failed" if broken else "passed",
        setting=escape(str(schedule).partition("\n")[0]),
        outcomes=", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()),
        command=escape(command),
        violations=broken and f"<ul class=violations>{broken}</ul>",
        unmade=unmade,
        legend=" ".join(
            f'<span><i class="{style}"></i>{words}</span>'
            for style, words in _LEGEND.items()
            if style in styles
        ),
        healing=f"{healing / seconds:.3%}",
        step=f"{_tick_step(seconds) / seconds:.4%}",
        axis="".join(_ticks(seconds)),
        lanes="\n".join(_group(title, group, seconds) for title, group in groups.items()),
    )


def _violation(violation: Violation) -> str:
    first, _, rest = escape(str(violation)).partition("\n")
    links = "".join(f' <a href="#{name}">{name}</a>' for name in map(escape, violation.calls))
    more = rest and f"<details><summary>More</summary>{rest}</details>"
    return f"<li>{first}{links}{more}</li>"


def _tick_step(seconds: float) -> int:
    steps: Iterator[int] = (step * 10**power for power in range(9) for step in (1, 2, 5))
    return next(step for step in steps if seconds / step <= _MAX_TICKS)


def _ticks(seconds: float) -> Iterator[str]:
    for tick in range(0, math.ceil(seconds * 0.96), _tick_step(seconds)):
        yield f'<span style="left:{tick / seconds:.3%}">{tick} s</span>'


def _group(title: str, group: Iterable[Lane], seconds: float) -> str:
    rows = "\n".join(_lane(lane, seconds) for lane in group)
    return rows and f"<section id={title.lower()}><h2>{title}</h2>\n{rows}</section>"


def _lane(lane: Lane, seconds: float) -> str:
    # A fault's spec has no spaces, so it is told where it may wrap.
    label = f"<b>{escape(lane.name)}</b> <span>{escape(lane.label).replace(',', ',<wbr>')}</span>"
    marks = f' at-fault" id="{escape(lane.name)}' if lane.at_fault else " quiet" * lane.quiet
    spans = "".join(dict.fromkeys(_span(span, seconds) for span in lane.spans))
    return (
        f'<details class="lane{marks}"><summary><div class=label>{label}'
        f"</div><div class=track>{spans}{_words(lane, seconds)}</div></summary>"
        f"<table>{''.join(map(_row, lane.lines))}</table></details>"
    )


def _span(span: Span, seconds: float) -> str:
    place, when = f"left:{span.start / seconds:.3%}", f"{span.start:.3f} s"
    if span.end is not None:
        place += f";width:{(min(span.end, seconds) - span.start) / seconds:.3%}"
        when += f" to {span.end:.3f} s" if span.start < span.end < math.inf else ""
    return f'<i class="{escape(span.style)}" style="{place}" title="{when}"></i>'


def _words(lane: Lane, seconds: float) -> str:
    """Beside the lane's marks, which would cover them, and on the side that has more room."""
    if not (text := lane.spans[0].text):
        return ""
    last = min(max(span.end or span.start for span in lane.spans), seconds / _WITH_MARGIN)
    first = min(span.start for span in lane.spans)
    if first > seconds - last:
        return f'<em style="right:{1 - first / seconds:.3%}">{escape(text)}</em>'
    return f'<em style="left:{last / seconds:.3%}">{escape(text)}</em>'


def _row(line: trace.Line) -> str:
    hidden = ("time", "event", "call", "calls", "window", "connection", "rival", "id")
    detail = " ".join(
        value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for name, value in line.items()
        if name not in hidden
    )
    if len(detail) > _MAX_DETAIL_CHARACTERS:
        detail = detail[:_MAX_DETAIL_CHARACTERS] + "… (the trace has the rest)"
    return f"<tr><td>{line['time']:.3f}<td>{escape(line['event'])}<td>{escape(detail)}"
