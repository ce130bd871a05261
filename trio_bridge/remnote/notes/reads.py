"""Reads one note, its children, or a table. Cancelling leaves nothing behind."""

from collections.abc import Sequence

import trio
from attrs import evolve

from trio_bridge.calls import CallError
from trio_bridge.remnote import note_lines, time_budget
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.errors import RequestError
from trio_bridge.remnote.models import Children, Detail, Item, Row, Table, View
from trio_bridge.remnote.note_lines import NoteLine
from trio_bridge.remnote.notes import names, tag_names
from trio_bridge.remnote.notes.result_views import Viewer
from trio_bridge.remnote.session import Session
from trio_bridge.results import RESULT_BUDGET, clip, most_that_fit

# Looking below more notes than this could cost many times the read that was asked for.
_MAX_PROBED_NOTES = 25


async def read_note(session: Session, given: str, view: View) -> Item:
    """Read a note, reporting whatever was left out."""
    if view.mode == "structured":
        session.abilities.require(Ability.CHILD_IDS, 'use contentMode "markdown"')
    viewer = Viewer(session, view)

    async def read(rem_id: str) -> tuple[Item, bool]:
        try:
            return await session.notebook.read(rem_id, view), True
        except RequestError as error:
            if not error.timed_out or view.mode == "none":
                raise
        return await session.notebook.read(rem_id, evolve(view, mode="none")), False

    item, at_once = await names.locate(session, given, read)
    item = await viewer.with_ancestors(item)
    if at_once:
        lines, whole = note_lines.lines_of(item) if view.mode != "none" else [], True
    else:
        lines, whole = await _read_in_parts(session, item, view)
    if deepest := viewer.at_last_level(lines):
        cheap = at_once and deepest <= _MAX_PROBED_NOTES
        deeper = await _goes_deeper(session, item, view) if cheap else None
        if deeper is not False:
            session.warn(
                f"Notes at depth {view.depth} {'have' if deeper else 'may have'} children that "
                "are not shown. Raise depth, or use remnote_read_outline."
            )
    return viewer.show(item, lines, whole)


async def _read_in_parts(session: Session, item: Item, view: View) -> tuple[list[NoteLine], bool]:
    """The lines that time and one result have room for, and whether those are all."""
    compact = view.mode == "markdown" or view.detail == "compact"
    walk = session.notebook.walk(
        item, view.depth, compact=compact, child_limit=view.child_limit + 1
    )
    lines: list[NoteLine] = []
    room = RESULT_BUDGET
    with trio.move_on_at(time_budget.stopping_time(session)) as limit:
        try:
            while not walk.finished and room > 0:
                for level, note in await session.notebook.advance(walk):
                    lines.append(NoteLine(level, note.headline, note))
                    room -= len(note.headline)
        except RequestError as error:
            if not error.timed_out:
                raise
            session.warn(error.message)
    if limit.cancelled_caught and not session.abilities.has(Ability.LIST_CHILDREN):
        session.warn(f"Time ran out. {session.abilities.caveat(Ability.LIST_CHILDREN)}.")
    return lines, walk.finished


async def _goes_deeper(session: Session, item: Item, view: View) -> bool | None:
    """The plugin cuts at `depth` silently, so look one level further. None if that fails."""
    try:
        further = await session.notebook.read(item.rem_id, evolve(view, depth=view.depth + 1))
    except CallError:
        return None
    lines: Sequence[NoteLine] = note_lines.lines_of(further)
    if any(line.level == view.depth for line in lines):
        return True
    counts = further.content_properties
    return None if counts and counts.content_truncated else False


async def list_children(
    session: Session,
    parent: str,
    *,
    limit: int,
    cursor: str | None,
    detail: Detail,
    ancestor_depth: int,
) -> Children:
    """List one page of a note's children."""
    session.abilities.require(
        Ability.LIST_CHILDREN, 'use remnote_read_note with contentMode "structured"'
    )
    bare = View(mode="none", depth=0, child_limit=1, max_length=0)
    viewer = Viewer(session, bare)
    asked = evolve(bare, detail=detail, ancestor_depth=ancestor_depth)

    async def page_of(rem_id: str, size: int) -> Children:
        page = await session.notebook.list_children(rem_id, size, cursor, asked)
        page = evolve(page, children=tuple(viewer.show(child, ()) for child in page.children))
        count = max(1, most_that_fit(len(page.children), lambda n: page.children[:n]))
        if count >= len(page.children) or count >= size:
            return page
        session.warn("This page was shortened to fit one result. Follow nextCursor for the rest.")
        return await page_of(rem_id, count)  # Cutting here would make the cursor skip notes.

    return await names.locate(session, parent, lambda rem_id: page_of(rem_id, limit))


async def read_table(
    session: Session,
    *,
    table: str | None,
    title: str | None,
    limit: int,
    offset: int,
    columns: Sequence[str],
) -> Table:
    """Read rows of a table given by id, title or path."""
    session.abilities.require(Ability.TABLES)
    found = None
    if title is not None:
        found = await session.notebook.table_titled(title, limit, offset, columns)
    if found is None:
        rem_id = (await tag_names.table(session, table or title or "")).rem_id
        found = await session.notebook.table(rem_id, limit, offset, columns)
    shown = {column.name.casefold() for column in found.columns}
    if missing := [name for name in columns if name.strip().casefold() not in shown]:
        session.warn(f"The table has no column named {clip(', '.join(missing), 300)}.")
    return _fit(session, found, offset)


def _fit(session: Session, table: Table, offset: int) -> Table:
    rows = table.rows
    count = most_that_fit(len(rows), lambda n: evolve(table, rows=rows[:n]))
    if count == len(rows):
        return table
    if count == 0:
        values = {column: clip(value, 1000) for column, value in rows[0].values.items()}
        rows, count = (Row(rows[0].rem_id, clip(rows[0].name, 1000), values),), 1
        session.warn("Very long cells are cut short at '…'. RemNote shows the rest.")
    session.warn(f"Only {count} rows fit one result. Go on with offset {offset + count}.")
    return evolve(table, rows=rows[:count], rows_returned=count)
