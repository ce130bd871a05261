"""What the page says of MCP's eras, beyond the matrix."""

import pytest
import trio

from tests.cancellation.clients import Http, ModernStdio, Sse, Stdio
from tests.cancellation.stage import A_CALL, open_stage, tasks_in

SEARCH = "remnote_search", {"query": "planet"}


@pytest.mark.parametrize(("client", "code"), [(Http, -32800), (Sse, None)])
async def test_the_notification_cancels_over_legacy_http(client, code, autojump_clock):
    async with open_stage(client) as stage:
        await stage.client.call(*SEARCH)
        assert tasks_in(A_CALL)
        await stage.client.cancel()
        assert not tasks_in(A_CALL)
        await trio.sleep(60)
        reply = stage.client.reply
        assert (reply and reply["error"]["code"]) == code


@pytest.mark.parametrize("client", [Stdio, ModernStdio, Http, Sse])
async def test_an_unknown_or_finished_id_is_ignored(client, autojump_clock):
    async with open_stage(client) as stage:
        await stage.client.call(*SEARCH)
        await stage.client.mcp.cancel("no such id")
        await stage.start_plugin()
        await trio.sleep(1)
        first = stage.client.reply
        await stage.client.cancel()
        await stage.client.call(*SEARCH)
        await trio.sleep(1)
        assert first["result"]["structuredContent"]["results"]
        assert stage.client.reply["result"] == first["result"]
