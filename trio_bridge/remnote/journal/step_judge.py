"""What only a plugin's `Notebook` can say of a step, and the errors for one that stays in doubt.

Cancelling leaves nothing behind.
"""

from typing import Protocol

from trio_bridge.calls import CallError, Failure
from trio_bridge.link.outcomes import Done, NotSent, Refused
from trio_bridge.remnote.errors import RequestError
from trio_bridge.remnote.journal.entries import Journal
from trio_bridge.remnote.journal.steps import Attempt, Ending, InDoubtError, State


class StepJudge(Protocol):
    """Says what became of a step, which takes knowledge of the plugin."""

    def ending(self, outcome: Done | Refused | NotSent) -> Ending: ...

    def refusal(self, said: str) -> RequestError:
        """The error for a step that the plugin answered with these words."""

    async def settle(self, journal: Journal, attempt: Attempt) -> Attempt:
        """Read the notes, and record it if they show that an attempt in doubt has landed."""

    async def stranded(self, attempt: Attempt) -> str | None:
        """What to do, if a read shows that an attempt's lines exist but are not in their place."""

    def caution(self, attempt: Attempt) -> str | None:
        """What else to look for before forcing an attempt whose place cannot be read."""


async def refuse_if_stranded(judge: StepJudge, attempt: Attempt) -> None:
    if words := await judge.stranded(attempt):
        story = f"An earlier sending of this step ({attempt.name}) stopped midway."
        raise InDoubtError(_failure(attempt), f"{story} It was not sent again. {words}")


def still_in_doubt(judge: StepJudge, attempt: Attempt) -> CallError:
    if attempt.state is State.FAILED:
        story = f"failed, perhaps midway. {judge.refusal(str(attempt.answer)).message}"
    else:
        story = "was never answered, and may still be running."
    message = (
        f"An earlier sending of this step ({attempt.name}) {story} It was not sent again. Look "
        f"{_where(attempt)}; if it is missing, call again with force: true, which sends it anyway."
    )
    return InDoubtError(
        _failure(attempt), " ".join(filter(None, [message, judge.caution(attempt)]))
    )


def on_other_plugin(attempt: Attempt) -> CallError:
    plugin = attempt.plugin or "classic"
    return InDoubtError(
        _failure(attempt),
        f"An earlier sending of this step ({attempt.name}) went through the {plugin} plugin, and "
        "is in doubt. No other plugin can settle it, so it was not sent again. Switch back to the "
        f"{plugin} plugin in RemNote, and repeat this call. Or look {_where(attempt)}; if it is "
        "missing, call again with force: true, which sends it anyway.",
    )


def _failure(attempt: Attempt) -> Failure:
    return Failure.REFUSED if attempt.state is State.FAILED else Failure.UNKNOWN


def _where(attempt: Attempt) -> str:
    return f"under note {attempt.target}" if attempt.target else "for it in RemNote"
