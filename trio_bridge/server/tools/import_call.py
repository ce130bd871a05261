"""What a call of `remnote_import` does: read the file, and then merge, sync or restore it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import trio
from attrs import evolve

from trio_bridge.calls import refuse
from trio_bridge.outlines import loading
from trio_bridge.remnote.jobs.backups import file_format
from trio_bridge.remnote.jobs.importing import merge
from trio_bridge.remnote.jobs.syncing.plan import Options
from trio_bridge.remnote.jobs.syncing.sync import Sync
from trio_bridge.server.tool import Call
from trio_bridge.server.tools.backups import Restore, check_unused, is_backup, load_backup
from trio_bridge.server.tools.common import writes

if TYPE_CHECKING:
    from trio_bridge.server.tools.importing import ImportArguments

T = TypeVar("T")

# So short a text is read too soon to be worth a thread, which a virtual clock would not wait for.
_SHORT_CHARACTERS = 20_000


async def _read(
    call: Call,
    args: "ImportArguments",
    from_path: Callable[[Path, Sequence[Path]], T],
    from_text: Callable[[str], T],
    is_quick: bool = False,
) -> T:
    if args.path and not args.content:
        path, allowed = await call.files.locate(args.path)
        return await trio.to_thread.run_sync(from_path, path, allowed, abandon_on_cancel=True)
    if args.path or args.content is None:
        raise refuse("Give either `content` or `path`, and not both.")
    if is_quick or len(args.content) <= _SHORT_CHARACTERS:
        return from_text(args.content)
    return await trio.to_thread.run_sync(from_text, args.content, abandon_on_cancel=True)


async def _load(call: Call, args: "ImportArguments") -> loading.Loaded:
    choices = loading.Choices(args.format, args.columns, args.encoding)
    return await _read(
        call,
        args,
        lambda path, allowed: loading.from_path(path, choices, allowed),
        lambda text: loading.from_text(text, choices),
        is_quick=(args.format or "outline") == "outline",
    )


async def run_import(call: Call, args: "ImportArguments") -> Any:
    """Cancelling keeps what was written, and a repeat does the rest."""
    if (args.overwrite or args.prune) and not args.sync:
        raise refuse("overwrite and prune are for a sync. Add sync: true, or leave them out.")
    if is_backup(args.path, args.format):
        check_unused(columns=args.columns, encoding=args.encoding, sync=args.sync)
        restore = Restore(args.parent, args.dry_run, args.force)
        backup = await _read(call, args, lambda path, _: load_backup(path), file_format.read)
        return await restore.run(call.notes, *backup, call.progress, may_pause=True)
    loaded = await _load(call, args)  # A mistake should not have to wait for a plugin.
    source = loaded.outline
    if loaded.notice:
        source = evolve(source, remarks=(loaded.notice, *source.remarks))
    run = writes(
        lambda write, _: merge.merge(write, args.parent, source, call.notes.imports),
        lambda session, _: merge.preview(session, args.parent, source, call.notes.imports),
    )
    if args.sync:
        job = Sync(args.parent, source, Options(args.overwrite, args.prune), call.notes.imports)
        run = writes(
            lambda write, _: job.run(write),
            lambda session, _: job.preview(session, call.notes.journal),
        )
    # A file that has been edited since makes another call, and not a repeat.
    return await run(call, evolve(args, content=loaded.content, path=None, encoding=None))
