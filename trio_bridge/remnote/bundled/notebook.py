"""The bundled plugin as a `Notebook`.

Cancelling leaves nothing behind, unless a function says otherwise.
"""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NoReturn

import trio

from trio_bridge.link.protocol import Plugin
from trio_bridge.remnote.bundled import (
    family,
    items,
    lineage,
    paging,
    searches,
    tables,
    tag_pages,
    tags,
    top_level,
    views,
)
from trio_bridge.remnote.bundled.abilities import BundledAbilities
from trio_bridge.remnote.bundled.calls import call
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.paging import Listing, Part
from trio_bridge.remnote.bundled.saving import Saver
from trio_bridge.remnote.bundled.subtree_walk import SubtreeWalk
from trio_bridge.remnote.bundled.writer import Writer
from trio_bridge.remnote.changes import Change, Result
from trio_bridge.remnote.journal.entries import Journal
from trio_bridge.remnote.journal.step_sender import StepSender
from trio_bridge.remnote.models import (
    Children,
    Extra,
    Hits,
    Item,
    Page,
    Parent,
    Permissions,
    Placed,
    Stranded,
    Table,
    Tag,
    TagMatch,
    TopLevel,
    View,
)
from trio_bridge.remnote.notebook import Walk
from trio_bridge.remnote.saved_notes import Saved


class BundledNotebook:
    abilities = BundledAbilities()
    replacing_strips_parent = False
    judge = None

    def __init__(self, plugin: Plugin, warn: Callable[[str], None], deadline: float) -> None:
        self._client = Client(plugin, warn, deadline)
        self._writer = Writer(self._client)
        self._saver = Saver(self._client)
        self._last_children: Part | None = None

    @property
    def requests(self) -> int:
        return self._client.requests

    async def permissions(self) -> Permissions:
        forbidden = await self._client.one(call("settings.getSetting", settingId="forbid-writes"))
        return Permissions(accept_write_operations=not forbidden)

    async def note(self, rem_id: str) -> Item:
        record = await lineage.note(self._client, rem_id)
        return (await views.placed(self._client, [record], Extra.FIELDS))[0]

    tag = note

    async def parents(self, rem_ids: Sequence[str]) -> dict[str, str | None]:
        return {i: note.parent for i, note in (await self._client.records(rem_ids)).items()}

    async def read(self, rem_id: str, view: View) -> Item:
        return (await views.viewed(self._client, [await lineage.note(self._client, rem_id)], view))[
            0
        ]

    async def children(self, rem_id: str, limit: int) -> tuple[Item, ...]:
        found = (await self._children(rem_id)).notes[:limit]
        return tuple(await items.items(self._client, found, Extra.NONE))

    async def _children(self, rem_id: str) -> Listing:
        await lineage.note(self._client, rem_id)
        return Listing(await family.children(self._client, rem_id))

    async def list_children(
        self, rem_id: str, limit: int, cursor: str | None, view: View | None = None
    ) -> Children:
        last = self._last_children  # A job that reads on through the pages needs only one listing.
        goes_on = cursor and last and cursor == last.next_cursor
        whole = last.whole if last and goes_on else await self._children(rem_id)
        self._last_children = part = paging.part(whole, rem_id, cursor, limit)
        if view:
            notes = await views.viewed(self._client, part.notes, view)
        else:
            notes = tuple(await items.items(self._client, part.notes, Extra.NONE))
        return Children(notes, bool(part.next_cursor), len(part.whole.notes), part.next_cursor)

    async def parent(self, rem_id: str) -> Parent:
        """Without its children: a write is settled by its markers, not by what was there before."""
        return Parent(await self.note(rem_id), None)

    def walk(
        self,
        root: Item,
        depth: int | None = None,
        *,
        compact: bool = False,
        child_limit: int | None = None,
        extras: Extra = Extra.FIELDS,
        tag: Tag | None = None,
    ) -> Walk:
        return SubtreeWalk(
            root, depth, child_limit, extras & Extra.DOCUMENT if compact else extras, tag
        )

    async def advance(self, walk: Walk) -> list[Placed]:
        assert isinstance(walk, SubtreeWalk)  # A walk stays on the connection that began it.
        return await walk.advance(self._client)

    async def with_extras(self, notes: Sequence[Item], extras: Extra) -> Sequence[Item]:
        return await items.with_extras(self._client, notes, extras)

    async def saved(self, rem_ids: Sequence[str], whole: bool) -> Saved:
        return await self._saver.saved(rem_ids, whole)

    async def search(
        self, query: str, within: str | None, limit: int, cursor: str | None, view: View
    ) -> Page:
        found = await searches.hits(self._client, query, within)
        part = paging.part(found, (query, within), cursor, limit)
        return part.page(await views.viewed(self._client, part.notes, view))

    async def first_hits(self, query: str, limit: int) -> tuple[Item, ...]:
        found = await searches.hits(self._client, query, limit=limit)
        return tuple(await views.placed(self._client, found.notes, Extra.NONE))

    async def all_hits(self, query: str) -> Hits:
        found = await searches.hits(self._client, query)
        return Hits(tuple(await items.items(self._client, found.notes, Extra.NONE)), not found.cut)

    async def search_by_tag(
        self,
        tag: Tag,
        mode: str,
        limit: int,
        cursor: str | None,
        view: View,
        timeout: float | None,
    ) -> Page:
        """`timeout` goes unused, as the one long read here may take a call's whole time anyway."""
        search = tag_pages.of_notes if mode == "tagged" else tag_pages.of_contexts
        return await search(self._client, tag.tag_rem_id or "", limit, cursor, view)

    async def tagged(self, tag: Tag, cursor: str | None) -> Page:
        found = await searches.tagged(self._client, tag.tag_rem_id or "")
        notes = await items.items(self._client, found.notes, Extra.NONE)
        return Page(tuple(items.with_tag(note, tag) for note in notes))

    async def top_level(self) -> TopLevel:
        return await top_level.listing(self._client)

    async def open_note(self) -> Item | None:
        return await top_level.open_note(self._client)

    async def linking_to(self, rem_id: str) -> tuple[Item, ...]:
        found = await searches.linking_to(self._client, rem_id)
        return tuple(await items.items(self._client, found.notes, Extra.NONE))

    async def tags_named(self, name: str) -> list[Item]:
        return await tags.tags_named(self._client, name)

    notes_at_top = tags_named

    async def match_tag(self, journal: Journal, name: str) -> TagMatch:
        return await tags.match(self._client, name)

    async def find_tag(self, journal: Journal, name: str) -> Item | None:
        return await tags.find(self._client, name)

    async def table(self, rem_id: str, limit: int, offset: int, columns: Sequence[str]) -> Table:
        return await tables.table(self._client, rem_id, limit, offset, columns)

    async def table_titled(
        self, title: str, limit: int, offset: int, columns: Sequence[str]
    ) -> Table | None:
        rem_id = await tables.titled(self._client, title)
        return await self.table(rem_id, limit, offset, columns) if rem_id else None

    async def stranded_among(
        self, parent_id: str, children: Sequence[Item], keys: Collection[tuple[str, str]]
    ) -> Stranded | None:
        await trio.lowlevel.checkpoint()
        return None  # Each note is made in its place, so none is ever left short of it.

    def check_text(self, text: str) -> None:
        """Nothing to refuse: the bridge converts the text itself."""

    async def preview(self, change: Change[Result]) -> Result:
        return await self._writer.preview(change)

    async def apply(
        self, steps: StepSender, name: str, change: Change[Result], final: bool
    ) -> Result:
        """Cancelling stops RemNote's work at its next call, and leaves the step in doubt."""
        return await self._writer.apply(steps, name, change, final)

    async def catch_up(self, steps: StepSender) -> Sequence[tuple[str, Change[Any]]]:
        """Cancelling keeps the markers that were trashed."""
        return await self._writer.catch_up(steps)

    def reserve_tag(self, steps: StepSender, name: str) -> NoReturn:
        raise AssertionError("This plugin tags by id, so no tag is made by being used.")
