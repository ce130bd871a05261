"""A real server takes the most awkward input within bounded memory, and goes on serving."""

import json

import psutil
import trio

from tests.support.processes import open_server
from trio_bridge.server.arguments import MAX_TEXT_BYTES, MAX_TEXT_LINES
from trio_bridge.server.lines import MAX_LINE_BYTES
from trio_bridge.testing import ErrorReply, SimulatedPlugin

MAX_GROWTH_BYTES = 200 * 2**20
ROOM = MAX_TEXT_BYTES - 100
REACHED_THE_PLUGIN = "Too much for the simulator"

TEXTS = [
    ("word " * (ROOM // 5), REACHED_THE_PLUGIN),
    ("x\n" * MAX_TEXT_LINES, REACHED_THE_PLUGIN),
    ("".join(" " * level + "x\n" for level in range(1000)), REACHED_THE_PLUGIN),
    ("[[" * (ROOM // 4) + "]]" * (ROOM // 4), REACHED_THE_PLUGIN),
    ("*x " * (ROOM // 3), REACHED_THE_PLUGIN),
    ("x\n" * (ROOM // 2), "50,000 lines"),
    ("x" * 10 * MAX_TEXT_BYTES, "limit of 1 MB"),
    ("x" * 2 * MAX_LINE_BYTES, f"limit of {MAX_LINE_BYTES:,} bytes"),
]


async def test_huge_texts_are_sent_or_refused_within_bounded_memory():
    plugin = SimulatedPlugin()
    plugin.fault(ErrorReply(REACHED_THE_PLUGIN, action="create_note"))
    async with open_server("--timeout", "30") as server, trio.open_nursery() as nursery:
        nursery.start_soon(plugin.run, server.url)
        process = psutil.Process(server.pid)
        idle = process.memory_info().rss
        for content, words in TEXTS:
            given = {"title": "Big", "parentId": "inbox", "content": content}
            call = {"name": "remnote_create_note", "arguments": given}
            assert words in json.dumps(await server.request("tools/call", call))
            assert process.memory_info().rss - idle < MAX_GROWTH_BYTES
        assert not (await server.call("remnote_search", query="astronomy")).get("isError")
        nursery.cancel_scope.cancel()
