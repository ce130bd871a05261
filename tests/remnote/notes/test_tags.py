import pytest
import trio

from tests.support.notes import (
    both_searches,
    error_of,
    every_dialect,
    own_tags,
    system_on,
    writes_sent,
)
from trio_bridge import testing as t

with_tag_ids = pytest.mark.parametrize("version", ["0.15.0", "0.17.0"])


async def tag(caller, rem_id, *names):
    return await caller.call("remnote_update_note", remId=rem_id, addTags=list(names))


@every_dialect
@both_searches
async def test_a_name_means_the_oldest_top_level_note(autojump_clock, version, search):
    async with system_on(version, search) as system:
        system.notes.add("urgent", "kitchen")
        system.notes.add("Urgent")
        oldest = system.notes.add("urgent")
        system.notes.add("urgent")
        for number in range(250):
            system.notes.add(f"urgent matter {number}", document=True)
        await trio.sleep(5)
        assert "createdTags" not in await tag(system, "inbox", "urgent")
        assert list(system.notes.notes["inbox"].tags) == [oldest.id]


@every_dialect
async def test_a_nested_namesake_is_not_the_tag(autojump_clock, version):
    async with system_on(version) as system:
        assert (await tag(system, "inbox", "Pancakes"))["createdTags"] == ["Pancakes"]
        assert [note.parent for note in system.notes.titled("Pancakes")] == ["kitchen", None]


@every_dialect
@both_searches
@pytest.mark.parametrize("name", ["brand new", "AI"])
async def test_racing_windows_make_a_new_tag_once(autojump_clock, version, search, name):
    targets, results = ["inbox", "kitchen", "trips"], []

    async def call(window, rem_id):
        results.append(await tag(window, rem_id, name))

    plugin = t.SimulatedPlugin(version, search=search, note_cost=0.01)
    async with t.open_system(plugin, windows=3) as system:
        system.fault(t.IndexLag(60))
        async with trio.open_nursery() as nursery:
            for window, rem_id in zip(system.windows, targets, strict=True):
                nursery.start_soon(call, window, rem_id)
        await call(system, "planets")
        (made,) = system.notes.titled(name)
        assert {note.id for note in system.notes.tagged(made.id)} == {*targets, "planets"}
        assert sum("createdTags" in result for result in results) == 1


@with_tag_ids
async def test_a_new_tag_escapes_the_default_parent_and_the_auto_tag(autojump_clock, version):
    async with system_on(version) as system:
        system.plugin.settings.default_parent_id = "inbox"
        system.plugin.settings.auto_tag_rem_id = "tag-todo"
        await tag(system, "trips", "fresh")
        (made,) = system.notes.titled("fresh")
        assert (made.parent, list(made.tags)) == (None, [])


@every_dialect
@pytest.mark.parametrize("name", ["1. in >> out", "# hash", "a::b", "C++", "日本語", "to_do_list"])
async def test_a_name_with_markup_stays_a_name(autojump_clock, version, name):
    async with system_on(version) as system:
        before = set(system.notes.notes)
        await tag(system, "inbox", name)
        await tag(system, "trips", name)
        (made,) = [note for note in system.notes.notes.values() if note.id not in before]
        assert (made.title, made.back) == (name, None)
        assert own_tags(system, "trips") == [name]


@with_tag_ids
@pytest.mark.parametrize("name", ["{{x}}", "**bold**", "[[Inbox]]", "[a](b)"])
async def test_a_name_that_would_lose_its_markup_is_not_made(autojump_clock, version, name):
    async with system_on(version) as system:
        names = ["!first", name]
        for tool, arguments in [
            ("remnote_update_note", {"remId": "inbox", "appendContent": "x", "addTags": names}),
            ("remnote_create_note", {"title": "x", "tags": names}),
        ]:
            assert "markup" in (await error_of(system, tool, **arguments)).message
        assert writes_sent(system) == []


@with_tag_ids
@pytest.mark.parametrize("edit", ["remove", "retitle"])
async def test_a_stored_id_is_checked_before_use(autojump_clock, version, edit):
    async with system_on(version) as system:
        system.fault(t.IndexLag(60))
        await tag(system, "inbox", "fresh")
        (first,) = system.notes.titled("fresh")
        system.notes.remove(first.id) if edit == "remove" else system.notes.retitle(first.id, "x")
        assert (await tag(system, "trips", "fresh"))["createdTags"] == ["fresh"]
        assert own_tags(system, "trips") == ["fresh"]


@with_tag_ids
async def test_a_new_tag_in_doubt_holds_back_every_call_that_needs_it(autojump_clock, version):
    async with system_on(version, windows=2) as system:
        system.fault(t.IndexLag(600))
        system.fault(t.ReplyLate(20, action="create_note", nth=1))
        await error_of(system, "remnote_update_note", remId="inbox", addTags=["fresh"])
        guest = system.guests[0]
        error = await error_of(guest, "remnote_update_note", remId="trips", addTags=["fresh"])
        assert "force: true" in error.message
        await trio.sleep(20)
        await tag(guest, "trips", "fresh")
        assert (await tag(system, "inbox", "fresh"))["createdTags"] == ["fresh"]
        assert len(system.notes.titled("fresh")) == 1


@pytest.mark.parametrize(
    ("version", "answer"),
    [("0.12.0", "unverified"), ("0.13.0", "refused"), ("0.15.0", "removed")],
)
async def test_a_removal_that_did_nothing_is_no_plain_success(autojump_clock, version, answer):
    arguments = {"remId": "inbox", "removeTags": ["nested"]}
    async with system_on(version) as system:
        system.notes.tag("inbox", system.notes.add("nested", "kitchen").id)
        if answer == "refused":
            error = await error_of(system, "remnote_update_note", **arguments)
            assert error.failure == "refused"
            assert "0.15" in error.message
        else:
            result = await system.call("remnote_update_note", **arguments)
            assert result.get("unverified", False) is (answer == "unverified")
        assert own_tags(system, "inbox") == ([] if answer == "removed" else ["nested"])


async def test_removing_an_absent_tag_says_so(autojump_clock):
    async with system_on() as system:
        result = await system.call("remnote_update_note", remId="inbox", removeTags=["study"])
        assert "did not have" in result["warnings"][0]
        assert writes_sent(system) == []


async def test_tags_that_cannot_be_read_back_are_unverified(autojump_clock):
    async with system_on() as system:
        system.fault(t.ReplyLost(action="read_note", nth=2))
        assert (await tag(system, "inbox", "study"))["unverified"] is True


@every_dialect
async def test_a_tag_id_takes_effect_or_is_refused(autojump_clock, version):
    async with system_on(version) as system:
        second = system.notes.add("study")
        takes_ids = version in ("0.15.0", "0.17.0")
        for rem_id, works in [("tag-study", version != "original"), (second.id, takes_ids)]:
            arguments = {"title": f"Note {rem_id}", "tagRemIds": [rem_id]}
            if works:
                made = await system.call("remnote_create_note", **arguments)
                assert list(system.notes.notes[made["remId"]].tags) == [rem_id]
            else:
                assert (
                    "0.15" in (await error_of(system, "remnote_create_note", **arguments)).message
                )
                assert not system.notes.titled(arguments["title"])


async def test_an_unknown_tag_id_writes_nothing(autojump_clock):
    async with system_on() as system:
        error = await error_of(system, "remnote_append_journal", content="x", tagRemIds=["nope"])
        assert "nope" in error.message
        assert writes_sent(system) == []


async def test_many_look_ups_at_once_outlive_the_plugins_cursors(autojump_clock):
    async def create(title):
        await system.call("remnote_create_note", title=title, tags=["urgent"])

    async with system_on() as system:
        for number in range(150):
            system.notes.add(f"urgent matter {number}", document=True)
        urgent = system.notes.add("urgent")
        with system.fault(t.ReplyLate(1, action="search")):
            async with trio.open_nursery() as nursery:
                for number in range(25):
                    nursery.start_soon(create, f"Note {number}")
        assert len(system.notes.tagged(urgent.id)) == 25


@with_tag_ids
async def test_a_tag_that_search_misses_is_found_on_the_notes_nearby(autojump_clock, version):
    async with system_on(version, "any-word") as system:
        short = system.notes.add("AI")
        system.notes.tag("pancakes", short.id)
        again = await tag(system, "pancakes", "AI")
        made = await system.call("remnote_create_note", title="x", parentId="kitchen", tags=["AI"])
        assert "createdTags" not in again | made
        assert system.notes.titled("AI") == [short]
        assert list(system.notes.notes[made["remId"]].tags) == [short.id]


@pytest.mark.parametrize("version", ["0.6.0", "0.14.0"])
async def test_a_tag_is_called_new_just_when_the_plugin_makes_it(autojump_clock, version):
    async with system_on(version, "any-word") as system:
        system.notes.tag("pancakes", system.notes.add("AI").id)
        spaced = system.notes.add("spaced ")
        await trio.sleep(5)
        assert "createdTags" not in await tag(system, "inbox", "AI")
        assert "createdTags" not in await tag(system, "kitchen", "spaced")
        assert system.notes.tagged(spaced.id) == [system.notes.notes["kitchen"]]
        for rem_id in ("inbox", "trips"):
            assert (await tag(system, rem_id, "fresh"))["createdTags"] == ["fresh"]
            system.notes.remove(system.notes.notes[rem_id].tags[-1])


@with_tag_ids
async def test_a_repeat_leaves_an_older_tag_of_the_users_as_it_is(autojump_clock, version):
    async with system_on(version, "any-word") as system:
        theirs = system.notes.add("fresh")
        theirs.created_at = trio.current_time()  # Search shows it only in time for the repeat.
        system.notes.tag(theirs.id, "tag-todo")
        with system.fault(t.ReplyLost(action="read_note", nth=2)):
            await error_of(system, "remnote_update_note", remId="inbox", addTags=["fresh"])
        await tag(system, "inbox", "fresh")
        assert own_tags(system, theirs.id) == ["todo"]


@every_dialect
async def test_an_id_never_becomes_the_name_of_a_tag(autojump_clock, version):
    async with system_on(version) as system:
        ids = [system.notes.add("triage", id="2Owik5x7S6PBQ2iAA").id]
        changes = [{"remIds": ["inbox"], "addTags": ids}]
        for tool, arguments in [
            ("remnote_create_note", {"title": "New", "tags": ids}),
            ("remnote_update_note", {"remId": "inbox", "addTags": ids}),
            ("remnote_organize", {"changes": changes, "dryRun": False}),
        ]:
            assert "the id of 'triage'" in (await error_of(system, tool, **arguments)).message
        assert writes_sent(system) == []
        assert (await tag(system, "inbox", "Gastroenterology1"))["createdTags"]
