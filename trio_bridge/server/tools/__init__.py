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

# What `--tools lean` lists: one tool for each job.
LEAN = frozenset(
    {
        "remnote_overview",
        "remnote_find",
        "remnote_read_outline",
        "remnote_read_note",
        "remnote_read_table",
        "remnote_cards",
        "remnote_import",
        "remnote_create_note",
        "remnote_append_journal",
        "remnote_edit",
        "remnote_write_rows",
        "remnote_organize",
        "remnote_undo",
        "remnote_history",
        "remnote_status",
        "remnote_get_playbook",
    }
)
