"""Whatever a model is told to use exists, and is on offer."""

import re
from importlib.resources import files

import pytest

from tests.server.clients import both_eras, connect, server_on
from trio_bridge.app import build_toolbox
from trio_bridge.calls import Failure
from trio_bridge.server import guide
from trio_bridge.server.mcp_server import open_mcp_server
from trio_bridge.server.prompts import PROMPTS
from trio_bridge.server.schema import describe
from trio_bridge.settings import Settings

EVERYTHING = build_toolbox(Settings())
PAGES = {
    name: files(guide).joinpath(name).read_text(encoding="utf-8")
    for name in ("instructions.md", "playbook.md")
} | {prompt.name: " ".join(prompt.steps) for prompt in PROMPTS}

every_offer = pytest.mark.parametrize(
    "settings",
    [
        Settings(tools=tools, read_only=read_only)
        for tools in ("all", "lean", "remnote", "kagi")
        for read_only in (False, True)
    ],
    ids=lambda settings: settings.tools + "-read-only" * settings.read_only,
)


def arguments_of(schema):
    for name, member in schema.get("properties", {}).items():
        yield name
        yield from arguments_of(member.get("items", member))


@pytest.mark.parametrize("page", PAGES)
def test_only_real_tools_and_their_own_arguments_are_named(page):
    assert guide.tools_named(PAGES[page]) <= EVERYTHING.offered
    for line in PAGES[page].splitlines():
        tools = guide.tools_named(re.sub("<!--.*-->", "", line)) or EVERYTHING.offered
        schemas = [describe(EVERYTHING.find(tool))["inputSchema"] for tool in tools]
        known = {name for schema in schemas for name in arguments_of(schema)}
        named = set(re.findall(r"`([a-z][A-Za-z]*)(?:: [^`]+)?`", line))
        # `force` is any write's, whichever tool the line names besides.
        assert named <= known | set(Failure) | {"force"}, line


def test_the_playbook_covers_every_tool_for_whole_jobs():
    jobs = {"read_outline", "find", "import", "organize", "undo"}
    for text in (guide.instructions(EVERYTHING.offered), guide.playbook(EVERYTHING.offered)):
        assert {f"remnote_{job}" for job in jobs} <= guide.tools_named(text)


@every_offer
def test_the_advice_fits_the_offer(settings):
    offered = build_toolbox(settings).listed
    instructions, playbook = guide.instructions(offered), guide.playbook(offered)
    assert len(instructions) < 2000
    has_notes = settings.tools != "kagi"
    writes = has_notes and not settings.read_only
    for text in [instructions, playbook] if has_notes else [instructions]:
        assert guide.tools_named(text) <= offered and "<!--" not in text
        assert (">>" in text, "force: true" in text) == (writes, writes)
        assert ("read-only" in text) == (has_notes and settings.read_only)
        assert ("`unknown`" in text) == has_notes
        assert ("Kagi" in text) == (settings.tools in ("all", "kagi"))


@every_offer
async def test_prompts_and_resources_fit_the_offer(settings):
    async with open_mcp_server(build_toolbox(settings)) as server, connect(server, "modern") as c:
        prompts = {prompt.name for prompt in (await c.client.list_prompts()).prompts}
        resources = (await c.client.list_resources()).resources
        templates = (await c.client.list_resource_templates()).resource_templates
    expected = {prompt.name for prompt in PROMPTS}
    if settings.tools == "kagi":
        expected = set()
    elif settings.read_only:
        expected = {"quiz_me"}
    elif settings.tools != "all":
        expected -= {"research"}
    assert prompts == expected
    assert len(resources) == len(templates) == (0 if settings.tools == "kagi" else 3)


@both_eras
async def test_clients_get_the_advice_for_this_server(remnote_bridge, era):
    async with server_on(remnote_bridge, read_only=True) as server, connect(server, era) as client:
        assert "read-only" in client.client.instructions
        assert "read-only" in await client.read("remnote://guide")
