"""`trio-bridge chaos --command`: runs against any stdio bridge, and the table of its checks."""

import os
import shlex
import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import TextIO

import click

from trio_bridge.cli.root import INTERRUPTED
from trio_bridge.cli.terminal import printable, say
from trio_bridge.testing.chaos import timeline, trace
from trio_bridge.testing.chaos.history import Check
from trio_bridge.testing.installation import NEWEST_VERSION
from trio_bridge.testing.model.versions import Version
from trio_bridge.testing.verdict.checks import CHECKS, CannotJudge, Verdict
from trio_bridge.testing.verdict.client import Command
from trio_bridge.testing.verdict.running import judge

MAX_EXAMPLES = 3
PASSED, FAILED, NOT_CHECKED = "passed", "FAILED", "not checked"


class Trial:
    """A command and the plugin that it is to meet. Raises `click.UsageError` if either is amiss."""

    def __init__(self, command: str, version: str | None) -> None:
        self._text, self._version = command, version or NEWEST_VERSION
        try:
            Version.parse(self._version)
        except ValueError as error:
            raise click.UsageError(str(error)) from None
        try:
            # Windows gives a program its command line whole.
            self._command: Command = command.strip() if os.name == "nt" else shlex.split(command)
        except ValueError as error:
            raise click.UsageError(f"Cannot split --command into words: {error}.") from None
        if not self._command:
            raise click.UsageError('--command is empty. Give one such as "node server.js".')

    def run(
        self,
        seeds: range,
        trace_file: TextIO | None,
        page_file: TextIO | None,
        interrupted: Callable[[], bool],
    ) -> int:
        """Prints the verdict, and gives the exit code."""
        verdicts: list[Verdict] = []
        for seed in seeds:
            say(f"Run {len(verdicts) + 1} of {len(seeds):,}. It takes up to a minute.", err=True)
            try:
                verdicts.append(judge(self._command, seed, self._version, interrupted=interrupted))
            except CannotJudge as error:
                if not verdicts:
                    raise click.UsageError(str(error)) from None
                say(f"Error: {error}", err=True)
                break
            if trace_file:
                trace_file.write(trace.to_text(verdicts[-1].history, self._text))
            if verdicts[-1].cut_short == "was interrupted":
                break
        failed = [verdict for verdict in verdicts if verdict.history.violations]
        if page_file:
            shown = (failed or verdicts)[0]
            skipped = {check: why for check in CHECKS if (why := shown.why_not_made(check))}
            page_file.write(timeline.to_html(shown.history, self._again(shown), skipped))
        # What the server said is quoted, so it must not reach a terminal as control characters.
        say(printable("\n".join(report(verdicts))))
        if failed:
            say(f"Again: {self._again(failed[0])} --timeline verdict.html")
            return 1
        if verdicts[-1].cut_short == "was interrupted":
            return INTERRUPTED
        if len(verdicts) < len(seeds) or any(verdict.cut_short for verdict in verdicts):
            raise click.UsageError(
                "There is no verdict, because a run did not finish. "
                "If the server is slow to start or the machine is busy, mend that and try again."
            )
        return 0

    def _again(self, verdict: Verdict) -> str:
        words = ["--command", self._text, "--seed", str(verdict.history.schedule.seed)]
        words += [] if self._version == NEWEST_VERSION else ["--plugin-version", self._version]
        return shlex.join(["trio-bridge", "chaos", *words])


def report(verdicts: Sequence[Verdict]) -> Iterator[str]:
    driven = dict.fromkeys(tool for verdict in verdicts for tool in verdict.driven)
    yield f"Drove {', '.join(driven) or 'no tool'}."
    left_out = {shape: why for verdict in verdicts for shape, why in verdict.left_out.items()}
    yield from (f"Left out {shape}: {why}" for shape, why in left_out.items())
    yield ""
    results = {check: _result(check, verdicts) for check in CHECKS}
    for check, (result, remark) in results.items():
        yield f"  {check:14}{result:13}{CHECKS[check]}"
        yield from [f"{'':29}({remark})"] if remark else []
    for check in CHECKS:
        yield from _examples(check, verdicts)
    words = [result for result, _ in results.values()]
    calls = sum(len(verdict.history.calls) for verdict in verdicts)
    faults = sum(event.kind == "fault" for each in verdicts for event in each.history.events)
    yield (
        f"\n{words.count(PASSED)} passed, {words.count(FAILED)} failed, "
        f"{words.count(NOT_CHECKED)} not checked. {len(verdicts):,} run(s), {calls:,} calls and "
        f"{faults:,} faults in {sum(verdict.seconds for verdict in verdicts):.0f} s."
    )


def _result(check: Check, verdicts: Sequence[Verdict]) -> tuple[str, str]:
    """A check passes only if every run made it."""

    def share(count: int) -> list[str]:
        return [f"in {count:,} of {len(verdicts):,} runs"] if len(verdicts) > 1 else []

    if failures := sum(bool(verdict.violations(check)) for verdict in verdicts):
        return FAILED, "".join(share(failures))
    if reasons := [why for verdict in verdicts if (why := verdict.why_not_made(check))]:
        return NOT_CHECKED, ": ".join([*share(len(reasons)), reasons[0]])
    return PASSED, ""


def _examples(check: Check, verdicts: Sequence[Verdict]) -> Iterator[str]:
    """From the first run that failed the check. Only the first example is given in full."""
    for verdict in [each for each in verdicts if each.violations(check)][:1]:
        first, *rest = (violation.message for violation in verdict.violations(check))
        yield f"\n{check}, with seed {verdict.history.schedule.seed}:"
        yield textwrap.indent(first, "  ")
        yield from ("  " + message.partition("\n")[0] for message in rest[: MAX_EXAMPLES - 1])
        if len(rest) >= MAX_EXAMPLES:
            yield f"  and {len(rest) + 1 - MAX_EXAMPLES} more"
