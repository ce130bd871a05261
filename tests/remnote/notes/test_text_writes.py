import pytest

from tests.support.notes import (
    error_of,
    every_dialect,
    own_tags,
    system_on,
    titles_under,
    writes_sent,
)
from trio_bridge.calls import MAX_RESULT_BYTES
from trio_bridge.results import size_of


@every_dialect
async def test_results_have_one_shape(autojump_clock, version):
    async with system_on(version) as system:
        made = await system.call("remnote_create_note", title="Top", content="one\ntwo")
        grown = await system.call("remnote_update_note", remId=made["remId"], appendContent="three")
        ids = [note.id for note in system.notes.children(made["remId"])]
        assert made["remIds"] == [made["remId"], *ids[:2]]
        assert made["titles"] == ["Top", "one", "two"]
        assert (grown["remIds"], grown["titles"]) == ([made["remId"], ids[2]], ["Top", "three"])


@every_dialect
async def test_a_bad_parent_is_an_error_and_makes_nothing(autojump_clock, version):
    async with system_on(version) as system:
        error = await error_of(
            system, "remnote_create_note", title="Orphan", parentId="nope", tags=["fresh"]
        )
        assert error.failure == "refused"
        assert "nope" in error.message
        assert writes_sent(system) == []


@every_dialect
async def test_card_syntax_makes_a_card_or_a_warning(autojump_clock, version):
    async with system_on(version) as system:
        made = await system.call("remnote_create_note", title="Cards", content="Q >> A")
        (child,) = system.notes.children(made["remId"])
        literal = version in ("original", "0.8.0")
        assert child.back == (None if literal else "A")
        assert any("flashcard" in warning for warning in made.get("warnings", ())) is literal


@every_dialect
@pytest.mark.parametrize("title", ["1. Introduction", " 2. Method"])
async def test_a_numbered_title_keeps_its_number(autojump_clock, version, title):
    async with system_on(version) as system:
        made = await system.call("remnote_create_note", title=title)
        assert system.notes.notes[made["remId"]].title == title


@every_dialect
async def test_content_alone_goes_under_the_parent(autojump_clock, version):
    async with system_on(version) as system:
        made = await system.call("remnote_create_note", content="one\r\ntwo", parentId="trips")
        assert titles_under(system, "trips")[1:] == made["titles"] == ["one", "two"]


@every_dialect
async def test_the_timestamp_is_on_whatever_the_plugins_default(autojump_clock, version):
    async with system_on(version) as system:
        system.plugin.settings.journal_timestamp = False
        made = await system.call("remnote_append_journal", content="Rain")
        assert system.notes.notes[made["remId"]].title.endswith("[9:30:00 AM] Rain")


async def test_the_upstream_arguments_take_effect(autojump_clock):
    async with system_on() as system:
        made = await system.call(
            "remnote_create_note",
            title="Doc",
            content="See [[id:kitchen]]",
            asDocument=True,
            tagRemIds=["tag-todo"],
        )
        rem_id, link = made["remIds"]
        await system.call(
            "remnote_insert_children",
            parentRemId=rem_id,
            content="First",
            position="before",
            siblingRemId=link,
        )
        await system.call(
            "remnote_update_tags",
            remId=rem_id,
            addTagRemIds=["tag-study"],
            removeTagRemIds=["tag-todo"],
        )
        entry = await system.call("remnote_append_journal", content="x", tagRemIds=["tag-todo"])
        assert system.notes.notes[rem_id].document
        assert titles_under(system, rem_id) == ["First", "See Kitchen"]
        assert own_tags(system, rem_id) == ["study"]
        assert own_tags(system, entry["remId"]) == ["todo"]


@pytest.mark.parametrize("version", ["0.8.0", "0.14.0", "0.17.0"])
async def test_replacing_needs_the_plugins_leave(autojump_clock, version):
    arguments = {"parentRemId": "pancakes", "content": ""}
    async with system_on(version) as system:
        error = await error_of(system, "remnote_replace_children", **arguments)
        assert "Turn on the replace operation" in error.message
        system.plugin.settings.accept_replace_operation = True
        await system.call("remnote_replace_children", **arguments)
        assert titles_under(system, "pancakes") == []


@pytest.mark.parametrize(
    ("version", "tool", "arguments", "needed"),
    [
        ("0.15.0", "create_note", {"title": "x", "asDocument": True}, "0.16"),
        ("0.16.0", "create_note", {"title": "x", "content": "[[id:inbox]]"}, "0.17"),
        ("0.16.0", "update_note", {"remId": "inbox", "title": "[[id:trips]]"}, "0.17"),
        ("0.8.0", "create_note", {"content": "x", "parentId": "inbox", "tags": ["a"]}, "0.9"),
        ("0.14.0", "append_journal", {"content": "x", "tagRemIds": ["tag-todo"]}, "0.15"),
        ("0.7.0", "replace_children", {"parentRemId": "inbox", "content": "x"}, "0.8"),
        (
            "0.14.0",
            "insert_children",
            {"parentRemId": "inbox", "content": "x", "position": "first"},
            "0.15",
        ),
    ],
)
async def test_what_a_plugin_would_ignore_is_refused(
    autojump_clock, version, tool, arguments, needed
):
    async with system_on(version) as system:
        error = await error_of(system, f"remnote_{tool}", **arguments)
        assert error.failure == "refused"
        assert f"needs plugin {needed}" in error.message
        assert writes_sent(system) == []


@pytest.mark.parametrize(
    ("tool", "arguments", "named"),
    [
        ("create_note", {}, "title"),
        ("create_note", {"content": "lost by the plugin"}, "parentId"),
        ("create_note", {"title": " "}, "title"),
        ("create_note", {"title": "two\nlines"}, "title"),
        ("create_note", {"title": "x", "tags": [" "]}, "tag name"),
        ("create_note", {"content": "x", "parentId": "inbox", "aliases": ["y"]}, "needs a title"),
        ("create_note", {"title": "x", "aliases": [" "]}, "blank"),
        ("update_note", {"remId": "inbox", "addAliases": ["a "], "removeAliases": ["a"]}, "both"),
        ("create_note", {"content": "x", "parentId": "inbox", "asDocument": True}, "asDocument"),
        ("update_note", {"remId": "inbox"}, "appendContent"),
        ("update_note", {"remId": "inbox", "title": ""}, "title"),
        ("update_note", {"remId": "inbox", "addTags": ["a"], "removeTags": ["a"]}, "both"),
        ("update_note", {"remId": "inbox", "replaceContent": ""}, "remnote_replace_children"),
        ("update_note", {"remId": "inbox", "addTagRemIds": ["tag-todo"]}, "remnote_update_tags"),
        ("update_tags", {"remId": "inbox"}, "addTagRemIds"),
        ("append_journal", {"content": "\n"}, "content"),
        (
            "insert_children",
            {"parentRemId": "inbox", "content": "x", "position": "after"},
            "siblingRemId",
        ),
    ],
)
async def test_bad_arguments_send_nothing(autojump_clock, tool, arguments, named):
    async with system_on() as system:
        before = len(system.plugin.requests)
        assert named in (await error_of(system, f"remnote_{tool}", **arguments)).message
        assert len(system.plugin.requests) == before


async def test_a_large_write_gives_a_result_that_fits(autojump_clock):
    async with system_on() as system:
        content = "\n".join(f"行 {number} " + "漢" * 40 for number in range(2000))
        made = await system.call("remnote_create_note", title="Big", content=content)
        assert system.notes.child_count(made["remId"]) == 2000
        assert size_of(made) <= MAX_RESULT_BYTES
        assert "All 2001 notes were written" in made["warnings"][0]
