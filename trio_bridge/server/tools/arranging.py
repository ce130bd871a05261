"""Tools that move one note, or set its document status or a property."""

from typing import Annotated, Any, Literal

from attrs import frozen

from trio_bridge.calls import refuse
from trio_bridge.remnote.changes import Cell
from trio_bridge.remnote.notes import moves
from trio_bridge.remnote.session import Session, Write
from trio_bridge.server.tool import About, Tool
from trio_bridge.server.tools.common import (
    AncestorDepth,
    DryRun,
    Note,
    Position,
    Sibling,
    WriteArguments,
    check_sibling,
    writes,
)


@frozen(kw_only=True)
class MoveNoteArguments(WriteArguments):
    rem_id: Note
    new_parent_rem_id: Note
    position: Annotated[Literal["last", "first", "before", "after"], Position] = "last"
    sibling_rem_id: Sibling = None
    dry_run: DryRun = True
    expected_old_parent_rem_id: Annotated[str | None, About("Refuse if it is elsewhere.")] = None
    ancestor_depth: AncestorDepth = 0

    def __attrs_post_init__(self) -> None:
        check_sibling(self.position, self.sibling_rem_id)

    def as_move(self) -> moves.WantedMove:
        return moves.WantedMove(
            note=self.rem_id,
            new_parent=self.new_parent_rem_id,
            position=self.position,
            sibling_id=self.sibling_rem_id,
            expected_parent_id=self.expected_old_parent_rem_id,
            ancestor_depth=self.ancestor_depth,
        )


async def _move(write: Write, args: MoveNoteArguments) -> Any:
    return await moves.move_note(write, args.as_move())


async def _preview_move(session: Session, args: MoveNoteArguments) -> Any:
    return await moves.preview_move(session, args.as_move())


@frozen(kw_only=True)
class DocumentStatusArguments(WriteArguments):
    rem_id: Note
    is_document: Annotated[bool, About("The status wanted.")]
    dry_run: DryRun = True
    expected_old_rem_type: Annotated[str | None, About("Refuse if remType differs.")] = None


async def _set_status(write: Write, args: DocumentStatusArguments) -> Any:
    return await moves.set_document_status(
        write, args.rem_id, args.is_document, args.expected_old_rem_type
    )


async def _preview_status(session: Session, args: DocumentStatusArguments) -> Any:
    return await moves.preview_document_status(
        session, args.rem_id, args.is_document, args.expected_old_rem_type
    )


@frozen(kw_only=True)
class PropertyValue:
    kind: Annotated[Literal["text", "rem_reference", "clear"], About("What to store.")]
    text: Annotated[str | None, About("For text.")] = None
    rem_id: Annotated[str | None, About("For rem_reference.")] = None

    def __attrs_post_init__(self) -> None:
        given = (self.text is not None, self.rem_id is not None)
        if given != (self.kind == "text", self.kind == "rem_reference"):
            raise refuse(
                'value must be {"kind": "text", "text": ...}, '
                '{"kind": "rem_reference", "remId": ...} or {"kind": "clear"}.'
            )


@frozen(kw_only=True)
class SetPropertyArguments(WriteArguments):
    rem_id: Note
    tag_rem_id: Annotated[str, About("The table's id or name.", 1)]
    property_rem_id: Annotated[str, About("The column's id or name.", 1)]
    value: Annotated[PropertyValue, About("The new value.")]


async def _set_property(write: Write, args: SetPropertyArguments) -> Any:
    cell = Cell(args.value.kind, args.value.text, args.value.rem_id)
    return await moves.set_property(write, args.rem_id, args.tag_rem_id, args.property_rem_id, cell)


TOOLS: tuple[Tool[Any], ...] = (
    Tool(
        name="remnote_move_note",
        title="Move a note",
        description="Move one note. Previews unless dryRun is false.",
        arguments=MoveNoteArguments,
        run=writes(_move, _preview_move),
        effect="overwrites",
        idempotent=True,
    ),
    Tool(
        name="remnote_set_document_status",
        title="Set document status",
        description="Make a note a document, or a plain note. Previews unless dryRun is false.",
        arguments=DocumentStatusArguments,
        run=writes(_set_status, _preview_status),
        effect="overwrites",
        idempotent=True,
    ),
    Tool(
        name="remnote_set_property",
        title="Set a table cell",
        description="Set one cell of a table row. The note joins the table if need be.",
        arguments=SetPropertyArguments,
        run=writes(_set_property),
        effect="overwrites",
        idempotent=True,
    ),
)
