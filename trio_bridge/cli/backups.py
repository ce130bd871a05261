"""`trio-bridge import` of a backup."""

from typing import Any

import click

from trio_bridge.app import Bridge, build_toolbox
from trio_bridge.calls import CallError, refuse
from trio_bridge.cli.shell import fail, run_in_bridge, show_progress, undo_hint, wait_for_plugin
from trio_bridge.cli.terminal import say
from trio_bridge.remnote.jobs.backups import file_format
from trio_bridge.server.tools.backups import TOOL, Restore, check_unused
from trio_bridge.settings import Settings


def restore_backup(
    settings: Settings, file: str, job: Restore, wait: float, **unused: object
) -> None:
    try:
        # A mistake should not have to wait for a plugin.
        check_unused(**{f"--{name}": value for name, value in unused.items()})
        if not job.dry_run:
            build_toolbox(settings).find(TOOL)
        loaded = file_format.read(_bytes_of(file))
    except CallError as error:
        fail(error)

    async def run(bridge: Bridge) -> Any:
        await wait_for_plugin(bridge.link, wait)
        return await job.run(bridge.notes, *loaded, show_progress, may_pause=False)

    _show(run_in_bridge(settings, run))


def _bytes_of(file: str) -> bytes:
    try:
        with click.open_file(file, "rb") as stream:
            return bytes(stream.read(file_format.MAX_BACKUP_BYTES + 1))
    except OSError as error:
        raise refuse(f"Cannot read {file}: {error.strerror}.") from None


def _show(result: dict[str, Any]) -> None:
    count = result.get("added", result.get("wouldAdd"))
    paths = [f"{found['path']} (id {found['remId']})" for found in result.get("resolved", ())]
    say(
        f"{'Would restore' if result.get('dryRun') else 'Restored'} {count:,} "
        f"{'note' if count == 1 else 'notes'} under {paths[0] if paths else result['parentRemId']}"
        f". Already there: {result['alreadyThere']:,}."
    )
    for title in result.get("toRestore", ()):
        say(f"  {title}")
    if tags := result.get("createdTags"):
        say(f"New tags: {', '.join(tags)}.")
    for warning in result.get("warnings", ()):
        say(warning)
    if result.get("added"):
        say(undo_hint(result["entry"]))
