"""`plugin check` passes on a RemNote that the bridge works with, and names what else it finds."""

import datetime
import itertools
import re

import attrs
import pytest
import trio

from tests.support.notes import system_on
from trio_bridge.calls import CallError, Failure
from trio_bridge.remnote.bundled.checking.scratch import TITLE
from trio_bridge.remnote.bundled.markers import TRASH_TITLE
from trio_bridge.remnote.runner import check_remnote
from trio_bridge.testing import SimulatedPlugin, open_system
from trio_bridge.testing.faults import CallUnanswered, ReloadAtCall
from trio_bridge.testing.model.remnote.cards import every_card
from trio_bridge.testing.model.remnote.quirks import AWKWARD, Quirks
from trio_bridge.testing.model.remnote.writes import WRITES

# Each switch that breaks a fact: the checks that fail, and words from the first of them.
BREAKING = {
    "shuffled_children": (["order"], "getChildrenRem"),
    "creates_at_top_level": (["markers"], "parent"),
    "creates_blank": (["markers"], "marker"),
    "edit_renews_cards": (["card ids"], "An edit"),
    "move_renews_cards": (["card ids"], "A move"),
    "ignores_practice": (["practice", "trash"], "setEnablePractice"),
    "flattens_rich_text": (["rich text", "reads", "card ids", "practice"], "formatting"),
}


async def check(system):
    found = []
    now = system.notes.clock.timestamp()
    await check_remnote(await system.windows[0].link.attach(), 5, now, found.append)
    return {each.name: each for each in found}


def named(found, status):
    return [name for name, each in found.items() if each.status == status]


def lived_in(system):
    system.plugin.remnote.focused = "planets"
    [card] = system.notes.titled("Largest planet")
    card.reviews["f"] = [{"date": 1, "score": 1}]
    system.plugin.remnote.answer("date.getTodaysDoc", {})


def outside_the_trash(system):
    tops = [top for top in system.notes.children(None) if top.title != TRASH_TITLE]
    below = [note for top in tops for _, note in system.notes.descendants(top.id)]
    return [repr(note) for note in tops + below]


def due(system):
    return {card["_id"] for card in every_card(system.plugin.remnote) if "activeNextTime" in card}


def replace_answer(system, method, change):
    remnote = system.plugin.remnote
    answer = remnote.answer
    remnote.answer = lambda m, args: change(answer, args) if m == method else answer(m, args)


@pytest.mark.parametrize(
    ("version", "warnings"), [("bundled", []), ("bundled-awkward", ["all notes", "reviews"])]
)
async def test_it_passes_and_leaves_only_its_document_in_the_trash(
    autojump_clock, version, warnings
):
    async with system_on(version) as system:
        lived_in(system)
        before = outside_the_trash(system), due(system)
        for _ in range(2):
            found = await check(system)
            assert (named(found, "failed"), named(found, "warning")) == ([], warnings), found
        await trio.sleep(60)
        assert (outside_the_trash(system), due(system)) == before
        [trash] = system.notes.titled(TRASH_TITLE)
        assert [note.title for note in system.notes.children(trash.id)] == [TITLE, TITLE]
    assert "planet" not in repr(found).lower()


def test_every_switch_is_tried():
    switches = {name for name, on in attrs.asdict(AWKWARD).items() if not on}
    assert switches - {"counts_before_removal"} == BREAKING.keys()


@pytest.mark.parametrize("base", [Quirks(), AWKWARD], ids=["plain", "awkward"])
@pytest.mark.parametrize("switch", BREAKING)
async def test_a_broken_fact_is_named_and_no_note_is_left_outside_the_trash(
    autojump_clock, switch, base
):
    async with system_on("bundled") as system:
        system.plugin.remnote.quirks = attrs.evolve(base, **{switch: True})
        before = outside_the_trash(system)
        found = await check(system)
        assert outside_the_trash(system) == before
    failed, words = BREAKING[switch]
    assert named(found, "failed") == failed
    assert words in found[failed[0]].detail


@pytest.mark.parametrize(("switch", "way"), [(False, "after"), (True, "before")])
async def test_either_way_to_count_a_move_is_named_and_a_real_move_copes(
    autojump_clock, switch, way
):
    async with system_on("bundled") as system:
        system.plugin.remnote.quirks = Quirks(counts_before_removal=switch)
        order = (await check(system))["order"]
        first, *rest = [note.id for note in system.notes.children("astronomy")]
        arguments = {"newParentRemId": "astronomy", "position": "last", "dryRun": False}
        await system.call("remnote_move_note", remId=first, **arguments)
        assert [note.id for note in system.notes.children("astronomy")] == [*rest, first]
    assert (order.status, f"{way} the note" in order.detail) == ("ok", True)


# The daily document is not made, and the bridge sets no powerup's property.
SETTERS = sorted(WRITES.keys() - {"date.getTodaysDoc", "rem.setPowerupProperty"})


@pytest.mark.parametrize("method", SETTERS)
async def test_any_write_that_does_nothing_is_a_mismatch(autojump_clock, method):
    async with system_on("bundled") as system:
        replace_answer(system, method, lambda *_: {})
        assert named(await check(system), "failed")


@pytest.mark.parametrize(
    ("method", "reply", "failed"),
    [
        ("rem.getCards", {"error": "No cards today"}, ["card ids", "practice", "trash"]),
        ("rem.getCards", {"response": ["an id"]}, ["card ids", "practice", "trash"]),
        ("rem.remsReferencingThis", {"response": []}, ["reads"]),
        ("card.getAll", {"response": [{"history": [{"when": 1}]}]}, ["reviews"]),
    ],
)
async def test_an_error_or_an_odd_answer_stops_only_its_own_facts(
    autojump_clock, method, reply, failed
):
    async with system_on("bundled") as system:
        before = outside_the_trash(system)
        replace_answer(system, method, lambda *_: reply)
        assert named(await check(system), "failed") == failed
        assert outside_the_trash(system) == before


async def test_reviews_that_only_get_all_gives_are_a_mismatch(autojump_clock):
    def without_history(answer, args):
        cards = answer("rem.getCards", args)["response"]
        return {"response": [card | {"history": []} for card in cards]}

    async with system_on("bundled") as system:
        lived_in(system)
        replace_answer(system, "rem.getCards", without_history)
        assert named(await check(system), "failed") == ["reviews"]


async def test_what_is_not_there_to_read_is_a_warning_and_is_not_made(autojump_clock):
    async with system_on("bundled") as system:
        system.notes.clock += datetime.timedelta(days=400)
        assert named(await check(system), "warning") == ["open note", "today", "reviews"]
        assert not system.plugin.remnote.calls["date.getTodaysDoc"]


async def test_times_are_measured_and_a_slow_remnote_is_a_warning(autojump_clock):
    async with system_on("bundled-awkward") as system:
        speed = (await check(system))["speed"]
    times = {name: float(ms) for name, ms in re.findall(r"(\w+) ([\d.]+) ms", speed.detail)}
    for name, cost in {"findOne": 0.5, "createSingleRemWithMarkdown": 25, "addTag": 74}.items():
        assert times[name] == pytest.approx(cost, rel=0.05)
    async with open_system(SimulatedPlugin("bundled", call_cost=0.05)) as system:
        found = await check(system)
    assert (named(found, "failed"), found["speed"].status) == ([], "warning")


@pytest.mark.parametrize("calls", [3, 60, 200])
async def test_the_next_check_trashes_what_a_cancelled_one_left(autojump_clock, calls):
    async with system_on("bundled") as system:
        before = outside_the_trash(system), due(system)
        numbers = itertools.count()
        with trio.CancelScope() as scope:
            system.plugin.calls.on_call = lambda *_: next(numbers) == calls and scope.cancel()
            await check(system)
        assert [note.parent for note in system.notes.titled(TITLE)] == [None]
        assert named(await check(system), "failed") == []
        assert (outside_the_trash(system), due(system)) == before


async def test_a_plugin_that_goes_away_is_no_mismatch(autojump_clock):
    async with system_on("bundled") as system:
        system.plugin.fault(ReloadAtCall(action="rem.addTag"))
        with pytest.raises(CallError, match="the next check trashes it") as caught:
            await check(system)
    assert caught.value.failure is Failure.NOT_SENT


async def test_a_call_that_remnote_never_answers_is_a_mismatch(autojump_clock):
    async with system_on("bundled") as system:
        system.plugin.fault(CallUnanswered(action="rem.setIsSlot"))
        assert named(await check(system), "failed") == ["tables"]


async def test_a_second_check_at_once_is_turned_away(autojump_clock):
    async with system_on("bundled-awkward") as system, trio.open_nursery() as nursery:
        nursery.start_soon(check, system)
        await trio.sleep(1)
        with pytest.raises(CallError, match="Another `plugin check`"):
            await check(system)


@pytest.mark.parametrize(("version", "words"), [("0.17.0", "plugin on"), ("bundled", "forbidden")])
async def test_it_is_refused_where_it_cannot_write(autojump_clock, version, words):
    async with system_on(version) as system:
        system.plugin.remnote.settings["forbid-writes"] = True
        before = system.notes.outline()
        with pytest.raises(CallError, match=words) as caught:
            await check(system)
        assert (caught.value.failure, system.notes.outline()) == (Failure.REFUSED, before)
