"""The tool that corrects notes in place."""

from collections import Counter
from typing import Annotated, Any, Literal

from attrs import frozen

from trio_bridge.calls import refuse
from trio_bridge.remnote.changes import Edit
from trio_bridge.remnote.jobs.organizing import bulk_edits
from trio_bridge.remnote.jobs.organizing.bulk_edits import MAX_EDITS, EditReport
from trio_bridge.remnote.session import Session, Write
from trio_bridge.remnote.titles import as_id
from trio_bridge.results import clip
from trio_bridge.server.tool import About, Tool
from trio_bridge.server.tools.common import DryRun, NoteId, WriteArguments, clean_text, writes

# The last two are what reads call a card's `cardDirection`.
Direction = Literal["forward", "backward", "both", "none", "reverse", "bidirectional"]
_SAME_DIRECTIONS = {"reverse": "backward", "bidirectional": "both"}


@frozen(kw_only=True)
class OneEdit:
    rem_id: NoteId
    front: Annotated[str | None, About("Or the whole line, as in an outline.")] = None
    back: Annotated[str | None, About("Empty removes it.")] = None
    direction: Annotated[Direction | None, About("How it is asked.")] = None
    expect: Annotated[str | None, About("The outline's line; skip if it differs.")] = None

    def checked(self) -> Edit:
        name = f"The edit of {clip(self.rem_id, 200)}"
        if self.front is None and self.back is None and not self.direction:
            raise refuse(f"{name} does nothing. Give front, back or direction.")
        if self.front is not None and not self.front.strip():
            raise refuse(f"{name} has a blank front. To remove a note, use remnote_organize.")
        if any("\n" in clean_text(side).strip() for side in (self.front, self.back)):
            raise refuse(f"{name} has several lines. For a line break within a note, write ⌜⏎⌝.")
        return Edit(
            rem_id=as_id(self.rem_id.strip()),
            front=self.front,
            back=self.back,
            direction=_SAME_DIRECTIONS.get(self.direction or "", self.direction),
            expect=self.expect,
        )


@frozen(kw_only=True)
class EditArguments(WriteArguments):
    edits: Annotated[tuple[OneEdit, ...], About("One a note.", 1, MAX_EDITS)]
    dry_run: DryRun = False

    def __attrs_post_init__(self) -> None:
        for rem_id, count in Counter(edit.rem_id for edit in self.checked()).items():
            if count > 1:
                raise refuse(f"Note {clip(rem_id, 200)} has {count} edits. Join them into one.")

    def checked(self) -> list[Edit]:
        return [edit.checked() for edit in self.edits]


async def _edit(write: Write, args: EditArguments) -> EditReport:
    return await bulk_edits.apply(write, args.checked())


async def _preview(session: Session, args: EditArguments) -> EditReport:
    return await bulk_edits.preview(session, args.checked())


TOOLS: tuple[Tool[Any], ...] = (
    Tool(
        name="remnote_edit",
        title="Correct notes",
        description="Correct notes and cards in place, keeping their review history.",
        arguments=EditArguments,
        run=writes(_edit, _preview),
        effect="overwrites",
        idempotent=True,
    ),
)
