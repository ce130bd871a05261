"""The rows of the table, and what one run has found for each.

With several runs, a check passes only if it passes in all. It fails in these cases:

- `crashes`: The server exits while its stdin is open, or does not start again.
- `calls`: A call has no answer in 8 s, though no reply was lost. After a lost reply the agent waits
  17 s. A server that is still waiting then may have a longer deadline, so that is `not checked`.
- `replies`: A read is done but does not show its note, an answer is that of another call, or a call
  is answered twice.
- `ids`: One request id reaches the plugin twice, even from two processes. A late reply would go to
  the wrong call.
- `notes`: A write is done but is not in the notes, or is there twice. An error is never held
  against a write, whether it landed or not.
- `healing`: With the faults healed, a call that worked at first is not done in four tries.
- `cancellation`: A cancelled call gets a reply, even an error, or progress. Progress that was on
  its way is excused until a `ping` has come back, and for half a second more.
- `idle exit`, `busy exit`: The server still runs 4 s after its stdin ends, with no call or with one
  in flight.
- `children`: A process that it started still runs 2 s after it has exited.
- `stdout`: A line of its stdout is no JSON-RPC message.
"""

from typing import Literal

from attrs import Factory, define

from trio_bridge.testing.chaos.history import Check, History, Violation

CHECKS: dict[Check, str] = {
    "crashes": "It keeps running through every fault",
    "calls": "Every call ends, even if the plugin's reply is lost",
    "replies": "Each call gets one answer, and that is its own",
    "ids": "No request id reaches the plugin twice",
    "notes": "A done write is there, and a retried write is there once",
    "healing": "Once the faults are healed, calls are done again",
    "cancellation": "No reply or progress follows a cancellation",
    "idle exit": "It exits at the end of stdin when idle",
    "busy exit": "It exits at the end of stdin during a call",
    "children": "It leaves no process behind",
    "stdout": "Its stdout carries only MCP",
}


class CannotJudge(Exception):
    """The command is no bridge that can be driven. The message names the cause and the fix."""


@define
class Verdict:
    """A check has passed only if it was made and nothing broke it."""

    history: History
    made: set[Check] = Factory(set)
    skipped: dict[Check, str] = Factory(dict)  # Each with the reason.
    driven: list[str] = Factory(list)  # The tools.
    left_out: dict[str, str] = Factory(dict)  # Calls that were not driven, each with the reason.
    cut_short: Literal["was interrupted", "ran out of time", None] = None
    seconds: float = 0.0

    def conclude(self, check: Check, obstacle: str | None = None) -> None:
        """All that the check needs has happened, unless there is an obstacle."""
        if obstacle:
            self.skipped[check] = obstacle
        else:
            self.made.add(check)

    def violations(self, check: Check) -> list[Violation]:
        return [each for each in self.history.violations if each.invariant == check]

    def why_not_made(self, check: Check) -> str | None:
        if check in self.made:
            return None
        return self.skipped.get(check, f"the run {self.cut_short or 'ended before it'}")
