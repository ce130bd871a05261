"""Tells a long job when to stop, so that it answers before its client gives up."""

import trio

from trio_bridge.calls import MAX_CALL_SECONDS
from trio_bridge.remnote.session import Session

# Time for the requests in flight to end, and for the answer to be put together.
_WINDING_DOWN_SECONDS = 12


def time_is_up(session: Session) -> bool:
    """Whether the job should start nothing more, and say how to go on."""
    return trio.current_time() >= stopping_time(session)


def stopping_time(session: Session) -> float:
    """When time is up, by trio's clock."""
    return session.started + MAX_CALL_SECONDS - _WINDING_DOWN_SECONDS
