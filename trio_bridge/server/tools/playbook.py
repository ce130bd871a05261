"""The tool that gives a model the longer guide. It needs no plugin."""

from typing import Any

from trio_bridge.server import guide
from trio_bridge.server.guide import limits
from trio_bridge.server.tool import Call, Tool
from trio_bridge.server.tools.common import NoArguments


async def _playbook(call: Call, _: NoArguments) -> str:
    return f"{guide.playbook(call.listed)}\n#{await limits.section(call.notes)}"


TOOLS: tuple[Tool[Any], ...] = (
    Tool(
        name="remnote_get_playbook",
        title="Guide to the tools",
        description="Which tool for which job, flashcard syntax, and what to do after an error.",
        arguments=NoArguments,
        run=_playbook,
    ),
)
