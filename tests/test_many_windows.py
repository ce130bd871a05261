"""Real processes share one plugin while their owner is killed again and again."""

import collections
import random

import trio

from tests.support.seats import Seat
from trio_bridge.testing import Latency, SimulatedPlugin
from trio_bridge.testing.verdict.client import free_port

WINDOWS, NOTES, KILLS, TRIES = 5, 200, 10, 4


def call_for(number):
    mark = f"mark-{number:03}"
    return [
        ("remnote_create_note", {"title": mark, "parentId": "inbox", "tags": ["shared tag"]}),
        ("remnote_update_note", {"remId": "trips", "appendContent": mark}),
        ("remnote_create_note", {"title": mark}),
        ("remnote_append_journal", {"content": mark, "timestamp": False}),
    ][number % 4]


async def write(seat, number):
    """Retry until done, or until declared unknown twice. Gives every outcome on the way."""
    tool, arguments = call_for(number)
    outcomes = []
    while "done" not in outcomes and outcomes.count("unknown") < 2:
        outcomes.append((await seat.call(tool, **arguments))[0])
        if outcomes.count("not sent") >= TRIES:
            break
    return outcomes


async def whole_history(seat):
    entries, page = [], {"nextBefore": None}
    while "nextBefore" in page:
        outcome, result = await seat.call("remnote_history", limit=100, before=page["nextBefore"])
        if outcome != "killed":
            page = result
            entries += page["entries"]
    return entries


async def kill_owner(seats):
    while True:
        for seat in seats:
            _, status = await seat.call("remnote_status")
            if status and status["role"] == "owner" and status["connected"]:
                await seat.kill()
                return


async def test_no_write_is_lost_doubled_or_misreported(record_property):
    port, plugin, rng = free_port(), SimulatedPlugin(seed=1), random.Random(1)
    plugin.fault(Latency(0.02, 0.02))
    seats = [Seat("--timeout", "3") for _ in range(WINDOWS)]
    numbers, outcomes = iter(range(NOTES)), {}
    # Each kill comes a few notes into a batch, when every window has a write under way.
    kill_at = {batch * NOTES // KILLS + rng.randrange(8, 15) for batch in range(KILLS)}
    one_kill_at_a_time = trio.Lock()

    async def kill():
        async with one_kill_at_a_time:
            await trio.sleep(rng.random() * 0.05)
            await kill_owner(seats)

    async def agent(seat, work):
        for number in numbers:
            if number in kill_at:
                work.start_soon(kill)
            elif number % (NOTES // KILLS) < WINDOWS:
                async with one_kill_at_a_time:  # Or the writes could outrun the kills.
                    pass
            outcomes[number] = await write(seat, number)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(plugin.run, f"ws://127.0.0.1:{port}")
        for seat in seats:
            nursery.start_soon(seat.run, port)
        for seat in seats:
            await seat.ready.wait()
        plugin.reconnect()
        async with trio.open_nursery() as work:
            for seat in seats:
                work.start_soon(agent, seat, work)
        history = await whole_history(seats[0])
        nursery.cancel_scope.cancel()

    assert plugin.connections >= KILLS
    assert len(plugin.notes.titled("shared tag")) == 1
    for number, seen in outcomes.items():
        mark = f"mark-{number:03}"
        copies = len(plugin.notes.titled(mark))
        # The one gap: killed after the journal closed an entry, and before the answer left.
        closed = [e for e in history if mark in e["arguments"] and e["outcome"] == "done"]
        gaps = min(seen.count("killed"), len(closed) - ("done" in seen))
        assert copies <= 1 + gaps, (mark, seen)
        assert copies >= 1 or "done" not in seen, (mark, seen)
        assert copies == 0 or set(seen) != {"not sent"}, (mark, seen)
        assert "refused" not in seen, (mark, seen)
    endings = collections.Counter(seen[-1] for seen in outcomes.values())
    record_property("endings", dict(endings))
    record_property("retried", sum(len(seen) > 1 for seen in outcomes.values()))
    assert endings["done"] > NOTES / 2
