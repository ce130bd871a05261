import pytest

from tests.remnote.jobs.tables.papers import COLUMNS, OPTIONS, counts, opened, row, write
from tests.support.notes import error_of
from trio_bridge.remnote.jobs.find_cells import MAX_ASKED_NOTES
from trio_bridge.testing import ReplyLost
from trio_bridge.testing.model.note import Reference

every_reader = pytest.mark.parametrize("version", ["0.11.0", "0.17.0", "bundled"])


def vary(notes):
    notes.notes["old1"].values |= {
        "author": ("Elinor Ostrom",),
        "status": (Reference("status0"),),
        "topics": (Reference("topics0"), ", ", Reference("topics1")),
        "read on": (Reference(notes.add("January 14th, 2026").id),),
        "cited": ("Yes",),
    }
    notes.notes["old2"].values = {"year": ("about 1991",)}


@every_reader
async def test_where_goes_by_each_columns_type(version, autojump_clock):
    cases = [
        ({"author": "OSTROM"}, "01"),
        ({"Author": "=ostrom"}, "0"),
        ({"Author": ""}, "2"),
        ({"Year": 1991}, "1"),
        ({"Year": "> 200"}, "01"),
        ({"Year": "<1991", "Status": "done"}, "0"),
        ({"Status": "!=Done"}, "12"),
        ({"Topics": "salt, wool"}, "1"),
        ({"Read on": ">=2026-01-01"}, "1"),
        ({"Cited": False}, "02"),
        ({"title": "d 2"}, "2"),
    ]
    async with opened(version, rows=3) as system:
        vary(system.notes)
        for where, numbers in cases:
            found = await system.call("remnote_read_table", tableTitle="Literature", where=where)
            assert [r["remId"] for r in found["rows"]] == [f"old{n}" for n in numbers], where
            assert found["totalRows"] == len(numbers)
        for where, words in [({"Status": "Lost"}, "'To read'"), ({"Yeer": "1"}, "'Year'")]:
            error = await error_of(system, "remnote_read_table", tableRemId="papers", where=where)
            assert words in error.message


@every_reader
async def test_where_looks_past_the_first_page_and_at_columns_that_are_not_shown(
    version, autojump_clock
):
    async with opened(version, rows=260) as system:
        asked = {"where": {"Year": ">=2245"}, "propertyFilter": ["author"], "limit": 2, "offset": 1}
        found = await system.call("remnote_read_table", tableRemId="papers", **asked)
    assert [(r["name"], r["values"]) for r in found["rows"]] == [
        (f"Old {n}", {"author": "Ostrom"}) for n in (256, 257)
    ]
    assert (found["totalRows"], found["warnings"]) == (
        5,
        ["There are more rows. Go on with offset 3."],
    )


@every_reader
async def test_the_compact_form_is_what_write_rows_takes(version, autojump_clock):
    async with opened(version, rows=3) as system:
        vary(system.notes)
        found = await system.call("remnote_read_table", tableRemId="papers", view="compact")
        assert (found["columns"], found["options"]) == (COLUMNS, OPTIONS)
        second = row("Old 1", Author="Elinor Ostrom", Year="1991", Status="To read", Cited="Yes")
        second["cells"] |= {"Topics": "Trade, Salt, wool", "Read on": "2026-01-14"}
        assert found["rows"][1] == second | {"remId": "old1"}
        if version != "0.11.0":
            assert counts(await write(system, *found["rows"])) == (0, 0, 3, 0)


@pytest.mark.parametrize("version", ["0.13.0", "0.17.0", "bundled", "bundled-awkward"])
async def test_find_sees_cells(version, autojump_clock):
    async with opened(version, rows=3) as system:
        vary(system.notes)
        system.notes.tag("old1", system.notes.add("urgent").id)
        system.notes.add("Elsewhere", tags=["papers"]).values["author"] = ("Elinor",)
        for scope in ({"within": "shelf"}, {"tag": "urgent"}, {"tag": "papers", "within": "shelf"}):
            found = await system.call("remnote_find", words="old elinor", **scope)
            assert [(hit["remId"], hit["path"], hit["cells"]) for hit in found["results"]] == [
                ("old1", "Shelf", {"Author": "Elinor Ostrom"})
            ]
            assert found["exhaustive"]
        assert (await system.call("remnote_find", words="elinor", within="shelf"))["total"] == 1
        assert (await system.call("remnote_find", words="to read", tag="papers"))["total"] == 1


async def test_find_is_not_exhaustive_where_cells_are_out_of_reach(autojump_clock):
    async with opened("0.12.0") as system:
        found = await system.call("remnote_find", words="ostrom", within="shelf")
        assert (found["exhaustive"], "no cell" in found["warnings"][0]) == (False, True)
    async with opened("bundled", rows=MAX_ASKED_NOTES + 1) as system:
        system.notes.notes["old7"].values["author"] = ("Braudel",)
        found = await system.call("remnote_find", words="braudel", within="shelf")
        assert (found["total"], found["exhaustive"]) == (1, True)
        system.notes.add("Braudel", "shelf")
        found = await system.call("remnote_find", words="braudel", within="shelf")
        assert (found["exhaustive"], "table cell" in found["warnings"][0]) == (False, True)
    async with opened("0.17.0") as system:
        with system.plugin.fault(ReplyLost(action="read_table")):
            found = await system.call("remnote_find", words="ostrom", within="shelf")
        assert (found["exhaustive"], "cells" in found["warnings"][0]) == (False, True)
