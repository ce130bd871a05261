"""A note as RemNote gives it."""

from typing import Any, Self

from attrs import frozen

from trio_bridge.calls import Failure
from trio_bridge.remnote.bundled.calls import unreadable
from trio_bridge.remnote.errors import NoteNotFoundError
from trio_bridge.results import clip

CONCEPT, DESCRIPTOR, PORTAL = 1, 2, 6

# For `Call.picking`. `children` is left out, as RemNote may give it empty although there are some.
KEYS = ("_id", "parent", "type", "text", "backText", "createdAt", "u")


@frozen
class Record:
    id: str
    parent: str | None  # None at the top level.
    type: int | None  # None for a plain note.
    text: list[Any]  # Rich text, as is `back`.
    back: list[Any] | None
    created: float  # Milliseconds, as is `updated`.
    updated: float

    @classmethod
    def of(cls, raw: Any) -> Self:
        """Raises `CallError` if this is not a note."""
        try:
            return cls(
                raw["_id"],
                raw.get("parent"),
                raw.get("type") or None,
                raw.get("text") or [],
                raw.get("backText"),
                raw.get("createdAt") or 0,
                raw.get("u") or 0,
            )
        except (KeyError, TypeError, AttributeError) as error:
            raise unreadable(error) from error


def records(answer: Any) -> list[Record]:
    """The notes in a call's answer, which may be nothing, or have holes for missing ids."""
    return [Record.of(raw) for raw in answer or () if raw is not None]


def ids_in(answer: Any) -> list[str]:
    return [raw["_id"] for raw in answer or () if raw is not None]


def not_found(rem_id: str) -> NoteNotFoundError:
    message = f"Note not found: {clip(rem_id, 200)}. Check the id; remnote_search finds ids."
    return NoteNotFoundError(Failure.REFUSED, message)
