import pytest
import trio

from tests.remnote.jobs.organizing.desk import (
    desk,
    items,
    move,
    moves_sent,
    named,
    organize,
    state,
    under,
    undo,
)
from tests.support.notes import error_of, every_dialect, own_tags, writes_sent
from trio_bridge import testing as t
from trio_bridge.calls import MAX_RESULT_BYTES
from trio_bridge.remnote.notes import sibling_order
from trio_bridge.results import size_of

TOOL = "remnote_organize"


async def test_300_items_are_filed_in_two_calls_and_put_back_in_one(autojump_clock):
    async with desk(300, note_cost=0.002) as system:
        before = state(system)
        changes = [{"remIds": items(300)[n::5][::-1], "moveTo": f"Project {n}"} for n in range(5)]
        preview = await system.call(TOOL, changes=changes)
        assert (preview["dryRun"], preview["moved"], state(system)) == (True, 300, before)
        sent = len(system.plugin.requests)
        result = await organize(system, *changes)
        assert len(system.plugin.requests) - sent < 350
        assert (result["moved"], result["failed"]) == (300, 0)
        assert size_of(result) < 500
        for n, change in enumerate(changes):
            assert under(system, f"p{n}").split() == [f"k{n}", *change["remIds"]]
        undone = await undo(system, result)
        assert (undone["moved"], "left" in undone, state(system)) == (300, False, before)


@every_dialect
async def test_100_notes_get_new_tags_that_are_each_made_once(autojump_clock, version):
    async with desk(100, version, note_cost=0.002) as system:
        changes = [
            {"remIds": items(100), "addTags": ["study", "fresh"]},
            {"remIds": items(100)[50:], "addTags": ["later"], "removeTags": ["study"]},
        ]
        preview = await system.call(TOOL, changes=changes)
        assert (preview["tagged"], preview["newTags"]) == (100, ["fresh", "later"])
        assert writes_sent(system) == []
        result = await organize(system, *changes)
        assert (result["tagged"], result["createdTags"]) == (100, ["fresh", "later"])
        assert [len(system.notes.titled(name)) for name in ("study", "fresh", "later")] == [1] * 3
        tags = [sorted(own_tags(system, rem_id)) for rem_id in items(100)]
        assert tags == [["fresh", "study"]] * 50 + [["fresh", "later"]] * 50
        hidden = version in ("original", "0.8.0")
        assert result.get("unverified", False) == hidden
        assert ("does not show tags" in str(preview["cannotUndo"])) == hidden


@pytest.mark.parametrize("version", ["original", "0.8.0", "0.14.0", "0.15.0"])
@pytest.mark.parametrize("dry_run", [True, False])
async def test_moves_are_refused_before_any_tag_is_written(autojump_clock, version, dry_run):
    async with desk(version=version) as system:
        changes = [{"remIds": ["i0"], "addTags": ["fresh"]}, move("i1", "p0")]
        error = await error_of(system, TOOL, changes=changes, dryRun=dry_run)
        assert "0.16" in error.message
        assert writes_sent(system) == []


async def test_a_preview_foresees_what_applying_reports(autojump_clock):
    async with desk() as system:
        changes = [
            move("i0 nowhere study i1 i0", "p0"),
            move("p0 i2", "i1"),  # A cycle only once the first change is made.
            move("i3", "i3"),
            move("i4", "Projekt") | {"addTags": ["never"]},
            move("k1", "p1"),
        ]
        preview = await system.call(TOOL, changes=changes)
        result = await organize(system, *changes)
        assert result.pop("entry")
        assert preview | {"dryRun": False} == result
        assert (result["moved"], result["unchanged"], result["failed"]) == (4, 1, 4)
        assert named(result["failures"], "under itself") == ["i3", "p0"]
        assert named(result["failures"], "No note has") == ["i4", "nowhere"]
        assert named(result["cannotUndo"], "top level") == ["study"]
        assert (under(system, "p0"), under(system, "i1")) == ("k0 i0 study i1", "i2")
        assert not system.notes.titled("never")


@pytest.mark.parametrize("change", [move("Kept", "p0"), move("i1", "Kept")])
async def test_an_ambiguous_name_writes_nothing(autojump_clock, change):
    async with desk() as system:
        changes = [move("i0", "p0") | {"addTags": ["fresh"]}, change]
        error = await error_of(system, TOOL, changes=changes, dryRun=False)
        assert "Projects > Project 3 > Kept (id k3)" in error.message
        assert writes_sent(system) == []


async def test_titles_and_paths_are_echoed_within_a_bound(autojump_clock):
    async with desk(200) as system:
        titles = [f"Inbox > Item number{n}" for n in range(200)]
        result = await organize(system, {"remIds": titles, "moveTo": "Project 1 > Kept"})
        assert under(system, "k1").split() == items(200)
        assert result["resolved"][0]["remId"] == "k1"
        assert "of the 201 names" in result["warnings"][0]


async def test_many_failures_fit_one_result_and_are_all_counted(autojump_clock):
    async with desk() as system:
        unknown = {"remIds": [f"{'無' * 90}{n}" for n in range(300)], "moveTo": "p0"}
        result = await organize(system, unknown, move("i0", "i0"))
        group, rest = result["failures"]
        assert len(group["remIds"]) + group["more"] + rest["more"] == result["failed"] == 301
        assert size_of(result) < MAX_RESULT_BYTES


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"remIds": ["i0"]}, "does nothing"),
        ({"remIds": [], "moveTo": "p0"}, "at least 1"),
        ({"remIds": ["i0"], "moveTo": ""}, "top level"),
        ({"remIds": ["i0"], "addTags": ["a"], "removeTags": ["a "]}, "both added and removed"),
        ({"remIds": ["i0"], "addTags": ["fresh", "[[link]]"]}, "markup"),
        ({"remIds": items(1001), "moveTo": "p0"}, "takes 1000"),
    ],
)
@pytest.mark.parametrize("dry_run", [True, False])
async def test_bad_changes_are_refused(autojump_clock, change, words, dry_run):
    async with desk() as system:
        assert words in (await error_of(system, TOOL, changes=[change], dryRun=dry_run)).message
        assert writes_sent(system) == []


async def test_disabled_writes_stop_the_job_at_once(autojump_clock):
    async with desk() as system:
        system.plugin.settings.accept_write_operations = False
        changes = [move("i0 i1 i2", "p0")]
        assert "would fail" in (await system.call(TOOL, changes=changes))["warnings"][0]
        error = await error_of(system, TOOL, changes=changes, dryRun=False)
        assert "Turn on write operations" in error.message
        assert moves_sent(system) == ["i0"]


@pytest.mark.parametrize("action", ["read_note", "update_tags", "move_note"])
async def test_one_notes_error_stops_no_other(autojump_clock, action):
    async with desk() as system:
        change = {"remIds": ["i2", "i1", "i0"], "addTags": ["study"]}
        change |= {"moveTo": "p0"} if action == "move_note" else {}
        with system.fault(t.ErrorReply("Oops", action=action, nth=2)):
            result = await organize(system, change)
        assert (len(named(result["failures"], "Oops")), result["failed"]) == (1, 1)
        assert result["moved" if action == "move_note" else "tagged"] == 2
        await organize(system, change)
        assert all(own_tags(system, rem_id) == ["study"] for rem_id in items(3))
        assert under(system, "p0") == ("k0 i2 i1 i0" if action == "move_note" else "k0")


async def test_a_move_that_lands_and_then_errs_keeps_its_place(autojump_clock):
    async with desk() as system:
        before = state(system)
        with system.fault(t.PartlyApplied(action="move_note", nth=2)):
            result = await organize(system, move("i2 i1 i0", "p0"))
        assert (result["moved"], under(system, "p0")) == (3, "k0 i2 i1 i0")
        await undo(system, result)
        assert state(system) == before


FAULTS = {
    "reply lost": t.ReplyLost,
    "never applied": t.NeverApplied,
    "applied after the repeat": lambda **aim: t.AppliedLate(30, **aim),
    "reset": t.Reset,
    "cancelled": t.ClientCancels,
    "owner dies": t.OwnerDies,
}


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
@pytest.mark.parametrize("nth", [1, 2, 4, 5])
async def test_a_repeat_sends_what_is_missing_and_keeps_the_order(autojump_clock, fault, nth):
    async with desk(note_cost=0.002, windows=2) as system:
        before = state(system)
        changes = [move("i4 i0 i2", "p0"), move("i3 i1 i5", "inbox"), move("i0", "p1")]
        with system.fault(fault(action="move_note", nth=nth)):
            await error_of(system, TOOL, changes=changes, dryRun=False)
        await trio.sleep(3)
        result = await organize(system, *changes)
        await trio.sleep(40)
        assert [under(system, p) for p in ("p0", "inbox", "p1")] == [
            "k0 i4 i2",
            "i3 i1 i5",
            "k1 i0",
        ]
        assert (result["entry"], result["failed"], result["replayed"]) == (1, 0, True)
        assert len(moves_sent(system)) <= 6
        await undo(system, result)
        assert state(system) == before


@every_dialect
@pytest.mark.parametrize("nth", [1, 3])
async def test_a_repeat_finishes_tagging(autojump_clock, version, nth):
    async with desk(20, version) as system:
        change = {"remIds": items(20), "addTags": ["fresh"]}
        action = "update_tags" if version in ("0.15.0", "0.17.0") else "update_note"
        with system.fault(t.ReplyLost(action=action, nth=nth)):
            await error_of(system, TOOL, changes=[change], dryRun=False)
        result = await organize(system, change)
        assert (result["tagged"], result["createdTags"]) == (20, ["fresh"])
        assert len(system.notes.titled("fresh")) == 1
        assert all(own_tags(system, rem_id) == ["fresh"] for rem_id in items(20))
        assert sum(request.action == action for request in writes_sent(system)) == 21


async def test_a_repeat_after_an_undo_starts_over(autojump_clock):
    async with desk() as system:
        before, change = state(system), move("i3 i1 i0", "p0") | {"addTags": ["study"]}
        with system.fault(t.ReplyLost(action="move_note", nth=2)):
            await error_of(system, TOOL, changes=[change], dryRun=False)
        await undo(system, {"entry": 1})
        assert state(system) == before
        result = await organize(system, change)
        assert (under(system, "p0"), own_tags(system, "i3")) == ("k0 i3 i1 i0", ["study"])
        await undo(system, result)
        assert state(system) == before


async def test_the_user_may_move_notes_meanwhile(autojump_clock):
    async with desk() as system, trio.open_nursery() as nursery:
        held = system.fault(t.StillRunning(1, action="move_note", nth=1))

        async def meddle():
            await held.wait_fired()
            system.notes.remove("k0")
            system.notes.move("i2", "p3")

        nursery.start_soon(meddle)
        result = await organize(system, move("i0 i1 i2", "p0"))
        assert (under(system, "p0"), result["failed"]) == ("i0 i1 i2", 0)
        await undo(system, result)
        assert under(system, "p3") == "k3 i2"


async def until_finished(system, tool, **arguments):
    """Repeat a call as its result asks, and give every result."""
    results = []
    while not results or "next" in results[-1]:
        started = trio.current_time()
        results.append(await system.call(tool, **arguments))
        assert trio.current_time() - started < 45
        assert len(results) < 20
    assert len(results) > 1
    assert len({result["entry"] for result in results}) == 1
    assert all(result["remaining"] for result in results[:-1])
    return results


@pytest.mark.parametrize("moving", [{}, {"moveTo": "p0"}])
async def test_a_slow_job_answers_in_time_and_goes_on(autojump_clock, moving):
    async with desk(100) as system:
        for rem_id in items(80):
            system.notes.tag(rem_id, "study")
        before = state(system)
        changes = [{"remIds": items(100), "addTags": ["study"]} | moving]
        with system.fault(t.Latency(2)):
            assert "Preview fewer" in (await error_of(system, TOOL, changes=changes)).message
            *_, last = await until_finished(system, TOOL, changes=changes, dryRun=False)
            assert (last["tagged"], last["moved"]) == (20, 100 if moving else 0)
            assert len(writes_sent(system)) == last["tagged"] + last["moved"]
            assert under(system, "p0" if moving else "inbox").split()[-100:] == items(100)
        with system.fault(t.Latency(3)):
            *_, undone = await until_finished(system, "remnote_undo", entry=last["entry"])
        assert (undone["tagged"], undone["moved"]) == (last["tagged"], last["moved"])
        assert state(system) == before


async def test_jobs_report_progress_and_keep_to_four_requests(autojump_clock):
    async with desk(120, note_cost=0.01) as system:
        busiest, reports = [0], []
        system.plugin.observer = lambda _: busiest.append(system.plugin.running)

        async def progress(done, total, message):
            reports.append((done, total))
            await trio.lowlevel.checkpoint()

        toolbox = system.windows[0].bridge.toolbox
        change = {"remIds": items(120), "addTags": ["study"], "moveTo": "p0"}
        for tool, arguments in [
            (TOOL, {"changes": [change], "dryRun": False}),
            ("remnote_undo", {"entry": 1}),
        ]:
            reports.clear()
            await toolbox.call(tool, arguments, progress)
            assert reports == sorted(set(reports))
            assert 10 < len(reports) <= 100
            assert reports[-1][0] == reports[-1][1]
        assert 1 < max(busiest) <= 4


async def test_a_parent_too_wide_to_list_loses_only_the_places(autojump_clock, monkeypatch):
    monkeypatch.setattr(sibling_order, "MAX_SIBLINGS", 255)
    async with desk(260) as system:
        result = await organize(system, move("i1", "p0"), move("k1 k2", "inbox"))
        assert under(system, "inbox").endswith("i259 k1 k2")
        assert named(result["cannotUndo"], "too many siblings") == ["i1"]
        undone = await undo(system, result)
        assert (undone["moved"], named(undone["left"], "but last")) == (3, ["i1"])
        assert under(system, "inbox").endswith("i259 i1")
