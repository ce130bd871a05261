"""`--tools lean`, and what the instructions say cannot be done."""

import json

import pytest

from tests.server.clients import both_eras, client_on, connect, send_plugin_away
from tests.support.notes import system_on
from trio_bridge.app import build_toolbox
from trio_bridge.server import guide
from trio_bridge.server.mcp_server import open_mcp_server
from trio_bridge.server.prompts import PROMPTS
from trio_bridge.server.tools import LEAN
from trio_bridge.settings import Settings


def lean_server(system):
    notes = system.owner.bridge.notes
    return open_mcp_server(build_toolbox(Settings(tools="lean"), notes), notes)


@pytest.mark.parametrize("token", ["", "a-token"])
async def test_the_lean_list_is_short_and_the_rest_can_be_called(
    remnote_bridge, monkeypatch, token
):
    monkeypatch.setenv("KAGI_SESSION_TOKEN", token)
    async with lean_server(remnote_bridge) as server, connect(server, "legacy") as listener:
        client = listener.client
        tools = (await client.list_tools()).tools
        names = {tool.name for tool in tools}
        assert names == LEAN | ({"kagi_search_fetch", "kagi_summarizer"} if token else set())
        listed = [tool.model_dump(by_alias=True, exclude_none=True) for tool in tools]
        assert len(json.dumps(listed, separators=(",", ":"))) < 12_000
        assert guide.tools_named(json.dumps(listed)) <= names
        assert guide.tools_named(client.instructions) == names
        assert guide.tools_named(await listener.read("remnote://guide")) <= names
        assert len((await client.list_prompts()).prompts) == len(PROMPTS) - (not token)
        result = await client.call_tool("remnote_read_note", {"remId": "planets"})
        assert result.structured_content["title"] == "Planets"


def test_a_brief_entry_keeps_every_argument_and_what_each_hint_means():
    assumed = {"readOnlyHint": False, "destructiveHint": True, "openWorldHint": True}
    full = {entry["name"]: entry for entry in build_toolbox(Settings()).listing()}
    for brief in build_toolbox(Settings(tools="lean")).listing():
        whole = full[brief["name"]]
        for member in ("properties", "required"):
            assert [*brief["inputSchema"].get(member, ())] == [
                *whole["inputSchema"].get(member, ())
            ]
        hints, wanted = assumed | brief["annotations"], whole["annotations"]
        for hint in ["readOnlyHint", "openWorldHint"] + ["destructiveHint"] * (
            not wanted["readOnlyHint"]
        ):
            assert hints[hint] == wanted[hint]


@both_eras
@pytest.mark.parametrize(
    ("version", "said", "unsaid"),
    [
        ("bundled", "record a review", "classic"),
        ("0.17.0", "write aliases", "move notes"),
        ("original", "more in `remnote_status`", "record a review"),
    ],
)
async def test_the_instructions_say_what_the_attached_plugin_cannot_do(
    autojump_clock, era, version, said, unsaid
):
    async with system_on(version) as system, client_on(system, era) as listener:
        text = listener.client.instructions
        assert said in text and unsaid not in text
        assert len(text) <= guide.INSTRUCTIONS_LENGTH
        playbook = await listener.read("remnote://guide")
        assert all(lack in playbook for lack in (await system.call("remnote_status"))["cannot"])


async def test_without_a_plugin_they_say_whom_to_ask(remnote_bridge):
    await send_plugin_away(remnote_bridge)
    async with client_on(remnote_bridge) as listener:
        assert "`remnote_status` says which plugin is attached" in listener.client.instructions


async def test_they_say_that_a_window_is_confined(remnote_bridge):
    bridge = (await remnote_bridge.open_window(within=["Astronomy"])).bridge
    async with (
        open_mcp_server(bridge.toolbox, bridge.notes) as server,
        connect(server, "legacy") as listener,
    ):
        assert "reads and writes only in" in listener.client.instructions
        assert "write aliases" in listener.client.instructions
