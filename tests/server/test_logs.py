"""Each client hears what its own level lets through, and only of its own calls."""

import warnings

import pytest
import trio

from tests.server.clients import both_eras, client_on, connect, server_on
from trio_bridge.testing.faults import ReplyLost


async def three_calls(system, listener):
    call = listener.client.call_tool
    await call("remnote_read_note", {"remId": "astronomy"})
    await call("remnote_read_note", {"remId": "planet"})  # The refusal quotes notes.
    with system.fault(ReplyLost()):
        await call("remnote_read_note", {"remId": "astronomy"})
    await trio.sleep(0.1)


@both_eras
@pytest.mark.parametrize(
    ("level", "heard"),
    [(None, 0), ("critical", 0), ("error", 1), ("warning", 2), ("info", 3)],
)
async def test_a_level_lets_through_itself_and_above(remnote_bridge, era, level, heard):
    async with client_on(remnote_bridge, era, level) as client:
        await three_calls(remnote_bridge, client)
    everything = [
        ("info", "remnote_read_note: done after 0 ms"),
        ("warning", "remnote_read_note: refused after 0 ms"),
        ("error", "remnote_read_note: unknown after 10000 ms"),  # It asks once more, for less.
    ]
    assert client.logs == everything[3 - heard :]


@both_eras
async def test_note_text_is_for_debug_and_for_the_caller_alone(remnote_bridge, era):
    async with (
        server_on(remnote_bridge) as server,
        connect(server, era, "debug") as caller,
        connect(server, era, "debug") as other,
    ):
        await three_calls(remnote_bridge, caller)
    assert {level for level, text in caller.logs if "Largest planet" in text} == {"debug"}
    assert other.logs == []


async def test_each_session_hears_of_the_plugin_at_its_own_level(remnote_bridge):
    async with (
        server_on(remnote_bridge) as server,
        connect(server, "legacy", "info") as chatty,
        connect(server, "legacy", "warning") as terse,
        connect(server, "legacy") as silent,
        connect(server, "modern", "debug") as modern,
    ):
        remnote_bridge.plugin.reconnect()
        await trio.sleep(5)
    gone = ("warning", "The RemNote plugin disconnected.")
    assert chatty.logs == [gone, ("notice", "The RemNote plugin connected (version 0.17.0).")]
    assert (terse.logs, silent.logs, modern.logs) == ([gone], [], [])


async def test_serving_logs_brings_no_deprecation_warning(remnote_bridge):
    with warnings.catch_warnings(action="error"):
        async with client_on(remnote_bridge, "legacy", "debug") as client:
            await three_calls(remnote_bridge, client)
    assert client.logs
