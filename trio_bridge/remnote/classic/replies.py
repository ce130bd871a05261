"""Reads the plugin's results, from any dialect into the newest dialect's shape."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar

import attrs
import cattrs

from trio_bridge.calls import CallError, Failure
from trio_bridge.remnote.models import Item, Tag, Written
from trio_bridge.results import from_wire_names

T = TypeVar("T")


def convert(raw: object, cls: type[T]) -> T:
    try:
        return _converter.structure(_old_tree(raw) if cls is Item else raw, cls)
    except (KeyError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise CallError(
            Failure.UNKNOWN,
            f"The plugin's answer is not in any form that the bridge knows ({error!r:.100}). "
            "Check that it is the official plugin.",
        ) from error


def convert_done(raw: object, cls: type[T]) -> T:
    """As much of a write's result as can be read: the write is done whatever the answer holds."""
    with contextlib.suppress(CallError):
        return convert(raw, cls)
    return cls()


def written(raw: object) -> Written:
    """The notes that a write's result names. Like `convert_done`, it never fails."""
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
