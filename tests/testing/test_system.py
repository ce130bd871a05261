import contextlib
import sqlite3

import pytest
import trio
import trio.testing

from trio_bridge import testing as t

WRITE = {"title": "Once", "parentId": "inbox"}


async def create(caller):
    return await caller.call("remnote_create_note", **WRITE)


def copies(system):
    return len(system.notes.titled("Once"))


@pytest.mark.remnote(windows=3)
async def test_every_window_reaches_the_one_plugin(remnote_bridge):
    assert (remnote_bridge.owner, len(remnote_bridge.guests)) == (remnote_bridge.windows[0], 2)
    for window in remnote_bridge.windows:
        await create(window)
    assert (copies(remnote_bridge), remnote_bridge.plugin.connections) == (3, 1)


async def test_a_failed_call_raises_its_outcome(remnote_bridge):
    start = trio.current_time()
    with remnote_bridge.fault(t.ReplyLost()), pytest.raises(t.CallError) as caught:
        await remnote_bridge.call("remnote_search", query="x")
    assert (caught.value.failure, trio.current_time() - start) == (t.Failure.UNKNOWN, 5)


@pytest.mark.remnote(windows=2)
@pytest.mark.parametrize("caller", [0, 1], ids=["owner", "guest"])
async def test_client_cancels_only_the_call_that_made_the_request(remnote_bridge, caller):
    window = remnote_bridge.windows[caller]
    remnote_bridge.fault(t.ReplyLate(2))
    remnote_bridge.fault(t.ClientCancels(action="create_note"))

    async def bystander():
        await trio.sleep(1)
        assert await window.call("remnote_search", query="Inbox")

    async with trio.open_nursery() as nursery:
        nursery.start_soon(bystander)
        with pytest.raises(t.NoAnswer, match="cancelled"):
            await create(window)
    assert (await create(window))["replayed"]
    assert copies(remnote_bridge) == 1


@pytest.mark.parametrize(("ticks", "answered"), [(0, False), (100, True)])
async def test_ticks_count_from_the_reply(remnote_bridge, ticks, answered):
    remnote_bridge.fault(t.ReplyLate(2))
    remnote_bridge.fault(t.ClientCancels(ticks=ticks, action="search"))
    start, result = trio.current_time(), None
    with contextlib.suppress(t.NoAnswer):
        result = await remnote_bridge.call("remnote_search", query="x")
    assert (trio.current_time() - start, result is not None) == (2, answered)


async def test_only_the_bridge_ends_a_lasting_half_open_socket(remnote_bridge):
    start = trio.current_time()
    remnote_bridge.fault(t.HalfOpen(lasting=True)).heal()
    await remnote_bridge.plugin.wait_disconnected()
    assert trio.current_time() - start == 25


@pytest.mark.remnote(windows=2)
async def test_leaks_are_read_from_the_links_own_tables(remnote_bridge):
    plugin = await remnote_bridge.guests[0].link.attach()
    async with plugin.hold("forgotten", 1):
        assert await remnote_bridge.leaks() == [
            f"1 ticket(s) for a lock in {remnote_bridge.owner}",
            f"1 ticket(s) kept for a guest in {remnote_bridge.owner}",
        ]


async def test_an_unaimed_cancel_strikes_after_its_delay(remnote_bridge):
    remnote_bridge.fault(t.ReplyLost())
    remnote_bridge.fault(t.ClientCancels(delay=2))
    start = trio.current_time()
    with pytest.raises(t.NoAnswer):
        await remnote_bridge.call("remnote_search", query="x")
    assert trio.current_time() - start == 2


@pytest.mark.remnote(windows=3)
@pytest.mark.parametrize(
    ("fault", "caller", "victim"),
    [
        (t.StdinEnds, 0, 0),
        (t.StdinEnds, 2, 2),
        (t.OwnerDies, 0, 0),
        (t.OwnerDies, 2, 0),
        (t.GuestDies, 2, 2),
    ],
)
async def test_a_window_ends_mid_write_and_another_finishes(remnote_bridge, fault, caller, victim):
    windows = remnote_bridge.windows
    remnote_bridge.fault(t.ReplyLate(3, action="create_note"))
    with remnote_bridge.fault(fault(action="create_note")), pytest.raises(t.CallError) as caught:
        await create(windows[caller])
    assert isinstance(caught.value, t.NoAnswer) == (caller == victim)
    assert [window for window in windows if not window.is_open] == [windows[victim]]
    assert (await create(windows[1]))["replayed"]
    assert copies(remnote_bridge) == 1


async def test_a_killed_window_records_nothing_more(remnote_bridge):
    def journal():
        return remnote_bridge.database.transact(lambda db: list(sqlite3.Connection.iterdump(db)))

    async def call():
        with pytest.raises(t.NoAnswer, match="killed"):
            await create(remnote_bridge)

    async with trio.open_nursery() as nursery:
        with remnote_bridge.fault(t.StillRunning(action="create_note")) as held:
            nursery.start_soon(call)
            await held.wait_fired()
            before = await journal()
            remnote_bridge.fault(t.OwnerDies())
            assert remnote_bridge.machine.owner is None
    await trio.sleep(10)
    assert await journal() == before


async def test_windows_come_and_go(remnote_bridge):
    [first] = remnote_bridge.windows
    await first.close()
    for caller in (first, remnote_bridge):
        with pytest.raises(t.CallError, match=r"not sent.*(?i:open)"):
            await create(caller)
    second = await remnote_bridge.open_window()
    await create(second)
    assert (remnote_bridge.owner, copies(remnote_bridge)) == (second, 1)


async def test_leaving_unwraps_the_error_and_closes_every_stream(autojump_clock):
    with pytest.raises(KeyError):
        async with t.open_system(windows=3) as system:
            raise KeyError
    assert (system.machine.open_streams, system.machine.owner, system.windows) == (0, None, [])


@pytest.mark.parametrize("option", ["windows", "timeout"])
async def test_a_negative_option_is_named(option):
    with pytest.raises(ValueError, match=f"{option} must be"):
        async with t.open_system(**{option: -1}):
            pass


def test_a_negative_note_cost_is_named():
    with pytest.raises(ValueError, match="note_cost must be"):
        t.SimulatedPlugin(note_cost=-1)


def test_ids_and_wall_time_follow_from_the_seed():
    async def history(seed):
        async with t.open_system(seed=seed) as system:
            await trio.sleep(60)
            await create(system)
            return system.plugin.requests, await system.call("remnote_history")

    def run(seed):
        return trio.run(history, seed, clock=trio.testing.MockClock(autojump_threshold=0))

    assert run(1) == run(1) != run(2)


async def test_a_task_that_outlives_its_call_is_a_leak(remnote_bridge, nursery, monkeypatch):
    async def leaky_call(tool, arguments):
        nursery.start_soon(trio.sleep, 1, name="stray")
        await trio.lowlevel.checkpoint()

    monkeypatch.setattr(remnote_bridge.owner.bridge.toolbox, "call", leaky_call)
    await remnote_bridge.call("remnote_status")
    assert await remnote_bridge.leaks() == ["the task stray outlived its call of remnote_status"]
    await trio.sleep(2)
