"""What an observer of the harness hears."""

from collections.abc import Callable
from typing import Any, Literal

from attrs import frozen

from trio_bridge.testing.aim import Fault

Kind = Literal[
    "connected",
    "disconnected",
    "dial failed",
    "waiting",
    "received",
    "ignored",
    "finished",
    "sent",
    "lost",
    "fault",
    "healed",
]


@frozen
class Event:
    """One frame, change of connection or fault, at `time` on trio's clock.

    `connection` counts completed handshakes from 1, and is 0 before the first; the plugin of a
    `Rival` fault has a count of its own. `frame` is the decoded frame. For "finished", and for
    a fault that a request set off, it is that request.
    """

    time: float
    kind: Kind
    connection: int
    detail: str = ""
    frame: dict[str, Any] | None = None
    fault: Fault | None = None
    rival: bool = False


Observer = Callable[[Event], None]
