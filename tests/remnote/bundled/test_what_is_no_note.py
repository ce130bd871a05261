"""Hidden rows, portals, markers and the trash stay out of every read."""

import pytest

from tests.remnote.bundled.reading import either_way, exported, ids, outline, system_with
from tests.remnote.jobs.trees import chain
from tests.support.notes import error_of
from trio_bridge.remnote.bundled.markers import TRASH_TITLE, marker
from trio_bridge.testing import KnowledgeBase

MARKER = marker("0" * 16, 1)


def cluttered():
    notes = KnowledgeBase.sample()
    notes.find("planets").aliases.append("Wanderers")
    notes.find("planets").font_size = "H2"
    notes.find("planets").values["year"] = ("1781",)
    notes.add("planet portal", "planets", id="portal").type = "portal"
    notes.add("planet in a portal", "portal", id="inside")
    notes.add(MARKER, "planets", id="marker", tags=["tag-todo"])
    notes.add("Status", "planets", id="row").metadata_row = True
    notes.add(TRASH_TITLE, id="trash", document=True)
    notes.add("Planets", "trash", id="old")
    notes.add("Old planet", "old", id="older", tags=["tag-todo", "films"])
    return notes


@either_way
async def test_none_is_read_as_a_child(autojump_clock, version):
    lines = "- Largest planet >> Jupiter\n- Hottest planet >> Venus\n"
    async with system_with(cluttered(), version) as system:
        assert (
            await outline(system, "planets") == await outline(system, "planets", depth=1) == lines
        )
        assert (await exported(system, "planets"))["markdown"] == lines
        note = await system.call("remnote_read_note", remId="planets", childLimit=2)
        assert (note["content"], note["aliases"]) == (lines, ["Wanderers"])
        assert "warnings" not in note and "tags" not in note
        listed = await system.call("remnote_list_children", parentRemId="planets")
        assert (ids(listed["children"]), listed["totalChildren"]) == (["largest", "hottest"], 2)


@either_way
async def test_none_is_found_or_counted(autojump_clock, version):
    async with system_with(cluttered(), version) as system:
        for tool, arguments, expected in [
            ("search", {"query": "planet"}, {"planets", "largest", "hottest"}),
            ("search", {"query": f"{MARKER} {TRASH_TITLE} Status"}, set()),
            ("find", {"words": "planet"}, {"planets", "largest", "hottest"}),
            ("find", {"words": "year", "within": "astronomy"}, set()),
            ("find", {"tag": "todo"}, {"revise", "telescope", "aurora"}),
            ("search_by_tag", {"tagRemId": "todo"}, {"astronomy", "inbox", "trips"}),
        ]:
            found = await system.call(f"remnote_{tool}", **arguments)
            assert set(ids(found["results"])) == expected
        assert (await system.call("remnote_read_table", tableTitle="Films"))["totalRows"] == 2
        assert (await system.call("remnote_read_note", remId="Planets"))["remId"] == "planets"


@pytest.mark.parametrize(
    "rem_id", ["portal", "inside", "marker", "row", "planets~cell~year", "planets~aliases~0", "old"]
)
async def test_none_is_a_note_even_by_its_id(autojump_clock, rem_id):
    async with system_with(cluttered()) as system:
        error = await error_of(system, "remnote_read_note", remId=rem_id)
        assert "Note not found" in error.message
        assert (TRASH_TITLE in error.message) == (rem_id == "old")


async def test_a_note_deep_in_a_portal_does_not_break_a_find(autojump_clock):
    async with system_with(cluttered()) as system:
        system.notes.add("Comet", "inside", id="comet")
        assert ids((await system.call("remnote_find", words="comet"))["results"]) == ["comet"]


async def test_a_note_that_only_refers_to_another_is_a_note(autojump_clock):
    notes = [{"id": "a", "text": "A"}, {"id": "b", "parent": "a", "text": [{"ref": "a"}]}]
    async with system_with(KnowledgeBase.from_json({"notes": notes})) as system:
        assert await outline(system, "a") == "- [[A]]\n"


async def test_depth_neither_hides_the_trash_nor_costs_a_request_a_level(autojump_clock):
    notes = chain(200)
    deepest = notes.titled("Note 199.0.0")[0].id
    notes.add(TRASH_TITLE, id="trash")
    async with system_with(notes) as system:
        await system.call("remnote_read_note", remId=deepest, contentMode="none")
        assert len(system.plugin.requests) < 40
        notes.move("root", "trash")
        assert "not found" in (await error_of(system, "remnote_read_note", remId=deepest)).message
