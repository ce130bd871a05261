import pytest

from tests.support.notes import error_of, every_dialect, system_on
from trio_bridge import testing as t
from trio_bridge.calls import MAX_RESULT_BYTES
from trio_bridge.results import size_of

KITCHEN = "- Pancakes\n  - Whisk flour, eggs and milk\n"
both_modes = pytest.mark.parametrize("mode", ["markdown", "structured"])


def warnings_of(result):
    return " ".join(result.get("warnings", ()))


def add_children(system, parent, count, text="item {}"):
    return [system.notes.add(text.format(number), parent).id for number in range(count)]


@every_dialect
async def test_a_read_has_one_shape(autojump_clock, version):
    async with system_on(version) as system:
        read = await system.call("remnote_read_note", remId="kitchen")
        tree = await system.call("remnote_read_note", remId="kitchen", contentMode="structured")
        alone = await system.call("remnote_read_note", remId="kitchen", contentMode="none")
    assert read["content"].startswith(KITCHEN)
    assert read["contentProperties"] == {
        "childrenRendered": 3,
        "childrenTotal": 3,
        "contentTruncated": False,
    }
    assert "not shown" not in warnings_of(read)
    (pancakes,) = tree["contentStructured"]
    assert [child["remId"] for child in pancakes["children"]] == ["batter", "rest"]
    assert pancakes["headline"] == "Pancakes"
    assert set(alone) == {"remId", "title", "headline", "remType"}


@pytest.mark.parametrize("version", ["0.5.0", "0.8.0", "0.17.0"])
async def test_a_card_shows_its_back_in_the_headline(autojump_clock, version):
    async with system_on(version) as system:
        read = await system.call("remnote_read_note", remId="unit")
        assert read["headline"] == "unit ;; Arcsecond"


async def test_tags_have_one_shape(autojump_clock):
    async with system_on("0.14.0") as system:
        read = await system.call("remnote_read_note", remId="astronomy")
        assert read["tags"] == [{"name": "study"}]


@every_dialect
@both_modes
@pytest.mark.parametrize(("depth", "cut"), [(1, True), (2, False)])
async def test_a_cut_by_depth_is_reported(autojump_clock, version, mode, depth, cut):
    async with system_on(version) as system:
        read = await system.call("remnote_read_note", remId="trips", depth=depth, contentMode=mode)
        assert ("aurora" not in str(read)) is cut
        assert ("have children that are not shown" in warnings_of(read)) is cut


async def test_a_cut_by_depth_that_cannot_be_checked_is_reported_as_possible(autojump_clock):
    async with system_on() as system:
        system.fault(t.ErrorReply(action="read_note", nth=2))
        read = await system.call("remnote_read_note", remId="trips", depth=2)
        assert "may have children" in warnings_of(read)


@every_dialect
@both_modes
@pytest.mark.parametrize("count", [100, 101, 160])
async def test_a_cut_by_child_limit_is_reported(autojump_clock, version, mode, count):
    async with system_on(version) as system:
        for child in add_children(system, "aurora", count):
            system.notes.add("detail", child)
        read = await system.call("remnote_read_note", remId="trips", contentMode=mode)
        assert "item 99" in str(read)
        assert "item 100" not in str(read)
        assert str(read).count("detail") == (100 if mode == "markdown" else 200)
        assert ("more than 100 children" in warnings_of(read)) is (count > 100)


@pytest.mark.parametrize("version", ["original", "0.6.0", "0.8.0", "0.17.0"])
async def test_bullets_within_a_notes_text_are_not_children(autojump_clock, version):
    async with system_on(version) as system:
        system.notes.add("Shopping:\n- milk\n  - oat", "aurora")
        read = await system.call("remnote_read_note", remId="aurora", childLimit=1)
        found = await system.call("remnote_search", query="aurora", includeContent=True)
    for item in (read, found["results"][0]):
        assert item["content"] == "- Shopping:⏎- milk⏎  - oat\n"
        assert item["contentProperties"]["childrenTotal"] == 1
    assert "not shown" not in warnings_of(read)


@every_dialect
async def test_a_cut_by_length_is_reported(autojump_clock, version):
    async with system_on(version) as system:
        add_children(system, "aurora", 50)
        read = await system.call("remnote_read_note", remId="aurora", maxContentLength=100)
        assert 80 < len(read["content"]) <= 100
        assert read["contentProperties"]["contentTruncated"]
        assert "maxContentLength" in warnings_of(read)


@every_dialect
@both_modes
async def test_a_long_read_is_cut_at_a_notes_edge(autojump_clock, version, mode):
    async with system_on(version) as system:
        add_children(system, "aurora", 100, "漢" * 300 + "{}.")
        read = await system.call("remnote_read_note", remId="aurora", contentMode=mode)
        assert 40_000 < size_of(read) <= MAX_RESULT_BYTES
        assert "remnote_read_outline" in warnings_of(read)
        last = read["content"] if mode == "markdown" else read["contentStructured"][-1]["title"]
        assert last.rstrip().endswith(".")


async def test_a_note_of_ten_megabytes_is_cut_short(autojump_clock):
    async with system_on() as system:
        system.notes.retitle("aurora", "huge " * 2_000_000)
        for tool, arguments in [("read_note", {"remId": "aurora"}), ("search", {"query": "huge"})]:
            result = await system.call(f"remnote_{tool}", **arguments)
            assert size_of(result) <= MAX_RESULT_BYTES
            assert "cut short" in warnings_of(result)


@pytest.mark.parametrize("version", ["0.8.0", "0.15.0", "0.17.0"])
async def test_view_and_ancestors_are_the_same_where_parents_show(autojump_clock, version):
    async with system_on(version) as system:
        read = await system.call(
            "remnote_read_note", remId="unit", view="compact", ancestorDepth=1, contentMode="none"
        )
    assert read["ancestors"] == [{"remId": "parallax", "title": "Parallax", "remType": "concept"}]
    assert read["ancestorsTruncated"] is True
    assert "cardDirection" not in read


@every_dialect
async def test_search_content_is_on_or_off_as_asked(autojump_clock, version):
    async with system_on(version) as system:
        add_children(system, "kitchen", 7)
        (bare,) = (await system.call("remnote_search", query="Kitchen"))["results"]
        found = await system.call("remnote_search", query="Kitchen", includeContent=True)
        leaf = await system.call("remnote_search", query="aurora", includeContent=True)
    assert "content" not in bare
    assert found["results"][0]["content"].endswith("- item 6\n")
    assert "content" not in leaf["results"][0]


@every_dialect
@pytest.mark.parametrize(("count", "more"), [(50, False), (51, True)])
async def test_search_says_whether_there_is_more(autojump_clock, version, count, more):
    async with system_on(version) as system:
        add_children(system, "inbox", count)
        found = await system.call("remnote_search", query="item")
        assert (len(found["results"]), found["hasMore"]) == (50, more)


@pytest.mark.parametrize(
    ("tool", "arguments", "member"),
    [
        ("search", {"query": "item"}, "results"),
        ("search_by_tag", {"tagRemId": "tag-favourite", "resultMode": "tagged"}, "results"),
        ("list_children", {"parentRemId": "pancakes"}, "children"),
    ],
)
async def test_shortened_pages_skip_no_note(autojump_clock, tool, arguments, member):
    async with system_on() as system:
        ids = add_children(system, "pancakes", 120, "item {} " + "漢" * 200)
        for rem_id in ids:
            system.notes.tag(rem_id, "tag-favourite")
        seen, cursor = [], None
        while not seen or cursor:
            page = await system.call(f"remnote_{tool}", **arguments, limit=150, cursor=cursor)
            assert size_of(page) <= MAX_RESULT_BYTES
            seen += [item["remId"] for item in page[member]]
            cursor = page.get("nextCursor")
        assert [rem_id for rem_id in seen if rem_id in ids] == ids


async def test_a_long_search_without_cursors_says_what_is_left(autojump_clock):
    async with system_on("0.14.0") as system:
        add_children(system, "inbox", 50, "item {} " + "漢" * 300)
        found = await system.call("remnote_search", query="item")
        assert size_of(found) <= MAX_RESULT_BYTES
        assert f"{50 - len(found['results'])} more hits" in warnings_of(found)


async def test_a_context_with_very_many_matches_fits(autojump_clock):
    async with system_on() as system:
        for rem_id in add_children(system, "kitchen", 600):
            system.notes.tag(rem_id, "tag-favourite")
        found = await system.call("remnote_search_by_tag", tagRemId="tag-favourite")
        assert size_of(found) <= MAX_RESULT_BYTES
        assert "tagged" in warnings_of(found)


@pytest.mark.parametrize("version", ["0.6.0", "0.14.0", "0.17.0"])
@pytest.mark.parametrize("tag", ["tag-todo", "todo"])
async def test_search_by_tag(autojump_clock, version, tag):
    async with system_on(version) as system:
        system.fault(t.ReplyLate(8, action="search_by_tag"))
        found = await system.call("remnote_search_by_tag", tagRemId=tag, timeoutMs=9000)
        assert {hit["remId"] for hit in found["results"]} == {"astronomy", "inbox", "trips"}


async def test_search_within_a_note(autojump_clock):
    async with system_on() as system:
        system.notes.add("Planets of the kitchen", "kitchen")
        found = await system.call("remnote_search", query="Planets", parentRemId="Astronomy")
        assert [hit["remId"] for hit in found["results"]] == ["planets"]


async def test_tables(autojump_clock):
    async with system_on("0.11.0") as system:
        by_title = await system.call(
            "remnote_read_table", tableTitle="films", offset=1, propertyFilter=["Year", "Score"]
        )
        system.notes.move("films", "kitchen")
        by_path = await system.call("remnote_read_table", tableTitle="Kitchen > Films")
    assert [row["values"] for row in by_title["rows"]] == [{"year": "1902"}]
    assert "Score" in warnings_of(by_title)
    assert by_path["totalRows"] == 2


@pytest.mark.parametrize("length", [300, 20_000])
async def test_a_long_table_says_where_to_go_on(autojump_clock, length):
    async with system_on() as system:
        for rem_id in add_children(system, "watched", 100, "漢" * length + "{}"):
            system.notes.tag(rem_id, "films")
        table = await system.call("remnote_read_table", tableRemId="films", offset=2, limit=150)
        assert size_of(table) <= MAX_RESULT_BYTES
        assert f"offset {2 + len(table['rows'])}" in warnings_of(table)


@pytest.mark.parametrize(
    ("version", "tool", "arguments", "needed"),
    [
        ("0.6.0", "read_note", {"remId": "inbox", "contentMode": "structured"}, "0.7"),
        ("0.5.0", "read_note", {"remId": "inbox", "ancestorDepth": 1}, "0.6"),
        ("0.15.0", "search", {"query": "x", "cursor": "abc"}, "0.16"),
        ("0.16.0", "search", {"query": "x", "parentRemId": "inbox"}, "0.17"),
        ("0.5.0", "search_by_tag", {"tagRemId": "tag-todo"}, "0.6"),
        ("0.15.0", "search_by_tag", {"tagRemId": "tag-todo", "resultMode": "tagged"}, "0.16"),
        ("0.15.0", "list_children", {"parentRemId": "inbox"}, "0.16"),
        ("0.10.0", "read_table", {"tableRemId": "films"}, "0.11"),
    ],
)
async def test_what_a_plugin_would_ignore_is_refused(
    autojump_clock, version, tool, arguments, needed
):
    async with system_on(version) as system:
        error = await error_of(system, f"remnote_{tool}", **arguments)
        assert f"needs plugin {needed}" in error.message


async def test_an_unanswered_read_is_safe_to_retry(autojump_clock):
    async with system_on() as system:
        system.fault(t.ReplyLost())
        error = await error_of(system, "remnote_search", query="x")
        assert error.failure == "unknown"
        assert "a retry is safe" in error.message
