"""What the page says of MCP's eras, beyond the matrix."""

import pytest
import trio

from tests.cancellation.clients import CALL_ID, Http, ModernStdio, Sse, Stdio
from tests.cancellation.stage import A_CALL, open_stage, tasks_in

SEARCH = "remnote_search", {"query": "planet"}


@pytest.mark.parametrize(("client", "errors"), [(Http, [-32800]), (Sse, [])])
async def test_the_notification_cancels_over_legacy_http(client, errors, autojump_clock):
    async with open_stage(client) as stage:
        await stage.client.call(*SEARCH)
        assert tasks_in(A_CALL)
        await stage.client.cancel()
        assert not tasks_in(A_CALL)
        await trio.sleep(60)
        assert [reply["error"]["code"] for reply in stage.client.replies()] == errors


@pytest.mark.parametrize("client", [Stdio, ModernStdio, Http, Sse])
async def test_an_unknown_or_finished_id_is_ignored(client, autojump_clock):
    async with open_stage(client) as stage:
        await stage.client.call(*SEARCH)
        await stage.client.cancel(CALL_ID + 1)
        await stage.start_plugin()
        await trio.sleep(1)
        await stage.client.cancel()
        await stage.client.call(*SEARCH)
        await trio.sleep(1)
        first, second = stage.client.replies()
        assert first["result"]["structuredContent"]["results"]
        assert first == second
