import pytest

from tests.testing.model.asking import Plugin, ids


def test_early_versions_read_a_bare_tree():
    assert Plugin("0.4").ask("read_note", remId="parallax") == {
        "remId": "parallax",
        "title": "Parallax",
        "content": "Parallax",
        "children": [{"remId": "unit", "text": "unit", "children": []}],
    }
    card = Plugin("0.5").ask("read_note", remId="largest")
    assert (card["detail"], card["cardDirection"]) == ("Jupiter", "forward")


@pytest.mark.parametrize(
    ("version", "title", "tags"),
    [
        ("0.4", "Revise ", None),
        ("0.12", "Revise Parallax", None),
        ("0.13", "Revise Parallax", ["todo"]),
        ("0.15", "Revise Parallax", [{"tagRemId": "tag-todo", "name": "todo"}]),
        ("0.16", "Revise [[Parallax]]", [{"tagRemId": "tag-todo", "name": "todo"}]),
    ],
)
def test_references_and_tags_show_as_each_version_has_them(version, title, tags):
    note = Plugin(version).ask("read_note", remId="revise")
    assert (note["title"], note.get("tags")) == (title, tags)
    assert ("inlineRefs" in note) == (version == "0.16")


def test_structured_reads_arrive_in_0_7():
    request = {"remId": "pancakes", "includeContent": "structured"}
    assert Plugin("0.6").refusal("read_note", **request).endswith("one of: none, markdown")
    assert ids(Plugin("0.7").ask("read_note", **request)["contentStructured"]) == ["batter", "rest"]


def test_content_hides_metadata_rows_and_trailing_blanks_but_a_listing_does_not():
    plugin = Plugin()
    plugin.notes.add("", "inbox", index=0)
    plugin.notes.add("Size", "inbox").metadata_row = True
    plugin.notes.add(" ", "inbox")
    content = plugin.ask("read_note", remId="inbox")["content"]
    assert content == "- \n- Return the borrowed telescope\n"
    assert len(plugin.ask("list_children", parentRemId="inbox")["children"]) == 4


def test_only_the_cut_by_length_is_reported_and_an_emoji_counts_twice():
    plugin = Plugin()
    for _ in range(2500):
        plugin.notes.add("🥐", "aurora")

    def counts(**options):
        note = plugin.ask("read_note", remId="aurora", **options)
        return tuple(note["contentProperties"].values())

    assert counts() == (100, 100, False)
    assert counts(maxContentLength=20) == (4, 2000, True)


def test_ancestors_say_when_there_are_more():
    near, whole = (Plugin().ask("read_note", remId="unit", ancestorDepth=n) for n in (1, 2))
    assert (ids(near["ancestors"]), near["ancestorsTruncated"]) == (["parallax"], True)
    assert ids(whole["ancestors"]) == ["parallax", "astronomy"]
    assert "ancestorsTruncated" not in whole


def test_children_page_by_position():
    plugin = Plugin()
    first = plugin.ask("list_children", parentRemId="astronomy", limit=2)
    last = plugin.ask("list_children", parentRemId="astronomy", cursor=first["nextCursor"])
    assert ids(first["children"] + last["children"]) == ["planets", "parallax", "revise"]
    assert (first["hasMore"], last["hasMore"]) == (True, False)
    error = plugin.refusal("list_children", parentRemId="inbox", cursor=first["nextCursor"])
    assert "does not match" in error


def test_tables_are_found_by_title_then_filtered_and_paged():
    plugin = Plugin("0.11")
    table = plugin.ask("read_table", tableTitle=" FILMS", offset=1, propertyFilter=["YEAR"])
    assert [row["values"] for row in table["rows"]] == [{"year": "1902"}]
    assert table["totalRows"] == 2
    assert "exactly one" in plugin.refusal("read_table")
    for member in ("tableRemId", "tableTitle"):
        assert "not a table" in plugin.refusal("read_table", **{member: "inbox"})
        assert "not found" in plugin.refusal("read_table", **{member: "nowhere"})
    plugin.notes.retitle("kitchen", "Films")
    plugin.notes.notes["pancakes"].property_type = "text"
    assert "Multiple" in plugin.refusal("read_table", tableTitle="Films")


@pytest.mark.parametrize("version", ["0.5", "head"])
def test_a_chain_deeper_than_pythons_stack_can_be_read_and_removed(version):
    plugin, last = Plugin(version), "aurora"
    for _ in range(3000):
        last = plugin.notes.add("deeper", last).id
    note = plugin.ask("read_note", remId="aurora", depth=5000, contentMode="structured")
    while below := note.get("children") or note.get("contentStructured"):
        (note,) = below
    assert note["remId"] == last
    plugin.notes.remove("aurora")
    assert plugin.notes.titled("deeper") == []


def test_a_read_pays_for_every_child_and_a_listing_for_its_page():
    def calls(width):
        plugin = Plugin()
        for _ in range(width):
            plugin.notes.add("Card", "aurora")
        read = plugin.start("read_note", remId="aurora", depth=1, childLimit=10)
        return sum(read), sum(plugin.start("list_children", parentRemId="aurora", limit=10))

    (read, listed), (wider_read, wider_listed) = calls(10), calls(110)
    assert (wider_read - read, wider_listed - listed) == (4 * 100, 0)
