"""The simulated bundled plugin, as the link meets it. `tests/plugin` tests its relay."""

import pytest
import trio

from trio_bridge import testing as t
from trio_bridge.testing.model import NotSimulatedError


def create(text):
    args = {"markdown": text, "parentId": "trips"}
    return {"method": "rem.createSingleRemWithMarkdown", "args": args, "pick": ["text"]}


THREE = [create("a"), create("b"), create("c")]


def system_on(version="bundled", **options):
    return t.open_system(t.SimulatedPlugin(version, **options))


async def send(system, calls):
    plugin = await system.owner.link.attach()
    payload = {"calls": calls, "budgetMs": 4000, "callLimitMs": 2000, "maxChars": 10_000}
    return await plugin.request("relay.run", payload)


def made(system):
    return "".join(
        sorted(note.title for note in system.notes.children("trips") if note.id != "tromso")
    )


async def test_it_greets_as_the_bundled_plugin_and_counts_its_calls(autojump_clock):
    async with system_on() as system:
        info = (await system.owner.link.attach()).info
        assert (info.bundled, info.knowledge_base) == (True, system.notes.id)
        answers = [{"text": [text]} for text in "abc"]
        assert (await send(system, THREE)).result == {"answers": answers, "stopped": None}
        assert system.plugin.remnote.calls["rem.createSingleRemWithMarkdown"] == 3


async def test_live_costs_pass_on_the_clock_one_call_at_a_time(autojump_clock):
    read = [{"method": "rem.isDocument", "args": {"remId": "trips"}}] * 100
    async with system_on("bundled-awkward") as system:
        start = trio.current_time()
        async with trio.open_nursery() as nursery:
            for calls in (read, read, THREE):
                nursery.start_soon(send, system, calls)
        assert trio.current_time() - start == pytest.approx(201 * 0.0005 + 3 * 0.025)


@pytest.mark.parametrize(("after", "expected"), [(False, "a"), (True, "ab")])
async def test_a_reload_strikes_before_or_after_one_call(autojump_clock, after, expected):
    async with system_on() as system:
        system.fault(t.ReloadAtCall(after, action="write", nth=2))
        await send(system, THREE)
        await trio.sleep(5)
        assert (made(system), system.plugin.connections) == (expected, 2)


@pytest.mark.parametrize(
    ("kind", "options", "reason", "at_once", "in_the_end"),
    [
        (t.CallUnanswered, {}, "timeout", "ab", "ab"),
        (t.CallLate, {"seconds": 3}, "timeout", "a", "ab"),
        (t.CallFails, {}, "error", "a", "a"),
    ],
)
async def test_a_call_that_goes_wrong_stops_its_list(
    autojump_clock, kind, options, reason, at_once, in_the_end
):
    async with system_on() as system:
        system.fault(kind(**options, action="rem.createSingleRemWithMarkdown", nth=2))
        result = (await send(system, THREE)).result
        assert (len(result["answers"]), result["stopped"]["reason"]) == (1, reason)
        assert made(system) == at_once
        await trio.sleep(5)
        assert made(system) == in_the_end


async def test_cancelling_a_request_stops_its_list(autojump_clock):
    async with system_on(call_cost=1) as system:
        with trio.move_on_after(1.5):
            await send(system, THREE)
        await trio.sleep(5)
        assert made(system) == "a"


async def test_the_plugins_swap_over_the_same_notes(autojump_clock):
    async with system_on() as system:
        await send(system, THREE)
        with system.fault(t.VersionChange("0.17.0")):
            await trio.sleep(5)
            assert not (await system.owner.link.attach()).info.bundled
            assert "- c\n" in (await system.call("remnote_read_note", remId="trips"))["content"]
        system.plugin.reconnect()
        await trio.sleep(5)
        assert (await system.owner.link.attach()).info.bundled


async def test_another_knowledge_base_is_open_until_the_switch_is_healed(autojump_clock):
    async def seen():
        await trio.sleep(5)
        find = {"method": "rem.findOne", "args": {"remId": "trips"}, "pick": ["_id"]}
        [found] = (await send(system, [find])).result["answers"]
        return (await system.owner.link.attach()).info.knowledge_base, found

    async with system_on() as system:
        with system.fault(t.KnowledgeBaseSwitch()):
            assert await seen() == ("kb-other", None)
        assert await seen() == ("kb-main", {"_id": "trips"})


async def test_a_call_that_is_not_simulated_fails_the_test(autojump_clock):
    hidden = {"method": "rem.setText", "args": {"remId": "parallax~aliases", "text": []}}
    with pytest.RaisesGroup(NotSimulatedError, flatten_subgroups=True):
        async with system_on() as system:
            await send(system, [hidden])
