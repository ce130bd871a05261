"""A session keeps nothing of a large message once it is answered."""

import gc
import json
import tracemalloc

import pytest
import trio

from tests.transports import clients
from tests.transports.memory import open_http
from tests.transports.wires import fetch
from trio_bridge.json_size import MAX_JSON_PARTS
from trio_bridge.server.http import exchange
from trio_bridge.testing.verdict.client import HELLO

BULK = {"text": "x" * 3_000_000, "objects": [{}] * 100_000}


@pytest.fixture
def held():
    def measure():
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    yield measure
    tracemalloc.stop()


@pytest.mark.parametrize("transport", ["http", "sse"])
@pytest.mark.parametrize("method", ["initialize", "ping"])
async def test_a_session_does_not_keep_it(remnote_bridge, monkeypatch, held, transport, method):
    async with open_http(remnote_bridge) as http:
        await (await http.connect(transport=transport)).request("ping")
        before = held()
        if method == "initialize":
            large = HELLO | {"capabilities": {"experimental": {"bulk": BULK}}}
            monkeypatch.setattr(clients, "HELLO", large)
        client = await http.connect(transport=transport)
        assert "result" in await client.request("ping", BULK if method == "ping" else {})
        await trio.sleep(1)
        assert held() - before < 500_000
        assert not (await client.call("remnote_search", query="planet")).get("isError")


async def test_a_large_call_that_says_initialize_arrives_whole(remnote_bridge):
    text = "word " * 5_000 + "end"
    async with open_http(remnote_bridge) as http:
        await (await http.connect()).call("remnote_create_note", title="initialize", content=text)
    assert len(remnote_bridge.notes.titled(text)) == 1


async def test_a_body_of_too_many_parts_is_refused(remnote_bridge):
    params = HELLO | {"bulk": [{}] * MAX_JSON_PARTS}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params})
    async with open_http(remnote_bridge) as http:
        status, _, reply = await fetch(
            http.wire, "POST", "/mcp", clients.POST_HEADERS, body.encode()
        )
    assert (status, b"more than 250,000" in reply) == (413, True)


async def test_uploads_that_arrive_together_are_not_all_refused(remnote_bridge, monkeypatch):
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO})
    pieces, statuses = [b" " * 100_000] * 10 + [body.encode()], []
    monkeypatch.setattr(exchange, "MAX_HELD_BYTES", 3_500_000)

    async def upload():
        statuses.append((await fetch(http.wire, "POST", "/mcp", clients.POST_HEADERS, pieces))[0])

    async with open_http(remnote_bridge) as http, trio.open_nursery() as nursery:
        for _ in range(5):
            nursery.start_soon(upload)
    assert sorted(statuses) == [200, 200, 200, 503, 503]
