"""The tool that merges an outline into the notes."""

from typing import Annotated, Any

from attrs import frozen

from trio_bridge.outlines.outline import read_outline
from trio_bridge.remnote.jobs.importing import merge
from trio_bridge.server.tool import About, Call, Tool
from trio_bridge.server.tools.common import DryRun, Note, WriteArguments, writes


@frozen(kw_only=True)
class ImportArguments(WriteArguments):
    parent: Note
    content: Annotated[str, About("Markdown outline; 'Q >> A' is a card.")]
    dry_run: DryRun = False


async def _import(call: Call, args: ImportArguments) -> Any:
    source = read_outline(args.content)  # A mistake should not have to wait for a plugin.
    run = writes(
        lambda write, _: merge.merge(write, args.parent, source, call.notes.imports),
        lambda session, _: merge.preview(session, args.parent, source, call.notes.imports),
    )
    return await run(call, args)


TOOLS: tuple[Tool[Any], ...] = (
    Tool(
        name="remnote_import",
        title="Import an outline",
        description="Merge an outline or cards under a note: skips what is there, so do not read "
        "first. Safe to repeat. Gives counts and exceptions.",
        arguments=ImportArguments,
        run=_import,
        effect="adds",
        idempotent=True,
    ),
)
