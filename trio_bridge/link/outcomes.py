"""The four ways in which a request can end.

No plugin de-duplicates, and giving up on a request does not undo it. What a caller may do next
depends on whether any byte left the bridge, and these types carry that fact.
"""

import enum
from typing import Any

from attrs import field, frozen


class Cause(enum.StrEnum):
    """Why a request got no answer."""

    NO_PLUGIN = "no plugin"
    DEADLINE = "deadline"
    DISCONNECT = "disconnect"
    OWNER_LOST = "owner lost"
    CANCELLED = "cancelled"
    LIMIT = "limit"


@frozen
class Done:
    """The plugin answered with a result."""

    result: Any
    # The reply as it arrived, so that relaying it needs no second encoding.
    frame: str | None = field(default=None, eq=False, repr=False, kw_only=True)


@frozen
class Refused:
    """The plugin answered with an error. A write may still be partly applied."""

    error: str


@frozen
class NotSent:
    """No byte left the bridge, so a retry is safe."""

    cause: Cause
    reason: str


@frozen
class Unknown:
    """The request was sent and nothing came back. It may have run, or may yet run."""

    cause: Cause
    reason: str


Outcome = Done | Refused | NotSent | Unknown


@frozen
class LateOutcome:
    """What became of a request after its caller had stopped waiting."""

    request_id: str
    outcome: Done | Refused | NotSent
