"""Each way in which a request can end, as the owner and as a guest."""

import uuid

import pytest
import trio

from tests.link.rig import CLOG, drain, settle
from trio_bridge.link import frames
from trio_bridge.link.outcomes import Cause, Done, LateOutcome, NotSent, Refused, Unknown
from trio_bridge.link.pending import MAX_PENDING


@pytest.fixture
async def peer(rig, window):
    return await rig.plugin()


@pytest.fixture
async def plugin(window, peer):
    return await window.link.attach()


async def clog(rig, peer, plugin):
    """Keep the writer busy, so that what follows stays in the queue."""
    peer.process.freeze()
    job = rig.start(plugin.request, "clog", CLOG)
    await settle()
    return job


def kind(outcome):
    return type(outcome), outcome.cause


async def test_replies_find_their_callers_in_any_order(autojump_clock, rig, peer, plugin):
    jobs = [rig.start(plugin.request, "search", {"n": n}) for n in range(20)]
    requests = [await peer.receive() for _ in jobs]
    for request in reversed(requests):
        await peer.send(id=request["id"], result=request["payload"]["n"])
    assert [await job.result() for job in jobs] == [Done(n) for n in range(20)]
    assert len({uuid.UUID(request["id"]) for request in requests}) == 20


async def test_an_error_is_a_refusal_in_the_plugins_words(autojump_clock, rig, peer, plugin):
    job = rig.start(plugin.request, "read_note", {"text": "\ud83d é"}, request_id="mine")
    request = await peer.receive()
    assert request == {"id": "mine", "action": "read_note", "payload": {"text": "\ud83d é"}}
    await peer.send(id="mine", error="No \ud83d é")
    assert await job.result() == Refused("No \ud83d é")


@pytest.mark.parametrize(("timeout", "seconds"), [(None, 5), (0.5, 0.5), (12, 12)])
async def test_the_deadline_gives_unknown_and_the_reply_is_late(
    autojump_clock, window, peer, plugin, timeout, seconds
):
    began = trio.current_time()
    outcome = await plugin.request("write", {}, request_id="w", timeout=timeout)
    assert kind(outcome) == (Unknown, Cause.DEADLINE)
    assert f"RemNote did not answer within {seconds} s" in outcome.reason
    assert trio.current_time() - began == pytest.approx(seconds)
    await peer.answer("landed")
    assert await window.link.late_outcomes.receive() == LateOutcome("w", Done("landed"))


async def test_a_deadline_in_the_queue_sends_nothing_and_spoils_nothing(
    autojump_clock, rig, peer, plugin
):
    first = await clog(rig, peer, plugin)
    assert kind(await plugin.request("second", {})) == (NotSent, Cause.DEADLINE)
    assert kind(await first.result()) == (Unknown, Cause.DEADLINE)
    peer.process.thaw()
    third = rig.start(plugin.request, "third", {})
    assert (await peer.receive())["payload"] == CLOG
    assert (await peer.answer(3))["action"] == "third"
    assert await third.result() == Done(3)


async def test_cancelling_in_the_queue_is_reported_as_not_sent(
    autojump_clock, rig, window, peer, plugin
):
    await clog(rig, peer, plugin)
    jobs = [rig.start(plugin.request, "write", {}, request_id=id_) for id_ in ("w", None)]
    await settle()
    for job in jobs:
        job.scope.cancel()
    await settle()
    [late] = drain(window.link.late_outcomes)
    assert (late.request_id, kind(late.outcome)) == ("w", (NotSent, Cause.CANCELLED))
    peer.process.thaw()
    rig.start(plugin.request, "next", {})
    assert [(await peer.receive())["action"] for _ in range(2)] == ["clog", "next"]


async def test_a_caller_that_is_cancelled_already_sends_nothing(
    autojump_clock, rig, window, peer, plugin
):
    for n in range(20):
        with trio.CancelScope() as scope:
            scope.cancel()
            await plugin.request("write", {}, request_id=str(n))
    assert [type(late.outcome) for late in drain(window.link.late_outcomes)] == [NotSent] * 20
    rig.start(plugin.request, "next", {})
    assert (await peer.receive())["action"] == "next"


@pytest.mark.parametrize("head_start", range(12))
async def test_a_reply_that_races_a_cancellation_is_told_exactly_once(
    autojump_clock, rig, window, peer, plugin, head_start
):
    job = rig.start(plugin.request, "write", {}, request_id="w")
    await peer.answer("landed")
    for _ in range(head_start):
        await trio.lowlevel.checkpoint()
    job.scope.cancel()
    await settle()
    told = [job.value, *(late.outcome for late in drain(window.link.late_outcomes))]
    assert [outcome for outcome in told if outcome] == [Done("landed")]


@pytest.mark.parametrize("how", ["close", "reset"])
async def test_a_disconnect_ends_everything_in_one_instant(
    autojump_clock, rig, window, peer, plugin, how
):
    sent = [rig.start(plugin.request, "read", {}) for _ in range(50)]
    for _ in sent:
        await peer.receive()
    sent.append(await clog(rig, peer, plugin))
    queued = rig.start(plugin.request, "write", {})
    await trio.sleep(1)
    peer.stream.reset() if how == "reset" else peer.stream.cut()
    now = trio.current_time()
    assert {kind(await job.result()) for job in sent} == {(Unknown, Cause.DISCONNECT)}
    assert kind(await queued.result()) == (NotSent, Cause.DISCONNECT)
    assert {job.ended_at for job in [*sent, queued]} == {now}
    assert isinstance(await window.link.attach(0), NotSent)


async def test_replies_just_before_a_close_are_kept(autojump_clock, rig, peer, plugin):
    jobs = [rig.start(plugin.request, "write", {}) for _ in range(10)]
    for _ in jobs:
        await peer.answer("landed")
    await peer.socket.aclose()
    assert [await job.result() for job in jobs] == [Done("landed")] * 10


async def test_a_request_stays_with_its_connection_and_a_reply_need_not(
    autojump_clock, rig, window, peer, plugin
):
    job = rig.start(plugin.request, "write", {}, request_id="w")
    await peer.receive()
    await peer.socket.aclose()
    assert kind(await job.result()) == (Unknown, Cause.DISCONNECT)
    waiting = rig.start(window.link.wait_late_outcome, "w")
    again = await rig.plugin("0.14.0")
    assert kind(await plugin.request("write", {})) == (NotSent, Cause.DISCONNECT)
    await again.send(id="w", result="landed")
    assert await waiting.result() == LateOutcome("w", Done("landed"))
    assert (await window.link.attach()).info.connection_id != plugin.info.connection_id


async def test_limits_refuse_at_once(autojump_clock, rig, peer, plugin, monkeypatch):
    rig.start(plugin.request, "read", {}, request_id="taken")
    await settle()
    assert kind(await plugin.request("read", {}, request_id="taken")) == (NotSent, Cause.LIMIT)
    for _ in range(MAX_PENDING - 1):
        rig.start(plugin.request, "read", {})
    await settle()
    assert "1,000 requests" in (await plugin.request("read", {})).reason
    monkeypatch.setattr(frames, "MAX_FRAME", 1000)
    assert await plugin.request("write", CLOG) == frames.TOO_LARGE
    assert trio.current_time() < 1


GARBAGE = [
    b"\x00binary",
    *["", "{", "null", "[]", '"id"', "[" * 100_000, "9" * 5000, "NaN"],
    *['{"id":[1],"result":1}', '{"id":{},"error":1}', '{"id":"w"}', '{"type":[]}'],
    *['{"id":"other","result":1}'] * 3,
    '{"type":"hello","version":"9.9.9"}',
]


async def test_garbage_harms_no_request(autojump_clock, rig, window, peer, plugin):
    job = rig.start(plugin.request, "write", {}, request_id="w")
    await peer.receive()
    for message in GARBAGE:
        await peer.socket.send_message(message)
    for result in ("first", "second", "third"):
        await peer.send(id="w", result=result)
    assert await job.result() == Done("first")
    assert (await window.link.attach()).info == plugin.info


async def test_statistics_count_this_windows_requests_only(
    autojump_clock, rig, window, peer, plugin
):
    done = rig.start(plugin.request, "read", {})
    await trio.sleep(0.5)
    await peer.answer(1)
    await done.result()
    rig.start(plugin.request, "read", {})
    await peer.send(id=(await peer.receive())["id"], error="no")
    await plugin.request("read", {})
    with trio.move_on_after(1):
        await plugin.request("read", {})
    rig.start(plugin.request, "read", {})
    await settle()
    counts = (await window.link.status()).statistics
    assert (counts.done, counts.refused, counts.unknown, counts.not_sent) == (1, 1, 2, 0)
    assert (counts.pending, counts.p99_latency_ms, counts.uptime_seconds) == (1, 500, 6.5)
