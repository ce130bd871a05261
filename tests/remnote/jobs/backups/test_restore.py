import contextlib
import json
import random
from functools import partial

import attrs
import pytest
import trio

from tests.remnote.bundled.test_exactly_once import MAKING, cancelling, killing, places
from tests.remnote.bundled.writes import markers
from tests.remnote.jobs.backups.course import (
    REVIEWS,
    add,
    backup_of,
    course,
    empty,
    exported,
    picture,
    ref,
    restore,
    restored,
    system_with,
)
from tests.support.notes import titles_under
from tests.support.project import ROOT
from trio_bridge import testing as t
from trio_bridge.remnote.jobs.backups import file_format, parts
from trio_bridge.server.tools.backups import Restore
from trio_bridge.testing.model.remnote.writes import WRITES

FIXTURE = (ROOT / "tests/remnote/fixtures/backup-1.json").read_text(encoding="utf-8")
COURSE = picture(course(), "course")
both = pytest.mark.parametrize("version", ["bundled", "bundled-awkward"])


def calls_of(system):
    made = []
    system.plugin.calls.on_call = lambda request, method, args: made.append(method)
    return made


def said(result):
    return " ".join(result.get("warnings", ()))


@both
async def test_a_copy_has_all_but_the_history_and_links_to_itself(autojump_clock, version):
    async with system_with(course(), version) as system:
        backup = await backup_of(system.owner, "Kidneys")
        result = await restore(system, backup)
        assert restored(system.notes) == picture(system.notes, "course") == COURSE
        assert not any(note.reviews for _, note in system.notes.descendants("home"))
    assert (result["added"], result["alreadyThere"]) == (9, 0)
    assert "Review history is not restored" in said(result)


async def test_the_first_format_still_opens(autojump_clock):
    async with system_with(empty()) as system:
        result = await restore(system, FIXTURE)
        assert restored(system.notes) == COURSE
    assert "Those that had reviews: 2." in said(result)


async def test_a_backup_has_the_history_even_of_disabled_cards_or_says_that_it_may_not(
    autojump_clock,
):
    def histories(backup):
        cards = [card for note in backup["notes"] for card in note.get("cards", ())]
        return {card["remId"]: card["history"] for card in cards if card.get("history")}

    async with system_with(course()) as system:
        partial = json.loads(await backup_of(system.owner, "course"))
        host = system.plugin.remnote
        host.quirks = attrs.evolve(host.quirks, get_all_fails=False)
        whole = json.loads(await backup_of(system.owner, "course"))
    assert (histories(whole), whole["unseen"]) == ({"unit": REVIEWS, "gfr": REVIEWS}, [])
    assert histories(partial) == {"unit": REVIEWS}
    assert "paused and disabled cards may be missing" in partial["unseen"][0]


async def test_everything_is_backed_up_but_the_trash(autojump_clock):
    async with system_with(t.KnowledgeBase.sample(), "bundled") as system:
        trashing = [{"remIds": ["trips"], "trash": True}]
        await system.call("remnote_organize", changes=trashing, dryRun=False)
        backup = await backup_of(system.owner, None)
    wanted = t.KnowledgeBase.sample()
    wanted.remove("trips")
    async with system_with(empty()) as system:
        result = await restore(system, backup)
        assert system.notes.outline("home") == wanted.outline()
        (row,), (table,) = map(system.notes.titled, ("Metropolis", "Films"))
        assert row.tags == [table.id]
        assert [*row.values] == [column.id for column in system.notes.children(table.id)]
    assert "Columns that become text: 1." in said(result)


async def test_a_backup_of_everything_says_what_it_could_not_see(autojump_clock):
    backup = await exported(course(), None)
    assert "RemNote would not list all its notes" in json.loads(backup)["unseen"][0]
    async with system_with(empty()) as system:
        assert "would not list all its notes" in said(await restore(system, backup))


async def test_a_preview_and_a_repeat_write_nothing(autojump_clock):
    async with system_with(empty()) as system:
        calls = calls_of(system)
        preview = await restore(system, FIXTURE, dryRun=True)
        assert not WRITES.keys() & calls
        await restore(system, FIXTURE)
        system.notes.titled("GFR")[0].back_text = ("Edited",)
        calls.clear()
        again = await restore(system, FIXTURE)
        assert not WRITES.keys() & calls
    assert (preview["wouldAdd"], preview["toRestore"]) == (9, ["Kidneys"])
    assert "Review history is not restored" in said(preview)
    assert (again["added"], again["alreadyThere"]) == (0, 9)
    assert "left as they are: 1," in said(again)


async def test_deleted_notes_come_back_among_those_that_are_left(autojump_clock):
    notes = course()
    for rem_id in ("row", "first"):
        notes.remove(rem_id)
    async with system_with(notes) as system:
        result = await restore(system, FIXTURE, "Kidneys")
        assert picture(notes, "course") == COURSE
        await system.call("remnote_undo", entry=result["entry"])
        assert (len([*notes.descendants("course")]), result["added"]) == (6, 2)
    assert notes.notes["gfr"].reviews == {"f": REVIEWS}


@pytest.mark.parametrize("deleted", ["parallax", "astronomy"])
async def test_one_branch_comes_back_from_a_backup_of_everything(autojump_clock, deleted):
    async with system_with(notes := t.KnowledgeBase.sample(), "bundled") as system:
        backup, wanted = await backup_of(system.owner, None), notes.outline("astronomy")
        notes.remove("revise")
        notes.remove(deleted)
        parent = notes.add("Astronomy").id if deleted == "astronomy" else "astronomy"
        preview = await restore(system, backup, parent, dryRun=True)
        result = await restore(system, backup, parent)
        assert notes.outline(parent) == wanted
        assert notes.children(parent)[-1].tags == ["tag-todo"]
        assert (await restore(system, backup, parent))["added"] == 0
    assert preview["wouldAdd"] == result["added"] == {"parallax": 3, "astronomy": 6}[deleted]
    assert "not the other 18 notes" in said(preview) and "other 18 notes" in said(result)


async def test_links_out_of_the_backup_are_kept_where_they_can_be(autojump_clock):
    notes = t.KnowledgeBase.sample()
    add(notes, "home", None, "Restored")
    add(notes, "see", "watched", "See ", ref("parallax", cId="5"), tags=["tag-todo"])
    async with system_with(notes) as system:
        backup = await backup_of(system.owner, "watched")
        await restore(system, backup)
        assert restored(notes) == picture(notes, "watched")
        notes.retitle("parallax", "Renamed")
        assert (await restore(system, backup))["added"] == 0
    async with system_with(notes := empty()) as system:
        add(notes, "table", None, "Films")
        add(notes, "column", "table", "Year", property_type="number")
        result = await restore(system, backup)
        (row,), (see,) = map(notes.titled, ("Metropolis", "See Parallax"))
        assert (row.tags, row.values) == (["table"], {"column": ("1927",)})
        assert notes.rich_text(see.id)[1] == {"i": "m", "text": "Parallax", "cId": "5"}
        assert notes.tag_names(see.id) == result["createdTags"] == ["todo"]
        assert (await restore(system, backup))["added"] == 0
    assert "become text: 1." in said(result)
    assert "nor found here: 2." in said(result)


async def test_an_undo_keeps_a_changed_row_with_its_table(autojump_clock):
    async with system_with(notes := empty()) as system:
        result = await restore(system, FIXTURE)
        (row,), (column,) = map(notes.titled, ("GFR", "Site"))
        row.values[column.id] = ("Changed",)
        await system.call("remnote_undo", entry=result["entry"])
        assert [n.title for _, n in notes.descendants("home")] == [
            "Kidneys",
            "Drugs",
            "Site",
            "GFR",
        ]


def tangle(seed, size, links):
    chance, notes = random.Random(seed), empty()
    ids = ["course", *(f"n{number}" for number in range(size))]
    add(notes, "course", None, "Course")
    for number, rem_id in enumerate(ids[1:], 1):
        linked = [ref(chance.choice(ids))] * (chance.random() < links)
        add(notes, rem_id, chance.choice(ids[:number][:6]), chance.choice("ab"), *linked)
    return notes


@pytest.mark.parametrize("seed", range(3))
async def test_any_links_survive_a_restore_in_parts_and_its_undo(autojump_clock, monkeypatch, seed):
    monkeypatch.setattr(parts, "_PART_NOTES", 4)
    async with system_with(notes := tangle(seed, 30, 0.5)) as system:
        backup = await backup_of(system.owner, "course")
        result = await restore(system, backup)
        assert restored(notes) == picture(notes, "course")
        assert (await restore(system, backup))["added"] == 0
        undone = await system.call("remnote_undo", entry=result["entry"])
        assert (titles_under(system, "home"), undone.get("left")) == ([], None)


@pytest.mark.parametrize("chained", [False, True], ids=["many parts", "one part"])
async def test_it_goes_on_past_the_time_limit(autojump_clock, monkeypatch, chained):
    monkeypatch.setattr(parts, "_PART_NOTES", 60)
    notes, size = empty(), 150
    add(notes, "course", None, "Course")
    for n in range(size):
        add(notes, f"n{n}", "course", f"Note {n}", back=[ref(f"n{(n + 1) % size}")] * chained)
    backup = await exported(notes, version="bundled")
    loaded, shown = file_format.read(backup), []

    async def progress(done, total, message):
        await trio.lowlevel.checkpoint()
        shown.append((done, total))

    async with t.open_system(t.SimulatedPlugin("bundled", notes, call_cost=0.1)) as system:
        job = partial(Restore("home", False, False).run, system.owner.bridge.notes, *loaded)
        results = [await job(progress, may_pause=True)]
        while "next" in results[-1]:
            assert results[-1]["added"] == len([*notes.descendants("home")])
            assert results[-1]["added"] + results[-1]["remaining"] == size + 1
            results.append(await job(progress, may_pause=True))
        assert restored(notes) == picture(notes, "course")
    assert len(results) > 1
    assert (shown, shown[-1]) == (sorted(shown), (size + 1, size + 1))
    assert (results[-1]["added"], len({result["entry"] for result in results})) == (size + 1, 1)


def reloading(system, nth, _):
    return system.fault(t.ReloadAtCall(True, nth=nth))


async def clean_calls():
    async with system_with(empty()) as system:
        calls = calls_of(system)
        await restore(system, FIXTURE)
    return calls


@pytest.mark.parametrize("cut", [reloading, killing, cancelling])
async def test_cut_at_any_write_a_repeat_makes_exactly_the_rest(autojump_clock, monkeypatch, cut):
    monkeypatch.setattr(parts, "_PART_NOTES", 4)
    for nth in places(await clean_calls(), only_writes=True)[:: 2 if cut is reloading else 7]:
        async with system_with(empty()) as system:
            window = system.owner
            with cut(system, nth, window), contextlib.suppress(t.CallError):
                await restore(window, FIXTURE)
                pytest.fail("The cut did not strike.")
            window = window if window.is_open else await system.open_window()
            if nth % 3:  # Another write trashes the markers.
                await window.call("remnote_create_note", title="Other")
            result = await restore(window, FIXTURE)
            assert (restored(system.notes), result["added"]) == (COURSE, 9), nth


async def test_a_cut_restore_can_be_undone_and_then_repeated(autojump_clock):
    for nth in places(await clean_calls(), only_writes=True)[-7:]:
        async with system_with(empty()) as system:
            with reloading(system, nth, None), pytest.raises(t.CallError):
                await restore(system, FIXTURE)
            (entry,) = await system.owner.bridge.notes.journal.recent(1, None)
            await system.call("remnote_undo", entry=entry.id)
            assert titles_under(system, "home") == [], nth
            await restore(system, FIXTURE)
            assert restored(system.notes) == COURSE, nth


async def test_a_call_that_lands_late_doubles_nothing(autojump_clock):
    for nth in [n for n, method in enumerate(await clean_calls(), 1) if method in MAKING][::4]:
        async with system_with(empty()) as system:
            with system.fault(t.CallLate(3.1, nth=nth)), contextlib.suppress(t.CallError):
                await restore(system, FIXTURE)
            await restore(system, FIXTURE)
            await trio.sleep(5)
            await system.call("remnote_create_note", title="Other")
            assert restored(system.notes) == COURSE, nth
            assert not any(system.notes.is_within(m.id, "home") for m in markers(system))


async def test_a_confined_window_backs_up_and_restores_only_inside(autojump_clock):
    notes = course()
    add(notes, "inside", "home", "See ", ref("gfr"))
    async with system_with(notes, "bundled") as system:
        window = await system.open_window(within=["home"])
        backup = await backup_of(window, None)
        assert [note["id"] for note in json.loads(backup)["notes"]] == ["home", "inside"]
        with pytest.raises(t.CallError, match="sees only"):
            await backup_of(window, "course")
        notes.remove("inside")
        await restore(window, backup)
        assert notes.rich_text(notes.children("home")[0].id) == ["See ", "GFR"]
        writer = await system.open_window(write_within=["home"])
        for dry_run in (True, False):
            with pytest.raises(t.CallError, match="may write only in"):
                await restore(writer, FIXTURE, "drugs", dryRun=dry_run)
        assert picture(notes, "course") == COURSE


async def test_the_classic_plugin_is_refused_before_any_write(autojump_clock):
    async with system_with(course(), "0.17.0") as system:
        for job in (backup_of(system.owner, "course"), restore(system, FIXTURE)):
            with pytest.raises(t.CallError, match=r"trio-bridge plugin on.*Markdown"):
                await job
        assert titles_under(system, "home") == []


def changed(**members):
    return json.dumps(json.loads(FIXTURE) | members)


def with_last(**members):
    notes = json.loads(FIXTURE)["notes"]
    return changed(notes=[*notes[:-1], notes[-1] | members])


BAD = {
    "not whole JSON": FIXTURE[:-40],
    "recursion": "[" * 19_000,
    "NaN is no number": with_last(cards=[{"due": float("nan")}]),
    "not a backup": '{"docs": []}',
    "version 2, .* Upgrade": changed(version=2),
    "no version": changed(version=True),
    "of the wrong kind": changed(titles=[]),
    "note 9 has a wrong 'text'": with_last(text=[{"i": "q"}]),
    "wrong 'type'": with_last(type=["concept"]),
    "unknown member 'colour'": with_last(colour=1),
    "id of an earlier note": with_last(id="unit"),
    "does not follow its parent": with_last(parent="gfr"),
    "keeps the title": with_last(text=["triobridgemarker" + "0" * 16 + "n1"]),
}


@pytest.mark.parametrize("fault", BAD)
async def test_a_bad_file_is_refused_before_any_write(autojump_clock, fault):
    async with system_with(empty()) as system:
        calls = calls_of(system)
        with pytest.raises(t.CallError, match=fault):
            await restore(system, BAD[fault])
        assert not WRITES.keys() & calls


async def test_a_backup_is_not_taken_for_an_outline(autojump_clock):
    async with system_with(empty()) as system:
        with pytest.raises(t.CallError, match="Give the format json"):
            await system.call("remnote_import", parent="home", content=FIXTURE)
