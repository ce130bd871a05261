"""A short map of the notes: those at the top level, or one note's children, with their sizes."""

import trio
from attrs import Factory, define

from trio_bridge.remnote import time_budget
from trio_bridge.remnote.jobs import scan
from trio_bridge.remnote.jobs.kept_work import KeptWork
from trio_bridge.remnote.jobs.scan import Scan, Sighting
from trio_bridge.remnote.models import Extra, Item
from trio_bridge.remnote.note_lines import LINE_BREAK
from trio_bridge.remnote.notes import names
from trio_bridge.remnote.session import Session
from trio_bridge.results import clip

MAX_CHARACTERS = 4000
_TITLE_BYTES = 100
_LAST_LINE_LENGTH = 100


@define
class _Branch:
    note: Item
    size: int = 0


@define
class _Progress:
    scan: Scan = Factory(lambda: Scan(Extra.NONE))
    branches: list[_Branch] = Factory(list)


PausedOverviews = KeptWork[_Progress]


async def overview(
    session: Session, paused: PausedOverviews, within: str | None, offset: int
) -> str:
    """Cancelling leaves nothing behind. If time runs out, a repeat goes on from `paused`."""
    root = await names.note(session, within) if within else None
    key = root and root.rem_id
    progress = paused.take(session, key) or _Progress()

    def visit(seen: Sighting) -> None:
        if len(seen.trail) == (1 if root else 0):
            progress.branches.append(_Branch(seen.note))
        else:
            progress.branches[-1].size += 1

    with trio.move_on_at(time_budget.stopping_time(session)) as limit:
        await progress.scan.run(session, root, visit)
    where = f"directly under {_name(root)}" if root else "at the top level"
    head = [
        f"{progress.scan.looked:,} notes, {len(progress.branches):,} of them {where}. "
        "Largest first, each with the number of notes under it."
    ]
    if progress.scan.unseen:
        head.insert(0, progress.scan.unseen)
    if limit.cancelled_caught:
        paused.keep(session, key, progress)
        head.insert(0, scan.out_of_time(progress.scan.looked))
    remarks = clip(" ".join(session.warnings), MAX_CHARACTERS // 4)
    return _page("\n".join(filter(None, [*head, remarks])), progress.branches, offset)


def _page(text: str, branches: list[_Branch], offset: int) -> str:
    branches = sorted(branches, key=lambda branch: -branch.size)
    for index, branch in enumerate(branches[offset:], offset):
        line = f"\n- {branch.size:,} {_name(branch.note)}"
        if len(text + line) > MAX_CHARACTERS - _LAST_LINE_LENGTH:
            rest = len(branches) - index
            return f"{text}\n{rest:,} more, of size {branch.size:,} or less. Give offset {index}."
        text += line
    return text


def _name(note: Item) -> str:
    title = clip(LINE_BREAK.sub("⏎", note.title), _TITLE_BYTES)
    return f"{title} [{note.rem_id}]" if note.rem_id else title
