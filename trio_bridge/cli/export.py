"""`trio-bridge export`: a subtree as Markdown, or a table as CSV."""

import sys
from pathlib import Path
from typing import Any

import click
import trio

from trio_bridge.app import Bridge
from trio_bridge.cli.options import settings_options
from trio_bridge.cli.shell import (
    require_note_name,
    require_remnote_tools,
    run_in_bridge,
    wait_for_plugin,
    wait_option,
)
from trio_bridge.cli.table_files import export_table
from trio_bridge.cli.terminal import say
from trio_bridge.files import save_whole
from trio_bridge.remnote.jobs.export import export as read_markdown
from trio_bridge.settings import Settings


@click.command()
@click.argument("name")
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
    type=click.Choice(["markdown", "csv"], case_sensitive=False),
    help="csv writes a table's rows. It is the default for a file that ends in .csv.",
)
@wait_option(60)
@settings_options
def export(settings: Settings, name: str, output: Path, format: str | None, wait: float) -> None:
    """Write every note under NAME, an id, title or path, as Markdown that `import` reads.

    If NAME is a table, its rows can be written as CSV.
    """
    require_remnote_tools(settings)
    require_note_name("NAME", name)
    if not output.parent.is_dir():
        raise click.UsageError(f"There is no folder {output.parent}. Make it first.")
    if (format or output.suffix.lower().removeprefix(".")) == "csv":
        _export_csv(settings, name, output, wait)
        return

    async def run(bridge: Bridge) -> Any:
        await wait_for_plugin(bridge.link, wait)
        return await bridge.notes.read(lambda session: read_markdown(session, name), _show_progress)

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


async def _show_progress(done: float, total: float | None, message: str) -> None:
    await trio.lowlevel.checkpoint()
    if sys.stderr.isatty():
        click.echo(f"{message}\r", err=True, nl=False)
