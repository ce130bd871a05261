"""Reads every note under one note, however wide or deep, in requests that fit the deadline.

A branch that is small enough is read whole. Of a larger one only the children are read, page by
page if they are many, and each of them is then a branch of its own. The plugin's count and the
time that it takes only choose between these ways, so a wrong guess costs time and never a note.
"""

import enum
from collections.abc import Iterator, Sequence

import trio
from attrs import Factory, define, evolve

from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.classic import branch_reads, child_listing
from trio_bridge.remnote.classic.branch_reads import LONG_READ_SECONDS, MAX_TOUCHED, UNLIMITED
from trio_bridge.remnote.classic.child_listing import PAGE_SIZE, Listing
from trio_bridge.remnote.classic.client import Client
from trio_bridge.remnote.concurrency import each
from trio_bridge.remnote.errors import NoteNotFoundError, RequestError
from trio_bridge.remnote.models import Item, Placed

# One reply nests no deeper than this, which keeps its parsers far from the recursion limit.
_LEVELS_AT_ONCE = 32
_BRANCHES_AT_ONCE = 32
# Reading a branch takes up to ten times as long as counting it.
_QUICK_COUNT_SECONDS = 0.3
# So few notes are read whole even after a slow count, which was then mostly the journey.
_FEW_NOTES = 50
# Reading a parent's children takes up to twice as long as listing them, but hides the metadata.
_QUICK_LISTING_SECONDS = 1
_BEARABLE_LISTING_SECONDS = 6


class _Next(enum.Enum):
    """The request that a note's branch needs next."""

    WIDTH = enum.auto()
    FIRST_PAGE = enum.auto()
    NEXT_PAGE = enum.auto()
    WHOLE = enum.auto()
    CHILDREN = enum.auto()
    SLOW_CHILDREN = enum.auto()


@define(eq=False)
class _Node:
    """With a `listing`, it stands for the rest of its note's children, and not for the note."""

    level: int
    note: Item
    next: _Next | None
    children: "list[_Node]" = Factory(list)
    listing: Listing | None = None


class SubtreeWalk:
    """On plugin 0.6, a branch that search cannot find comes with empty ids."""

    def __init__(
        self, root: Item, depth: int | None, *, compact: bool, child_limit: int | None
    ) -> None:
        self._depth = UNLIMITED if depth is None else depth
        self._compact = compact
        self.rows: dict[str, set[str]] = {}  # Notes come with their tags.
        self._child_limit = child_limit or UNLIMITED
        top = _Node(-1, root, _Next.WIDTH)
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
            if node.level >= 0 and not node.listing:
                notes.append((node.level, node.note))
        return notes

    async def _read(self, client: Client, node: _Node) -> None:
        try:
            if not client.dialect.renders:
                await self._read_on_oldest(client, node)
            elif self._levels_under(node) == 0:
                node.next = None
            elif node.listing:
                self._add_page(client, node, node.listing, await node.listing.next_page(client))
            elif node.next is _Next.WIDTH and client.dialect.has(Ability.LIST_CHILDREN):
                await self._measure(client, node)
            elif node.next is _Next.FIRST_PAGE:
                await self._read_first_page(client, node)
            elif node.next in (_Next.WIDTH, _Next.WHOLE) and self._levels_under(node) != 1:
                await self._read_whole(client, node)
            else:
                await self._read_children(client, node)
        except NoteNotFoundError:
            if node.level < 0:
                raise
            node.next = None  # It has been deleted since its parent was read.

    async def _measure(self, client: Client, node: _Node) -> None:
        width = await child_listing.width(client, node.note.rem_id)
        node.next = _Next.FIRST_PAGE if width > PAGE_SIZE else _Next.WHOLE if width else None

    async def _read_first_page(self, client: Client, node: _Node) -> None:
        listing = Listing(node.note.rem_id, compact=self._compact)
        page = await listing.next_page(client)
        if listing.total > MAX_TOUCHED or listing.seconds > _BEARABLE_LISTING_SECONDS:
            self._add_page(client, node, listing, page)
        elif listing.seconds > _QUICK_LISTING_SECONDS:
            node.next = _Next.SLOW_CHILDREN
        else:
            node.next = _Next.WHOLE

    def _add_page(self, client: Client, node: _Node, listing: Listing, page: list[Item]) -> None:
        client.warn(
            f"Note {node.note.rem_id} has so many children that they were read page by page, "
            "which also gives any of RemNote's own rows among them, such as Aliases."
        )
        node.next = None
        self._graft(node, page, 1)
        if not listing.finished and listing.count < self._child_limit:
            node.children.append(_Node(node.level, node.note, _Next.NEXT_PAGE, listing=listing))

    async def _read_whole(self, client: Client, node: _Node) -> None:
        levels = min(self._levels_under(node), _LEVELS_AT_ONCE)
        try:
            started = trio.current_time()
            size = await branch_reads.count(client, node.note, levels)
            slow = trio.current_time() - started > _QUICK_COUNT_SECONDS
            if size >= MAX_TOUCHED or (slow and size > _FEW_NOTES):
                node.next = _Next.SLOW_CHILDREN if slow else _Next.CHILDREN
            elif size == 0:
                node.next = None
            else:
                await self._take(client, node, await self._tree(client, node, levels), levels)
        except RequestError as error:
            if not error.timed_out:
                raise
            node.next = _Next.SLOW_CHILDREN  # RemNote is slow here, so take smaller steps.

    async def _read_children(self, client: Client, node: _Node) -> None:
        tree = await branch_reads.patiently(
            client,
            node.note.rem_id,
            lambda timeout: self._tree(client, node, 1, timeout),
            known_slow=node.next is _Next.SLOW_CHILDREN,
        )
        await self._take(client, node, tree, 1)

    async def _tree(
        self, client: Client, node: _Node, levels: int, timeout: float | None = None
    ) -> Item | None:
        compact, limit = self._compact, self._child_limit
        return await branch_reads.read(
            client, node.note, levels, compact=compact, child_limit=limit, timeout=timeout
        )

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
                child.next = _Next.WIDTH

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
            for note in notes[: self._child_limit]:
                alone = evolve(note, parent_rem_id=parent.note.rem_id, children=())
                node = _Node(level, alone, _Next.WIDTH if is_edge else None)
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
