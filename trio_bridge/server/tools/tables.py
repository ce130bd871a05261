"""The tool that writes many rows of a table."""

from typing import Annotated, Any

from attrs import Factory, frozen

from trio_bridge.calls import refuse
from trio_bridge.remnote.jobs.tables import write as rows_job
from trio_bridge.remnote.jobs.tables.plan import MAX_ROWS, Wanted, WantedRow, title_key
from trio_bridge.remnote.notes import table_rows
from trio_bridge.remnote.session import Session, Write
from trio_bridge.server.tool import About, Call, Tool
from trio_bridge.server.tools.common import MAX_NAME_LENGTH, DryRun, WriteArguments, writes


@frozen(kw_only=True)
class RowArgument:
    title: str
    cells: Annotated[dict[str, str], About("Column name: plain text or option. '' clears.")] = (
        Factory(dict)
    )
    rem_id: str | None = None


@frozen(kw_only=True)
class WriteRowsArguments(WriteArguments):
    table: Annotated[str, About("Its name or id.", 1, MAX_NAME_LENGTH)]
    parent: Annotated[str | None, About("For new rows.")] = None
    rows: Annotated[tuple[RowArgument, ...], About("Matched by title.", 1, MAX_ROWS)]
    dry_run: DryRun = False

    def wanted(self) -> Wanted:
        rows = [
            WantedRow(f"Row {number}", row.title, row.cells, row.rem_id or None)
            for number, row in enumerate(self.rows, 1)
        ]
        firsts: dict[str, WantedRow] = {}
        for row in rows:
            if not (key := row.rem_id or title_key(row.title)):
                raise refuse(f"{row.place} has a blank title. Give some text.")
            if (first := firsts.setdefault(key, row)) is not row:
                raise refuse(f"{row.place} repeats {first.place.lower()}. Give each row once.")
        return Wanted(rows)


async def _write_rows(call: Call, args: WriteRowsArguments) -> Any:
    wanted = args.wanted()  # A mistake should not have to wait for a plugin.

    async def apply(write: Write, _: WriteRowsArguments) -> Any:
        table = await rows_job.table_of(write, args.table)
        return await rows_job.write_rows(write, table, args.parent, wanted)

    async def preview(session: Session, _: WriteRowsArguments) -> Any:
        table = await table_rows.table_named(session, args.table)
        return await rows_job.preview(session, table, args.parent, wanted)

    return await writes(apply, preview)(call, args)


TOOLS: tuple[Tool[Any], ...] = (
    Tool(
        name="remnote_write_rows",
        title="Write table rows",
        description="Add or update table rows. Checks all values first. Safe to repeat.",
        arguments=WriteRowsArguments,
        run=_write_rows,
        effect="overwrites",
        idempotent=True,
    ),
)
