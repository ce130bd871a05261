"""The single things that an edit sets on a note. Their names are part of the journal's format.

Cancelling leaves nothing behind.
"""

from collections.abc import Sequence
from typing import Any

from attrs import frozen

from trio_bridge.remnote.bundled import fingerprints, rich_text
from trio_bridge.remnote.bundled.calls import Call, on
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.content import Setting
from trio_bridge.remnote.bundled.rich_text_lines import LIST_ITEM, MULTIPLE_CHOICE

# The call that reads each, the one that writes it, and that one's argument. A note's record holds
# the first three under the names of their arguments.
_CALLS = {
    "text": ("findOne", "setText", "text"),
    "back": ("findOne", "setBackText", "backText"),
    "type": ("findOne", "setType", "type"),
    "direction": ("getPracticeDirection", "setPracticeDirection", "direction"),
    "heading": ("getFontSize", "setFontSize", "fontSize"),
    "answer": ("isMultilineCard", "setIsMultilineCard", "isCardItem"),
}
_POWERUPS = {"choices": MULTIPLE_CHOICE, "list item": LIST_ITEM}
_TEXTS = ("text", "back")


@frozen
class Field:
    rem_id: str
    name: str

    @property
    def read(self) -> Call:
        if code := _POWERUPS.get(self.name):
            return on(self.rem_id, "hasPowerup", powerupCode=code)
        method, _, key = _CALLS[self.name]
        read = on(self.rem_id, method)
        return read.picking(key) if method == "findOne" else read

    def value_in(self, answer: Any) -> Any:
        """None for what is absent, and a truth value for what is on or off."""
        if self.name in ("answer", *_POWERUPS):
            return bool(answer)
        method, _, key = _CALLS[self.name]
        return ((answer or {}).get(key) if method == "findOne" else answer) or None

    def is_same(self, one: Any, other: Any) -> bool:
        if self.name in _TEXTS:
            return fingerprints.of_text(one) == fingerprints.of_text(other)
        return bool(one == other)

    def setting(self, value: Any) -> Setting:
        def holds(answer: Any) -> bool:
            now = self.value_in(answer)
            return rich_text.same(value or [], now or []) if self.name in _TEXTS else now == value

        return Setting(self.name, self._write(value), self.read, holds)

    def _write(self, value: Any) -> Call:
        if code := _POWERUPS.get(self.name):
            return on(self.rem_id, "addPowerup" if value else "removePowerup", powerupCode=code)
        _, method, key = _CALLS[self.name]
        if self.name == "text" or (self.name == "back" and value):
            value = rich_text.repaired(value or [])
        return on(self.rem_id, method, **{} if value is None else {key: value})


@frozen
class Difference:
    field: Field
    was: Any
    becomes: Any

    @classmethod
    def all_in(cls, record: dict[str, Any]) -> "list[Difference]":
        return [cls(Field(rem_id, name), *values) for rem_id, name, *values in record["fields"]]

    def to_json(self) -> list[Any]:
        return [self.field.rem_id, self.field.name, self.was, self.becomes]

    @property
    def is_reversible(self) -> bool:
        """RemNote has no call that takes a type or a direction away."""
        return self.was is not None or self.field.name not in ("type", "direction")


async def values(client: Client, fields: Sequence[Field]) -> dict[Field, Any]:
    answers = await client.run([field.read for field in fields])
    return {field: field.value_in(answer) for field, answer in zip(fields, answers, strict=True)}
