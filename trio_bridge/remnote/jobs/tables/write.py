"""Adds rows to a table and sets their cells, doing only what the table lacks.

Rows are made with the table's tag, so that any later call finds them, even after a failure.
"""

import math
from collections.abc import Sequence

import trio
from attrs import frozen

from trio_bridge.calls import CallError, NotFoundError, refuse
from trio_bridge.outlines import card_syntax, spelling
from trio_bridge.remnote.abilities import Ability, Feature
from trio_bridge.remnote.changes import Cell, CreateNote, OldText, Retag, SetProperty
from trio_bridge.remnote.concurrency import each
from trio_bridge.remnote.errors import PausedError
from trio_bridge.remnote.jobs.organizing.skipped_notes import concerns_one_note
from trio_bridge.remnote.jobs.tables.plan import CellPlan, RowPlan, Wanted, plan, title_key
from trio_bridge.remnote.journal.steps import InDoubtError, State
from trio_bridge.remnote.models import Item, Row
from trio_bridge.remnote.notes import names, remembered_names, table_rows
from trio_bridge.remnote.notes.cell_values import SELECTS, TypedColumn, quoted
from trio_bridge.remnote.notes.table_rows import TypedTable
from trio_bridge.remnote.session import Session, Write
from trio_bridge.remnote.time_budget import GO_ON, Meter, check_time
from trio_bridge.results import clip

MAX_EXCEPTIONS = 20
_ROWS_IN_A_STEP = 20


@frozen
class RowRemark:
    title: str
    detail: str


@frozen(kw_only=True)
class RowsReport:
    """The counts are of rows, but for `cells`. They cover every call of this write."""

    dry_run: bool | None = None
    table_id: str
    parent_rem_id: str | None = None  # Where the new rows go.
    added: int
    updated: int
    unchanged: int
    cells: int
    failed: int | None = None
    exceptions: tuple[RowRemark, ...] = ()
    more_exceptions: int | None = None
    remaining: int | None = None
    next: str | None = None


def lift_time_limit(session: Session, write: Write | None = None) -> None:
    """For a shell, where no client is waiting."""
    session.started = math.inf
    if write:
        write.steps.stopping_time = math.inf


async def preview(
    session: Session, table: TypedTable, parent: str | None, wanted: Wanted
) -> RowsReport:
    """What `write_rows` would do. Cancelling leaves nothing behind."""
    columns = _checked_columns(session, table, wanted)
    rows = await table_rows.all_rows(session, table, list(columns.values()))
    plans = await plan(wanted, columns, rows, {})
    todo = [each for each in plans if not each.skipped]
    added = sum(each.row is None for each in todo)
    changed = [each.row for each in todo if each.row and any(cell.differs for cell in each.cells)]
    updated = len(changed)
    for row in changed if session.writable else ():
        await session.check(SetProperty(row.rem_id, table.id, "", Cell("clear")))
    home = await _home(session, table, parent, rows)
    if added:
        await session.check(CreateNote(title=None, parent=await session.notebook.parent(home)))
    exceptions = _exceptions(plans)
    return RowsReport(
        dry_run=True,
        table_id=table.id,
        parent_rem_id=home if added else None,
        added=added,
        updated=updated,
        unchanged=len(todo) - added - updated,
        cells=sum(cell.differs for each in todo for cell in each.cells),
        failed=len(plans) - len(todo) or None,
        exceptions=exceptions[:MAX_EXCEPTIONS],
        more_exceptions=len(exceptions[MAX_EXCEPTIONS:]) or None,
    )


async def table_of(write: Write, given: str) -> TypedTable:
    """A repeat keeps to the first call's table. Cancelling leaves nothing behind."""
    known = write.steps.facts.get("table")
    try:
        table = await table_rows.table_named(write.session, known or given)
    except NotFoundError as error:
        raise remembered_names.gone(given, known) if known else error from None
    write.steps.facts["table"] = table.id
    return table


async def write_rows(
    write: Write, table: TypedTable, parent: str | None, wanted: Wanted
) -> RowsReport:
    """Cancelling keeps the rows and cells that were written, and a repeat writes the rest."""
    # Two calls at once would each add a missing row.
    await write.take_turn(table.id)
    job = _Job(write, table, wanted)
    await job.compare(parent)
    try:
        await job.run()
    except PausedError:
        write.unfinished = True
    return job.report()


def _checked_columns(session: Session, table: TypedTable, wanted: Wanted) -> dict[str, TypedColumn]:
    columns = wanted.columns_in(table.columns)
    session.abilities.require(Ability.PROPERTIES if columns else Ability.TAG_IDS)
    return columns


async def _home(session: Session, table: TypedTable, given: str | None, rows: Sequence[Row]) -> str:
    """New rows go beside the others if those seem to be in one place, or else under the table."""
    if given:
        return (await names.note(session, given)).rem_id
    ends = await each(session.notebook.note, [row.rem_id for row in (*rows[:1], *rows[1:][-1:])])
    parents = {note.parent_rem_id for note in ends}
    return (parents.pop() if len(parents) == 1 else None) or table.id


def _exceptions(plans: Sequence[RowPlan]) -> tuple[RowRemark, ...]:
    """Rows that were not written come first."""
    return tuple(
        RowRemark(clip(each.wanted.title, 200), clip(" ".join(each.remarks), 500))
        for each in sorted(plans, key=lambda each: not each.skipped)
        if each.remarks
    )


def _cell_step(row: Row, cell: CellPlan) -> str:
    return f"cell {cell.column.id} of {row.rem_id}"


class _Job:
    def __init__(self, write: Write, table: TypedTable, wanted: Wanted) -> None:
        self._write = write
        self._session = write.session
        self._steps = write.steps
        self._table = table
        self._wanted = wanted
        self._columns = _checked_columns(write.session, table, wanted)
        # For each step that adds rows, their places in `wanted`.
        self._batches: dict[str, list[int]] = dict(write.steps.facts.get("rows", {}))
        self._home: str = write.steps.facts.get("parent", "")
        self._made: dict[int, str] = {}
        self._plans: list[RowPlan] = []
        self._finished: set[int] = set()
        self._has_written = False
        self._meter = Meter(write.session, len(wanted.rows))

    async def compare(self, parent: str | None) -> None:
        """Cancelling leaves what earlier calls had cut short to a repeat."""
        for name, places in self._batches.items():
            if self._steps.attempted(name):
                await self._take_up(name, places)
        await self._write.catch_up()
        since = trio.current_time()
        rows = await self._plan()
        changing = [p.row.rem_id for p in self._plans if p.row and any(c.differs for c in p.cells)]
        await self._write.take_turn(*changing)
        if await self._steps.written_by_others(set(changing), since):
            rows = await self._plan()
        self._home = self._home or await _home(self._session, self._table, parent, rows)

    async def _plan(self) -> list[Row]:
        rows = await table_rows.all_rows(self._session, self._table, list(self._columns.values()))
        self._plans = await plan(self._wanted, self._columns, rows, self._made)
        return rows

    async def _take_up(self, name: str, places: Sequence[int]) -> None:
        attempt = self._steps.attempts[name]
        ids: Sequence[str] = attempt.rem_ids
        doubt = None
        try:
            if attempt.state is not State.DONE:
                ids = await self._add(name, places)
        except InDoubtError as error:
            doubt = error
        if doubt:
            # The parent may be too wide to check, but the table shows its rows wherever they are.
            rows = await table_rows.all_rows(self._session, self._table, ())
            there = {title_key(row.name): row.rem_id for row in rows}
            ids = [there.get(title_key(self._wanted.rows[place].title), "") for place in places]
            if "" in ids or len(set(ids)) < len(ids):
                raise doubt
        if len(ids) == len(places):  # Or else the rows are found by their titles.
            self._made.update(zip(places, ids, strict=True))

    async def run(self) -> None:
        """Cancelling keeps the rows and cells that were written."""
        there = [place for place, p in enumerate(self._plans) if p.row or p.skipped]
        missing = [place for place, p in enumerate(self._plans) if not (p.row or p.skipped)]
        await each(self._fill, there)
        for start in range(0, len(missing), _ROWS_IN_A_STEP):
            places = missing[start : start + _ROWS_IN_A_STEP]
            await self._add_new(places)
            await each(self._fill, places)

    async def _add_new(self, places: list[int]) -> None:
        self._check_time()
        name = f"table rows {len(self._batches) + 1}"
        self._batches = self._batches | {name: places}
        self._steps.facts |= {"rows": self._batches, "parent": self._home}
        ids = await self._add(name, places)
        if len(ids) != len(places):
            first = self._wanted.rows[places[0]].place.lower()
            raise refuse(
                f"RemNote did not make one note of each title from {first} on, so their cells "
                "were not set. Look at the table, then repeat this call."
            )
        for place, rem_id in zip(places, ids, strict=True):
            self._made[place] = rem_id
            self._plans[place].row = Row(rem_id, self._wanted.rows[place].title, {})

    async def _add(self, name: str, places: Sequence[int]) -> Sequence[str]:
        titles = (card_syntax.tidy(self._wanted.rows[place].title) for place in places)
        lines = "\n".join(f"- {spelling.finished(spelling.literal(title))}" for title in titles)
        await self._write.take_turn(self._home)
        parent = await self._session.notebook.parent(self._home)
        change = CreateNote(title=None, content=lines, parent=parent, tags=(self._table.tag,))
        return (await self._write.apply(name, change)).made.rem_ids

    async def _fill(self, place: int) -> None:
        wanted = self._plans[place]
        for cell in wanted.cells if wanted.row else ():
            assert wanted.row
            sent = self._steps.attempts.get(_cell_step(wanted.row, cell))
            # A step in doubt goes again even if it shows, so that the journal knows how it ended.
            if cell.differs or (sent and sent.had_effect and sent.in_doubt):
                self._check_time()
                await self._set(place, wanted.row, cell)
        if wanted.row and place in self._made and not any(c.value.read for c in wanted.cells):
            await self._record_joining(wanted.row)
        self._finished.add(place)
        await self._meter.advance("Writing rows")

    async def _record_joining(self, row: Row) -> None:
        """An undo that cannot trash a new row takes it out of the table, if a step put it there."""
        name = f"tag of {row.rem_id}"
        if not (self._session.abilities.offers(Feature.TRASH) or self._is_done(name)):
            self._check_time()
            untagged = Item(row.rem_id, row.name, row.name, "text")
            await self._write.apply(name, Retag(untagged, add=(self._table.tag,)))

    def _is_done(self, name: str) -> bool:
        sent = self._steps.attempts.get(name)
        return sent is not None and sent.state is State.DONE

    async def _set(self, place: int, row: Row, cell: CellPlan) -> None:
        wanted, value = self._plans[place], cell.value
        # An undo compares text as it was spelled, and options by their titles.
        is_text = cell.column.type not in SELECTS
        old = OldText(cell.old, (value.cell.text or "") if is_text else value.read)
        # A new row's first cell does what `_record_joining` does for a row with none.
        joins = place in self._made and not any(
            self._steps.attempted(_cell_step(row, other)) for other in wanted.cells
        )
        change = SetProperty(row.rem_id, self._table.id, cell.column.id, value.cell, old, joins)
        try:
            await self._write.apply(_cell_step(row, cell), change)
        except CallError as error:
            if not concerns_one_note(error):
                raise
            wanted.skipped = True
            wanted.remarks.append(f"{quoted(cell.column.name)} was not set. {error.message}")

    def _check_time(self) -> None:
        """Each call writes something, however long its reading took."""
        if self._has_written:
            check_time(self._session)
        self._has_written = True

    def report(self) -> RowsReport:
        counts = {"added": 0, "updated": 0, "unchanged": 0, "cells": 0}
        for place, each_row in enumerate(self._plans):
            row = each_row.row
            cells = sum(self._is_done(_cell_step(row, cell)) for cell in each_row.cells if row)
            counts["cells"] += cells
            if place in self._made:
                counts["added"] += 1
            elif place in self._finished and not each_row.skipped:
                counts["updated" if cells else "unchanged"] += 1
        exceptions = _exceptions(self._plans)
        return RowsReport(
            table_id=self._table.id,
            parent_rem_id=self._home if self._made else None,
            added=counts["added"],
            updated=counts["updated"],
            unchanged=counts["unchanged"],
            cells=counts["cells"],
            failed=sum(each_row.skipped for each_row in self._plans) or None,
            exceptions=exceptions[:MAX_EXCEPTIONS],
            more_exceptions=len(exceptions[MAX_EXCEPTIONS:]) or None,
            remaining=len(self._plans) - len(self._finished) or None,
            next=GO_ON if self._write.unfinished else None,
        )
