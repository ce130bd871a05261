"""A wide parent's children, page by page. Cancelling leaves nothing behind.

A read pays for every child, whatever its `childLimit`. A listing pays only for its page, but it
also holds the rows that a read hides, with nothing to tell them by.
"""

import math

import trio

from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.classic.branch_reads import LONG_READ_SECONDS, patiently
from trio_bridge.remnote.classic.client import Client
from trio_bridge.remnote.classic.replies import convert
from trio_bridge.remnote.models import Children, Item

# A parent with more children than one page holds is wide.
PAGE_SIZE = 100


class Listing:
    def __init__(self, rem_id: str, *, compact: bool) -> None:
        self.finished = False
        self.total = 0
        self.seconds = 0.0  # What all its pages would take, going by the last.
        self._payload = {"parentRemId": rem_id, "view": "compact" if compact else "standard"}
        self._cursors: list[str | None] = [None]
        self._given: set[str] = set()

    @property
    def count(self) -> int:
        """How many children it has given."""
        return len(self._given)

    async def next_page(self, client: Client) -> list[Item]:
        """Children that it has not given yet. Cancelling or failing loses nothing."""
        payload = self._payload | {"limit": PAGE_SIZE, "cursor": self._cursors[-1]}
        started = trio.current_time()
        page = convert(await client.ask("list_children", payload, LONG_READ_SECONDS), Children)
        gone, self.total = self.total - page.total_children, page.total_children
        self.seconds = (trio.current_time() - started) * self.total / max(len(page.children), 1)
        if gone > 0 and len(self._cursors) > 1:
            # A cursor is a bare position, so as many children may have slipped behind it.
            del self._cursors[max(1, len(self._cursors) - math.ceil(gone / PAGE_SIZE)) :]
            return []
        self._cursors.append(page.next_cursor)
        self.finished = not (page.next_cursor and page.children)
        new = [child for child in page.children if child.rem_id not in self._given]
        self._given.update(child.rem_id for child in new)
        return new

    async def up_to(self, client: Client, limit: float = math.inf) -> list[Item]:
        children: list[Item] = []
        while not self.finished and len(children) < limit:
            children += await self.next_page(client)
        return children


async def width(client: Client, rem_id: str) -> int:
    """How many children a note has, hidden rows included. It costs the same for any number."""
    payload = {"parentRemId": rem_id, "limit": 1}
    return convert(await client.ask("list_children", payload), Children).total_children


async def is_wide(client: Client, rem_id: str) -> bool:
    """False where the plugin cannot page, as nothing could be done about it."""
    return client.dialect.has(Ability.LIST_CHILDREN) and await width(client, rem_id) > PAGE_SIZE


async def children(client: Client, rem_id: str, limit: int) -> tuple[Item, ...]:
    """A note's first children. Those of a wide parent include its hidden rows."""
    if await is_wide(client, rem_id):
        return tuple(await Listing(rem_id, compact=True).up_to(client, limit))
    tree = await patiently(client, rem_id, lambda wait: client.tree(rem_id, 1, limit, wait))
    return tree.content_structured
