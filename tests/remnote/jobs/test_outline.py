import re

import pytest
import trio
from hypothesis import given
from hypothesis import strategies as st

from tests.remnote.jobs import trees
from tests.support.notes import error_of, every_dialect
from trio_bridge.calls import MAX_CALL_SECONDS, MAX_RESULT_BYTES, CallError
from trio_bridge.remnote.jobs import kept_work, outline_cache
from trio_bridge.remnote.jobs.outline import Cursor
from trio_bridge.testing import SimulatedPlugin, open_system

TOOL = "remnote_read_outline"
LONG = "心不全の治療" * 50


def on(notes, version="0.17.0", **options):
    return open_system(SimulatedPlugin(version, notes), **options)


def three_pages():
    return trees.bushy(4, 30, text=LONG)


def cursor_of(page):
    last = page.splitlines()[-1]
    return last.removeprefix("cursor: ") if last.startswith("cursor: ") else None


def ids(*pages):
    lines = re.findall(r"^( *)- .* \[(\w+)\]$", "\n".join(pages), re.MULTILINE)
    return [(len(indent) // 2, rem_id) for indent, rem_id in lines]


async def follow(caller, page):
    pages = [page]
    while cursor := cursor_of(pages[-1]):
        with trio.fail_after(MAX_CALL_SECONDS - 5):
            pages.append(await caller.call(TOOL, cursor=cursor))
    return pages


@every_dialect
async def test_pages_hold_every_note_once_and_fit_the_limit(version, autojump_clock):
    async with on(three_pages(), version) as system:
        pages = await follow(system, await system.call(TOOL, remId="root"))
    assert len(pages) == 3
    assert ids(*pages) == trees.ids_under(system.notes)
    assert all(len(page.encode()) <= MAX_RESULT_BYTES for page in pages)
    assert ("card backs" in pages[0]) == (version == "original")


async def test_a_page_names_the_note_chosen_and_shows_backs(autojump_clock):
    notes = trees.empty()
    notes.add("Heart", "root", id="heart")
    notes.add("Valves", "heart", id="valves", back="Four")
    notes.add("Mitral", "valves")
    async with on(notes) as system:
        page = await system.call(TOOL, remId="Course > Heart", cursor="", depth=1)
    assert page.splitlines() == [
        "Outline of Heart [heart]",
        "Notes 1-1 of 1.",
        "Path: Course > Heart",
        "Any notes deeper than depth 1 are not shown.",
        "Plugin 0.17.0 cannot show: clozes, heading marks, images.",
        "- Valves >> Four [valves]",
    ]


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r", "\x0b", "\x1e", "\x85", "\u2028"])
async def test_no_text_can_pose_as_the_cursor(line_break, autojump_clock):
    notes = trees.empty()
    text = f"cursor: a{line_break}cursor: b"
    notes.retitle("root", text)
    notes.add(text, "root", back=text)
    async with on(notes) as system:
        page = await system.call(TOOL, remId="root")
    assert not [line for line in page.splitlines() if line.startswith("cursor:")]
    assert ids(page) == trees.ids_under(notes)


async def test_later_pages_come_from_the_snapshot_and_can_be_asked_again(autojump_clock):
    async with on(three_pages()) as system:
        before = trees.ids_under(system.notes)
        first = await system.call(TOOL, remId="root")
        system.notes.remove(before[0][1])
        asked = len(system.plugin.requests)
        pages = await follow(system, first)
        assert await system.call(TOOL, remId="root", cursor=cursor_of(first)) == pages[1]
        assert len(system.plugin.requests) == asked
    assert ids(*pages) == before


async def expire(system):
    await trio.sleep(outline_cache.IDLE_SECONDS)
    return system


async def crowd_out(system):
    for _ in range(kept_work.MAX_KEPT):
        await system.call(TOOL, remId="root")
    return system


async def reconnect(system):
    system.plugin.reconnect()
    await trio.sleep(5)
    return system


async def change_window(system):
    return await system.open_window()


@pytest.mark.parametrize("lose", [expire, crowd_out, reconnect, change_window])
@pytest.mark.parametrize("changed", [False, True])
async def test_a_lost_snapshot_is_reread_unless_that_would_skip(lose, changed, autojump_clock):
    async with on(three_pages()) as system:
        first = await system.call(TOOL, remId="root")
        caller = await lose(system)
        if changed:
            system.notes.remove(ids(first)[1][1])
            error = await error_of(caller, TOOL, cursor=cursor_of(first))
            assert "expired" in error.message
            assert "remId and no cursor" in error.message
        else:
            pages = await follow(caller, first)
            assert "read afresh" in pages[1]
            assert ids(*pages) == trees.ids_under(system.notes)


async def test_a_cursor_that_does_not_belong_says_what_to_do(autojump_clock):
    async with on(three_pages()) as system:
        first = await system.call(TOOL, remId="Course")
        cursor = cursor_of(first)
        assert "Notes " in await system.call(TOOL, remId="Course", cursor=cursor)
        for wrong in (
            {"cursor": "search:v1:x:5:y"},
            {"cursor": cursor, "depth": 1},
            {"cursor": cursor, "remId": ids(first)[0][1]},
            {"cursor": cursor.replace("root", "gone")},
            {"cursor": "00000000.99999.00000000..root"},
        ):
            assert "remId and no cursor" in (await error_of(system, TOOL, **wrong)).message
        assert "Give remId" in (await error_of(system, TOOL)).message


async def test_a_snapshot_past_its_size_is_read_as_it_is_paged(autojump_clock, monkeypatch):
    monkeypatch.setattr(outline_cache, "MAX_SNAPSHOT_BYTES", 50_000)
    async with on(trees.bushy(20, 15, text=LONG), "original") as system:
        pages = await follow(system, await system.call(TOOL, remId="root"))
        assert "read so far" in pages[0]
        assert ids(*pages) == trees.ids_under(system.notes)
        again = await system.call(TOOL, cursor=cursor_of(pages[0]))
    assert "read afresh" in again
    assert ids(again) == ids(pages[1])


async def test_a_slow_subtree_answers_in_time_and_goes_on(autojump_clock):
    plugin = SimulatedPlugin("original", trees.bushy(6, 8, 8), note_cost=0.5)
    async with open_system(plugin) as system:
        with trio.fail_after(MAX_CALL_SECONDS - 5):
            first = await system.call(TOOL, remId="root")
        pages = await follow(system, first)
        assert len(pages) > 2
        assert ids(*pages) == trees.ids_under(system.notes)
        # Another window needs more than one call just to get back to the last cursor.
        others = await follow(await system.open_window(), pages[-2])
    assert "still being read" in others[1]
    assert ids(*others[1:]) == ids(pages[-1])


async def test_indents_stop_growing_in_a_chain(autojump_clock):
    async with on(trees.chain(400)) as system:
        page = await system.call(TOOL, remId="root")
    assert page.splitlines()[-1] == f"{' ' * 40}- (level 400) Note 399.0.0 [new400]"


async def test_a_note_longer_than_a_page_is_cut_and_says_so(autojump_clock):
    async with on(trees.bushy(2, text="長" * 30_000)) as system:
        pages = await follow(system, await system.call(TOOL, remId="root"))
    assert ids(*pages) == trees.ids_under(system.notes)
    assert all("cut from 30,006" in page for page in pages)
    assert all(len(page.encode()) <= MAX_RESULT_BYTES for page in pages)


async def test_missing_ids_are_explained(autojump_clock):
    notes = trees.bushy(1)
    notes.retitle("root", "")
    async with on(notes, "0.6.0") as system:
        page = await system.call(TOOL, remId="root")
    assert "needs plugin 0.7" in page
    assert page.endswith("\n- Note 0.0.0")


@given(
    st.builds(
        Cursor,
        st.from_regex(r"[0-9a-f]{8}", fullmatch=True),
        st.integers(0, 10**8),
        st.integers(0, 2**32 - 1),
        st.none() | st.integers(0, 10**6),
        st.from_regex(r"[!-~]{1,30}", fullmatch=True),
    )
)
def test_a_cursor_reads_back(cursor):
    assert Cursor.parse(str(cursor)) == cursor


@given(st.text(st.characters(exclude_characters=".")))
def test_other_text_is_no_cursor(text):
    with pytest.raises(CallError):
        Cursor.parse(text)


async def test_a_card_shows_its_direction(autojump_clock):
    cards = ["a >> 1", "b << 1", "c <> 1", "d :: 1", "e :> 1", "f :< 1"]
    async with open_system(SimulatedPlugin(notes=trees.empty())) as system:
        await system.call("remnote_update_note", remId="root", appendContent="\n".join(cards))
        page = await system.call("remnote_read_outline", remId="root")
        found = await system.call("remnote_find", within="root", words="1")
    assert [line[2:8] for line in page.splitlines() if line.startswith("- ")] == cards
    assert [match["headline"] for match in found["results"]] == cards
