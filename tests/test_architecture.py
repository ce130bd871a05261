"""The walk in docs/architecture.md is the stack of a real call."""

import re
from pathlib import Path

import trio

from tests.server.clients import client_on
from tests.support.project import ROOT
from trio_bridge.testing import NeverApplied
from trio_bridge.testing.system import descendants

PACKAGE = ROOT / "trio_bridge"
THE_TOOLS_OWN = {"server/tools/reading.py", "remnote/notes/reads.py", "remnote/notes/names.py"}


def our_frames(task):
    """The first function that the task entered in each of our files, outermost first."""
    first = {}
    for frame, _ in task.iter_await_frames():
        path = Path(frame.f_code.co_filename).resolve()
        if path.is_relative_to(PACKAGE):
            first.setdefault(path.relative_to(PACKAGE).as_posix(), frame.f_code.co_name)
    return first


async def test_a_read_passes_through_the_seven_files_and_its_tools_own(remnote_bridge):
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    walk = re.findall(r"^\| \[`(\S+\.py)`\]\S+ \| `(\w+)` \|", page, re.MULTILINE)

    with remnote_bridge.plugin.fault(NeverApplied(action="read_note")):
        async with client_on(remnote_bridge) as listener, trio.open_nursery() as nursery:
            nursery.start_soon(listener.client.call_tool, "remnote_read_note", {"remId": "planets"})
            await trio.sleep(1)
            stacks = map(our_frames, descendants(trio.lowlevel.current_root_task()))
            [call] = [stack for stack in stacks if "link/pending.py" in stack]

    assert len(walk) == 7
    assert [step for step in call.items() if step[0] not in THE_TOOLS_OWN] == walk
