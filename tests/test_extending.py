"""Runs the examples in docs/extending.md."""

import re
from pathlib import Path

from tests.server.clients import connect
from tests.surface import REPOSITORY
from trio_bridge.link.protocol import PluginInfo
from trio_bridge.remnote.classic import dialects
from trio_bridge.server.changes import POLL_SECONDS
from trio_bridge.server.mcp_server import open_mcp_server
from trio_bridge.server.toolbox import Toolbox
from trio_bridge.server.tools import REMNOTE_TOOLS

PAGE = (REPOSITORY / "docs/extending.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


def run(source):
    namespace = {"__name__": __name__}
    exec(source, namespace)
    return namespace


async def test_the_tool_the_resource_and_the_prompt_are_served(remnote_bridge):
    tool, resource, prompt = map(run, blocks("python"))
    bridge = remnote_bridge.owner.bridge
    toolbox = Toolbox([*REMNOTE_TOOLS, tool["COUNT_CARDS"]], bridge.notes)
    resources, prompts = [resource["CARD_COUNT"]], [prompt["FILL_GAPS"]]
    uri = "remnote://card-count/planets"
    async with (
        open_mcp_server(toolbox, bridge.notes, resources, prompts) as server,
        connect(server, "modern") as client,
    ):
        counted = await client.client.call_tool("remnote_count_cards", {"remId": "Astronomy"})
        assert counted.structured_content["cards"] == 4

        await client.subscribe(uri)
        remnote_bridge.notes.add("Reddest planet", "planets", back="Mars")
        assert await client.updates_within(POLL_SECONDS + 1) == [uri]
        assert await client.read(uri) == {"cards": 3, "complete": True}

        steps, outline = (await client.client.get_prompt("fill_gaps", {"note": "Planets"})).messages
        assert "Start with" not in steps.content.text and "Mars" in outline.content.resource.text


def test_the_dialect_changes_one_file_and_no_older_version():
    source = Path(dialects.__file__).read_text(encoding="utf-8")
    for diff in blocks("diff"):
        lines = diff.splitlines(keepends=True)
        old, new = ("".join(line[1:] for line in lines if line[0] != mark) for mark in "+-")
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    dialect = run(source)["Dialect"]
    newer, older = (dialect.of(PluginInfo("1", v, said_hello=True)) for v in ("0.20.0", "0.18.0"))
    assert newer.content("none") == {"content": "none"}
    assert (older.content("none"), older.cannot()) == ({"contentMode": "none"}, ())


def test_the_paths_that_it_names_exist():
    paths = re.findall(r"`((?:trio_bridge|tests)/[\w/.]+)`", PAGE)
    assert paths and [path for path in paths if not (REPOSITORY / path).exists()] == []
