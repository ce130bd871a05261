"""Old titles and cell values are kept, and come back unless they have changed since."""

import pytest

from tests.remnote.jobs.organizing.desk import named, undo
from tests.support.notes import error_of, every_dialect, system_on
from trio_bridge import testing as t


def retitle(system, rem_id, title):
    return system.call("remnote_update_note", remId=rem_id, title=title)


def set_cell(system, rem_id, column, text):
    value = {"kind": "text", "text": text} if text else {"kind": "clear"}
    return system.call(
        "remnote_set_property", remId=rem_id, tagRemId="films", propertyRemId=column, value=value
    )


@every_dialect
async def test_a_title_with_card_syntax_says_how_to_take_it_back(autojump_clock, version):
    async with system_on(version) as system:
        before = system.notes.outline()
        result = await retitle(system, "largest", "Biggest planet >> Saturn")
        card, cloze = result["warnings"]
        assert f"remnote_undo with entry {result['entry']}" in card
        assert "cannot show clozes" in cloze
        undone = await undo(system, result)
        assert (undone["retitled"], system.notes.outline()) == (1, before)
        assert named((await undo(system, result))["left"], "earlier undo") == ["largest"]
        await undo(system, undone)
        assert system.notes.notes["largest"].title == "Biggest planet >> Saturn"


@pytest.mark.parametrize("rem_id", ["revise", "rest"])
@pytest.mark.parametrize("title", ["_New_ {{words}}", "See [[id:planets]]"])
async def test_a_title_comes_back_with_its_formatting_and_links(autojump_clock, rem_id, title):
    async with system_on() as system:
        before = system.notes.to_json()
        await undo(system, await retitle(system, rem_id, title))
        assert system.notes.to_json() == before


async def test_a_link_to_a_note_that_is_gone_makes_no_stub(autojump_clock):
    async with system_on("0.16.0") as system:
        result = await retitle(system, "revise", "New")
        system.notes.remove("parallax")
        assert "is gone" in (await undo(system, result))["warnings"][0]
        assert system.notes.notes["revise"].title == "Revise Parallax"
        assert system.notes.titled("Parallax") == []


@pytest.mark.parametrize("since", ["Mine", "**New**"])
async def test_a_title_that_was_changed_since_is_left(autojump_clock, since):
    async with system_on() as system:
        result = await retitle(system, "inbox", "New")
        await retitle(system, "inbox", since)
        before = system.notes.to_json()
        assert named((await undo(system, result))["left"], "changed since") == ["inbox"]
        assert system.notes.to_json() == before


@pytest.mark.parametrize("action", ["update_note", "set_property"])
async def test_lost_replies_do_not_lose_the_old_text(autojump_clock, action):
    def write():
        if action == "update_note":
            return retitle(system, "moon", "New")
        return set_cell(system, "moon", "Year", "2009")

    async with system_on() as system:
        before = system.notes.to_json()
        with system.fault(t.ReplyLost(action=action)), pytest.raises(t.CallError):
            await write()
        result = await write()
        with system.fault(t.ReplyLost(action=action)):
            await error_of(system, "remnote_undo", entry=result["entry"])
        assert "left" not in await undo(system, result)
        assert system.notes.to_json() == before


@pytest.mark.parametrize(("rem_id", "text"), [("moon", "2009"), ("moon", ""), ("aurora", "2009")])
async def test_a_cell_comes_back_and_a_new_row_leaves_the_table(autojump_clock, rem_id, text):
    async with system_on() as system:
        before = system.notes.to_json()
        assert (await undo(system, await set_cell(system, rem_id, "Year", text)))["cells"] == 1
        assert system.notes.to_json() == before


async def test_a_chosen_option_comes_back_as_that_option(autojump_clock):
    async with system_on() as system:
        system.notes.add("Lang", "inbox")
        option = {"kind": "rem_reference", "remId": system.notes.add("Lang", "director").id}
        cell = {"remId": "moon", "tagRemId": "films", "propertyRemId": "director"}
        await system.call("remnote_set_property", **cell, value=option)
        before = system.notes.to_json()
        await undo(system, await set_cell(system, "moon", "Director", "Nobody"))
        assert system.notes.to_json() == before


async def test_cells_that_were_changed_since_are_left(autojump_clock):
    async with system_on() as system:
        year = await set_cell(system, "aurora", "Year", "2009")
        director = await set_cell(system, "aurora", "Director", "Jones")
        row = system.notes.notes["aurora"]
        row.values["director"] = ("Mine",)
        assert named((await undo(system, director))["left"], "changed since") == ["aurora"]
        await undo(system, year)
        assert (row.values, row.tags) == ({"director": ("Mine",)}, ["tag-todo", "films"])


async def test_a_table_that_cannot_be_read_does_not_block_the_write(autojump_clock):
    async with system_on() as system:
        system.fault(t.ReplyLost(action="read_table"))
        result = await set_cell(system, "moon", "Year", "2009")
        assert "cannot be undone" in result["warnings"][0]
        assert named((await undo(system, result))["left"], "not kept") == ["moon"]
        assert system.notes.notes["moon"].values["year"] == ("2009",)
