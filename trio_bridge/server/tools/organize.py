"""Tools that rearrange many notes, and take that back."""

from typing import Annotated, Any

from attrs import frozen

from trio_bridge.calls import refuse
from trio_bridge.remnote.jobs.organizing import organize
from trio_bridge.remnote.notes import tag_names
from trio_bridge.remnote.session import Session, Write
from trio_bridge.remnote.titles import as_id
from trio_bridge.server.tool import About, Call, Tool
from trio_bridge.server.tools.common import (
    MAX_NAME_LENGTH,
    DryRun,
    OldTagNames,
    TagNames,
    WriteArguments,
    writes,
)

_MAX_ENTRY = 2**53 - 1  # JSON carries no larger whole number safely.


@frozen(kw_only=True)
class ChangeArguments:
    rem_ids: Annotated[tuple[str, ...], About("Ids, titles or paths, in order.", 1)]
    move_to: Annotated[str | None, About("New parent.")] = None
    add_tags: TagNames = ()
    remove_tags: OldTagNames = ()
    trash: Annotated[bool | None, About("With all under them.")] = None

    def checked(self, number: int) -> organize.BulkChange:
        add, remove = tag_names.clean_names(self.add_tags), tag_names.clean_names(self.remove_tags)
        tag_names.check_no_overlap(add, remove)
        names = [*self.rem_ids, *([] if self.move_to is None else [self.move_to])]
        if any(not name.strip() or len(name) > MAX_NAME_LENGTH for name in names):
            raise refuse(
                f"Change {number}: each of remIds and moveTo is an id, title or path of 1 to "
                f"{MAX_NAME_LENGTH} characters. No tool moves a note to the top level."
            )
        if not (self.move_to or add or remove or self.trash):
            raise refuse(
                f"Change {number} does nothing. Give moveTo, addTags, removeTags or trash."
            )
        if self.move_to and self.trash:
            raise refuse(f"Change {number} has both moveTo and trash. Leave one out.")
        return organize.BulkChange(
            notes=self.rem_ids,
            move_to=self.move_to,
            add_tags=add,
            remove_tags=remove,
            trash=bool(self.trash),
        )


@frozen(kw_only=True)
class OrganizeArguments(WriteArguments):
    changes: Annotated[tuple[ChangeArguments, ...], About("Applied in order.", 1)]
    dry_run: DryRun = True


async def _organize(call: Call, args: OrganizeArguments) -> Any:
    changes = [change.checked(number) for number, change in enumerate(args.changes, 1)]
    organize.check_size(changes)

    async def apply(write: Write, _: OrganizeArguments) -> organize.OrganizeReport:
        return await organize.apply(write, changes)

    async def preview(session: Session, _: OrganizeArguments) -> organize.OrganizeReport:
        return await organize.preview(session, call.notes.journal, changes)

    return await writes(apply, preview)(call, args)


@frozen(kw_only=True)
class UndoArguments(WriteArguments):
    entry: Annotated[int, About("From a write's result or remnote_history.", 1, _MAX_ENTRY)]
    rem_ids: Annotated[tuple[str, ...] | None, About("Only these.", 1, organize.MAX_NOTES)] = None
    dry_run: DryRun = False


async def _undo(call: Call, args: UndoArguments) -> Any:
    from trio_bridge.remnote.jobs.organizing import undo  # Large, and seldom needed.

    only = [*dict.fromkeys(as_id(given.strip()) for given in args.rem_ids or ())]

    async def apply(write: Write, _: UndoArguments) -> Any:
        return await undo.undo(write, args.entry, only)

    async def preview(session: Session, _: UndoArguments) -> Any:
        return await undo.preview(session, call.notes.journal, args.entry, only)

    return await writes(apply, preview)(call, args)


TOOLS: tuple[Tool[Any], ...] = (
    Tool(
        name="remnote_organize",
        title="Move, tag or trash many notes",
        description=f"Move, tag, untag or trash up to {organize.MAX_NOTES} notes. Previews unless "
        "dryRun is false.",
        arguments=OrganizeArguments,
        run=_organize,
        effect="overwrites",
        idempotent=True,
    ),
    Tool(
        name="remnote_undo",
        title="Undo a write",
        description="Take back a write, where unchanged since. Lists what it leaves.",
        arguments=UndoArguments,
        run=_undo,
        effect="overwrites",
        idempotent=True,
    ),
)
