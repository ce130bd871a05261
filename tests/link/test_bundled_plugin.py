"""What the link does for the bundled plugin alone: its greeting, and telling it to stop."""

import pytest
import trio

from tests.link.rig import CLOG, settle
from trio_bridge.link.guest import Guest
from trio_bridge.link.outcomes import Cause, Done, LateOutcome, NotSent, Unknown
from trio_bridge.link.relay import messages as m

PATH = "/?plugin=bundled"
HELLO = {"type": "bundled_hello", "protocol": 1, "release": "1.2.3"}


async def bundled(rig, **hello):
    peer = await rig.dial(path=PATH)
    await peer.send(**HELLO | hello)
    greeting = [await peer.receive() for _ in range(3)]
    assert greeting[-1] == {"type": "welcome", "protocol": 1}
    await settle()
    return peer


@pytest.mark.parametrize(
    ("told", "known"),
    [({"_id": "kb1", "name": "Mine"}, "kb1"), (None, None), ({"_id": 7}, None), ("kb1", None)],
)
async def test_its_hello_is_answered_and_every_window_knows_it(
    autojump_clock, rig, window, told, known
):
    await bundled(rig, knowledgeBase=told)
    info = (await window.link.attach()).info
    assert (info.bundled, info.version, info.knowledge_base) == (True, "1.2.3", known)
    status = await window.link.status()
    assert (status.plugin, status.problem) == (info, None)


async def test_another_protocol_is_never_attached(autojump_clock, rig, window):
    peer = await rig.dial(path=PATH)
    await peer.send(**HELLO | {"protocol": 2})
    absent = await window.link.attach()
    assert isinstance(absent, NotSent)
    assert "another release" in absent.reason
    assert "Automation Bridge" not in absent.reason


async def test_a_classic_plugin_cannot_turn_into_the_bundled_one(autojump_clock, rig, window):
    peer = await rig.plugin()
    await peer.send(**HELLO)
    await settle()
    assert not (await window.link.attach()).info.bundled


@pytest.mark.parametrize("ending", ["cancelled", "deadline"])
async def test_a_request_that_is_given_up_is_told_to_stop(autojump_clock, rig, window, ending):
    peer = await bundled(rig)
    plugin = await window.link.attach()
    job = rig.start(plugin.request, "relay.run", {}, request_id="r1")
    await peer.receive()
    if ending == "cancelled":
        job.scope.cancel()
    else:
        assert isinstance(outcome := await job.result(), Unknown)
        assert outcome.cause is Cause.DEADLINE
    assert await peer.receive() == {"type": "cancel", "id": "r1"}
    await peer.send(id="r1", result="stopped")
    assert await window.link.late_outcomes.receive() == LateOutcome("r1", Done("stopped"))


async def test_a_dead_guests_request_is_told_to_stop(autojump_clock, rig):
    await rig.window()
    guest = await rig.window()
    peer = await bundled(rig)
    rig.start((await guest.link.attach()).request, "relay.run", {}, request_id="r1")
    await peer.receive()
    guest.kill()
    assert await peer.receive() == {"type": "cancel", "id": "r1"}


async def test_no_stop_follows_an_answered_or_a_withdrawn_request(autojump_clock, rig, window):
    peer = await bundled(rig)
    plugin = await window.link.attach()
    peer.process.freeze()
    answered = rig.start(plugin.request, "relay.run", CLOG)
    await settle()
    queued = rig.start(plugin.request, "relay.run", {})
    await settle()
    queued.scope.cancel()
    await settle()
    peer.process.thaw()
    await peer.answer(1)
    assert await answered.result() == Done(1)
    with trio.move_on_after(1) as quiet:
        await peer.receive()
    assert quiet.cancelled_caught


async def test_the_classic_plugin_is_sent_no_stop(autojump_clock, rig, window):
    peer = await rig.plugin()
    job = rig.start((await window.link.attach()).request, "search", {})
    await peer.receive()
    job.scope.cancel()
    with trio.move_on_after(1) as quiet:
        await peer.receive()
    assert quiet.cancelled_caught


@pytest.mark.parametrize("first", ["classic", "bundled"])
async def test_with_both_plugins_on_the_status_says_which_to_switch_off(
    autojump_clock, rig, window, first
):
    peer = await (rig.plugin() if first == "classic" else bundled(rig))
    rig.start(peer.echo)
    await (await rig.dial(path=PATH if first == "classic" else "/")).closed()
    [warning] = (await window.link.status()).warnings
    assert f"because the {first} one" in warning
    assert "switch off automation bridge" in warning.lower()
    peer.vanish()
    await settle()
    assert not (await window.link.status()).warnings


async def test_a_second_remnote_window_is_no_warning(autojump_clock, rig, window):
    rig.start((await bundled(rig)).echo)
    await (await rig.dial(path=PATH)).closed()
    status = await window.link.status()
    assert not status.warnings
    assert "other RemNote window" in status.refusals[0].fix


async def test_a_guest_that_knows_no_bundled_plugin_is_told_to_restart(
    autojump_clock, rig, monkeypatch
):
    receive = Guest._receive

    def as_released(self, message, body):
        if isinstance(message, m.Attached):
            message = m.Attached(message.plugin)
        elif isinstance(message, m.Status):
            message = m.Status(message.id, message.view)
        receive(self, message, body)

    monkeypatch.setattr(Guest, "_receive", as_released)
    await rig.window()
    guest = await rig.window()
    await bundled(rig)
    absent = await guest.link.attach()
    assert isinstance(absent, NotSent)
    assert "Restart this window" in absent.reason
