"""Runs calls through the real bridge on a virtual clock, and draws docs/cancellation.svg."""

from collections.abc import Iterator
from html import escape
from pathlib import Path

import trio
import trio.testing
from attrs import define

from trio_bridge.testing import CallError, Event, ReplyLate, Reset, System, open_system

LEFT, TOP, ROW, WIDTH, SECONDS = 130, 52, 34, 858, 13
PIXEL = SECONDS / (WIDTH - LEFT)
COLOURS = {"done": "#1a7f37", "replayed": "#1a7f37", "unknown": "#bf5b04", "cancelled": "#8250df"}
GREY, RED = "#59636e", "#cf222e"


@define
class Call:
    label: str
    started: float
    ended: float = 0
    outcome: str = "cancelled"


async def record() -> tuple[list[Call], list[Event]]:
    calls: list[Call] = []
    events: list[Event] = []
    write = "remnote_append_journal", {"content": "Saw Io"}
    read = "remnote_search", {"query": "planet"}

    async def call(system: System, label: str, patience: float, tool: str, given: dict) -> None:
        calls.append(made := Call(label, trio.current_time()))
        with trio.move_on_after(patience):
            try:
                result = await system.call(tool, **given)
                made.outcome = "replayed" if result.get("replayed") else "done"
            except CallError as error:
                made.outcome = str(error.failure)
        made.ended = trio.current_time()

    script = [  # When, the label, the call, the plugin's delay, the client's patience.
        (0, "write", write, ReplyLate(6.5), 60),
        (1, "read", read, ReplyLate(1), 60),
        (2, "read", read, ReplyLate(2.5), 1),
        (5.5, "the write again", write, ReplyLate(0), 60),
        (7.5, "read", read, ReplyLate(3), 60),
        (8, "read", read, ReplyLate(2.5), 60),
        (8.5, "read", read, ReplyLate(2), 60),
        (10, "read", read, ReplyLate(1), 60),
    ]

    async def break_the_socket(system: System) -> None:
        await trio.sleep_until(9.5)
        system.fault(Reset())

    async with open_system() as system, trio.open_nursery() as nursery:
        system.plugin.observer = events.append
        nursery.start_soon(break_the_socket, system)
        for when, label, what, delay, patience in script:
            await trio.sleep_until(when)
            system.heal()
            system.fault(delay)
            nursery.start_soon(call, system, label, patience, *what)
    return calls, events


def draw(calls: list[Call], events: list[Event]) -> str:
    bottom = TOP + ROW * len(calls)
    height = bottom + 28
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" '
            f'width="{WIDTH}" font-family="system-ui, sans-serif" font-size="13">',
            "<title>Eight calls: a deadline, a client's cancellation and a disconnect</title>",
            f'<rect width="{WIDTH}" height="{height}" rx="8" fill="#fff"/>',
            text(
                16, 22, "Thick bar: the caller waits. Thin bar: the plugin has the request.", GREY
            ),
            *axis(events, bottom),
            *lanes(calls, events),
            "</svg>\n",
        ]
    )


def axis(events: list[Event], bottom: int) -> Iterator[str]:
    down, up = (next(e.time for e in events if e.kind == k) for k in ("disconnected", "connected"))
    yield bar(down, up, TOP - 8, bottom - TOP + 8, "#ffebe9")
    yield text(x_of(down), TOP - 14, "no connection", RED)
    for second in range(SECONDS):
        yield bar(second, second + PIXEL, TOP - 8, bottom - TOP + 8, "#e6e9ed")
        yield text(x_of(second) - 4, bottom + 16, f"{second} s", GREY)


def lanes(calls: list[Call], events: list[Event]) -> Iterator[str]:
    arrivals = [e for e in events if e.kind == "received" and "action" in e.frame]
    for row, call in enumerate(calls):
        y = TOP + ROW * row
        yield text(16, y + 11, call.label, "#1f2328")
        yield bar(call.started, call.ended, y, 12, COLOURS[call.outcome])
        yield text(x_of(call.ended) + 6, y + 10, call.outcome, COLOURS[call.outcome])
        action = "append_journal" if "write" in call.label else "search"
        own = (e for e in arrivals if e.frame["action"] == action and e.time >= call.started)
        if arrival := next(own, None):
            ends = (e for e in events if e.kind in ("sent", "lost"))
            reply = next(e for e in ends if e.frame.get("id") == arrival.frame["id"])
            yield bar(arrival.time, reply.time, y + 16, 4, GREY)
            if reply.time > call.ended:
                fate = "reply lost" if reply.kind == "lost" else "late reply"
                yield text(x_of(reply.time) + 6, y + 23, fate, GREY)


def x_of(seconds: float) -> int:
    return round(LEFT + seconds * (WIDTH - LEFT) / SECONDS)


def bar(start: float, end: float, y: int, height: int, colour: str) -> str:
    width = x_of(end) - x_of(start)
    return f'<rect x="{x_of(start)}" y="{y}" width="{width}" height="{height}" fill="{colour}"/>'


def text(x: int, y: int, words: str, colour: str) -> str:
    return f'<text x="{x}" y="{y}" fill="{colour}">{escape(words)}</text>'


def picture() -> str:
    return draw(*trio.run(record, clock=trio.testing.MockClock(autojump_threshold=0)))


if __name__ == "__main__":
    Path(__file__).parents[1].joinpath("cancellation.svg").write_text(picture(), encoding="utf-8")
