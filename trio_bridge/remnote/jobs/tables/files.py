"""A table as a spreadsheet's CSV, and such a file as rows to write."""

import re

from attrs import frozen

from trio_bridge.outlines import sheets
from trio_bridge.remnote.abilities import Feature
from trio_bridge.remnote.jobs.tables.plan import Wanted, WantedRow
from trio_bridge.remnote.notes import cell_notation, table_rows
from trio_bridge.remnote.notes.cell_values import TypedColumn, as_typed, fold
from trio_bridge.remnote.notes.table_rows import TypedTable
from trio_bridge.remnote.session import Session

_MARKS = re.compile(r"\[\[.+\]\]|\]\(\S+\)|\*\S.*\*|`.+`")


@frozen
class TableExport:
    rem_id: str
    name: str
    rows: int
    csv: str


async def export(session: Session, given: str) -> TableExport:
    """Cancelling leaves nothing behind."""
    table = await table_rows.table_named(session, given)
    rows = await table_rows.all_rows(session, table, table.columns)
    keys = table.keys(table.columns)
    heading = next(
        (t for t in sheets.TITLE_HEADINGS if fold(t) not in map(fold, keys)), "Row title"
    )
    typed = str if session.abilities.offers(Feature.ALL_MARKS) else as_typed
    lines = [[sheets.as_text(name) for name in (heading, *keys)]]
    for row in rows:
        cells = (_field(c, typed(c.shown(row.values.get(c.id, "")))) for c in table.columns)
        lines.append([sheets.as_text(typed(row.name)), *cells])
    if marked := sum(bool(_MARKS.search(field)) for line in lines[1:] for field in line):
        session.warn(
            f"Fields with marks such as ** or [[ ]]: {marked:,}. They may stand for formatting or "
            "links, which an import keeps in this table, and makes plain text in another."
        )
    return TableExport(table.id, table.name, len(rows), sheets.write_sheet(lines))


def _field(column: TypedColumn, shown: str) -> str:
    readers = {"number": cell_notation.number, "date": cell_notation.date}
    fits = column.type in readers and shown in readers[column.type](shown).values()
    return shown if fits else sheets.as_text(shown)


def wanted_in(
    session: Session, table: TypedTable, text: str, columns: str | None, decimal: str | None
) -> Wanted:
    """A blank field leaves its cell alone: a file is often older than what was typed since."""
    sheet = sheets.read_sheet(text, table.keys(table.columns), columns)
    for remark in sheet.remarks:
        session.warn(remark)
    rows = [WantedRow(f"Line {row.line}", row.title, row.cells) for row in sheet.rows]
    # Semicolons part the fields where the comma is the decimal mark.
    return Wanted(rows, blank_clears=False, decimal=decimal, point_is_sure=sheet.separator != ";")
