"""`remnote_overview` is short, and counts only notes."""

import re

import pytest

from tests.remnote.bundled.reading import system_with
from tests.remnote.bundled.test_what_is_no_note import cluttered
from tests.support.notes import DIALECTS, error_of
from trio_bridge.testing import KnowledgeBase


def sizes(text):
    return [(int(size), title) for size, title in re.findall(r"^- (\d+) ([^[\n]*\w)", text, re.M)]


async def test_top_level_notes_come_largest_first_less_the_trash(autojump_clock):
    async with system_with(cluttered(), "bundled") as system:
        text = await system.call("remnote_overview")
    assert text.startswith("25 notes, 9 of them at the top level.")
    assert "\n- 6 Astronomy [astronomy]\n- 3 Kitchen [kitchen]\n" in text
    assert sizes(text)[-1] == (0, "favourite") and "trash" not in text


@pytest.mark.parametrize("version", [*DIALECTS.values(), "bundled-awkward"])
async def test_any_plugin_sizes_a_notes_children(autojump_clock, version):
    async with system_with(version=version) as system:
        text = await system.call("remnote_overview", within="Kitchen")
    assert sizes(text) == [(2, "Pancakes")]


async def test_many_come_in_short_pages(autojump_clock):
    notes = KnowledgeBase()
    titles = [notes.add(str(number) + " long\nwinded" * 30).id for number in range(100)]
    async with system_with(notes, "bundled") as system:
        pages = [await system.call("remnote_overview")]
        while more := re.search(r"Give offset (\d+)\.\Z", pages[-1]):
            pages.append(await system.call("remnote_overview", offset=int(more[1])))
    assert len(pages) > 2 and max(map(len, pages)) < 4000
    assert re.findall(r"^- 0 .* \[(\w+)\]$", "\n".join(pages), re.MULTILINE) == titles


async def test_without_the_list_of_all_notes_it_says_what_it_missed(autojump_clock):
    async with system_with(version="bundled-awkward") as system:
        system.plugin.remnote.focused = "batter"
        text = await system.call("remnote_overview")
    assert text.startswith("RemNote would not list all its notes") and "is missing" in text
    assert sizes(text) == [(3, "Kitchen")]


async def test_the_classic_plugin_cannot_list_the_top_level(autojump_clock):
    async with system_with(version="0.18.0") as system:
        error = await error_of(system, "remnote_overview")
    assert "`trio-bridge plugin on`" in error.message and "give within" in error.message
