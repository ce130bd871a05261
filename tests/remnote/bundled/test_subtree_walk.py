"""What a subtree costs RemNote, and how a very large one reaches the agent."""

import pytest
import trio

from benchmarks.notes import student
from tests.remnote.bundled.reading import (
    bullets,
    either_way,
    ids,
    outline,
    outline_pages,
    system_with,
)
from tests.remnote.jobs.trees import bushy, chain, ids_under
from trio_bridge.calls import MAX_RESULT_BYTES, no_progress
from trio_bridge.remnote.runner import open_session


@either_way
async def test_the_outline_of_a_course_takes_1400_calls_at_most(autojump_clock, version):
    s = student(1000)
    async with system_with(s.notes, version) as system:
        assert await outline(system, "Port cities of Europe") == s.notes.outline(s.course)
        assert system.plugin.remnote.calls.total() <= 1400


@either_way
@pytest.mark.parametrize("wanted", [{"words": "salt"}, {"words": "court"}, {"tag": "exam"}])
async def test_a_find_within_it_takes_300_at_most(autojump_clock, version, wanted):
    s = student(1000)
    expected = [
        note.id
        for _, note in s.notes.descendants(s.course)
        if wanted.get("words", "\0") in note.title
        or wanted.get("tag") in s.notes.tag_names(note.id)
    ]
    async with system_with(s.notes, version) as system:
        found = await system.call("remnote_find", within=s.course, **wanted)
        assert found["total"] == len(expected) > 10
        assert ids(found["results"]) == expected[: len(found["results"])]
        assert system.plugin.remnote.calls.total() <= 300


@pytest.mark.parametrize("widths", [(5000,), (10, 50, 99)], ids=["wide", "50,000"])
async def test_a_huge_tree_comes_in_pages(autojump_clock, widths):
    async with system_with(bushy(*widths)) as system:
        pages = await outline_pages(system, "root")
        assert bullets(pages) == system.notes.outline("root")
        assert max(len(page.encode()) for page in pages) <= MAX_RESULT_BYTES


async def test_a_deep_chain_takes_no_request_a_level(autojump_clock):
    async with system_with(chain(1500)) as system:
        assert bullets(await outline_pages(system, "root")).count("\n") == 1500
        assert len(system.plugin.requests) < 30


@pytest.mark.parametrize("depth", [0, 1, 2, 9])
async def test_an_outline_keeps_to_its_depth(autojump_clock, depth):
    async with system_with(bushy(2, 3, 2)) as system:
        lines = system.notes.outline("root").splitlines(keepends=True)
        expected = "".join(line for line in lines if line.index("-") < 2 * depth)
        assert await outline(system, "root", depth=depth) == expected


async def walk_of(system):
    notebook = open_session(await system.owner.link.attach(), no_progress, 0).notebook
    return notebook, notebook.walk(await notebook.note("root"))


async def test_a_walk_that_is_cancelled_again_and_again_loses_nothing(autojump_clock):
    async with system_with(bushy(3, 2, 2)) as system:
        notebook, walk = await walk_of(system)
        found, patience = [], 0.0
        while not walk.finished:
            patience += 0.002
            with trio.move_on_after(patience):
                found += await notebook.advance(walk)
        assert [(level, note.rem_id) for level, note in found] == ids_under(system.notes)
        assert patience > 0.02


async def test_a_note_that_leaves_during_a_walk_is_left_out_with_its_children(autojump_clock):
    async with system_with(bushy(3, 2)) as system:
        notebook, walk = await walk_of(system)
        found = await notebook.advance(walk)
        first, second, _ = system.notes.children("root")
        system.notes.move(first.id, None)
        system.notes.remove(second.id)
        while not walk.finished:
            found += await notebook.advance(walk)
        assert [(level, note.rem_id) for level, note in found] == ids_under(system.notes)
