"""Keeps an import from adding lines that another write is about to add.

Cancelling leaves nothing behind.
"""

import math
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager

from trio_bridge.calls import CallError, Failure
from trio_bridge.remnote.errors import RequestError
from trio_bridge.remnote.jobs.importing.chunks import made_by
from trio_bridge.remnote.jobs.importing.plan import Comparison, Plan
from trio_bridge.remnote.journal.steps import Attempt, InDoubtError, State
from trio_bridge.remnote.session import Write

# How long to wait for another import, with a client waiting and without.
_TIMED_PATIENCE_SECONDS = 20
_PATIENCE_SECONDS = 600


def alone(write: Write, comparison: Comparison) -> AbstractAsyncContextManager[object]:
    """One lock for all imports: a parent may lie anywhere within another import's outline."""
    patience = _TIMED_PATIENCE_SECONDS if comparison.deadline < math.inf else _PATIENCE_SECONDS
    busy = CallError(Failure.NOT_SENT, "Another import is still running. Let it finish.")
    return write.steps.locks.hold("import", patience, if_busy=busy)


async def plan_safely(
    write: Write, comparison: Comparison, make_plan: Callable[[], Awaitable[Plan]]
) -> Plan:
    """Plan, having ruled out that some earlier write is about to add the same lines."""
    # This comes before the read. A chunk that ended during it would be open in neither.
    unanswered = await write.steps.journal.unanswered_lines()
    forced = write.steps.facts.get("forced", [])
    unanswered = [attempt for attempt in unanswered if attempt.id not in forced]
    if write.steps.force:
        write.steps.facts["forced"] = [*forced, *(attempt.id for attempt in unanswered)]
        unanswered = []
    own = [attempt for attempt in unanswered if attempt.entry == write.steps.entry_id]
    others = [attempt for attempt in unanswered if attempt.entry != write.steps.entry_id]
    for attempt in own:
        await _wait_out(write, attempt)
    for attempt in write.steps.attempts.values():
        comparison.made |= made_by(attempt)
    while True:
        plan = await make_plan()
        rivals = _rivals(others, comparison, plan)
        if not rivals:
            return plan
        for attempt in rivals:
            await _wait_out(write, attempt)
            others.remove(attempt)
        comparison.children.clear()
        comparison.reads.forget()


def _rivals(attempts: Sequence[Attempt], comparison: Comparison, plan: Plan) -> list[Attempt]:
    """Other calls' writes that bring, to this part of the notes, a line that we would add too."""
    wanted = {comparison.texts[line].key for line in plan.missing()} if attempts else set()
    return [
        attempt
        for attempt in attempts
        if attempt.target in comparison.children or attempt.target == comparison.root.parent_rem_id
        if attempt.expected and not wanted.isdisjoint(line[1:] for line in attempt.expected.lines)
    ]


async def _wait_out(write: Write, attempt: Attempt) -> None:
    """Return once the request has ended. How it ended is no matter, since we read what it left."""
    try:
        await write.steps.resolve(attempt)
        return
    except CallError as error:
        cause = f"{error.message} " if isinstance(error, RequestError) else ""
    if (await write.steps.journal.refresh(attempt)).state is State.UNKNOWN:
        raise InDoubtError(
            Failure.UNKNOWN,
            f"{cause}An earlier write under note {attempt.target} ({attempt.name}, history entry "
            f"{attempt.entry}) was never answered, and may still be adding these lines. Repeat "
            "this call shortly. If RemNote is idle, add force: true (in a shell, --force), which "
            "compares afresh and adds only what is missing by then.",
        )
