"""Compares the rows that are wanted with those in a table, and checks every value."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from attrs import Factory, define, frozen

from trio_bridge.calls import refuse
from trio_bridge.outlines import card_syntax
from trio_bridge.remnote.concurrency import paced
from trio_bridge.remnote.models import Row
from trio_bridge.remnote.notes.cell_values import (
    BadValueError,
    TypedColumn,
    Value,
    as_typed,
    column_named,
    fold,
    quoted,
    same_text,
)

MAX_ROWS = 5000
MAX_CELLS = 20_000
MAX_TITLE_CHARACTERS = 2000
MAX_CELL_CHARACTERS = 10_000
_LISTED_MISTAKES = 10


@frozen
class WantedRow:
    place: str  # Where it was given, such as "Row 3" or "Line 4".
    title: str
    cells: Mapping[str, str]
    rem_id: str | None = None


@frozen
class Wanted:
    """`decimal` is the numbers' decimal mark, if the user has named it."""

    rows: Sequence[WantedRow]
    blank_clears: bool = True
    decimal: str | None = None
    point_is_sure: bool = True  # Whether `1.234` is a little over one, failing other signs.

    def __attrs_post_init__(self) -> None:
        cells = sum(len(row.cells) for row in self.rows)
        if len(self.rows) > MAX_ROWS or cells > MAX_CELLS:
            raise refuse(
                f"One write takes {MAX_ROWS:,} rows and {MAX_CELLS:,} cells, and this has "
                f"{len(self.rows):,} and {cells:,}. Write it in parts."
            )
        for row in self.rows:
            longest = max(map(len, row.cells.values()), default=0)
            if len(row.title) > MAX_TITLE_CHARACTERS or longest > MAX_CELL_CHARACTERS:
                raise refuse(
                    f"{row.place} is too long: a title may have {MAX_TITLE_CHARACTERS:,} "
                    f"characters, and a cell {MAX_CELL_CHARACTERS:,}. Shorten it."
                )

    def columns_in(self, columns: Sequence[TypedColumn]) -> dict[str, TypedColumn]:
        """The column that each name means. Raises `CallError`."""
        names = dict.fromkeys(name for row in self.rows for name in row.cells)
        return {name: column_named(columns, name) for name in names}


@frozen
class CellPlan:
    column: TypedColumn
    value: Value
    old: str

    @property
    def differs(self) -> bool:
        return not self.column.holds(self.old, self.value)


@define
class RowPlan:
    wanted: WantedRow
    cells: list[CellPlan] = Factory(list)
    row: Row | None = None  # None until it is in the table.
    skipped: bool = False
    remarks: list[str] = Factory(list)


def title_key(title: str) -> str:
    """Backticks may have been added to keep a mark from being read."""
    return card_syntax.tidy(title.replace("`", ""))


async def plan(
    wanted: Wanted,
    columns: Mapping[str, TypedColumn],
    rows: Sequence[Row],
    made: Mapping[int, str],
) -> list[RowPlan]:
    """Raises `CallError` if any value does not fit. Cancelling leaves nothing behind.

    `made` has the ids of the rows that earlier calls have added, by their places in `wanted`.
    """
    plans = [RowPlan(row) for row in wanted.rows]
    _pair(plans, columns, rows, made)
    notations: dict[str, Iterable[str]] = {}
    async for name in paced(columns):
        texts = {row.cells.get(name, "").strip() for row in wanted.rows}
        named = wanted.decimal if columns[name].type == "number" else None
        notations[name] = [named] if named else columns[name].notations(texts)
    mistakes: dict[str, list[str]] = defaultdict(list)
    async for each in paced(plans):
        if len({columns[name].id for name in each.wanted.cells}) < len(each.wanted.cells):
            raise refuse(f"{each.wanted.place} names one column twice. Give each once.")
        for name, text in each.wanted.cells.items():
            column = columns[name]
            old = each.row.values.get(column.id, "") if each.row else ""
            if not (text.strip() or wanted.blank_clears):
                each.remarks += [f"{quoted(column.name)} is blank, and keeps its value."] * bool(
                    old
                )
                continue
            try:
                value = column.value(text, notations[name], wanted.point_is_sure)
            except BadValueError as error:
                # What a cell holds already need not fit, or an export could not be read back.
                if not _reads_as(column, text, old):
                    where = f"{each.wanted.place}, {quoted(column.name)}: {quoted(text)}"
                    mistakes[str(error)].append(where)
            else:
                each.cells.append(CellPlan(column, value, old))
    if mistakes:
        raise refuse(_listing(mistakes, wanted))
    return plans


def _reads_as(column: TypedColumn, text: str, read: str) -> bool:
    return same_text(text.strip(), column.shown(read))


def _listing(mistakes: Mapping[str, Sequence[str]], wanted: Wanted) -> str:
    lines = []
    for reason, (first, *others) in list(mistakes.items())[:_LISTED_MISTAKES]:
        more = f"; and {len(others) - 3:,} more" if others[3:] else ""
        lines.append(f"{first} {reason}" + f" Also: {'; '.join(others[:3])}{more}." * bool(others))
    if not wanted.blank_clears and any(reason.startswith("could be") for reason in mistakes):
        lines.append("For numbers, --decimal names the file's decimal mark.")
    count = sum(map(len, mistakes.values()))
    head = "A value does" if count == 1 else f"{count:,} values do"
    return "\n- ".join([f"{head} not fit the table, so no cell was written:", *lines])


def _pair(
    plans: Sequence[RowPlan],
    columns: Mapping[str, TypedColumn],
    rows: Sequence[Row],
    made: Mapping[int, str],
) -> None:
    """Give each plan its row: by id, by title, or else by the title less its formatting."""
    free = {row.rem_id: row for row in rows}
    for place, each in enumerate(plans):
        if rem_id := each.wanted.rem_id or made.get(place):
            each.row = free.pop(rem_id, None)
            if each.row is None and each.wanted.rem_id:
                raise refuse(f"{each.wanted.place}: the table has no row {quoted(rem_id)}.")
    for key in (title_key, lambda title: title_key(card_syntax.bare(title))):
        there = _grouped(free.values(), key)
        waiting: dict[str, list[RowPlan]] = defaultdict(list)
        for each in plans:
            if not (each.row or each.skipped):
                waiting[title_key(each.wanted.title)].append(each)
        for title in waiting.keys() & there.keys():
            for row in there[title]:
                del free[row.rem_id]
            _pair_namesakes(waiting[title], there[title], columns)
    similar = _grouped(rows, lambda title: fold(as_typed(title)))
    for each in plans:
        alike = [row.name for row in similar.get(fold(each.wanted.title), ())]
        if alike and not (each.row or each.skipped) and each.wanted.title not in alike:
            each.remarks.append(f"This is a new row, though the table has {quoted(alike[0])}.")


def _grouped(rows: Iterable[Row], key: Callable[[str], str]) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        groups[key(row.name)].append(row)
    return groups


def _pair_namesakes(
    plans: list[RowPlan], rows: list[Row], columns: Mapping[str, TypedColumn]
) -> None:
    """Rows that share a title are told apart by their cells, and never by a guess."""
    for each in list(plans) if len(plans) + len(rows) > 2 else ():
        for row in rows:
            cells = ((columns[name], text) for name, text in each.wanted.cells.items())
            if all(_reads_as(c, text, row.values.get(c.id, "")) for c, text in cells):
                each.row = row
                plans.remove(each)
                rows.remove(row)
                break
    if len(plans) == len(rows) == 1:
        plans[0].row = rows[0]
    elif rows:
        ids = ", ".join(row.rem_id for row in rows[:10])
        for each in plans:
            each.skipped = True
            each.remarks.append(
                f"Left out, as several rows have this title. Give remId ({ids}), or retitle one."
            )
