"""Turns results into the JSON that clients see, and keeps them within the clients' limits."""

import bisect
import json
from collections.abc import Callable
from typing import Any

import attrs
import cattrs
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn, override

from trio_bridge.calls import MAX_RESULT_BYTES

# What a tool may fill before its warnings and other late additions are counted.
RESULT_BUDGET = MAX_RESULT_BYTES - 3000


def wire_name(field: "attrs.Attribute[Any]") -> str:
    """A field's name in JSON: camelCase, unless its metadata gives a `name`."""
    first, *rest = field.name.split("_")
    return str(field.metadata.get("name", first + "".join(word.capitalize() for word in rest)))


def _member(field: "attrs.Attribute[Any]", omit_if_default: bool | None = None) -> Any:
    """A field whose metadata says `private` is no part of the JSON."""
    omit = field.metadata.get("private")
    return override(rename=wire_name(field), omit_if_default=omit_if_default, omit=omit)


def from_wire_names(cls: type[Any], converter: cattrs.Converter) -> Callable[[Any, Any], Any]:
    """A structure hook that builds an attrs class from JSON with those names."""
    names: dict[str, Any] = {field.name: _member(field) for field in attrs.fields(cls)}
    return make_dict_structure_fn(cls, converter, **names)


_converter = cattrs.Converter()
_converter.register_unstructure_hook(tuple, lambda values: [plain(value) for value in values])


@_converter.register_unstructure_hook_factory(attrs.has)
def _unstructure_attrs(cls: type[Any]) -> Callable[[Any], dict[str, Any]]:
    members: dict[str, Any] = {
        field.name: _member(field, omit_if_default=field.default in (None, ()))
        for field in attrs.fields(cls)
    }
    return make_dict_unstructure_fn(cls, _converter, **members)


def plain(value: object) -> Any:
    """Dicts and lists in place of attrs classes, less the members left at `None` or `()`."""
    return _converter.unstructure(value)


def to_text(plain_value: object) -> str:
    return json.dumps(plain_value, ensure_ascii=False, separators=(",", ":"))


def size_of(value: object) -> int:
    """The bytes that a result takes as text."""
    text = value if isinstance(value, str) else to_text(plain(value))
    return len(text.encode(errors="surrogatepass"))


def most_that_fit(count: int, build: Callable[[int], object]) -> int:
    """The largest n up to `count` for which `build(n)` is within the budget, or else 0."""
    if size_of(build(count)) <= RESULT_BUDGET:
        return count
    # Each part takes at least a byte, which bounds the work for a huge reply.
    sizes = range(1, min(count, RESULT_BUDGET))
    return bisect.bisect(sizes, RESULT_BUDGET, key=lambda n: size_of(build(n)))


def clip(text: str, max_bytes: int) -> str:
    """The text, or as much of it as fits followed by an ellipsis."""
    encoded = text[: max_bytes + 1].encode(errors="replace")
    return text if len(encoded) <= max_bytes else encoded[:max_bytes].decode(errors="ignore") + "…"
