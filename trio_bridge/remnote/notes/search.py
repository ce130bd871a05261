"""Searches by text or by tag, one page at a time."""

from typing import Any, Literal

from attrs import evolve

from trio_bridge.remnote import note_lines
from trio_bridge.remnote.classic.dialects import Feature
from trio_bridge.remnote.concurrency import each
from trio_bridge.remnote.models import Item, Page, convert
from trio_bridge.remnote.notes import names, reads, tag_names
from trio_bridge.remnote.notes.result_views import View, Viewer
from trio_bridge.remnote.session import Session
from trio_bridge.results import RESULT_BUDGET, most_that_fit, size_of


async def search(
    session: Session, query: str, *, within: str | None, limit: int, cursor: str | None, view: View
) -> Page:
    """Search all notes, or those under one. Cancelling leaves nothing behind."""
    payload = {"query": query}
    if within is not None:
        session.dialect.require(Feature.SCOPED_SEARCH, "use remnote_find with within")
        payload["parentRemId"] = (await names.note(session, within)).rem_id
    return await _page(session, "search", payload, limit, cursor, view, None)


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
    """Find the tagged notes, or the documents around them. Cancelling leaves nothing behind."""
    session.dialect.require(Feature.SEARCH_BY_TAG)
    if result_mode == "tagged":
        session.dialect.require(Feature.TAGGED_NOTES, 'use resultMode "context"')
    payload = session.dialect.tagged(await tag_names.existing(session, tag))
    if session.dialect.has(Feature.TAGGED_NOTES):
        payload["resultMode"] = result_mode
    return await _page(session, "search_by_tag", payload, limit, cursor, view, timeout)


async def _page(
    session: Session,
    action: str,
    payload: dict[str, Any],
    limit: int,
    cursor: str | None,
    view: View,
    timeout: float | None,
) -> Page:
    pages = session.dialect.has(Feature.PAGING)
    if cursor is not None:
        session.dialect.require(Feature.PAGING, "raise limit")
    # Where the plugin does not say whether there is more, one extra hit shows it.
    members = {"limit": limit if pages else limit + 1, "cursor": cursor}
    raw = await session.ask(action, payload | members | view.members(session.dialect), timeout)
    page = convert(raw, Page)
    if len(page.results) > limit:
        page = evolve(page, results=page.results[:limit], has_more=True)
        session.warn("More notes match. Raise limit, or narrow the search.")
    bare = view.mode == "none" and view.detail != "compact" and not view.ancestor_depth
    if bare and size_of(page) <= RESULT_BUDGET:
        return page

    hits = await _show(session, page.results, view)
    count = max(1, most_that_fit(len(hits), lambda n: hits[:n]))
    if count >= len(hits):
        return evolve(page, results=hits)
    if pages:  # Ask again for fewer: cutting here would make the cursor skip notes.
        session.warn("This page was shortened to fit one result. Follow nextCursor for the rest.")
        return await _page(session, action, payload, count, cursor, view, timeout)
    session.warn(
        f"{len(hits) - count} more hits do not fit one result. Ask without content, or narrow "
        "the search."
    )
    return Page(hits[:count], has_more=True, truncated=True, truncation_reason="result size")


async def _show(session: Session, hits: tuple[Item, ...], view: View) -> tuple[Item, ...]:
    viewer = Viewer(session, view)

    async def show(hit: Item) -> Item:
        if hit.content is not None and not session.dialect.has(Feature.RENDERING):
            # The oldest plugins give only the first five children, without saying so.
            hit = await reads.fetch(session, hit.rem_id, view)
        lines = note_lines.lines_of(hit)
        if viewer.at_last_level(lines):
            session.warn(f"Content stops at depth {view.depth}. Raise depth for any notes below.")
        shown = viewer.show(await viewer.with_ancestors(hit), lines)
        if lines or (hit.content_properties and hit.content_properties.content_truncated):
            return shown
        return evolve(shown, content=None, content_properties=None)

    return tuple(await each(show, hits))
