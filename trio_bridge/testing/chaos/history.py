"""What happened in one run: as the callers saw it, as the link did, and as the plugin did."""

import functools
import math
from collections.abc import Iterator, Mapping
from typing import Any, Literal

import trio
from attrs import Factory, define, frozen

from trio_bridge.link.outcomes import Done, NotSent, Outcome
from trio_bridge.testing.aim import Fault
from trio_bridge.testing.chaos.own_notes import is_trashed
from trio_bridge.testing.chaos.schedule import Job, Schedule
from trio_bridge.testing.events import Event
from trio_bridge.testing.model import KnowledgeBase, Note
from trio_bridge.testing.model.remnote.writes import WRITES
from trio_bridge.testing.relay import ACTION

DONE = "done"
NO_ANSWER = "no answer"
_UUID_LENGTH = 36
_READS = ("get_status", "search", "search_by_tag", "read_note", "read_table", "list_children")

Invariant = Literal[
    "calls",
    "replies",
    "disconnects",
    "promptness",
    "cancellation",
    "locks",
    "liveness",
    "journal",
    "notes",
    "owner",
    "healing",
    "leaks",
    "bugs",
]
# Those that only a real process can break.
Conduct = Literal["crashes", "ids", "idle exit", "busy exit", "children", "stdout"]
Check = Invariant | Conduct


@frozen
class Violation:
    """`calls` are the names of the calls at fault, if any is."""

    invariant: Check
    message: str
    calls: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.invariant}: {self.message}"


@define(eq=False)
class Call:
    """One call of a tool. `outcome` is `DONE`, `NO_ANSWER` or a `Failure`, once it has ended."""

    name: str
    job: Job
    window: int
    arguments: dict[str, Any]
    began: float
    after_healing: bool
    ended: float | None = None
    outcome: str | None = None
    result: Any = None
    interrupted: float | None = None
    killed: bool = False  # Its window was, before it ended.
    requests: list["CallRequest"] = Factory(list)
    entry: int | None = None  # In the journal.
    closing: bool = False  # It has asked the journal to record it as done,
    closed: bool = False  # and that is the last that the journal recorded.
    unrecorded: bool = False  # The disk failed as its end was to be recorded.

    @property
    def is_done(self) -> bool:
        """A long job may answer that it has more to do, and then leaves its entry open."""
        return self.outcome == DONE and (
            self.closed or not self.job.writes or self._done_unrecorded
        )

    @property
    def _done_unrecorded(self) -> bool:
        return self.closing and self.unrecorded

    @property
    def missed_a_read(self) -> bool:
        """Whether a read failed, other than by finding no note: a title is first tried as an id."""
        reads = [request for request in self.requests if not request.writes]
        return any(read.cut_short for read in reads) or any(
            not isinstance(outcome, Done) and "not found" not in getattr(outcome, "error", "")
            for outcome in (read.outcome for read in reads)
        )

    @property
    def fell_in_the_gap(self) -> bool:
        """Whether it ended between `done` and its answer, and could not reopen its entry."""
        return self.closed and (self.killed or self.unrecorded)


@define(eq=False)
class CallRequest:
    """One request, as its caller saw it. With no `outcome` at its end, it was cancelled."""

    call: Call
    connection: str
    action: str
    payload: Mapping[str, Any]
    began: float
    timeout: float
    knowledge_base: str | None = None  # Only the bundled plugin tells it.
    id: str = ""
    ended: float | None = None
    outcome: Outcome | None = None
    queued: bool = False  # It had not left the bridge when time last passed.
    after_cancellation: bool = False  # Its call had been cancelled already.
    unrecorded: bool = False  # The disk failed as its outcome was to be recorded.

    @property
    def is_list(self) -> bool:
        """Whether it is a list of calls, for the bundled plugin."""
        return self.action == ACTION

    @property
    def step_id(self) -> str:
        """Its step's id in the journal. A step's later lists have a number behind that UUID."""
        return self.id[:_UUID_LENGTH]

    @property
    def stop(self) -> str | None:
        """Why it stopped early, if it is a list that did."""
        stopped = self.is_list and isinstance(self.outcome, Done) and self.outcome.result["stopped"]
        return stopped["reason"] if stopped else None

    @property
    def cut_short(self) -> bool:
        """Whether it is a list that stopped, other than at an answer that it did not expect."""
        return self.stop not in (None, "expect")

    @functools.cached_property
    def writes(self) -> bool:
        if self.is_list:
            return any(call["method"] in WRITES for call in self.payload["calls"])
        return self.action not in _READS and not self.payload.get("dryRun")

    @property
    def end(self) -> float:
        return math.inf if self.ended is None else self.ended

    @property
    def left_in_doubt(self) -> bool:
        # A window that is killed just as the outcome reaches it cannot tell the journal.
        killed = self.call.killed and self.ended == self.call.interrupted
        is_plain = isinstance(self.outcome, Done | NotSent) and not self.cut_short
        return self.writes and (killed or self.unrecorded or not is_plain)

    def moves(self, note: Note) -> bool:
        """Whether it is a list that asks to move this note."""
        return self.is_list and any(
            (call["method"], call["args"].get("remId")) == ("rem.setParent", note.id)
            for call in self.payload["calls"]
        )

    def __str__(self) -> str:
        return f"{self.call.name}'s {self.action} of {self.began:.3f} s"


@define(eq=False)
class Wait:
    """A call waits for the plugin, for the late reply with the id `name`, or for a lock."""

    call: Call
    kind: Literal["plugin", "late reply", "lock"]
    name: str = ""
    connection: str = ""
    granted: bool = False  # It now holds the lock.

    def __str__(self) -> str:
        what = {"plugin": "the plugin", "late reply": "a late reply"}
        return f"{self.call.name} waits for {what.get(self.kind, f'the lock {self.name!r}')}"


@frozen
class Remark:
    """What is neither a call's doing nor the plugin's, such as a window's end or a user's edit."""

    kind: Literal["window", "owner", "log", "disk", "edit", "healing"]
    window: int | None = None
    detail: str = ""


@define
class History:
    """`log` has everything in order. A call or a request is in it twice: it begins, and it ends."""

    schedule: Schedule
    notes: KnowledgeBase
    log: list[tuple[float, Call | CallRequest | Event | Remark]] = Factory(list)
    calls: list[Call] = Factory(list)
    violations: list[Violation] = Factory(list)
    minor_after_healing: int = 0  # Of the plugin's version.
    places: dict[int, int] = Factory(dict)  # Each process's window, as the schedule counts them.
    in_flight: list[CallRequest] = Factory(list)
    waits: list[Wait] = Factory(list)  # Those under way, and the locks that are held.
    settled: dict[str, float] = Factory(dict)  # When the journal learnt each request's outcome.
    # When each list of the bundled plugin last called RemNote, and last changed something there.
    last_calls: dict[str, float] = Factory(dict)
    last_writes: dict[str, float] = Factory(dict)
    # Notes that a sweep sent to the trash after RemNote had left their text's call unanswered.
    swept_too_soon: set[Note] = Factory(set)
    # Notes that a move reached after its list had ended, and the calls that had written meanwhile.
    late_moves: dict[Note, set[Call]] = Factory(dict)
    other_notes: KnowledgeBase = Factory(KnowledgeBase)  # Those that a switch opens.

    def add(self, happening: Call | CallRequest | Event | Remark) -> None:
        self.log.append((trio.current_time(), happening))

    def violate(self, invariant: Check, message: str, *calls: Call) -> None:
        violation = Violation(invariant, message, tuple(call.name for call in calls))
        if violation not in self.violations:
            self.violations.append(violation)

    def notes_of(self, call: Call) -> KnowledgeBase:
        """The knowledge base that a call worked in, or else the earlier calls of its entry."""
        calls = [c for c in self.calls if c is call or (c.entry and c.entry == call.entry)]
        bases = [request.knowledge_base for c in calls for request in c.requests]
        return self.other_notes if bases[-1:] == [self.other_notes.id] else self.notes

    @property
    def late_in_trash(self) -> set[Note]:
        """Those that got there. They count as markers, whatever text they have by now."""
        return {note for note in self.swept_too_soon if is_trashed(self.notes, note)}

    def window_name(self, pid: int) -> str:
        """A window that is opened again is a new process, under the same name."""
        return f"window {self.places[pid]}"

    @property
    def events(self) -> Iterator[Event]:
        return (happening for _, happening in self.log if isinstance(happening, Event))

    def remarks(self, kind: str) -> Iterator[tuple[float, Remark]]:
        return ((t, it) for t, it in self.log if isinstance(it, Remark) and it.kind == kind)

    def fired(self, *kinds: type[Fault]) -> bool:
        return any(isinstance(event.fault, kinds) for event in self.events if event.kind == "fault")

    @property
    def requests(self) -> Iterator[CallRequest]:
        return (request for call in self.calls for request in call.requests)
