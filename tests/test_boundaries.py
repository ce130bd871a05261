"""A bug ends only the work that met it, even during a cancellation, and no note is logged."""

import logging
import sys
from contextlib import asynccontextmanager

import pytest
import trio
from mcp.server.lowlevel import Server
from trio.testing import wait_all_tasks_blocked

from tests.server.clients import connect, server_on
from tests.server.http import test_connections
from tests.server.toys import toy
from tests.transports.memory import open_http
from trio_bridge.calls import refuse
from trio_bridge.link.relay.server import Visit
from trio_bridge.server.http import connections
from trio_bridge.server.mcp_server import open_mcp_server
from trio_bridge.server.resources import Resource
from trio_bridge.server.toolbox import Toolbox
from trio_bridge.testing import open_system

PRIVATE = "a note's text"


class Bug:
    """Stands in for any async function. It fails when told to, or else when it is cancelled."""

    def __init__(self, error=None):
        self.error = error or KeyError(PRIVATE)
        self.running, self.told = trio.Event(), trio.Event()

    async def __call__(self, *arguments):
        async with trio.open_nursery() as nursery:
            nursery.start_soon(trio.sleep_forever)
            self.running.set()
            try:
                await self.told.wait()
            finally:
                raise self.error


@asynccontextmanager
async def in_a_call(bug, monkeypatch):
    async with (
        open_mcp_server(Toolbox([toy("t", bug)])) as server,
        connect(server, "legacy") as listener,
        trio.open_nursery() as nursery,
    ):
        nursery.start_soon(listener.client.call_tool, "t", {})
        yield
        nursery.cancel_scope.cancel()


@asynccontextmanager
async def in_a_poll(bug, monkeypatch):
    about = dict.fromkeys(("name", "title", "description"), "Broken")
    broken = Resource(uri="remnote://broken", tool="remnote_status", changes=bug, **about)
    async with (
        open_system() as system,
        server_on(system, resources=[broken]) as server,
        connect(server, "legacy") as client,
        trio.open_nursery() as nursery,
    ):
        nursery.start_soon(client.subscribe, broken.uri)
        yield
        await client.unsubscribe(broken.uri)
        assert (await client.read(broken.uri))["connected"]
        nursery.cancel_scope.cancel()


@asynccontextmanager
async def in_a_session(bug, monkeypatch):
    monkeypatch.setattr(Server, "run", bug)
    async with open_system() as system, open_http(system) as http, trio.open_nursery() as nursery:
        nursery.start_soon(ask_for_a_session, http)
        yield
        nursery.cancel_scope.cancel()


async def ask_for_a_session(http):
    headers = {"accept": "application/json, text/event-stream", "content-type": "application/json"}
    body = b'{"jsonrpc": "2.0", "id": 1, "method": "initialize"}'
    async with http.wire.open("POST", "/mcp", headers, body):
        await trio.sleep_forever()


@asynccontextmanager
async def in_a_request(bug, monkeypatch):
    monkeypatch.setattr(test_connections, "app", bug)
    async with test_connections.open_served() as served:
        client = await served.dial(test_connections.GET % b"")
        yield
    await client.aclose()


@asynccontextmanager
async def in_a_connection(bug, monkeypatch):
    monkeypatch.setattr(connections.TCPServer, "run", bug)
    async with in_a_request(bug, monkeypatch):
        yield


@asynccontextmanager
async def in_the_relay(bug, monkeypatch):
    async with open_system() as system, trio.open_nursery() as nursery:
        monkeypatch.setattr(Visit, "run", bug)
        nursery.start_soon(system.open_window)
        yield
        nursery.cancel_scope.cancel()


@pytest.mark.parametrize("when", ["running", "cancelled"])
@pytest.mark.parametrize(
    "place", [in_a_call, in_a_poll, in_a_session, in_a_request, in_a_connection, in_the_relay]
)
async def test_a_bug_is_contained_and_only_the_debug_log_quotes_it(
    place, when, monkeypatch, caplog
):
    caplog.set_level(logging.DEBUG, "trio_bridge")
    bug = Bug()
    async with place(bug, monkeypatch):
        await bug.running.wait()
        if when == "running":
            bug.told.set()
            await wait_all_tasks_blocked()
    logged = [(r.levelno > logging.DEBUG, caplog.handler.format(r)) for r in caplog.records]
    assert any("met a bug" in text and "KeyError" in text for shown, text in logged if shown)
    assert {shown for shown, text in logged if PRIVATE in text} == {False}


@pytest.mark.parametrize(
    ("error", "leaves_as"),
    [
        (KeyError(), trio.Cancelled),
        (refuse("No."), trio.Cancelled),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
async def test_a_cancelled_call_raises_no_group(error, leaves_as):
    with trio.move_on_after(0), pytest.raises(leaves_as):
        await Toolbox([toy("t", Bug(error))]).call("t", {})


A_LIBRARY_LOGS = """
import contextlib, logging, sys
from trio_bridge.cli import logs
logs.start_logging(int(sys.argv[1]), None)
for route in (contextlib.nullcontext, logs.logging_in_background):
    with route():
        try:
            raise KeyError(sys.argv[2])
        except KeyError:
            logging.getLogger("mcp").exception("A handler raised")
"""


@pytest.mark.parametrize(("level", "quotes"), [(logging.INFO, 0), (logging.DEBUG, 2)])
async def test_a_librarys_log_of_an_exception_is_held_to_the_same_rule(level, quotes):
    command = [sys.executable, "-c", A_LIBRARY_LOGS, str(level), PRIVATE]
    log = (await trio.run_process(command, capture_stderr=True)).stderr.decode()
    assert (log.count("\nKeyError"), log.count(PRIVATE)) == (2, quotes)
