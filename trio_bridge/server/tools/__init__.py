"""The tools: one declaration each."""

from typing import Any

from trio_bridge.server.tool import Tool
from trio_bridge.server.tools import arranging, playbook, reading, status, writing

REMNOTE_TOOLS: tuple[Tool[Any], ...] = (
    *reading.TOOLS,
    *writing.TOOLS,
    *arranging.TOOLS,
    *status.TOOLS,
    *playbook.TOOLS,
)
