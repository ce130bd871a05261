"""Some subtrees, and which notes lie in them. Cancelling leaves nothing behind."""

from collections.abc import Iterable, Sequence

from attrs import evolve

from trio_bridge.remnote.models import Ancestor, Item
from trio_bridge.remnote.notebook import Notebook
from trio_bridge.results import clip


class Area:
    """One call's view of them. No root lies under another."""

    def __init__(self, notebook: Notebook, roots: Iterable[Item]) -> None:
        self.roots = {root.rem_id: root for root in roots}
        self._notebook = notebook
        self._parents: dict[str, str | None] = {}
        self._root_of = {rem_id: rem_id for rem_id in self.roots}

    def __str__(self) -> str:
        return ", ".join(f"{clip(n.title, 120)!r} (id {n.rem_id})" for n in self.roots.values())

    async def inside(self, rem_ids: Iterable[str]) -> set[str]:
        """Those that are a root or lie under one. It reads a level at a time, for all together."""
        wanted = set(filter(None, rem_ids))
        known = self._parents  # Another task may forget them meanwhile.
        parents: dict[str, str | None] = {}
        above = wanted
        while level := [i for i in above if i not in parents and i not in self._root_of]:
            if unread := sorted(i for i in level if i not in known):
                known |= dict.fromkeys(unread) | await self._notebook.parents(unread)
            parents |= {rem_id: known[rem_id] for rem_id in level}
            above = {parent for rem_id in level if (parent := parents[rem_id])}
        for rem_id in wanted:
            self._trace(rem_id, parents)
        return {rem_id for rem_id in wanted if rem_id in self._root_of}

    def _trace(self, start: str, parents: dict[str, str | None]) -> None:
        """Uses up the `parents` on its way, so that no chain is climbed twice."""
        chain: list[str] = []
        at: str | None = start
        while at in parents and at not in self._root_of:
            chain.append(at)
            at = parents.pop(at)
        if at in self._root_of:
            self._root_of |= dict.fromkeys(chain, self._root_of[at])

    async def holds(self, rem_id: str | None) -> bool:
        return bool(await self.inside([rem_id or ""]))

    async def among(self, notes: Sequence[Item]) -> tuple[Item, ...]:
        """Those that are inside, with nothing of what lies above their root."""
        self._parents |= {note.rem_id: note.parent_rem_id for note in notes if note.parent_rem_id}
        inside = await self.inside(note.rem_id for note in notes)
        return tuple(self.cropped(note) for note in notes if note.rem_id in inside)

    def root_of(self, rem_id: str) -> Item:
        """For a note that has been found to be inside."""
        return self.roots[self._root_of[rem_id]]

    def forget_outside(self) -> None:
        """A change may have brought notes back from the trash."""
        self._parents = {}

    def cropped(self, note: Item) -> Item:
        """A note that is inside, as if its root were at the top level."""
        if note.rem_id in self.roots:
            return evolve(
                note, parent_rem_id=None, parent_title=None, ancestors=(), ancestors_truncated=None
            )
        ancestors, cut = self.up_to_root(note.ancestors, note.ancestors_truncated)
        return evolve(note, ancestors=ancestors, ancestors_truncated=cut)

    def up_to_root(
        self, ancestors: tuple[Ancestor, ...], cut: bool | None
    ) -> tuple[tuple[Ancestor, ...], bool | None]:
        """A chain of ancestors, nearest first, and whether it goes on."""
        for count, ancestor in enumerate(ancestors, 1):
            if ancestor.rem_id in self.roots:
                return ancestors[:count], None
        return ancestors, cut
