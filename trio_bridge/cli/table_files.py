"""`import --table` and `export --format csv`: a table's rows from a file, and back."""

import sys
from collections.abc import Iterator
from typing import Any

import click
import trio
from attrs import asdict, frozen

from trio_bridge.app import Bridge, build_toolbox
from trio_bridge.calls import CallError, no_progress, refuse
from trio_bridge.cli.shell import fail, require_note_name, run_in_bridge, undo_hint, wait_for_plugin
from trio_bridge.cli.terminal import say
from trio_bridge.outlines import text_file
from trio_bridge.remnote.jobs.tables import files
from trio_bridge.remnote.jobs.tables import write as rows_job
from trio_bridge.remnote.notes import table_rows
from trio_bridge.remnote.session import Session, Write
from trio_bridge.settings import Settings

_TOOL = "remnote_write_rows"


@frozen
class TableImport:
    table: str
    parent: str | None
    columns: str | None
    decimal: str | None


def import_table(
    settings: Settings,
    file: str,
    job: TableImport,
    encoding: str | None,
    *,
    dry_run: bool,
    force: bool,
    wait: float,
) -> None:
    require_note_name("--table", job.table)
    try:
        # A mistake should not have to wait for a plugin.
        if not dry_run:
            build_toolbox(settings).find(_TOOL)
        text = _read(file, encoding)
    except CallError as error:
        fail(error)

    async def preview(session: Session) -> Any:
        rows_job.lift_time_limit(session)
        table = await table_rows.table_named(session, job.table)
        wanted = files.wanted_in(session, table, text, job.columns, job.decimal)
        return await rows_job.preview(session, table, job.parent, wanted)

    async def apply(write: Write) -> Any:
        rows_job.lift_time_limit(write.session, write)
        table = await rows_job.table_of(write, job.table)
        wanted = files.wanted_in(write.session, table, text, job.columns, job.decimal)
        return await rows_job.write_rows(write, table, job.parent, wanted)

    async def run(bridge: Bridge) -> Any:
        await wait_for_plugin(bridge.link, wait)
        if dry_run:
            return await bridge.notes.read(preview, no_progress)
        given = {name: value for name, value in asdict(job).items() if value} | {"content": text}
        return await bridge.notes.write(_TOOL, given, apply, _show_progress, force)

    result = run_in_bridge(settings, run)
    for line in _summary(result):
        say(line)
    if "failed" in result:
        fail(refuse(f"Rows that are not written in full: {result['failed']:,}."))


def _read(file: str, encoding: str | None) -> str:
    try:
        with click.open_file(file, "rb") as stream:
            text, found = text_file.decode(stream.read(text_file.MAX_FILE_BYTES + 1), encoding)
    except OSError as error:
        raise refuse(f"Cannot read {file}: {error.strerror}. Give one CSV file.") from None
    if not encoding and found == text_file.LEGACY_ENCODING:
        say(f"The file is not UTF-8, so it is read as {found}.", err=True)
    return text


async def _show_progress(done: float, total: float | None, message: str) -> None:
    await trio.lowlevel.checkpoint()
    if sys.stderr.isatty():
        click.echo(f"{message}: {done:,.0f} of {total:,.0f}\r", err=True, nl=False)


def _summary(result: dict[str, Any]) -> Iterator[str]:
    added, updated, written = (
        ("Would add", "update", "to write")
        if "dryRun" in result
        else ("Added", "updated", "written")
    )
    under = f" under the note with id {result['parentRemId']}" if "parentRemId" in result else ""
    yield (
        f"{added} {result['added']:,} {'row' if result['added'] == 1 else 'rows'}{under}, and "
        f"{updated} {result['updated']:,}. Unchanged: {result['unchanged']:,}. "
        f"Cells {written}: {result['cells']:,}."
    )
    yield from (f"{each['title']}\n  {each['detail']}" for each in result.get("exceptions", ()))
    if more := result.get("moreExceptions"):
        yield f"Remarks like these that are not shown: {more:,}."
    yield from result.get("warnings", ())
    if "entry" in result and (result["added"] or result["cells"]):
        yield undo_hint(result["entry"])


def export_table(settings: Settings, name: str, wait: float) -> Any:
    """A `TableExport` as JSON."""

    async def read(session: Session) -> Any:
        rows_job.lift_time_limit(session)
        return await files.export(session, name)

    async def run(bridge: Bridge) -> Any:
        await wait_for_plugin(bridge.link, wait)
        return await bridge.notes.read(read, no_progress)

    return run_in_bridge(settings, run)
