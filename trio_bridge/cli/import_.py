"""`trio-bridge import`: a file's outline, merged into the notes."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any, BinaryIO

import click
import trio

from trio_bridge.app import Bridge, build_toolbox
from trio_bridge.calls import CallError, Progress, no_progress
from trio_bridge.cli.options import settings_options
from trio_bridge.cli.shell import (
    fail,
    require_note_name,
    require_remnote_tools,
    run_in_bridge,
    wait_for_plugin,
    wait_option,
)
from trio_bridge.cli.terminal import say
from trio_bridge.outlines.outline import read_outline
from trio_bridge.outlines.text_file import LEGACY_ENCODING, read_text
from trio_bridge.remnote.jobs.importing import merge
from trio_bridge.remnote.runner import run_read
from trio_bridge.server.tools.common import clean_text
from trio_bridge.settings import Settings

_TOOL = "remnote_import"


@click.command("import")
@click.argument("file", type=click.File("rb"))
@click.option("--parent", metavar="NAME", required=True, help="A note's id, title or path.")
@click.option("--dry-run", is_flag=True, help="Say what would be added, and write nothing.")
@click.option("--force", is_flag=True, help="Go on past a write that was never answered.")
@wait_option(60)
@settings_options
def import_(
    settings: Settings, file: BinaryIO, parent: str, dry_run: bool, force: bool, wait: float
) -> None:
    """Merge the outline in FILE (`-` is stdin) under a note, adding only what is missing.

    After any failure, run it again. Exits 0 if it was done, 3 if it was refused, 4 if it was not
    sent, and 5 if its outcome is unknown.
    """
    require_remnote_tools(settings)
    require_note_name("--parent", parent)
    try:
        # A mistake should not have to wait for a plugin.
        if not dry_run:
            build_toolbox(settings).find(_TOOL)
        content, encoding = read_text(file)
        source = read_outline(content)
    except CallError as error:
        fail(error)
    if encoding == LEGACY_ENCODING:
        say(f"The file is not UTF-8, so it is read as {encoding}.", err=True)

    # No client is waiting here, so this skips the tool's time limit. To the journal it is the same
    # call, so either can finish what the other began.
    async def run(bridge: Bridge) -> Any:
        await wait_for_plugin(bridge.link, wait)
        with _progress_bar(source.count) as progress:
            if dry_run:
                return await run_read(
                    bridge.link,
                    lambda session: merge.preview(session, parent, source),
                    progress,
                )
            return await bridge.notes.write(
                _TOOL,
                {"parent": clean_text(parent), "content": clean_text(content)},
                lambda write: merge.merge(write, parent, source),
                progress,
                force,
            )

    for line in _summary(run_in_bridge(settings, run)):
        say(line)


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
        yield f"Line {remark['line']}: {remark['text']}\n  {remark['detail']}"
    if more := result.get("moreExceptions"):
        yield f"Remarks like these that are not shown: {sum(more.values()):,}."
    yield from result.get("warnings", ())
