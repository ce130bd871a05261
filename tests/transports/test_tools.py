"""Tools, errors, progress and cancellation are the same on every transport, in both eras."""

import json

import pytest
import trio
import trio.testing

from tests.support.processes import PATIENCE, text_of
from tests.surface import tools
from trio_bridge.testing.faults import ErrorReply, ReplyReordered, Reset, StillRunning


async def test_the_opening_offers_every_tool(client):
    assert "tools" in client.hello["capabilities"]
    listed = await client.result("tools/list")
    assert [tool["name"] for tool in listed["tools"]] == [tool.name for tool in tools()]


async def test_a_write_lands_once_and_reads_back(client, plugin, title):
    line = '腎臓 🪐 "quoted" \\ data: \u2028 end'
    made = await client.call("remnote_create_note", title=title, content=line, parentId="inbox")
    assert json.loads(text_of(made)) == made["structuredContent"]
    [note] = plugin.notes.titled(title)
    read = await client.call("remnote_read_note", remId=note.id)
    assert read["structuredContent"]["title"] == title
    assert plugin.notes.outline(note.id).strip() in read["structuredContent"]["content"]
    assert "腎臓 🪐" in plugin.notes.outline(note.id)


async def test_a_megabyte_fits_however_it_is_escaped(client, plugin):
    # Each of these takes six bytes on the wire. The answer comes from the tool, past the transport.
    result = await client.call("remnote_create_note", content="\x01" * 1_000_001)
    assert result["isError"]
    assert "1,000,000" in text_of(result)
    assert plugin.requests == []


async def test_failures_say_their_outcome_in_text_alone(client, plugin, title):
    bad_argument = await client.call("remnote_search", query="orbit", limit=0)
    no_tool = await client.call("remnote_serch")
    with plugin.fault(ErrorReply("half an emoji: \ud83d", action="search")):
        refused = await client.call("remnote_search", query="orbit")
    with plugin.fault(Reset(action="create_note")):
        unknown = await client.call("remnote_create_note", title=title)
    for result, outcome, cause in (
        (bad_argument, "refused", "limit"),
        (no_tool, "refused", "remnote_search"),
        (refused, "refused", "half an emoji"),
        (unknown, "unknown", ""),
    ):
        assert result["isError"] and "structuredContent" not in result
        assert text_of(result).startswith(outcome) and cause in text_of(result)


async def test_protocol_errors_leave_the_session_working(client):
    assert (await client.request("no/such/method"))["error"]["code"] == -32601
    assert (await client.request("tools/call", {"name": None}))["error"]["code"] < 0
    assert not (await client.call("remnote_status")).get("isError")


async def test_replies_reach_their_own_callers(client, connect, plugin):
    other = await connect()
    ids = ["inbox", "astronomy", "kitchen", "trips"] * 3
    with plugin.fault(ReplyReordered(0.05, probability=0.5)):
        asked = [
            (asker, rem_id, await asker.begin_call("remnote_read_note", remId=rem_id))
            for asker, rem_id in zip([client, other, other] * 4, ids, strict=True)
        ]
        for asker, rem_id, request_id in asked:
            reply = await asker.reply_to(request_id)
            assert reply["result"]["structuredContent"]["remId"] == rem_id


async def test_progress_goes_to_the_caller_alone_and_before_the_answer(client, connect):
    other = await connect()
    call = {"name": "remnote_read_outline", "arguments": {"remId": "astronomy"}}
    result = await client.result("tools/call", call | {"_meta": {"progressToken": "mine"}})
    assert not result.get("isError"), result
    reports = client.heard("notifications/progress")
    assert {report["progressToken"] for report in reports} == {"mine"}
    done = [report["progress"] for report in reports]
    assert done == sorted(set(done))
    await other.call("remnote_status")
    assert other.heard("notifications/progress") == []


async def wait_until_nothing_is_pending(client):
    with trio.fail_after(PATIENCE / 2):
        while '"pending":0' not in text_of(await client.call("remnote_status")):
            pass


async def test_a_cancelled_write_stops_and_its_repeat_lands_once(client, plugin, title):
    with plugin.fault(StillRunning(action="create_note")) as held:
        request_id = await client.begin_call("remnote_create_note", title=title)
        await held.wait_fired()
        await client.cancel(request_id)
        await wait_until_nothing_is_pending(client)
    again = await client.call("remnote_create_note", title=title)
    assert again["structuredContent"]["replayed"]
    assert len(plugin.notes.titled(title)) == 1
    assert "result" not in client.replies.get(request_id, {})


async def test_a_session_that_ends_takes_its_calls_and_no_others(client, connect, plugin, title):
    other = await connect()
    with plugin.fault(StillRunning(action="create_note")) as held:
        await client.begin_call("remnote_create_note", title=title)
        await held.wait_fired()
        await client.close()
        await wait_until_nothing_is_pending(other)
    again = await other.call("remnote_create_note", title=title)
    assert again["structuredContent"]["replayed"]
    assert len(plugin.notes.titled(title)) == 1


@pytest.mark.parametrize("transport", ["http"])
async def test_the_retry_of_a_dropped_request_lands_once(client, plugin, title):
    with plugin.fault(StillRunning(action="create_note")) as held:
        request_id = await client.begin_call("remnote_create_note", title=title)
        await held.wait_fired()
        client.drop(request_id)
        await trio.testing.wait_all_tasks_blocked()
        await client.call("remnote_status")  # By now the server has seen the connection close.
    await wait_until_nothing_is_pending(client)
    again = await client.call("remnote_create_note", title=title)
    assert again["structuredContent"]["replayed"]
    assert len(plugin.notes.titled(title)) == 1
