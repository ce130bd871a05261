"""Reads a fault from its spec: `NAME[:VALUE,...,OPTION=VALUE,...]`, as `str(fault)` writes it."""

import json
import re
from collections.abc import Iterator
from typing import Any, get_args

from attrs import NOTHING, Attribute, fields

from trio_bridge.testing.aim import Fault, dashed, suggest
from trio_bridge.testing.faults import FAULTS

MAX_SPEC_CHARACTERS = 10_000
BY_NAME = {dashed(kind.__name__): kind for kind in FAULTS}

# An optional `option=`, then a JSON string or bare text, then a comma or the end.
_PART = re.compile(r'\s*+(?:([\w-]++)\s*+=\s*+)?+("(?:[^"\\]|\\.)*+"|[^,"]*+)\s*+(,|\Z)')
_DURATIONS = ("seconds", "jitter", "gap", "delay", "heal_after")


def parse_fault(spec: str) -> Fault:
    """Raises ValueError, naming the mistake."""
    if len(spec) > MAX_SPEC_CHARACTERS:
        raise ValueError(f"A fault's spec is {MAX_SPEC_CHARACTERS:,} characters at most.")
    name, _, options = (part.strip() for part in spec.partition(":"))
    kind = BY_NAME.get(dashed(name))
    if kind is None:
        head = re.split(r"[\s,=(@]", name)[0]
        if dashed(head) in BY_NAME:
            raise ValueError(f"Put a colon after the fault's name: {usage(BY_NAME[dashed(head)])}")
        raise ValueError(f"Unknown fault {name!r}. {suggest(dashed(name), BY_NAME)}")
    try:
        return kind(**_read_options(kind, options))
    except ValueError as error:
        raise ValueError(f"{dashed(name)}: {error}") from None


def usage(kind: type[Fault]) -> str:
    """The spec with each of the fault's own options: in capitals, or else at its default."""
    options = ",".join(
        f"{dashed(option.name)}={_example(option)}" for option in fields(kind) if not option.kw_only
    )
    return f"{dashed(kind.__name__)}:{options}".rstrip(":")


def _example(option: "Attribute[Any]") -> str:
    if option.default is NOTHING or option.default is None:
        return option.name.upper()
    return json.dumps(option.default)


def _read_options(kind: type[Fault], text: str) -> dict[str, Any]:
    options = {dashed(option.name): option for option in fields(kind)}
    unnamed = [name for name, option in options.items() if not option.kw_only]
    values: dict[str, Any] = {}
    for name, value in _split(text):
        if name is None and not unnamed:
            raise ValueError(f"{value!r} needs an option's name. {suggest('', options)}")
        name = unnamed.pop(0) if name is None else dashed(name)
        if name not in options:
            raise ValueError(f"Unknown option {name!r}. {suggest(name, options)}")
        if options[name].name in values:
            raise ValueError(f"{name} is given twice.")
        values[options[name].name] = _read_value(options[name], value)
    for name, option in options.items():
        if option.default is NOTHING and option.name not in values:
            raise ValueError(f"{name} is missing. Write {usage(kind)}")
    return values


def _split(text: str) -> Iterator[tuple[str | None, str]]:
    position = 0
    while position < len(text):
        part = _PART.match(text, position)
        if part is None:
            raise ValueError(f"A double quote is unclosed or misplaced in {text[position:]!r}.")
        if not part[2]:
            raise ValueError(f"{part[1]} has no value." if part[1] else "There is a stray comma.")
        yield part[1], part[2].strip()
        position = part.end()


def _read_value(option: "Attribute[Any]", text: str) -> object:
    """Text that does not fit is passed on as it is, for the fault's own check to describe."""
    kind = (get_args(option.type) or (option.type,))[0]
    if kind is bool:
        if text.lower() not in ("true", "false"):
            raise ValueError(f"{dashed(option.name)} must be true or false, not {text!r}.")
        return text.lower() == "true"
    if kind is str:
        try:
            return json.loads(text, strict=False) if text.startswith('"') else text
        except ValueError:
            raise ValueError(f"{text} is not a valid JSON string.") from None
    digits, divisor = text, 1
    if option.name in _DURATIONS:
        digits, divisor = (text[:-2], 1000) if text.endswith("ms") else (text.removesuffix("s"), 1)
    for read in (int, float):
        try:
            return read(digits) if divisor == 1 else float(digits) / divisor
        except ValueError:
            continue
    return text
