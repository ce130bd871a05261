"""Parents with very many children, in a RemNote that takes time over each call."""

import pytest
import trio

from tests.remnote.jobs import trees
from tests.support.notes import error_of, titles_under
from trio_bridge.calls import no_progress
from trio_bridge.remnote.change_detection import Observer, of_note
from trio_bridge.remnote.jobs.export import export
from trio_bridge.testing import CallError, ErrorReply, ReplyLost, SimulatedPlugin, open_system

# The second takes as long to read as 5,000 cards at 3 ms do, for less of the tests' time.
decks = pytest.mark.parametrize(
    ("version", "size", "cost"),
    [("0.17.0", 800, 0.001), ("0.17.0", 1500, 0.01), ("0.14.0", 800, 0.001)],
)


def deck(size, cost, version="0.17.0"):
    notes = trees.empty()
    for number in range(size):
        notes.add(f"Q{number}", "root", back=f"A{number}", id=f"q{number}")
    return open_system(SimulatedPlugin(version, notes, call_cost=cost))


def said(result):
    return " ".join(result.get("warnings", ()))


async def exported(system):
    return await system.owner.bridge.notes.read(lambda s: export(s, "root"), no_progress)


@decks
async def test_a_read_gives_the_first_children(autojump_clock, version, size, cost):
    async with deck(size * 2, cost, version) as system:
        read = await system.call("remnote_read_note", remId="root")
    assert read["content"] == "".join(f"- Q{n} >> A{n}\n" for n in range(100))
    assert "more than 100 children" in said(read)


@decks
async def test_an_outline_and_an_export_give_every_note(autojump_clock, version, size, cost):
    async with deck(size, cost, version) as system:
        system.notes.add("Under a card", "q700")
        lines = (await system.call("remnote_read_outline", remId="root")).splitlines()
        while lines[-1].startswith("cursor: "):
            page = await system.call("remnote_read_outline", cursor=lines.pop().split()[1])
            lines += page.splitlines()
        shown = [line.rpartition(" [")[0] for line in lines if line.lstrip().startswith("- ")]
        assert shown == system.notes.outline("root").splitlines()
        assert (await exported(system))["markdown"] == system.notes.outline("root")


@decks
async def test_a_find_goes_on_until_it_has_seen_all(autojump_clock, version, size, cost):
    async with deck(size, cost, version) as system:
        for rem_id in ("q0", f"q{size - 1}"):
            system.notes.add("needle", rem_id)
        for _ in range(4):
            found = await system.call("remnote_find", words="needle", within="root")
            if found["exhaustive"]:
                break
            assert "Repeat this exact call" in said(found)
    assert [match["path"] for match in found["results"]] == ["Course > Q0", f"Course > Q{size - 1}"]


async def import_in_time(system, content):
    for _ in range(4):
        try:
            return await system.call("remnote_import", parent="root", content=content)
        except CallError as error:
            if "Repeat this exact call" not in error.message:
                raise
    pytest.fail("The import got no further.")


@decks
async def test_an_import_adds_only_what_is_new(autojump_clock, version, size, cost):
    async with deck(size, cost, version) as system:
        content = system.notes.outline("root") + "- New >> card\n"
        result = await import_in_time(system, content)
        assert (result["added"], result["alreadyThere"]) == (1, size)
        assert system.notes.outline("root") == content


async def test_a_paused_import_sees_a_line_that_came_meanwhile(autojump_clock):
    async with deck(1000, 0.01) as system:
        await error_of(system, "remnote_import", parent="root", content="New")
        system.notes.add("New", "root", index=0)
        assert (await import_in_time(system, "New"))["added"] == 0


@pytest.mark.parametrize("version", ["0.8.0", "0.14.0", "0.17.0"])
@pytest.mark.parametrize("size", [300, 1500])
async def test_every_tool_adds_lines(autojump_clock, version, size):
    async with deck(size, 0.01, version) as system:
        await system.call("remnote_create_note", parentId="root", title="a", content="under")
        await system.call("remnote_update_note", remId="root", appendContent="b")
        await system.call(
            "remnote_insert_children", parentRemId="root", content="c", position="last"
        )
        assert titles_under(system, "root")[size:] == ["a", "b", "c"]


@pytest.mark.parametrize("action", ["list_children", "read_note"])
@pytest.mark.parametrize("fault", [ErrorReply, ReplyLost])
async def test_a_look_that_fails_does_not_stop_a_write(autojump_clock, fault, action):
    async with deck(1, 0) as system:
        system.fault(fault(action=action, nth=1))
        await system.call("remnote_update_note", remId="root", appendContent="new")
        assert titles_under(system, "root") == ["Q0", "new"]


async def test_a_lost_reply_under_a_wide_parent_is_settled(autojump_clock):
    async with deck(400, 0.001) as system:
        append = {"remId": "root", "appendContent": "new"}
        with system.fault(ReplyLost(action="insert_children")):
            await error_of(system, "remnote_update_note", **append)
        assert (await system.call("remnote_update_note", **append))["replayed"]
        assert titles_under(system, "root")[400:] == ["new"]


async def test_notes_are_filed_under_it_and_found_by_path(autojump_clock):
    async with deck(1500, 0.01) as system:
        changes = [{"remIds": [system.notes.add("Filed").id], "moveTo": "root"}]
        await system.call("remnote_organize", changes=changes, dryRun=False)
        assert titles_under(system, "root")[1500:] == ["Filed"]
    async with deck(1500, 0.001) as system:
        assert (await system.call("remnote_read_note", remId="Course > Q1400"))["remId"] == "q1400"


async def test_a_subscriber_hears_of_a_write_though_a_poll_cannot_finish(autojump_clock):
    async with deck(1000, 0.01) as system:
        observer = Observer(system.owner.bridge.notes, of_note, "root")
        assert not await observer.has_changed()
        observer.hear_of(["q999"])
        assert await observer.has_changed()


async def test_a_search_does_without_content_that_takes_too_long(autojump_clock):
    async with deck(1500, 0.001) as system:
        found = await system.call("remnote_search", query="Course", includeContent=True)
    assert [hit["remId"] for hit in found["results"]] == ["root"]
    assert "remnote_read_outline" in said(found)


@pytest.mark.parametrize(("cost", "paged"), [(0.001, False), (0.01, True)])
async def test_a_metadata_row_is_hidden_or_owned_up_to(autojump_clock, cost, paged):
    async with deck(300, cost) as system:
        system.notes.add("Aliases", "root").metadata_row = True
        result = await exported(system)
    assert ("Aliases" in result["markdown"], "page by page" in said(result)) == (paged, paged)


async def test_deleting_a_child_between_pages_hides_no_other(autojump_clock):
    async with deck(300, 0.01) as system, trio.open_nursery() as nursery:

        async def delete():
            await trio.sleep(3)
            system.notes.remove("q0")

        nursery.start_soon(delete)
        assert (await exported(system))["markdown"] == "- Q0 >> A0\n" + system.notes.outline("root")


async def test_a_plugin_that_cannot_page_says_so_and_still_exports(autojump_clock):
    async with deck(1000, 0.01, "0.15.0") as system:
        error = await error_of(system, "remnote_read_outline", remId="root")
        assert "needs plugin 0.16" in error.message
        assert "needs plugin 0.16" in said(await system.call("remnote_read_note", remId="root"))
        assert (await exported(system))["markdown"] == system.notes.outline("root")


@pytest.mark.parametrize("version", ["0.14.0", "0.17.0"])
async def test_a_read_of_a_whole_course_gives_what_fits(autojump_clock, version):
    notes = trees.bushy(8, 4, 12, 2, text="A line about as long as most are in a course")
    async with open_system(SimulatedPlugin(version, notes, call_cost=0.001)) as system:
        read = await system.call("remnote_read_note", remId="root")
    assert len(read["content"]) > 40_000
    assert notes.outline("root").startswith(read["content"])
    assert read["contentProperties"]["contentTruncated"]
    assert "remnote_read_outline" in said(read)
