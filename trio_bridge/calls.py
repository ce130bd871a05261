"""What holds for every tool call: how it fails, how long it may take, how much it may say."""

import enum
from collections.abc import Awaitable, Callable
from contextvars import ContextVar

# Some clients give up at about 60 s, whatever progress they hear of.
MAX_CALL_SECONDS = 50

# Claude Code discards a result of over 50,000 characters or 25,000 tokens. Counting UTF-8 bytes
# guards both: ids and CJK text, the densest that we return, take about two bytes a token.
MAX_RESULT_BYTES = 48_000

Progress = Callable[[float, float | None, str], Awaitable[None]]
"""Reports (done, total, message) to whoever made the call."""

CALLER_HAS_GONE: ContextVar[Callable[[], bool]] = ContextVar("has_gone", default=lambda: False)
"""Set by a transport on which a call runs on although its answer can no longer be delivered."""


async def no_progress(done: float, total: float | None, message: str) -> None:
    """The `Progress` of a caller who does not listen. Never waits, so has nothing to cancel."""


class Failure(enum.StrEnum):
    """How a call ended when it did not end as done."""

    REFUSED = "refused"
    NOT_SENT = "not sent"
    UNKNOWN = "unknown"


class CallError(Exception):
    """A call failed. The message names the cause and what to do next."""

    def __init__(self, failure: Failure, message: str) -> None:
        super().__init__(failure, message)
        self.failure = failure
        self.message = message

    def __str__(self) -> str:
        return f"{self.failure}: {self.message}"


class NotFoundError(CallError):
    """There is no such note, table or resource."""


class UnsupportedError(CallError):
    """The attached plugin is too old for this."""


def refuse(message: str) -> CallError:
    """The error for a call that will fail again until its cause is fixed."""
    return CallError(Failure.REFUSED, message)
