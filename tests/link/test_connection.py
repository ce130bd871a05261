"""How a connection begins, what the link learns from it, and how the heartbeat ends it."""

import pytest
import trio

from tests.link.rig import CLOG, drain, settle
from trio_bridge import __version__
from trio_bridge.link import acceptor, frames
from trio_bridge.link.outcomes import Cause, Done, NotSent, Unknown
from trio_bridge.link.protocol import PluginChanged


async def test_the_link_probes_and_introduces_itself(autojump_clock, rig, window):
    peer = await rig.dial()
    probe = await peer.receive()
    assert (probe["action"], probe["payload"]) == ("get_status", {})
    info = await peer.receive()
    assert info == {"type": "companion_info", "kind": "mcp-server", "version": __version__}
    await peer.send(type="ping")
    assert await peer.receive() == {"type": "pong"}


@pytest.mark.parametrize(
    ("hello", "reply", "version"),
    [
        ("0.16.0", {"result": {"pluginVersion": "0.1.0"}}, "0.16.0"),
        ("0.16.0", None, "0.16.0"),
        (["garbage"], {"result": {"pluginVersion": "0.16.0"}}, "0.16.0"),
        ("\x1b[31m", None, "unknown"),
        (None, {"result": {"pluginVersion": "1.1.0"}}, "1.1.0"),
        (None, {"result": 7}, "unknown"),
        (None, {"error": "no"}, "unknown"),
        (None, None, "unknown"),
    ],
)
async def test_any_start_gives_a_plugin_within_the_deadline(
    autojump_clock, rig, window, hello, reply, version
):
    attaching = rig.start(window.link.attach)
    peer = await rig.dial()
    if hello:
        await peer.send(type="hello", version=hello)
    probe, _ = await peer.receive(), await peer.receive()
    if reply:
        await peer.send(id=probe["id"], **reply)
    rig.start(peer.echo)
    plugin = await attaching.result()
    assert (plugin.info.version, plugin.info.said_hello) == (version, hello is not None)
    assert await plugin.request("read", {}) == Done({})
    assert drain(window.link.late_outcomes) == []


async def test_with_no_plugin_a_call_waits_one_deadline_and_says_how_to_wake_it(
    autojump_clock, window
):
    outcome = await window.link.attach()
    assert (outcome.cause, trio.current_time()) == (Cause.NO_PLUGIN, 5)
    assert "No RemNote plugin has connected to port 3002" in outcome.reason
    assert "press Reconnect" in outcome.reason
    status = await window.link.status()
    assert (status.problem, status.statistics.not_sent) == (outcome.reason, 1)


async def test_watchers_hear_a_plugin_come_and_go(autojump_clock, rig, window):
    with window.link.watch() as events:
        peer = await rig.plugin()
        status = await window.link.status()
        assert (status.plugin.version, status.problem) == ("0.17.0", None)
        await peer.socket.aclose()
        await settle()
        assert drain(events) == [PluginChanged(status.plugin), PluginChanged(None)]
    assert "disconnected" in (await window.link.status()).problem


async def test_the_heartbeat_pings_every_15_s_and_drops_after_10_s_of_silence(
    autojump_clock, rig, window
):
    peer = await rig.plugin()
    for expected in (15, 30):
        assert (await peer.receive(), trio.current_time()) == ({"type": "ping"}, expected)
        await trio.sleep(9)
        await peer.send(type="pong")
    outcome = await (await window.link.attach()).request("read", {}, timeout=100)
    assert (type(outcome), outcome.cause, trio.current_time()) == (Unknown, Cause.DISCONNECT, 55)
    assert "stopped answering" in outcome.reason


async def test_a_peer_that_talks_but_never_reads_is_dropped(autojump_clock, rig, window):
    stream = await rig.machine.dial()
    await stream.send_all(
        b"GET / HTTP/1.1\r\nHost: x\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
        b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
    )
    await stream.receive_some()

    async def chatter():
        for _ in range(6):
            await stream.send_all(b'\x81\x8f\0\0\0\0{"type":"pong"}')
            await trio.sleep(5)

    rig.start(chatter)
    outcome = await (await window.link.attach()).request("write", CLOG, timeout=100)
    assert (outcome.cause, trio.current_time()) == (Cause.DISCONNECT, 30)


async def test_an_oversized_reply_closes_the_connection_and_says_why(
    autojump_clock, rig, window, monkeypatch
):
    monkeypatch.setattr(acceptor, "MAX_FRAME", 1000)
    peer = await rig.plugin()
    job = rig.start((await window.link.attach()).request, "read", {})
    await peer.answer("x" * 2000)
    assert f"limit of {frames.MAX_FRAME >> 20} MiB" in (await job.result()).reason
    assert isinstance(await window.link.attach(0), NotSent)
