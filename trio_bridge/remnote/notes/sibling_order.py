"""Keeps track of where notes stand among their siblings, which a move must record for an undo.

Cancelling leaves nothing behind.
"""

from typing import Any

import trio

from trio_bridge.remnote.abilities import Feature
from trio_bridge.remnote.changes import Move, Neighbours, Spot
from trio_bridge.remnote.session import Session
from trio_bridge.remnote.time_budget import time_is_up

# Among more siblings than this, or than can be listed in this time, an undo puts a note back last.
MAX_SIBLINGS = 10_000
MAX_LISTING_SECONDS = 10
_PAGE = 100

TOP_LEVEL = "A move from the top level cannot be undone: the plugin cannot move a note there."
PLACE_UNKNOWN = "It has too many siblings to list, so an undo puts it back last among them."


def neighbours(rem_id: str, siblings: list[str] | None) -> Neighbours | None:
    """The siblings just before and just after a note, if it is among these."""
    if siblings is None or rem_id not in siblings:
        return None
    index = siblings.index(rem_id)
    last = index == len(siblings) - 1
    return siblings[index - 1] if index else None, None if last else siblings[index + 1]


def plan_move(rem_id: str, parent: str | None, siblings: list[str] | None, spot: Spot) -> Move:
    """A move from among these siblings, with all that an undo needs."""
    was, will_be = neighbours(rem_id, siblings), None
    if siblings and was and parent == spot.parent:
        reordered = siblings.copy()
        reordered.remove(rem_id)
        spot.insert(rem_id, reordered)
        will_be = neighbours(rem_id, reordered)
    return Move(rem_id=rem_id, to=spot, old_parent_id=parent, old_place=was, new_place=will_be)


def undo_caveat(session: Session, record: dict[str, Any]) -> str | None:
    """Why an undo could not put this move's note back exactly."""
    if record["from"] is None:
        return None if session.abilities.offers(Feature.TOP_LEVEL) else TOP_LEVEL
    return None if record["was"] else PLACE_UNKNOWN


async def child_ids(session: Session, parent: str, until: str | None = None) -> list[str] | None:
    """A note's children, hidden rows included, or None if they are too many to list.

    It may stop once it is past the child `until`.
    """
    ids: list[str] = []
    cursor, started = None, trio.current_time()
    while True:
        page = await session.notebook.list_children(parent, _PAGE, cursor)
        ids += [child.rem_id for child in page.children]
        if page.next_cursor is None or not page.children or until in ids[-_PAGE - 1 : -1]:
            return list(dict.fromkeys(ids))  # A cursor repeats a child if one is added meanwhile.
        if max(page.total_children, len(ids)) > MAX_SIBLINGS or time_is_up(session):
            return None
        needed = len(ids) if until else page.total_children
        if (trio.current_time() - started) * needed / len(ids) > MAX_LISTING_SECONDS:
            return None
        cursor = page.next_cursor


class Layout:
    """The part of the outline that a job has read, kept in step with the job's own moves.

    So each parent is listed once, however many notes leave or join it.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self.parents: dict[str, str | None] = {}
        self._children: dict[str, list[str] | None] = {}
        self._listing = trio.Lock()

    async def parent_of(self, rem_id: str) -> str | None:
        """None at the top level."""
        if rem_id not in self.parents:
            self.parents[rem_id] = (await self._session.notebook.note(rem_id)).parent_rem_id
        return self.parents[rem_id]

    async def children(self, parent: str | None) -> list[str] | None:
        """None where they cannot be listed."""
        if parent is None:
            return None
        async with self._listing:
            if parent not in self._children:
                self._children[parent] = await child_ids(self._session, parent)
                self.parents.update(dict.fromkeys(self._children[parent] or (), parent))
        return self._children[parent]

    async def lineage(self, rem_id: str) -> list[str]:
        """A note and all that are above it, nearest first."""
        found: dict[str, None] = {}
        current: str | None = rem_id
        while current and current not in found:
            found[current] = None
            current = await self.parent_of(current)
        return [*found]

    async def plan(self, rem_id: str, spot: Spot) -> Move:
        parent = await self.parent_of(rem_id)
        return plan_move(rem_id, parent, await self.children(parent), spot)

    def move(self, rem_id: str, spot: Spot) -> None:
        old = self._children.get(self.parents.get(rem_id) or "")
        new = self._children.get(spot.parent)
        for siblings in (old, new):
            if siblings and rem_id in siblings:
                siblings.remove(rem_id)
        if new is not None:
            spot.insert(rem_id, new)
        self.parents[rem_id] = spot.parent

    def forget(self, rem_id: str, parent: str) -> None:
        """Someone else has moved this note, or changed this parent's children."""
        self._children.pop(self.parents.pop(rem_id, None) or "", None)
        self._children.pop(parent, None)

    def forget_children(self, parent: str) -> None:
        for child in self._children.pop(parent, None) or ():
            self.parents.pop(child, None)
