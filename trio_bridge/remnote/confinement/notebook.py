"""A `Notebook` in which the notes outside an area do not exist.

It inherits nothing and forwards nothing unasked, so mypy refuses a new method of the seam until
that has its rule here. Cancelling leaves nothing behind, unless a function says otherwise.
"""

from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, suppress
from typing import Any, Literal, cast

from attrs import evolve, frozen

from trio_bridge.calls import Failure
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.changes import Change, Result
from trio_bridge.remnote.concurrency import each
from trio_bridge.remnote.confinement import change_rules, listings
from trio_bridge.remnote.confinement.area import Area
from trio_bridge.remnote.confinement.tags import OutsideTags
from trio_bridge.remnote.errors import NoTableError, NoteNotFoundError, TrashedNoteError
from trio_bridge.remnote.journal.entries import Journal
from trio_bridge.remnote.journal.step_sender import StepSender
from trio_bridge.remnote.models import (
    Children,
    Extra,
    Hits,
    Item,
    Moved,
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
from trio_bridge.remnote.notebook import Notebook, ReservedTag, Walk
from trio_bridge.remnote.saved_notes import Saved
from trio_bridge.results import clip


@frozen
class _RootedWalk:
    """A later call may take it up, when its note is no longer inside."""

    rem_id: str
    walk: Walk

    @property
    def finished(self) -> bool:
        return self.walk.finished

    @property
    def rows(self) -> Mapping[str, Collection[str]] | None:
        return self.walk.rows


class ConfinedNotebook:
    def __init__(self, notebook: Notebook, area: Area) -> None:
        self._all = notebook
        self._area = area
        self._tags = OutsideTags(notebook, area)
        self.abilities = notebook.abilities
        self.judge = notebook.judge  # It is given only this window's own steps.
        self.replacing_strips_parent = notebook.replacing_strips_parent

    @property
    def requests(self) -> int:
        return self._all.requests

    async def _require(self, rem_id: str) -> None:
        """A note that is outside gets the very error of one that is missing."""
        if await self._area.holds(rem_id):
            return
        try:
            await self._all.note(rem_id)
        except TrashedNoteError:
            raise
        except NoteNotFoundError:
            pass
        raise NoteNotFoundError(
            Failure.REFUSED,
            f"Note not found: {clip(rem_id, 200)}. This window sees only what is in {self._area}.",
        )

    async def permissions(self) -> Permissions:
        return await self._all.permissions()

    async def note(self, rem_id: str) -> Item:
        if not await self._area.holds(rem_id) and (option := await self._tags.option(rem_id)):
            return option
        await self._require(rem_id)
        return self._area.cropped(await self._all.note(rem_id))

    async def tag(self, rem_id: str) -> Item:
        if await self._area.holds(rem_id):
            return await self.note(rem_id)
        return await self._tags.by_id(rem_id) or await self.note(rem_id)

    async def parents(self, rem_ids: Sequence[str]) -> dict[str, str | None]:
        found = await self._all.parents(sorted(await self._area.inside(rem_ids)))
        return {i: None if i in self._area.roots else parent for i, parent in found.items()}

    async def read(self, rem_id: str, view: View) -> Item:
        await self._require(rem_id)
        return self._area.cropped(await self._all.read(rem_id, view))

    async def children(self, rem_id: str, limit: int) -> tuple[Item, ...]:
        if not await self._area.holds(rem_id):
            if (parts := await self._tags.parts(rem_id, limit)) is not None:
                return parts
            await self._require(rem_id)
        return tuple(map(self._area.cropped, await self._all.children(rem_id, limit)))

    async def list_children(
        self, rem_id: str, limit: int, cursor: str | None, view: View | None = None
    ) -> Children:
        await self._require(rem_id)
        page = await self._all.list_children(rem_id, limit, cursor, view)
        return evolve(page, children=tuple(map(self._area.cropped, page.children)))

    async def parent(self, rem_id: str) -> Parent:
        await self._require(rem_id)
        parent = await self._all.parent(rem_id)
        return evolve(parent, note=self._area.cropped(parent.note))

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
        walk = self._all.walk(
            root, depth, compact=compact, child_limit=child_limit, extras=extras, tag=tag
        )
        return _RootedWalk(root.rem_id, walk)

    async def advance(self, walk: Walk) -> list[Placed]:
        assert isinstance(walk, _RootedWalk)  # A walk stays in the window that began it.
        await self._require(walk.rem_id)
        return await self._all.advance(walk.walk)

    async def with_extras(self, notes: Sequence[Item], extras: Extra) -> Sequence[Item]:
        # Old plugins give some notes no id, and nothing more can be read of those.
        ids = [note.rem_id for note in notes if note.rem_id]
        await self._area.among(notes)
        await each(self._require, sorted(set(ids) - await self._area.inside(ids)))
        return [*map(self._area.cropped, await self._all.with_extras(notes, extras))]

    async def saved(self, rem_ids: Sequence[str], whole: bool) -> Saved:
        inside = await self._area.inside(rem_ids)
        found = await self._all.saved([rem_id for rem_id in rem_ids if rem_id in inside], whole)
        roots = self._area.roots
        notes = [evolve(note, parent=None) if note.id in roots else note for note in found.notes]
        return evolve(found, notes=notes)

    async def search(
        self, query: str, within: str | None, limit: int, cursor: str | None, view: View
    ) -> Page:
        hits = await self.all_hits(query)
        notes = hits.notes
        if within:
            below = await Area(self._all, [await self.note(within)]).among(notes)
            notes = tuple(note for note in below if note.rem_id != within)
        page = listings.part(notes, not hits.complete, (query, within), cursor, limit)
        return await self._viewed(page, view)

    async def _viewed(self, page: Page, view: View) -> Page:
        async def viewed(hit: Item) -> Item | None:
            with suppress(NoteNotFoundError):  # Search may be late to forget a note.
                return listings.with_context_of(hit, await self.read(hit.rem_id, view))
            return None

        return evolve(page, results=tuple(filter(None, await each(viewed, page.results))))

    async def first_hits(self, query: str, limit: int) -> tuple[Item, ...]:
        return await self._area.among(await self._all.first_hits(query, limit))

    async def all_hits(self, query: str) -> Hits:
        hits = await self._all.all_hits(query)
        return Hits(await self._area.among(hits.notes), hits.complete)

    async def search_by_tag(
        self,
        tag: Tag,
        mode: Literal["context", "tagged"],
        limit: int,
        cursor: str | None,
        view: View,
        timeout: float | None,
    ) -> Page:
        # Without them, a note inside could not be told from the document outside that holds it.
        self.abilities.require(Ability.TAGGED_NOTES, "use remnote_find with tag")
        bare = evolve(view, mode="none")
        found = await listings.whole(
            lambda at: self._all.search_by_tag(tag, "tagged", listings.AT_ONCE, at, bare, timeout)
        )
        notes = await listings.with_contexts(self._area, await self._area.among(found.results))
        if mode == "context":
            notes = listings.by_context(notes)
        page = listings.part(notes, found.truncated, (tag, mode), cursor, limit)
        return await self._viewed(page, view)

    async def tagged(self, tag: Tag, cursor: str | None) -> Page:
        if not self.abilities.has(Ability.TAGGED_NOTES):
            return Page(await self._area.among([*self._area.roots.values()]))
        found = await listings.whole(lambda at: self._all.tagged(tag, at))
        notes = await self._area.among(found.results)
        return evolve(found, results=tuple(await listings.with_contexts(self._area, notes)))

    async def top_level(self) -> TopLevel:
        return TopLevel(await self._area.among([*self._area.roots.values()]))

    async def open_note(self) -> Item | None:
        found = await self._all.open_note()
        return next(iter(await self._area.among([found] if found else [])), None)

    async def linking_to(self, rem_id: str) -> tuple[Item, ...]:
        await self._require(rem_id)
        return await self._area.among(await self._all.linking_to(rem_id))

    async def notes_at_top(self, name: str) -> list[Item]:
        return list(await self._area.among(await self._all.notes_at_top(name)))

    async def tags_named(self, name: str) -> list[Item]:
        return [*map(self._tags.named, await self._all.tags_named(name))]

    async def match_tag(self, journal: Journal, name: str) -> TagMatch:
        match = await self._all.match_tag(journal, name)
        similar = tuple(each for each in match.similar if each.casefold() == match.title.casefold())
        return TagMatch(match.title, tuple(map(self._tags.named, match.namesakes)), similar)

    async def find_tag(self, journal: Journal, name: str) -> Item | None:
        found = await self._all.find_tag(journal, name)
        return self._tags.named(found) if found else None

    async def table(self, rem_id: str, limit: int, offset: int, columns: Sequence[str]) -> Table:
        return listings.part_of_table(await self._tags.table(rem_id), limit, offset, columns)

    async def table_titled(
        self, title: str, limit: int, offset: int, columns: Sequence[str]
    ) -> Table | None:
        """The plugin's own look-up would tell of namesakes outside."""
        for tag in await self._all.tags_named(title):
            with suppress(NoTableError):
                return await self.table(tag.rem_id, limit, offset, columns)
        return None

    async def stranded_among(
        self, parent_id: str, children: Sequence[Item], keys: Collection[tuple[str, str]]
    ) -> Stranded | None:
        await self._require(parent_id)
        return await self._all.stranded_among(parent_id, children, keys)

    def check_text(self, text: str) -> None:
        self._all.check_text(text)

    async def preview(self, change: Change[Result]) -> Result:
        await change_rules.WritableArea(self._area).check(change)
        return self._cropped(await self._all.preview(change))

    async def apply(
        self, steps: StepSender, name: str, change: Change[Result], final: bool
    ) -> Result:
        """`Write.apply` has checked its place. Cancelling leaves a step that was sent in doubt."""
        await each(self.note, change_rules.needs_of(change).links)
        try:
            return self._cropped(await self._all.apply(steps, name, change, final))
        finally:
            self._area.forget_outside()
            self._tags.forget_rows()

    def _cropped(self, result: Result) -> Result:
        if not isinstance(result, Moved):
            return result
        crop = self._area.up_to_root
        before, before_cut = crop(result.ancestors_before, result.ancestors_before_truncated)
        after, after_cut = crop(result.ancestors_after, result.ancestors_after_truncated)
        moved = evolve(
            result,
            ancestors_before=before,
            ancestors_before_truncated=before_cut,
            ancestors_after=after,
            ancestors_after_truncated=after_cut,
        )
        return cast(Result, moved)

    async def catch_up(self, steps: StepSender) -> Sequence[tuple[str, Change[Any]]]:
        """The journal gives it only this window's own steps. Cancelling keeps what was cleared."""
        return await self._all.catch_up(steps)

    def reserve_tag(self, steps: StepSender, name: str) -> AbstractAsyncContextManager[ReservedTag]:
        return self._all.reserve_tag(steps, name)
