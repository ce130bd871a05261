"""RemNote's own calls, the request that carries a list of them, and the reply to it."""

import enum
from collections.abc import Sequence
from typing import Any, Self

from attrs import Factory, evolve, frozen

from trio_bridge.calls import CallError, Failure
from trio_bridge.link.outcomes import Cause
from trio_bridge.remnote.errors import BlanketRefusalError, OutdatedError, RequestError
from trio_bridge.results import clip

# Half of what a frame may hold, which leaves room for escapes.
MAX_REPLY_CHARACTERS = 32 * 1024 * 1024

# Shares of a deadline. A call that starts as the budget ends still leaves time for the reply.
_BUDGET, _CALL_LIMIT = 0.3, 0.6


@frozen
class Call:
    method: str
    args: dict[str, Any]
    options: dict[str, Any] = Factory(dict)

    def picking(self, *keys: str) -> Self:
        """Keep only these keys of the answer, or of each object in it."""
        return evolve(self, options=self.options | {"pick": list(keys)})

    def expecting(self, answer: Any) -> Self:
        """Stop the list if the answer, once picked, is another."""
        return evolve(self, options=self.options | {"expect": answer})


def call(method: str, /, **args: Any) -> Call:
    """None is sent as null, which RemNote does not take for an absent argument."""
    return Call(method, args)


def on(rem_id: str, method: str, /, **args: Any) -> Call:
    """A call on one note, such as `on(rem_id, "getCards")`."""
    return Call(f"rem.{method}", {"remId": rem_id, **args})


def request(calls: Sequence[Call], deadline: float) -> tuple[str, dict[str, Any]]:
    """The action and payload of a list that is to be answered within `deadline` seconds."""
    return "relay.run", {
        "calls": [{"method": each.method, "args": each.args, **each.options} for each in calls],
        "budgetMs": max(1, round(deadline * _BUDGET * 1000)),
        "callLimitMs": max(1, round(deadline * _CALL_LIMIT * 1000)),
        "maxChars": MAX_REPLY_CHARACTERS,
    }


def deadline_for(call_seconds: float) -> float:
    """The deadline of a list whose one call may take this long."""
    return call_seconds / _CALL_LIMIT


class Stop(enum.StrEnum):
    """Why a list ended early, at the call after its last answer."""

    FORBIDDEN = "forbidden"  # No call of the list was made.
    READ_ONLY = "readOnly"  # The same.
    CANCELLED = "cancelled"  # That call was not made.
    BUDGET = "budget"  # The same.
    EXPECT = "expect"
    ERROR = "error"
    TIMEOUT = "timeout"  # That call may still land.
    SIZE = "size"  # That call was made.


@frozen
class Reply:
    answers: list[Any]  # One for each call that finished well, in order.
    stop: Stop | None = None
    message: str = ""
    found: Any = None  # The answer that was not the expected one.

    @classmethod
    def of(cls, result: Any) -> Self:
        """Read the plugin's result. Raises `CallError` if it is not of this form."""
        try:
            answers, stopped = [*result["answers"]], result["stopped"]
            if stopped is None:
                return cls(answers)
            message = str(stopped.get("message", ""))
            return cls(answers, Stop(stopped["reason"]), message, stopped.get("found"))
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise unreadable(error) from error

    def error(self) -> RequestError:
        """What to tell a user of a list that stopped."""
        assert self.stop
        cls, failure, words = _STOPS[self.stop]
        message = words.format(clip(self.message, 1000).rstrip("."))
        late = self.stop in (Stop.BUDGET, Stop.TIMEOUT)
        return cls(failure, message, Cause.DEADLINE if late else None, said=self.message)


_STOPS: dict[Stop, tuple[type[RequestError], Failure, str]] = {
    Stop.FORBIDDEN: (
        BlanketRefusalError,
        Failure.REFUSED,
        "The plugin does not relay this call ({}). It may be older than the bridge: reload it in "
        "RemNote's plugin settings.",
    ),
    Stop.READ_ONLY: (
        BlanketRefusalError,
        Failure.REFUSED,
        "Writes are forbidden in the plugin's settings. Allow them there, in RemNote.",
    ),
    Stop.CANCELLED: (RequestError, Failure.NOT_SENT, "The request was cancelled inside RemNote."),
    Stop.BUDGET: (RequestError, Failure.NOT_SENT, "RemNote was too busy to get to this in time."),
    Stop.EXPECT: (
        OutdatedError,
        Failure.REFUSED,
        "A note changed in RemNote while this was under way. Read it again.",
    ),
    Stop.ERROR: (RequestError, Failure.REFUSED, "RemNote answered: {}."),
    Stop.TIMEOUT: (
        RequestError,
        Failure.UNKNOWN,
        "RemNote did not answer the plugin in time. If it is only busy, raise --timeout.",
    ),
    Stop.SIZE: (
        RequestError,
        Failure.REFUSED,
        f"RemNote's answer has over {MAX_REPLY_CHARACTERS:,} characters. Ask for a smaller part.",
    ),
}


def refusal(said: str) -> RequestError:
    """The error for a list that the plugin turned down whole, before any call."""
    message = f"The plugin answered: {clip(said, 1000).rstrip('.')}."
    return RequestError(Failure.REFUSED, message, said=said)


def unreadable(error: Exception) -> CallError:
    return CallError(
        Failure.UNKNOWN,
        f"The plugin's answer is not in any form that the bridge knows ({error!r:.100}). "
        "Run `trio-bridge plugin check`.",
    )
