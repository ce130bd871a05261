"""The tags and tables that a confined window can use, although they lie outside.

Cancelling leaves nothing behind.
"""

from contextlib import suppress

from trio_bridge.calls import Failure
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.confinement import listings
from trio_bridge.remnote.confinement.area import Area
from trio_bridge.remnote.errors import NoTableError, NoteNotFoundError
from trio_bridge.remnote.models import Item, Table, Tag
from trio_bridge.remnote.notebook import Notebook


def _name_only(note: Item) -> Item:
    return Item(note.rem_id, note.title, note.title, note.rem_type)


class OutsideTags:
    """Of a tag, only the name shows. Of a table, so do its columns and options.

    That takes a filled cell inside. A row would not do, as any note can be given the table's tag.
    """

    def __init__(self, notebook: Notebook, area: Area) -> None:
        self._notebook = notebook
        self._area = area
        self._tags: set[str] = set()
        self._shown: set[str] = set()  # These stay so, even if the call empties their cells.
        self._tables: dict[str, Table] = {}
        self._selects: set[str] = set()  # The columns whose children are options.
        self._options: dict[str, Item] = {}

    def named(self, tag: Item) -> Item:
        """A note that was found by its name, which the caller therefore knew."""
        self._tags.add(tag.rem_id)
        return _name_only(tag)

    async def by_id(self, rem_id: str) -> Item | None:
        """Any note would do for a tag, so one that tags nothing must keep its title to itself."""
        try:
            note = await self._notebook.note(rem_id)
        except NoteNotFoundError:
            return None
        if rem_id not in self._tags:
            tag = Tag(tag_rem_id=rem_id, name=note.title)
            can_tell = self._notebook.abilities.has(Ability.SEARCH_BY_TAG)
            if not (can_tell and (await self._notebook.tagged(tag, None)).results):
                return None
        return self.named(note)

    async def table(self, rem_id: str) -> Table:
        """All the rows that are inside. They are kept, as a job reads them page by page."""
        if rem_id not in self._tables:
            self._tables[rem_id] = await self._read(rem_id)
        return self._tables[rem_id]

    def forget_rows(self) -> None:
        self._tables.clear()

    async def _read(self, rem_id: str) -> Table:
        is_known = rem_id in self._shown or await self._area.holds(rem_id)
        try:
            table = await listings.rows_inside(
                self._area, lambda at: self._notebook.table(rem_id, listings.AT_ONCE, at, ())
            )
        except NoTableError:
            if is_known:
                raise
        else:
            if is_known or any(any(row.values.values()) for row in table.rows):
                self._shown.add(rem_id)
                self._tags.add(rem_id)
                self._selects.update(c.property_id for c in table.columns if "select" in c.type)
                return table
        raise NoTableError(
            Failure.REFUSED,
            f"No such table lies in {self._area}, to which this window is confined, or has a "
            "filled cell there. To use one that lies elsewhere, the user must add it to --within.",
        )

    async def option(self, rem_id: str) -> Item | None:
        """An option of a table that this call has read."""
        if self._selects and rem_id not in self._options:
            with suppress(NoteNotFoundError):
                note = await self._notebook.note(rem_id)
                if note.parent_rem_id in self._selects:
                    self._options[rem_id] = _name_only(note)
        return self._options.get(rem_id)

    async def parts(self, rem_id: str, limit: int) -> tuple[Item, ...] | None:
        """The columns of a table, or the options of a column, that this call has come by."""
        if rem_id in self._selects:
            options = tuple(map(_name_only, await self._notebook.children(rem_id, limit)))
            self._options |= {option.rem_id: option for option in options}
            return options
        if rem_id not in self._tags or not self._notebook.abilities.has(Ability.TABLES):
            return None
        columns = (await self.table(rem_id)).columns
        return tuple(Item(each.property_id, each.name, each.name, "text") for each in columns)
