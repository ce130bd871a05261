"""What a write is to do: one frozen value for each intent, whatever the plugin."""

import abc
from collections.abc import Mapping
from typing import Any, Generic, Literal, Self, TypeVar

from attrs import Factory, field, frozen

from trio_bridge.calls import refuse
from trio_bridge.remnote.journal.steps import Attempt, Expected, reversal_of
from trio_bridge.remnote.models import (
    DocumentStatus,
    Item,
    Moved,
    Parent,
    PropertySet,
    Reference,
    Tag,
    Written,
)
from trio_bridge.remnote.saved_notes import SavedNote
from trio_bridge.remnote.titles import carried, lacked, same_tag
from trio_bridge.results import plain

Result = TypeVar("Result")

Neighbours = tuple[str | None, str | None]
"""The ids of the siblings just before and just after a note."""


_NO_NOTES = Written((), ())


class Change(abc.ABC, Generic[Result]):
    """`Result` is what applying it gives."""

    @property
    @abc.abstractmethod
    def touches(self) -> frozenset[str]:
        """The ids of the notes whose text, tags, cells, place or children it changes."""

    @property
    def in_daily_document(self) -> bool:
        """Whether it adds to a daily document, which may be today's."""
        return False


def _known(*ids: str | None) -> frozenset[str]:
    return frozenset(filter(None, ids))


@frozen
class Applied:
    """`made` is the new notes. Unless `verified`, tags or aliases could not be read back."""

    made: Written = _NO_NOTES
    created_tags: tuple[str, ...] = ()
    verified: bool = True
    trashed: int | None = None  # How many notes went to the trash, if that is where they go.
    left: tuple[str, ...] = ()  # Of a `Trash`, the notes that were no longer under the parent.


@frozen
class OldText:
    """What a title or a cell read as, and what it is to read as, for an undo."""

    was: str
    becomes: str
    links: tuple[Reference, ...] = ()  # Those in `was`.

    def record(self, reverses: int | None) -> dict[str, Any]:
        links = [[link.text, link.target_rem_id] for link in self.links]
        return {"was": self.was, "is": self.becomes, "links": links} | reversal_of(reverses)


@frozen
class Spot:
    """A place among a note's children."""

    parent: str
    position: str = "last"
    sibling: str | None = None

    @classmethod
    def after(cls, parent: str, sibling: str | None) -> Self:
        return cls(parent, "after" if sibling else "first", sibling)

    def insert(self, rem_id: str, siblings: list[str]) -> None:
        index = 0 if self.position == "first" else len(siblings)
        if self.sibling and self.sibling in siblings:
            index = siblings.index(self.sibling) + (self.position == "after")
        siblings.insert(index, rem_id)


@frozen(kw_only=True)
class CreateNote(Change[Applied]):
    """Without a title, the content's own lines carry the tags. Missing `tag_names` are made."""

    title: str | None
    content: str = ""
    links: tuple[Reference, ...] = ()  # The notes that the text links to by id.
    parent: Parent | None = None
    tags: tuple[Tag, ...] = ()
    tag_names: tuple[str, ...] = ()
    as_document: bool = False
    aliases: tuple[str, ...] = ()

    @property
    def in_daily_document(self) -> bool:
        return self.parent is not None and self.parent.note.is_daily

    @property
    def touches(self) -> frozenset[str]:
        return _known(self.parent.note.rem_id if self.parent else None)


@frozen
class AddLines(Change[Applied]):
    parent: Parent
    content: str
    links: tuple[Reference, ...] = ()
    position: str = "last"
    sibling_id: str | None = None
    reverses: int | None = None

    @property
    def in_daily_document(self) -> bool:
        return self.parent.note.is_daily

    @property
    def touches(self) -> frozenset[str]:
        return _known(self.parent.note.rem_id)


@frozen
class AddChunk(Change[Applied]):
    """Lines of an import, which has compared them already and reads them back itself."""

    spot: Spot
    content: str
    expected: Expected
    reverses: int | None = None

    @property
    def touches(self) -> frozenset[str]:
        return _known(self.spot.parent)


@frozen(kw_only=True)
class Recreate(Change[tuple[str, ...]]):
    """Makes notes from a backup, and gives their new ids. This needs `Feature.BACKUPS`.

    Their links lead to each other, or where `ids` says. See `SavedNote.relinked` for the rest.
    """

    parent_id: str  # All the places lie in this note.
    notes: tuple[SavedNote, ...] = field(hash=False)
    titles: Mapping[str, str] = field(hash=False)
    # Of the notes whose parents are not among them.
    places: Mapping[str, Spot] = field(factory=dict, hash=False)
    ids: Mapping[str, str] = field(factory=dict, hash=False)
    may_pause: bool = True

    @property
    def touches(self) -> frozenset[str]:
        return _known(self.parent_id, *(spot.parent for spot in self.places.values()))


@frozen
class MakeToday(Change[str]):
    """Gives the daily document's id, and makes it if it is missing. This needs `Feature.TODAY`.

    It takes no step in the journal: it is safe to repeat, and an undo leaves the document.
    """

    @property
    def in_daily_document(self) -> bool:
        return True

    @property
    def touches(self) -> frozenset[str]:
        return _known()


@frozen
class AddToToday(Change[Applied]):
    """Only RemNote knows which note is today's daily document."""

    content: str
    timestamp: bool = False
    tags: tuple[Tag, ...] = ()

    @property
    def in_daily_document(self) -> bool:
        return True

    @property
    def touches(self) -> frozenset[str]:
        return _known()


@frozen
class ReplaceChildren(Change[Applied]):
    parent: Item
    content: str
    links: tuple[Reference, ...] = ()
    saved_copy: dict[str, Any] | None = None
    reverses: int | None = None

    @property
    def in_daily_document(self) -> bool:
        return self.parent.is_daily

    @property
    def touches(self) -> frozenset[str]:
        return _known(self.parent.rem_id)

    @property
    def undo(self) -> dict[str, Any] | None:
        """As `Step.undo` has it."""
        return {"copied": True} | reversal_of(self.reverses) if self.saved_copy else None


@frozen
class Retitle(Change[None]):
    rem_id: str
    title: str
    old: OldText | None = None  # None for a note that the same call made.
    reverses: int | None = None

    @property
    def touches(self) -> frozenset[str]:
        return _known(self.rem_id)

    @property
    def undo(self) -> dict[str, Any] | None:
        """As `Step.undo` has it."""
        return self.old.record(self.reverses) if self.old else None


@frozen(kw_only=True)
class Edited:
    """The note's line before and after. `remarks` are for the user."""

    was: str
    becomes: str
    changed: bool
    remarks: tuple[str, ...] = ()
    lasting: str | None = None  # What of it no undo can take back.
    lost_history: bool = False  # RemNote dropped a card's reviews, so edit no more.


@frozen(kw_only=True)
class Edit(Change[Edited]):
    """Changes a note in place, to a whole `line` or by its sides: see `line_edits.py`.

    Tags in the text are added. It raises `OutdatedError` if the note does not read as `expect`.
    Without `Feature.EDIT`, it is refused unless it changes only the words of the front.
    """

    rem_id: str
    line: str | None = None
    front: str | None = None
    back: str | None = None
    direction: str | None = None  # forward, backward, both or none. It overrides the card's mark.
    expect: str | None = None

    @property
    def touches(self) -> frozenset[str]:
        return _known(self.rem_id)

    @property
    def text(self) -> str:
        return "\n".join(filter(None, [self.line, self.front, self.back]))


@frozen
class Trash(Change[Applied]):
    """Some children of one note, or of the top level, and all under them. Needs `Feature.TRASH`."""

    rem_ids: tuple[str, ...]
    parent_id: str | None

    @property
    def touches(self) -> frozenset[str]:
        return _known(self.parent_id, *self.rem_ids)


@frozen
class Retag(Change[Applied]):
    """`note` has just been read. `add_names` are found or made, and added too."""

    note: Item
    add: tuple[Tag, ...] = ()
    remove: tuple[Tag, ...] = ()
    add_names: tuple[str, ...] = ()
    new_tags: tuple[str, ...] = ()  # Of `add`, the reserved names that are not tags yet.
    reverses: int | None = None  # In an undo, the attempt that this takes back.

    @property
    def touches(self) -> frozenset[str]:
        return _known(self.note.rem_id)

    @property
    def undo(self) -> dict[str, Any]:
        """As `Step.undo` has it."""
        added, removed = lacked(self.note, self.add), carried(self.note, self.remove)
        return {"added": plain(added), "removed": plain(removed)} | reversal_of(self.reverses)

    def check(self) -> None:
        if both := [tag for tag in self.add if any(same_tag(tag, old) for old in self.remove)]:
            raise refuse(
                f"The tag {both[0].name!r} is both added and removed. Leave it in one list."
            )


@frozen
class ChangeAliases(Change[Applied]):
    rem_id: str
    add: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()

    @property
    def touches(self) -> frozenset[str]:
        return _known(self.rem_id)


@frozen
class MakeTag(Change[tuple[Tag, bool]]):
    """Gives the tag, and whether it was missing. This needs `Ability.TAG_IDS`."""

    name: str

    @property
    def touches(self) -> frozenset[str]:
        return _known()

    @property
    def step_name(self) -> str:
        """The same whichever change makes the tag, so that a repeat finds the step."""
        return f"new tag {self.name!r}"


@frozen(kw_only=True)
class Move(Change[Moved]):
    rem_id: str
    to: Spot
    old_parent_id: str | None
    old_place: Neighbours | None = None
    new_place: Neighbours | None = None  # Known only for a move within one parent.
    expected_parent_id: str | None = None  # The move is refused if the note is elsewhere.
    ancestor_depth: int | None = None
    reverses: int | None = None

    @property
    def touches(self) -> frozenset[str]:
        return _known(self.rem_id, self.old_parent_id, self.to.parent)

    @property
    def undo(self) -> dict[str, Any]:
        """As `Step.undo` has it."""
        was, now = (place and list(place) for place in (self.old_place, self.new_place))
        record = {"from": self.old_parent_id, "to": self.to.parent, "was": was, "is": now}
        return record | reversal_of(self.reverses)


@frozen
class SetDocumentStatus(Change[DocumentStatus]):
    rem_id: str
    is_document: bool
    was_document: bool | None = None
    expected_type: str | None = None  # A preview is refused if the note has another.
    reverses: int | None = None

    @property
    def touches(self) -> frozenset[str]:
        return _known(self.rem_id)

    @property
    def undo(self) -> dict[str, Any]:
        """As `Step.undo` has it."""
        return {"was": self.was_document, "is": self.is_document} | reversal_of(self.reverses)


@frozen
class Cell:
    kind: Literal["text", "rem_reference", "clear"]
    text: str | None = None
    rem_id: str | None = None


@frozen
class SetProperty(Change[PropertySet]):
    rem_id: str
    table_id: str
    column_id: str
    value: Cell
    old: OldText | None = None
    joins: bool = False  # The note is not in the table yet.
    reverses: int | None = None

    @property
    def touches(self) -> frozenset[str]:
        return _known(self.rem_id)

    @property
    def undo(self) -> dict[str, Any] | None:
        """As `Step.undo` has it."""
        cell = {"table": self.table_id, "column": self.column_id, "joined": self.joins}
        return self.old.record(self.reverses) | cell if self.old else None


@frozen
class Reverted:
    restored: int = 0  # How many notes came back from the trash.
    trashed: int = 0
    left: dict[str, list[str]] = Factory(dict)  # The ids of those that were left, by reason.


@frozen
class Revert(Change[Reverted | None]):
    """Takes back a step of a plugin with `Feature.REVERT`, exactly.

    It gives None if the note has changed since, or the step does not show. Tags, document status
    and moves between two notes need none of this: their own changes take them back.
    """

    attempt: Attempt = field(eq=lambda attempt: attempt.id)
    only: frozenset[str] | None = None  # Of the notes that the step added or trashed.

    @property
    def going(self) -> frozenset[str]:
        """If the step added notes or brought them back, those that this may trash."""
        ids = frozenset(self.attempt.rem_ids).difference(
            (self.attempt.undo or {}).get("trashed", ())
        )
        return ids if self.only is None else ids & self.only

    @property
    def touches(self) -> frozenset[str]:
        return self.attempt.notes
