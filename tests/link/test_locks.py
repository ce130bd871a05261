"""Locks that windows share."""

import pytest
import trio

from tests.link.rig import settle
from trio_bridge.link.outcomes import Cause, NotSent


async def keep(plugin, seconds=float("inf"), name="tag", patience=100):
    """Give the time at which the lock was had, or why it was not."""
    async with plugin.hold(name, patience) as why_not:
        had_at = trio.current_time()
        if not why_not:
            await trio.sleep(seconds)
    return why_not or had_at


@pytest.fixture
async def peer(rig, window):
    peer = await rig.plugin()
    rig.start(peer.echo)
    return peer


@pytest.fixture
async def plugin(window, peer):
    return await window.link.attach()


async def test_windows_take_turns_in_order_of_arrival(autojump_clock, rig, plugin):
    others = [await (await rig.window()).link.attach() for _ in range(2)]
    jobs = []
    for holder in [plugin, *others] * 2:
        jobs.append(rig.start(keep, holder, 7))
        await settle()
    assert await keep(plugin, 0, name="another", patience=0) == 0
    assert [await job.result() for job in jobs] == [0, 7, 14, 21, 28, 35]


async def test_patience_runs_out_and_gives_up_its_place(autojump_clock, rig, plugin):
    rig.start(keep, plugin, 20)
    await settle()
    outcome = await keep(plugin, patience=12)
    assert (outcome.cause, trio.current_time()) == (Cause.DEADLINE, 12)
    assert "12 s" in outcome.reason
    assert await keep(plugin, 0) == 20


async def test_cancelling_frees_a_lock_or_a_place(autojump_clock, rig, plugin):
    jobs = []
    for _ in range(3):
        jobs.append(rig.start(keep, plugin, 50))
        await trio.sleep(1)
    jobs[1].scope.cancel()
    jobs[0].scope.cancel()
    assert await jobs[2].result() == 3


@pytest.mark.parametrize(("fate", "freed_at"), [("killed", 1), ("stopped", 4)])
async def test_a_lock_does_not_stay_with_a_guest_that_is_gone(
    autojump_clock, rig, plugin, fate, freed_at
):
    guest = await rig.window()
    its_plugin = await guest.link.attach()
    rig.start(keep, its_plugin)
    await trio.sleep(1)
    guest.kill() if fate == "killed" else guest.host.freeze()
    assert await keep(plugin, 0) == freed_at
    guest.host.thaw()
    await settle()
    assert isinstance(await its_plugin.request("write", {}), NotSent)


async def test_a_disconnect_ends_waiters_and_the_next_connection_starts_afresh(
    autojump_clock, rig, window, peer, plugin
):
    rig.start(keep, plugin)
    await settle()
    waiter = rig.start(keep, plugin)
    await trio.sleep(1)
    peer.vanish()
    assert ((await waiter.result()).cause, waiter.ended_at) == (Cause.DISCONNECT, 1)
    await rig.plugin()
    assert (await keep(plugin)).cause is Cause.DISCONNECT
    assert await keep(await window.link.attach(), 0) == 1
