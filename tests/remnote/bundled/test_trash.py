"""Trashed notes leave practice and every read, and nothing is deleted."""

import pytest

from tests.remnote.bundled.reading import system_with
from tests.remnote.bundled.writes import TRASH, picture, trashed
from tests.remnote.jobs.organizing.desk import named, organize, undo
from tests.support.notes import error_of, system_on, writes_sent
from trio_bridge import testing as t


def trash(*notes):
    return {"remIds": list(notes), "trash": True}


async def test_notes_leave_practice_and_reads_and_come_back_as_they_were(autojump_clock):
    async with system_with() as system:
        system.notes.notes["hottest"].practice = False
        before, changes = picture(system), [trash("largest", "Planets", "trips", "nowhere")]
        foreseen = await system.call("remnote_organize", changes=changes)
        assert picture(system) == before
        result = await organize(system, *changes)
        for each in (foreseen, result):
            assert (each["trashed"], each["trashedBelow"], each["failed"]) == (3, 3, 1)
        assert sorted(note.id for note in trashed(system)) == ["planets", "trips"]
        assert not system.notes.notes["largest"].practice
        assert not (await system.call("remnote_search", query="planet"))["results"]
        assert "aurora" not in str(await system.call("remnote_find", tag="todo"))
        assert "planet" not in str(await system.call("remnote_cards", show="all"))
        assert (await undo(system, result))["restored"] == 6
        assert picture(system, trash=False) == before


async def test_trashing_comes_last_and_a_repeat_keeps_the_counts(autojump_clock):
    rescue = {"remIds": ["hottest"], "moveTo": "inbox"}
    changes = [trash("Planets"), rescue, {"remIds": ["largest"], "addTags": ["old"]}]
    async with system_with() as system:
        foreseen = await system.call("remnote_organize", changes=changes)
        cut = t.ReloadAtCall(True, action="rem.setEnablePractice", nth=2)
        with system.fault(cut), pytest.raises(t.CallError):
            await organize(system, *changes)
        for each in (foreseen, await organize(system, *changes)):
            counts = [each[key] for key in ("moved", "tagged", "trashed", "trashedBelow", "failed")]
            assert counts == [1, 1, 1, 1, 0]
        assert [system.notes.notes[i].practice for i in ("hottest", "largest")] == [True, False]


async def test_a_long_trashing_goes_on_past_the_time_limit(autojump_clock):
    async with system_with(call_cost=0.06) as system:
        ids = [system.notes.add("Card", "planets").id for _ in range(300)]
        results = [await organize(system, trash("planets"))]
        while "next" in results[-1] and len(results) < 9:
            results.append(await organize(system, trash("planets")))
        assert len(results) > 1 and results[-1]["trashedBelow"] == 302
        assert not any(system.notes.notes[rem_id].practice for rem_id in ids)


async def test_the_trash_itself_stays_and_nothing_is_written_into_it(autojump_clock):
    async with system_with() as system:
        entry = await system.call("remnote_append_journal", content="Woke")
        await organize(system, trash(system.notes.notes[entry["remId"]].parent))
        [holder] = system.notes.titled(TRASH)
        assert named((await organize(system, trash(holder.id)))["failures"], "itself") == [
            holder.id
        ]
        assert TRASH in str(await error_of(system, "remnote_append_journal", content="Ate"))


async def test_the_classic_plugin_refuses_before_any_write(autojump_clock):
    async with system_on() as system:
        changes = [{"remIds": ["rest"], "moveTo": "inbox"}, trash("batter")]
        error = await error_of(system, "remnote_organize", changes=changes, dryRun=False)
        assert "trio-bridge plugin on" in str(error) and not writes_sent(system)
