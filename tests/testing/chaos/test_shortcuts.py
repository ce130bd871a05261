"""Shortcuts save time and change nothing else: callers and the plugin see what real frames give."""

import re

import pytest
import wsproto
from attrs import evolve

from trio_bridge import testing as t
from trio_bridge.link import acceptor
from trio_bridge.testing.chaos.running import run
from trio_bridge.testing.chaos.schedule import Fact, Job, Retry, Schedule, Strike
from trio_bridge.testing.faults import FAULTS, MALFORMATIONS, ConnectionFault, FrameFault

LIMIT = 100_000
# Each fault, with words that show it to have had its effect.
CASES = {
    **{t.Malformed(kind): "unknown" for kind in MALFORMATIONS if kind != "bad-utf8"},
    t.Malformed("bad-utf8"): "disconnected 1006",
    t.WrongId(): "unknown",
    t.Oversized(LIMIT): "j1.1 done",
    t.Oversized(LIMIT + 1): "disconnected 1009",
    t.CleanClose(1001): "disconnected 1001",
    t.CleanClose(after_reply=True): "disconnected 1000",
    t.Reset(): "disconnected 1006",
    t.Reset(after_reply=True): "disconnected 1006",
    t.HalfOpen(): "disconnected 1006",
    t.HalfOpen(redial=True): "disconnected 1006",
    t.StopReading(): "disconnected 1006",
    t.Sliced(7): "j1.1 done",
    t.Throttled(100): "j1.1 done",
    t.StalledHandshake(): "gave up on the stalled upgrade",
    t.Flapping(1): "disconnected 1006",
    t.Rival(): "HTTP 409",
    t.VersionChange("0.12.0"): "disconnected 1000",
    t.ReplyOnNextConnection(): "disconnected 1006",
    t.OwnerDies(): "disconnected 1006",
}


def struck_write(fault, window):
    write = Job(
        name="j1",
        at=1,
        window=window,
        tool="remnote_create_note",
        arguments={"title": "j1a", "parentId": "inbox"},
        writes=True,
        facts=(Fact("added", "j1a", "inbox"),),
        retries=(Retry(6, 0), Retry(20, 1)),
    )
    # Faults are healed when the last job ends, so this one gives them time.
    last = Job(name="j2", at=35, window=0, tool="remnote_status", arguments={})
    strike = Strike(name="f1", at=0.5, lasts=30, fault=evolve(fault, action="create_note"))
    setting = {"seed": 0, "version": "0.17.0", "search": "all-words", "windows": 2}
    return Schedule(**setting, note_cost=0.01, jobs=(write, last), strikes=(strike,))


def story(schedule):
    history = run(schedule)
    assert history.violations == []
    told = [(c.ended, f"{c.name} {c.outcome}") for c in history.calls if c.name.startswith("j")]
    told += [
        # The libraries' wording after this code is not copied.
        (event.time, re.sub("(?<=1009) .*", "", f"{event.kind} {event.detail}"))
        for event in history.events
        if event.kind in ("connected", "disconnected", "dial failed")
    ]
    return sorted(told)


@pytest.mark.parametrize("window", [0, 1], ids=["owner", "guest"])
@pytest.mark.parametrize("fault", CASES, ids=str)
def test_a_struck_write_goes_the_same_way(fault, window, monkeypatch):
    monkeypatch.setattr(acceptor, "MAX_FRAME", LIMIT)
    schedule = struck_write(fault, window)
    real = story(schedule)
    assert any(CASES[fault] in words for _, words in real)

    monkeypatch.delattr(wsproto, "WSConnection")
    short = story(evolve(schedule, shortcuts=True))
    assert [words for _, words in short] == [words for _, words in real]
    if not isinstance(fault, t.Throttled):  # Its delay counts the headers' bytes.
        assert short == real


def test_every_fault_of_frames_and_connections_is_compared():
    kinds = {kind for kind in FAULTS if issubclass(kind, FrameFault | ConnectionFault)}
    assert kinds <= set(map(type, CASES))
