"""What all faults share: how they are aimed, checked and written down.

A fault on single calls to RemNote counts those calls for its `nth`. On the bundled plugin, the
action `write` means any call that writes, and `relay.run` any list.
"""

import difflib
import json
import math
import re
import sys
from collections.abc import Callable, Collection
from typing import Any, ClassVar

from attrs import Attribute, field, fields, frozen
from attrs.validators import optional

from trio_bridge.testing.model.remnote.reads import READS
from trio_bridge.testing.model.remnote.writes import WRITES

ACTIONS = (
    "get_status",
    "search",
    "search_by_tag",
    "read_note",
    "read_table",
    "list_children",
    "create_note",
    "update_note",
    "append_journal",
    "insert_children",
    "replace_children",
    "update_tags",
    "move_note",
    "set_document_status",
    "set_property",
)
#: On the bundled plugin: any list of calls, one that writes, or one that has this RemNote method.
BUNDLED_AIMS = ("relay.run", "write", *READS, *WRITES)

Validator = Callable[[Any, "Attribute[Any]", Any], None]


def aims_at(methods: Collection[str]) -> list[str]:
    """Each `action` that aims a fault at these RemNote calls."""
    return ["relay.run", *methods, *["write"] * any(method in WRITES for method in methods)]


def suggest(word: str, known: Collection[str]) -> str:
    """The sentence that follows a complaint about `word`."""
    word = word.lower()
    close = difflib.get_close_matches(word, known, n=1)
    close = close or [name for name in known if word and name.startswith(word)]
    return f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(known)}."


def dashed(name: str) -> str:
    """A Python name as the command line spells it."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", "-", name).lower()


def one_of(known: Collection[str]) -> Validator:
    def check(_: object, attribute: "Attribute[Any]", value: object) -> None:
        if value not in known:
            raise ValueError(f"Unknown {attribute.name} {value!r}. {suggest(str(value), known)}")

    return check


def number(least: float, most: float = math.inf, *, whole: bool = False) -> Validator:
    kinds = (int,) if whole else (int, float)
    wanted = "a whole number" if whole else "a number"
    wanted += f" of {least} or more" if most == math.inf else f" from {least} to {most}"

    def check(_: object, attribute: "Attribute[Any]", value: Any) -> None:
        if type(value) not in kinds or not least <= value <= min(most, sys.float_info.max):
            raise ValueError(f"{attribute.name} must be {wanted}, not {value!r}.")

    return check


@frozen(kw_only=True)
class Fault:
    """Something that goes wrong, and when.

    A fault fires on requests as they reach the plugin: those for `action`, only the `nth` of
    these (counted from when it was injected), each with `probability`. With no aim, a fault that
    changes a request fires on every request, and any other fires once, as soon as it can.
    On the bundled plugin, `action` is a RemNote method that the request has, or "write" for any
    that writes. It heals by itself `heal_after` seconds after it first fires.
    """

    level: ClassVar[str]
    # Whether it changes the request that sets it off, and not the world around that request.
    per_request: ClassVar[bool] = False

    action: str | None = field(default=None, validator=optional(one_of(ACTIONS + BUNDLED_AIMS)))
    nth: int | None = field(default=None, validator=optional(number(1, whole=True)))
    probability: float | None = field(default=None, validator=optional(number(0, 1)))
    heal_after: float | None = field(default=None, validator=optional(number(0)))

    @property
    def waits_for_request(self) -> bool:
        return self.per_request or (self.action, self.nth, self.probability) != (None, None, None)

    def __str__(self) -> str:
        """The spec that `--fault` takes for this value."""
        options = [
            f"{dashed(option.name)}={_spell(value)}"
            for option in sorted(fields(type(self)), key=lambda option: option.inherited)
            if (value := getattr(self, option.name)) != option.default
        ]
        name = dashed(type(self).__name__)
        return f"{name}:{','.join(options)}" if options else name


def _spell(value: object) -> str:
    if isinstance(value, str) and re.fullmatch(r"[\w.-]+", value, re.ASCII):
        return value
    return json.dumps(value)
