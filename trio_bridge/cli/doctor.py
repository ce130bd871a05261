"""`trio-bridge doctor`: a checklist, with a fix for each problem.

It joins the running windows as one more guest, so it sees what they see and disturbs none of them.
"""

import json
from contextlib import suppress
from functools import partial

import attrs
import click

from trio_bridge.app import Bridge
from trio_bridge.calls import CallError
from trio_bridge.checklist import Check
from trio_bridge.cli import checks
from trio_bridge.cli.options import settings_options
from trio_bridge.cli.shell import run_in_bridge, wait_for_plugin, wait_option
from trio_bridge.cli.terminal import format_check, say
from trio_bridge.remnote.models import Permissions
from trio_bridge.remnote.runner import permissions_of
from trio_bridge.settings import Settings


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print the checks as one JSON object.")
@wait_option(5)
@settings_options
def doctor(settings: Settings, as_json: bool, wait: float) -> None:
    """Check the set-up, and say how to fix what is wrong. Exits 1 if a check failed."""
    found = []
    if settings.tools != "kagi":
        found += run_in_bridge(settings, partial(_check_link, settings, wait))
        found += checks.check_state(settings)
        found += [checks.check_pairing(settings), checks.check_journal(settings)]
    if settings.tools != "remnote":
        found.append(checks.check_kagi())

    failures = sum(check.status == "failed" for check in found)
    if as_json:
        say(json.dumps({"ok": not failures, "checks": list(map(attrs.asdict, found))}, indent=2))
    else:
        say("\n".join(map(format_check, found)))
        say(f"\nChecks that failed: {failures}." if failures else "\nNo check failed.")
    if failures:
        raise click.exceptions.Exit(1)


async def _check_link(settings: Settings, wait: float, bridge: Bridge) -> list[Check]:
    answer: Permissions | CallError | None = None
    if (await bridge.link.status()).role != "waiting":
        with suppress(CallError):  # The status below says why there is no plugin.
            plugin = await wait_for_plugin(bridge.link, wait)
            try:
                answer = await permissions_of(plugin)
            except CallError as error:
                answer = error
    link = await bridge.link.status()
    return [
        *checks.check_port(link),
        *await checks.check_plugin_files(settings),
        checks.check_plugin(link),
        checks.check_writes(answer, settings.read_only, bool(link.plugin and link.plugin.bundled)),
        *checks.check_read_only(settings),
        *checks.check_refusals(link),
    ]
