"""The guard on every route, and the limits on bodies."""

import json

import pytest
import trio
from trio.testing import wait_all_tasks_blocked

from tests.transports.clients import MODERN, POST_HEADERS
from tests.transports.memory import open_http
from tests.transports.wires import fetch
from trio_bridge.server.http import exchange
from trio_bridge.server.http.exchange import MAX_BODY_BYTES, MAX_BODY_SECONDS
from trio_bridge.server.http.guard import Guard
from trio_bridge.server.http.routes import ROUTES

EVERY_ROUTE = [(method, path) for path, methods in ROUTES.items() for method in methods]
TOKEN = {"authorization": "Bearer s3cret"}
PING = b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}'


@pytest.mark.parametrize("era_header", [{}, {"mcp-protocol-version": MODERN}])
async def test_every_route_checks_host_origin_and_token(remnote_bridge, era_header):
    async with open_http(remnote_bridge, Guard(token="s3cret")) as http:
        for method, path in [*EVERY_ROUTE, ("GET", "/"), ("OPTIONS", "/mcp")]:
            for headers, expected in (
                (TOKEN | {"host": "other.example:3001"}, 421),
                (TOKEN | {"origin": "https://other.example"}, 403),
                ({}, 200 if path == "/healthz" else 401),
            ):
                status, answered, _ = await fetch(http.wire, method, path, headers | era_header)
                assert status == expected, (method, path, headers)
                assert ("www-authenticate" in answered) == (status == 401)


async def test_health_says_nothing_else_and_asks_the_plugin_nothing(remnote_bridge):
    await wait_all_tasks_blocked()
    remnote_bridge.plugin.requests.clear()
    async with open_http(remnote_bridge) as http:
        status, _, body = await fetch(http.wire, "GET", "/healthz")
    assert (status, json.loads(body)) == (200, {"status": "ok"})
    assert remnote_bridge.plugin.requests == []


async def test_a_wrong_path_or_method_is_told_the_right_one(remnote_bridge):
    async with open_http(remnote_bridge) as http:
        status, _, body = await fetch(http.wire, "GET", "/")
        assert (status, b"/mcp" in body) == (404, True)
        # Clients try Streamable HTTP first, and fall back to SSE on this answer.
        status, headers, _ = await fetch(http.wire, "POST", "/sse", POST_HEADERS, PING)
        assert (status, headers["allow"]) == (405, "GET")
        assert (await fetch(http.wire, "GET", "/healthz/"))[0] == 200


@pytest.mark.parametrize("transport", ["http", "sse"])
async def test_a_body_may_reach_the_limit_but_not_pass_it(remnote_bridge, transport):
    async with open_http(remnote_bridge) as http:
        client = await http.connect(transport=transport)
        path, headers = getattr(client, "endpoint", "/mcp"), getattr(client, "headers", {})

        async def post(body, **more):
            return await fetch(http.wire, "POST", path, POST_HEADERS | headers | more, body)

        largest = PING.ljust(MAX_BODY_BYTES)
        assert (await post(largest))[0] in (200, 202)
        status, _, body = await post([largest, b" ", b" "])
        assert (status, b"split the work" in body) == (413, True)
        assert (await post([None], **{"content-length": str(MAX_BODY_BYTES + 1)}))[0] == 413


async def test_slow_bodies_time_out_and_share_an_allowance(remnote_bridge, monkeypatch):
    monkeypatch.setattr(exchange, "MAX_HELD_BYTES", 150_000)
    large = PING.ljust(100_000)
    async with open_http(remnote_bridge) as http:
        client = await http.connect()

        async def post(body):
            return (await fetch(http.wire, "POST", "/mcp", POST_HEADERS | client.headers, body))[0]

        async def stall():
            assert await post([large, None]) == 408

        async with trio.open_nursery() as nursery:
            nursery.start_soon(stall)
            await trio.sleep(MAX_BODY_SECONDS - 1)
            assert (await post(large), await post(PING)) == (503, 200)
        await wait_all_tasks_blocked()
        assert await post(large) == 200


async def test_a_request_that_is_cut_short_does_nothing(remnote_bridge):
    call = {"name": "remnote_create_note", "arguments": {"title": "Never"}}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
    async with open_http(remnote_bridge) as http:
        client = await http.connect()
        with trio.move_on_after(1):
            headers = POST_HEADERS | client.headers
            await fetch(http.wire, "POST", "/mcp", headers, [body.encode(), None])
        await trio.sleep(1)
    assert remnote_bridge.notes.titled("Never") == []
