"""A write call is a list of steps. This says what each kind allows."""

import enum
from typing import Any

from attrs import frozen

from trio_bridge.calls import CallError


class InDoubtError(CallError):
    """An earlier sending stands in the way. The message says where to look, and how to force it."""


BUNDLED = "bundled"  # As `Step.plugin`, and so part of the journal's format.


class Kind(enum.StrEnum):
    """The values are stored in the journal."""

    TITLE = "title"
    TAGS = "tags"
    ALIASES = "aliases"
    MOVE = "move"
    DOCUMENT = "document"
    PROPERTY = "property"
    LINES = "lines"  # Added under a known parent, where a landing check can find them.
    NOTE = "note"  # A journal entry, or a note without a parent.
    NEW_TAG = "new tag"
    REPLACEMENT = "replacement"
    EDIT = "edit"
    TRASH = "trash"  # Notes go to the trash or, in an undo, come back from it.
    TIDYING = "tidying"  # Clears away what an earlier call left. It is never undone.
    OTHER = "other"  # Stands for any kind that a later release stored. It is never sent or undone.

    @classmethod
    def _missing_(cls, value: object) -> "Kind":
        return cls.OTHER


# Twice equals once, so a step in doubt is simply sent again.
IDEMPOTENT = (
    Kind.TITLE,
    Kind.TAGS,
    Kind.ALIASES,
    Kind.MOVE,
    Kind.DOCUMENT,
    Kind.PROPERTY,
    Kind.EDIT,
)
# A later write to the same note undoes these, so a repeat must then run them anew.
OVERWRITING = (*IDEMPOTENT, Kind.REPLACEMENT)
# These put notes under a parent, so no other step may take those notes for its own.
PLACING = (Kind.LINES, Kind.NOTE, Kind.MOVE, Kind.REPLACEMENT, Kind.TRASH)


class State(enum.StrEnum):
    """The values are stored in the journal."""

    UNKNOWN = "unknown"  # Every step starts so, just before it is sent.
    DONE = "done"
    NOT_SENT = "not sent"
    REFUSED = "refused"  # Turned down before any change.
    FAILED = "failed"  # An error that may have come midway.


HARMLESS = (State.NOT_SENT, State.REFUSED)


@frozen
class Ending:
    """How a step ended, as the `Notebook` that sent it reads the plugin's reply."""

    state: State
    answer: Any = None  # The plugin's result or error. Only that `Notebook` can read a result.
    rem_ids: tuple[str, ...] = ()  # The notes that it made or changed, as far as is known.


@frozen
class Expected:
    """What a landing check would find under the parent once a step's lines have landed."""

    before: tuple[str, ...] | None  # The parent's children, or None if they could not be had.
    lines: tuple[tuple[int, str, str], ...]  # Level, front and back, in document order.
    tags: tuple[str, ...] = ()  # Names on each line of the top level.
    unlisted: int = 0  # Children left out of `before`, as none could be taken for these lines.
    filed_last: bool = False  # They are made at the top level, where a failure leaves them.


@frozen(kw_only=True)
class Step:
    name: str  # For people, and unique in its call: a repeat knows the step by it.
    kind: Kind
    request: tuple[str, dict[str, Any]] | None = None  # For `StepSender.send`, which passes it on.
    target: str | None = None  # The note that changes, or the parent that gains lines.
    final: bool = False  # The call has nothing more to send after this.
    expected: Expected | None = None
    new_tags: tuple[str, ...] = ()  # Names of the tags that the request makes.
    # What it takes to reverse the step, as JSON. This is part of the journal's format:
    #   move      {"from": parent id or null, "to": parent id, "was": PLACE, "is": PLACE}
    #   tags      {"added": [TAG], "removed": [TAG]}, or null if the plugin shows no tags
    #   document  {"was": bool, "is": bool}
    #   title     {"was": text, "is": text, "links": [[text, id]] of the references in "was"}
    #   property  as a title, and {"table": id, "column": id, "joined": bool}
    #   replacement  {"copied": true}, which says that there is a `saved_copy`
    # The last three are null where the old text is not known, as always in format 1.
    # A PLACE is [previous sibling's id or null, next sibling's id or null], or null if not known.
    # "is" is known only for a move within one parent. A TAG is {"name"}, with "tagRemId" if known.
    # The bundled plugin adds "exact" to a title or a property: {"was": rich text, "is": rich text}.
    # These are its own, and a step of it that no undo need mention is {"aside": true}:
    #   aliases   {"was": [rich text], "is": [rich text]}
    #   edit      {"fields": [[id, name, was, is]], "lasting": what cannot be undone, or null}
    #   replacement, trash  {"trashed": {id: old parent's id or null}}, and "restored" likewise
    # A step of an undo also has "reverses": the id of the attempt that it takes back.
    undo: dict[str, Any] | None = None
    saved_copy: dict[str, Any] | None = None  # JSON: the notes that the step deletes.
    plugin: str | None = None  # Which plugin takes the request. None is the classic one.
    details: dict[str, Any] | None = None  # JSON: what else its `Notebook` needs to settle it.


def reversal_of(attempt_id: int | None) -> dict[str, Any]:
    """What `Step.undo` gains in a step of an undo."""
    return {"reverses": attempt_id} if attempt_id else {}


@frozen(kw_only=True)
class Attempt:
    """One sending of a step, as the journal has it."""

    id: int
    entry: int
    request_id: str
    name: str
    kind: Kind
    target: str | None
    final: bool
    expected: Expected | None
    new_tags: tuple[str, ...]
    undo: dict[str, Any] | None
    plugin: str | None
    details: dict[str, Any] | None
    state: State
    answer: Any
    rem_ids: tuple[str, ...]
    overwritten: bool  # It overwrites, and another call has since written to its note.

    @property
    def notes(self) -> frozenset[str]:
        """The notes that it wrote to, added, trashed or restored, and their parents."""
        record = self.undo or {}
        places = record.get("trashed", {}) | record.get("restored", {})
        found = [self.target, record.get("from"), record.get("to"), *places, *places.values()]
        return frozenset(filter(None, [*found, *(self.rem_ids if self.plugin else ())]))

    @property
    def in_doubt(self) -> bool:
        return self.state in (State.UNKNOWN, State.FAILED)

    @property
    def had_effect(self) -> bool:
        """Whether it did, or may have, and that still matters to a repeat."""
        return self.state not in HARMLESS and not self.overwritten
