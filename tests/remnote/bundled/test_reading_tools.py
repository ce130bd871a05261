"""Each reading tool gives what it gives on the newest classic plugin."""

import pytest
import trio

from tests.remnote.bundled.reading import either_way, ids, system_with
from tests.remnote.jobs.trees import bushy
from tests.support.notes import error_of
from trio_bridge.remnote import change_detection, completions
from trio_bridge.server.completion import complete
from trio_bridge.testing import KnowledgeBase, ReplyLost

WHOLE = {"contentMode": "structured", "depth": 3, "ancestorDepth": 1}
CALLS = [
    ("read_note", {"remId": "Astronomy"}),
    ("read_note", {"remId": "astronomy", **WHOLE}),
    ("read_note", {"remId": "astronomy", "view": "compact", **WHOLE}),
    ("read_note", {"remId": "astronomy", "depth": 1, "childLimit": 2}),
    ("read_note", {"remId": "Astronomy > Parallax > unit", "ancestorDepth": 5}),
    ("read_note", {"remId": "rest", "ancestorDepth": 1, "contentMode": "none"}),
    ("read_note", {"remId": "moon"}),
    ("list_children", {"parentRemId": "astronomy", "view": "standard", "ancestorDepth": 2}),
    ("list_children", {"parentRemId": "Watched"}),
    ("search", {"query": "planet", "parentRemId": "planets"}),
    ("search", {"query": "pancakes", **WHOLE}),
    ("search", {"query": "pancakes", "includeContent": True}),
    ("search_by_tag", {"tagRemId": "#todo"}),
    ("search_by_tag", {"tagRemId": "tag-todo", "resultMode": "tagged", "ancestorDepth": 1}),
    ("search_by_tag", {"tagRemId": "study", "view": "compact"}),
    ("read_table", {"tableTitle": "films"}),
    ("read_table", {"tableRemId": "films", "offset": 1, "propertyFilter": ["year"]}),
    ("find", {"words": "an hour", "within": "kitchen"}),
    ("find", {"words": "parallax"}),
    ("find", {"tag": "todo"}),
    ("find", {"tag": "todo", "within": "trips"}),
]


@either_way
@pytest.mark.parametrize(("tool", "arguments"), CALLS)
async def test_the_result_is_the_classic_plugins(autojump_clock, version, tool, arguments):
    results = []
    for plugin in (version, "0.18.0"):
        async with system_with(version=plugin) as system:
            results.append(await system.call(f"remnote_{tool}", **arguments))
    assert results[0] == results[1]


async def test_status_names_the_plugin_and_reads_its_setting(autojump_clock):
    async with system_with() as system:
        status = await system.call("remnote_status")
        assert (status["plugin"], status["acceptWriteOperations"]) == ("bundled", True)
        assert not any("cloze" in lack or "needs plugin" in lack for lack in status["cannot"])
        system.plugin.remnote.settings["forbid-writes"] = True
        assert (await system.call("remnote_status"))["acceptWriteOperations"] is False
        with system.fault(ReplyLost()):
            assert "reload it" in (await system.call("remnote_status"))["problem"]


@pytest.mark.parametrize("gone", [[0], [2], [3], [0, 1, 2]])
async def test_a_cursor_neither_skips_nor_repeats_when_children_go(autojump_clock, gone):
    async with system_with(bushy(6)) as system:
        children = [note.id for note in system.notes.children("root")]
        first = await system.call("remnote_list_children", parentRemId="root", limit=3)
        for index in gone:
            system.notes.remove(children[index])
        cursor = first["nextCursor"]
        rest = await system.call("remnote_list_children", parentRemId="root", cursor=cursor)
        assert ids(rest["children"]) == [i for i in children[3:] if system.notes.find(i)]
        error = await error_of(system, "remnote_search", query="Note", cursor=cursor)
        assert "belongs to another listing" in error.message


async def test_a_search_pages_to_remnotes_limit_and_owns_up_to_it(autojump_clock):
    async with system_with(bushy(1001), "bundled") as system:
        pages = [await system.call("remnote_search", query="Note", limit=150, view="compact")]
        while cursor := pages[-1].get("nextCursor"):
            pages.append(
                await system.call("remnote_search", query="Note", limit=150, cursor=cursor)
            )
        found = [rem_id for page in pages for rem_id in ids(page["results"])]
        assert len(found) == len(set(found)) == 1000 and pages[-1]["truncated"]


async def test_content_that_no_result_could_hold_is_not_read(autojump_clock):
    async with system_with(bushy(50, 100, text="A rather long line " * 5)) as system:
        note = await system.call("remnote_read_note", remId="root", contentMode="structured")
        assert any("remnote_read_outline" in warning for warning in note["warnings"])
        assert system.plugin.remnote.calls["rem.isDocument"] < 600


async def test_a_top_level_note_is_found_by_name_before_search_shows_it(autojump_clock):
    async with system_with() as system:
        made = system.notes.add("QM")
        made.created_at = trio.current_time()
        assert (await system.call("remnote_read_note", remId="QM"))["remId"] == made.id


async def test_what_is_no_table_is_refused(autojump_clock):
    async with system_with() as system:
        for which in ({"tableTitle": "Inbox"}, {"tableRemId": "inbox"}):
            assert "not a table" in (await error_of(system, "remnote_read_table", **which)).message
        twin = system.notes.add("Films", "inbox")
        system.notes.add("Length", twin.id).property_type = "number"
        error = await error_of(system, "remnote_read_table", tableTitle="Films")
        assert "2 tables" in error.message and twin.id in error.message


async def test_names_are_completed(autojump_clock):
    async with system_with() as system:
        notes = system.owner.bridge.notes
        assert await complete(notes, completions.note_names, "Trips > Tr") == [
            "Trips > Tromsø in February"
        ]
        assert await complete(notes, completions.tag_names, "#favour") == ["favourite"]


@pytest.mark.parametrize(
    ("fingerprinter", "name", "edit"),
    [
        ("of_note", "astronomy", lambda notes: notes.tag("unit", "tag-todo")),
        ("of_note", "astronomy", lambda notes: notes.move("hottest", "planets", 0)),
        ("of_note", "astronomy", lambda notes: setattr(notes.find("unit"), "direction", "none")),
        ("of_tag", "todo", lambda notes: notes.untag("aurora", "tag-todo")),
        ("of_table", "Films", lambda notes: notes.find("moon").values.pop("year")),
    ],
)
async def test_an_edit_in_remnote_is_noticed_once(autojump_clock, fingerprinter, name, edit):
    async with system_with() as system:
        look = getattr(change_detection, fingerprinter)
        observer = change_detection.Observer(system.owner.bridge.notes, look, name)
        assert [await observer.has_changed() for _ in range(2)] == [False, False]
        edit(system.notes)
        assert [await observer.has_changed() for _ in range(2)] == [True, False]


async def test_a_write_is_not_finished_in_another_knowledge_base(autojump_clock):
    """A copy of a knowledge base has the same note ids, so only its own id tells."""
    async with system_with() as system:
        first, copy = system.notes, KnowledgeBase.sample()
        copy.id = "kb-copy"
        write = {"remId": "inbox", "appendContent": "Once"}
        with system.fault(ReplyLost(action="write")):
            await error_of(system, "remnote_update_note", **write)
        system.plugin.switch_knowledge_base(copy)
        await trio.sleep(10)
        error = await error_of(system, "remnote_update_note", **write)
        assert "another knowledge base" in error.message
        assert copy.outline() == KnowledgeBase.sample().outline()
        system.plugin.switch_knowledge_base(first)
        await trio.sleep(10)
        await system.call("remnote_update_note", **write)
        assert first.outline("inbox") == "- Return the borrowed telescope\n- Once\n"
