"""Checks a value against its column, spells it for a write, and shows a cell that is read."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from functools import cached_property

from attrs import frozen

from trio_bridge.calls import refuse
from trio_bridge.outlines import card_syntax, spans, spelling
from trio_bridge.remnote.changes import Cell
from trio_bridge.remnote.models import Column, Item
from trio_bridge.remnote.notes import cell_notation
from trio_bridge.remnote.notes.cell_notation import POINT, Readings
from trio_bridge.results import clip

SELECTS = ("single_select", "multi_select")
_COMPUTED = ("created_at", "last_updated")
_NOTATIONS: dict[str, tuple[Callable[[str], Readings], str]] = {
    "number": (cell_notation.number, "a number, such as 1991 or -2.5"),
    "date": (cell_notation.date, "a date, such as 2026-01-31"),
    "checkbox": (cell_notation.tick, "Yes or No"),
}
_ADDRESS = re.compile(r"\S+[.:]\S+")
_OPTION = re.compile(r"\[\[(.+?)\]\](?=[\s,]*(?:\[\[|$))")
_BETWEEN_OPTIONS = re.compile(r"([,;\n]|(?<=\]\])\s*(?=\[\[))")
# Without `Feature.ALL_MARKS`, a mark that is to stay text is stored as code.
_MARK_AS_CODE = re.compile(r"`([!-/:-@\[-_{-~]+|>>1\.|>>A\))`")
_LIST_BYTES = 1500


class BadValueError(ValueError):
    """The message follows the value in a sentence."""


@frozen
class Value:
    """A value that fits its column. `read` is what a read will show of it."""

    cell: Cell
    read: str


EMPTY = Value(Cell("clear"), "")


def fold(name: str) -> str:
    return card_syntax.tidy(unicodedata.normalize("NFKC", name)).casefold()


def quoted(text: str) -> str:
    return repr(clip(text, 80))


def listed(names: Iterable[str]) -> str:
    return clip(", ".join(map(quoted, names)), _LIST_BYTES) or "none"


def as_typed(read: str) -> str:
    """Text as it was given, before any mark in it had to be stored as code."""
    return _MARK_AS_CODE.sub(r"\1", read) if "`" in read else read


def same_text(typed: str, read: str) -> bool:
    """Whether writing this would leave the text as it is, but for how its accents are encoded."""
    if unicodedata.normalize("NFC", typed) == unicodedata.normalize("NFC", read.strip()):
        return True
    is_marked = spans.read(typed) != [spans.Span(typed)]
    return is_marked and "`" in read and without_ticks(typed) == without_ticks(read)


def without_ticks(text: str) -> str:
    return "".join(card_syntax.tidy(text).replace("`", "").split())


def meant(given: str, names: Sequence[str]) -> list[int]:
    """The places of the names that fit. Case counts only where it tells two apart."""
    exact = [place for place, name in enumerate(names) if name == given]
    return exact or [place for place, name in enumerate(names) if fold(name) == fold(given)]


@frozen(slots=False)
class TypedColumn:
    """A column with its options, which are its children."""

    column: Column
    options: tuple[Item, ...] = ()

    @property
    def id(self) -> str:
        return self.column.property_id

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def type(self) -> str:
        return self.column.type

    def notations(self, texts: Iterable[str]) -> set[str]:
        """Those that fit all of a column's values. One `31/01/2026` says how to read the rest."""
        if self.type not in _NOTATIONS:
            return set()
        fitting = [set(found) for text in texts if (found := _NOTATIONS[self.type][0](text))]
        return set.intersection(*fitting) if fitting else set()

    def value(self, text: str, notations: Iterable[str] = (), point_is_sure: bool = True) -> Value:
        """Raises `BadValueError`. Unless `point_is_sure`, `1.234` may be over a thousand."""
        if not (text := text.strip()):
            return EMPTY
        if self.type in SELECTS:
            return self._selection(text)
        if self.type in _COMPUTED:
            raise BadValueError("cannot be written: RemNote fills this column. Leave it out.")
        if self.type in _NOTATIONS:
            text = self._spelled(text, set(notations), point_is_sure)
        elif self.type in ("url", "image") and not _ADDRESS.fullmatch(text):
            raise BadValueError("is not an address, such as https://example.org.")
        # No card is made of a cell, so only marks within a line need an escape.
        is_plain = spans.read(text) == [spans.Span(text)] and "[[id:" not in text
        spelled = text if is_plain else spelling.finished(spelling.literal(text))
        return Value(Cell("text", spelled), text)

    def holds(self, read: str, value: Value) -> bool:
        """Whether a cell that reads so has this value already."""
        if self.type in SELECTS and value.read:
            return set(_OPTION.findall(read)) == set(_OPTION.findall(value.read))
        if self.type == "number" and cell_notation.number(read).get(POINT) == read:
            return bool(value.read) and _same_number(read, value.read)
        return same_text(value.read, self.shown(read) if self.type in _NOTATIONS else read)

    def shown(self, read: str) -> str:
        """A cell as `value` takes it: options without brackets, and dates as 2026-01-31."""
        if self.type in SELECTS:
            return ", ".join(self.chosen(read))
        if self.type in ("date", "checkbox"):
            readings = set(_NOTATIONS[self.type][0](read).values())
            return readings.pop() if len(readings) == 1 else read
        return read

    def chosen(self, read: str) -> list[str]:
        """The options in a cell. Old plugins show them without brackets."""
        if not _OPTION.sub("", read).strip(", "):
            return _OPTION.findall(read)
        try:
            return [option.title for option in self._options_in(read)]
        except BadValueError:
            return [read]

    def _spelled(self, text: str, notations: set[str], point_is_sure: bool) -> str:
        read, wanted = _NOTATIONS[self.type]
        readings = read(text)
        readings = {n: value for n, value in readings.items() if n in notations} or readings
        if point_is_sure and readings.get(POINT) == text:
            return text
        match list(dict.fromkeys(readings.values())):
            case []:
                raise BadValueError(f"is not {wanted}.")
            case [only]:
                return only
            case several:
                raise BadValueError(
                    f"could be {' or '.join(several)}. Write the one that is meant."
                )

    def _selection(self, text: str) -> Value:
        options = self._options_in(text)
        read = ", ".join(f"[[{option.title}]]" for option in options)
        if len(options) == 1:
            return Value(Cell("rem_reference", rem_id=options[0].rem_id), read)
        if self.type == "single_select":
            raise BadValueError(f"is not one option. {self.choices}")
        return Value(Cell("text", ", ".join(f"[[id:{o.rem_id}]]" for o in options)), read)

    def _options_in(self, text: str) -> list[Item]:
        """An option's own name may hold a comma, so the longest that fits is taken first."""
        parts = _BETWEEN_OPTIONS.split(text)  # Every second one is a separator.
        found: dict[str, Item] = {}
        while parts:
            ends = range(min(len(parts), self._most_parts), 0, -2)
            end = next((end for end in ends if self._option("".join(parts[:end]))), 1)
            if option := self._option("".join(parts[:end])):
                found[option.rem_id] = option
            elif parts[0].strip() or not found:
                raise BadValueError(f"is not among the column's options. {self.choices}")
            del parts[: end + 1]
        return list(found.values())

    def _option(self, text: str) -> Item | None:
        text = text.strip()
        for name in (text, text.removeprefix("[[").removesuffix("]]").removeprefix("id:")):
            if option := self._by_name.get(name) or self._by_name.get(fold(name)):
                return option
        return None

    @cached_property
    def _by_name(self) -> dict[str, Item]:
        """Later pairs win: an exact name over a folded one, and then the first option."""
        keys: tuple[Callable[[Item], str], ...] = (
            lambda option: fold(option.title),
            lambda option: option.title.strip(),
            lambda option: option.rem_id,
        )
        return {key(o): o for key in keys for o in reversed(self.options) if o.title.strip()}

    @cached_property
    def _most_parts(self) -> int:
        return max((len(_BETWEEN_OPTIONS.split(o.title)) for o in self.options), default=1)

    @property
    def choices(self) -> str:
        names = listed(option.title for option in self.options)
        return f"Its options are: {names}. A new one must be added in RemNote."


def _same_number(one: str, other: str) -> bool:
    """A spreadsheet drops the zero of 2.50."""
    return one == other or Decimal(one) == Decimal(other)


def column_named(columns: Sequence[TypedColumn], given: str) -> TypedColumn:
    """By its id, or by its name in any case. Raises `CallError`."""
    found = [column for column in columns if column.id == given]
    found = found or [columns[place] for place in meant(given, [c.name for c in columns])]
    if len(found) > 1:
        ids = ", ".join(column.id for column in found)
        raise refuse(f"Several columns are named {quoted(given)}. Give an id: {ids}.")
    if not found:
        described = ", ".join(f"{quoted(column.name)} ({column.type})" for column in columns)
        raise refuse(
            f"The table has no column {quoted(given)}. Its columns are: "
            f"{clip(described, _LIST_BYTES)}. A new one must be added in RemNote."
        )
    return found[0]
