"""Calls tools as an agent would, knowing only that an answer is an error or is not.

Cancelling a method ends its call as `no answer`, and tells the server nothing.
"""

import json
from contextlib import suppress

import trio
from attrs import frozen

from trio_bridge.testing.chaos import facts
from trio_bridge.testing.chaos.history import DONE, NO_ANSWER, Call, History
from trio_bridge.testing.chaos.schedule import Job
from trio_bridge.testing.verdict.client import GONE, Message
from trio_bridge.testing.verdict.server_under_test import ServerUnderTest
from trio_bridge.testing.verdict.watched_process import WatchedProcess
from trio_bridge.testing.verdict.workload import jobs_named_in

ERROR = "error"
# Progress that was on its way is excused until a ping has come back, and for this long after.
CROSSING_SECONDS = 0.5
PING_SECONDS = 2


@frozen
class RetryPolicy:
    """A call is repeated after `pause` until done. It is cancelled after `seconds` in all."""

    tries: int
    pause: float
    seconds: float


class Agent:
    def __init__(self, subject: ServerUnderTest, history: History) -> None:
        self._subject = subject
        self._history = history

    def calls_of(self, job: Job) -> list[Call]:
        return [call for call in self._history.calls if call.job is job]

    async def work(self, job: Job, temper: RetryPolicy) -> None:
        await self._subject.up()
        deadline = trio.current_time() + temper.seconds
        for tries_left in reversed(range(temper.tries)):
            call = await self.call(job, trio.CancelScope(deadline=deadline))
            if call.outcome == DONE or not tries_left:
                return
            if trio.current_time() + temper.pause >= deadline:
                return
            await trio.sleep(temper.pause)

    async def call(self, job: Job, patience: trio.CancelScope, held: bool = False) -> Call:
        """One call, which the client cancels if `patience` runs out.

        Only while the plugin has its request `held` is it certain that no answer was on its way.
        """
        life, history = await self._subject.up(), self._history
        name = f"{job.name}.{len(self.calls_of(job)) + 1}"
        call = Call(name, job, life.process.pid, job.arguments, trio.current_time(), False)
        history.calls.append(call)
        history.add(call)
        call.outcome, call.result = NO_ANSWER, "The run ended."
        params = {"name": job.tool, "arguments": job.arguments, "_meta": {"progressToken": name}}
        try:
            request_id = await life.begin("tools/call", params)
            with patience:
                self._judge(call, await life.reply_to(request_id))
            if patience.cancelled_caught:
                call.result, call.interrupted = "The client cancelled it.", trio.current_time()
        except GONE:
            call.result, call.killed = "The server ended.", True
        finally:
            call.ended = trio.current_time()
            history.add(call)
        if call.interrupted is not None:
            with suppress(*GONE):
                await _cancel(life, request_id, call, held)
        return call

    def _judge(self, call: Call, reply: Message) -> None:
        result = reply.get("result")
        if not isinstance(result, dict) or result.get("isError"):
            call.outcome, call.result = ERROR, _text_of(reply.get("error", result))
            return
        # Under a name of our own, so that the checker takes no member for one of this bridge's.
        text = _text_of(result)
        call.outcome, call.result, call.closed = DONE, {"text": text}, True
        history, job, named = self._history, call.job, jobs_named_in(text)
        if job.facts and named and job.name not in named:
            history.violate("replies", f"{call.name} got the answer of {min(named)}", call)
        if job.writes:
            facts.check_answer(history, call)
        elif (job.name in named or not named) and any(fact.note not in text for fact in job.facts):
            history.violate("replies", f"{call.name} was done, yet does not show its note", call)


async def _cancel(life: WatchedProcess, request_id: int, call: Call, held: bool) -> None:
    if held:
        life.no_reply[request_id] = call
    await life.notify("notifications/cancelled", {"requestId": request_id})
    if held:
        with trio.move_on_after(PING_SECONDS):
            await life.request("ping")
        await trio.sleep(CROSSING_SECONDS)
        life.no_progress[call.name] = call


def _text_of(result: object) -> str:
    """All that a result or an error says, whether as text or as structure."""
    match result:
        case {"content": [{"text": str(text)}], **rest} if "structuredContent" not in rest:
            return text
        case {"message": str(text)}:
            return text
    return json.dumps(result, ensure_ascii=False)
