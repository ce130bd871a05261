"""Puts notes in their places among siblings, some of which the user never sees.

Cancelling leaves nothing behind, unless a function says otherwise.
"""

from collections.abc import Iterable, Sequence

from attrs import frozen

from trio_bridge.calls import Failure
from trio_bridge.remnote.bundled import family
from trio_bridge.remnote.bundled.calls import Call, on
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.markers import is_marker
from trio_bridge.remnote.bundled.records import Record, records
from trio_bridge.remnote.bundled.sending import Sending, not_kept
from trio_bridge.remnote.changes import Spot
from trio_bridge.remnote.errors import OutdatedError


@frozen
class Siblings:
    """`rows` is all that counts in a position. `seen` is the notes and portals among them."""

    rows: dict[str, Record]
    seen: set[str]


@frozen
class Run:
    """Notes that are to stand side by side, in this order."""

    spot: Spot
    ids: Sequence[str]


async def children_of(client: Client, parents: Iterable[str]) -> dict[str, Siblings]:
    ids = list(dict.fromkeys(parents))
    reads = [
        on(rem_id, "getChildrenRem").picking("_id", "parent", "type", "text") for rem_id in ids
    ]
    found = {
        rem_id: {row.id: row for row in records(answer) if row.parent == rem_id}
        for rem_id, answer in zip(ids, await client.run(reads), strict=True)
    }
    every = [row for rows in found.values() for row in rows.values()]
    unseen = await family.hidden_rows(client, every) | {row.id for row in every if is_marker(row)}
    return {rem_id: Siblings(rows, rows.keys() - unseen) for rem_id, rows in found.items()}


def check_sibling(spot: Spot, others: Iterable[str]) -> None:
    if spot.sibling and spot.sibling not in others:
        raise OutdatedError(
            Failure.REFUSED,
            f"The sibling {spot.sibling} is not among the other children of {spot.parent}. "
            "remnote_list_children gives their ids.",
        )


def still_under(rem_id: str, parent: str) -> Call:
    """Stops a list if the note has been moved meanwhile."""
    return on(rem_id, "findOne").picking("parent").expecting({"parent": parent})


async def arrange(sending: Sending, runs: Sequence[Run], guards: Sequence[Call] = ()) -> None:
    """Move what is out of place, until a read shows all in place. `guards` go before any move.

    Cancelling keeps the moves that were made.
    """
    # RemNote does not say whether a note's old place counts in its new position, so try both.
    for counts_itself in (False, True, False, None):
        families = await children_of(sending.client, (run.spot.parent for run in runs))
        orders = {parent: list(siblings.rows) for parent, siblings in families.items()}
        moves: list[Call] = []
        for run in runs:
            parent = run.spot.parent
            moves += _moves(run, orders[parent], families[parent].seen, bool(counts_itself))
        if not moves:
            return
        if counts_itself is None:
            raise not_kept(moves[0].args["remId"], "place")
        await sending.run([*guards, *moves])
        guards = ()


def _moves(run: Run, order: list[str], seen: set[str], counts_itself: bool) -> list[Call]:
    """The calls that put a run in its place. They are made on `order` too."""
    spot, own = run.spot, set(run.ids)
    counted = seen | own | {spot.sibling}
    others = [rem_id for rem_id in order if rem_id in counted and rem_id not in own]
    check_sibling(spot, others)
    spot.insert(run.ids[0], others)
    at = others.index(run.ids[0])
    if [i for i in order if i in counted] == [*others[:at], *run.ids, *others[at + 1 :]]:
        return []
    previous, moves = others[at - 1] if at else None, []
    for rem_id in run.ids:
        old = order.index(rem_id) if rem_id in order else None
        if old is not None:
            del order[old]
        if previous:
            index = order.index(previous) + 1
        else:  # Hidden rows that lead the list stay there.
            index = next((n for n, other in enumerate(order) if other in counted), len(order))
        order.insert(index, rem_id)
        if index != old:
            index += counts_itself and old is not None and old < index
            moves.append(
                on(rem_id, "setParent", parentId=spot.parent, positionAmongstSiblings=index)
            )
        previous = rem_id
    return moves
