"""Reads every note under one note, however wide or deep, in requests that fit the deadline.

A branch that is small enough is read whole. Of a larger one only the children are read, and each
of them is then a branch of its own. The plugin's count only chooses between the two ways, so a
wrong one costs time and never a note.
"""

import enum
from collections.abc import Iterator, Sequence

from attrs import Factory, define, evolve

from trio_bridge.link.outcomes import Cause
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.classic import branch_reads
from trio_bridge.remnote.classic.branch_reads import LONG_READ_SECONDS, MAX_TOUCHED, UNLIMITED
from trio_bridge.remnote.classic.client import Client
from trio_bridge.remnote.concurrency import each
from trio_bridge.remnote.errors import NoteNotFoundError, RequestError
from trio_bridge.remnote.models import Item, Placed

# One reply nests no deeper than this, which keeps its parsers far from the recursion limit.
_LEVELS_AT_ONCE = 32
_BRANCHES_AT_ONCE = 32
# The plugin drops blank notes from the end of what it has cut, so a cut list can look shorter.
_SURELY_UNCUT = MAX_TOUCHED - 200


class _Next(enum.Enum):
    """The request that a note's branch needs next."""

    WHOLE = enum.auto()
    CHILDREN = enum.auto()
    MORE_CHILDREN = enum.auto()


@define(eq=False)
class _Node:
    level: int
    note: Item
    next: _Next | None
    children: "list[_Node]" = Factory(list)
    cursor: str | None = None


class SubtreeWalk:
    """On plugin 0.6, a branch that search cannot find comes with empty ids."""

    def __init__(self, root: Item, depth: int | None = None, *, compact: bool = False) -> None:
        self._depth = UNLIMITED if depth is None else depth
        self._compact = compact
        top = _Node(-1, root, _Next.WHOLE)
        # Two stacks, each with the first note in document order on top.
        self._unread = [top]
        self._ungiven = [top]

    @property
    def finished(self) -> bool:
        return not self._ungiven

    async def advance(self, client: Client) -> list[Placed]:
        """Cancelling or failing loses nothing: the next call goes on from what was answered."""
        batch = list(reversed(self._unread[-_BRANCHES_AT_ONCE:]))
        try:
            await each(lambda node: self._read(client, node), batch)
        finally:
            self._unread[-_BRANCHES_AT_ONCE:] = reversed(list(_unread_among(batch)))
        notes = []
        while self._ungiven and self._ungiven[-1].next is None:
            node = self._ungiven.pop()
            self._ungiven += reversed(node.children)
            if node.level >= 0:
                notes.append((node.level, node.note))
        return notes

    async def _read(self, client: Client, node: _Node) -> None:
        try:
            if not client.dialect.renders:
                await self._read_on_oldest(client, node)
            elif self._levels_under(node) == 0:
                node.next = None
            elif node.next is _Next.MORE_CHILDREN:
                await self._read_more_children(client, node)
            elif node.next is _Next.WHOLE and self._levels_under(node) != 1:
                await self._read_whole(client, node)
            else:
                await self._read_children(client, node, MAX_TOUCHED)
        except NoteNotFoundError:
            if node.level < 0:
                raise
            node.next = None  # It has been deleted since its parent was read.

    async def _read_whole(self, client: Client, node: _Node) -> None:
        levels = min(self._levels_under(node), _LEVELS_AT_ONCE)
        try:
            size = await branch_reads.count(client, node.note, levels)
            if size >= MAX_TOUCHED:
                node.next = _Next.CHILDREN
            elif size == 0:
                node.next = None
            else:
                tree = await branch_reads.read(client, node.note, levels, compact=self._compact)
                await self._take(client, node, tree, levels)
        except RequestError as error:
            if error.cause is not Cause.DEADLINE:
                raise
            node.next = _Next.CHILDREN  # RemNote is slow here, so take smaller steps.

    async def _read_children(
        self, client: Client, node: _Node, limit: int, timeout: float | None = None
    ) -> None:
        tree = await branch_reads.read(
            client, node.note, 1, compact=self._compact, child_limit=limit, timeout=timeout
        )
        await self._take(client, node, tree, 1)
        if tree and limit != UNLIMITED and len(node.children) > _SURELY_UNCUT:
            node.next = _Next.MORE_CHILDREN

    async def _read_more_children(self, client: Client, node: _Node) -> None:
        if not client.dialect.has(Ability.LIST_CHILDREN):
            await self._read_children(client, node, UNLIMITED, LONG_READ_SECONDS)
            return
        page = await branch_reads.list_page(client, node.note, node.cursor, compact=self._compact)
        known = {child.note.rem_id for child in node.children}
        # A listing also holds RemNote's metadata rows, so it is used only past the notes known.
        seen = [index for index, child in enumerate(page.children) if child.rem_id in known]
        self._graft(node, page.children[max(seen, default=-1) + 1 :], 1)
        node.cursor = page.next_cursor
        node.next = _Next.MORE_CHILDREN if page.next_cursor else None

    async def _read_on_oldest(self, client: Client, node: _Node) -> None:
        """These plugins can neither count nor cut, so only one level at a time is safe."""
        levels = min(self._levels_under(node), 1)
        tree = await branch_reads.read(
            client, node.note, levels, compact=False, timeout=LONG_READ_SECONDS
        )
        await self._take(client, node, tree, 1)
        if tree:
            node.note = evolve(tree, parent_rem_id=node.note.parent_rem_id, content_structured=())
        if not client.dialect.hides_backs(node.note):
            for child in node.children:  # It shows a back only if that very note is read.
                child.next = _Next.WHOLE

    async def _take(self, client: Client, node: _Node, tree: Item | None, levels: int) -> None:
        if tree is None:
            levels = self._levels_under(node)
            children = await branch_reads.read_without_ids(client, node.note, levels)
        else:
            children = tree.content_structured
        node.children, node.next = [], None
        self._graft(node, children, levels)

    def _graft(self, top: _Node, children: Sequence[Item], levels: int) -> None:
        """Hang a reply under its note. Its last level may have children that were not read."""
        families = [(top, children)]
        while families:
            parent, notes = families.pop()
            level = parent.level + 1
            is_edge = level == top.level + levels and level + 1 < self._depth
            for note in notes:
                alone = evolve(note, parent_rem_id=parent.note.rem_id, children=())
                node = _Node(level, alone, _Next.WHOLE if is_edge else None)
                parent.children.append(node)
                if note.children:
                    families.append((node, note.children))

    def _levels_under(self, node: _Node) -> int:
        return self._depth - node.level - 1


def _unread_among(nodes: Sequence[_Node]) -> Iterator[_Node]:
    stack = list(reversed(nodes))
    while stack:
        node = stack.pop()
        if node.next is None:
            stack += reversed(node.children)
        else:
            yield node
