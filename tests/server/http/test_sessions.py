"""How sessions and their calls end, in memory and on the virtual clock."""

import json

import pytest
import trio
from trio.testing import wait_all_tasks_blocked

from tests.transports.clients import POST_HEADERS
from tests.transports.memory import open_http
from tests.transports.wires import fetch
from trio_bridge.server.http import sessions
from trio_bridge.server.http.backlog import MAX_BACKLOG
from trio_bridge.server.http.sessions import GIVE_WAY_SECONDS, MAX_IDLE_SECONDS
from trio_bridge.testing.faults import ReplyLate, StillRunning
from trio_bridge.testing.verdict.client import HELLO

INITIALIZE = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO})


async def pending(system):
    await wait_all_tasks_blocked()
    return (await system.windows[0].link.status()).statistics.pending


async def is_alive(client):
    return "result" in await client.request("ping")


async def drop_request(client, request_id):
    client.drop(request_id)
    await trio.lowlevel.checkpoint()


async def cancel_request(client, request_id):
    await client.cancel(request_id)


async def end_session(client, request_id):
    await client.close()


@pytest.mark.parametrize(
    ("transport", "era", "cause"),
    [
        ("http", "modern", drop_request),
        ("http", "legacy", cancel_request),
        ("http", "legacy", end_session),
        ("sse", "legacy", end_session),
        ("sse", "modern", end_session),
    ],
)
async def test_each_cause_cancels_at_once_and_the_repeat_lands_once(
    remnote_bridge, transport, era, cause
):
    system = remnote_bridge
    async with open_http(system) as http:
        before = http.tasks()
        client = await http.connect(era, transport)
        with system.fault(StillRunning(action="create_note")) as held:
            request_id = await client.begin_call("remnote_create_note", title="Once")
            await held.wait_fired()
            started = trio.current_time()
            await cause(client, request_id)
            assert await pending(system) == 0
            assert trio.current_time() == started
        await client.close()
        await wait_all_tasks_blocked()
        assert http.tasks() == before
        again = await (await http.connect(era, transport)).call("remnote_create_note", title="Once")
    assert again["structuredContent"]["replayed"]
    assert len(system.notes.titled("Once")) == 1


async def test_a_dropped_legacy_request_runs_on_and_its_retry_is_a_repeat(remnote_bridge):
    system = remnote_bridge
    async with open_http(system) as http:
        client = await http.connect()
        with system.fault(ReplyLate(2, action="create_note")) as late:
            request_id = await client.begin_call("remnote_create_note", title="Once")
            await late.wait_fired()
            client.drop(request_id)
            assert await pending(system) == 1
        await trio.sleep(10)
        again = await client.call("remnote_create_note", title="Once")
        assert again["structuredContent"]["replayed"]
        assert len(system.notes.titled("Once")) == 1
        # That answer was heard, so the same call is now deliberate.
        await client.call("remnote_create_note", title="Once")
        assert len(system.notes.titled("Once")) == 2


@pytest.mark.parametrize("transport", ["http", "sse"])
@pytest.mark.parametrize("era", ["legacy", "modern"])
async def test_a_write_that_was_answered_may_be_made_again(remnote_bridge, transport, era):
    async with open_http(remnote_bridge) as http:
        client = await http.connect(era, transport)
        for _ in range(2):
            await client.call("remnote_create_note", title="Twice")
    assert len(remnote_bridge.notes.titled("Twice")) == 2


@pytest.mark.remnote(timeout=2 * MAX_IDLE_SECONDS)
async def test_an_idle_session_ends_with_its_calls(remnote_bridge):
    system = remnote_bridge
    async with open_http(system) as http:
        before = http.tasks()
        client = await http.connect(listen=False)
        with system.fault(StillRunning(action="create_note")) as held:
            request_id = await client.begin_call("remnote_create_note", title="Once")
            await held.wait_fired()
            client.drop(request_id)
            await trio.sleep(MAX_IDLE_SECONDS - 1)
            assert await pending(system) == 1
            await trio.sleep(2)
            assert await pending(system) == 0
        assert "initialize" in (await client.request("ping"))["error"]["message"]
        await trio.sleep(10)
        assert http.tasks() == before


async def test_a_session_that_the_server_ends_logs_no_error(remnote_bridge, caplog):
    async with open_http(remnote_bridge) as http:
        for _ in range(20):  # The order in which a session's tasks end is left to chance.
            await http.connect(listen=False)
            async with http.wire.open("GET", "/mcp", POST_HEADERS) as response:
                assert response.status == 400
        await trio.sleep(MAX_IDLE_SECONDS + 1)
    assert [record.message for record in caplog.records if record.levelname == "ERROR"] == []


async def test_a_request_or_an_open_stream_keeps_a_session_alive(remnote_bridge):
    async with open_http(remnote_bridge) as http:
        asking, listening = await http.connect(listen=False), await http.connect()
        for _ in range(2):
            await trio.sleep(MAX_IDLE_SECONDS * 0.6)
            assert await is_alive(asking)
        assert await is_alive(listening)


async def test_a_request_to_resume_a_stream_gets_a_fresh_one(remnote_bridge):
    async with open_http(remnote_bridge) as http:
        client = await http.connect(listen=False)
        headers = POST_HEADERS | client.headers | {"last-event-id": "7"}
        async with http.wire.open("GET", "/mcp", headers) as response:
            assert response.status == 200


async def test_sessions_of_both_kinds_share_a_limit_and_the_idlest_gives_way(
    remnote_bridge, monkeypatch
):
    monkeypatch.setattr(sessions, "MAX_SESSIONS", 4)
    async with open_http(remnote_bridge) as http:
        listening, sse = await http.connect(), await http.connect(transport="sse")
        idlest = await http.connect(listen=False)
        await trio.sleep(1)
        idle = await http.connect(listen=False)
        for request in (("GET", "/sse"), ("POST", "/mcp", POST_HEADERS, INITIALIZE.encode())):
            status, headers, body = await fetch(http.wire, *request)
            assert (status, "retry-after" in headers) == (503, True)
            assert b"4 sessions are open" in body
        await http.connect("modern")  # It needs no session.

        await trio.sleep(GIVE_WAY_SECONDS + 1)
        newcomer = await http.connect()
        alive = [await is_alive(each) for each in (listening, sse, idlest, idle, newcomer)]
        assert alive == [True, True, False, True, True]

        await sse.close()
        await wait_all_tasks_blocked()
        assert await is_alive(await http.connect(transport="sse"))
        assert await is_alive(idle)


@pytest.mark.parametrize(
    "request_",
    [
        ("GET", "/mcp", POST_HEADERS),
        ("DELETE", "/mcp"),
        ("POST", "/mcp", POST_HEADERS, b"{not json"),
        ("POST", "/mcp", POST_HEADERS, b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}'),
        ("POST", "/mcp", {}, INITIALIZE.encode()),
        ("POST", "/mcp", POST_HEADERS, f"[{INITIALIZE}]".encode()),
    ],
)
async def test_only_initialize_leaves_a_session_behind(remnote_bridge, request_):
    async with open_http(remnote_bridge) as http:
        before = http.tasks()
        status, _, _ = await fetch(http.wire, *request_)
        await wait_all_tasks_blocked()
        assert 400 <= status < 500
        assert http.tasks() == before


async def test_an_sse_client_that_asks_without_reading_is_made_to_wait(remnote_bridge):
    ping, accepted, statuses = b'{"jsonrpc": "2.0", "id": %d, "method": "ping"}', 0, []

    async def keep_asking(endpoint):
        nonlocal accepted
        for number in range(10 * MAX_BACKLOG):
            status, _, _ = await fetch(http.wire, "POST", endpoint, POST_HEADERS, ping % number)
            if status != 202:
                statuses.append(status)
                return
            accepted += 1

    async with open_http(remnote_bridge) as http:
        before = http.tasks()
        async with trio.open_nursery() as nursery, http.wire.open("GET", "/sse", {}) as deaf:
            endpoint = (await anext(deaf.chunks)).split(b"data: ")[1].strip().decode()
            nursery.start_soon(keep_asking, endpoint)
            await wait_all_tasks_blocked()
            stalled_at = accepted
            assert MAX_BACKLOG <= stalled_at < MAX_BACKLOG + 10
            other = await http.connect(transport="sse")
            assert await is_alive(other)
            await other.close()
            for _ in range(20):
                await anext(deaf.chunks)
            await wait_all_tasks_blocked()
            assert stalled_at + 10 < accepted < stalled_at + 30
        await wait_all_tasks_blocked()
        assert (statuses, http.tasks()) == ([404], before)


async def test_a_bug_in_one_session_ends_no_other(remnote_bridge, monkeypatch, caplog):
    async def crash(*arguments):
        await trio.lowlevel.checkpoint()
        raise RuntimeError

    async with open_http(remnote_bridge) as http:
        first = await http.connect()
        monkeypatch.setattr(sessions.Server, "run", crash)
        await fetch(http.wire, "DELETE", "/mcp")
        assert await is_alive(first)
    assert "met a bug" in caplog.text
