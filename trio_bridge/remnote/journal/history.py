"""Shows recent writes: what was changed, and what is in doubt."""

from attrs import frozen

from trio_bridge.remnote.journal.entries import Journal
from trio_bridge.remnote.journal.rows import UNFINISHED, Entry
from trio_bridge.remnote.journal.steps import HARMLESS, Attempt, State
from trio_bridge.results import clip, most_that_fit

_MAX_STEPS = 10
_MAX_IDS = 20


@frozen(kw_only=True)
class StepRecord:
    step: str
    outcome: str
    target: str | None = None
    rem_ids: tuple[str, ...] = ()
    more_rem_ids: int | None = None
    error: str | None = None


@frozen(kw_only=True)
class Record:
    entry: int
    time: str
    tool: str
    arguments: str
    outcome: str
    calls: int
    steps: tuple[StepRecord, ...]
    more_steps: int | None = None


@frozen(kw_only=True)
class History:
    entries: tuple[Record, ...]
    next_before: int | None = None


async def recent(journal: Journal, limit: int = 20, before: int | None = None) -> History:
    """Every window's writes, newest first. Cancelling leaves nothing behind."""
    entries = await journal.recent(limit + 1, before)
    records = tuple(map(_record, entries[:limit]))
    records = records[: most_that_fit(len(records), lambda n: records[:n])]
    more = records and len(records) < len(entries)
    return History(entries=records, next_before=records[-1].entry if more else None)


def _record(entry: Entry) -> Record:
    steps = list(entry.attempts.values())
    if len(steps) > _MAX_STEPS:  # Those that need attention must not be the ones left out.
        steps.sort(key=lambda attempt: attempt.state is State.DONE)
    return Record(
        entry=entry.id,
        time=entry.started.isoformat(timespec="seconds"),
        tool=entry.tool,
        arguments=entry.summary,
        outcome=_outcome(entry),
        calls=entry.calls,
        steps=tuple(map(_step_record, steps[:_MAX_STEPS])),
        more_steps=max(0, len(steps) - _MAX_STEPS) or None,
    )


def _outcome(entry: Entry) -> str:
    """A late reply may have told us more than the caller was told."""
    attempts = entry.attempts.values()
    states = {attempt.state for attempt in attempts}
    # One call may have given up while another, beside it, went on to send.
    if entry.outcome not in (None, State.UNKNOWN, State.NOT_SENT):
        return str(entry.outcome)
    if State.UNKNOWN in states:
        return State.UNKNOWN.value
    if states & {State.REFUSED, State.FAILED}:
        return State.REFUSED.value
    if states.issubset(HARMLESS):
        return State.NOT_SENT.value
    finished = states == {State.DONE} and any(attempt.final for attempt in attempts)
    return State.DONE.value if finished else UNFINISHED


def _step_record(attempt: Attempt) -> StepRecord:
    ids = attempt.rem_ids
    refused = attempt.state in (State.REFUSED, State.FAILED)
    return StepRecord(
        step=clip(attempt.name, 100),
        outcome=(State.REFUSED if refused else attempt.state).value,
        target=attempt.target,
        rem_ids=ids[:_MAX_IDS],
        more_rem_ids=max(0, len(ids) - _MAX_IDS) or None,
        error=clip(str(attempt.answer), 200) if refused else None,
    )
