"""Input at a limit is taken, and input past it is refused before anything is written."""

import pytest

from tests.support.notes import error_of, writes_sent
from trio_bridge.outlines import reading
from trio_bridge.remnote.jobs.organizing import organize
from trio_bridge.remnote.notes import tag_names
from trio_bridge.server import arguments
from trio_bridge.server.tools import common
from trio_bridge.testing import Failure


def names(count):
    return [f"name {number}" for number in range(count)]


# Each gives a call of size n. The simulator is spared the work of making thousands of notes.
CALLS = {
    "text": (
        arguments.MAX_TEXT_BYTES,
        lambda n: ("append_journal", {"content": "x" * n}),
    ),
    "lines": (
        arguments.MAX_TEXT_LINES,
        lambda n: ("append_journal", {"content": "x" + "\n" * n}),
    ),
    "list items": (
        arguments.MAX_LIST_ITEMS,
        lambda n: ("read_table", {"tableRemId": "films", "propertyFilter": [""] * n}),
    ),
    "query": (common.MAX_NAME_LENGTH, lambda n: ("search", {"query": "x" * n})),
    "tags": (common.MAX_TAGS, lambda n: ("create_note", {"title": "x", "tags": names(n)})),
    "tag name": (
        tag_names.MAX_TAG_NAME_LENGTH,
        lambda n: ("create_note", {"title": "x", "tags": ["x" * n]}),
    ),
    "imported lines": (
        reading.MAX_LINES,
        lambda n: ("import", {"parent": "inbox", "content": "\n".join(names(n)), "dryRun": True}),
    ),
    "organized notes": (
        organize.MAX_NOTES,
        lambda n: ("organize", {"changes": [{"remIds": ["trips"], "moveTo": "inbox"}] * n}),
    ),
    "organized tags": (
        organize.MAX_ADDED_TAGS,
        lambda n: (
            "organize",
            {"changes": [{"remIds": ["trips"], "addTags": [t]} for t in names(n)]},
        ),
    ),
}


@pytest.mark.parametrize(("limit", "call_of_size"), CALLS.values(), ids=CALLS)
async def test_the_limit_is_exact_and_the_refusal_names_it(remnote_bridge, limit, call_of_size):
    for size in (limit + 1, 2 * limit):
        tool, given = call_of_size(size)
        error = await error_of(remnote_bridge, f"remnote_{tool}", **given)
        assert error.failure is Failure.REFUSED
        assert str(limit) in error.message.replace(",", "")
    assert not writes_sent(remnote_bridge)

    tool, given = call_of_size(limit)
    assert await remnote_bridge.call(f"remnote_{tool}", **given)
