"""A subtree as pages of plain text, one note a line.

Pages come from a snapshot, so edits made meanwhile do not shift them, and a cursor may be used more
than once. Without its snapshot the subtree is read again. If notes before the cursor were added,
moved or deleted, the cursor is refused rather than skip or repeat any.

To spare RemNote a call for every note, an outline leaves out heading marks, and looks for a card's
answer among its first three children only.
"""

import re
from typing import Self

from attrs import evolve, frozen

from trio_bridge.calls import CallError, refuse
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.errors import NoteNotFoundError
from trio_bridge.remnote.jobs.outline_cache import EXTRAS, Snapshot, Snapshots
from trio_bridge.remnote.note_lines import line_of, one_line
from trio_bridge.remnote.notes import names
from trio_bridge.remnote.session import Session
from trio_bridge.results import RESULT_BUDGET, clip, size_of

_MAX_HEADING_BYTES = 600
_EXTENT_AND_CURSOR_BYTES = 400
_CURSOR = re.compile(r"(\w{8})\.(\d{1,9})\.([0-9a-f]{8})\.(\d{0,9})\.(\S{1,200})", re.ASCII)


@frozen
class Cursor:
    """Enough to go on even without the snapshot: in another process, or after it has expired."""

    key: str
    offset: int
    check: int
    depth: int | None
    rem_id: str

    @classmethod
    def parse(cls, text: str) -> Self:
        found = _CURSOR.fullmatch(text.strip())
        if found is None:
            raise _start_again("This is not a cursor of remnote_read_outline")
        key, offset, check, depth, rem_id = found.groups()
        return cls(key, int(offset), int(check, 16), int(depth) if depth else None, rem_id)

    def __str__(self) -> str:
        depth = "" if self.depth is None else self.depth
        return f"{self.key}.{self.offset}.{self.check:08x}.{depth}.{self.rem_id}"


async def first_page(
    session: Session, snapshots: Snapshots, key: str, given: str, depth: int | None
) -> str:
    """Start an outline, to be kept under `key`. Cancelling leaves nothing behind."""
    root = await names.note(session, given)
    snapshot = Snapshot(session, root, depth)
    await snapshot.fill(session, 0)
    remarks = []
    if chosen := session.resolved.get(given):
        remarks.append(f"Path: {clip(chosen.path, _MAX_HEADING_BYTES)}")
    if depth is not None:
        remarks.append(f"Any notes deeper than depth {depth} are not shown.")
    if unrendered := session.abilities.unrendered(root, EXTRAS):
        remarks.append(unrendered)
    return _page(session, snapshots, snapshot, Cursor(key, 0, 0, depth, root.rem_id), remarks)


async def next_page(
    session: Session, snapshots: Snapshots, text: str, given: str | None, depth: int | None
) -> str:
    """The page at a cursor. Cancelling leaves the cursor good."""
    cursor = Cursor.parse(text)
    if depth not in (None, cursor.depth):
        raise _start_again("This cursor belongs to an outline of another depth")
    if (
        given
        and given != cursor.rem_id
        and (await names.note(session, given)).rem_id != cursor.rem_id
    ):
        raise _start_again("This cursor belongs to the outline of another note")
    remarks = []
    if session.reads_within and not await session.notebook.parents([cursor.rem_id]):
        raise _start_again(f"This cursor's note is not in {session.reads_within}")
    snapshot = snapshots.get(session, cursor.key)
    if (
        not snapshot
        or snapshot.root.rem_id != cursor.rem_id
        or snapshot.has_forgotten(cursor.offset)
    ):
        try:
            snapshot = Snapshot(session, await session.notebook.note(cursor.rem_id), cursor.depth)
        except NoteNotFoundError:
            raise _start_again("This cursor's note is not in the open knowledge base") from None
        remarks.append("The snapshot was gone or had expired, so this page was read afresh.")
    await snapshot.fill(session, cursor.offset)
    catching_up = snapshot.count < cursor.offset and not snapshot.finished
    if not catching_up and snapshot.check(cursor.offset) != cursor.check:
        raise _start_again("This cursor has expired, and the notes before it have changed")
    return _page(session, snapshots, snapshot, cursor, remarks)


def _page(
    session: Session, snapshots: Snapshots, snapshot: Snapshot, at: Cursor, remarks: list[str]
) -> str:
    if snapshot.lacks_ids:
        remarks.append(f"{session.abilities.caveat(Ability.CHILD_IDS)}.")
    remarks += [clip(warning, 300) for warning in session.warnings[:2]]
    root = snapshot.root
    heading = f"Outline of {clip(line_of(root), _MAX_HEADING_BYTES)} [{root.rem_id}]"
    room = RESULT_BUDGET - size_of("".join([heading, *remarks])) - _EXTENT_AND_CURSOR_BYTES
    lines = list(snapshot.lines(at.offset, room))
    end = at.offset + len(lines)
    # Every note's line starts with a bullet, and every other line with our own words.
    page = [one_line(line) for line in (heading, _extent(snapshot, at.offset, end), *remarks)]
    page += lines
    if end < snapshot.count or not snapshot.finished:
        snapshots.keep(session, at.key, snapshot)
        following = evolve(at, offset=end, check=snapshot.check(end) or 0) if lines else at
        page.append(f"cursor: {following}")
    return "\n".join(page)


def _extent(snapshot: Snapshot, start: int, end: int) -> str:
    if start == end:
        nothing = "No more notes." if start else "No notes to show under it."
        return nothing if snapshot.finished else "RemNote is still being read. Follow the cursor."
    total = f"{snapshot.count}" if snapshot.finished else f"{snapshot.count} read so far"
    return f"Notes {start + 1}-{end} of {total}."


def _start_again(problem: str) -> CallError:
    return refuse(f"{problem}. Start again: call with remId and no cursor.")
