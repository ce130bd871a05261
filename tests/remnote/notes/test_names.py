import pytest
import trio

from tests.support.notes import both_searches, error_of, every_dialect, system_on, writes_sent
from trio_bridge.testing import SimulatedPlugin, open_system


async def create_under(system, parent):
    return await system.call("remnote_create_note", title="Child", parentId=parent)


@every_dialect
@both_searches
@pytest.mark.parametrize("given", ["Tromsø in February", "Trips > Tromsø in February"])
async def test_a_title_or_path_is_resolved_and_echoed(autojump_clock, version, search, given):
    async with system_on(version, search) as system:
        made = await create_under(system, given)
        assert system.notes.notes[made["remId"]].parent == "tromso"
        path = given if version == "original" else "Trips > Tromsø in February"
        assert made["resolved"] == [{"given": given, "remId": "tromso", "path": path}]


@every_dialect
@both_searches
async def test_several_matches_are_listed_and_a_path_picks_one(autojump_clock, version, search):
    async with system_on(version, search) as system:
        other = system.notes.add("Planets", "kitchen")
        await trio.sleep(5)
        error = await error_of(system, "remnote_create_note", title="Child", parentId="Planets")
        assert "(id planets)" in error.message
        assert f"(id {other.id})" in error.message
        assert version == "original" or "Kitchen > Planets" in error.message
        assert writes_sent(system) == []
        assert (await create_under(system, "Kitchen > Planets"))["resolved"][0]["remId"] == other.id


@both_searches
@pytest.mark.parametrize("given", ["tromsø in february", "Trips > Tromsø"])
async def test_a_near_miss_is_offered_but_not_used(autojump_clock, search, given):
    async with system_on(search=search) as system:
        error = await error_of(system, "remnote_create_note", title="Child", parentId=given)
        assert "Trips > Tromsø in February (id tromso)" in error.message
        assert writes_sent(system) == []


async def test_an_id_beats_a_title(autojump_clock):
    async with system_on() as system:
        system.notes.add("trips")
        made = await create_under(system, "trips")
        assert system.notes.notes[made["remId"]].parent == "trips"


@both_searches
@pytest.mark.parametrize(
    ("stored", "given"), [("pH > seven", "pH > seven"), ("Cafe\u0301 notes", "Caf\u00e9 notes")]
)
async def test_awkward_titles_are_found(autojump_clock, search, stored, given):
    async with system_on(search=search) as system:
        note = system.notes.add(stored)
        await trio.sleep(5)
        assert (await system.call("remnote_read_note", remId=given))["remId"] == note.id


@pytest.mark.parametrize("version", ["0.15.0", "0.17.0"])
@both_searches
async def test_a_search_that_was_cut_short_says_so(autojump_clock, version, search):
    async with open_system(SimulatedPlugin(version, search=search, note_cost=0.002)) as system:
        for number in range(2500):
            system.notes.add(f"Cardiology {number}", "kitchen")
        wanted = system.notes.add("Basic Cardiology", document=True)
        await trio.sleep(5)
        read = await system.call("remnote_read_note", remId="Basic Cardiology")
        assert read["remId"] == wanted.id
        assert "cut short" in read["warnings"][0]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("update_note", {"remId": "Inbox", "title": "Tray"}),
        ("replace_children", {"parentRemId": "Inbox", "content": ""}),
    ],
)
async def test_retitling_and_replacing_take_ids_only(autojump_clock, tool, arguments):
    async with system_on() as system:
        error = await error_of(system, f"remnote_{tool}", **arguments)
        assert "ids only" in error.message
        assert writes_sent(system) == []
