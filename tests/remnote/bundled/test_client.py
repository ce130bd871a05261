"""Lists of reads: how they are cut into requests, and how each way of stopping is told."""

import pytest
import trio

from tests.remnote.bundled.reading import system_with
from tests.support.notes import error_of
from trio_bridge.calls import CallError, Failure
from trio_bridge.remnote.bundled import calls
from trio_bridge.remnote.bundled.calls import Reply, Stop, on
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.errors import BlanketRefusalError, OutdatedError
from trio_bridge.testing import CallFails, CallLate, CallUnanswered

DOCUMENTS = [on(rem_id, "isDocument") for rem_id in ("inbox", "planets")]


async def client_of(system):
    return Client(await system.owner.link.attach(), print, system.owner.link.timeout)


@pytest.mark.parametrize(("cost", "requests"), [(0, 3), (0.04, 66)])
async def test_any_number_of_reads_is_answered_once_each(autojump_clock, cost, requests):
    async with system_with(version="bundled", call_cost=cost) as system:
        client = await client_of(system)
        assert await client.run(DOCUMENTS * 1250) == [True, False] * 1250
        assert (client.requests, system.plugin.remnote.calls["rem.isDocument"]) == (requests, 2500)


async def test_answers_too_large_for_one_reply_come_in_several(autojump_clock, monkeypatch):
    monkeypatch.setattr(calls, "MAX_REPLY_CHARACTERS", 60)
    async with system_with() as system:
        client = await client_of(system)
        titles = await client.run([on("inbox", "findOne").picking("text")] * 7)
        assert titles == [{"text": ["Inbox"]}] * 7
        with pytest.raises(CallError, match="Ask for a smaller part"):
            await client.one(on("astronomy", "getDescendants"))


async def test_only_a_bulk_read_may_outlast_the_deadline(autojump_clock):
    async with system_with() as system:
        with system.fault(CallLate(30, action="rem.getDescendants")):
            assert "Jupiter" in await system.call("remnote_read_outline", remId="planets")
        started = trio.current_time()
        with system.fault(CallUnanswered(action="rem.findOne")):
            error = await error_of(system, "remnote_read_note", remId="planets", contentMode="none")
        assert error.failure is Failure.UNKNOWN and "a retry is safe" in error.message
        assert trio.current_time() - started < system.owner.link.timeout


async def test_remnotes_own_words_reach_the_agent(autojump_clock):
    async with system_with() as system:
        system.fault(CallFails("Scope missing", action="rem.findOne"))
        error = await error_of(system, "remnote_read_note", remId="planets")
        assert str(error) == "refused: RemNote answered: Scope missing."


async def test_cancelling_a_read_stops_it_inside_remnote(autojump_clock):
    async with system_with(version="bundled", call_cost=0.001) as system:
        client = await client_of(system)
        with trio.move_on_after(0.1):
            await client.run(DOCUMENTS * 500)
        await trio.sleep(10)
        assert 90 < system.plugin.remnote.calls["rem.isDocument"] < 110


async def test_a_refused_list_is_told_from_a_changed_note(autojump_clock):
    async with system_with() as system:
        client = await client_of(system)
        system.plugin.remnote.settings["forbid-writes"] = True
        for refused, kind, words in [
            (on("inbox", "remove"), BlanketRefusalError, "does not relay"),
            (on("inbox", "setText", text=[]), BlanketRefusalError, "Writes are forbidden"),
            (on("inbox", "isDocument").expecting(False), OutdatedError, "Read it again"),
        ]:
            with pytest.raises(kind, match=words):
                await client.one(refused)


def test_only_a_call_that_may_still_land_is_unknown():
    unknown = [stop for stop in Stop if Reply([], stop).error().failure is Failure.UNKNOWN]
    assert unknown == [Stop.TIMEOUT]


@pytest.mark.parametrize("result", [None, {}, {"answers": [], "stopped": {"reason": "new"}}])
def test_a_reply_of_another_form_is_an_error(result):
    with pytest.raises(CallError, match="not in any form"):
        Reply.of(result)
