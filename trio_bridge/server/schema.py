"""Turns a tool's declaration into what `tools/list` says of it.

The schemas are plain on purpose. Some clients reject unions, `$ref` and untyped properties, and a
model pays for every character of them in every conversation.
"""

import functools
import types
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import attrs

from trio_bridge.results import wire_name
from trio_bridge.server.tool import About, Tool

Schema = dict[str, Any]

_SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean"}

_ASSUMED = {
    "readOnlyHint": False,
    "destructiveHint": True,
    "idempotentHint": False,
    "openWorldHint": True,
}

BOUND_KEYWORDS = {
    "string": ("minLength", "maxLength"),
    "integer": ("minimum", "maximum"),
    "number": ("minimum", "maximum"),
    "array": ("minItems", "maxItems"),
}


def describe(tool: Tool[Any]) -> dict[str, Any]:
    """The tool's entry in `tools/list`."""
    arguments: type = tool.arguments
    # Other arguments are always refused, except an unsupported one that asks for nothing.
    closed = {} if tool.unsupported else {"additionalProperties": False}
    return {
        "name": tool.name,
        "title": tool.title,
        "description": tool.description,
        "inputSchema": object_schema(arguments) | closed,
        "annotations": {
            "readOnlyHint": not tool.writes,
            "destructiveHint": tool.effect == "overwrites",
            "idempotentHint": tool.idempotent or not tool.writes,
            "openWorldHint": tool.open_world,
        },
    }


def in_brief(entry: dict[str, Any]) -> dict[str, Any]:
    """An entry of `tools/list`, less what a model can do without.

    That is its title, the hints that MCP assumes, the hint that a repeat is harmless, and the
    bounds, which a refusal states.
    """
    hints = entry["annotations"]
    moot = ("idempotentHint", "destructiveHint") if hints["readOnlyHint"] else ("idempotentHint",)
    return {
        "name": entry["name"],
        "description": entry["description"],
        "inputSchema": _unbounded(entry["inputSchema"]),
        "annotations": {
            name: hint
            for name, hint in hints.items()
            if name not in moot and hint != _ASSUMED[name]
        },
    }


def _unbounded(schema: Schema) -> Schema:
    bounds = BOUND_KEYWORDS.get(schema["type"], ())
    # A default of `False` or 0 goes without saying, as does the refusal of other arguments.
    brief = {key: it for key, it in schema.items() if key not in bounds and it not in (False, 0)}
    if "items" in schema:
        brief["items"] = _unbounded(schema["items"])
    if "properties" in schema:
        brief["properties"] = {name: _unbounded(s) for name, s in schema["properties"].items()}
    return brief


@functools.cache
def object_schema(cls: type) -> Schema:
    """The schema of an attrs class. It is shared, so callers must not change it."""
    hints = get_type_hints(cls, include_extras=True)
    members = attrs.fields(cls)
    properties = {wire_name(m): _schema(hints[m.name]) | _default(m.default) for m in members}
    required = [wire_name(m) for m in members if m.default is attrs.NOTHING]
    schema: Schema = {"type": "object", "properties": properties}
    if required:
        schema["required"] = required
    return schema


def _default(value: object) -> Schema:
    # Absence, an empty list and empty text go without saying.
    return {"default": value} if type(value) in _SCALARS and value != "" else {}


def _schema(hint: Any) -> Schema:
    origin, parts = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _annotate(_schema(parts[0]), parts[1])
    if origin in (Union, types.UnionType) and parts[1:] == (types.NoneType,):
        return _schema(parts[0])  # To be None is to be left out.
    if origin is Literal:
        return {"type": _SCALARS[type(parts[0])], "enum": list(parts)}
    if origin is list or (origin is tuple and parts[1:] == (...,)):
        return {"type": "array", "items": _schema(parts[0])}
    if hint == dict[str, str]:
        return {"type": "object", "additionalProperties": _schema(str)}
    if attrs.has(hint):
        return object_schema(hint)
    if hint in _SCALARS:
        return {"type": _SCALARS[hint]}
    raise TypeError(f"{hint} has no plain schema, so a tool cannot take it as an argument")


def _annotate(schema: Schema, about: About) -> Schema:
    keywords = BOUND_KEYWORDS.get(schema["type"], ())
    bounds = zip(keywords, (about.minimum, about.maximum), strict=False)
    described = {"description": about.description} if about.description else {}
    limits = [*bounds, ("format", about.format)]
    return schema | described | {keyword: limit for keyword, limit in limits if limit is not None}
