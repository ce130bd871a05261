import datetime

import pytest

from tests.testing.model.asking import Plugin


@pytest.mark.parametrize(
    ("version", "outline", "tags"),
    [
        ("0.7", "- - Io >> Moon\n-   Hot\n", ["study", "new", "MCP"]),
        ("0.8", "- - Io >> Moon\n-   Hot\n", ["study", "new"]),
        ("0.9", "- Io >> Moon\n  - Hot\n", ["study", "new"]),
        ("0.15", "- Io >> Moon\n  - Hot\n", ["todo"]),
        ("0.16", "- Io >> Moon\n  - Hot\n", ["todo"]),
    ],
)
def test_each_version_takes_its_own_members_and_ignores_the_rest(version, outline, tags):
    plugin = Plugin(version)
    plugin.ask(
        "create_note",
        title="Moons",
        content="- Io >> Moon\n\n  Hot",
        parentId="inbox",
        tags=["study", "new"],
        tagRemIds=["tag-todo", "unknown"],
        asDocument=True,
    )
    (note,) = plugin.notes.titled("Moons")
    assert (plugin.notes.outline(note.id), plugin.notes.tag_names(note.id)) == (outline, tags)
    assert (note.parent, note.document) == ("inbox", version == "0.16")


@pytest.mark.parametrize(
    ("version", "parent"), [("0.5", "inbox"), ("0.14", "inbox"), ("0.15", None)]
)
def test_an_empty_parent_id_and_the_default_parent(version, parent):
    plugin = Plugin(version)
    plugin.settings.default_parent_id = "inbox"
    plugin.ask("create_note", title="Filed", parentId="")
    assert plugin.notes.titled("Filed")[0].parent == parent


def test_content_without_a_title_tags_its_top_lines_and_is_lost_without_a_parent():
    plugin, request = Plugin(), {"content": "a\n  b\nc", "tagRemIds": ["tag-todo"]}
    lost = plugin.ask("create_note", **request)["remIds"]
    assert [plugin.notes.find(note_id) for note_id in lost] == [None] * 3
    kept = plugin.ask("create_note", **request, parentId="inbox")["remIds"]
    assert [plugin.notes.tag_names(note_id) for note_id in kept] == [["todo"], [], ["todo"]]


@pytest.mark.parametrize(
    ("version", "title", "outline", "tags"),
    [
        (
            "0.7",
            "Pancakes",
            "- Whisk flour, eggs and milk\n- Rest the batter for an hour\n",
            "todo",
        ),
        ("0.8", "Pancakes", "- Fry\n", "todo"),
        ("0.9", "", "- Fry\n", "todo"),
        ("0.15", "", "- Whisk flour, eggs and milk\n- Rest the batter for an hour\n", "favourite"),
    ],
)
def test_what_an_update_changes(version, title, outline, tags):
    plugin = Plugin(version)
    plugin.settings.accept_replace_operation = True
    changes = {"replaceContent": "Fry", "addTags": ["todo"], "removeTags": ["favourite", "none"]}
    plugin.ask("update_note", remId="pancakes", title="", **changes)
    assert plugin.notes.notes["pancakes"].title == title
    assert plugin.notes.outline("pancakes") == outline
    assert plugin.notes.tag_names("pancakes") == [tags]


@pytest.mark.parametrize(
    ("version", "content", "outline"),
    [
        ("0.4", "a\nb", "- [Claude] [12:05:00 PM] a\nb\n"),
        ("0.9", "- a\n- b", "- [12:05:00 PM] - a\n- b\n"),
        ("head", "a\n  b\nc", "- [12:05:00 PM] \n  - a\n    - b\n  - c\n"),
    ],
)
def test_journal_entries_go_under_the_day_with_a_stamp(version, content, outline):
    plugin = Plugin(version)
    plugin.notes.clock = datetime.datetime(2027, 3, 22, 12, 5)
    plugin.ask("append_journal", content=content)
    assert plugin.notes.outline("day20270322") == outline
    assert plugin.notes.notes["day20270322"].title == "March 22nd, 2027"


@pytest.mark.parametrize(
    ("where", "order"),
    [
        ({"position": "first"}, "ab12"),
        ({"position": "last"}, "12ab"),
        ({"position": "before", "siblingRemId": "2"}, "1ab2"),
        ({"position": "after", "siblingRemId": "2"}, "12ab"),
    ],
)
def test_inserted_lines_keep_their_order(where, order):
    plugin = Plugin()
    for name in "12":
        plugin.notes.add(name, "aurora", id=name)
    plugin.ask("insert_children", parentRemId="aurora", content="a\nb", **where)
    assert "".join(note.title for note in plugin.notes.children("aurora")) == order


def test_moves_and_document_status_are_dry_runs_unless_exactly_false():
    plugin = Plugin()
    before = plugin.notes.to_json()
    move = {"newParentRemId": "astronomy", "position": "after", "siblingRemId": "parallax"}
    for dry_run in (0, False):
        assert plugin.notes.to_json() == before
        plugin.ask("move_note", remId="planets", dryRun=dry_run, **move)
        plugin.ask("set_document_status", remId="parallax", isDocument=True, dryRun=dry_run)
    assert [n.id for n in plugin.notes.children("astronomy")] == ["parallax", "planets", "revise"]
    assert plugin.ask("read_note", remId="parallax")["remType"] == "document"


def test_setting_a_property_makes_the_note_a_row():
    plugin = Plugin()
    for value, shown in [
        ({"kind": "text", "text": "**1999**"}, "**1999**"),
        ({"kind": "rem_reference", "remId": "trips"}, "[[Trips]]"),
        ({"kind": "clear"}, ""),
    ]:
        plugin.ask(
            "set_property", remId="unit", tagRemId="films", propertyRemId="year", value=value
        )
        row = plugin.ask("read_table", tableRemId="films")["rows"][0]
        assert (row["remId"], row["values"]["year"]) == ("unit", shown)


INSERT = {"parentRemId": "inbox", "content": "x"}
MOVE = {"remId": "planets", "dryRun": False}
CELL = {"remId": "moon", "tagRemId": "films", "propertyRemId": "year"}


@pytest.mark.parametrize(
    ("action", "payload", "error"),
    [
        ("create_note", {}, "either title or content"),
        ("create_note", {"content": " "}, "Content is empty"),
        ("create_note", {"title": "x", "tagRemIds": None}, "array of strings"),
        ("create_note", {"content": "x", "asDocument": True}, "requires title"),
        ("create_note", {"title": "x", "content": "[[id:gone]]"}, "Reference note not found: gone"),
        ("update_note", {"remId": "inbox", "addTags": ["x"]}, "title must be a string"),
        ("update_tags", {"remId": "inbox"}, "requires addTagRemIds"),
        ("replace_children", INSERT, "Replace operation is disabled"),
        ("insert_children", INSERT, "position must be"),
        ("insert_children", INSERT | {"position": "after"}, "is required"),
        ("insert_children", INSERT | {"position": "last", "siblingRemId": "x"}, "must not be"),
        ("insert_children", INSERT | {"position": "after", "siblingRemId": "x"}, "Sibling note"),
        ("move_note", MOVE | {"newParentRemId": "planets"}, "under itself"),
        ("move_note", MOVE | {"newParentRemId": "largest"}, "descendants"),
        (
            "move_note",
            MOVE | {"newParentRemId": "inbox", "expectedOldParentRemId": "x"},
            "got astro",
        ),
        ("set_document_status", MOVE | {"isDocument": 1}, "must be a boolean"),
        ("set_document_status", MOVE | {"isDocument": True, "expectedOldRemType": "x"}, "is text"),
        ("set_property", CELL, "must be an object"),
        ("set_property", CELL | {"value": {"kind": "date"}}, "value.kind"),
        ("set_property", CELL | {"value": {"kind": "text"}}, "value.text"),
        (
            "set_property",
            CELL | {"tagRemId": "inbox", "value": {"kind": "clear"}},
            "not a property",
        ),
    ],
)
def test_a_write_that_fails_its_checks_changes_nothing(action, payload, error):
    plugin = Plugin()
    before = plugin.notes.to_json()
    assert error in plugin.refusal(action, **payload)
    assert plugin.notes.to_json() == before
