"""The seam: all that the rest of the bridge asks of a plugin, in terms of notes and changes.

Cancelling a read leaves nothing behind. A read of a missing note raises `NoteNotFoundError`.
"""

from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, Literal, Protocol

from trio_bridge.remnote.abilities import Abilities
from trio_bridge.remnote.changes import Change, Result
from trio_bridge.remnote.journal.entries import Journal
from trio_bridge.remnote.journal.step_judge import StepJudge
from trio_bridge.remnote.journal.step_sender import StepSender
from trio_bridge.remnote.models import (
    Children,
    Extra,
    Hits,
    Item,
    Page,
    Parent,
    Permissions,
    Placed,
    Stranded,
    Table,
    Tag,
    TagMatch,
    TopLevel,
    View,
)
from trio_bridge.remnote.saved_notes import Saved


class Walk(Protocol):
    """A reading of all under a note, which a later call on the same connection can take up."""

    @property
    def finished(self) -> bool: ...

    @property
    def rows(self) -> Mapping[str, Collection[str]] | None:
        """With `Extra.CELLS`, by table id, the notes that have cells but came without tags.

        None if it cannot tell, so that only each note's tags can.
        """


class ReservedTag(Protocol):
    @property
    def missing(self) -> tuple[str, ...]:
        """The name, if it is not a tag yet."""

    async def created(self) -> tuple[str, ...]:
        """Once the tag is applied, its name if that made it."""


class Notebook(Protocol):
    """One call's way to the notes, on one connection. It may add to the call's warnings."""

    @property
    def abilities(self) -> Abilities: ...

    @property
    def judge(self) -> StepJudge | None:
        """None if it needs no proof of a step in doubt, as sending one again adds only the rest."""

    @property
    def requests(self) -> int:
        """How many requests its reads have taken."""

    @property
    def replacing_strips_parent(self) -> bool:
        """Whether replacing a note's children deletes its own aliases and properties too."""

    async def permissions(self) -> Permissions: ...

    async def note(self, rem_id: str) -> Item:
        """A note without its children."""

    async def tag(self, rem_id: str) -> Item:
        """A note that is to serve as a tag or a table. Perhaps only its title is given."""

    async def parents(self, rem_ids: Sequence[str]) -> dict[str, str | None]:
        """The id of each note's parent, for those that exist. This needs `Ability.PARENTS`."""

    async def read(self, rem_id: str, view: View) -> Item:
        """A note with its content. One child past the view's limit shows that there are more."""

    async def children(self, rem_id: str, limit: int) -> tuple[Item, ...]:
        """A note's children, with hidden rows only if very many. Past `limit` they may be cut."""

    async def list_children(
        self, rem_id: str, limit: int, cursor: str | None, view: View | None = None
    ) -> Children:
        """One page of a note's children. A plugin that cannot tell hidden rows includes them."""

    async def parent(self, rem_id: str) -> Parent:
        """A note that is about to be given lines."""

    def walk(
        self,
        root: Item,
        depth: int | None = None,
        *,
        compact: bool = False,
        child_limit: int | None = None,
        extras: Extra = Extra.FIELDS,
        tag: Tag | None = None,
    ) -> Walk:
        """Start on `depth` levels. `compact` may do without tags, aliases and card directions.

        Without `Ability.CHILD_IDS`, some notes may come with empty ids. A note's children past
        `child_limit` may be left out, and so may all that is not among the `extras`, except that
        a note which carries `tag` shows it.
        """

    async def advance(self, walk: Walk) -> list[Placed]:
        """Make a few requests, and give the notes that now follow without a gap.

        Cancelling or failing loses nothing: the next call goes on from what was answered.
        """

    async def with_extras(self, notes: Sequence[Item], extras: Extra) -> Sequence[Item]:
        """These notes with these extras, where a walk or a search did without them."""

    async def saved(self, rem_ids: Sequence[str], whole: bool) -> Saved:
        """Those that exist, as a backup has them. This takes `Feature.BACKUPS`.

        Unless `whole`, only their parents, texts and backs.
        """

    async def search(
        self, query: str, within: str | None, limit: int, cursor: str | None, view: View
    ) -> Page:
        """One page of RemNote's own search, which is loose, and late to show new notes."""

    async def first_hits(self, query: str, limit: int) -> tuple[Item, ...]:
        """The best hits of that search, without content, and perhaps without extras."""

    async def all_hits(self, query: str) -> Hits:
        """Every hit that the plugin will give, in its order, and as bare as those."""

    async def search_by_tag(
        self,
        tag: Tag,
        mode: Literal["context", "tagged"],
        limit: int,
        cursor: str | None,
        view: View,
        timeout: float | None,
    ) -> Page:
        """One page of the tagged notes, or of the documents around them."""

    async def tagged(self, tag: Tag, cursor: str | None) -> Page:
        """Many tagged notes at once, or without `Ability.TAGGED_NOTES` their documents."""

    async def top_level(self) -> TopLevel:
        """The notes that have no parent, without extras. This takes `Feature.TOP_LEVEL`."""

    async def open_note(self) -> Item | None:
        """The note that the user has open, without extras. This takes `Feature.OPEN_NOTE`."""

    async def linking_to(self, rem_id: str) -> tuple[Item, ...]:
        """The notes that refer to one, without extras. This takes `Feature.BACKLINKS`."""

    async def notes_at_top(self, name: str) -> list[Item]:
        """The top-level notes that search finds for a typed name: the closest, then the oldest."""

    async def tags_named(self, name: str) -> list[Item]:
        """The same notes, to serve as tags. Perhaps only their titles are given."""

    async def match_tag(self, journal: Journal, name: str) -> TagMatch:
        """The tag that a typed name means, even if search is late to show it."""

    async def find_tag(self, journal: Journal, name: str) -> Item | None:
        """The tag with this title, even if search is late to show it."""

    async def table(self, rem_id: str, limit: int, offset: int, columns: Sequence[str]) -> Table:
        """Some of a table's rows, with all its columns if none is named."""

    async def table_titled(
        self, title: str, limit: int, offset: int, columns: Sequence[str]
    ) -> Table | None:
        """The same, or None if no note has this title."""

    async def stranded_among(
        self, parent_id: str, children: Sequence[Item], keys: Collection[tuple[str, str]]
    ) -> Stranded | None:
        """Lines with these fronts and backs that some write left short of their place here."""

    def check_text(self, text: str) -> None:
        """Refuse, or warn of, syntax that this plugin would store as something else."""

    async def preview(self, change: Change[Result]) -> Result:
        """What a `Move`, an `Edit` or a `SetDocumentStatus` would give.

        A `Recreate` is only checked.
        """

    async def apply(
        self, steps: StepSender, name: str, change: Change[Result], final: bool
    ) -> Result:
        """Make a change through `steps`. Only `Write.apply` calls this, and explains the rest.

        Cancelling leaves the step that was sent in doubt, and keeps any tags that were made.
        """

    async def catch_up(self, steps: StepSender) -> Sequence[tuple[str, Change[Any]]]:
        """Clear away what cut writes have left unseen. Gives changes to finish first, by name.

        Cancelling keeps what was cleared.
        """

    def reserve_tag(self, steps: StepSender, name: str) -> AbstractAsyncContextManager[ReservedTag]:
        """Keep other windows from making this tag while a block applies it. It writes nothing.

        This is for a plugin without `Ability.TAG_IDS`, where using a missing name makes the tag.
        """
