"""Turns what a client sent into a tool's arguments, or says exactly what is wrong with it.

Values are checked against the very schema that the client was shown, so the two cannot disagree.
Only then does cattrs build the classes: left alone, it would read "false" as True.
"""

import functools
import json
import math
from collections.abc import Callable, Mapping
from typing import Any

import attrs
import cattrs

from trio_bridge.calls import CallError, refuse
from trio_bridge.json_size import has_too_many_parts
from trio_bridge.results import from_wire_names
from trio_bridge.server.quoting import QUOTED_CHARACTERS, abridge, did_you_mean
from trio_bridge.server.schema import BOUND_KEYWORDS, Schema, object_schema
from trio_bridge.server.tool import Arguments, Tool

MAX_TEXT_BYTES = 1_000_000
# Each line and each item costs work of its own, during which every other call has to wait.
MAX_TEXT_LINES = 50_000
MAX_LIST_ITEMS = 20_000

_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list, tuple),
    "object": (dict,),
}
_FORMS = {
    "string": "a string",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
}


def parse_arguments(tool: Tool[Arguments], given: Mapping[str, Any]) -> Arguments:
    """Raises `CallError`, naming the first argument that is wrong and its right form."""
    for name, reason in tool.unsupported.items():
        if from_json_text(given.get(name)) not in (None, False, []):
            raise refuse(f"`{name}` is not supported. {reason}")
    known = {name: value for name, value in given.items() if name not in tool.unsupported}
    cls: type = tool.arguments
    arguments: Arguments = _builder(cls)(_Checker().check(known, object_schema(cls), ""), cls)
    return arguments


def check_value(label: str, value: Any, schema: Schema) -> None:
    """Hold one value from elsewhere, such as a command line, to what an argument must be."""
    _Checker().check(value, schema, label)


@attrs.define
class _Checker:
    """Walks one call's arguments, and counts their size as it goes."""

    text_bytes: int = 0
    list_items: int = 0

    def check(self, value: Any, schema: Schema, path: str) -> Any:
        kind = schema["type"]
        if kind != "string":
            value = from_json_text(value)
        if kind == "integer" and isinstance(value, float) and value.is_integer():
            value = int(value)
        if not _fits(value, schema):
            choices = map(str, schema.get("enum", ()))
            hint = did_you_mean(value, choices) if isinstance(value, str) else ""
            raise refuse(f"`{path}` must be {_form(schema)}, not {_show(value)}.{hint}")
        if kind == "object" and "properties" not in schema:
            return self._check_texts(value, path)
        if kind == "object":
            return self._check_members(value, schema, f"{path}." if path else "")
        if kind == "array":
            self.list_items += len(value)
            if self.list_items > MAX_LIST_ITEMS:
                raise _too_much(path, f"{MAX_LIST_ITEMS:,} list items")
            return [self.check(v, schema["items"], f"{path}[{n}]") for n, v in enumerate(value)]
        if kind == "string":
            self._count(value, path)
        return value

    def _check_texts(self, given: dict[str, Any], path: str) -> dict[str, str]:
        """Text under any names. Models write a number, a truth value or a list as JSON does."""
        self.list_items += len(given)
        if self.list_items > MAX_LIST_ITEMS:
            raise _too_much(path, f"{MAX_LIST_ITEMS:,} list items")
        texts = {}
        for name, value in given.items():
            self._count(name, path)
            member = f"{path}.{abridge(name)}"
            parts = value if isinstance(value, list) else [] if value is None else [value]
            if any(isinstance(part, dict | list) for part in parts):
                raise refuse(f"`{member}` must be a string, not {_show(value)}.")
            texts[name] = ", ".join(p if isinstance(p, str) else json.dumps(p) for p in parts)
            self._count(texts[name], member)
        return texts

    def _check_members(self, given: dict[str, Any], schema: Schema, prefix: str) -> dict[str, Any]:
        properties = schema["properties"]
        checked = {}
        for name, value in given.items():
            if value is None:  # Some clients send null for whatever they leave out.
                continue
            if name not in properties:
                hint, offered = did_you_mean(name, properties), ", ".join(properties) or "none"
                raise refuse(
                    f"There is no argument `{prefix}{abridge(name)}`.{hint} "
                    f"The arguments are: {offered}."
                )
            if value != "null" or properties[name]["type"] == "string":
                checked[name] = self.check(value, properties[name], prefix + name)
        for name in schema.get("required", ()):
            if name not in checked:
                raise refuse(f"`{prefix}{name}` is required: give {_form(properties[name])}.")
        return checked

    def _count(self, text: str, path: str) -> None:
        try:
            self.text_bytes += len(text.encode())
        except UnicodeEncodeError as error:
            raise refuse(
                f"`{path}` is not valid Unicode: character {error.start + 1} is a lone surrogate "
                "(half of an emoji, or a byte that is not UTF-8). Send whole characters, in UTF-8."
            ) from None
        if self.text_bytes > MAX_TEXT_BYTES:
            raise _too_much(path, f"1 MB ({MAX_TEXT_BYTES:,} bytes) of text")
        if text.count("\n") > MAX_TEXT_LINES:
            raise _too_much(path, f"{MAX_TEXT_LINES:,} lines in one text")


def _too_much(path: str, limit: str) -> CallError:
    return refuse(
        f"`{path}` takes this call past the limit of {limit}. Split the work into several calls."
    )


def from_json_text(value: Any) -> Any:
    """Some clients send lists, objects, numbers and booleans as JSON inside a string."""
    if isinstance(value, str) and not has_too_many_parts(value.encode(errors="replace")):
        try:
            decoded = json.loads(value)
        except (ValueError, RecursionError):
            return value
        return value if isinstance(decoded, str) else decoded
    return value


def _bounds(schema: Schema) -> tuple[Any, Any]:
    low, high = BOUND_KEYWORDS.get(schema["type"], ("", ""))
    return schema.get(low), schema.get(high)


def _fits(value: Any, schema: Schema) -> bool:
    if type(value) not in _TYPES[schema["type"]]:  # To `isinstance`, True is an int.
        return False
    if isinstance(value, float) and not math.isfinite(value):
        return False
    if "enum" in schema:
        return value in schema["enum"]
    low, high = _bounds(schema)
    size = value if isinstance(value, int | float) else len(value)
    return (low is None or size >= low) and (high is None or size <= high)


def _form(schema: Schema) -> str:
    """The schema in words, such as "a whole number (1 to 150)"."""
    if "enum" in schema:
        return "one of " + ", ".join(map(json.dumps, schema["enum"]))
    match schema["type"]:
        case "object" if "properties" not in schema:
            return 'an object such as {"name": "text"}'
        case "object":
            return "an object with the members " + ", ".join(schema["properties"])
        case "array":
            return f"a JSON list{_range(schema, 'item')}, each item {_form(schema['items'])}"
        case kind:
            return _FORMS[kind] + _range(schema, "character" if kind == "string" else "")


def _range(schema: Schema, unit: str) -> str:
    match _bounds(schema):
        case None, None:
            return ""
        case last, None:
            words = f"at least {last}"
        case None, last:
            words = f"at most {last}"
        case first, last:
            words = f"{first} to {last}"
    return f" ({words} {unit}{'' if last == 1 else 's'})" if unit else f" ({words})"


def _show(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"a list of {len(value)}"
    if isinstance(value, dict):
        return "an object"
    if isinstance(value, str) and len(value) > QUOTED_CHARACTERS:
        return f"a string of {len(value)} characters"
    return abridge(json.dumps(value, ensure_ascii=False))


@functools.cache
def _builder(cls: type) -> Callable[[Any, type], Any]:
    # Without detailed validation, a `CallError` from the class's own checks passes unwrapped.
    converter = cattrs.Converter(detailed_validation=False)
    converter.register_structure_hook_factory(attrs.has, from_wire_names)
    return converter.get_structure_hook(cls)
