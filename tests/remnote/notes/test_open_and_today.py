"""`@open` and `@today` name a note wherever a title does."""

import datetime

import pytest

from tests.remnote.bundled.reading import either_way, system_with
from tests.support.notes import error_of
from trio_bridge.remnote.bundled.markers import TRASH_TITLE
from trio_bridge.remnote.notes.daily_titles import daily_titles
from trio_bridge.testing import KnowledgeBase
from trio_bridge.testing.model.remnote.reads import READS


def at_noon():
    """In this computer's time zone, which the bridge takes for RemNote's."""
    notes = KnowledgeBase.sample()
    notes.clock = datetime.datetime(2026, 1, 15, 12).astimezone()
    return notes


@either_way
async def test_open_is_read_and_written_to(autojump_clock, version):
    async with system_with(version=version) as system:
        assert (
            "no note is open" in (await error_of(system, "remnote_cards", within="@open")).message
        )
        system.plugin.remnote.focused = "astronomy"
        note = await system.call("remnote_read_note", remId="@open > Planets")
        assert note["resolved"][0]["path"] == "Astronomy > Planets"
        await system.call("remnote_import", parent="@open", content="Comets")
        assert system.notes.children("astronomy")[-1].title == "Comets"
        system.notes.move("astronomy", system.notes.add(TRASH_TITLE).id)
        assert "not found" in (await error_of(system, "remnote_read_note", remId="@open")).message


@pytest.mark.parametrize(("page", "expected"), [("kitchen", "kitchen"), (None, "batter")])
async def test_the_open_page_goes_before_the_cursor(autojump_clock, monkeypatch, page, expected):
    monkeypatch.setitem(READS, "window.getOpenPaneRemId", lambda *_: page)
    async with system_with() as system:
        system.plugin.remnote.focused = "batter"
        assert (await system.call("remnote_read_note", remId="@open"))["remId"] == expected


async def test_the_classic_plugin_cannot_say_what_is_open(autojump_clock):
    async with system_with(version="0.18.0") as system:
        error = await error_of(system, "remnote_read_note", remId="@open")
    assert "`trio-bridge plugin on`" in error.message


@pytest.mark.parametrize("version", ["0.9.0", "0.18.0", "bundled", "bundled-awkward"])
async def test_today_is_found_and_never_made_by_a_read(autojump_clock, version):
    async with system_with(at_noon(), version) as system:
        system.notes.add("January 15th, 2026", "inbox")  # It is no daily document.
        before = system.notes.outline()
        error = await error_of(system, "remnote_read_outline", remId="@today")
        assert "does not make one" in error.message and system.notes.outline() == before
        await system.call("remnote_append_journal", content="Saw Saturn", timestamp=False)
        await system.call("remnote_update_note", remId="@today", appendContent="And Titan")
        assert system.notes.outline("day20260115") == "- Saw Saturn\n- And Titan\n"
        assert "And Titan" in await system.call("remnote_read_outline", remId="@today")


@either_way
async def test_a_write_makes_today_and_says_so_but_its_preview_does_not(autojump_clock, version):
    lines = {"parent": "@today", "content": "Saw Saturn"}
    async with system_with(at_noon(), version) as system:
        await error_of(system, "remnote_import", dryRun=True, **lines)
        assert not system.notes.find("day20260115")
        first, second = [await system.call("remnote_import", **lines) for _ in range(2)]
        assert "made the daily document" in first["warnings"][0] and "warnings" not in second
        assert system.notes.outline("day20260115") == "- Saw Saturn\n"


async def test_a_note_with_such_a_title_keeps_it(autojump_clock):
    async with system_with(at_noon()) as system:
        await system.call("remnote_append_journal", content="Saw Saturn")
        tag = system.notes.add("@today")
        note = await system.call("remnote_read_note", remId="@today")
    assert note["remId"] == tag.id and "taken as a title" in note["warnings"][0]


@pytest.mark.parametrize("day", ["1st", "2nd", "11th", "23rd", "31st"])
def test_a_days_usual_title(day):
    late = datetime.datetime(2026, 3, int(day[:-2]), 23, 59).astimezone()
    assert daily_titles(late.timestamp())[0] == f"March {day}, 2026"
