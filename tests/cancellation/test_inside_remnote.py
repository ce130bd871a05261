"""The bundled plugin's matrix in docs/cancellation.md is this test's table."""

import re

import pytest
import trio
import trio.testing

from tests.cancellation.matrix import CAUSES, heard
from tests.cancellation.page import table
from tests.cancellation.stage import A_CALL, A_REQUEST, TOOL, open_stage, tasks_in
from tests.remnote.bundled.writes import markers
from tests.support.notes import titles_under
from trio_bridge.testing import CallLate, SimulatedPlugin

MATRIX = table("Cause, inside RemNote")
ROWS = {cause: row for causes, row in MATRIX.items() for cause in causes.split("; ")}
LINES = [f"Line {number}" for number in range(10)]
ARGUMENTS = {"remId": "inbox", "appendContent": "\n".join(LINES)}


async def observe(name, client, role):
    cause = CAUSES[name]
    async with open_stage(client, role, cause.timeout, SimulatedPlugin("bundled")) as stage:
        seconds = stage.timeout if name == "Deadline" else 0.5
        slow = stage.plugin.fault(
            CallLate(seconds, action="rem.createSingleRemWithMarkdown", nth=3)
        )
        await stage.client.call(TOOL, ARGUMENTS)
        await cause.lead_up(stage)
        await stage.start_plugin()
        await slow.wait_fired()
        await cause.apply(stage)
        await trio.sleep(20)
        stage.plugin.heal()
        assert tasks_in(A_CALL) + tasks_in(A_REQUEST) == []

        system, window = stage.system, await stage.system.open_window()
        [entry] = (await window.call("remnote_history"))["entries"]
        made = (
            f"{len(titles_under(system, 'inbox')) - 1} {'markers' if markers(system) else 'lines'}"
        )
        await trio.sleep(60)  # The plugin finds out that a half-open socket is dead.
        await window.call(TOOL, **ARGUMENTS)
        assert titles_under(system, "inbox")[1:] == LINES and not markers(system)
        return heard(stage.client.reply), made, entry["outcome"]


@pytest.mark.parametrize("name", CAUSES)
def test_row(name):
    promised = tuple(re.sub("[*`]", "", cell) for cell in ROWS[name].values())
    for client in CAUSES[name].clients:
        for role in CAUSES[name].roles:
            clock = trio.testing.MockClock(autojump_threshold=0)
            assert trio.run(observe, name, client, role, clock=clock) == promised, (client, role)
