"""A request's members, read the ways that the plugin reads them, with its wording for bad ones."""

from collections.abc import Sequence

import attrs

from .javascript import UNDEFINED, Json, Thrown, is_integer, nullish, to_number, to_string

MAX_ANCESTOR_DEPTH = 20
DEFAULT_LIMIT = 50


@attrs.frozen
class Payload:
    members: Json

    def __getitem__(self, name: str) -> object:
        return self.members.get(name, UNDEFINED)

    def __contains__(self, name: str) -> bool:
        return name in self.members

    def get(self, name: str, default: object) -> object:
        """`payload[name] ?? default`."""
        value = self[name]
        return default if nullish(value) else value

    def number(self, name: str, default: float) -> float:
        return to_number(self.get(name, default))

    def string(self, name: str) -> str:
        value = self[name]
        if not isinstance(value, str):
            raise Thrown(f"{name} must be a string")
        return value

    def optional_string(self, name: str) -> str | None:
        return self.string(name) if name in self else None

    def boolean(self, name: str) -> bool:
        value = self[name]
        if not isinstance(value, bool):
            raise Thrown(f"{name} must be a boolean")
        return value

    def strings(self, name: str) -> list[str]:
        value = self.members.get(name, [])
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise Thrown(f"{name} must be an array of strings")
        return value

    def choice(self, name: str, choices: Sequence[str], default: str, action: str = "") -> str:
        value = self.get(name, default)
        if not isinstance(value, str) or value not in choices:
            what = f"{name} for {action}" if action else name
            expected = ", ".join(choices)
            raise Thrown(f"Invalid {what}: {to_string(value)}. Expected one of: {expected}")
        return value

    def page_size(self) -> int:
        value = self.get("limit", DEFAULT_LIMIT)
        if not is_integer(value) or to_number(value) < 1:
            raise Thrown("Search limit must be a positive integer")
        return int(to_number(value))

    def ancestor_depth(self) -> int:
        value = self.get("ancestorDepth", 0)
        if not is_integer(value) or not 0 <= to_number(value) <= MAX_ANCESTOR_DEPTH:
            raise Thrown(f"ancestorDepth must be an integer between 0 and {MAX_ANCESTOR_DEPTH}")
        return int(to_number(value))
