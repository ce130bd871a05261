"""Tells a caller how far a failed write got, and what to do next."""

from collections.abc import Collection

from trio_bridge.calls import CallError, Failure
from trio_bridge.remnote.journal.database import JournalLostError
from trio_bridge.remnote.journal.steps import Attempt, InDoubtError, State
from trio_bridge.results import clip

_MAX_LISTED = 8
_LABELS = {State.DONE: "Applied", State.UNKNOWN: "In doubt", State.FAILED: "Perhaps in part"}


def failure_of(error: CallError, attempts: Collection[Attempt], entry: int | None) -> CallError:
    """The outcome of the whole call, which is not that of the request that stopped it."""
    parts = _progress(attempts)
    unknown = any(attempt.state is State.UNKNOWN for attempt in attempts)
    refused = error.failure is Failure.REFUSED
    if not parts:
        failure = Failure.REFUSED if refused else Failure.NOT_SENT
        advice = "Nothing was written" + ("." if refused else ", so it is safe to call again.")
        return CallError(failure, _join(error.message, advice))

    if not isinstance(error, InDoubtError):
        parts.append(
            f"{'Fix the cause, then repeat' if refused else 'Repeat'} this exact call: it sends "
            "only what is missing, and never a second copy without force: true."
        )
    failure = Failure.REFUSED if refused and not unknown else Failure.UNKNOWN
    return CallError(failure, _join(error.message, " ".join([*parts, f"History entry {entry}."])))


def unrecorded(
    error: CallError, lost: JournalLostError, attempts: Collection[Attempt], repeat: bool
) -> CallError:
    """The outcome of a call whose entry is gone, so that nothing guards a repeat."""
    parts = _progress(attempts)
    if not (parts or repeat):
        return failure_of(error, attempts, None)
    if not isinstance(error, JournalLostError):
        parts.append(lost.message)
    return CallError(Failure.UNKNOWN, _join(error.message, " ".join(parts)).rstrip())


def _progress(attempts: Collection[Attempt]) -> list[str]:
    steps = {label: [a for a in attempts if a.state is state] for state, label in _LABELS.items()}
    return [f"{label}: {_list(listed)}." for label, listed in steps.items() if listed]


def _join(message: str, more: str) -> str:
    return f"{message}\n{more}" if "\n" in message else f"{message.rstrip('.')}. {more}"


def _list(attempts: list[Attempt]) -> str:
    def describe(attempt: Attempt) -> str:
        ids = attempt.rem_ids or (attempt.target,)
        return clip(attempt.name, 100) + (f" ({ids[0]})" if ids[0] else "")

    more = len(attempts) - _MAX_LISTED
    return ", ".join(map(describe, attempts[:_MAX_LISTED])) + (
        f" and {more} more" if more > 0 else ""
    )
