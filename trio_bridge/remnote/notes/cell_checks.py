"""Warns of one cell's value that does not fit its column. Cancelling leaves nothing behind."""

from collections.abc import Sequence

from trio_bridge.link.outcomes import Cause
from trio_bridge.remnote.changes import SetProperty
from trio_bridge.remnote.errors import RequestError
from trio_bridge.remnote.models import Item
from trio_bridge.remnote.notes import table_rows
from trio_bridge.remnote.notes.cell_values import SELECTS, BadValueError, TypedColumn, quoted
from trio_bridge.remnote.session import Session


async def warn_of_misfit(
    session: Session, change: SetProperty, children: Sequence[Item], becomes: str
) -> None:
    """`children` are the table's, and `becomes` is what the cell will read as."""
    name = [child.title for child in children if child.rem_id == change.column_id]
    if not (name and becomes.strip()):
        return
    try:
        table = await session.notebook.table(change.table_id, 1, 0, name)
        found = [column for column in table.columns if column.property_id == change.column_id]
        columns = [await table_rows.typed(session, column) for column in found]
    except RequestError as error:
        # A table that is too large to read can still be written to.
        if error.cause not in (None, Cause.DEADLINE):
            raise
        session.warn("The column's type could not be read, so the value was not checked.")
        return
    for column in columns:
        if problem := _problem(column, change, becomes):
            session.warn(
                f"Written as given, but for the column {quoted(column.name)}, {quoted(becomes)} "
                f"{problem}"
            )


def _problem(column: TypedColumn, change: SetProperty, becomes: str) -> str | None:
    given = change.value.rem_id or change.value.text or ""
    is_link = bool(change.value.rem_id) or given.lstrip().startswith("[[")
    if is_link and column.type in ("url", "image"):
        return None  # RemNote keeps a link as a note of its own.
    try:
        # Another column may have an option of the same name, so an option goes by its id.
        value = column.value(given if column.type in SELECTS else becomes)
    except BadValueError as error:
        return str(error)
    if column.type in SELECTS and not is_link:
        return "is plain text, and not the option of that name. remnote_write_rows sets options."
    if column.type in ("number", "checkbox") and value.read != becomes.strip():
        return f"should be spelled {value.read}."
    return None
