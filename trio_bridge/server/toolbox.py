"""Runs a tool by name. MCP, the shell and the seeded runs all come through here."""

import logging
from collections.abc import Iterable, Mapping, Set
from typing import TYPE_CHECKING, Any

import trio
from attrs import evolve

from trio_bridge.bugs import leaves, log_bug
from trio_bridge.calls import (
    MAX_CALL_SECONDS,
    MAX_RESULT_BYTES,
    CallError,
    Failure,
    Progress,
    no_progress,
    refuse,
)
from trio_bridge.kagi.client import Kagi
from trio_bridge.server.arguments import parse_arguments
from trio_bridge.server.file_access import FileAccess, Roots, no_roots
from trio_bridge.server.quoting import abridge, did_you_mean
from trio_bridge.server.rendering import Result, fit_text, render
from trio_bridge.server.schema import describe, in_brief
from trio_bridge.server.tool import Call, Tool

if TYPE_CHECKING:
    from trio_bridge.remnote.runner import Notes

logger = logging.getLogger(__name__)

# A write waits for a plugin, looks at the parent and is sent: a deadline for each.
_DEADLINES_IN_A_CALL = 3
_MAX_ERROR_BYTES = MAX_RESULT_BYTES // 2

# Tools of other servers, which prompts written for those may ask for.
_LEFT_OUT = {
    "remnote_get_media": "`remnote_get_media` is not supported: this bridge cannot fetch images or "
    "other media. `remnote_read_note` gives a note's text; open the note in RemNote for the rest."
}


class Toolbox:
    def __init__(
        self,
        tools: Iterable[Tool[Any]],
        notes: "Notes | None" = None,
        *,
        read_only: bool = False,
        timeout: float = 5.0,
        files: FileAccess | None = None,
        lean: Set[str] | None = None,
    ) -> None:
        """With `lean`, only those tools are listed, and in brief. The rest can still be called."""
        self._tools = {tool.name: tool for tool in tools}
        self._notes = notes
        self._kagi = Kagi()
        self._read_only = read_only
        self._files = files or FileAccess()
        self._seconds = max(MAX_CALL_SECONDS, _DEADLINES_IN_A_CALL * timeout)
        self.offered = frozenset(tool.name for tool in self.tools)
        self.listed = self.offered if lean is None else self.offered.intersection(lean)
        self._is_lean = lean is not None

    @property
    def tools(self) -> list[Tool[Any]]:
        """The tools on offer."""
        return [tool for tool in self._tools.values() if not (self._read_only and tool.writes)]

    def listing(self) -> list[dict[str, Any]]:
        """What `tools/list` says."""
        entries = [describe(tool) for tool in self.tools if tool.name in self.listed]
        return [*map(in_brief, entries)] if self._is_lean else entries

    async def call(
        self, name: str, arguments: Mapping[str, Any], progress: Progress = no_progress
    ) -> dict[str, Any] | str:
        """Like `answer`, in cancellation too, but gives just the JSON object or the prose."""
        result = await self.answer(name, arguments, progress)
        return result.text if result.structured is None else result.structured

    async def answer(
        self,
        name: str,
        arguments: Mapping[str, Any],
        progress: Progress = no_progress,
        roots: Roots = no_roots,
    ) -> Result:
        """Run one call. Whatever goes wrong, it raises `CallError`, fit to send to a client.

        Cancelling stops the tool at its next step. A write that was already sent may still land,
        and stays open in the journal.
        """
        try:
            return await self._run(self.find(name), arguments, progress, roots)
        except CallError as error:
            logger.debug("%s: %s", abridge(name), error)
            error.message = fit_text(error.message, _MAX_ERROR_BYTES)
            raise error.with_traceback(None) from None

    def find(self, name: str) -> Tool[Any]:
        """Raises `CallError` unless the tool is on offer."""
        tool = self._tools.get(name)
        if tool is None:
            raise refuse(_LEFT_OUT.get(name) or self._explain_absence(name))
        if self._read_only and tool.writes:
            raise refuse(
                f"`{name}` writes, and this server is read-only. Nothing was changed. To allow "
                "writes, the user must start it without --read-only or TRIO_BRIDGE_READ_ONLY."
            )
        return tool

    def _explain_absence(self, name: str) -> str:
        names = [tool.name for tool in self.tools]
        family = name.partition("_")[0]
        if family in ("remnote", "kagi") and not any(n.startswith(family) for n in self._tools):
            hint = f" The {family} tools are turned off by --tools or TRIO_BRIDGE_TOOLS."
        else:
            hint = did_you_mean(name, names)
        return f"There is no tool `{abridge(name)}`.{hint} The tools are: {', '.join(names)}."

    async def _run(
        self, tool: Tool[Any], given: Mapping[str, Any], progress: Progress, roots: Roots
    ) -> Result:
        try:
            arguments = parse_arguments(tool, given)
            files = evolve(self._files, roots=roots)
            with trio.move_on_after(self._seconds):
                call = Call(
                    self._notes,
                    progress,
                    self._kagi,
                    tool.name,
                    self.listed,
                    self._read_only,
                    files,
                )
                return render(await tool.run(call, arguments))
        except (Exception, BaseExceptionGroup) as raised:  # noqa: BLE001 (one call's bug ends no other)
            raise _ungrouped(tool, raised) from None
        raise _interrupted(tool, f"was stopped after {self._seconds:g} s", Failure.UNKNOWN)


def _ungrouped(tool: Tool[Any], raised: BaseException) -> BaseException:
    """The one exception that a call ends with, whatever its nurseries have wrapped in groups.

    That goes for `Cancelled` too: the SDK answers "Connection closed" only if it sees a bare one.
    """
    errors = [leaf for leaf in leaves(raised) if isinstance(leaf, Exception)]
    stops = [leaf for leaf in leaves(raised) if not isinstance(leaf, Exception)]
    is_bug = len(errors) > 1 or not all(isinstance(error, CallError) for error in errors)
    if is_bug:
        log_bug(tool.name, ExceptionGroup(tool.name, errors))
    if stops:  # A cancelled scope raises again at the next checkpoint, but Ctrl-C comes only once.
        return next((stop for stop in stops if not isinstance(stop, trio.Cancelled)), stops[0])
    if is_bug:
        problem = f"met a bug in trio-bridge ({type(errors[0]).__name__}; see the server's log)"
        return _interrupted(tool, problem, Failure.REFUSED)
    return errors[0]


def _interrupted(tool: Tool[Any], problem: str, failure_of_a_read: Failure) -> CallError:
    if tool.writes:
        return CallError(
            Failure.UNKNOWN,
            f"`{tool.name}` {problem}. Some or all of the write may have been applied: "
            "check `remnote_history` and the notes before you write anything else.",
        )
    advice = "Nothing was changed. Try again, asking for less."
    return CallError(failure_of_a_read, f"`{tool.name}` {problem}. {advice}")
