"""Subscribers hear of every change and of nothing else, at little cost to the plugin."""

import json

import pytest
import trio

from tests.server.clients import (
    both_eras,
    client_on,
    connect,
    protocol_error,
    send_plugin_away,
    server_on,
)
from tests.support.notes import DIALECTS, error_of
from trio_bridge.remnote import change_detection
from trio_bridge.server import changes, notifications
from trio_bridge.server.changes import MAX_SUBSCRIPTIONS, POLL_SECONDS, Subscriber, Updated
from trio_bridge.server.mcp_server import open_mcp_server
from trio_bridge.server.stdio import serve_stream
from trio_bridge.testing.faults import ErrorReply, Latency, ReplyLate, ReplyLost
from trio_bridge.testing.system import descendants
from trio_bridge.testing.verdict.client import HELLO

STATUS, HISTORY, NOTE = "remnote://status", "remnote://history", "remnote://note/astronomy"
A_POLL = POLL_SECONDS + 0.1
SOON = 1

every_dialect = pytest.mark.parametrize("remnote_version", DIALECTS.values())


async def requests_within(system, seconds):
    system.plugin.requests.clear()
    await trio.sleep(seconds)
    return len(system.plugin.requests)


@both_eras
async def test_status_updates_as_the_plugin_goes_and_comes(remnote_bridge, era):
    async with client_on(remnote_bridge, era) as client:
        await client.subscribe(STATUS, "remnote://guide")
        await remnote_bridge.call("remnote_create_note", title="Unrelated")
        assert await requests_within(remnote_bridge, 60) == 0
        assert client.updates == []
        remnote_bridge.plugin.reconnect()
        assert await client.updates_within(5) == [STATUS, STATUS]


@both_eras
@pytest.mark.remnote(windows=2)
async def test_history_updates_on_each_write_of_any_window(remnote_bridge, era):
    async with client_on(remnote_bridge, era) as client:
        await client.subscribe(HISTORY)
        for number, window in enumerate(remnote_bridge.windows * 2):
            await window.call("remnote_create_note", title=f"Note {number}")
            await window.call("remnote_read_note", remId="inbox")
        assert await client.updates_within(SOON) == [HISTORY] * 4


@both_eras
@every_dialect
@pytest.mark.remnote(windows=2)
async def test_a_note_updates_once_for_a_write_to_it_or_under_it(remnote_bridge, era):
    update = remnote_bridge.guests[0].call
    async with client_on(remnote_bridge, era) as client:
        await client.subscribe(NOTE)
        for write in (
            {"remId": "astronomy", "appendContent": "Comets"},
            {"remId": "largest", "title": "Biggest planet"},
            {"remId": "astronomy", "addTags": ["todo"]},  # Old plugins do not show tags.
        ):
            await update("remnote_update_note", **write)
            assert await client.updates_within(SOON) == [NOTE]
        await update("remnote_update_note", remId="kitchen", appendContent="Soup")
        assert await client.updates_within(3 * A_POLL) == []


async def test_a_move_updates_both_ends_at_once(remnote_bridge):
    inbox = "remnote://note/Inbox"
    async with client_on(remnote_bridge) as client:
        await client.subscribe(NOTE, inbox)
        move = {"remId": "telescope", "newParentRemId": "planets", "dryRun": False}
        await remnote_bridge.call("remnote_move_note", **move)
        assert sorted(await client.updates_within(SOON)) == sorted([NOTE, inbox])


async def test_a_write_that_is_answered_late_still_updates(remnote_bridge):
    async with client_on(remnote_bridge) as client:
        await client.subscribe(HISTORY)
        with remnote_bridge.fault(ReplyLate(8, action="create_note")):
            await error_of(remnote_bridge, "remnote_create_note", title="Late")
        assert await client.updates_within(SOON) == [HISTORY]
        assert await client.updates_within(5) == [HISTORY]


@both_eras
@every_dialect
async def test_edits_in_remnote_are_found_within_the_interval(remnote_bridge, era):
    notes = remnote_bridge.notes
    async with client_on(remnote_bridge, era) as client:
        await client.subscribe(NOTE)
        for edit in (
            lambda: notes.retitle("largest", "Biggest planet"),
            lambda: notes.add("Moons", "hottest"),
            lambda: notes.move("revise", "astronomy", 0),
            lambda: notes.remove("astronomy"),
        ):
            edit()
            assert await client.updates_within(A_POLL) == [NOTE]
        assert await client.updates_within(3 * A_POLL) == []


@pytest.mark.parametrize("remnote_version", ["0.11.0", "0.14.0", "0.15.0", "0.17.0"])
async def test_tags_and_tables_update_when_their_notes_change(remnote_bridge):
    tag, table = "remnote://tag/favourite", "remnote://table/Films"
    async with client_on(remnote_bridge) as client:
        await client.subscribe(tag, table)
        assert await client.updates_within(3 * A_POLL) == []
        remnote_bridge.notes.tag("aurora", "tag-favourite")
        assert await client.updates_within(A_POLL) == [tag]
        remnote_bridge.notes.retitle("moon", "Le Voyage dans la Lune")
        assert await client.updates_within(A_POLL) == [table]


async def test_a_note_that_does_not_exist_yet_updates_when_it_appears(remnote_bridge):
    uri = "remnote://note/%E8%85%8E%E8%87%93%E5%AD%A6"
    async with client_on(remnote_bridge) as client:
        await client.subscribe(uri)
        assert await client.updates_within(2 * A_POLL) == []
        await remnote_bridge.call("remnote_create_note", title="腎臓学")
        assert await client.updates_within(SOON) == [uri]


async def test_a_write_past_what_a_look_takes_in_is_traced_to_its_note(remnote_bridge, monkeypatch):
    monkeypatch.setattr(change_detection, "MAX_NOTES", 0)
    async with client_on(remnote_bridge) as client:
        await client.subscribe(NOTE)
        await remnote_bridge.call("remnote_update_note", remId="batter", title="Whisk")
        assert await client.updates_within(SOON) == []
        await remnote_bridge.call("remnote_update_note", remId="largest", title="Biggest")
        assert await client.updates_within(SOON) == [NOTE]


@both_eras
async def test_a_uri_is_polled_once_for_all_and_only_while_subscribed(remnote_bridge, era):
    spellings = "remnote://note/Troms%C3%B8%20in%20February", "remnote://note/Tromsø in February"
    async with (
        server_on(remnote_bridge) as server,
        connect(server, era) as one,
        connect(server, era) as other,
    ):
        assert await requests_within(remnote_bridge, 60) == 0
        await one.subscribe(spellings[0])
        await trio.sleep(1)
        alone = await requests_within(remnote_bridge, 10 * POLL_SECONDS)
        assert 10 <= alone <= 40
        assert "search" not in {request.action for request in remnote_bridge.plugin.requests}
        await other.subscribe(spellings[1])
        assert await requests_within(remnote_bridge, 10 * POLL_SECONDS) == alone

        remnote_bridge.notes.add("Mittens", "tromso")
        await trio.sleep(A_POLL)
        assert (one.updates, other.updates) == ([spellings[0]], [spellings[1]])
        await one.unsubscribe(spellings[0])
        remnote_bridge.notes.add("Boots", "tromso")
        await trio.sleep(A_POLL)
        assert (len(one.updates), len(other.updates)) == (1, 2)
        await other.unsubscribe(spellings[1])
        assert await requests_within(remnote_bridge, 60) == 0


async def test_polling_takes_a_small_share_of_a_slow_plugins_time(remnote_bridge):
    async with client_on(remnote_bridge) as client:
        with remnote_bridge.fault(Latency(1)):
            await client.subscribe(NOTE, "remnote://note/kitchen", "remnote://note/trips")
            await trio.sleep(60)
            assert 0 < await requests_within(remnote_bridge, 1000) <= 260


@pytest.mark.remnote(version="0.5.0")  # It takes a request for each note.
async def test_polling_a_quick_plugin_is_bounded_in_requests(remnote_bridge):
    for number in range(400):
        remnote_bridge.notes.add(f"Star {number}", "astronomy")
    async with client_on(remnote_bridge) as client:
        await client.subscribe(NOTE)
        assert 0 < await requests_within(remnote_bridge, 16) <= 16 * 50


async def test_a_stream_of_writes_does_not_bring_a_look_each(remnote_bridge):
    async with client_on(remnote_bridge) as client:
        await client.subscribe(NOTE)
        remnote_bridge.plugin.requests.clear()
        for number in range(100):
            await remnote_bridge.call("remnote_update_note", remId="rest", title=f"Rest {number}")
            await trio.sleep(0.01)
    looks = [r for r in remnote_bridge.plugin.requests if r.payload.get("remId") == "astronomy"]
    assert 0 < len(looks) <= 9


@pytest.mark.parametrize("fault", [ReplyLost(), ErrorReply("Busy")], ids=str)
async def test_a_look_that_fails_is_no_change_and_hides_none(remnote_bridge, fault):
    async with client_on(remnote_bridge) as client:
        await client.subscribe(NOTE, "remnote://tag/todo", "remnote://table/films")
        with remnote_bridge.fault(fault):
            remnote_bridge.notes.retitle("largest", "Biggest planet")
            assert await client.updates_within(120) == []
        assert await client.updates_within(120) == [NOTE]


@both_eras
async def test_nothing_updates_while_the_plugin_is_away(remnote_bridge, era):
    system, kitchen, trips = remnote_bridge, "remnote://note/kitchen", "remnote://note/trips"
    async with client_on(system, era) as client, trio.open_nursery() as nursery:
        await client.subscribe(NOTE, kitchen)
        await send_plugin_away(system)
        await client.subscribe(trips)  # Never seen, so its first sight is news.
        system.notes.add("Soup", "kitchen")
        assert await client.updates_within(120) == []
        assert (await system.call("remnote_status"))["statistics"]["notSent"] == 0
        nursery.start_soon(system.plugin.run, system.machine.dial)
        assert sorted(await client.updates_within(SOON)) == [kitchen, trips]
        nursery.cancel_scope.cancel()


@pytest.mark.remnote(windows=2)
async def test_a_subscription_outlives_the_owner(remnote_bridge):
    bridge = remnote_bridge.guests[0].bridge
    async with (
        open_mcp_server(bridge.toolbox, bridge.notes) as server,
        connect(server, "legacy") as client,
    ):
        await client.subscribe(NOTE)
        remnote_bridge.owner.kill()
        assert await client.updates_within(30) == []
        remnote_bridge.notes.add("Comets", "astronomy")
        assert await client.updates_within(A_POLL) == [NOTE]


@both_eras
async def test_a_session_that_ends_takes_its_subscriptions_and_tasks(remnote_bridge, era):
    async with server_on(remnote_bridge) as server:
        before = set(descendants(trio.lowlevel.current_task()))
        async with connect(server, era, level="debug") as client:
            await client.subscribe(NOTE, STATUS)
        await trio.sleep(0.1)
        assert await requests_within(remnote_bridge, 60) == 0
        assert set(descendants(trio.lowlevel.current_task())) == before


@both_eras
async def test_subscriptions_are_capped(remnote_bridge, era):
    uris = [f"remnote://note/{number}" for number in range(2 * MAX_SUBSCRIPTIONS + 1)]
    async with (
        server_on(remnote_bridge) as server,
        connect(server, era) as one,
        connect(server, era) as two,
        connect(server, era) as three,
    ):
        error = await protocol_error(one.subscribe(*uris))
        assert "limit is 50 subscriptions" in error.message
        await one.subscribe(*uris[:MAX_SUBSCRIPTIONS])
        await two.subscribe(*uris[MAX_SUBSCRIPTIONS:-1])
        error = await protocol_error(three.subscribe(uris[-1]))
        assert "limit is 100" in error.message
        await three.subscribe(STATUS, uris[0])  # Neither adds to the polling.
        await two.unsubscribe(uris[-2])
        await three.subscribe(uris[-1])


async def test_listen_requests_are_capped(remnote_bridge, monkeypatch):
    monkeypatch.setattr(notifications, "MAX_LISTENS", 1)
    async with client_on(remnote_bridge) as client:
        await client.subscribe(STATUS)
        assert "limit" in (await protocol_error(client.subscribe(HISTORY))).message
        await client.unsubscribe(STATUS)
        await client.subscribe(HISTORY)


async def test_unknown_uris_are_not_granted(remnote_bridge):
    async with client_on(remnote_bridge, "modern") as client:
        granted = await client.subscribe("remnote://statu", STATUS, "file:///notes")
        assert granted.resource_subscriptions == [STATUS]
    async with client_on(remnote_bridge, "legacy") as client:
        assert (await protocol_error(client.subscribe("remnote://statu"))).code == -32002
        await client.subscribe("file:///notes")
        await client.unsubscribe("file:///notes")


async def test_a_client_that_stops_reading_holds_up_nobody(remnote_bridge, monkeypatch):
    monkeypatch.setattr("trio_bridge.server.stdio._MAX_UNSENT", 2)
    stalled, served = trio.testing.lockstep_stream_pair()
    requests = [("initialize", HELLO), ("resources/subscribe", {"uri": HISTORY})]
    async with server_on(remnote_bridge) as server, trio.open_nursery() as nursery:
        nursery.start_soon(serve_stream, served, server, lambda: None)
        for number, (method, params) in enumerate(requests):
            request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            await stalled.send_all(json.dumps(request).encode() + b"\n")
            assert b'"result"' in await stalled.receive_some()
        async with connect(server, "legacy") as client:
            await client.subscribe(HISTORY)
            for number in range(20):
                await remnote_bridge.call("remnote_create_note", title=f"Note {number}")
            assert await client.updates_within(SOON) == [HISTORY] * 20
        assert b"resources/updated" in await stalled.receive_some()
        nursery.cancel_scope.cancel()


async def test_a_backlog_is_bounded_and_loses_no_uri(autojump_clock):
    subscriber, heard = Subscriber(), []
    for uri in [HISTORY] * 1000 + [STATUS] * 1000:
        subscriber.tell(Updated(uri))
    with trio.move_on_after(1):
        while True:
            heard.append((await subscriber.receive()).uri)
    assert heard == [HISTORY] * changes.MAX_BACKLOG + [STATUS]
