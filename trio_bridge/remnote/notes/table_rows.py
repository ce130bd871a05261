"""Finds a table, and reads its columns and all its rows. Cancelling leaves nothing behind."""

from collections.abc import Sequence

from attrs import frozen

from trio_bridge.calls import CallError, Failure, refuse
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.concurrency import each
from trio_bridge.remnote.errors import NoTableError, RequestError
from trio_bridge.remnote.models import Column, Row, Table, Tag
from trio_bridge.remnote.notes import tag_names
from trio_bridge.remnote.notes.cell_values import SELECTS, TypedColumn
from trio_bridge.remnote.session import Session
from trio_bridge.remnote.time_budget import time_is_up
from trio_bridge.remnote.titles import as_id

MAX_OPTIONS = 2000
_PAGE = 250
_SMALL_PAGE = 25  # For a RemNote that does not give a whole page in time.


@frozen
class TypedTable:
    id: str
    name: str
    columns: tuple[TypedColumn, ...]

    @property
    def tag(self) -> Tag:
        return Tag(tag_rem_id=self.id, name=self.name)

    def keys(self, columns: Sequence[TypedColumn]) -> list[str]:
        """What to call these: each by its name, unless that is blank or another has it too."""
        every = [column.name for column in self.columns]
        return [c.name if c.name.strip() and every.count(c.name) == 1 else c.id for c in columns]


async def table_named(session: Session, given: str) -> TypedTable:
    """The table with this id, link, path, or title in any case."""
    session.abilities.require(Ability.TABLES)
    found = await _first_row(session, given)
    columns = await each(lambda column: typed(session, column), found.columns)
    return TypedTable(found.table_id, found.table_name, tuple(columns))


async def _first_row(session: Session, given: str) -> Table:
    notebook = session.notebook
    try:
        return await notebook.table(as_id(given), 1, 0, ())
    except NoTableError:
        found = await notebook.table_titled(given, 1, 0, ())
    return found or await notebook.table((await tag_names.table(session, given)).rem_id, 1, 0, ())


async def typed(session: Session, column: Column) -> TypedColumn:
    if column.type not in SELECTS:
        return TypedColumn(column)
    return TypedColumn(column, await session.notebook.children(column.property_id, MAX_OPTIONS))


async def all_rows(
    session: Session, table: TypedTable, columns: Sequence[TypedColumn]
) -> list[Row]:
    """Every row, with at least these cells. Raises `CallError` rather than give only some."""
    # To name no column is to ask for them all.
    wanted = [column.name for column in columns or table.columns[:1]]
    rows: dict[str, Row] = {}
    total, size = None, _PAGE
    while total is None or len(rows) < total:
        if total and time_is_up(session):
            raise refuse(
                f"Time ran out after {len(rows):,} of the table's {total:,} rows were read. Name "
                "fewer columns, or use `trio-bridge export` and `trio-bridge import --table`, "
                "which have no time limit."
            )
        try:
            page = await session.notebook.table(table.id, size, len(rows), wanted)
        except RequestError as error:
            if error.failure is not Failure.UNKNOWN or size == _SMALL_PAGE:
                raise
            size = _SMALL_PAGE
            continue
        before = len(rows)
        rows |= {row.rem_id: row for row in page.rows}
        # Pages go by position, so a row that came or went may have hidden another.
        if total is not None and (total != page.total_rows or len(rows) == before):
            raise CallError(Failure.NOT_SENT, "The table changed while it was read. Try again.")
        total = page.total_rows
    return list(rows.values())
