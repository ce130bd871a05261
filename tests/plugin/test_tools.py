"""Every tool, through a real bridge that serves the real JavaScript to a real browser."""

from contextlib import asynccontextmanager
from functools import partial

import psutil
import pytest
import trio

from tests.plugin.scenario import STEPS, play
from tests.support.notes import system_on
from tests.support.processes import PATIENCE, open_server, run_command, text_of
from tests.surface import tools
from trio_bridge import __version__
from trio_bridge.testing.model.remnote.quirks import Quirks
from trio_bridge.testing.verdict.client import free_port

CREATE = "rem.createSingleRemWithMarkdown"
LINES = {"parentRemId": "inbox", "content": "One\n  Q >> A\nTwo", "position": "last"}
INBOX = ["Return the borrowed telescope", "One", "Q", "Two"]


class Agent:
    def __init__(self, server):
        self.server = server

    async def call(self, tool, /, **arguments):
        result = await self.server.call(tool, **arguments)
        assert not result.get("isError"), text_of(result)
        return result.get("structuredContent") or text_of(result)


@asynccontextmanager
async def open_agent(port):
    # The deadline is also the wait for a plugin, which on a busy machine may be long.
    async with open_server("--timeout", str(PATIENCE / 2), port=port) as server:
        yield Agent(server)


@pytest.fixture
async def agent(page):
    port, files_port = free_port(), free_port()
    variables = {"TRIO_BRIDGE_PLUGIN_FILES_PORT": str(files_port)}
    assert (await run_command("plugin", "on", port=port, env=variables)).returncode == 0
    async with open_agent(port) as agent:
        await page.load(f"http://localhost:{files_port}/")
        await agent.call("remnote_read_note", remId="inbox")
        yield agent


async def reach_the_next_dial(front):
    await (held := front.hold("kb.getCurrentKnowledgeBaseData")).wait()
    held.release()


def all_under(notes, parent):
    return [note.title for _, note in notes.descendants(parent)]


def test_the_scenario_has_every_tool():
    ours = {tool.name for tool in tools() if tool.name.startswith("remnote_")}
    assert {f"remnote_{tool}" for tool, *_ in STEPS} == ours


async def test_every_tool_works_and_leaves_the_notes_that_the_twin_leaves(agent, front):
    await play(agent.call)
    async with system_on("bundled") as twin:
        await play(twin.call)
    assert front.notes.outline() == twin.notes.outline()
    assert all_under(front.notes, "pancakes") == ["Buy them"]
    assert all_under(front.notes, "planets") == ["Io", "Largest planet", "Hottest planet"]
    assert front.notes.notes["batter"].practice is False


async def test_plugin_check_finds_no_mismatch_until_children_are_shuffled(agent, front):
    passed = await run_command("plugin", "check", port=agent.server.port)
    assert (passed.returncode, passed.stdout.splitlines()[-1]) == (0, "No mismatch.")
    assert passed.stdout.startswith(f"trio-bridge {__version__}, plugin {__version__}, Python")

    front.remnote.quirks = Quirks(shuffled_children=True)
    failed = await run_command("plugin", "check", port=agent.server.port)
    assert failed.returncode == 1
    assert "[FAIL] order" in failed.stdout and "Mismatches: 1." in failed.stdout


async def test_a_write_cut_by_a_reload_is_finished_by_its_repeat(agent, page, front, nursery):
    """The call that RemNote holds at the reload lands after it, and is never answered."""

    async def reload_at(held):
        await held.wait()
        await page.reload()
        held.release()

    for method in (CREATE, "rem.setText"):
        nursery.start_soon(reload_at, front.hold(method))
        cut = await agent.server.call("remnote_insert_children", **LINES)
        assert cut["isError"] and text_of(cut).startswith("unknown"), cut
    await agent.call("remnote_insert_children", **LINES)
    assert all_under(front.notes, "inbox") == INBOX


async def test_another_window_takes_over_the_plugin_its_files_and_a_cut_write(agent, page, front):
    async with open_agent(agent.server.port) as guest:
        held = front.hold("rem.setText")
        async with trio.open_nursery() as nursery:
            nursery.start_soon(partial(agent.server.call, "remnote_insert_children", **LINES))
            await held.wait()
            nursery.cancel_scope.cancel()
        psutil.Process(agent.server.pid).kill()
        await agent.server.exit_code()
        await reach_the_next_dial(front)
        held.release()
        await guest.call("remnote_insert_children", **LINES)
        assert all_under(front.notes, "inbox") == INBOX

        await page.reload()
        await reach_the_next_dial(front)
        assert "Two" in await guest.call("remnote_read_outline", remId="inbox")


async def test_a_paired_bridge_admits_the_plugin_once_it_has_the_address(agent, page, front):
    address = (await run_command("pair", port=agent.server.port)).stdout
    await page.reload()
    await reach_the_next_dial(front)
    await reach_the_next_dial(front)
    assert "paired URL" in (await agent.call("remnote_status"))["problem"]

    front.remnote.settings |= {"bridge-url": address, "forbid-writes": True}
    refused = await agent.server.call("remnote_insert_children", **LINES)
    assert text_of(refused).startswith("refused")
    assert all_under(front.notes, "inbox") == INBOX[:1]
    doctor = await run_command("doctor", port=agent.server.port)
    assert "The bundled plugin, release" in doctor.stdout and "Forbid writes" in doctor.stdout
