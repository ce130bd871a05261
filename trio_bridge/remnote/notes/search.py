"""Searches by text or by tag, one page at a time. Cancelling leaves nothing behind."""

from collections.abc import Awaitable, Callable
from typing import Literal

from attrs import evolve

from trio_bridge.remnote import note_lines
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.concurrency import each
from trio_bridge.remnote.errors import RequestError
from trio_bridge.remnote.models import Item, Page, View
from trio_bridge.remnote.notes import names, tag_names
from trio_bridge.remnote.notes.result_views import Viewer
from trio_bridge.remnote.session import Session
from trio_bridge.results import RESULT_BUDGET, most_that_fit, size_of


async def search(
    session: Session, query: str, *, within: str | None, limit: int, cursor: str | None, view: View
) -> Page:
    """Search all notes, or those under one."""
    if within is not None:
        session.abilities.require(Ability.SCOPED_SEARCH, "use remnote_find with within")
        within = (await names.note(session, within)).rem_id

    def fetch(size: int, view: View) -> Awaitable[Page]:
        return session.notebook.search(query, within, size, cursor, view)

    return await _page(session, fetch, limit, cursor, view)


async def search_by_tag(
    session: Session,
    tag: str,
    *,
    result_mode: Literal["context", "tagged"],
    limit: int,
    cursor: str | None,
    view: View,
    timeout: float | None,
) -> Page:
    """Find the tagged notes, or the documents around them."""
    session.abilities.require(Ability.SEARCH_BY_TAG)
    if result_mode == "tagged":
        session.abilities.require(Ability.TAGGED_NOTES, 'use resultMode "context"')
    found = await tag_names.existing(session, tag)

    def fetch(size: int, view: View) -> Awaitable[Page]:
        return session.notebook.search_by_tag(found, result_mode, size, cursor, view, timeout)

    return await _page(session, fetch, limit, cursor, view)


async def _page(
    session: Session,
    fetch: Callable[[int, View], Awaitable[Page]],
    limit: int,
    cursor: str | None,
    view: View,
) -> Page:
    if cursor is not None:
        session.abilities.require(Ability.PAGING, "raise limit")
    try:
        page = await fetch(limit, view)
    except RequestError as error:
        if not error.timed_out or view.mode == "none":
            raise
        # One hit with very many children is enough, whatever childLimit is.
        session.warn("Content took too long, so it is left out. remnote_read_outline gives it.")
        return await _page(session, fetch, limit, cursor, evolve(view, mode="none"))
    bare = view.mode == "none" and view.detail != "compact" and not view.ancestor_depth
    if bare and size_of(page) <= RESULT_BUDGET:
        return page

    hits = await _show(session, page.results, view)
    count = max(1, most_that_fit(len(hits), lambda n: hits[:n]))
    if count >= len(hits):
        return evolve(page, results=hits)
    if session.abilities.has(Ability.PAGING):
        # Ask again for fewer: cutting here would make the cursor skip notes.
        session.warn("This page was shortened to fit one result. Follow nextCursor for the rest.")
        return await _page(session, fetch, count, cursor, view)
    session.warn(
        f"{len(hits) - count} more hits do not fit one result. Ask without content, or narrow "
        "the search."
    )
    return Page(hits[:count], has_more=True, truncated=True, truncation_reason="result size")


async def _show(session: Session, hits: tuple[Item, ...], view: View) -> tuple[Item, ...]:
    viewer = Viewer(session, view)

    async def show(hit: Item) -> Item:
        lines = note_lines.lines_of(hit)
        if viewer.at_last_level(lines):
            session.warn(f"Content stops at depth {view.depth}. Raise depth for any notes below.")
        shown = viewer.show(await viewer.with_ancestors(hit), lines)
        if lines or (hit.content_properties and hit.content_properties.content_truncated):
            return shown
        return evolve(shown, content=None, content_properties=None)

    return tuple(await each(show, hits))
