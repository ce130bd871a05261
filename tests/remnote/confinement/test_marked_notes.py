"""Nothing outside the folder shows through anything in the catalogue, or is changed by it."""

import json
import re
from urllib.parse import quote

import pytest
from mcp import types
from mcp.shared.exceptions import MCPError

from tests.remnote.confinement.calls import OWN_STATE, READS, REFUSED, WRITES
from tests.remnote.confinement.folder import MARK, SHOWN, confined, outside, said
from tests.remnote.jobs.backups.course import backup_of
from tests.server.clients import connect
from trio_bridge.app import build_toolbox
from trio_bridge.server.mcp_server import open_mcp_server
from trio_bridge.server.tools import REMNOTE_TOOLS
from trio_bridge.settings import Settings

# Errors repeat what they were given, so these names of notes outside have no mark themselves.
OUTSIDE = ["secret", "private", "Diary", "Diary > Session", "Moods", "@today", "@open"]
_ID = re.compile(rf'(?:(?<=[\[ ]")|(?<=id:))(?:{"|".join(n["id"] for n in SHOWN)})(?=["\]](?!:))')


def aimed_outside(arguments, names):
    text = json.dumps(arguments)
    for found in _ID.finditer(text):
        for name in names:
            yield json.loads(text[: found.start()] + name + text[found.end() :])


async def write_outside(system):
    await system.call("remnote_update_note", remId="secret", title=f"Lithium {MARK} again")


def test_every_tool_has_a_call():
    called = {tool for tool, _ in READS + WRITES + OWN_STATE + REFUSED}
    assert called == {tool.name for tool in REMNOTE_TOOLS}


@pytest.mark.parametrize(
    ("version", "names"),
    [("0.8.0", []), ("0.17.0", ["private", "Moods"]), ("bundled-awkward", ["secret"])],
)
async def test_no_tool_shows_or_changes_a_note_outside(autojump_clock, version, names):
    async with confined(version) as (system, window):
        await write_outside(system)
        before = outside(system)
        for tool, arguments in READS + WRITES + REFUSED + OWN_STATE:
            answer = await said(window, tool, **arguments)
            assert MARK not in answer, (tool, arguments)
            if (tool, arguments) in REFUSED:
                assert answer.startswith("refused"), (tool, arguments)
            elif version.startswith("bundled"):
                assert answer[0] in '{"', (tool, arguments)
        for tool, arguments in READS + WRITES:
            for aimed in aimed_outside(arguments, names):
                assert MARK not in await said(window, tool, **aimed), (tool, aimed)
        assert MARK not in await said(window, "remnote_history", limit=200)
        assert outside(system) == before


async def test_write_within_changes_no_note_outside_and_reads_them_all(autojump_clock):
    async with confined(write_within=["folder"]) as (system, window):
        await write_outside(system)
        before = outside(system)
        for tool, arguments in WRITES + REFUSED:
            for aimed in [arguments, *aimed_outside(arguments, ["secret"])]:
                await said(window, tool, **aimed)
        assert outside(system) == before
        assert "More" in system.notes.outline("folder")
        assert MARK in await said(window, "remnote_search", query="Lithium")
        assert MARK in await said(window, "remnote_history", limit=200)


@pytest.mark.parametrize("version", ["0.14.0", "bundled"])
async def test_reads_are_the_same_as_if_the_private_notes_were_not_there(autojump_clock, version):
    """So no count, cursor or choice of words tells of them either."""

    async def answers(**options):
        asked = [*READS, ("remnote_search", {"query": MARK, "limit": 1})]
        asked += [("remnote_read_outline", {"remId": name}) for name in [*OUTSIDE, MARK]]
        asked += [("remnote_read_table", {"tableTitle": f"Private {MARK} and more"})]
        async with confined(version, **options) as (_, window):
            return [await said(window, tool, **arguments) for tool, arguments in asked]

    assert await answers() == await answers(private=[])


async def test_a_sync_neither_shows_nor_fetches_a_note_that_was_moved_out(autojump_clock):
    async with confined() as (system, window):
        await system.call("remnote_import", parent="spare", content=f"My dose >> High {MARK}")
        (note,) = system.notes.titled("My dose")
        await system.call(
            "remnote_move_note", remId=note.id, newParentRemId="private", dryRun=False
        )
        before = outside(system), repr(note)
        sync = {"parent": "spare", "content": "My dose >> High", "sync": True, "prune": True}
        for more in ({"dryRun": True}, {}, {"overwrite": True}):
            answer = await said(window, "remnote_import", **sync, **more)
            assert answer[0] == "{" and MARK not in answer and note.id not in answer
        assert (outside(system), repr(note)) == before


async def test_a_backup_of_everything_holds_nothing_from_outside(autojump_clock):
    async with confined() as (system, window):
        backup = await backup_of(window, None)
        assert "A mood stabiliser" in backup and "75 mg" in backup
        assert MARK not in backup and MARK in await backup_of(system.owner, None)


async def test_every_write_is_undone_without_showing_a_note_outside(autojump_clock):
    async with confined() as (system, window):
        await write_outside(system)
        before = outside(system), system.notes.outline("folder")
        results = [await window.call(tool, **arguments) for tool, arguments in WRITES]
        for entry in [result["entry"] for result in reversed(results) if "entry" in result]:
            for more in ({"dryRun": True}, {"remIds": ["secret"]}, {}):
                assert MARK not in await said(window, "remnote_undo", entry=entry, **more)
        assert (outside(system), system.notes.outline("folder")) == before


async def everything_but_tools(window):
    """What each resource, prompt and completion that the server lists says of each name."""
    notes, heard = window.bridge.notes, []

    async def hear(request):
        try:
            heard.append((await request).model_dump_json())
        except MCPError as error:
            heard.append(error.message)

    names = ["Pharmacology", "Lithium", "exam", "Doses", "Doses > ", "doses > ", "Pri", *OUTSIDE]
    async with (
        open_mcp_server(build_toolbox(Settings(), notes), notes) as server,
        connect(server, "legacy", "debug") as listener,
    ):
        client = listener.client
        for resource in (await client.list_resources()).resources:
            await hear(client.read_resource(resource.uri))
        for template in (await client.list_resource_templates()).resource_templates:
            prefix, variable = template.uri_template.removesuffix("}").split("{")
            reference = types.ResourceTemplateReference(uri=template.uri_template)
            for name in names:
                await hear(client.read_resource(prefix + quote(name)))
                await hear(client.complete(reference, {"name": variable, "value": name}))
        for prompt in (await client.list_prompts()).prompts:
            reference = types.PromptReference(name=prompt.name)
            given = {each.name: "folder" for each in prompt.arguments if each.required}
            for argument in prompt.arguments:
                for name in ["Lithium", "Pri", "private"]:
                    await hear(client.get_prompt(prompt.name, given | {argument.name: name}))
                    await hear(client.complete(reference, {"name": argument.name, "value": name}))
        return "\n".join([*heard, client.instructions, repr(listener.logs)])


@pytest.mark.parametrize("version", ["0.17.0", "bundled"])
async def test_no_resource_prompt_or_completion_shows_a_note_outside(autojump_clock, version):
    async with confined(version) as (system, window):
        await write_outside(system)
        heard = await everything_but_tools(window)
        assert "A mood stabiliser" in heard
        assert not re.findall(f".{{0,80}}{MARK}", heard)


async def test_the_same_calls_show_the_mark_to_a_window_that_is_not_confined(autojump_clock):
    async with confined("0.17.0") as (system, _):
        for tool in ("search", "search_by_tag", "read_note", "read_table", "find", "move_note"):
            calls = [arguments for name, arguments in READS + WRITES if name == f"remnote_{tool}"]
            assert MARK in await said(system, f"remnote_{tool}", **calls[0]), tool
        aimed = aimed_outside({"remId": "folder", "changes": [{"remIds": ["see"]}]}, ["secret"])
        assert [json.dumps(each).count("secret") for each in aimed] == [1, 1]
