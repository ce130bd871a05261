"""Every RemNote tool answers, and asks of the plugin, what `pinned_results/` says."""

import json

import pytest

from tests.remnote.pinned import FOLDER, SCENES, play
from tests.support.notes import DIALECTS
from trio_bridge.server.tools import REMNOTE_TOOLS


@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize("dialect", DIALECTS)
async def test_results_and_requests_are_as_pinned(autojump_clock, dialect, scene):
    lines = (FOLDER / f"{dialect}.jsonl").read_text(encoding="utf-8").splitlines()
    pinned = [line for line in lines if json.loads(line)["scene"] == scene]
    assert await play(DIALECTS[dialect], scene) == pinned


def test_every_tool_that_reaches_the_notes_is_pinned():
    called = {tool for scene in SCENES.values() for tool, _, _ in scene}
    assert {tool.name for tool in REMNOTE_TOOLS} - called <= {"remnote_get_playbook"}
