"""What reads and writes give, whatever the plugin. These fields are the tools' JSON."""

import enum
from typing import Literal

import attrs
from attrs import field, frozen

ContentMode = Literal["none", "markdown", "structured"]
Detail = Literal["standard", "compact", "full"]
Grade = Literal["again", "hard", "good", "easy"]


@frozen(kw_only=True)
class Tag:
    """Some plugins know a tag by its name alone."""

    tag_rem_id: str | None = None
    name: str


@frozen
class TagMatch:
    """What a typed name means. `title` is the tag's own, or else the one that it would be given."""

    title: str
    namesakes: "tuple[Item, ...]"  # The notes that could be this tag, oldest first.
    similar: tuple[str, ...]  # Other titles that were met on the way.

    @property
    def note(self) -> "Item | None":
        return self.namesakes[0] if self.namesakes else None


@frozen
class Reference:
    text: str
    target_rem_id: str
    kind: str = "rem"


@frozen
class Ancestor:
    rem_id: str
    title: str
    rem_type: str = "unknown"


@frozen
class ContentProperties:
    children_rendered: int = 0
    children_total: int = 0
    content_truncated: bool = False


class Extra(enum.Flag):
    """What a note shows besides its text. Each may cost RemNote a call for every note."""

    NONE = 0
    DIRECTION = enum.auto()
    ANSWERS = enum.auto()  # Whether its children are its answer, going by the first few.
    LATE_ANSWERS = enum.auto()  # The same, going by them all.
    HEADING = enum.auto()
    DOCUMENT = enum.auto()
    TAGS = enum.auto()
    ALIASES = enum.auto()
    CARDS = enum.auto()  # The cards that it puts into practice, with their reviews.
    CELLS = enum.auto()  # Only for a walk: `Walk.rows`.

    CARD = DIRECTION | ANSWERS
    MARKS = CARD | LATE_ANSWERS | HEADING  # All that a line can show.
    FIELDS = DIRECTION | DOCUMENT | TAGS | ALIASES  # All that the tools' JSON shows.


@frozen
class Card:
    """One question that RemNote asks of a note."""

    asks: str  # "forward", "backward", or a cloze's words in double braces.
    due: float  # Seconds since 1970.
    grades: tuple[Grade, ...]  # Oldest first.


@frozen
class Item:
    """One note. Its children are in `content_structured` at the top, and `children` below."""

    rem_id: str
    title: str
    headline: str
    rem_type: str
    parent_rem_id: str | None = None
    parent_title: str | None = None
    aliases: tuple[str, ...] = ()
    tags: tuple[Tag, ...] = ()
    card_direction: str | None = None
    inline_refs: tuple[Reference, ...] = ()
    ancestors: tuple[Ancestor, ...] = ()
    ancestors_truncated: bool | None = None
    content: str | None = None
    content_properties: ContentProperties | None = None
    content_structured: "tuple[Item, ...]" = ()
    children: "tuple[Item, ...]" = ()
    matched_rems: "tuple[Item, ...]" = ()
    context_rem_id: str | None = None
    context_title: str | None = None
    context_reason: str | None = None
    # The note as an import would read it, with the marks of the extras that were read. Only a
    # plugin with `Feature.ALL_MARKS` gives this.
    line: str | None = field(default=None, metadata={"private": True})
    cards: tuple[Card, ...] = field(default=(), metadata={"private": True})
    # When it last changed, in seconds since 1970. This takes `Feature.CHANGE_TIMES`.
    changed: float | None = field(default=None, eq=False, repr=False, metadata={"private": True})

    @property
    def is_daily(self) -> bool:
        return self.rem_type == "dailyDocument"

    @property
    def back(self) -> str:
        """A card's back, which the headline gives after the title and a mark such as ` >> `."""
        return self.headline[len(self.title) + 4 :]


attrs.resolve_types(Item)

Placed = tuple[int, Item]
"""A note with its level, from 0 for the root's children. It names its parent and no children."""


@frozen(kw_only=True)
class View:
    """How much of a note a read or a search is to give."""

    mode: ContentMode
    depth: int
    child_limit: int
    max_length: int
    detail: Detail = "standard"
    ancestor_depth: int = 0


@frozen
class Hits:
    notes: tuple[Item, ...]
    complete: bool


@frozen
class TopLevel:
    notes: tuple[Item, ...]
    childless: frozenset[str] = frozenset()  # The ids of those that are known to be.
    unseen: str | None = None  # If some may be missing, says which and why.


@frozen
class Parent:
    """A note as it was just before lines were sent to it, with its children's ids if known."""

    note: Item
    children: tuple[str, ...] | None


@frozen
class Resolved:
    """The note that a title or path was taken to mean."""

    given: str
    rem_id: str
    path: str


@frozen
class Permissions:
    """What the user's settings allow, with None where the plugin has no such setting."""

    accept_write_operations: bool | None = None
    accept_replace_operation: bool | None = None


@frozen
class Page:
    results: tuple[Item, ...]
    has_more: bool = False
    next_cursor: str | None = None
    truncated: bool = False
    truncation_reason: str | None = None


@frozen
class Children:
    children: tuple[Item, ...]
    has_more: bool
    total_children: int
    next_cursor: str | None = None


@frozen
class Column:
    property_id: str
    name: str
    type: str


@frozen
class Row:
    rem_id: str
    name: str
    values: dict[str, str]


@frozen
class Table:
    table_id: str
    table_name: str
    columns: tuple[Column, ...]
    rows: tuple[Row, ...]
    total_rows: int
    rows_returned: int


@frozen
class Written:
    """Parallel lists of the notes that a write made or changed."""

    rem_ids: tuple[str, ...]
    titles: tuple[str, ...]

    def __add__(self, other: "Written") -> "Written":
        return Written(self.rem_ids + other.rem_ids, self.titles + other.titles)


@frozen(kw_only=True)
class Moved:
    rem_id: str | None = None
    title: str | None = None
    dry_run: bool | None = None
    old_parent_rem_id: str | None = None
    old_parent_title: str | None = None
    new_parent_rem_id: str | None = None
    new_parent_title: str | None = None
    position: str | None = None
    sibling_rem_id: str | None = None
    ancestors_before: tuple[Ancestor, ...] = ()
    ancestors_before_truncated: bool | None = None
    ancestors_after: tuple[Ancestor, ...] = ()
    ancestors_after_truncated: bool | None = None


@frozen(kw_only=True)
class DocumentStatus:
    rem_id: str | None = None
    title: str | None = None
    old_rem_type: str | None = None
    new_rem_type: str | None = None
    old_is_document: bool | None = None
    new_is_document: bool | None = None
    requested_is_document: bool | None = None
    dry_run: bool | None = None
    changed: bool | None = None
    would_change: bool | None = None
    sdk_supports_document_status: bool | None = None
    warnings: tuple[str, ...] = ()
    card_direction_before: str | None = None
    card_direction_after: str | None = None


@frozen(kw_only=True)
class PropertySet:
    rem_id: str | None = None
    tag_rem_id: str | None = None
    property_rem_id: str | None = None
    value_kind: str | None = None


@frozen
class Stranded:
    """Lines that a write left in a temporary note, and what a user can do about them."""

    holder: Item
    lines: tuple[Item, ...]
    advice: str
