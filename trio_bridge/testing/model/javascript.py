"""What JavaScript makes of a JSON value. Much of a payload reaches the plugin's code unchecked."""

import enum
import math
import re
from collections.abc import Sequence
from typing import Any, Final, TypeVar

T = TypeVar("T")
Json = dict[str, Any]

_WHITESPACE = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_DECIMAL = re.compile(r"[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?|Infinity)", re.ASCII)


class Thrown(Exception):
    """An error thrown inside the plugin. Its message is all that the reply carries."""


class _Undefined(enum.Enum):
    UNDEFINED = enum.auto()


UNDEFINED: Final = _Undefined.UNDEFINED


def nullish(value: object) -> bool:
    return value is None or value is UNDEFINED


def truthy(value: object) -> bool:
    if isinstance(value, list | dict):
        return True
    return value is not UNDEFINED and bool(value)


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def is_integer(value: object) -> bool:
    return is_number(value) and to_number(value).is_integer()


def to_string(value: object) -> str:
    if isinstance(value, str):
        return value
    if value is UNDEFINED:
        return "undefined"
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, list):
        return ",".join(["" if item is None else to_string(item) for item in value])
    if is_number(value):
        number = to_number(value)
        if number.is_integer() and abs(number) < 1e21:
            return str(int(number))
        return repr(number).replace("inf", "Infinity").replace("nan", "NaN")
    return "[object Object]"


def to_number(value: object) -> float:
    if value is None:
        return 0.0
    if isinstance(value, int | float):
        try:
            return float(value)
        except OverflowError:
            return math.inf if value > 0 else -math.inf
    text = trim(to_string(value)) or "0"
    return float(text) if _DECIMAL.fullmatch(text) else math.nan


def trim(text: str) -> str:
    return text.strip(_WHITESPACE)


def trim_start(text: str) -> str:
    return text.lstrip(_WHITESPACE)


def utf16(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")


def length(text: str) -> int:
    """`text.length`, in which an emoji counts twice."""
    return len(text) if text.isascii() else len(utf16(text)) // 2


def substring(text: str, end: int) -> str:
    """`text.substring(0, end)`, which can cut an emoji in half."""
    return utf16(text)[: end * 2].decode("utf-16-le", "surrogatepass")


def sliced(items: Sequence[T], start: float, end: float) -> Sequence[T]:
    """`items.slice(start, end)`."""

    def index(number: float) -> int:
        return 0 if math.isnan(number) else int(max(-len(items), min(number, len(items))))

    return items[index(start) : index(end)]


def cannot_read(value: object, member: str) -> Thrown:
    return Thrown(f"Cannot read properties of {to_string(value)} (reading '{member}')")


def string_for(method: str, value: object, name: str) -> str:
    """The string on which the plugin calls `method` without a check."""
    if isinstance(value, str):
        return value
    if nullish(value):
        raise cannot_read(value, method)
    raise Thrown(f"{name}.{method} is not a function")


def iterated(value: object, name: str) -> list[Any]:
    """`[...(value || [])]`, which takes a string apart."""
    if not truthy(value):
        return []
    if isinstance(value, list | str):
        return list(value)
    raise Thrown(f"{name} is not iterable")


def present(**members: object) -> Json:
    """An object as it goes on the wire, where absent values are left out."""
    return {name: value for name, value in members.items() if value is not None}
