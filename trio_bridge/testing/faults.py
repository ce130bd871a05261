"""The vocabulary of faults. Each docstring is its `--list-faults` entry."""

from attrs import field, frozen
from attrs.validators import instance_of, optional

from trio_bridge.testing.aim import Fault, number, one_of
from trio_bridge.testing.model import BUNDLED
from trio_bridge.testing.model.versions import Version

MAX_FRAME_BYTES = 1 << 30
MAX_CLOSE_REASON_BYTES = 123  # RFC 6455, section 5.5: a control frame holds 125, less the code.
MAX_TICKS = 1000
MALFORMATIONS = ("truncated", "not-an-object", "no-outcome", "binary", "bad-utf8")


class RequestFault(Fault):
    level = "request"
    per_request = True


class FrameFault(Fault):
    level = "frame"
    per_request = True


class ConnectionFault(Fault):
    level = "connection"


@frozen
class Latency(RequestFault):
    """The round trip takes `seconds`, and up to `jitter` more: half on each leg."""

    seconds: float = field(validator=number(0))
    jitter: float = field(default=0, validator=number(0))


@frozen
class AppliedLate(RequestFault):
    """Nothing happens for `seconds`. Then the request runs and is answered."""

    seconds: float = field(validator=number(0))


@frozen
class NeverApplied(RequestFault):
    """The request is lost: it neither runs nor is answered."""


@frozen
class StillRunning(RequestFault):
    """The request stops after `steps` of its work, for `seconds` or else until healed."""

    seconds: float | None = field(default=None, validator=optional(number(0)))
    steps: int = field(default=0, validator=number(0, whole=True))


@frozen
class PartlyApplied(RequestFault):
    """The request fails with `message` after `steps` of its work, which stay done."""

    steps: int = field(default=1, validator=number(0, whole=True))
    message: str = field(default="Simulated failure partway", validator=instance_of(str))


@frozen
class ErrorReply(RequestFault):
    """The request does not run, and is answered with the error `message`."""

    message: str = field(default="Simulated failure", validator=instance_of(str))


@frozen
class ReplyLate(RequestFault):
    """The request runs at once. Its reply leaves `seconds` later, on the socket of that time."""

    seconds: float = field(validator=number(0))


@frozen
class ReplyLost(RequestFault):
    """The request runs, and is never answered."""


@frozen
class ReplyDuplicated(RequestFault):
    """The request runs once and is answered twice, which TCP alone could never cause."""


@frozen
class ReplyReordered(RequestFault):
    """The reply waits for the next reply to overtake it, for `seconds` at most."""

    seconds: float = field(default=1, validator=number(0))


@frozen
class ReplyOnNextConnection(RequestFault):
    """The request runs, the connection is reset, and the reply follows the redial."""


@frozen
class IndexLag(RequestFault):
    """Until healed, search misses the notes made in the last `seconds`."""

    per_request = False

    seconds: float = field(validator=number(0))


@frozen
class Malformed(FrameFault):
    """The reply is spoilt. `kind` is truncated, not-an-object, no-outcome, binary or bad-utf8."""

    kind: str = field(default="truncated", validator=one_of(MALFORMATIONS))


@frozen
class WrongId(FrameFault):
    """The reply carries an id that no request had."""


@frozen
class Oversized(FrameFault):
    """The reply, still valid JSON, is padded to `size` bytes."""

    size: int = field(default=65 << 20, validator=number(1, MAX_FRAME_BYTES, whole=True))


@frozen
class CleanClose(ConnectionFault):
    """The plugin closes with `code` and `reason`, and redials. A request that sets this off still
    runs, and is answered first only with `after_reply`."""

    code: int = field(default=1000, validator=number(1000, 4999, whole=True))
    reason: str = field(default="Client disconnect", validator=instance_of(str))
    after_reply: bool = field(default=False, validator=instance_of(bool))

    def __attrs_post_init__(self) -> None:
        # RFC 6455, section 7.4: the others are reserved, or never appear on the wire.
        if 1004 <= self.code <= 1006 or 1014 <= self.code < 3000:
            raise ValueError(f"code must be 1000-1003, 1007-1013 or 3000-4999, not {self.code}.")
        if len(self.reason.encode()) > MAX_CLOSE_REASON_BYTES:
            raise ValueError(f"reason must fit in {MAX_CLOSE_REASON_BYTES} bytes.")


@frozen
class Reset(ConnectionFault):
    """The connection breaks with no close frame, and the plugin redials. A request that sets this
    off still runs, and is answered first only with `after_reply`."""

    after_reply: bool = field(default=False, validator=instance_of(bool))


@frozen
class Reload(ConnectionFault):
    """The plugin reloads: it closes and redials, and every request stops where it is for good. A
    request that sets this off first does `steps` of its work."""

    steps: int = field(default=1, validator=number(0, whole=True))


@frozen
class HalfOpen(ConnectionFault):
    """The socket stays open and all that crosses it vanishes, until the server hangs up or, unless
    it is `lasting`, healing resets it. With `redial` the plugin dials again beside it."""

    redial: bool = field(default=False, validator=instance_of(bool))
    lasting: bool = field(default=False, validator=instance_of(bool))


@frozen
class StopReading(ConnectionFault):
    """Until healed the plugin reads nothing, pings included, so the server's writes back up."""


@frozen
class Sliced(ConnectionFault):
    """Until healed the plugin writes `size` bytes at a time, `gap` seconds apart. With no gap, the
    server may still read several slices at once."""

    size: int = field(default=1, validator=number(1, whole=True))
    gap: float = field(default=0, validator=number(0))


@frozen
class Throttled(ConnectionFault):
    """Until healed, `rate` bytes a second pass in each direction."""

    rate: int = field(validator=number(1, whole=True))


@frozen
class StalledHandshake(ConnectionFault):
    """The connection is reset, and until healed each dial stops halfway through its upgrade."""


@frozen
class Flapping(ConnectionFault):
    """Until healed, each connection is reset after `seconds`."""

    seconds: float = field(default=1, validator=number(0))


@frozen
class Rival(ConnectionFault):
    """Until healed, a second RemNote window with the same notes and no faults dials too."""


@frozen
class VersionChange(ConnectionFault):
    """The plugin closes and comes back as `version`, which may be "bundled". Healing restores it at
    the next redial."""

    version: str = field(validator=lambda _, __, name: name in [*BUNDLED] or Version.parse(name))


@frozen
class KnowledgeBaseSwitch(ConnectionFault):
    """Until healed, RemNote has another knowledge base open, at first empty. Each switch reloads
    the plugin."""


class CallFault(Fault):
    """Strikes one call that the bundled plugin makes to RemNote. `nth` counts such calls."""

    level = "call"
    per_request = True


@frozen
class ReloadAtCall(CallFault):
    """The bundled plugin reloads just before a RemNote call or, with `applied`, just after it."""

    applied: bool = field(default=False, validator=instance_of(bool))


@frozen
class CallUnanswered(CallFault):
    """RemNote carries out a call of the bundled plugin, and never answers it."""


@frozen
class CallLate(CallFault):
    """RemNote sits on a call of the bundled plugin for `seconds`, and then carries it out."""

    seconds: float = field(validator=number(0))


@frozen
class CallFails(CallFault):
    """RemNote fails a call of the bundled plugin with `message`, and does not carry it out."""

    message: str = field(default="Simulated failure", validator=instance_of(str))


class SystemFault(Fault):
    """Strikes the bridge's side, which only a `System` has."""


@frozen
class ProcessFault(SystemFault):
    """Strikes a window `delay` seconds after it fires.

    With `ticks`, it counts from when the request's reply leaves the plugin, and then waits that
    many ticks of the event loop. So it can strike at each point of the reply's way to its caller.
    """

    level = "process"

    delay: float = field(default=0, validator=number(0))
    ticks: int | None = field(default=None, validator=optional(number(0, MAX_TICKS, whole=True)))


@frozen
class ClientCancels(ProcessFault):
    """The client cancels the call that made the request; with no aim, every call in flight."""


@frozen
class StdinEnds(ProcessFault):
    """The window that made the request shuts down in good order; with no aim, the oldest."""


@frozen
class OwnerDies(ProcessFault):
    """The window that holds the port is killed, with no chance to clean up."""


@frozen
class GuestDies(ProcessFault):
    """A guest is killed, with no chance to clean up: the one that made the request, if one did."""


class StorageFault(SystemFault):
    level = "storage"


@frozen
class FailedCommit(StorageFault):
    """After `after` more commits, one commit to the journal fails and is rolled back."""

    after: int = field(default=0, validator=number(0, whole=True))


@frozen
class DiskFull(StorageFault):
    """Until healed the journal can be read, but every commit that changes it fails."""


@frozen
class SlowCommit(StorageFault):
    """The next window to journal a step waits `seconds` for the file, while the others go on."""

    seconds: float = field(validator=number(0))


FAULTS: tuple[type[Fault], ...] = (
    *(Latency, AppliedLate, NeverApplied, StillRunning, PartlyApplied, ErrorReply, ReplyLate),
    *(ReplyLost, ReplyDuplicated, ReplyReordered, ReplyOnNextConnection, IndexLag),
    *(Malformed, WrongId, Oversized),
    *(CleanClose, Reset, HalfOpen, StopReading, Sliced, Throttled, StalledHandshake, Flapping),
    *(Reload, Rival, VersionChange, KnowledgeBaseSwitch),
    *(ReloadAtCall, CallUnanswered, CallLate, CallFails),
    *(ClientCancels, StdinEnds, OwnerDies, GuestDies),
    *(FailedCommit, DiskFull, SlowCommit),
)
