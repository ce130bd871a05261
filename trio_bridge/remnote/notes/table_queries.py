"""Reads the rows of a table that meet conditions, in full or compactly.

Cancelling leaves nothing behind.
"""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from attrs import evolve, frozen

from trio_bridge.calls import refuse
from trio_bridge.remnote.models import Column, Row, Table
from trio_bridge.remnote.notes import cell_notation, table_rows
from trio_bridge.remnote.notes.cell_values import (
    SELECTS,
    BadValueError,
    TypedColumn,
    as_typed,
    column_named,
    fold,
    meant,
    quoted,
)
from trio_bridge.remnote.session import Session
from trio_bridge.results import clip, most_that_fit

_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "!=": operator.eq,  # The condition as a whole is turned round.
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
    "": operator.eq,
}
_CONDITION = re.compile(rf"\s*({'|'.join(_COMPARISONS)})(.*)", re.DOTALL)
_TITLE = TypedColumn(Column("", "title", "text"))
_CUT_BYTES = 1000
MAX_LISTED_OPTIONS = 50


@frozen
class CompactRow:
    """As `remnote_write_rows` takes it. Empty cells are left out."""

    title: str
    rem_id: str
    cells: dict[str, str]


@frozen
class CompactTable:
    """`columns` gives each one's type, and `options` those of the columns that have any."""

    table_id: str
    table_name: str
    columns: dict[str, str]
    rows: tuple[CompactRow, ...]
    total_rows: int
    options: dict[str, list[str]] | None = None


async def query(
    session: Session,
    given: str,
    *,
    where: Mapping[str, str],
    compact: bool,
    limit: int,
    offset: int,
    columns: Sequence[str],
) -> Table | CompactTable:
    """With `where`, the offset and the total count only the rows that meet it."""
    table = await table_rows.table_named(session, given)
    named = {column_named(table.columns, name).id for name in columns}
    shown = [column for column in table.columns if column.id in named or not named]
    if where:
        tested = [_column(table.columns, name) for name in where]
        tests = [_condition(c, text) for c, text in zip(tested, where.values(), strict=True)]
        rows = await table_rows.all_rows(session, table, [*shown, *tested])
        rows = [row for row in rows if all(test(row) for test in tests)]
        total, rows = len(rows), rows[offset : offset + limit]
    else:
        page = await session.notebook.table(table.id, limit, offset, [c.name for c in shown])
        total, rows = page.total_rows, list(page.rows)
    rows = [evolve(row, values={c.id: row.values.get(c.id, "") for c in shown}) for row in rows]

    def result(count: int) -> Table | CompactTable:
        if compact:
            return _compact(table, shown, rows[:count], total)
        described = tuple(column.column for column in shown)
        return Table(table.id, table.name, described, tuple(rows[:count]), total, count)

    count = most_that_fit(len(rows), result)
    if rows and not count:
        values = {column: clip(text, _CUT_BYTES) for column, text in rows[0].values.items()}
        rows[0], count = Row(rows[0].rem_id, clip(rows[0].name, _CUT_BYTES), values), 1
        session.warn("Very long cells are cut short at '…'. RemNote shows the rest.")
    if offset + count < total:
        session.warn(f"There are more rows. Go on with offset {offset + count}.")
    return result(count)


def _compact(
    table: table_rows.TypedTable, shown: Sequence[TypedColumn], rows: Sequence[Row], total: int
) -> CompactTable:
    keys = dict(zip(table.keys(shown), shown, strict=True))

    def cells(row: Row) -> dict[str, str]:
        return {key: c.shown(row.values[c.id]) for key, c in keys.items() if row.values[c.id]}

    options = {key: _options(column) for key, column in keys.items() if column.options}
    return CompactTable(
        table.id,
        table.name,
        {key: column.type for key, column in keys.items()},
        tuple(CompactRow(row.name, row.rem_id, cells(row)) for row in rows),
        total,
        options or None,
    )


def _options(column: TypedColumn) -> list[str]:
    titles = [clip(option.title, 200) for option in column.options]
    return titles[:MAX_LISTED_OPTIONS] + ["…"] * (len(titles) > MAX_LISTED_OPTIONS)


def _column(columns: Sequence[TypedColumn], name: str) -> TypedColumn:
    is_title = fold(name) == _TITLE.name and not meant(name, [c.name for c in columns])
    return _TITLE if is_title else column_named(columns, name)


def _condition(column: TypedColumn, given: str) -> Callable[[Row], bool]:
    parts = _CONDITION.fullmatch(given)
    assert parts  # The sign may be empty.
    sign, text = parts[1], parts[2].strip()
    try:
        test = _test(column, sign, text)
    except BadValueError as error:
        raise refuse(f"where, {quoted(column.name)}: {quoted(text)} {error}") from None

    def holds(row: Row) -> bool:
        read = row.name if column is _TITLE else row.values.get(column.id, "")
        return test(read.strip()) != (sign == "!=")

    return holds


def _test(column: TypedColumn, sign: str, text: str) -> Callable[[str], bool]:
    compare = _COMPARISONS[sign]
    if text and column.type in ("number", "date"):
        key = _number if column.type == "number" else _date
        bound = key(column.value(text).read)
        return lambda read: (found := key(read)) is not None and compare(found, bound)
    if compare is not operator.eq:
        raise BadValueError(
            f"cannot follow {sign}, which takes a number or a date in a column of that type. To "
            f"look for text that begins with {sign}, put = before it."
        )
    if not text:
        return lambda read: not read
    if column.type in SELECTS:
        wanted = set(column.chosen(column.value(text).read))
        return lambda read: wanted <= set(column.chosen(read))
    if column.type == "checkbox":
        is_ticked = column.value(text).read == cell_notation.YES
        return lambda read: (column.shown(read) == cell_notation.YES) == is_ticked
    if sign:
        return lambda read: fold(text) in (fold(read), fold(as_typed(read)))
    return lambda read: fold(text) in fold(read) or fold(text) in fold(as_typed(read))


def _number(read: str) -> Decimal | None:
    readings = list(cell_notation.number(read).values())
    return Decimal(readings[0]) if readings else None


def _date(read: str) -> str | None:
    days = set(cell_notation.date(read).values())
    return days.pop() if len(days) == 1 else None
