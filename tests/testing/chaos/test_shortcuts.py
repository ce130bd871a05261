"""Shortcuts save time and change nothing else: callers and the plugin see what real frames give."""

import pytest
from attrs import evolve

from trio_bridge import testing as t
from trio_bridge.link import acceptor
from trio_bridge.testing.chaos.running import run
from trio_bridge.testing.chaos.schedule import Fact, Job, Retry, Schedule, Strike
from trio_bridge.testing.faults import MALFORMATIONS

LIMIT = 100_000
FAULTS = [
    *map(t.Malformed, MALFORMATIONS),
    t.Oversized(LIMIT),
    t.Oversized(LIMIT + 1),
    t.CleanClose(1001),
    t.CleanClose(after_reply=True),
    t.Reset(),
    t.Reset(after_reply=True),
    t.HalfOpen(),
    t.HalfOpen(redial=True),
    t.StopReading(),
    t.Sliced(7),
    t.StalledHandshake(),
    t.Flapping(1),
    t.Rival(),
    t.VersionChange("0.12.0"),
    t.ReplyOnNextConnection(),
    t.OwnerDies(),
    t.GuestDies(),
    t.StdinEnds(),
]


def story(schedule):
    history = run(schedule)
    assert history.violations == []
    calls = [(call.name, call.outcome, call.ended) for call in history.calls if call.job.writes]
    changes = [
        (event.time, event.kind, event.rival, event.detail.partition(" Exceeded")[0])
        for event in history.events
        if event.kind in ("fault", "connected", "disconnected", "dial failed")
    ]
    assert "fault" in {kind for _, kind, _, _ in changes}
    return calls, sorted(changes)


@pytest.mark.parametrize("window", [0, 1], ids=["owner", "guest"])
@pytest.mark.parametrize("fault", FAULTS, ids=str)
def test_a_struck_write_goes_the_same_way(fault, window, monkeypatch):
    monkeypatch.setattr(acceptor, "MAX_FRAME", LIMIT)
    job = Job(
        name="j1",
        at=1,
        window=window,
        tool="remnote_create_note",
        arguments={"title": "j1a Tromsø", "parentId": "inbox"},
        writes=True,
        facts=(Fact("added", "j1a", "inbox"),),
        retries=(Retry(6, 0), Retry(20, 1)),
    )
    strike = Strike(name="f1", at=0.5, lasts=30, fault=evolve(fault, action="create_note"))
    setting = {"seed": 0, "version": "0.17.0", "search": "all-words", "windows": 2}
    schedule = Schedule(**setting, note_cost=0.01, jobs=(job,), strikes=(strike,))
    assert story(evolve(schedule, shortcuts=True)) == story(schedule)
