"""Small conveniences for tests that judge a call by the notes that it leaves."""

import pytest

from trio_bridge.testing import CallError, SimulatedPlugin, open_system

DIALECTS = {"A": "original", "B": "0.8.0", "C": "0.14.0", "D": "0.15.0", "E": "0.17.0"}

every_dialect = pytest.mark.parametrize("version", DIALECTS.values(), ids=DIALECTS)
both_searches = pytest.mark.parametrize("search", ["all-words", "any-word"])


def system_on(version="0.17.0", search="all-words", **options):
    return open_system(SimulatedPlugin(version, search=search), **options)


async def error_of(caller, tool, /, **arguments):
    with pytest.raises(CallError) as caught:
        await caller.call(tool, **arguments)
    return caught.value


def titles_under(system, rem_id):
    return [note.title for note in system.notes.children(rem_id)]


def own_tags(system, rem_id):
    """A note's tag names, less the one that the oldest plugins add by themselves."""
    return [name for name in system.notes.tag_names(rem_id) if name != "MCP"]


def writes_sent(system):
    reads = ("get_status", "search", "read_", "list_")
    return [
        request
        for request in system.plugin.requests
        if not request.action.startswith(reads) and not request.payload.get("dryRun")
    ]
