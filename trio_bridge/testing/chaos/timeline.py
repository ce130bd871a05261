"""Draws a run as one HTML page, with no script and nothing to fetch."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from html import escape
from importlib.resources import files
from string import Template

from trio_bridge.testing.chaos import lanes, trace
from trio_bridge.testing.chaos.history import History
from trio_bridge.testing.chaos.lanes import Lane, Span

_MAX_TICKS = 14
_MAX_DETAIL_CHARACTERS = 1500


def to_html(history: History, command: str) -> str:
    schedule, lines = history.schedule, list(trace.lines(history))
    # The margin is for the words at the end of the last bars.
    seconds = max(lines[-1]["time"], 1) * 1.18
    healing = next((line["time"] for line in lines if line["event"] == "healing"), seconds)
    groups = {
        "Faults": list(lanes.fault_lanes(schedule, lines)),
        "Connections": lanes.connection_lanes(lines),
        "Windows": lanes.window_lanes(lines),
        "Calls": lanes.call_lanes(lines, {c.job.name for c in history.calls if c.job.writes}),
    }
    outcomes = Counter(call.outcome or "never ended" for call in history.calls)
    broken = "".join(f"<li>{escape(str(violation))}</li>" for violation in history.violations)
    page = Template(files(__package__).joinpath("timeline.html").read_text(encoding="utf-8"))
    return page.substitute(
        seed=schedule.seed,
        verdict="failed" if broken else "passed",
        setting=escape(str(schedule).partition("\n")[0]),
        outcomes=", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()),
        command=escape(command),
        violations=broken and f"<ul class=violations>{broken}</ul>",
        healing=f"{healing / seconds:.3%}",
        step=f"{_tick_step(seconds) / seconds:.4%}",
        axis="".join(_ticks(seconds)),
        lanes="\n".join(_group(title, group, seconds) for title, group in groups.items()),
    )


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
    label = f'<b>{escape(lane.name)}</b> <span title="{escape(lane.label)}">{escape(lane.label)}'
    spans = "".join(dict.fromkeys(_span(span, seconds) for span in lane.spans))
    return (
        f'<details class="lane{" quiet" * lane.quiet}"><summary><div class=label>{label}</span>'
        f"</div><div class=track>{spans}</div></summary>"
        f"<table>{''.join(map(_row, lane.lines))}</table></details>"
    )


def _span(span: Span, seconds: float) -> str:
    place, when = f"left:{span.start / seconds:.3%}", f"{span.start:.3f} s"
    if span.end is not None:
        place += f";width:{(min(span.end, seconds) - span.start) / seconds:.3%}"
        when += f" to {span.end:.3f} s" if span.start < span.end < math.inf else ""
    text = span.text and f"<em>{escape(span.text)}</em>"
    return f'<i class="{escape(span.style)}" style="{place}" title="{when}">{text}</i>'


def _row(line: trace.Line) -> str:
    hidden = ("time", "event", "call", "connection", "rival", "id")
    detail = " ".join(
        value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for name, value in line.items()
        if name not in hidden
    )
    if len(detail) > _MAX_DETAIL_CHARACTERS:
        detail = detail[:_MAX_DETAIL_CHARACTERS] + "… (the trace has the rest)"
    return f"<tr><td>{line['time']:.3f}<td>{escape(line['event'])}<td>{escape(detail)}"
