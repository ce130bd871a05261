"""The script of a run: what is called, what goes wrong, and which checks each scene settles.

Cancelling a scene leaves its checks unmade.
"""

from collections.abc import Awaitable, Callable, Iterable, Sequence

import trio

from trio_bridge.testing import faults as f
from trio_bridge.testing.aim import Fault
from trio_bridge.testing.chaos.history import DONE, Call, Remark
from trio_bridge.testing.verdict.agent import RetryPolicy
from trio_bridge.testing.verdict.checks import CannotJudge
from trio_bridge.testing.verdict.stage import ANSWER_SECONDS, AimedFault, Stage
from trio_bridge.testing.verdict.watched_process import MAX_QUOTED_CHARACTERS
from trio_bridge.testing.verdict.workload import SHAPES, TOOLS, misfit

Scene = Callable[[Stage], Awaitable[None]]

# For a job whose reply is lost. Bridges are known to wait 5 s, and 15 s.
LOST_SECONDS = 17
_LATE_SECONDS = 6
# Long enough for a crash to show before the next fault, and for the plugin to redial.
_FRAME_GAP, _CONNECTION_GAP = 0.3, 1.5
# For what a server says of a cancelled call once the plugin has answered. Later words count too.
_LISTENING_SECONDS = 1
_ONCE = RetryPolicy(tries=1, pause=0, seconds=ANSWER_SECONDS)
_NOT_HELD = "no call waited for the plugin"
_NOT_STRUCK = "no fault could be aimed at a call"


async def rehearse(stage: Stage) -> None:
    """Find what works with no fault. The rest may be meant for another version of the plugin."""
    verdict = stage.verdict
    await stage.subject.up()
    schemas = stage.subject.schemas or {}
    if schemas.keys().isdisjoint(TOOLS):
        listed = ", ".join(schemas)[:MAX_QUOTED_CHARACTERS] or "no tool"
        raise CannotJudge(f"The command lists {listed}. It needs one of: {', '.join(TOOLS)}.")
    wanted = []
    for shape in (shape for shape in SHAPES if shape.tool in schemas):
        if why := misfit(shape, schemas[shape.tool]):
            verdict.left_out[str(shape)] = why
        else:
            wanted.append(shape)
    for shape, calls in zip(wanted, await stage.calmly(wanted), strict=True):
        if calls[-1].outcome == DONE:
            stage.shapes.append(shape)
        else:
            verdict.left_out[str(shape)] = f"with no fault, it {_ending(calls[-1])}"
    verdict.driven = list(dict.fromkeys(shape.tool for shape in stage.shapes))
    if not stage.saboteur.plugin.connections:
        raise CannotJudge(
            "The plugin could not connect. The server must accept a WebSocket on 127.0.0.1, "
            f"at the port in REMNOTE_WS_PORT, which was {stage.subject.port}."
        )
    if not stage.shapes and not verdict.violations("crashes"):
        raise CannotJudge(
            f"No call works against plugin {verdict.history.schedule.version}. "
            "If the server needs another version, give --plugin-version."
            + "".join(f"\n  {shape}: {why}" for shape, why in verdict.left_out.items())
        )


async def end_stdin_during_a_call(stage: Stage) -> None:
    """RemNote goes on with the request, and the agent repeats the call to the next process."""
    obstacle: str | None = _NOT_HELD
    for shape in stage.pick("adds"):
        async with stage.holding(shape) as (call, _):
            if call:
                obstacle = None
                await stage.subject.dismiss("busy exit", call)
                await stage.subject.up()
        if call and call.outcome != DONE:
            await stage.agent.work(call.job, _ONCE)
    stage.verdict.conclude("busy exit", obstacle)


async def cancel_calls(stage: Stage) -> None:
    """A read and a write. The write is then repeated."""
    cancelled = []
    for shape in (*stage.pick("reads"), *stage.pick("adds")):
        async with stage.holding(shape) as (call, patience):
            patience.cancel()
        cancelled += [call] if call and call.interrupted else []
    await trio.sleep(_LISTENING_SECONDS)
    for call in (call for call in cancelled if call.job.writes):
        await stage.agent.work(call.job, _ONCE)
    stage.verdict.conclude("cancellation", None if cancelled else _NOT_HELD)


async def shuffle_replies(stage: Stage) -> None:
    """Every request is answered, but out of turn, twice or with an error."""
    blows = [
        *_blows(stage, [f.ReplyLate(0.5), f.ReplyDuplicated(), f.ReplyReordered()], "reads"),
        *_blows(stage, [f.Latency(0.1, 0.1), f.ErrorReply()], "reads"),
        *_blows(stage, [f.ReplyReordered(), f.ReplyDuplicated()], "adds"),
        *_blows(stage, [f.ErrorReply()], "adds", "overwrites"),
    ]
    traps = await stage.deal(blows, RetryPolicy(tries=2, pause=0.1, seconds=ANSWER_SECONDS))
    _expect_answers(stage, (stage.agent.calls_of(trap.job)[0] for trap in traps))
    reads = any(not trap.job.writes for trap in traps)
    stage.verdict.conclude("replies", None if reads else "no search or read could be driven")
    stage.verdict.conclude("ids", None if traps else "no request was seen")


async def lose_replies(stage: Stage) -> None:
    """The spoilt ones come first, so that a crash does not cut short the wait for the others."""
    spoilt = [f.Malformed(kind) for kind in f.MALFORMATIONS if kind != "bad-utf8"]
    late = [f.NeverApplied(), f.ReplyLate(_LATE_SECONDS), f.AppliedLate(_LATE_SECONDS)]
    blows = [
        *_blows(stage, [*spoilt, f.WrongId()], gap=_FRAME_GAP),
        *_blows(stage, late, "adds"),
        *(AimedFault(shape, f.ReplyLost()) for shape in stage.shapes if shape.effect),
    ]
    traps = await stage.deal(blows, RetryPolicy(tries=2, pause=0.1, seconds=LOST_SECONDS))
    lost = [trap.call for trap in traps if trap.call and isinstance(trap.fault, f.ReplyLost)]
    obstacle = None if any(not call.killed for call in lost) else "no call waited for a lost reply"
    if any(call.interrupted and call.name.endswith(".1") for call in lost):
        obstacle = f"it waits over {LOST_SECONDS} s for a lost reply, and may or may not give up"
    stage.verdict.conclude("calls", obstacle)
    adds = any(fact.kind == "added" for call in lost for fact in call.job.facts)
    stage.verdict.conclude("notes", None if adds else "no write that adds a note could be driven")


async def break_connections(stage: Stage) -> None:
    """Then, with all healed, everything that worked at first must work again."""
    others = [f.CleanClose(), f.ReplyOnNextConnection(), f.HalfOpen(redial=True), f.Rival()]
    faults = [f.Reset(), f.Malformed("bad-utf8"), *stage.chance.sample(others, 2)]
    blows = _blows(stage, faults, "adds", gap=_CONNECTION_GAP)
    traps = await stage.deal(
        blows, RetryPolicy(tries=3, pause=_CONNECTION_GAP, seconds=ANSWER_SECONDS)
    )
    history = stage.verdict.history
    history.add(Remark("healing"))
    await stage.saboteur.connect()
    for calls in await stage.calmly(stage.shapes):
        _expect_answers(stage, calls[:1])
        if (last := calls[-1]).outcome != DONE:
            history.violate("healing", f"{last.name} {_ending(last)}", last)
    for check in ("crashes", "healing"):
        stage.verdict.conclude(check, None if traps else _NOT_STRUCK)


async def end_stdin_when_idle(stage: Stage) -> None:
    await stage.subject.dismiss("idle exit")
    stage.verdict.conclude("idle exit")
    stage.verdict.conclude("children", None if stage.subject.exits else "it never exited")
    stage.verdict.conclude("stdout")


SCENES: tuple[Scene, ...] = (
    rehearse,
    end_stdin_during_a_call,
    cancel_calls,
    shuffle_replies,
    lose_replies,
    break_connections,
    end_stdin_when_idle,
)


def _blows(
    stage: Stage, faults: Sequence[Fault], *effects: str, gap: float = 0.05
) -> list[AimedFault]:
    faults = stage.chance.sample(faults, len(faults))
    return [AimedFault(shape, fault, gap) for fault in faults for shape in stage.pick(*effects)]


def _expect_answers(stage: Stage, first_calls: Iterable[Call]) -> None:
    for call in first_calls:
        if call.interrupted:
            message = f"{call.name} had no answer in {ANSWER_SECONDS} s, though no reply was lost"
            stage.verdict.history.violate("calls", message, call)


def _ending(call: Call) -> str:
    return f"ended with {call.outcome}: {' '.join(call.result.split())[:MAX_QUOTED_CHARACTERS]}"
