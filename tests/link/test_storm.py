"""Requests amid random kills, freezes and disconnects: no outcome may ever be a lie."""

import random
from collections import Counter
from contextlib import suppress

import pytest
import trio
from trio_websocket import ConnectionClosed

from tests.link.rig import Peer, drain
from trio_bridge.link.outcomes import Done, NotSent


class Storm:
    def __init__(self, rig, seed):
        self.rig, self.random = rig, random.Random(seed)
        self.windows, self.links, self.outcomes = [], [], []
        self.received = Counter()
        self.peer = None

    async def open_window(self):
        self.windows.append(await self.rig.window())
        self.links.append(self.windows[-1].link)

    async def play_plugin(self):
        while True:
            with suppress(OSError, ConnectionClosed), trio.move_on_after(5) as dialling:
                if isinstance(peer := await self.rig.dial(), Peer):
                    dialling.deadline, self.peer = float("inf"), peer
                    await peer.send(type="hello", version="0.17.0")
                    while True:
                        self.rig.start(self.answer, await peer.receive())
            await trio.sleep(1)

    async def answer(self, frame):
        self.received[frame.get("id")] += 1
        await trio.sleep(self.random.choice([0, 0, 1, 5, 6]))
        with suppress(ConnectionClosed):
            await self.peer.send(id=frame.get("id"), type="pong", result=frame.get("id"))

    async def call(self, link, request_id):
        if not isinstance(plugin := await link.attach(), NotSent):
            with trio.move_on_after(self.random.choice([0, 1, 5, 10, 10])):
                outcome = await plugin.request("write", {}, request_id=request_id)
                self.outcomes.append((request_id, outcome))

    async def strike(self):
        window = self.random.choice(self.windows)
        match self.random.randrange(8):
            case 0:
                self.windows.remove(window)
                window.kill()
                await self.open_window()
            case 1:
                window.host.freeze()
                await trio.sleep(self.random.choice([1, 7]))
                window.host.thaw()
            case 2:
                self.peer.stream.reset()


@pytest.mark.parametrize("seed", range(8))
async def test_outcomes_stay_true_and_the_link_heals(autojump_clock, rig, seed):
    storm = Storm(rig, seed)
    for _ in range(3):
        await storm.open_window()
    rig.start(storm.play_plugin)
    await storm.links[0].attach()
    for n in range(80):
        rig.start(storm.call, storm.random.choice(storm.windows).link, f"write {n}")
        await storm.strike()
        await trio.sleep(storm.random.choice([0, 0, 1]))
    await trio.sleep(60)

    late = [late for link in storm.links for late in drain(link.late_outcomes)]
    assert storm.outcomes and late
    for request_id, outcome in storm.outcomes + [(x.request_id, x.outcome) for x in late]:
        assert storm.received[request_id] <= (0 if isinstance(outcome, NotSent) else 1)
        assert not isinstance(outcome, Done) or outcome.result == request_id
    for window in storm.windows:
        status = await window.link.status()
        assert (status.problem, status.windows, status.statistics.pending) == (None, 3, 0)
