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
from trio_bridge.server.tools.backups import ImportFormat, Restore, is_backup
from trio_bridge.server.tools.common import clean_text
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
@click.option("--dry-run", is_flag=True, help="Show what would be added, and write nothing.")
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
    dry_run: bool,
    force: bool,
    wait: float,
) -> None:
    """Merge FILE (a folder, or `-` for stdin) under a note, adding only what is missing.

    After any failure, run it again. Exits 0 if it was done, 3 if it was refused, 4 if it was not
    sent, and 5 if its outcome is unknown.
    """
    require_remnote_tools(settings)
    if parent is not None:
        require_note_name("--parent", parent)
    if table is not None:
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
        restore_backup(settings, file, restore, wait, columns=columns, encoding=encoding)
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

    # No client is waiting here, so this skips the tool's time limit. To the journal it is the same
    # call, so either can finish what the other began.
    async def run(bridge: Bridge) -> Any:
        await wait_for_plugin(bridge.link, wait)
        with _progress_bar(source.count) as progress:
            if dry_run:
                return await bridge.notes.read(
                    lambda session: merge.preview(session, parent, source),
                    progress,
                )
            return await bridge.notes.write(
                _TOOL,
                {name: clean_text(value) for name, value in given.items() if value},
                lambda write: merge.merge(write, parent, source),
                progress,
                force,
            )

    for line in _summary(run_in_bridge(settings, run)):
        say(line)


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
            bar.update(int(done) - bar.pos)

        yield show


def _summary(result: dict[str, Any]) -> Iterator[str]:
    rem_id = result["parentRemId"]
    paths = [f"{found['path']} (id {rem_id})" for found in result.get("resolved", ())]
    count = result.get("added", result.get("wouldAdd"))
    yield (
        f"{'Would add' if result.get('dryRun') else 'Added'} {count:,} "
        f"{'note' if count == 1 else 'notes'} under {paths[0] if paths else rem_id}. "
        f"Already there: {result['alreadyThere']:,}."
        + (f" There with another back: {result['conflicts']:,}." if "conflicts" in result else "")
    )
    for remark in result.get("exceptions", ()):
        place = filter(None, [remark.get("file"), remark["line"] and f"Line {remark['line']}"])
        yield f"{': '.join([*place, remark['text']])}\n  {remark['detail']}"
    if more := result.get("moreExceptions"):
        yield f"Remarks like these that are not shown: {sum(more.values()):,}."
    yield from _plan(result)
    yield from result.get("warnings", ())
    yield f"Read as {result['format']}."


def _plan(result: dict[str, Any]) -> Iterator[str]:
    for group in result.get("toAdd", ()):
        yield f"To add under {group['under']}:"
        yield from (f"  {line}" for line in group["outline"].split("\n"))
    if lacking := result.get("notInFile"):
        yield "In the notes but not in the file, and left as they are:"
        for note in lacking:
            below = f", with {note['descendants']:,} under it" if "descendants" in note else ""
            yield f"  {note['under']} > {note['text']} (id {note['remId']}{below})"
    if more := result.get("moreNotInFile"):
        yield f"  and {more:,} more."
