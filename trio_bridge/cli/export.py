"""`trio-bridge export`: a subtree as Markdown, a table as CSV, or a backup as JSON."""

import datetime
from pathlib import Path
from typing import Any

import click

from trio_bridge.app import Bridge
from trio_bridge.cli.options import settings_options
from trio_bridge.cli.shell import (
    require_note_name,
    require_remnote_tools,
    run_in_bridge,
    show_progress,
    wait_for_plugin,
    wait_option,
)
from trio_bridge.cli.table_files import export_table
from trio_bridge.cli.terminal import say
from trio_bridge.files import save_whole
from trio_bridge.remnote.jobs.backups import file_format
from trio_bridge.remnote.jobs.backups.reading import back_up
from trio_bridge.remnote.jobs.export import export as read_markdown
from trio_bridge.remnote.session import Session
from trio_bridge.settings import Settings


@click.command()
@click.argument("name", required=False)
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    type=click.Path(dir_okay=False, readable=False, writable=True, allow_dash=True, path_type=Path),
    default="-",
    help="Write to this file, replacing it only once the export is whole.",
)
@click.option(
    "--format",
    type=click.Choice(["markdown", "csv", "json"], case_sensitive=False),
    help="csv writes a table's rows, and json a backup. A file's .csv or .json chooses it too.",
)
@wait_option(60)
@settings_options
def export(
    settings: Settings, name: str | None, output: Path, format: str | None, wait: float
) -> None:
    """Write every note under NAME, an id, title or path, as Markdown that `import` reads.

    If NAME is a table, its rows can be written as CSV. A backup with no NAME has every note.
    """
    require_remnote_tools(settings)
    if name is not None:
        require_note_name("NAME", name)
    if not output.parent.is_dir():
        raise click.UsageError(f"There is no folder {output.parent}. Make it first.")
    format = format or output.suffix.lower().removeprefix(".")
    if format == "json":
        _export_backup(settings, name, output, wait)
        return
    if name is None:
        raise click.UsageError(
            "Missing argument 'NAME'. To back up every note, give --format json."
        )
    if format == "csv":
        _export_csv(settings, name, output, wait)
        return

    async def run(bridge: Bridge) -> Any:
        await wait_for_plugin(bridge.link, wait)
        return await bridge.notes.read(lambda session: read_markdown(session, name), show_progress)

    result = run_in_bridge(settings, run)
    markdown = result["markdown"]
    if output != Path("-"):
        _save(output, markdown)
    elif markdown:
        say(markdown.removesuffix("\n"))
    count = markdown.count("\n")
    say(f"Exported {count:,} notes from {result['path']} (id {result['remId']}).", err=True)
    for warning in result["warnings"]:
        say(warning, err=True)


def _export_csv(settings: Settings, name: str, output: Path, wait: float) -> None:
    result = export_table(settings, name, wait)
    if output == Path("-"):
        say(result["csv"].removesuffix("\n"))
    else:
        _save(output, "\ufeff" + result["csv"])  # Excel reads UTF-8 only after this mark.
    say(f"Exported {result['rows']:,} rows of {result['name']} (id {result['remId']}).", err=True)
    for warning in result.get("warnings", ()):
        say(warning, err=True)


def _export_backup(settings: Settings, name: str | None, output: Path, wait: float) -> None:
    async def read(session: Session) -> dict[str, Any]:
        backup = await back_up(session, name)
        when = datetime.datetime.fromtimestamp(session.now(), datetime.UTC)
        text = file_format.written(backup, when.isoformat(timespec="seconds"))
        warnings = [*backup.unseen, *file_format.size_warnings(backup, text)]
        return {"text": text, "count": len(backup.notes), "warnings": warnings}

    async def run(bridge: Bridge) -> Any:
        await wait_for_plugin(bridge.link, wait)
        return await bridge.notes.read(read, show_progress)

    result = run_in_bridge(settings, run, "Nothing was written.")
    if output == Path("-"):
        # As bytes, since JSON is UTF-8 whatever the terminal is.
        click.echo(result["text"].encode(errors="backslashreplace"), nl=False)
    else:
        _save(output, result["text"])
    say(f"Backed up {result['count']:,} notes. Portals are left out.", err=True)
    for warning in result["warnings"]:
        say(warning, err=True)


def _save(path: Path, text: str) -> None:
    data = text.encode(errors="backslashreplace")
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)  # A pipe or a device must not be replaced.
        else:
            save_whole(path.resolve(), data)
    except OSError as error:
        raise click.ClickException(
            f"Could not write {path}: {error.strerror}. Choose another place with -o."
        ) from None
