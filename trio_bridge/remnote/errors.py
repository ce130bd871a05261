"""How a request to the plugin can fail, in terms that hold for any plugin."""

from typing import Self

from trio_bridge.calls import CallError, Failure, NotFoundError
from trio_bridge.link.outcomes import Cause, NotSent, Unknown


class RequestError(CallError):
    """A request did not end as done. `said` is the plugin's own refusal, if it gave one."""

    def __init__(
        self, failure: Failure, message: str, cause: Cause | None = None, said: str = ""
    ) -> None:
        super().__init__(failure, message)
        self.cause = cause
        self.said = said

    @property
    def timed_out(self) -> bool:
        return self.cause is Cause.DEADLINE

    @classmethod
    def unanswered(cls, outcome: NotSent | Unknown) -> Self:
        failure = Failure.UNKNOWN if isinstance(outcome, Unknown) else Failure.NOT_SENT
        return cls(failure, outcome.reason, outcome.cause)


class PausedError(CallError):
    """A job has stopped in time to answer its client, and a repeat goes on with it."""


class NoteNotFoundError(RequestError, NotFoundError):
    """No note has this id."""


class TrashedNoteError(NoteNotFoundError):
    """The note with this id is in the trash."""


class NoTableError(RequestError, NotFoundError):
    """No note has this id or title, or the note is not a table."""


class OutdatedError(RequestError):
    """A note is no longer where the change expects it."""


class BlanketRefusalError(RequestError):
    """The plugin would refuse this for any note."""
