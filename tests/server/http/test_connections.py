"""hypercorn on real sockets, before an app that answers every request with plenty."""

from contextlib import asynccontextmanager
from http import HTTPStatus

import pytest
import trio
import trio.testing

from tests.support.processes import PATIENCE
from trio_bridge.server.http import connections
from trio_bridge.server.http.connections import Connections
from trio_bridge.server.http.exchange import send_json

GET = b"GET /%s HTTP/1.1\r\nHost: localhost\r\n\r\n"


async def app(scope, receive, send):
    if scope["path"] != "/endless":
        await send_json(send, HTTPStatus.OK, "short")
        return
    await send({"type": "http.response.start", "status": 200})
    while True:
        await send({"type": "http.response.body", "body": b"x" * 1_000_000, "more_body": True})


class Served:
    def __init__(self, listener):
        self.port = listener.socket.getsockname()[1]

    async def dial(self, data=b""):
        stream = await trio.open_tcp_stream("127.0.0.1", self.port)
        await stream.send_all(data)
        return stream

    async def ask(self, data=GET % b""):
        async with await self.dial(data) as stream:
            await stream.send_eof()
            return await read_to_end(stream)


@asynccontextmanager
async def open_served():
    serve = Connections(app).serve
    ended, endings = trio.open_memory_channel(100)

    async def handle(stream):
        await serve(stream)
        ended.send_nowait(None)

    with trio.fail_after(PATIENCE):
        async with trio.open_nursery() as nursery:
            listeners = await trio.open_tcp_listeners(0, host="127.0.0.1")
            await nursery.start(trio.serve_listeners, handle, listeners)
            served = Served(listeners[0])
            served.one_ends = endings.receive
            yield served
            nursery.cancel_scope.cancel()


async def read_to_end(stream):
    return b"".join([data async for data in stream])


@pytest.mark.parametrize("pipelined", [b"", GET % b""])
async def test_a_client_that_stops_reading_is_dropped(monkeypatch, caplog, pipelined):
    monkeypatch.setattr(connections, "MAX_STALL_SECONDS", 0.1)
    async with open_served() as served, await served.dial(GET % b"endless" + pipelined):
        await served.one_ends()
    assert "read nothing" in caplog.text


async def test_a_client_that_stops_reading_holds_up_neither_others_nor_shutdown(
    monkeypatch,
):
    monkeypatch.setattr(connections, "MAX_STALL_SECONDS", 10 * PATIENCE)
    async with open_served() as served:
        deaf = await served.dial(GET % b"endless")
        await deaf.receive_some(1)
        await trio.testing.wait_all_tasks_blocked(0.05)
        assert (await served.ask()).endswith(b'"short"')
    await deaf.aclose()


async def test_a_connection_ends_with_its_client():
    async with open_served() as served:
        for path in (b"", b"endless"):
            async with await served.dial(GET % path) as stream:
                await stream.receive_some(1)
            await served.one_ends()


async def test_a_connection_that_sends_no_whole_request_is_closed(monkeypatch):
    monkeypatch.setattr(connections, "KEEP_ALIVE_SECONDS", 0.1)
    async with open_served() as served, await served.dial(b"GET / HTTP/1.1\r\nHo") as stream:
        await served.one_ends()
        assert await read_to_end(stream) == b""


@pytest.mark.parametrize(
    "data",
    [
        b"\x16\x03\x01\x02\x00\x01\x00\x01\xfc\x03\x03",  # https:// by mistake
        b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\nnot a frame",
        b"GET / HTTP/1.1\r\nHost: localhost\r\nUpgrade: h2c\r\nHTTP2-Settings: \xff\r\n\r\n",
        b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: many\r\n\r\n",
    ],
)
async def test_a_broken_request_ends_only_its_own_connection(data, caplog):
    async with open_served() as served:
        assert b"short" not in await served.ask(data)
        assert (await served.ask()).endswith(b'"short"')
    assert "met a bug" not in caplog.text


async def test_a_request_that_hypercorn_refuses_too_is_no_bug(monkeypatch, caplog):
    async def refuse(scope, receive, send):
        await send({"type": "websocket.close"})

    monkeypatch.setitem(globals(), "app", refuse)
    upgrade = (
        b"GET / HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: upgrade\r\n"
        b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: a2V5\r\n\r\nsent too soon"
    )
    async with open_served() as served:
        for _ in range(20):  # Which of the two answers first is left to chance.
            assert b"HTTP/1.1 101" not in await served.ask(upgrade)
    assert "met a bug" not in caplog.text


async def test_a_change_in_hypercorn_is_not_blamed_on_the_client(monkeypatch, caplog):
    monkeypatch.setattr(connections, "TCPServer", lambda app, config: None)
    async with open_served() as served, await served.dial():
        await served.one_ends()
    assert "met a bug" in caplog.text and "TypeError" in caplog.text


async def test_connections_are_limited(monkeypatch):
    monkeypatch.setattr(connections, "MAX_CONNECTIONS", 1)
    async with open_served() as served:
        async with await served.dial(GET % b"") as first:
            await first.receive_some()
            assert (await served.ask()).startswith(b"HTTP/1.1 503")
        for _ in range(2):
            await served.one_ends()
        assert (await served.ask()).endswith(b'"short"')
