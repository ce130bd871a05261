"""The plugin's results, read from any dialect into the newest dialect's shape."""

from collections.abc import Callable
from typing import Any, TypeVar

import attrs
import cattrs
from attrs import frozen

from trio_bridge.calls import CallError, Failure
from trio_bridge.results import from_wire_names

T = TypeVar("T")


@frozen(kw_only=True)
class Tag:
    """Plugins before 0.15 know a tag by its name alone."""

    tag_rem_id: str | None = None
    name: str


@frozen
class Reference:
    text: str
    target_rem_id: str
    kind: str = "rem"


@frozen
class Ancestor:
    rem_id: str
    title: str
    rem_type: str = "unknown"


@frozen
class ContentProperties:
    children_rendered: int = 0
    children_total: int = 0
    content_truncated: bool = False


@frozen
class Item:
    """One note. Its children are in `content_structured` at the top, and `children` below."""

    rem_id: str
    title: str
    headline: str
    rem_type: str
    parent_rem_id: str | None = None
    parent_title: str | None = None
    aliases: tuple[str, ...] = ()
    tags: tuple[Tag, ...] = ()
    card_direction: str | None = None
    inline_refs: tuple[Reference, ...] = ()
    ancestors: tuple[Ancestor, ...] = ()
    ancestors_truncated: bool | None = None
    content: str | None = None
    content_properties: ContentProperties | None = None
    content_structured: "tuple[Item, ...]" = ()
    children: "tuple[Item, ...]" = ()
    matched_rems: "tuple[Item, ...]" = ()
    context_rem_id: str | None = None
    context_title: str | None = None
    context_reason: str | None = None

    @property
    def back(self) -> str:
        """A card's back, which the headline gives after the title and a mark such as ` >> `."""
        return self.headline[len(self.title) + 4 :]


attrs.resolve_types(Item)


@frozen
class Page:
    results: tuple[Item, ...]
    has_more: bool = False
    next_cursor: str | None = None
    truncated: bool = False
    truncation_reason: str | None = None


@frozen
class Children:
    children: tuple[Item, ...]
    has_more: bool
    total_children: int
    next_cursor: str | None = None


@frozen
class Column:
    property_id: str
    name: str
    type: str


@frozen
class Row:
    rem_id: str
    name: str
    values: dict[str, str]


@frozen
class Table:
    table_id: str
    table_name: str
    columns: tuple[Column, ...]
    rows: tuple[Row, ...]
    total_rows: int
    rows_returned: int


@frozen
class Written:
    """Parallel lists of the notes that a write made or changed."""

    rem_ids: tuple[str, ...]
    titles: tuple[str, ...]

    def __add__(self, other: "Written") -> "Written":
        return Written(self.rem_ids + other.rem_ids, self.titles + other.titles)


def convert(raw: object, cls: type[T]) -> T:
    try:
        return _converter.structure(_old_tree(raw) if cls is Item else raw, cls)
    except (KeyError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise CallError(
            Failure.UNKNOWN,
            f"The plugin's answer is not in any form that the bridge knows ({error!r:.100}). "
            "Check that it is the official plugin.",
        ) from error


def written(raw: object) -> Written:
    """A write's result. It never fails, because the write is done whatever the answer holds."""
    members = raw if isinstance(raw, dict) else {}
    ids, titles = members.get("remIds"), members.get("titles")
    if isinstance(ids, list):
        titles = [*(titles if isinstance(titles, list) else ()), *[""] * len(ids)]
        return Written(tuple(map(str, ids)), tuple(map(str, titles[: len(ids)])))
    # The older `{success, remId}` names the note that was changed, not one that was made.
    if "remId" in members and "success" not in members:
        title = members.get("title", members.get("content", ""))
        return Written((str(members["remId"]),), (str(title),))
    return Written((), ())


def _old_tree(raw: Any) -> Any:
    """Before 0.6 a read has its tree in `children`, and a `content` that only repeats the title."""
    if "headline" in raw or not isinstance(raw.get("children"), list):
        return raw
    return {**raw, "contentStructured": raw["children"], "children": (), "content": None}


def _modernise(raw: dict[str, Any]) -> dict[str, Any]:
    """Fill in a note from a plugin before 0.6, which has no headline and may have no type."""
    title = raw["title"] if "title" in raw else raw["text"]
    rem_type = raw.get("remType", "unknown")
    mark = {"concept": "::", "descriptor": ";;"}.get(rem_type, ">>")
    headline = f"{title} {mark} {raw['detail']}" if raw.get("detail") else title
    return {"title": title, "headline": headline, "remType": rem_type} | raw


_converter = cattrs.Converter(detailed_validation=False)


@_converter.register_structure_hook_factory(attrs.has)
def _structure_attrs(cls: type[Any]) -> Callable[[Any, Any], Any]:
    structure = from_wire_names(cls, _converter)

    def hook(raw: Any, _: Any) -> Any:
        if cls is Tag and isinstance(raw, str):
            return Tag(name=raw)
        if None in raw.values():  # The official plugin leaves absent members out; a fork may not.
            raw = {name: value for name, value in raw.items() if value is not None}
        if cls is Item and not ("headline" in raw and "remType" in raw):
            raw = _modernise(raw)
        return structure(raw, cls)

    return hook
