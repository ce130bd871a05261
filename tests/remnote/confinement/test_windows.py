"""What a confined window can still do, and how it gets on with others."""

import pytest
import trio

from tests.remnote.confinement.calls import OWN_STATE, READS, WRITES
from tests.remnote.confinement.folder import MARK, confined, said
from tests.server.clients import connect
from tests.support.notes import error_of, titles_under
from trio_bridge.calls import Failure
from trio_bridge.server.mcp_server import open_mcp_server
from trio_bridge.testing import ReplyLost

ANSWERED = ("remnote_status", "remnote_get_playbook")

both_plugins = pytest.mark.parametrize("version", ["0.17.0", "bundled"])


def ids(page):
    return [note["remId"] for note in page["results"]]


@both_plugins
async def test_the_folder_looks_like_a_top_level_note(autojump_clock, version):
    async with confined(version, within=["School qzx > Year qzx > Pharmacology", "drugs"]) as (
        _,
        window,
    ):
        note = await window.call("remnote_read_note", remId="Lithium", ancestorDepth=20)
        assert [each["title"] for each in note["ancestors"]] == ["Drugs", "Pharmacology"]
        assert note["resolved"][0]["path"] == "Pharmacology > Drugs > Lithium"
        assert "parentRemId" not in await window.call("remnote_read_note", remId="folder")
        assert (await window.call("remnote_status"))["within"] == "'Pharmacology' (id folder)"
        table = await window.call("remnote_read_table", tableTitle="Doses")
        assert (table["totalRows"], table["rows"][0]["name"]) == (1, "Aspirin")
        table = await window.call("remnote_read_table", tableRemId="doses", propertyFilter=["dose"])
        assert table["rows"][0]["values"] == {"dose": "75 mg"}
        [context] = (await window.call("remnote_search_by_tag", tagRemId="exam"))["results"]
        assert {each["remId"] for each in context["matchedRems"]} == {"folder", "lithium"}


@both_plugins
async def test_a_search_pages_through_several_folders(autojump_clock, version):
    async with confined(version, within=["drugs", "Diary"]) as (_, window):
        whole = ids(await window.call("remnote_search", query="Lithium"))
        assert {"lithium", "secret"} <= set(whole) and "qzx-namesake" not in whole
        first = await window.call("remnote_search", query="Lithium", limit=1)
        rest = await window.call("remnote_search", query="Lithium", cursor=first["nextCursor"])
        assert ids(first) + ids(rest) == whole and not rest["hasMore"]
        error = await error_of(window, "remnote_search", query="Other", cursor=first["nextCursor"])
        assert "another listing" in error.message


@both_plugins
async def test_tags_are_made_applied_and_taken_back(autojump_clock, version):
    async with confined(version) as (system, window):
        done = await window.call("remnote_update_note", remId="see", addTags=["exam", "fresh"])
        assert system.notes.tag_names("see") == ["exam", "fresh"]
        gone = await window.call("remnote_update_note", remId="see", removeTags=["fresh"])
        await window.call("remnote_undo", entry=gone["entry"])
        assert system.notes.tag_names("see") == ["exam", "fresh"]
        await window.call("remnote_undo", entry=done["entry"])
        assert system.notes.tag_names("see") == []


@pytest.mark.parametrize(
    ("tool", "arguments", "left"),
    [
        ("organize", {"changes": [{"remIds": ["scrap"], "trash": True}], "dryRun": False}, []),
        ("replace_children", {"parentRemId": "spare", "content": "New"}, ["New"]),
        ("create_note", {"parentId": "spare", "title": "New"}, ["Scrap", "New"]),
        ("import", {"parent": "spare", "content": "Scrap\nNew\n  Below"}, ["Scrap", "New"]),
        ("edit", {"edits": [{"remId": "scrap", "front": "New"}]}, ["New"]),
    ],
)
async def test_a_write_inside_is_made_and_taken_back(autojump_clock, tool, arguments, left):
    async with confined() as (system, window):
        done = await window.call(f"remnote_{tool}", **arguments)
        assert titles_under(system, "spare") == left
        undone = await window.call("remnote_undo", entry=done["entry"])
        assert titles_under(system, "spare") == ["Scrap"] and "left" not in undone
        await window.call("remnote_undo", entry=undone["entry"])
        assert titles_under(system, "spare") == left


async def test_an_undo_leaves_what_the_user_has_moved_out(autojump_clock):
    async with confined() as (system, window):
        made = await window.call("remnote_create_note", parentId="spare", title="A", content="B")
        top, below = made["remIds"]
        await system.call("remnote_move_note", remId=top, newParentRemId="diary", dryRun=False)
        for only in ({}, {"remIds": [below]}):
            assert "is not in" in await said(window, "remnote_undo", entry=made["entry"], **only)
        assert (titles_under(system, "diary")[-1], titles_under(system, top)) == ("A", ["B"])


async def test_a_preview_does_not_promise_a_write_outside(autojump_clock):
    async with confined(write_within=["folder"]) as (_, window):
        for tool, arguments in [
            ("import", {"parent": "diary", "content": "New"}),
            ("replace_children", {"parentRemId": "diary", "content": "New"}),
            ("edit", {"edits": [{"remId": "secret", "front": "New"}]}),
            ("organize", {"changes": [{"remIds": ["secret"], "trash": True}]}),
            ("organize", {"changes": [{"remIds": ["secret"], "moveTo": "spare"}]}),
            ("organize", {"changes": [{"remIds": ["secret"], "addTags": ["new"]}]}),
            (
                "write_rows",
                {"table": "doses", "rows": [{"title": "Aspirin qzx", "cells": {"Dose": "1"}}]},
            ),
        ]:
            answer = await said(window, f"remnote_{tool}", dryRun=True, **arguments)
            assert "may write only in" in answer, arguments


@pytest.mark.parametrize("flag", ["within", "write_within"])
async def test_the_folder_itself_keeps_its_title_and_place(autojump_clock, flag):
    async with confined(**{flag: ["drugs", "spare"]}) as (system, window):
        before = system.notes.outline()
        for tool, arguments in [
            ("remnote_update_note", {"remId": "drugs", "title": "Other"}),
            ("remnote_move_note", {"remId": "drugs", "newParentRemId": "spare"}),
            ("remnote_move_note", {"remId": "drugs", "newParentRemId": "spare", "dryRun": False}),
        ]:
            assert "cannot rename, move or trash" in await said(window, tool, **arguments)
        assert system.notes.outline() == before
        await window.call("remnote_move_note", remId="see", newParentRemId="spare", dryRun=False)
        assert system.notes.notes["see"].parent == "spare"


async def test_with_both_flags_it_reads_the_one_and_writes_the_other(autojump_clock):
    async with confined(within=["folder"], write_within=["Drugs"]) as (system, window):
        await window.call("remnote_create_note", title="New", parentId="drugs")
        assert "Scrap" in await window.call("remnote_read_outline", remId="spare")
        error = await error_of(window, "remnote_create_note", title="New", parentId="spare")
        assert "may write only in 'Drugs' (id drugs)" in error.message
        assert titles_under(system, "spare") == ["Scrap"]


@pytest.mark.parametrize(
    ("version", "flags", "cause"),
    [
        ("0.17.0", {"within": ["folder", "School qzx > Nothing"]}, "no such note"),
        ("bundled", {"within": ["Lithium"]}, "several notes"),
        ("0.17.0", {"write_within": ["Lithium"]}, "several notes"),
        ("0.17.0", {"within": ["folder"], "write_within": ["private"]}, "no such note"),
        ("original", {"within": ["folder"]}, "parent"),
    ],
)
async def test_without_its_notes_it_refuses_all_but_status_and_the_playbook(
    autojump_clock, version, flags, cause
):
    async with confined(version, **flags) as (system, window):
        before = system.notes.outline()
        for tool, arguments in dict(READS + WRITES + OWN_STATE).items():
            answer = await said(window, tool, **arguments)
            assert MARK not in answer
            assert (cause in answer) or tool == "remnote_get_playbook", tool
            assert answer.startswith("refused") != (tool in ANSWERED), tool
        assert system.notes.outline() == before


async def test_a_name_keeps_its_meaning_when_a_namesake_is_made(autojump_clock):
    async with confined(within=["Pharmacology"]) as (_, window):
        await window.call("remnote_create_note", title="Pharmacology", parentId="spare")
        assert "Lithium" in await window.call("remnote_read_outline", remId="folder")


async def test_a_note_that_the_user_moves_out_is_hidden_at_once(autojump_clock):
    async with confined("0.17.0") as (system, window):
        for number in range(40):
            system.notes.add(f"{number} " + "long " * 400, "drugs")
        cursor = (await window.call("remnote_read_outline", remId="drugs")).rpartition(": ")[2]
        done = await window.call("remnote_update_note", remId="lithium", title="Li")
        await system.call("remnote_move_note", remId="drugs", newParentRemId="diary", dryRun=False)
        assert "is not in" in await said(window, "remnote_read_outline", cursor=cursor)
        assert "not found" in await said(window, "remnote_read_note", remId="lithium")
        await window.call("remnote_undo", entry=done["entry"])
        assert system.notes.notes["lithium"].title == "Li"


async def test_history_and_undo_reach_only_windows_that_are_confined_alike(autojump_clock):
    async with confined("0.17.0") as (system, window):
        alike = await system.open_window(within=["folder"])
        other = await system.open_window(within=["diary"])
        own = (await window.call("remnote_update_note", remId="see", title="Look"))["entry"]
        for _ in range(3):
            await other.call("remnote_update_note", remId="secret", appendContent="More")

        async def entries(caller):
            page = await caller.call("remnote_history", limit=2)
            return [each["entry"] for each in page["entries"]], page.get("nextBefore")

        assert await entries(alike) == ([own], None)
        assert await entries(system) == ([own + 3, own + 2], own + 2)
        assert "There is no entry" in await said(other, "remnote_undo", entry=own)
        assert (await alike.call("remnote_undo", entry=own))["retitled"] == 1


@both_plugins
async def test_another_windows_unfinished_call_is_neither_shown_nor_doubled(
    autojump_clock, version
):
    call = {"title": "Once", "parentId": "Spare"}
    async with confined(version) as (system, window):
        with trio.CancelScope() as gone:
            finish = system.owner.bridge.notes.journal.finish

            async def finish_unheard(*arguments, **more):
                await finish(*arguments, **more)
                gone.cancel()

            system.owner.bridge.notes.journal.finish = finish_unheard
            await system.call("remnote_create_note", **call)
        error = await error_of(window, "remnote_create_note", **call)
        assert error.failure is Failure.REFUSED and "another --within" in error.message
        replayed = await system.call("remnote_create_note", **call)
        assert replayed["replayed"] and MARK in replayed["resolved"][0]["path"]
        assert titles_under(system, "spare") == ["Scrap", "Once"]


async def test_a_repeat_in_a_confined_window_lands_once(autojump_clock):
    async with confined("0.17.0") as (system, window):
        call = {"parentRemId": "spare", "content": "Once", "position": "last"}
        with system.fault(ReplyLost(action="insert_children")):
            await said(window, "remnote_insert_children", **call)
        assert "another --within" in await said(system, "remnote_insert_children", **call)
        assert (await window.call("remnote_insert_children", **call))["replayed"]
        assert titles_under(system, "spare") == ["Scrap", "Once"]


async def test_subscribers_hear_nothing_of_writes_outside(autojump_clock):
    uris = ["history", "note/folder", "note/private", "tag/exam", "table/doses"]
    async with (
        confined("0.17.0") as (system, window),
        open_mcp_server(window.bridge.toolbox, window.bridge.notes) as server,
        connect(server, "legacy") as listener,
    ):
        await listener.subscribe(*(f"remnote://{uri}" for uri in uris))
        await system.call("remnote_update_note", remId="qzx-row", title="New", addTags=["exam"])
        await system.call("remnote_update_note", remId="qzx-year", title="New")
        assert await listener.updates_within(12) == []
        await window.call("remnote_update_note", remId="aspirin", title="New", addTags=["exam"])
        heard = {uri.removeprefix("remnote://") for uri in await listener.updates_within(12)}
        assert heard == set(uris) - {"note/private"}
