"""Cancels a write inside each of its transactions in turn, the one that closes it included."""

import itertools

import pytest
import trio

from tests.cancellation.clients import Stdio
from tests.cancellation.stage import DISK_SECONDS, LINE, TOOL, open_stage

ARGUMENTS = {"remId": "inbox", "appendContent": LINE, "addTags": ["study"]}


@pytest.mark.parametrize("role", ["owner", "guest"])
async def test_whenever_the_client_cancels_its_retry_lands_once(role, autojump_clock):
    for transactions in itertools.count():
        async with open_stage(Stdio, role) as stage:
            window = stage.system.windows[0]
            await stage.start_plugin()
            await window.link.attach()
            await stage.client.call(TOOL, ARGUMENTS)
            await trio.sleep((transactions + 0.5) * DISK_SECONDS)
            if stage.client.reply:
                break
            await stage.client.cancel()
            await trio.sleep(1)
            had_finished = stage.is_tagged()

            await window.call(TOOL, **ARGUMENTS)
            assert (stage.copies(), stage.is_tagged(), stage.client.reply) == (1, True, None)
    assert had_finished, "the last cancellation came after the last step"
