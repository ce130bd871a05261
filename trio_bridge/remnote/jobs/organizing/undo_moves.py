"""Takes moves back newest first, so that each note finds its old neighbours in place."""

from collections.abc import Collection
from typing import Any

from attrs import evolve

from trio_bridge.remnote.abilities import Ability, Feature
from trio_bridge.remnote.changes import Revert, Spot
from trio_bridge.remnote.errors import NoteNotFoundError
from trio_bridge.remnote.jobs.organizing.bulk_moves import send_move
from trio_bridge.remnote.jobs.organizing.undo_plan import Past
from trio_bridge.remnote.journal.steps import Attempt, Kind
from trio_bridge.remnote.notes.sibling_order import TOP_LEVEL, Layout, neighbours
from trio_bridge.remnote.session import Write
from trio_bridge.remnote.time_budget import check_time

MOVED_SINCE = "It has been moved or deleted since."
ALREADY_BACK = "It is back under its old parent already."
PARENT_GONE = "Its old parent no longer exists, or this is another knowledge base."
PUT_LAST = "It is back under its old parent, but last: its old neighbours are gone or unknown."


class MoveUndoer:
    def __init__(self, write: Write, past: Past) -> None:
        moves = [attempt for attempt in past.attempts if attempt.kind is Kind.MOVE]
        self._undone = [attempt for attempt in moves if attempt.id in past.reversed_by]
        self._moved_by_others = past.moved_by_others
        # Why notes stay. One that was moved twice goes all the way back, or not at all.
        self._staying: dict[str | None, str] = {}
        if not write.session.abilities.offers(Feature.TOP_LEVEL):
            self._staying = {a.target: TOP_LEVEL for a in moves if a.undo and not a.undo["from"]}
        self._write = write
        self._layout = Layout(write.session)
        # Each parent's children as they would be if every move so far had been taken back. A note
        # that stays away is in here all the same, as a ghost: others may be placed by it.
        self._orders: dict[str, list[str] | None] = {}
        self._ghosts: set[tuple[str, str]] = set()
        self._gone: set[str] = set()

    @property
    def inexact(self) -> list[str]:
        """The notes that were to be put last for want of their old place, in any call."""
        return list(self._write.steps.facts.get("put last", ()))

    def must_stay(self, attempt: Attempt) -> str | None:
        """The reason, if the journal alone gives one."""
        if self._moved_by_others.get(attempt.target, 0) > attempt.id:
            self._staying.setdefault(attempt.target, MOVED_SINCE)
        return self._staying.get(attempt.target)

    def forget(self, rem_ids: Collection[str]) -> None:
        """Another step of the undo changes the children of these notes."""
        self._gone.clear()
        for rem_id in rem_ids:
            self._layout.forget_children(rem_id)
            self._orders.pop(rem_id, None)
        self._ghosts = {ghost for ghost in self._ghosts if ghost[0] in self._orders}

    async def take_back(self, attempt: Attempt, name: str) -> str | None:
        """Reverse a move, or else say why not. Cancelling leaves it in doubt once it is sent."""
        rem_id, record = attempt.target or "", attempt.undo or {}
        self._write.session.abilities.require(Ability.MOVE)
        if record["from"] is None:
            return await self._to_top_level(attempt, name)
        order = await self._order(record["from"])
        if record["from"] in self._gone:
            return PARENT_GONE
        if reason := await self._obstacle(rem_id, record, self._write.steps.attempted(name)):
            return reason
        spot, exact = Spot(record["from"]), False
        if order is not None:
            exact = _restore(rem_id, record["was"], order)
            self._yield_to_older_moves(attempt, order)
            before = reversed(order[: order.index(rem_id)])
            real = (other for other in before if (record["from"], other) not in self._ghosts)
            spot = Spot.after(spot.parent, next(real, None))
        move = evolve(await self._layout.plan(rem_id, spot), reverses=attempt.id)
        check_time(self._write.session)
        if not exact:
            self._write.steps.facts["put last"] = [*self.inexact, rem_id]
        await send_move(self._write, name, move)
        self._layout.move(rem_id, spot)
        self._ghosts.discard((spot.parent, rem_id))
        if record["to"] != record["from"]:
            self._has_left(rem_id, record["to"])
        return None

    async def _to_top_level(self, attempt: Attempt, name: str) -> str | None:
        rem_id, record = attempt.target or "", attempt.undo or {}
        if not self._write.session.abilities.offers(Feature.TOP_LEVEL):
            return TOP_LEVEL
        await self._layout.parent_of(rem_id)
        if reason := await self._obstacle(rem_id, record, self._write.steps.attempted(name)):
            return reason
        await self._write.apply(name, Revert(attempt))
        self._layout.forget(rem_id, record["to"])
        self._has_left(rem_id, record["to"])
        return None

    def _has_left(self, rem_id: str, parent: str) -> None:
        if rem_id in (order := self._orders.get(parent) or []):
            order.remove(rem_id)

    def _yield_to_older_moves(self, attempt: Attempt, order: list[str]) -> None:
        """A move that failed in an earlier call goes back out of turn, after older ones have.

        Its old neighbours are from when those notes were away, so they decide where it belongs.
        """
        rem_id, source = attempt.target or "", (attempt.undo or {})["from"]
        whole = order.copy()
        for older in self._undone:
            record = older.undo or {}
            if older.id < attempt.id and record["from"] == source and older.target in whole:
                _restore(older.target or "", record["was"], whole)
        previous = whole[: whole.index(rem_id)][-1:]
        order.remove(rem_id)
        order.insert(order.index(previous[0]) + 1 if previous else 0, rem_id)

    async def leave(self, attempt: Attempt, reason: str | None = None) -> None:
        """Keep the place of a note that stays where it is. Cancelling leaves nothing behind."""
        rem_id, record = attempt.target or "", attempt.undo or {}
        # A move that never landed does not stand in the way of the one before it.
        if reason and not attempt.in_doubt:
            self._staying[rem_id] = reason
        if not (record["was"] and self._write.session.abilities.has(Ability.MOVE)):
            return
        order = await self._order(record["from"])
        reordered = record["from"] == record["to"] and not attempt.in_doubt
        if order is not None and (reordered or rem_id not in order):
            _restore(rem_id, record["was"], order)
            self._ghosts.add((record["from"], rem_id))

    async def _obstacle(self, rem_id: str, record: dict[str, Any], resending: bool) -> str | None:
        source, order = record["from"], await self._order(record["to"])
        if order is None and record["to"] not in self._gone:
            await self._layout.parent_of(rem_id)  # Its parent has too many children to list.
        parent = self._layout.parents.get(rem_id)
        if resending and parent == source:
            return None
        if parent != record["to"]:
            return ALREADY_BACK if parent == source else MOVED_SINCE
        if record["is"] and neighbours(rem_id, order) == tuple(record["was"]):
            return ALREADY_BACK
        if record["is"] and order and not _still_between(rem_id, record["is"], order):
            return MOVED_SINCE
        return None

    async def _order(self, parent: str) -> list[str] | None:
        """None if the parent is gone, or has too many children to list."""
        if parent not in self._orders and parent not in self._gone:
            check_time(self._write.session)
            try:
                children = await self._layout.children(parent)
            except NoteNotFoundError:
                self._gone.add(parent)
            else:
                self._orders[parent] = None if children is None else children.copy()
        return self._orders.get(parent)


def _restore(rem_id: str, was: list[str | None] | None, order: list[str]) -> bool:
    """Put a note beside an old neighbour, or else last. Gives whether that is its old place."""
    if rem_id in order:
        order.remove(rem_id)
    previous, following = was or ("", "")
    if following and following in order:
        order.insert(order.index(following), rem_id)
    elif previous and previous in order:
        order.insert(order.index(previous) + 1, rem_id)
    elif previous is None:
        order.insert(0, rem_id)
    else:
        order.append(rem_id)
        return following is None or len(order) == 1
    return True


def _still_between(rem_id: str, left_at: list[str | None], order: list[str]) -> bool:
    """Whether a note that we reordered is where we left it. Others may have come and gone."""
    now = neighbours(rem_id, order)
    if now is None or now[0] == left_at[0] or now[1] == left_at[1]:
        return now is not None
    index = order.index(rem_id)
    return left_at[0] not in order[index:] and left_at[1] not in order[:index]
