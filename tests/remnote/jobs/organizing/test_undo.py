import contextlib

import pytest
import trio
import trio.testing
from hypothesis import example, given
from hypothesis import strategies as st

from tests.remnote.jobs.organizing.desk import (
    desk,
    items,
    move,
    named,
    organize,
    state,
    under,
    undo,
)
from tests.support.notes import error_of, every_dialect, own_tags, writes_sent
from trio_bridge import testing as t

NESTED = st.sampled_from([*items(6), "p0", "p1", "k0"])
CHANGES = st.lists(
    st.fixed_dictionaries(
        {"remIds": st.lists(NESTED, min_size=1, max_size=7)}
        | {"moveTo": st.sampled_from(["inbox", "inbox", "p0", "p1", "i0", "i1"])},
        optional={"addTags": st.just(["study"])},
    ),
    min_size=1,
    max_size=4,
)
FAULT = st.none() | st.builds(
    lambda kind, nth: kind(action="move_note", nth=nth),
    st.sampled_from([t.ReplyLost, t.NeverApplied, t.ClientCancels]),
    st.integers(1, 8),
)


def run(scenario):
    trio.run(scenario, clock=trio.testing.MockClock(autojump_threshold=0))


async def despite(system, fault, call):
    """Make a call under a fault, and repeat it if it fails."""
    with contextlib.suppress(t.CallError), system.fault(fault) if fault else contextlib.ExitStack():
        return await call()
    return await call()


def expected_outline(notes, changes):
    for change in changes:
        for rem_id in dict.fromkeys(change["remIds"]):
            if not notes.is_within(change["moveTo"], rem_id):
                notes.move(rem_id, change["moveTo"])
    return notes.outline()


@given(CHANGES, FAULT, FAULT)
@example(
    [move("p1", "i0"), move("i0", "p1"), move("p1 i1", "inbox")],
    t.ReplyLost(action="move_note", nth=3),
    None,
)
def test_any_changes_are_applied_undone_and_redone_exactly(changes, first, second):
    async def scenario():
        async with desk() as system:
            before = state(system)
            outline = expected_outline(t.KnowledgeBase.from_json(system.notes.to_json()), changes)
            result = await despite(system, first, lambda: organize(system, *changes))
            assert system.notes.outline() == outline
            after = state(system)
            undone = await despite(system, second, lambda: undo(system, result))
            assert state(system) == before
            sent = len(writes_sent(system))
            again = await undo(system, result)
            assert (again["moved"], again["tagged"], len(writes_sent(system))) == (0, 0, sent)
            await undo(system, undone)
            assert state(system) == after
            await undo(system, result)
            assert state(system) == before

    run(scenario)


@given(CHANGES, st.sampled_from([t.ReplyLost, t.NeverApplied]), st.integers(1, 4))
@example([move("i1 i0 i2", "inbox")], t.NeverApplied, 2)
@example([move("i3", "p0"), move("i2", "inbox")], t.NeverApplied, 2)
def test_an_entry_that_stopped_midway_is_undone(changes, fault, nth):
    async def scenario():
        async with desk() as system:
            before = state(system)
            with contextlib.suppress(t.CallError), system.fault(fault(action="move_note", nth=nth)):
                await organize(system, *changes)
            undone = await undo(system, {"entry": 1})
            assert state(system) == before
            assert all("never answered" in group["reason"] for group in undone.get("left", ()))

    run(scenario)


@given(st.permutations(items(6)), st.integers(1, 6), st.sets(st.sampled_from(items(6))))
def test_notes_moved_since_stay_and_the_rest_keep_their_order(order, count, taken):
    async def scenario():
        async with desk() as system:
            result = await organize(system, {"remIds": order[:count], "moveTo": "p0"})
            gone = sorted(taken.intersection(order[:count]))
            for rem_id in gone:
                system.notes.move(rem_id, "p4")
            undone = await undo(system, result)
            assert under(system, "inbox").split() == [i for i in items(6) if i not in gone]
            assert undone["moved"] == count - len(gone)
            assert (named(undone["left"], "moved") if "left" in undone else []) == gone

    run(scenario)


@given(NESTED, st.sampled_from(["inbox", "p2"]), st.sampled_from(["first", "last", *items(6)]))
def test_any_single_move_is_undone(rem_id, parent, place):
    async def scenario():
        async with desk() as system:
            before = state(system)
            spot = {"position": place}
            if place.startswith("i"):
                beside = parent == "inbox" and place != rem_id
                spot = {"position": "before", "siblingRemId": place} if beside else {}
            result = await system.call(
                "remnote_move_note", remId=rem_id, newParentRemId=parent, dryRun=False, **spot
            )
            await undo(system, result)
            assert state(system) == before

    run(scenario)


async def test_each_move_that_is_left_has_its_reason(autojump_clock):
    async with desk() as system:
        result = await organize(system, move("i0 i1 i3 k1 study", "p0"), move("study", "p2"))
        system.notes.remove("i0")
        system.notes.move("i1", "inbox")
        for rem_id in ("p1", "i2", "i4"):
            system.notes.remove(rem_id)
        undone = await undo(system, result)
        assert named(undone["left"], "moved or deleted") == ["i0"]
        assert named(undone["left"], "old parent already") == ["i1"]
        assert named(undone["left"], "old parent no longer") == ["k1"]
        assert named(undone["left"], "top level") == ["study"]
        assert named(undone["left"], "but last") == ["i3"]
        assert (undone["moved"], under(system, "p2")) == (1, "k2 study")


async def test_a_note_reordered_again_by_hand_stays(autojump_clock):
    async with desk() as system:
        result = await organize(system, move("i0", "inbox"))
        system.notes.move("i0", "inbox", 2)
        assert named((await undo(system, result))["left"], "moved") == ["i0"]
        assert under(system, "inbox") == "i1 i2 i0 i3 i4 i5"


async def test_entries_are_undone_newest_first_or_not_at_all(autojump_clock):
    async with desk() as system:
        before = state(system)
        first = await organize(system, move("i1 i2", "p0"))
        second = await organize(system, move("i1", "p0"))
        assert named((await undo(system, first))["left"], "moved") == ["i1"]
        await undo(system, second)
        assert named((await undo(system, first))["left"], "earlier undo") == ["i2"]
        assert state(system) == before


async def test_a_repeat_still_says_which_places_were_lost(autojump_clock):
    async with desk() as system:
        result = await organize(system, move("i0 i3", "p0"))
        for rem_id in ("i2", "i4"):
            system.notes.remove(rem_id)
        fault = t.ReplyLost(action="move_note", nth=2)
        undone = await despite(system, fault, lambda: undo(system, result))
        assert named(undone["left"], "but last") == ["i3"]


async def test_tags_that_the_plugin_made_are_listed_as_left(autojump_clock):
    async with desk(version="0.14.0") as system:
        result = await organize(system, {"remIds": items(2), "addTags": ["fresh"]})
        undone = await undo(system, result)
        assert (undone["tagged"], named(undone["left"], "made: fresh")) == (2, [])


async def test_an_old_undo_does_not_take_back_the_same_change_made_anew(autojump_clock):
    async with desk() as system:
        change = move("i1", "p0") | {"addTags": ["study"]}
        first = await organize(system, change)
        await undo(system, first)
        await organize(system, change)
        after = state(system)
        await undo(system, first)
        assert state(system) == after


@every_dialect
async def test_only_tags_that_really_changed_are_taken_back(autojump_clock, version):
    async with desk(version=version) as system:
        system.notes.add("older", id="older")
        for rem_id, tag in [("i0", "study"), ("i1", "older")]:
            system.notes.tag(rem_id, tag)
        before = state(system)
        tags = {"addTags": ["study"], "removeTags": ["older"]}
        results = [
            await organize(system, {"remIds": items(3)} | tags),
            await system.call("remnote_update_note", remId="i3", **tags),
        ]
        after = state(system)
        undone = [await undo(system, result) for result in results]
        if version in ("original", "0.8.0"):
            assert named(undone[0]["left"], "does not show tags") == items(3)
            assert (undone[0]["tagged"], state(system)) == (0, after)
        else:
            assert ([result["tagged"] for result in undone], state(system)) == ([2, 1], before)


@pytest.mark.parametrize("then", ["0.14.0", "0.17.0"])
@pytest.mark.parametrize("now", ["0.14.0", "0.17.0"])
async def test_tags_are_checked_against_the_plugin_of_the_day(autojump_clock, then, now):
    async with desk(version=then) as system:
        for name in ("older", "doomed"):
            system.notes.tag("i0", system.notes.add(name, id=name).id)
        change = {"remIds": items(3), "addTags": ["study"], "removeTags": ["older", "doomed"]}
        result = await organize(system, change)
        system.notes.remove("doomed")
        system.notes.untag("i1", "study")
        system.notes.remove("i2")
        system.fault(t.VersionChange(now))
        await trio.sleep(3)
        undone = await undo(system, result)
        assert (own_tags(system, "i0"), system.notes.titled("doomed")) == (["older"], [])
        assert named(undone["left"], "tag has been changed") == ["i0", "i1"]
        assert named(undone["left"], "no longer exists") == ["i2"]


async def test_an_older_plugin_leaves_moves_for_later(autojump_clock):
    async with desk() as system:
        before, result = state(system), await organize(system, move("i1", "p0"))
        with system.fault(t.VersionChange("0.15.0")):
            await trio.sleep(3)
            assert named((await undo(system, result))["left"], "0.16") == ["i1"]
        system.plugin.reconnect()
        await trio.sleep(3)
        await undo(system, result)
        assert state(system) == before


@pytest.mark.parametrize("fault", [t.ReplyLost, t.NeverApplied])
@pytest.mark.parametrize(
    ("tool", "arguments", "action", "nth", "count"),
    [
        ("remnote_update_tags", {"addTagRemIds": ["study"]}, "update_tags", 1, "tagged"),
        (
            "remnote_set_document_status",
            {"isDocument": True, "dryRun": False},
            "set_document_status",
            2,  # After the dry run.
            "documentStatus",
        ),
        ("remnote_move_note", {"newParentRemId": "p0", "dryRun": False}, "move_note", 1, "moved"),
    ],
)
async def test_faults_in_a_write_and_its_undo(
    autojump_clock, fault, tool, arguments, action, nth, count
):
    async with desk() as system:
        before = state(system)
        with system.fault(fault(action=action, nth=nth)):
            await error_of(system, tool, remId="i1", **arguments)
        undone = await undo(system, {"entry": 1})
        assert state(system) == before
        if fault is t.NeverApplied:
            assert (undone[count], named(undone["left"], "never answered")) == (0, ["i1"])
        result = await system.call(tool, remId="i1", **arguments)
        assert state(system) != before
        with system.fault(fault(action=action, nth=nth)):
            await error_of(system, "remnote_undo", entry=result["entry"])
        undone = await undo(system, result)
        assert (undone[count], undone["replayed"], state(system)) == (1, True, before)


async def test_document_status_that_changed_since_or_never_did_is_left(autojump_clock):
    async with desk() as system:
        same, made = [
            await system.call(
                "remnote_set_document_status", remId=rem_id, isDocument=True, dryRun=False
            )
            for rem_id in ("inbox", "i0")
        ]
        system.notes.notes["i0"].document = False
        before = state(system)
        assert "changed nothing" in (await undo(system, same))["warnings"][0]
        assert named((await undo(system, made))["left"], "changed since") == ["i0"]
        assert state(system) == before


async def test_text_and_new_notes_are_listed_as_left(autojump_clock):
    async with desk() as system:
        result = await system.call(
            "remnote_update_note", remId="i0", title="New", appendContent="x", addTags=["1. new"]
        )
        undone = await undo(system, result)
        (line,), (tag,) = system.notes.children("i0"), system.notes.titled("1. new")
        assert undone["retitled"] == 1
        assert named(undone["left"], "cannot delete the notes") == [line.id]
        assert named(undone["left"], "cannot delete the tags") == [tag.id]
        assert (undone["tagged"], own_tags(system, "i0")) == (1, [])


@pytest.mark.parametrize("entry", [1, 99])  # 1 is the number that the undo itself gets.
async def test_an_unknown_entry_is_refused(autojump_clock, entry):
    async with desk() as system:
        error = await error_of(system, "remnote_undo", entry=entry)
        assert f"no entry {entry}" in error.message


async def test_a_pruned_entry_is_refused(autojump_clock):
    async with desk() as system:
        await organize(system, move("i0", "p0"))
        await organize(system, move("i1", "p0"))
        older = "UPDATE entries SET journal_age = -1e9 WHERE id = 1"
        await system.database.transact(lambda db: db.execute(older))
        assert "30 days" in (await error_of(system, "remnote_undo", entry=1)).message


async def test_an_undo_waits_for_its_entry_to_finish(autojump_clock):
    async with desk(windows=2) as system, trio.open_nursery() as nursery:
        before = state(system)
        held = system.fault(t.StillRunning(2, action="move_note", nth=2))
        nursery.start_soon(organize, system, move("i0 i1 i2", "p0"))
        await held.wait_fired()
        undone = await undo(system.windows[1], {"entry": 1})
        assert (undone["moved"], state(system)) == (3, before)


async def test_a_move_that_failed_goes_back_between_those_that_did_not(remnote_bridge):
    notes = remnote_bridge.notes
    notes.add("Shelf", id="shelf")
    for letter in "bcd":
        notes.add(letter, "shelf", id=letter)
    changes = [{"remIds": ["c", "d", "b"], "moveTo": "inbox"}]
    entry = (await remnote_bridge.call("remnote_organize", changes=changes, dryRun=False))["entry"]
    with remnote_bridge.fault(t.ErrorReply(action="move_note", nth=2)):
        assert (await remnote_bridge.call("remnote_undo", entry=entry))["moved"] == 2
    assert (await remnote_bridge.call("remnote_undo", entry=entry))["moved"] == 1
    assert [note.id for note in notes.children("shelf")] == ["b", "c", "d"]
