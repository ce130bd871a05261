"""The tools: one declaration each."""

from typing import Any

from trio_bridge.server.tool import Tool
from trio_bridge.server.tools import (
    arranging,
    editing,
    importing,
    organize,
    outline,
    playbook,
    reading,
    status,
    surveying,
    tables,
    writing,
)

REMNOTE_TOOLS: tuple[Tool[Any], ...] = (
    *reading.TOOLS,
    *outline.TOOLS,
    *surveying.TOOLS,
    *writing.TOOLS,
    *editing.TOOLS,
    *arranging.TOOLS,
    *tables.TOOLS,
    *importing.TOOLS,
    *organize.TOOLS,
    *status.TOOLS,
    *playbook.TOOLS,
)
