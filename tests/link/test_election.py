"""Many windows and one port: election, takeover, and what goes wrong on the way."""

import attrs
import pytest
import trio

from tests.link.rig import CLOG, drain, settle
from trio_bridge.link.election import open_link
from trio_bridge.link.guest import GRACE
from trio_bridge.link.host import IPV4, IPV6, OwnerRecord
from trio_bridge.link.outcomes import Cause, Done, LateOutcome, NotSent, Unknown
from trio_bridge.link.protocol import Announcement
from trio_bridge.link.relay import server, wire
from trio_bridge.link.relay.messages import RELAY_VERSION
from trio_bridge.link.settings import LinkSettings


async def roles(*windows):
    return sorted([(await window.link.status()).role for window in windows])


async def test_ten_windows_elect_one_owner_and_all_work(autojump_clock, rig):
    jobs = [rig.start(rig.window) for _ in range(10)]
    windows = [await job.result() for job in jobs]
    rig.start((await rig.plugin()).echo)
    assert await roles(*windows) == ["guest"] * 9 + ["owner"]
    for n, window in enumerate(windows):
        assert await (await window.link.attach()).request("read", {"n": n}) == Done({"n": n})
        status = await window.link.status()
        assert (status.windows, status.owner_pid) == (10, rig.machine.owner.pid)


@pytest.mark.parametrize("end", ["exit", "kill"])
async def test_takeover(autojump_clock, rig, end):
    owner, *guests = [await rig.window() for _ in range(3)]
    peer = await rig.plugin()
    old = await guests[0].link.attach()
    write = rig.start(old.request, "write", {}, request_id="w")
    await peer.receive()
    owner.kill() if end == "kill" else owner.scope.cancel()
    outcome = await write.result()
    assert (type(outcome), outcome.cause, write.ended_at) == (Unknown, Cause.OWNER_LOST, 0)
    attaching = rig.start(guests[0].link.attach)
    waiting = [rig.start(guest.link.wait_late_outcome, "w") for guest in guests]
    assert await old.request("read", {}) == NotSent(Cause.OWNER_LOST, outcome.reason)

    await trio.sleep(0.1)
    assert await roles(*guests) == ["guest", "owner"]
    peer = await rig.plugin()
    await peer.send(id="w", result="landed")
    rig.start(peer.echo)
    assert await (await attaching.result()).request("read", {}) == Done({})
    assert [await job.result() for job in waiting] == [LateOutcome("w", Done("landed"))] * 2


async def test_closing_leaves_nothing_open_and_passes_an_error_on_as_it_is(autojump_clock, rig):
    with pytest.raises(KeyError):
        async with open_link(rig.machine.host(), LinkSettings()):
            await rig.window()
            (await rig.plugin()).vanish()
            raise KeyError
    await settle()
    assert (rig.machine.owner, rig.machine.listener_pid) == (None, None)
    assert (rig.machine.open_streams, trio.current_time()) == (0, 0)


async def test_a_hung_owner_costs_one_deadline_and_is_named(autojump_clock, rig):
    owner, guest = await rig.window(), await rig.window()
    peer = await rig.plugin()
    plugin = await guest.link.attach()
    owner.host.freeze()
    named = f"(process {owner.host.pid}) is not answering"

    outcome = await plugin.request("write", {}, request_id="w")
    assert (type(outcome), trio.current_time()) == (Unknown, 5 + GRACE)
    assert named in outcome.reason
    async with plugin.hold("tag", 60) as why_not:
        assert named in why_not.reason
        assert trio.current_time() == 2 * (5 + GRACE)
    assert named in (await guest.link.status()).problem

    owner.host.thaw()
    assert isinstance((await guest.link.wait_late_outcome("w")).outcome, NotSent)
    rig.start(plugin.request, "next", {})
    assert (await peer.receive())["action"] == "next"


async def test_a_hung_owner_is_named_to_a_newcomer_and_with_no_plugin(autojump_clock, rig):
    owner, guest = await rig.window(), await rig.window()
    owner.host.freeze()
    newcomer = await rig.window()
    for window in (guest, newcomer):
        assert f"(process {owner.host.pid}) is not answering" in (await window.link.attach()).reason
    owner.kill()
    await trio.sleep(1)
    assert await roles(guest, newcomer) == ["guest", "owner"]


async def test_a_guest_that_stops_reading_is_cut_off_and_comes_back(
    autojump_clock, rig, monkeypatch
):
    monkeypatch.setattr(server, "MAX_BACKLOG_BYTES", 1_000_000)
    owner, stuck, other = [await rig.window() for _ in range(3)]
    peer = await rig.plugin()
    plugin = await stuck.link.attach()
    for _ in range(5):
        rig.start(plugin.request, "read", {})
    requests = [await peer.receive() for _ in range(5)]
    stuck.host.freeze()
    for request in requests:
        await peer.send(id=request["id"], result=CLOG)
    rig.start(peer.echo)
    assert await (await other.link.attach()).request("read", {}) == Done({})
    assert ((await owner.link.status()).windows, trio.current_time()) == (2, 0)
    stuck.host.thaw()
    await trio.sleep(1)
    assert await (await stuck.link.attach()).request("read", {}) == Done({})


async def test_a_flood_of_news_does_not_cut_off_a_slow_guest(autojump_clock, rig, monkeypatch):
    monkeypatch.setattr(wire, "MAX_BACKLOG_MESSAGES", 20)
    owner, guest = await rig.window(), await rig.window()
    rig.start((await rig.plugin()).echo)
    plugin = await guest.link.attach()
    with owner.link.watch() as events:
        for n in range(1000):
            owner.link.announce((str(n),))
        assert 0 < len(drain(events)) < 1000
    assert await plugin.request("read", {}) == Done({})


async def test_a_reply_is_not_lost_with_a_guest_that_dies(autojump_clock, rig):
    owner, guest = await rig.window(), await rig.window()
    peer = await rig.plugin()
    plugin = await guest.link.attach()
    for request_id in ("read", "unread", "running"):
        rig.start(plugin.request, "write", {}, request_id=request_id)
        await peer.receive()
    for request_id, fate in [("read", guest.host.freeze), ("unread", guest.kill)]:
        await peer.send(id=request_id, result=1)
        await settle()
        fate()
    await settle()
    await peer.send(id="running", result=1)
    await settle()
    assert [late.request_id for late in drain(owner.link.late_outcomes)] == ["unread", "running"]


async def test_a_dead_guests_queued_request_is_withdrawn(autojump_clock, rig):
    owner, guest = await rig.window(), await rig.window()
    (await rig.plugin()).process.freeze()
    rig.start((await owner.link.attach()).request, "clog", CLOG)
    await settle()
    rig.start((await guest.link.attach()).request, "write", {}, request_id="w")
    await settle()
    guest.kill()
    assert isinstance((await owner.link.wait_late_outcome("w")).outcome, NotSent)


async def test_a_window_that_opens_later_can_ask_for_a_late_outcome(autojump_clock, rig):
    await rig.window()
    await (await rig.plugin()).send(id="w", result="landed")
    await settle()
    link = (await rig.window()).link
    assert await link.wait_late_outcome("w") == LateOutcome("w", Done("landed"))
    assert (await link.wait_late_outcome("never"), trio.current_time()) == (None, 5)


async def test_every_window_hears_an_announcement_once(autojump_clock, rig):
    owner, guest = await rig.window(), await rig.window()
    with owner.link.watch() as at_owner, guest.link.watch() as at_guest:
        owner.link.announce(("a",))
        guest.link.announce(("b", "c"))
        await settle()
        async with open_link(rig.machine.host(), LinkSettings()) as shell:
            shell.announce(("last words",))
        await settle()
        expected = [Announcement(topics) for topics in [("a",), ("b", "c"), ("last words",)]]
        for events in (at_owner, at_guest):
            assert sorted(drain(events), key=lambda event: event.topics) == expected


async def test_a_foreign_program_is_named_and_waited_out(autojump_clock, rig):
    with rig.machine.occupy(IPV4):
        windows = [await rig.window(), await rig.window()]
        for window in windows:
            assert "in use by another program" in (await window.link.attach()).reason
        assert await roles(*windows) == ["guest", "waiting"]
        assert rig.machine.open_streams == 2  # The relay. Nobody has dialled the stranger.
    await trio.sleep(1)
    await rig.plugin()
    assert (await windows[1].link.status()).plugin


async def test_a_foreign_program_on_ipv6_is_a_warning(autojump_clock, rig):
    with rig.machine.occupy(IPV6):
        window = await rig.window()
        assert "on ::1 is in use" in (await window.link.status()).problem
        await rig.plugin()
        status = await window.link.status()
        assert (status.role, status.problem, len(status.warnings)) == ("owner", None, 1)
    await trio.sleep(1)
    assert (await window.link.status()).warnings == ()


async def test_no_ipv6_is_no_problem(autojump_clock, rig):
    rig.machine.has_ipv6 = False
    status = await (await rig.window()).link.status()
    assert (status.role, status.warnings) == ("owner", ())


async def test_one_window_works_without_a_state_directory(autojump_clock, rig):
    rig.machine.state_error = PermissionError("read-only")
    first, second = await rig.window(), await rig.window()
    rig.start((await rig.plugin()).echo)
    assert await (await first.link.attach()).request("read", {}) == Done({})
    assert "TRIO_BRIDGE_HOME" in (await first.link.status()).warnings[0]
    assert "read-only" in (await second.link.status()).problem


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (None, "has not said how to reach it"),
        ({"port": 3002}, "has not said how to reach it"),
        ({"port": 9}, "cannot be reached"),
        ({"secret": "stale"}, "did not prove who it is"),
        ({"relay_version": 99}, f"relay version 99, and this one speaks version {RELAY_VERSION}"),
    ],
)
async def test_a_bad_owner_file_is_explained_and_repaired(autojump_clock, rig, change, said):
    await rig.window()
    rig.machine.owner_record = change and attrs.evolve(rig.machine.owner_record, **change)
    guest = await rig.window()
    status = await guest.link.status()
    assert status.role == "waiting"
    assert said in status.problem
    await trio.sleep(6)
    assert await roles(guest) == ["guest"]


async def test_a_stale_owner_file_is_harmless(autojump_clock, rig):
    rig.machine.owner_record = OwnerRecord(1, 99, 9, "stale")
    assert await roles(await rig.window(), await rig.window()) == ["guest", "owner"]
    assert trio.current_time() == 0
