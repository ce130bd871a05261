"""What looks over all the notes sees only a confined window's own."""

import pytest

from tests.remnote.bundled.reading import either_way, ids, system_with
from tests.remnote.confinement.folder import confined
from tests.support.notes import error_of
from trio_bridge.testing.model.note import Reference


@either_way
async def test_its_roots_are_its_top_level(autojump_clock, version):
    async with system_with(version=version) as system:
        system.notes.retitle("hottest", ("Hotter than ", Reference("largest")))
        system.notes.retitle("aurora", ("Look for ", Reference("largest")))
        window = await system.open_window(within=["planets"])
        first, *rest = (await window.call("remnote_overview")).splitlines()
        assert first.startswith("3 notes, 1 of them") and rest == ["- 2 Planets [planets]"]
        found = await window.call("remnote_cards", show="all")
        assert found["totals"]["all"] == 2 and found["exhaustive"]
        assert {card["path"] for card in found["cards"]} == {"Planets"}
        assert (await window.call("remnote_find", countOnly=True))["total"] == 3
        assert ids((await window.call("remnote_find", linksTo="largest"))["results"]) == ["hottest"]


@pytest.mark.parametrize("version", ["0.17.0", "bundled", "bundled-awkward"])
async def test_it_surveys_its_folders_without_being_given_them(autojump_clock, version):
    async with confined(version, within=["drugs", "aspirin"]) as (_, window):
        assert "- 2 Drugs [drugs]" in await window.call("remnote_overview")
        assert ids((await window.call("remnote_cards", show="all"))["cards"]) == ["lithium"]
        for query, wanted in [
            ({"words": "stabiliser"}, ["lithium"]),
            ({"words": "75 mg"}, ["aspirin"]),
            ({"linksTo": "lithium"}, ["see"]),
            ({"duplicates": True}, []),
        ]:
            found = await window.call("remnote_find", **query)
            assert (ids(found["results"]), found["exhaustive"]) == (wanted, True), query


async def test_a_plugin_that_hides_backs_makes_no_find_exhaustive(autojump_clock):
    async with confined("0.6.0") as (system, window):
        told = await system.call("remnote_find", words="stabiliser", within="folder")
        found = await window.call("remnote_find", words="stabiliser")
        assert (found["total"], found["exhaustive"]) == (told["total"], told["exhaustive"])


async def test_open_and_today_lead_nowhere_outside(autojump_clock):
    async with system_with() as system:
        window, before = await system.open_window(within=["planets"]), system.notes.outline()
        system.plugin.remnote.focused = "kitchen"
        error = await error_of(window, "remnote_read_note", remId="@open")
        assert "no note is open in 'Planets'" in error.message
        error = await error_of(window, "remnote_import", parent="@today", content="Out")
        assert "today's document is not in 'Planets'" in error.message
        assert system.notes.outline() == before
        system.plugin.remnote.focused = "largest"
        assert (await window.call("remnote_read_note", remId="@open"))["remId"] == "largest"
