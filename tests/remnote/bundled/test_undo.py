"""An undo through the bundled plugin takes any write back, and leaves what is the user's."""

import contextlib

import pytest
import trio

from tests.remnote.bundled.reading import either_way
from tests.remnote.bundled.writes import WRITES, clean_run, markers, picture, trashed
from tests.remnote.jobs.organizing.desk import named
from tests.support.notes import system_on, titles_under
from trio_bridge import testing as t
from trio_bridge.calls import CallError, no_progress
from trio_bridge.remnote import changes as c
from trio_bridge.testing.model.note import Reference
from trio_bridge.testing.model.remnote.writes import WRITES as WRITING_METHODS

FIRST_WRITES = [name for name, write in WRITES.items() if not write.undo]
REVIEW = [{"date": 1, "score": 1}]
LECTURE = "Heart\n  Chambers >> Four\n  Valves >>>\n    Mitral\n    Aortic\nLung\n  Lobes >> Five"


def in_use(system):
    """RemNote makes a daily document by being asked for it, and an undo leaves that."""
    days = [note.title for note in system.notes.notes.values() if note.daily]
    return [n for n in picture(system, trash=False) if n["children"] or n["text"][0] not in days]


async def undo(system, result, **more):
    return await system.call("remnote_undo", entry=result["entry"], **more)


async def lecture(system):
    result = await system.call("remnote_import", parent="inbox", content=LECTURE)
    return result, {note.title: note for _, note in system.notes.descendants("inbox")}


def below_inbox(system):
    return [note.title for _, note in system.notes.descendants("inbox")][1:]


@pytest.mark.parametrize("name", FIRST_WRITES)
async def test_every_write_is_undone_and_redone_exactly(autojump_clock, name):
    async with system_on("bundled-awkward") as system:
        before = in_use(system)
        result = await system.call(WRITES[name].tool, **WRITES[name].arguments)
        after = in_use(system)
        foreseen = await undo(system, result, dryRun=True)
        assert in_use(system) == after != before
        undone = await undo(system, result)
        assert (in_use(system), undone.get("left")) == (before, None)
        assert foreseen.keys() - {"dryRun", "warnings"} == undone.keys() - {"entry"}
        assert not any(note.practice for note in trashed(system))
        assert (await undo(system, result))["left"] and in_use(system) == before
        redone = await undo(system, undone)
        assert (in_use(system), redone.get("left")) == (after, None)
        await undo(system, result)
        assert in_use(system) == before


@pytest.mark.parametrize("name", ["insert", "edit", "trash", "aliases", "replace"])
async def test_so_is_one_that_was_cut_at_any_write(autojump_clock, name):
    _, calls = await clean_run(WRITES[name], "bundled")
    for nth in (n for n, method in enumerate(calls, 1) if method in WRITING_METHODS):
        async with system_on("bundled") as system:
            before = in_use(system)
            with system.fault(t.ReloadAtCall(True, nth=nth)), contextlib.suppress(t.CallError):
                await system.call(WRITES[name].tool, **WRITES[name].arguments)
            await undo(system, (await system.call("remnote_history"))["entries"][0])
            # Cut as it made the trash itself, it leaves a marker for the next write to clear.
            await system.call("remnote_update_tags", remId="aurora", addTagRemIds=["tag-todo"])
            assert in_use(system) == before, (nth, calls[nth - 1])
            assert not any(marker.practice for marker in markers(system))


async def test_edits_moves_additions_and_trashings_of_one_entry_go_back_in_turn(autojump_clock):
    async def work(write):
        parent = await write.session.notebook.parent("astronomy")
        made = await write.apply("a", c.AddLines(parent, "Inner\n  Small", position="first"))
        inner, place = made.made.rem_ids[0], ("largest", None)
        move = c.Move(rem_id="hottest", to=c.Spot(inner), old_parent_id="planets", old_place=place)
        await write.apply("b", move)
        await write.apply("c", c.Edit(rem_id="hottest", line="Hottest << Venus, by far"))
        await write.apply("d", c.Edit(rem_id=inner, line="## Inner planets"))
        await write.apply("e", c.Trash(("planets", "revise"), "astronomy"))
        return {}

    async with system_on("bundled-awkward") as system:
        before = in_use(system)
        result = await system.owner.bridge.notes.write("job", {}, work, no_progress)
        after = in_use(system)
        undone = await undo(system, result)
        assert in_use(system) == before
        counts = [undone[key] for key in ("moved", "edited", "restored", "trashed")]
        assert counts == [1, 2, 3, 2] and "left" not in undone
        await undo(system, undone)
        assert in_use(system) == after


@pytest.mark.parametrize(
    ("change", "method"),
    [
        (
            c.Edit(rem_id="largest", line="Big >> Jove", expect="Largest planet >> Jupiter"),
            "setText",
        ),
        (c.Trash(("planets",), "astronomy"), "setParent"),
    ],
)
async def test_a_job_that_plans_anew_first_finishes_what_was_cut(autojump_clock, change, method):
    async def job(system, first):
        async def work(write):
            await (write.apply("step", change) if first else write.catch_up())
            return {}

        await system.owner.bridge.notes.write("job", {}, work, no_progress)

    async with system_on("bundled") as clean, system_on("bundled") as cut:
        await job(clean, first=True)
        with cut.fault(t.ReloadAtCall(True, action=f"rem.{method}")), pytest.raises(CallError):
            await job(cut, first=True)
        assert picture(cut) != picture(clean)
        await job(cut, first=False)
        assert picture(cut) == picture(clean)


def link_to(system, note):
    system.notes.retitle("telescope", (Reference(note.id),))


@either_way
@pytest.mark.parametrize(
    ("act", "words"),
    [
        (lambda system, note: note.reviews.update(f=REVIEW), "reviewed"),
        (lambda system, note: system.notes.retitle(note.id, "Lobes again"), "changed"),
        (lambda system, note: setattr(note, "direction", "both"), "changed"),
        (lambda system, note: system.notes.tag(note.id, "tag-todo"), "changed"),
        (lambda system, note: note.aliases.append("Parts"), "changed"),
        (lambda system, note: system.notes.add("Mine", note.id), "gained children"),
        (lambda system, note: system.notes.tag("telescope", note.id), "as a tag"),
        (link_to, "links to it"),
    ],
)
async def test_a_new_note_that_the_user_has_taken_up_stays(autojump_clock, version, act, words):
    async with system_on(version) as system:
        result, notes = await lecture(system)
        await trio.sleep(5)
        act(system, notes["Lobes"])
        undone = await undo(system, result)
        assert notes["Lobes"].id in named(undone["left"], words)
        assert notes["Lung"].id in named(undone["left"], "holds a note")
        assert titles_under(system, "inbox")[1:] == ["Lung"] and undone["trashed"] == 5
        assert notes["Lobes"].parent == notes["Lung"].id and notes["Lobes"].practice


@pytest.mark.parametrize("chunk", [100, 3])
async def test_a_reviewed_card_keeps_its_answers(autojump_clock, monkeypatch, chunk):
    monkeypatch.setattr("trio_bridge.remnote.jobs.importing.chunks.MAX_CHUNK_LINES", chunk)
    async with system_on("bundled") as system:
        result, notes = await lecture(system)
        notes["Valves"].reviews["f"] = REVIEW
        await undo(system, result)
        assert below_inbox(system) == ["Heart", "Valves", "Mitral", "Aortic"]


async def test_a_branch_that_the_user_has_moved_stays_whole(autojump_clock):
    async with system_on("bundled") as system:
        result, notes = await lecture(system)
        system.notes.move(notes["Lung"].id, "trips")
        await undo(system, result)
        assert (below_inbox(system), titles_under(system, notes["Lung"].id)) == ([], ["Lobes"])


async def test_a_new_row_whose_cell_was_filled_since_stays(autojump_clock):
    async with system_on("bundled") as system:
        made = await system.call("remnote_create_note", title="Alien", tagRemIds=["films"])
        system.notes.notes[made["remId"]].values["year"] = ("1979",)
        assert named((await undo(system, made))["left"], "changed") == [made["remId"]]


async def test_rem_ids_take_back_a_part_with_what_was_added_under_it(autojump_clock):
    async with system_on("bundled") as system:
        result, notes = await lecture(system)
        part = await undo(system, result, remIds=[notes["Valves"].id, "telescope"])
        assert below_inbox(system) == ["Heart", "Chambers", "Lung", "Lobes"]
        assert (part["trashed"], named(part["left"], "did not")) == (3, ["telescope"])
        assert (await undo(system, result))["trashed"] == 4 and below_inbox(system) == []


@pytest.mark.parametrize("change", [{"trash": True}, {"moveTo": "inbox"}])
@pytest.mark.parametrize("order", ["planets revise parallax", "parallax planets revise"])
async def test_notes_that_go_back_one_by_one_find_their_order(autojump_clock, change, order):
    async with system_on("bundled-awkward") as system:
        before = in_use(system)
        changes = [{"remIds": ["planets", "parallax", "revise"], **change}]
        result = await system.call("remnote_organize", changes=changes, dryRun=False)
        for count, rem_id in enumerate(order.split(), 1):
            await undo(system, result, remIds=[rem_id])
            assert len(titles_under(system, "astronomy")) == count
        assert in_use(system) == before


async def test_an_undo_says_that_a_branch_comes_back_only_whole(autojump_clock):
    async with system_on("bundled") as system:
        changes = [{"remIds": ["planets", "largest"], "trash": True}]
        result = await system.call("remnote_organize", changes=changes, dryRun=False)
        foreseen = await undo(system, result, dryRun=True)
        assert foreseen["restored"] == 1 and "those under it" in foreseen["warnings"][-1]
        part = await undo(system, result, remIds=["largest"])
        assert named(part["left"], "a note above it") == ["largest"]
        assert (await undo(system, result, remIds=["planets"]))["restored"] == 3


async def test_old_children_that_are_gone_for_good_leave_the_new_ones(autojump_clock):
    async with system_on("bundled") as system:
        result = await system.call("remnote_replace_children", parentRemId="planets", content="New")
        system.notes.remove(trashed(system)[0].parent)
        undone = await undo(system, result)
        assert named(undone["left"], "deleted") == ["hottest", "largest"]
        assert titles_under(system, "planets") == ["New"]


async def test_an_old_undo_does_not_bring_back_what_was_trashed_again(autojump_clock):
    async with system_on("bundled") as system:
        trashing = {"changes": [{"remIds": ["revise"], "trash": True}], "dryRun": False}
        first = await system.call("remnote_organize", **trashing)
        await undo(system, first)
        await system.call("remnote_organize", **trashing)
        assert named((await undo(system, first))["left"], "trashed it again") == ["revise"]
        assert [note.id for note in trashed(system)] == ["revise"]
