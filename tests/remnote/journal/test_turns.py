"""Parallel writes to one place end as some order of them would. Others stay parallel."""

import pytest
import trio

from tests.support.notes import error_of, every_dialect, system_on, titles_under
from trio_bridge import testing as t
from trio_bridge.remnote.journal import turns

in_one_window_or_two = pytest.mark.parametrize("second", [0, 1], ids=["one window", "two"])


def lines(letter):
    return [f"{letter}{number}" for number in range(6)]


async def together(*calls):
    """Each call's result, or its error."""
    outcomes = [None] * len(calls)

    async def make(index, window, tool, arguments):
        try:
            outcomes[index] = await window.call(f"remnote_{tool}", **arguments)
        except t.CallError as error:
            outcomes[index] = error

    async with trio.open_nursery() as nursery:
        for index, call in enumerate(calls):
            nursery.start_soon(make, index, *call)
    return outcomes


def slow_system(version="0.17.0"):
    plugin = t.SimulatedPlugin(version, note_cost=0.01)
    plugin.settings.accept_replace_operation = True
    return t.open_system(plugin, windows=2)


def append(letter, to):
    return "update_note", {"remId": to, "appendContent": "\n".join(lines(letter))}


@every_dialect
@in_one_window_or_two
@pytest.mark.parametrize(
    "name", ["tromso", "Tromsø in February", "remnote.com/doc/tromso"], ids=["id", "title", "link"]
)
async def test_two_appends_do_not_interleave(autojump_clock, version, second, name):
    async with slow_system(version) as system:
        a, b = system.windows[0], system.windows[second]
        await together((a, *append("a", "tromso")), (b, *append("b", name)))
        added = titles_under(system, "tromso")[1:]
        assert added in (lines("a") + lines("b"), lines("b") + lines("a"))
        assert await system.leaks() == []


@in_one_window_or_two
async def test_two_replacements_do_not_mix(autojump_clock, second):
    async with slow_system() as system:
        calls = [
            (window, "replace_children", {"parentRemId": "inbox", "content": "\n".join(lines(c))})
            for window, c in [(system.windows[0], "a"), (system.windows[second], "b")]
        ]
        await together(*calls)
        assert titles_under(system, "inbox") in (lines("a"), lines("b"))


async def test_a_call_of_several_steps_is_not_split_by_another(autojump_clock):
    async with slow_system() as system:
        first, second = system.windows
        tool, long = append("a", "inbox")
        await together(
            (first, tool, long | {"title": "A"}),
            (second, tool, {"remId": "inbox", "title": "B", "appendContent": "b"}),
        )
        end = system.notes.find("inbox").title, titles_under(system, "inbox")[1:]
        assert end in [("B", [*lines("a"), "b"]), ("A", ["b", *lines("a")])]


@in_one_window_or_two
@pytest.mark.parametrize(
    "parents", [("trips", "kitchen"), ("aurora", "batter")], ids=["each other", "descendants"]
)
async def test_moves_that_would_make_a_cycle_reach_the_plugin_one_by_one(
    autojump_clock, second, parents
):
    """The plugin checks for a cycle some calls before it moves, so two at once would both pass."""
    running, most = set(), 0

    def observe(event):
        nonlocal most
        if event.kind == "received" and event.frame.get("action") == "move_note":
            running.add(event.frame["id"])
            most = max(most, len(running))
        elif event.kind == "sent":
            running.discard(event.frame.get("id"))

    async with slow_system() as system:
        system.plugin.observer = observe
        system.fault(t.Latency(1, action="move_note"))
        windows = system.windows[0], system.windows[second]
        outcomes = await together(
            *(
                (window, "move_note", {"remId": note, "newParentRemId": parent, "dryRun": False})
                for window, note, parent in zip(windows, ("kitchen", "trips"), parents, strict=True)
            )
        )
    [refused] = (each for each in outcomes if isinstance(each, t.CallError))
    assert (most, refused.failure) == (1, t.Failure.REFUSED)


async def test_opposite_moves_do_not_wait_for_each_other_for_ever(autojump_clock):
    async with slow_system() as system:
        moves = [("telescope", "kitchen"), ("pancakes", "inbox")]
        start = trio.current_time()
        await together(
            *(
                (window, "move_note", {"remId": note, "newParentRemId": to, "dryRun": False})
                for window, (note, to) in zip(system.windows, moves, strict=True)
            )
        )
        assert [(note, system.notes.find(note).parent) for note, _ in moves] == moves
        assert trio.current_time() - start < 1


async def test_the_second_move_of_a_note_is_undone_to_where_the_first_left_it(autojump_clock):
    async with slow_system() as system:
        outcomes = await together(
            *(
                (window, "move_note", {"remId": "moon", "newParentRemId": to, "dryRun": False})
                for window, to in zip(system.windows, ("inbox", "kitchen"), strict=True)
            )
        )
        first, last = sorted(outcomes, key=lambda moved: moved["oldParentRemId"] != "watched")
        await system.call("remnote_undo", entry=last["entry"])
        assert system.notes.find("moon").parent == first["newParentRemId"]


async def test_unrelated_writes_stay_parallel(autojump_clock):
    async with system_on(windows=2) as system:
        system.fault(t.Latency(1, action="insert_children"))
        start = trio.current_time()
        parents = ["inbox", "kitchen", "pancakes", "trips"]
        await together(*((system.windows[n % 2], *append("a", p)) for n, p in enumerate(parents)))
        assert trio.current_time() - start == 1
        assert all(titles_under(system, parent)[-6:] == lines("a") for parent in parents)


async def test_many_writes_to_one_place_all_get_their_turn(autojump_clock):
    async with system_on(windows=2) as system:
        system.fault(t.Latency(1, action="insert_children"))
        letters = "abcdefghijklmnopqrst"
        await together(*((system.windows[ord(c) % 2], *append(c, "inbox")) for c in letters))
        assert sorted(titles_under(system, "inbox")[1:]) == [n for c in letters for n in lines(c)]


async def test_a_write_waits_for_one_whose_caller_has_gone(autojump_clock):
    async with slow_system() as system:
        system.fault(t.StillRunning(2, steps=2, action="insert_children", nth=1))
        with trio.move_on_after(1):
            await together((system.windows[0], *append("a", "inbox")))
        await together((system.windows[1], *append("b", "inbox")))
        assert titles_under(system, "inbox")[1:] == lines("a") + lines("b")


async def test_a_write_that_never_gets_its_turn_is_not_sent(autojump_clock):
    async with system_on() as system:
        plugin = await system.windows[0].link.attach()
        async with plugin.hold(*turns.of_notes(["inbox"]), 1):
            tool, arguments = append("a", "inbox")
            error = await error_of(system, f"remnote_{tool}", **arguments)
        assert (error.failure, len(titles_under(system, "inbox"))) == (t.Failure.NOT_SENT, 1)
        assert "still writing to the same notes" in error.message


@pytest.mark.parametrize("delay", [0, 0.02, 0.04, 0.06, 0.08, 0.1])
async def test_a_replacement_deletes_nothing_that_is_not_in_its_copy(autojump_clock, delay):
    async with slow_system() as system, trio.open_nursery() as nursery:
        first, second = system.windows
        replace = {"parentRemId": "astronomy", "content": "new"}
        nursery.start_soon(together, (first, "replace_children", replace))
        await trio.sleep(delay + 0.001)
        move = {"remId": "telescope", "newParentRemId": "largest", "dryRun": False}
        await together((second, "move_note", move))
        await trio.sleep(10)
        await system.call("remnote_undo", entry=1)
        assert len(system.notes.titled("Return the borrowed telescope")) == 1


@pytest.mark.parametrize("delay", [0, 0.02, 0.04])
async def test_the_journal_and_a_write_to_the_daily_document_take_turns(autojump_clock, delay):
    async with slow_system() as system, trio.open_nursery() as nursery:
        day = system.notes.find((await system.call("remnote_append_journal", content="x"))["remId"])
        nursery.start_soon(together, (system, *append("a", day.parent)))
        await trio.sleep(delay)
        await system.call("remnote_append_journal", content="\n".join(lines("b")), timestamp=False)
        await trio.sleep(10)
        added = titles_under(system, day.parent)[1:]
        assert added in (lines("a") + lines("b"), lines("b") + lines("a"))


async def test_a_write_is_warned_of_a_replacement_that_may_still_run(autojump_clock):
    async with slow_system() as system:
        system.fault(t.AppliedLate(30, action="replace_children"))
        await error_of(system, "remnote_replace_children", parentRemId="inbox", content="a")
        await trio.sleep(15)
        [result] = await together((system, *append("b", "inbox")))
        assert "If it still runs, it deletes" in str(result["warnings"])


async def test_notes_that_a_late_clearing_deletes_can_be_rebuilt_again(autojump_clock):
    async with slow_system() as system:
        before = system.notes.outline("planets")
        await system.call("remnote_replace_children", parentRemId="planets", content="a")
        system.fault(t.AppliedLate(12, action="replace_children", nth=1))
        await error_of(system, "remnote_undo", entry=1)
        forced = await system.call("remnote_undo", entry=1, force=True)
        assert "undo the replacement once more" in str(forced["warnings"])
        await trio.sleep(60)
        assert system.notes.outline("planets") == ""
        for _ in range(2):
            await system.call("remnote_undo", entry=1)
            assert system.notes.outline("planets") == before
