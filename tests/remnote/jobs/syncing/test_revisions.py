"""Over random revisions, and wherever a sync is cut, no card is lost, doubled or mistaken."""

import contextlib
import itertools
import random

import pytest
import trio

from tests.remnote.jobs.syncing.test_sync import as_imported, changes, merge, outline, state, sync
from tests.support import revisions
from tests.support.revisions import home
from trio_bridge import testing as t
from trio_bridge.outlines.outline import read_outline
from trio_bridge.outlines.tree import walk

BEFORE = (
    "A\n  one >> 1\n  two >> 2\n  six >> 6\n  sap\n  oil\n  old >> 0\nB\n  ten >> 10\n  nine >> 9"
)
AFTER = (
    "Z\n  six >> 6\n  one >> uno\n  sap\n  oil\n  new >> n\n"
    "C\n  two >> 2\nB\n  nine >> 9\n  ten >> 10"
)
FRONTS_ONLY = AFTER.replace("uno", "1").replace("new >> n", "old >> 0\n  new >> n")


@pytest.mark.parametrize("seed", range(3))
async def test_a_random_revision(autojump_clock, seed):
    before, after = revisions.revision(seed)
    text = revisions.text_of(after)
    async with home() as system:
        score, result = await revisions.score(system, before, after)
        assert score.wrong == []
        assert score.counts["kept"] + score.counts["unsure"] >= score.counts["lines"] - 1
        rows, wanted = await outline(system), text.split("\n")
        held = {each["line"] for each in result.get("exceptions", ()) if each["kind"] == "unsure"}
        lines = walk(read_outline(text).lines, lambda line: line.number not in held)
        sure = [wanted[line.number - 1] for _, line in lines if line.number not in held]
        # The notes that unsure lines may mean stay too.
        assert [row for row in rows if row in sure or not held] == sure

        synced = state(system)
        assert changes(await sync(system, text, prune=True)).keys() <= {"unsure"}
        assert state(system) == synced

        await system.call("remnote_undo", entry=result["entry"])
        assert await outline(system) == revisions.text_of(before).split("\n")


@pytest.mark.parametrize("seed", range(10))
async def test_any_small_tree_becomes_any_other(autojump_clock, seed):
    """With so few words, nearly every line has a namesake."""
    rng = random.Random(seed)

    def tree():
        levels = itertools.accumulate(range(8), lambda n, _: rng.randint(0, n + 1), initial=0)
        return "\n".join("  " * level + f"- {rng.choice('abcdef')}" for level in levels)

    before, after = tree(), tree()
    async with home() as system:
        await merge(system, before)
        old = state(system)
        result = await sync(system, after, prune=True)
        assert await outline(system) == after.split("\n")
        assert changes(await sync(system, after, prune=True)) == {}
        await system.call("remnote_undo", entry=result["entry"])
        assert state(system) == old


async def cut_at(version, text, fault):
    """Says whether the fault struck."""
    options = {"prune": version == "bundled"}
    async with home(version) as system:
        await merge(system, BEFORE)
        old, result = state(system), None
        with system.fault(fault), contextlib.suppress(t.CallError):
            result = await sync(system, text, **options)
        was_cut = result is None
        result = result or await sync(system, text, **options)
        assert not {"conflicts", "unsure", "remaining"} & result.keys()
        assert system.notes.outline("home").replace("- ", "") == text + "\n"
        lost = {row[1] for row in old} - {row[1] for row in state(system)}
        assert len(lost) == options["prune"]
        assert changes(await sync(system, text, **options)) == {}
        if version == "bundled":
            await system.call("remnote_undo", entry=result["entry"])
            assert state(system) == old
        return was_cut


@pytest.mark.parametrize(
    ("version", "text", "fault"),
    [
        ("bundled", AFTER, lambda n: t.Reload(1, action="write", nth=n)),
        ("bundled", AFTER, lambda n: t.ReplyLost(action="write", nth=n)),
        ("0.17.0", FRONTS_ONLY, lambda n: t.ReplyLost(action="move_note", nth=n)),
        ("0.17.0", FRONTS_ONLY, lambda n: t.ReplyLost(action="update_note", nth=n)),
    ],
    ids=["reload", "reply lost", "classic move", "classic edit"],
)
async def test_a_cut_sync_is_finished_once_and_undone_whole(autojump_clock, version, text, fault):
    nth = 1
    while await cut_at(version, text, fault(nth)):
        nth += 1
    assert nth > 1


async def test_a_cut_sync_leaves_no_conflict_for_the_next_revision(autojump_clock):
    async with home() as system:
        await merge(system, BEFORE)
        with system.fault(t.ReplyLost(action="rem.setBackText", nth=1)), pytest.raises(t.CallError):
            await sync(system, AFTER, prune=True)
        text = AFTER.replace("uno", "eins").replace("six >> 6", "six >> sechs")
        assert "conflicts" not in await sync(system, text, prune=True)
        assert await outline(system) == await as_imported(text)


async def test_a_slow_sync_goes_on_past_the_time_limit(autojump_clock):
    cards = [f"Question {number} >> old" for number in range(12)]
    text = "\n".join(cards).replace("old", "new")
    async with home() as system:
        await merge(system, "\n".join(cards))
        with system.fault(t.Latency(0.5)):
            results = [await sync(system, text)]
            while "next" in results[-1]:
                results.append(await sync(system, text))
        assert results[0]["remaining"] == 12 - results[0]["edited"] > 0
        assert sum(result["edited"] for result in results) == 12
        assert len({result["entry"] for result in results}) == 1
        assert system.notes.outline("home").count("new") == 12


async def test_notes_that_are_yet_to_be_pruned_are_not_listed_as_left(autojump_clock):
    cards = "\n".join(f"Question {number} >> old" for number in range(12))
    async with home() as system:
        await merge(system, f"{cards}\ndropped")
        with system.fault(t.Latency(0.5)):
            result = await sync(system, cards.replace("old", "new"), prune=True)
    assert (result["trashed"], result["remaining"]) == (0, 13 - result["edited"])
    assert "notInFile" not in result


async def test_progress_tells_of_each_edit_in_a_long_file(autojump_clock):
    cards, reports = "\n".join(f"Question {number} >> old" for number in range(200)), []

    async def progress(*report):
        await trio.lowlevel.checkpoint()
        reports.append(report)

    async with home() as system:
        await merge(system, cards)
        arguments = {"parent": "home", "content": cards.replace("old", "new", 3), "sync": True}
        await system.windows[0].bridge.toolbox.call("remnote_import", arguments, progress)
    assert reports[1:] == [(done, 203, "Editing notes") for done in (201, 202, 203)]
