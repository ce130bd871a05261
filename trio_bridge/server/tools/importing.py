"""The tool that merges an outline, a deck or a folder into the notes."""

from typing import Annotated, Any, Literal

from attrs import frozen

from trio_bridge.outlines.formats import Format
from trio_bridge.server.tool import About, Call, Tool
from trio_bridge.server.tools.common import MAX_NAME_LENGTH, DryRun, Note, WriteArguments

ImportFormat = Literal[Format, "json"]


@frozen(kw_only=True)
class ImportArguments(WriteArguments):
    parent: Note
    content: Annotated[str | None, About("Markdown outline; 'Q >> A' is a card.")] = None
    path: Annotated[str | None, About("A file or folder instead.", None, MAX_NAME_LENGTH)] = None
    format: Annotated[ImportFormat | None, About("Default: outline, or detected for a path.")] = (
        None
    )
    columns: Annotated[str | None, About("A deck's front and back, like '2,3'.")] = None
    encoding: Annotated[str | None, About("The file's, like 'cp1250'.")] = None
    sync: Annotated[bool, About("Also edit and move notes to match; ids stay.")] = False
    overwrite: Annotated[bool, About("With sync, even those edited in RemNote.")] = False
    prune: Annotated[bool, About("With sync, trash imported notes it lacks.")] = False
    dry_run: DryRun = False


async def _import(call: Call, args: ImportArguments) -> Any:
    # The readers and jobs are a large part of the package, and most sessions never need them.
    from trio_bridge.server.tools.import_call import run_import

    return await run_import(call, args)


TOOLS: tuple[Tool[Any], ...] = (
    Tool(
        name="remnote_import",
        title="Import notes or a deck",
        description="Merge an outline, cards or a file under a note: skips what is there, so do "
        "not read first. Safe to repeat. Gives counts and exceptions.",
        arguments=ImportArguments,
        run=_import,
        effect="overwrites",
        idempotent=True,
    ),
)
