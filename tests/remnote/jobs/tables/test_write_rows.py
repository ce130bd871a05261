import json

import pytest
import trio

from tests.remnote.jobs.tables.papers import (
    as_held,
    both_plugins,
    counts,
    held,
    many,
    opened,
    row,
    write,
)
from trio_bridge.remnote.jobs.tables.plan import MAX_CELL_CHARACTERS, MAX_ROWS
from trio_bridge.testing import CallError, Latency, NeverApplied, ReloadAtCall, ReplyLate, ReplyLost

OLD = ("Old 0", {"author": "Ostrom", "year": "1990", "status": "<status1>"})
MARKED = ["a >> b", "1. Intro", "# One", "**x** [[y]] {{z}} #[[t]]", "- a", "[[id:shelf]]", "`c`"]


async def refusal(system, *rows, **more):
    before = system.notes.to_json()
    with pytest.raises(CallError) as caught:
        await write(system, *rows, **more)
    assert system.notes.to_json() == before
    return caught.value.message


@both_plugins
async def test_rows_are_added_and_updated_by_name_and_a_repeat_changes_nothing(
    version, autojump_clock
):
    new = row("New", AUTHOR="Braudel", year=1949, status="done", Topics=["salt, WOOL", "done"])
    new["cells"] |= {"read on": "March 3rd, 2026", "Cited": True}
    rows = new, row("Old 0", Year="1991", Author=None), {"title": "Bare"}
    async with opened(version) as system:
        assert counts(await write(system, *rows, dryRun=True)) == (2, 1, 0, 8)
        assert held(system.notes) == [OLD]
        result = await write(system, *rows)
        assert (counts(result), result["parentRemId"]) == ((2, 1, 0, 8), "shelf")
        cells = {"author": "Braudel", "year": "1949", "status": "<status1>", "cited": "Yes"}
        assert held(system.notes) == [
            ("Old 0", {"year": "1991", "status": "<status1>"}),
            ("New", cells | {"topics": "<topics1>, <topics2>", "read on": "2026-03-03"}),
            ("Bare", {}),
        ]
        before = system.notes.to_json()
        assert counts(await write(system, *rows)) == (0, 0, 3, 0)
        assert system.notes.to_json() == before


@both_plugins
async def test_another_encoding_of_an_accent_is_no_change(version, autojump_clock):
    async with opened(version) as system:
        await write(system, row("Caf\u00e9", Author="\u00d6strom"))
        assert counts(await write(system, row("Cafe\u0301", Author="O\u0308strom"))) == (0, 0, 1, 0)


@both_plugins
async def test_an_undo_counts_cells_as_the_write_did(version, autojump_clock):
    async with opened(version) as system:
        result = await write(system, row("Old 0", Year="1", Author="Braudel", Cited="Yes"))
        for dry_run in (True, False):
            undone = await system.call("remnote_undo", entry=result["entry"], dryRun=dry_run)
            assert undone["cells"] == result["cells"] == 3


@both_plugins
async def test_new_rows_go_where_they_are_told_or_under_an_empty_table(version, autojump_clock):
    async with opened(version, rows=0) as system:
        await write(system, row("A"))
        await write(system, row("B"), parent="Shelf")
        assert [r.parent for r in system.notes.tagged("papers")] == ["papers", "shelf"]
        assert "not found" in await refusal(system, row("C"), parent="Nowhere")


@both_plugins
async def test_text_stays_text(version, autojump_clock):
    rows = [row(text, Author=text) for text in MARKED]
    async with opened(version, rows=0) as system:
        before = len(system.notes.notes)
        result = await write(system, *rows)
        assert held(system.notes)[:-1] == as_held(rows)[:-1]
        assert len(system.notes.notes) == before + len(rows)
        assert not any(note.back_text for note in system.notes.notes.values())
        assert counts(await write(system, *rows)) == (0, 0, len(rows), 0)
        await system.call("remnote_undo", entry=result["entry"])
        assert held(system.notes) == []


@both_plugins
async def test_every_mistake_is_named_before_anything_is_written(version, autojump_clock):
    async with opened(version) as system:
        bad = row("B", Year="about 1991", Status="Trade", Cited="maybe", Topics="Trade, Fish")
        message = await refusal(system, row("A", Year="1"), bad, row("C", Year="1,234"))
        for part in (
            "5 values",
            "Row 2, 'Year': 'about 1991' is not a number",
            "'To read', 'Done'",
            "Yes or No",
            "'Trade', 'Salt, wool', 'Done'",
            "could be 1234 or 1.234",
        ):
            assert part in message
        assert "'Author' (text), 'Year' (number)" in await refusal(system, row("A", Yeer="1"))
        assert "not one option" in await refusal(system, row("A", Status="Done, To read"))
        assert "twice" in await refusal(system, row("A", Year="1", year="2"))
        assert "Row 2 repeats row 1" in await refusal(system, row("A"), row(" A "))
        assert "blank title" in await refusal(system, row(" "))
        assert "must be a string" in await refusal(system, row("A", Year={"a": 1}))
        assert "too long" in await refusal(system, row("A", Author="x" * MAX_CELL_CHARACTERS + "x"))
        assert str(MAX_ROWS) in await refusal(system, *many(MAX_ROWS + 1))


@both_plugins
async def test_namesakes_are_never_guessed_between(version, autojump_clock):
    async with opened(version, rows=2) as system:
        system.notes.retitle("old1", "Old 0")
        result = await write(system, row("Old 0", Year="5"), row("old 0"))
        assert (counts(result), result["failed"]) == ((1, 0, 0, 0), 1)
        skipped, similar = (each["detail"] for each in result["exceptions"])
        assert "old0, old1" in skipped
        assert "has 'Old 0'" in similar
        await write(system, row("Old 0", Year="5") | {"remId": "old1"})
        assert [cells.get("year") for _, cells in held(system.notes)] == ["1990", "5", None]


@pytest.mark.parametrize(("version", "needs"), [("0.10.0", "0.11"), ("0.16.0", "0.17")])
async def test_an_old_plugin_is_refused_with_the_version_that_can(version, needs, autojump_clock):
    async with opened(version) as system:
        assert needs in await refusal(system, row("A", Year="1"))


async def until_done(system, rows):
    """Repeats the call as an agent would, and gives the last result and the number of calls."""
    for calls in range(1, 20):
        try:
            if "next" not in (result := await write(system, *rows)):
                return result, calls
        except CallError:
            await trio.sleep(10)
    raise AssertionError("it never finished")


@pytest.mark.parametrize("width", [0, 600])
@pytest.mark.parametrize(
    "fault",
    [
        ReplyLost(action="create_note", nth=1),
        ReplyLate(8, action="create_note", nth=1),
        ReplyLost(action="set_property", nth=3),
        NeverApplied(action="set_property", nth=2),
    ],
    ids=str,
)
async def test_a_lost_request_or_reply_leaves_each_row_once(fault, width, autojump_clock):
    async with opened("0.17.0") as system:
        for number in range(width):
            system.notes.add(f"Other {number}", "shelf")
        with system.plugin.fault(fault):
            result, calls = await until_done(system, many(3))
        assert (counts(result), calls) == ((3, 0, 0, 6), 2)
        assert held(system.notes) == [OLD, *as_held(many(3))]


@pytest.mark.parametrize("method", ["createSingleRemWithMarkdown", "addTag", "setTagPropertyValue"])
async def test_a_reload_midway_leaves_each_row_once(method, autojump_clock):
    async with opened("bundled") as system:
        with system.plugin.fault(ReloadAtCall(action=f"rem.{method}", nth=2)):
            result, calls = await until_done(system, many(3))
        assert (counts(result), calls) == ((3, 0, 0, 6), 2)
        assert held(system.notes) == [OLD, *as_held(many(3))]
        assert len(system.notes.children("shelf")) == 4


@both_plugins
async def test_a_slow_job_says_how_to_go_on_and_its_result_stays_short(version, autojump_clock):
    async with opened(version) as system:
        with system.plugin.fault(Latency(0.3 if version == "bundled" else 3)):
            first = await write(system, *many(30))
        assert "Repeat this exact call" in first["next"]
        assert 0 < first["remaining"] < 30
        result, _ = await until_done(system, many(30))
        assert (counts(result), result["entry"]) == ((30, 0, 0, 60), first["entry"])
        assert held(system.notes) == [OLD, *as_held(many(30))]
        assert len(json.dumps(result)) < 300


@both_plugins
async def test_two_calls_at_once_add_a_row_once(version, autojump_clock):
    async with opened(version, rows=0, note_cost=0.01) as system:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(write, system, row("A", Year="1"))
            nursery.start_soon(write, system, row("A", Author="B"))
        assert held(system.notes) == [("A", {"year": "1", "author": "B"})]


@both_plugins
async def test_set_property_warns_of_a_value_that_does_not_fit(version, autojump_clock):
    async with opened(version) as system:

        async def said(column, **value):
            value["kind"] = "text" if "text" in value else "rem_reference"
            cell = {"remId": "old0", "tagRemId": "papers", "propertyRemId": column}
            result = await system.call("remnote_set_property", **cell, value=value)
            return " ".join(w for w in result.get("warnings", ()) if "as given" in w)

        assert "is not a number" in await said("Year", text="about 1991")
        assert held(system.notes)[0][1]["year"] == "about 1991"
        assert "'To read', 'Done'" in await said("Status", remId="topics2")
        assert "plain text" in await said("Status", text="Done")
        assert "spelled Yes" in await said("Cited", text="true")
        assert await said("Year", text="1991") == await said("Status", remId="status0") == ""
        assert await said("Topics", text="[[id:topics0]], [[id:topics1]]") == ""


@both_plugins
async def test_a_confined_window_fills_a_table_that_lies_outside(version, autojump_clock):
    async with opened(version) as system:
        window = await system.open_window(within=["shelf"])
        rows = row("New", Status="Done", Topics="Trade, Done"), row("Old 0", Year="1")
        assert counts(await window.call("remnote_write_rows", table="Literature", rows=rows)) == (
            (1, 1, 0, 3)
        )
        assert [r.parent for r in system.notes.tagged("papers")] == ["shelf", "shelf"]


@both_plugins
async def test_an_undo_leaves_the_table_as_it_was_but_for_later_edits(version, autojump_clock):
    changed = row("Old 0", Year="1", Author="", Status="To read", Topics="Trade, Done")
    async with opened(version) as system:
        result = await write(system, changed, row("Bare"), *many(6))
        system.notes.titled("Paper 2")[0].values["year"] = ("2026",)
        system.notes.titled("Paper 3")[0].values["cited"] = ("Yes",)
        before = len(system.plugin.requests)
        await system.call("remnote_undo", entry=result["entry"])
        assert held(system.notes) == [
            OLD,
            ("Paper 2", {"year": "2026"}),
            ("Paper 3", {"cited": "Yes"}),
        ]
        assert sum(r.action == "read_table" for r in system.plugin.requests[before:]) <= 1
        assert len(system.notes.children("shelf")) == (3 if version == "bundled" else 8)
