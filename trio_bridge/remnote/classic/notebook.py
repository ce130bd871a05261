"""The classic plugin as a `Notebook`.

Cancelling leaves nothing behind, unless a function says otherwise.
"""

import contextlib
from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import Any, NoReturn, Self

import trio

from trio_bridge.link.outcomes import Done, NotSent, Refused
from trio_bridge.link.protocol import Plugin
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.changes import (
    AddChunk,
    AddLines,
    AddToToday,
    Change,
    ChangeAliases,
    CreateNote,
    Edit,
    MakeTag,
    Move,
    ReplaceChildren,
    Result,
    Retag,
    Retitle,
    SetDocumentStatus,
    SetProperty,
)
from trio_bridge.remnote.classic import (
    alias_changes,
    child_listing,
    content,
    dummy_note,
    front_edits,
    landing_check,
    line_insertion,
    note_creation,
    refusals,
    search_pages,
    setters,
    tag_changes,
    tag_creation,
    tag_search,
    title_search,
)
from trio_bridge.remnote.classic.client import Client, read_permissions
from trio_bridge.remnote.classic.replies import convert
from trio_bridge.remnote.classic.subtree_walk import SubtreeWalk
from trio_bridge.remnote.concurrency import each
from trio_bridge.remnote.errors import NoteNotFoundError, RequestError
from trio_bridge.remnote.journal.entries import Journal
from trio_bridge.remnote.journal.step_sender import StepSender
from trio_bridge.remnote.journal.steps import Attempt, Ending, Kind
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
    View,
)
from trio_bridge.remnote.notebook import ReservedTag, Walk

_APPLIERS: dict[type, Callable[[Client, StepSender, str, Any, bool], Awaitable[Any]]] = {
    CreateNote: note_creation.create_note,
    AddToToday: note_creation.add_to_today,
    AddLines: line_insertion.add_lines,
    AddChunk: line_insertion.add_chunk,
    ReplaceChildren: line_insertion.replace_children,
    Retag: tag_changes.retag,
    ChangeAliases: alias_changes.change_aliases,
    MakeTag: tag_creation.make_tag,
    Retitle: setters.retitle,
    Edit: front_edits.edit,
    Move: setters.move,
    SetDocumentStatus: setters.set_document_status,
    SetProperty: setters.set_property,
}
_PREVIEWERS: dict[type, Callable[[Client, Any], Awaitable[Any]]] = {
    Edit: front_edits.preview,
    Move: setters.preview_move,
    SetDocumentStatus: setters.preview_document_status,
}


class ClassicNotebook:
    def __init__(self, plugin: Plugin, warn: Callable[[str], None]) -> None:
        self._client = Client(plugin, warn)
        self.abilities = self._client.dialect

    @property
    def judge(self) -> Self:
        return self

    @property
    def requests(self) -> int:
        return self._client.requests

    @property
    def replacing_strips_parent(self) -> bool:
        return self.abilities.release < (0, 18)

    async def permissions(self) -> Permissions:
        return await read_permissions(self._client.plugin)

    async def note(self, rem_id: str) -> Item:
        return await self._client.note(rem_id)

    tag = note

    async def parents(self, rem_ids: Sequence[str]) -> dict[str, str | None]:
        found: dict[str, str | None] = {}

        async def read(rem_id: str) -> None:
            with contextlib.suppress(NoteNotFoundError):
                found[rem_id] = (await self.note(rem_id)).parent_rem_id

        await each(read, rem_ids)
        return found

    async def read(self, rem_id: str, view: View) -> Item:
        item = await content.unambiguous(self._client, await self._client.read(rem_id, view), view)
        if view.mode != "none" and not self.abilities.renders and item.content_structured:
            version = self.abilities.version
            self._client.warn(f"Plugin {version} does not show the backs of nested cards.")
        return item

    async def children(self, rem_id: str, limit: int) -> tuple[Item, ...]:
        return await child_listing.children(self._client, rem_id, limit)

    async def list_children(
        self, rem_id: str, limit: int, cursor: str | None, view: View | None = None
    ) -> Children:
        payload = {"parentRemId": rem_id, "limit": limit, "cursor": cursor}
        if view:
            payload |= {"view": view.detail, "ancestorDepth": view.ancestor_depth}
        return convert(await self._client.ask("list_children", payload), Children)

    async def parent(self, rem_id: str) -> Parent:
        return await landing_check.read_before(self._client, rem_id)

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
        return SubtreeWalk(root, depth, compact=compact, child_limit=child_limit)

    async def advance(self, walk: Walk) -> list[Placed]:
        assert isinstance(walk, SubtreeWalk)  # A walk stays on the connection that began it.
        return await walk.advance(self._client)

    async def with_extras(self, notes: Sequence[Item], extras: Extra) -> Sequence[Item]:
        await trio.lowlevel.checkpoint()
        return notes  # The plugin gives all that it can show, asked or not.

    async def search(
        self, query: str, within: str | None, limit: int, cursor: str | None, view: View
    ) -> Page:
        payload = {"query": query, "parentRemId": within}
        return await search_pages.page(self._client, "search", payload, limit, cursor, view)

    async def first_hits(self, query: str, limit: int) -> tuple[Item, ...]:
        payload = {"query": query, "limit": limit, **self.abilities.content("none")}
        return convert(await self._client.ask("search", payload), Page).results

    async def all_hits(self, query: str) -> Hits:
        return await title_search.all_hits(self._client, query)

    async def search_by_tag(
        self,
        tag: Tag,
        mode: str,
        limit: int,
        cursor: str | None,
        view: View,
        timeout: float | None,
    ) -> Page:
        payload = self.abilities.tagged(tag)
        if self.abilities.has(Ability.TAGGED_NOTES):
            payload["resultMode"] = mode
        client = self._client
        return await search_pages.page(
            client, "search_by_tag", payload, limit, cursor, view, timeout
        )

    async def tagged(self, tag: Tag, cursor: str | None) -> Page:
        return await search_pages.tagged(self._client, tag, cursor)

    async def top_level(self) -> NoReturn:
        raise AssertionError("This plugin lacks Feature.TOP_LEVEL.")

    async def open_note(self) -> NoReturn:
        raise AssertionError("This plugin lacks Feature.OPEN_NOTE.")

    async def saved(self, rem_ids: Sequence[str], whole: bool) -> NoReturn:
        raise AssertionError("This plugin lacks Feature.BACKUPS.")

    async def linking_to(self, rem_id: str) -> NoReturn:
        raise AssertionError("This plugin lacks Feature.BACKLINKS.")

    async def tags_named(self, name: str) -> list[Item]:
        return await tag_search.search(self._client, name)

    notes_at_top = tags_named

    async def match_tag(self, journal: Journal, name: str) -> TagMatch:
        return await tag_search.match(self._client, journal, name)

    async def find_tag(self, journal: Journal, name: str) -> Item | None:
        return await tag_search.find(self._client, journal, name)

    async def table(self, rem_id: str, limit: int, offset: int, columns: Sequence[str]) -> Table:
        return await self._table({"tableRemId": rem_id}, limit, offset, columns)

    async def table_titled(
        self, title: str, limit: int, offset: int, columns: Sequence[str]
    ) -> Table | None:
        try:
            return await self._table({"tableTitle": title}, limit, offset, columns)
        except RequestError as error:
            if "Table not found" not in error.said:
                raise
        return None

    async def _table(
        self, which: dict[str, str], limit: int, offset: int, columns: Sequence[str]
    ) -> Table:
        payload = {"limit": limit, "offset": offset, "propertyFilter": list(columns) or None}
        return convert(await self._client.ask("read_table", payload | which), Table)

    def check_text(self, text: str) -> None:
        line_insertion.check_text(self._client, text)

    async def preview(self, change: Change[Result]) -> Result:
        result: Result = await _PREVIEWERS[type(change)](self._client, change)
        return result

    async def apply(
        self, steps: StepSender, name: str, change: Change[Result], final: bool
    ) -> Result:
        """Cancelling leaves the step that was sent in doubt, and keeps any tags that were made."""
        result: Result = await _APPLIERS[type(change)](self._client, steps, name, change, final)
        return result

    async def catch_up(self, steps: StepSender) -> tuple[()]:
        """A cut write leaves nothing that a read does not show."""
        await trio.lowlevel.checkpoint()
        return ()

    def reserve_tag(
        self, steps: StepSender, name: str
    ) -> contextlib.AbstractAsyncContextManager[ReservedTag]:
        return tag_creation.by_name(self._client, steps, [name])

    def ending(self, outcome: Done | Refused | NotSent) -> Ending:
        return refusals.ending(outcome)

    def refusal(self, said: str) -> RequestError:
        return refusals.of_step(said)

    async def settle(self, journal: Journal, attempt: Attempt) -> Attempt:
        return await landing_check.settle(self._client, journal, attempt)

    async def stranded(self, attempt: Attempt) -> str | None:
        return await landing_check.stranded(self._client, attempt)

    async def stranded_among(
        self, parent_id: str, children: Sequence[Item], keys: Collection[tuple[str, str]]
    ) -> Stranded | None:
        return await dummy_note.find(self._client, parent_id, children, keys)

    def caution(self, attempt: Attempt) -> str | None:
        unread = not (attempt.target and attempt.expected and attempt.expected.before is not None)
        adds = attempt.kind in (Kind.LINES, Kind.NOTE) and self.abilities.has(Ability.MARKDOWN)
        return dummy_note.ADVICE if adds and unread else None
