import itertools
import os
import subprocess
import sys

import pytest
import trio
import trio.testing

from tests.testing.peer import Peer
from trio_bridge.testing import (
    OwnerDies,
    ReplyLate,
    ReplyLost,
    Reset,
    SimulatedPlugin,
    StillRunning,
)
from trio_bridge.testing.dialling import parse_url

BURST = [1, 2, 4, 8, 16, 30, 30, 30, 30, 30]


@pytest.fixture
def peer(nursery):
    return Peer(nursery)


def gaps(times):
    return [later - earlier for earlier, later in itertools.pairwise(times)]


async def refused_plugin(peer, version="0.17.0"):
    peer.accepting = False
    plugin = SimulatedPlugin(version)
    await peer.nursery.start(plugin.run, peer.dial)
    return plugin


@pytest.mark.parametrize(("version", "greetings"), [("0.5.0", []), ("0.8.0", ["0.8.0"])])
async def test_greets_if_its_version_does_and_answers_both_kinds_of_ping(
    autojump_clock, peer, version, greetings
):
    await peer.attach(version)
    await peer.send({"type": "ping"})
    assert await peer.receive() == {"type": "pong"}
    assert peer.greetings == greetings
    with trio.fail_after(1):
        await peer.sockets[0].ping()


@pytest.mark.parametrize("origin", ["null", "https://example.com", None])
async def test_presents_its_origin(autojump_clock, peer, origin):
    await peer.attach(origin=origin)
    assert dict(peer.handshakes[0].headers).get(b"origin") == (origin and origin.encode())


@pytest.mark.parametrize(
    "message",
    [
        "{",
        "null",
        "[" * 100_000,
        '{"id": NaN, "action": "get_status"}',
        b'{"id": "a", "action": "get_status"}',
        '{"type": "other"}',
        '{"type": "companion_info", "kind": "cli", "version": "1"}',
        '{"id": "a"}',
        '{"action": "get_status"}',
        '{"id": "", "action": "get_status"}',
        '{"id": 0, "action": "get_status"}',
    ],
    ids=lambda message: repr(message[:40]),
)
async def test_frames_that_get_no_reply(autojump_clock, peer, message):
    await peer.attach()
    await peer.sockets[0].send_message(message)
    await peer.request(7)
    assert [frame["id"] for frame in await peer.drain()] == [7]


@pytest.mark.parametrize("action", ["explode", ["search"], {"a": 1}, 5])
async def test_an_unknown_action_gets_an_error(autojump_clock, peer, action):
    await peer.attach()
    await peer.request("a", action)
    assert (await peer.receive())["error"].startswith("Unknown action: ")


async def test_text_goes_out_as_javascript_writes_it(autojump_clock, peer):
    await peer.attach()
    await peer.request("心 \ud83d")
    assert (await peer.receive_raw()).startswith('{"id":"心 \\ud83d",')


async def test_one_id_sent_twice_runs_twice(autojump_clock, peer):
    plugin = await peer.attach()
    await peer.create("a")
    await peer.create("a")
    assert len(await peer.drain()) == len(plugin.notes.titled("Made")) == 2
    assert [request.action for request in plugin.requests] == ["create_note"] * 2


async def test_a_quick_request_overtakes_a_costly_one(autojump_clock, peer):
    plugin = await peer.attach(note_cost=0.1)
    await peer.create("slow", content="line\n" * 20)
    await peer.request("quick")
    assert (await peer.receive())["id"] == "quick"
    assert plugin.running == 1
    assert (await peer.receive())["id"] == "slow"
    assert trio.current_time() >= 2


async def test_requests_that_overlap_interleave_even_at_no_cost(autojump_clock, peer):
    plugin = await peer.attach()
    with plugin.fault(StillRunning()):
        await peer.create("long", content="line\n" * 200)
        await peer.create("short")
        await trio.sleep(1)
    assert [frame["id"] for frame in await peer.drain()] == ["short", "long"]


@pytest.mark.parametrize(("delay", "replies"), [(0.5, []), (3, ["a"])])
async def test_a_late_reply_uses_the_current_socket_or_is_lost(
    autojump_clock, peer, delay, replies
):
    plugin = await peer.attach()
    plugin.fault(ReplyLate(delay))
    await peer.create("a")
    await peer.sockets[0].aclose()
    assert [frame["id"] for frame in await peer.drain()] == replies
    assert len(plugin.notes.titled("Made")) == 1


async def test_work_outlives_the_socket(autojump_clock, peer):
    plugin = await peer.attach(note_cost=1)
    await peer.create("a", content="line\n" * 5)
    await peer.sockets[0].aclose()
    assert (await peer.receive())["id"] == "a"
    assert (plugin.connections, len(plugin.notes.titled("line"))) == (2, 5)


@pytest.mark.parametrize("version", ["original", "0.8.0", "0.14.0", "0.17.0"])
async def test_a_burst_of_retries_ends_in_standby_or_a_stop(autojump_clock, peer, version):
    await refused_plugin(peer, version)
    await trio.sleep(3600)
    burst, standby = gaps(peer.dials)[:10], gaps(peer.dials)[10:]
    assert all(base < gap <= base * 1.3 for base, gap in zip(BURST, burst, strict=True))
    assert all(600 <= gap <= 660 for gap in standby)
    assert len(standby) == (0 if version in ("original", "0.8.0") else 5)


async def test_any_completed_handshake_resets_the_backoff_and_a_refusal_does_not(
    autojump_clock, peer
):
    plugin = await peer.attach()
    for _ in range(4):
        await peer.sockets[-1].aclose(1008, "Only one client allowed")
        await trio.sleep(1.31)
    assert plugin.connections == 5
    assert (plugin.last_close.code, plugin.last_close.reason) == (1008, "Only one client allowed")
    peer.accepting = 403
    await peer.sockets[-1].aclose()
    await trio.sleep(10)
    assert len(peer.dials) == 5 + 3


async def test_reconnect_closes_cleanly_and_dials_at_once(autojump_clock, peer):
    plugin = await peer.attach()
    plugin.reconnect()
    await trio.sleep(0.01)
    assert (peer.sockets[0].closed.code, peer.sockets[0].closed.reason) == (
        1000,
        "Client disconnect",
    )
    assert plugin.connections == 2


async def test_only_the_button_restarts_an_old_plugin(autojump_clock, peer):
    plugin = await refused_plugin(peer, "0.8.0")
    await trio.sleep(1000)
    peer.accepting = True
    plugin.wake()
    await trio.sleep(1000)
    assert not plugin.connected
    plugin.reconnect()
    with trio.fail_after(0.1):
        await plugin.wait_connected()


async def test_waking_restarts_the_burst_from_standby_once_in_15_seconds(autojump_clock, peer):
    plugin = await refused_plugin(peer)
    await trio.sleep(400)
    peer.dials.clear()
    for _ in range(3):
        plugin.wake()
        await trio.sleep(0.1)
    assert peer.dials == [400]
    await trio.sleep(1.3)
    assert len(peer.dials) == 2


async def test_stop_closes_cleanly_and_it_can_run_again(autojump_clock, peer):
    plugin = await peer.attach()
    with pytest.raises(RuntimeError, match="already running"):
        await plugin.run(peer.dial)
    plugin.stop()
    await trio.sleep(100)
    assert (peer.sockets[0].closed.code, len(peer.dials)) == (1000, 1)
    await peer.nursery.start(plugin.run, peer.dial)
    await plugin.wait_connected()


async def test_cancelling_is_a_crash(autojump_clock, peer):
    with trio.move_on_after(1):
        await SimulatedPlugin().run(peer.dial)
    await trio.sleep(1)
    assert peer.sockets[0].closed.code == 1006


@pytest.mark.parametrize(
    ("answer", "detail"),
    [(b"", "hung up"), (b"SSH-2.0\r\n\r\n", "does not speak"), (None, "never answered")],
)
async def test_a_foreign_server_is_a_failed_dial(autojump_clock, answer, detail):
    async def dial():
        ours, theirs = trio.testing.memory_stream_pair()
        if answer is not None:
            await ours.send_all(answer)
            await ours.send_eof()
        return theirs

    events = []
    with trio.move_on_after(241):
        await SimulatedPlugin(observer=events.append).run(dial)
    assert events[0].kind == "dial failed"
    assert detail in events[0].detail


@pytest.mark.no_wine("the peer sees a clean end, and no reset")
async def test_over_tcp_it_keeps_the_path_and_a_reset_is_a_real_one(nursery):
    peer = Peer(nursery)
    [listener] = await trio.open_tcp_listeners(0, host="127.0.0.1")
    async with listener:
        plugin = SimulatedPlugin()
        await nursery.start(plugin.run, f"ws://localhost:{listener.socket.getsockname()[1]}/a?b")
        stream = await listener.accept()
        with trio.CancelScope() as serving:
            async with trio.open_nursery() as inner:
                inner.start_soon(peer.serve, stream)
                await plugin.wait_connected()
                serving.cancel()
        assert peer.handshakes[0].path == "/a?b"
        plugin.fault(Reset())
        async with stream:
            with pytest.raises(trio.BrokenResourceError):
                async for _ in stream:
                    pass


@pytest.mark.parametrize(
    "url",
    [
        "ws://example.invalid:3002",
        "ws://192.0.2.1:3002",
        "ws://0.0.0.0:1",
        "ws://127.0.0.1.example.invalid",
        "ws://127.0.0.1@example.invalid",
        "http://127.0.0.1:1",
        "127.0.0.1:1",
        "ws://127.0.0.1:99999",
        "ws://[::1",
    ],
)
def test_only_loopback_urls_are_read(url):
    with pytest.raises(ValueError, match=r"127\.0\.0\.1"):
        parse_url(url)


def test_what_cannot_be_injected_is_refused():
    with pytest.raises(TypeError, match=r"ReplyLost\(\)"):
        SimulatedPlugin().fault(ReplyLost)
    with pytest.raises(ValueError, match="System"):
        SimulatedPlugin().fault(OwnerDies())


async def test_the_observer_hears_each_frame_change_and_fault(autojump_clock, peer):
    events = []
    plugin = await peer.attach(observer=events.append)
    with plugin.fault(Reset(nth=1)):
        await peer.request("a")
        await trio.sleep(0.5)
    kinds = [event.kind for event in events if event.kind != "waiting"]
    assert kinds == [
        *("connected", "sent", "received", "fault", "disconnected", "finished", "lost", "healed")
    ]
    assert (events[3].fault, events[3].frame["id"]) == (Reset(nth=1), "a")


SEEDED_RUN = """
import sys, trio, trio.testing
from tests.testing.peer import Peer
from trio_bridge.testing import Latency, ReplyLost, WrongId

async def main():
    async with trio.open_nursery() as nursery:
        peer = Peer(nursery)
        plugin = await peer.attach(seed=int(sys.argv[1]), observer=print)
        for fault in Latency(0.1, 0.5), ReplyLost(probability=0.3), WrongId(probability=0.3):
            plugin.fault(fault)
        for number in range(1, 20):
            await peer.create(number, content="a\\n  b")
            await trio.sleep(1)
        nursery.cancel_scope.cancel()

trio.run(main, clock=trio.testing.MockClock(autojump_threshold=0))
"""


def test_one_seed_gives_one_history_under_any_hash_seed(pytestconfig):
    def history(seed, hash_seed):
        return subprocess.check_output(
            [sys.executable, "-c", SEEDED_RUN, seed],
            env={**os.environ, "PYTHONHASHSEED": hash_seed},
            cwd=pytestconfig.rootpath,
        )

    assert history("1", "1") == history("1", "2") != history("2", "1")


async def test_a_very_deep_tree_is_answered(autojump_clock, peer):
    plugin = await peer.attach()
    parent = "inbox"
    for _ in range(600):
        parent = plugin.notes.add("Deeper", parent).id
    await peer.request("a", "read_note", remId="inbox", depth=600, contentMode="structured")
    assert (await peer.receive_raw()).startswith('{"id":"a",')
