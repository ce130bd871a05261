"""Sends one step of the journal, as any number of lists of calls.

A step is done only once its caller has read the notes back. So a reply alone, on time or late, can
settle it in just one way: by saying that nothing ran.

Cancelling stops the list inside RemNote at its next call, and leaves the step in doubt.
"""

import contextlib
import hashlib
import itertools
import re
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any

import trio
from attrs import define, evolve

from trio_bridge.calls import CallError, Failure, refuse
from trio_bridge.link.outcomes import Done, NotSent, Refused, Unknown
from trio_bridge.remnote.bundled import calls
from trio_bridge.remnote.bundled.calls import Call, Reply, Stop
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.errors import PausedError, RequestError
from trio_bridge.remnote.journal.step_sender import StepSender
from trio_bridge.remnote.journal.steps import HARMLESS, Attempt, Ending, State, Step

_WRITE = re.compile(r"rem\.(?:set|add|remove|create|getOrCreate)|date\.")
_NOT_MADE = (Stop.FORBIDDEN, Stop.READ_ONLY, Stop.CANCELLED, Stop.BUDGET)


@define
class Writing:
    """What one change is made with."""

    client: Client
    steps: StepSender
    titled: dict[str, str]  # The id that each title in a reference means to this call.
    took_up: bool = False  # It has gone on with a creation that was cut.

    async def earlier(self, name: str) -> Attempt | None:
        """The last sending of a step that adds. Raises if it is in doubt on the other plugin."""
        attempt = self.steps.attempts.get(name)
        if attempt is None or attempt.state in HARMLESS:
            return None
        self.took_up |= attempt.in_doubt
        return await self.steps.resolve(attempt)

    def is_done(self, name: str) -> bool:
        """Whether a step that overwrites is done, and no other call has written there since."""
        return self.steps.attempted(name) and self.steps.attempts[name].state is State.DONE

    def first_record(self, name: str) -> dict[str, Any] | None:
        """What an earlier sending found, which is what an undo must restore."""
        return self.steps.attempts[name].undo if self.steps.attempted(name) else None

    def cloze_ids(self, place: str) -> Callable[[], str]:
        """Gives new ids, and the same ones on a repeat."""
        seeds = (f"{self.steps.entry_id} {place} {number}" for number in itertools.count())
        return lambda: str(int(hashlib.sha256(next(seeds).encode()).hexdigest()[:13], 16))

    @contextlib.asynccontextmanager
    async def step(self, step: Step) -> AsyncIterator["Sending"]:
        """Journal a step, which is done if the block ends well."""
        sending = Sending(self.client, self.steps, await self.steps.begin(step))
        failure = None
        try:
            yield sending
        except CallError as error:
            failure = error
        if ending := sending.ending(failure):
            await self.steps.end(sending.attempt, ending)
        if failure:
            raise failure


class Sending:
    """One attempt at a step. `rem_ids` and `answer` go into the journal as it ends."""

    def __init__(self, client: Client, steps: StepSender, attempt: Attempt) -> None:
        self.client = client
        self.attempt = attempt
        self.rem_ids: tuple[str, ...] = (attempt.target,) if attempt.target else ()
        self.answer: Any = None
        self._steps = steps
        self._lists = 0
        self._wrote = False

    async def run(self, listed: Sequence[Call]) -> list[Any]:
        """Make these calls in order, in as many requests as the deadline takes."""
        answers: list[Any] = []
        while rest := listed[len(answers) :]:
            reply = await self._send(rest)
            if reply.stop not in (None, Stop.BUDGET):
                raise reply.error()
            got = len(reply.answers)
            # A check goes again with the write that it guards, unless nothing else was got through.
            while reply.stop and got > 1 and "expect" in rest[got - 1].options:
                got -= 1
            answers += reply.answers[:got]
        return answers

    async def save(self, details: dict[str, Any]) -> None:
        """Put these and `rem_ids` on the disk, for a repeat to go on from."""
        self.attempt = evolve(self.attempt, details=details, rem_ids=self.rem_ids)
        await self._steps.save_progress(self.attempt)

    async def discarded(self) -> set[str]:
        """Markers not to take up. A late call may yet trash one, or have brought one back."""
        return await self._steps.journal.discarded()

    def check_time(self, progress: str) -> None:
        """Pause a long step while there is still time to say how to go on."""
        if trio.current_time() >= self._steps.stopping_time:
            raise PausedError(Failure.NOT_SENT, f"Time ran out, with {progress}.")

    def ending(self, error: CallError | None) -> Ending | None:
        """None leaves the step in doubt."""
        if error is None:
            return Ending(State.DONE, self.answer, self.rem_ids)
        if error.failure is not Failure.REFUSED:
            return None if self._wrote else Ending(State.NOT_SENT)
        if self._wrote:
            return Ending(State.FAILED, error.message, self.rem_ids)
        return Ending(State.REFUSED, error.message)

    async def _send(self, listed: Sequence[Call]) -> Reply:
        request_id = self.attempt.request_id + (f"-{self._lists}" if self._lists else "")
        self._lists += 1
        request = calls.request(listed, self.client.deadline)
        outcome = await self.client.plugin.request(*request, request_id=request_id)
        if isinstance(outcome, Refused):
            raise calls.refusal(outcome.error)
        if isinstance(outcome, NotSent):
            raise RequestError.unanswered(outcome)
        wrote, self._wrote = self._wrote, True  # Until a reply that can be read says otherwise.
        if isinstance(outcome, Unknown):
            raise RequestError.unanswered(outcome)
        reply = Reply.of(outcome.result)
        if (len(reply.answers) == len(listed)) == bool(reply.stop):
            raise calls.unreadable(ValueError("answers do not match the calls"))
        made = listed[: len(reply.answers) + (reply.stop not in _NOT_MADE)]
        self._wrote = wrote or any(_WRITE.match(each.method) for each in made)
        return reply


def late_ending(outcome: Done | Refused | NotSent) -> Ending | None:
    """What the late outcome of a step's first list shows of the step."""
    if isinstance(outcome, Refused):
        return Ending(State.REFUSED, calls.refusal(outcome.error).message)
    if isinstance(outcome, NotSent):
        return Ending(State.NOT_SENT)
    with contextlib.suppress(CallError):
        reply = Reply.of(outcome.result)
        # A list that ran out of time is sent again, so this may be a second copy of an old reply.
        if reply.stop in _NOT_MADE and reply.stop is not Stop.BUDGET and not reply.answers:
            error = reply.error()
            refused = error.failure is Failure.REFUSED
            return Ending(State.REFUSED, error.message) if refused else Ending(State.NOT_SENT)
    return None


def not_kept(rem_id: str, what: str) -> CallError:
    """The error for a read-back that does not bear a write out."""
    return refuse(
        f"RemNote took the write, yet note {rem_id} does not have the {what} that was sent. Look "
        "at it in RemNote. If nobody else has changed it, run `trio-bridge plugin check`."
    )
