"""How to reach each phase, apply each cause and observe a cell. The page says what to expect."""

import itertools
import signal
from collections.abc import Callable

import trio
import trio.testing
from attrs import frozen

from tests.cancellation.clients import Http, ModernHttp, ModernStdio, Sse, Stdio
from tests.cancellation.stage import A_CALL, A_REQUEST, LINE, TOOL, open_stage, tasks_in
from trio_bridge.link.heartbeat import PING_INTERVAL, SILENCE_LIMIT
from trio_bridge.server.http.sessions import MAX_IDLE_SECONDS
from trio_bridge.testing import (
    CallError,
    HalfOpen,
    ReplyLate,
    Reset,
    StillRunning,
    StopReading,
)

WRITE = "insert_children"
BUSY_DISK_SECONDS = 0.05


async def nothing(stage):
    await trio.lowlevel.checkpoint()


# Each phase begins with the call waiting for a plugin, and returns once the call is in it.


async def queued(stage):
    async def occupy_the_writer():
        plugin = await stage.system.windows[0].link.attach()
        stage.nursery.start_soon(plugin.request, "get_status", {"padding": LINE})
        await trio.sleep(0.01)

    await _stop_reading_before_the_step(stage, occupy_the_writer)


async def being_written(stage):
    await _stop_reading_before_the_step(stage, trio.lowlevel.checkpoint)


async def _stop_reading_before_the_step(stage, and_then):
    reached = trio.Event()

    async def before_step():
        if not reached.is_set():
            stage.plugin.fault(StopReading())
            await and_then()
            reached.set()

    stage.disk.before_step = before_step
    await stage.start_plugin()
    await reached.wait()
    await trio.sleep(0.01)
    assert not stage.received(WRITE)


async def awaiting_the_reply(stage):
    held = stage.plugin.fault(StillRunning(action=WRITE))
    await stage.start_plugin()
    await held.wait_fired()


async def reply_arrived(stage):
    reached = trio.Event()

    async def before_outcome():
        reached.set()
        await trio.sleep(BUSY_DISK_SECONDS)

    stage.disk.before_outcome = before_outcome
    stage.plugin.fault(ReplyLate(stage.reply_delay, action=WRITE))
    await stage.start_plugin()
    await reached.wait()
    assert stage.copies() == 1


async def between_steps(stage):
    held = stage.plugin.fault(StillRunning(action="search"))
    await stage.start_plugin()
    await held.wait_fired()
    assert stage.copies() == 1


PHASES = {
    "Waiting for a plugin": nothing,
    "Queued": queued,
    "Being written": being_written,
    "Awaiting the reply": awaiting_the_reply,
    "Reply arrived": reply_arrived,
    "Between steps": between_steps,
}


@frozen
class Cause:
    """`lead_up` runs before the phase is entered, so that a timer can expire inside it."""

    apply: Callable
    lead_up: Callable = nothing
    clients: tuple = (Stdio,)
    roles: tuple = ("owner", "guest")
    timeout: float = 5
    may_go_on: bool = False  # Every other cause ends the call at once.


async def reply_at_the_last_moment(stage):
    stage.reply_delay = stage.timeout - BUSY_DISK_SECONDS / 2
    await trio.lowlevel.checkpoint()


async def deadline(stage):
    await trio.sleep(stage.timeout)


async def disconnect(stage):
    stage.plugin.fault(Reset())
    await stage.plugin.wait_disconnected()


async def heartbeat(stage):
    stage.plugin.fault(HalfOpen())
    await trio.sleep(PING_INTERVAL + SILENCE_LIMIT)


async def send_signal(stage):
    signal.raise_signal(signal.SIGTERM)
    await trio.lowlevel.checkpoint()


async def kill_the_owner(stage):
    stage.system.owner.kill()
    await trio.lowlevel.checkpoint()


async def drop(stage):
    stage.client.drop()
    await trio.lowlevel.checkpoint()


async def stay_away(stage):
    stage.idle_at = trio.current_time() + MAX_IDLE_SECONDS
    stage.client.drop()
    await trio.sleep_until(stage.idle_at - BUSY_DISK_SECONDS)


async def time_out_the_session(stage):
    await trio.sleep_until(stage.idle_at)


CAUSES = {
    "Deadline": Cause(deadline, reply_at_the_last_moment),
    "Client cancels": Cause(lambda stage: stage.client.cancel(), clients=(Stdio, ModernStdio)),
    "Disconnect": Cause(disconnect),
    "Heartbeat": Cause(heartbeat, timeout=60),
    "Stdin ends": Cause(lambda stage: stage.client.mcp.stream.send_eof()),
    "Signal": Cause(send_signal),
    "Owner dies": Cause(kill_the_owner, roles=("guest",), may_go_on=True),
    "Dropped request, modern or SSE": Cause(drop, clients=(ModernHttp, Sse)),
    "Dropped request, legacy": Cause(drop, clients=(Http,), may_go_on=True),
    "DELETE": Cause(lambda stage: stage.client.mcp.close(), clients=(Http,)),
    "Idle session": Cause(
        time_out_the_session, stay_away, clients=(Http,), timeout=2 * MAX_IDLE_SECONDS
    ),
}


# What the plugin does next is out of the bridge's hands, so each cell is run with each sequel.


async def goes_on(stage):
    stage.plugin.heal()
    await stage.start_plugin()


async def goes_on_after_redialling(stage):
    await trio.sleep(3)
    await goes_on(stage)


async def quits(stage):
    await stage.stop_plugin()
    await stage.start_plugin()


SEQUELS = (goes_on, goes_on_after_redialling, quits)


@frozen
class Run:
    """The three things that a cell says, and then what a repeat of the call did."""

    caller: str
    plugin: str
    history: str
    repeat: str
    afterwards: str


def runs_of(cause, phase):
    for variant in itertools.product(cause.clients, cause.roles, SEQUELS):
        clock = trio.testing.MockClock(autojump_threshold=0)
        yield trio.run(observe, cause, phase, *variant, clock=clock)


async def observe(cause, phase, client, role, sequel):
    arguments = {"remId": "inbox", "appendContent": LINE}
    if phase is between_steps:
        arguments["addTags"] = ["study"]
    async with open_stage(client, role, cause.timeout) as stage:
        await stage.client.call(TOOL, arguments)
        await cause.lead_up(stage)
        await phase(stage)
        assert tasks_in(A_CALL) and stage.client.reply is None
        await cause.apply(stage)
        await trio.sleep(0.5)
        assert cause.may_go_on or not tasks_in(A_CALL)
        await sequel(stage)
        await trio.sleep(20)
        assert tasks_in(A_CALL) + tasks_in(A_REQUEST) == []

        window = await stage.system.open_window()
        [entry] = (await window.call("remnote_history"))["entries"]
        seen = heard(stage.client.reply), _applied(stage, arguments), entry["outcome"]
        repeat = "" if seen[0] == "done" else await _repeat(window, arguments)
        return Run(*seen, repeat, _applied(stage, arguments))


def heard(reply):
    match reply:
        case None:
            return "no reply"
        case {"error": {"message": message}}:
            return message
        case {"result": {"isError": True, "content": [{"text": text}]}}:
            return text.partition(":")[0]
        case {"result": {"structuredContent": {"remId": "inbox"}}}:
            return "done"
    raise AssertionError(reply)


def _applied(stage, arguments):
    if stage.copies() != 1:
        return f"{stage.copies()} copies" if stage.copies() else "nothing"
    return "step 1" if "addTags" in arguments and not stage.is_tagged() else "all"


async def _repeat(window, arguments):
    try:
        result = await window.call(TOOL, **arguments)
    except CallError as error:
        return str(error.failure)
    return "replayed" if result.get("replayed") else "done"
