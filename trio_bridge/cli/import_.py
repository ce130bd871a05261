"""`trio-bridge import`: a file or a folder, merged into the notes."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

import click
import trio

from trio_bridge.app import Bridge, build_toolbox
from trio_bridge.calls import CallError, Progress, no_progress, refuse
from trio_bridge.cli.backups import restore_backup
from trio_bridge.cli.import_result import show_result
from trio_bridge.cli.options import settings_options
from trio_bridge.cli.shell import (
    fail,
    require_note_name,
    require_remnote_tools,
    run_in_bridge,
    wait_for_plugin,
    wait_option,
)
from trio_bridge.cli.table_files import TableImport, import_table
from trio_bridge.cli.terminal import say
from trio_bridge.outlines import loading
from trio_bridge.remnote.jobs.importing import merge
from trio_bridge.remnote.jobs.syncing.plan import Options
from trio_bridge.remnote.jobs.syncing.sync import Sync
from trio_bridge.server.tools.backups import Restore, is_backup
from trio_bridge.server.tools.common import clean_text
from trio_bridge.server.tools.importing import ImportFormat
from trio_bridge.settings import Settings

_TOOL = "remnote_import"


@click.command("import")
@click.argument("file", type=click.Path(exists=True, allow_dash=True))
@click.option("--parent", metavar="NAME", help="A note's id, title or path.")
@click.option("--table", metavar="NAME", help="Add or update the rows of this table, from CSV.")
@click.option("--decimal", type=click.Choice([".", ","]), help="With --table, the decimal mark.")
@click.option(
    "--format",
    type=click.Choice(get_args(ImportFormat), case_sensitive=False),
    help="How to read it. By default its extension and marks decide, and stdin is an outline.",
)
@click.option("--columns", metavar="FRONT,BACK", help="A deck's columns, or those for a table.")
@click.option("--encoding", metavar="NAME", help="The file's encoding, such as windows-1250.")
@click.option("--sync", is_flag=True, help="Also edit and move notes to match, keeping their ids.")
@click.option("--overwrite", is_flag=True, help="With --sync, even those edited in RemNote.")
@click.option("--prune", is_flag=True, help="With --sync, trash imported notes that FILE lacks.")
@click.option("--dry-run", is_flag=True, help="Show what would change, and write nothing.")
@click.option("--force", is_flag=True, help="Go on past a write that was never answered.")
@wait_option(60)
@settings_options
def import_(
    settings: Settings,
    file: str,
    parent: str | None,
    table: str | None,
    decimal: str | None,
    format: str | None,
    columns: str | None,
    encoding: str | None,
    sync: bool,
    overwrite: bool,
    prune: bool,
    dry_run: bool,
    force: bool,
    wait: float,
) -> None:
    """Merge FILE (a folder, or `-` for stdin) under a note, adding what is missing.

    After any failure, run it again. Exits 0 if it was done, 3 if it was refused, 4 if it was not
    sent, and 5 if its outcome is unknown.
    """
    require_remnote_tools(settings)
    if parent is not None:
        require_note_name("--parent", parent)
    if (overwrite or prune) and not sync:
        raise click.UsageError("--overwrite and --prune are for a sync. Give --sync too.")
    if table is not None:
        if sync:
            raise click.UsageError("--table updates rows by itself. Leave out --sync.")
        if format not in (None, "csv"):
            raise click.UsageError("--table reads CSV. Leave out --format.")
        job = TableImport(table, parent, columns, decimal)
        import_table(settings, file, job, encoding, dry_run=dry_run, force=force, wait=wait)
        return
    if parent is None:
        raise click.UsageError("Missing option '--parent'. For a table's rows, give --table.")
    if decimal:
        raise click.UsageError("--decimal is for a table's numbers. Give --table too.")
    if is_backup(file, format):
        restore = Restore(parent, dry_run, force)
        restore_backup(settings, file, restore, wait, columns=columns, encoding=encoding, sync=sync)
        return
    try:
        # A mistake should not have to wait for a plugin.
        if not dry_run:
            build_toolbox(settings).find(_TOOL)
        loaded = _load(file, loading.Choices(format, columns, encoding))
    except CallError as error:
        fail(error)
    if loaded.notice:
        say(loaded.notice, err=True)
    source = loaded.outline
    given = {"parent": parent, "content": loaded.content, "format": format, "columns": columns}
    flags = {"sync": sync, "overwrite": overwrite, "prune": prune}
    arguments = {name: clean_text(value) for name, value in given.items() if value}
    syncing = Sync(parent, source, Options(overwrite, prune))

    # No client is waiting here, so this skips the tool's time limit. To the journal it is the same
    # call, so either can finish what the other began.
    async def run(bridge: Bridge) -> Any:
        await wait_for_plugin(bridge.link, wait)
        with _progress_bar(source.count) as progress:
            if dry_run:
                return await bridge.notes.read(
                    lambda session: (
                        syncing.preview(session, bridge.notes.journal)
                        if sync
                        else merge.preview(session, parent, source)
                    ),
                    progress,
                )
            return await bridge.notes.write(
                _TOOL,
                arguments | {name: True for name, is_on in flags.items() if is_on},
                syncing.run if sync else lambda write: merge.merge(write, parent, source),
                progress,
                force,
            )

    show_result(run_in_bridge(settings, run))


def _load(file: str, choices: loading.Choices) -> loading.Loaded:
    if file == "-":
        return loading.from_stream(sys.stdin.buffer, "", choices)
    path = Path(file)
    if path.is_dir():
        return loading.from_path(path, choices)
    try:
        # Unlike an agent, a shell may well name a pipe.
        with path.open("rb") as stream:
            return loading.from_stream(stream, path.name if path.is_file() else "", choices)
    except OSError as error:
        raise refuse(f"Cannot read {file}: {error.strerror}.") from None


@contextlib.contextmanager
def _progress_bar(total: int) -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield no_progress
        return
    with click.progressbar(length=total, label="Importing", show_pos=True, file=sys.stderr) as bar:

        async def show(done: float, total: float | None, message: str) -> None:
            await trio.lowlevel.checkpoint()
            bar.length = int(total or done)  # A sync learns of its edits and moves later.
            bar.update(int(done) - bar.pos)

        yield show
