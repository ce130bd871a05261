"""Each fault of the first three levels, judged by what a server sees and by the notes."""

import json

import pytest
import trio
import trio.testing

from tests.testing.peer import Peer
from trio_bridge import testing as t


@pytest.fixture
def peer(nursery):
    return Peer(nursery)


@pytest.fixture
async def plugin(peer):
    return await peer.attach()


def made(plugin, title="Made"):
    return len(plugin.notes.titled(title))


async def answered(peer):
    return [frame["id"] for frame in await peer.drain()]


@pytest.mark.parametrize(
    ("fault", "made_early", "made_in_the_end", "early", "late"),
    [
        (t.Latency(4), 0, 1, [], ["result"]),
        (t.Latency(1.5), 1, 1, [], ["result"]),
        (t.AppliedLate(6), 0, 1, [], ["result"]),
        (t.NeverApplied(), 0, 0, [], []),
        (t.StillRunning(), 0, 0, [], []),
        (t.StillRunning(6), 0, 1, [], ["result"]),
        (t.StillRunning(heal_after=6), 0, 1, [], ["result"]),
        (t.ErrorReply(), 0, 0, ["error"], []),
        (t.PartlyApplied(1000), 1, 1, ["error"], []),
        (t.ReplyLate(6), 1, 1, [], ["result"]),
        (t.ReplyLost(), 1, 1, [], []),
        (t.ReplyDuplicated(), 1, 1, ["result", "result"], []),
        (t.ReplyReordered(6), 1, 1, [], ["result"]),
        (t.ReplyOnNextConnection(), 1, 1, [], ["result"]),
        (t.Reset(nth=1), 1, 1, [], []),
        (t.Reset(nth=1, after_reply=True), 1, 1, ["result"], []),
        (t.CleanClose(nth=1), 1, 1, [], []),
        (t.CleanClose(nth=1, after_reply=True), 1, 1, ["result"], []),
        (t.HalfOpen(nth=1), 1, 1, [], []),
        (t.HalfOpen(), 0, 0, [], []),
        (t.StopReading(heal_after=6), 0, 1, [], ["result"]),
        (t.Sliced(), 1, 1, ["result"], []),
        (t.Sliced(4, gap=0.2), 1, 1, [], ["result"]),
        (t.Throttled(20), 0, 1, [], ["result"]),
    ],
    ids=str,
)
async def test_what_becomes_of_a_write(
    autojump_clock, peer, plugin, fault, made_early, made_in_the_end, early, late
):
    def outcomes(frames):
        return [key for frame in frames for key in frame if key != "id"]

    plugin.fault(fault)
    await peer.create("a")
    assert (outcomes(await peer.drain(0.9)), made(plugin)) == (early, made_early)
    assert (outcomes(await peer.drain()), made(plugin)) == (late, made_in_the_end)
    drops = isinstance(fault, t.Reset | t.CleanClose | t.ReplyOnNextConnection)
    assert plugin.connections == 1 + drops


@pytest.mark.parametrize(
    ("aim", "lost"),
    [
        ({}, "abcd"),
        ({"action": "create_note"}, "bd"),
        ({"nth": 3}, "c"),
        ({"action": "create_note", "nth": 2}, "d"),
        ({"probability": 0}, ""),
        ({"probability": 1, "action": "get_status"}, "ac"),
    ],
)
async def test_aim(autojump_clock, peer, plugin, aim, lost):
    await peer.request("before")
    await peer.receive()
    with plugin.fault(t.ReplyLost(**aim)) as injection:
        for id, send in zip("abcd", [peer.request, peer.create] * 2, strict=True):
            await send(id)
        assert set("abcd") - set(await answered(peer)) == set(lost)
    assert injection.fired == len(lost)
    await peer.create("after")
    assert await answered(peer) == ["after"]


async def test_probability_and_jitter_vary(autojump_clock, peer, plugin):
    plugin.fault(t.ReplyLost(probability=0.25))
    plugin.fault(t.Latency(1, jitter=2))
    for id in range(1, 201):
        await peer.request(id)
    assert await peer.drain(1) == []
    ids = [frame["id"] for frame in await peer.drain(2)]
    assert 130 < len(ids) < 170
    assert ids != sorted(ids)


async def test_healing_releases_a_hold_and_lets_a_delay_run_its_course(
    autojump_clock, peer, plugin
):
    plugin.fault(t.StillRunning(nth=1))
    late = plugin.fault(t.ReplyLate(6, nth=2))
    await peer.request("held")
    await peer.request("late")
    await late.wait_fired()
    plugin.heal()
    assert ((await peer.receive())["id"], trio.current_time()) == ("held", 0)
    assert ((await peer.receive())["id"], trio.current_time()) == ("late", 6)


async def test_a_partly_applied_write_leaves_its_first_notes(autojump_clock, peer, plugin):
    plugin.fault(t.PartlyApplied(5, "Boom"))
    await peer.create("a", content="line\n" * 20)
    assert await peer.drain() == [{"id": "a", "error": "Boom"}]
    assert 0 < len(plugin.notes.children(plugin.notes.titled("dummy")[0].id)) < 20


async def test_a_write_held_partway_finishes_when_healed(autojump_clock, peer, plugin):
    with plugin.fault(t.StillRunning(steps=5)):
        await peer.create("a", content="line\n" * 20)
        assert await peer.drain() == []
        assert 0 < len(plugin.notes.children(plugin.notes.titled("dummy")[0].id)) < 20
    assert (await answered(peer), made(plugin, "line")) == (["a"], 20)


async def test_reordering_swaps_neighbours(autojump_clock, peer, plugin):
    plugin.fault(t.ReplyReordered())
    for id in "abcd":
        await peer.request(id)
        await trio.sleep(0.01)
    assert await answered(peer) == list("badc")


async def test_index_lag_hides_new_notes_until_healed(autojump_clock, peer, plugin):
    async def found():
        await peer.request("s", "search", query="Zebra")
        return len((await peer.receive())["result"]["results"])

    with plugin.fault(t.IndexLag(1000)):
        await peer.create("a", "Zebra")
        await peer.receive()
        assert await found() == 0
    assert await found() == 1


async def spoilt(peer, plugin, fault):
    plugin.fault(fault)
    await peer.request("a")
    return await peer.receive_raw()


async def test_frame_faults(autojump_clock, peer, plugin):
    with pytest.raises(json.JSONDecodeError):
        json.loads(await spoilt(peer, plugin, t.Malformed(nth=1)))
    assert (await spoilt(peer, plugin, t.Malformed("not-an-object", nth=1))).startswith("[")
    assert json.loads(await spoilt(peer, plugin, t.Malformed("no-outcome", nth=1))) == {"id": "a"}
    assert isinstance(await spoilt(peer, plugin, t.Malformed("binary", nth=1)), bytes)
    assert json.loads(await spoilt(peer, plugin, t.WrongId(nth=1)))["id"] != "a"
    big = await spoilt(peer, plugin, t.Oversized(100_000, nth=1))
    assert (len(big), json.loads(big)["id"]) == (100_000, "a")


async def test_bad_utf8_makes_a_conforming_server_close(autojump_clock, peer, plugin):
    plugin.fault(t.Malformed("bad-utf8"))
    await peer.request("a")
    await trio.sleep(0.5)
    assert peer.sockets[0].closed.code == 1007


@pytest.mark.parametrize(("fault", "code"), [(t.CleanClose(4000, "Bye"), 4000), (t.Reset(), 1006)])
async def test_an_unaimed_close_waits_for_a_connection_and_happens_once(
    autojump_clock, peer, fault, code
):
    plugin = t.SimulatedPlugin()
    plugin.fault(fault)
    await peer.nursery.start(plugin.run, peer.dial)
    await trio.sleep(100)
    assert (peer.sockets[0].closed.code, plugin.connections) == (code, 2)


async def test_a_half_open_socket_ignores_pings_until_healed(autojump_clock, peer, plugin):
    with plugin.fault(t.HalfOpen()):
        with pytest.raises(trio.TooSlowError), trio.fail_after(100):
            await peer.sockets[0].ping()
        assert (peer.sockets[0].closed, len(peer.dials)) == (None, 1)
    await trio.sleep(2)
    assert (peer.sockets[0].closed.code, plugin.connections) == (1006, 2)


async def test_a_half_open_socket_can_be_left_behind_by_a_redial(autojump_clock, peer, plugin):
    plugin.fault(t.HalfOpen(redial=True))
    await trio.sleep(100)
    await peer.request("a")
    assert await answered(peer) == ["a"]
    assert [socket.closed for socket in peer.sockets] == [None, None]


async def test_a_plugin_that_stops_reading_blocks_the_sender(autojump_clock, peer):
    peer.pair = trio.testing.lockstep_stream_pair
    plugin = await peer.attach()
    plugin.fault(t.StopReading(heal_after=10))
    await peer.create("a", "x" * 200_000)
    assert trio.current_time() == 10


async def test_throttling_holds_to_its_rate_both_ways(autojump_clock, peer, plugin):
    plugin.fault(t.Throttled(1000))
    await peer.request("x" * 5000)
    await peer.receive()
    assert 10 < trio.current_time() < 10.5


async def test_a_stalled_handshake_goes_on_when_healed(autojump_clock, peer, plugin):
    with plugin.fault(t.StalledHandshake()):
        await trio.sleep(100)
        assert (len(peer.dials), len(peer.handshakes), plugin.connected) == (2, 1, False)
    await trio.sleep(0.1)
    assert (len(peer.dials), plugin.connected) == (2, True)


async def test_a_server_that_drops_a_stalled_handshake_is_dialled_again(autojump_clock):
    async def dial():
        ours, theirs = trio.testing.memory_stream_pair()
        await ours.send_eof()
        return theirs

    events = []
    plugin = t.SimulatedPlugin(observer=events.append)
    plugin.fault(t.StalledHandshake())
    with trio.move_on_after(2):
        await plugin.run(dial)
    assert sum("gave up" in event.detail for event in events) == 2


async def test_flapping_lasts_until_healed(autojump_clock, peer, plugin):
    with plugin.fault(t.Flapping(1)):
        await trio.sleep(10)
        await plugin.wait_connected()
    connections = plugin.connections
    await trio.sleep(100)
    assert plugin.connections == connections >= 5


async def test_a_rival_serves_the_same_notes_and_leaves_when_healed(autojump_clock, peer, plugin):
    with plugin.fault(t.Rival()):
        await trio.sleep(1)
        await peer.create("a")
        assert (await answered(peer), made(plugin), len(peer.sockets)) == (["a"], 1, 2)
    await trio.sleep(100)
    assert [socket.closed and socket.closed.code for socket in peer.sockets] == [None, 1000]


async def test_another_version_comes_back_with_the_same_notes(autojump_clock, peer, plugin):
    await peer.create("a")
    await peer.receive()
    with plugin.fault(t.VersionChange("0.8.0")):
        await trio.sleep(2)
        await peer.create("b")
        assert "remId" in (await peer.receive())["result"]
    plugin.reconnect()
    await trio.sleep(1)
    assert (peer.greetings, made(plugin)) == (["0.17.0", "0.8.0", "0.17.0"], 2)
