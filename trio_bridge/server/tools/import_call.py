"""What a call of `remnote_import` does: read the file, and then merge, sync or restore it."""

from typing import TYPE_CHECKING, Any

import trio
from attrs import evolve

from trio_bridge.calls import refuse
from trio_bridge.outlines import loading
from trio_bridge.remnote.jobs.importing import merge
from trio_bridge.remnote.jobs.syncing.plan import Options
from trio_bridge.remnote.jobs.syncing.sync import Sync
from trio_bridge.server.tool import Call
from trio_bridge.server.tools.backups import Restore, check_unused, is_backup
from trio_bridge.server.tools.common import writes

if TYPE_CHECKING:
    from trio_bridge.server.tools.importing import ImportArguments

# So short a text is read too soon to be worth a thread, which a virtual clock would not wait for.
_SHORT_CHARACTERS = 20_000


async def _load(call: Call, args: "ImportArguments") -> loading.Loaded:
    choices = loading.Choices(args.format, args.columns, args.encoding)
    if args.path and not args.content:
        path, allowed = await call.files.locate(args.path)
        return await trio.to_thread.run_sync(
            loading.from_path, path, choices, allowed, abandon_on_cancel=True
        )
    if args.path or args.content is None:
        raise refuse("Give either `content` or `path`, and not both.")
    if len(args.content) <= _SHORT_CHARACTERS or (args.format or "outline") == "outline":
        return loading.from_text(args.content, choices)
    return await trio.to_thread.run_sync(
        loading.from_text, args.content, choices, abandon_on_cancel=True
    )


async def run_import(call: Call, args: "ImportArguments") -> Any:
    """Cancelling keeps what was written, and a repeat does the rest."""
    if (args.overwrite or args.prune) and not args.sync:
        raise refuse("overwrite and prune are for a sync. Add sync: true, or leave them out.")
    if is_backup(args.path, args.format):
        check_unused(columns=args.columns, encoding=args.encoding, sync=args.sync)
        restore = Restore(args.parent, args.dry_run, args.force)
        return await restore.from_call(call, args.path, args.content)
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
