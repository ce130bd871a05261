"""Which notes each kind of change needs to be inside. A kind with no rule is refused."""

from collections.abc import Callable, Iterable
from typing import Any

from attrs import frozen

from trio_bridge.calls import refuse
from trio_bridge.outlines.card_syntax import ID_REFERENCE
from trio_bridge.remnote.changes import (
    AddChunk,
    AddLines,
    AddToToday,
    Change,
    ChangeAliases,
    CreateNote,
    Edit,
    MakeTag,
    MakeToday,
    Move,
    Recreate,
    ReplaceChildren,
    Retag,
    Retitle,
    Revert,
    SetDocumentStatus,
    SetProperty,
    Trash,
)
from trio_bridge.remnote.confinement.area import Area
from trio_bridge.remnote.journal.steps import Kind


@frozen(kw_only=True)
class Needs:
    """An id of None is a place that is never inside, such as the top level."""

    # Notes that it alters or gives children.
    inside: tuple[str | None, ...] = ()
    # Notes that it moves, trashes or renames. A root is not one: the user's flag names it.
    under_root: tuple[str | None, ...] = ()
    # New text. A link in it shows a note's title, so it may lead only to what can be read.
    text: str = ""

    @property
    def links(self) -> list[str]:
        return [rem_id.strip() for rem_id in ID_REFERENCE.findall(self.text)]


_NEVER = Needs(inside=(None,))


def _create_note(change: CreateNote) -> Needs:
    parent = change.parent.note.rem_id if change.parent else None
    return Needs(inside=(parent,), text=f"{change.title or ''}\n{change.content}")


def _set_property(change: SetProperty) -> Needs:
    link = f"[[id:{change.value.rem_id}]]" if change.value.rem_id else ""
    return Needs(inside=(change.rem_id,), text=link + (change.value.text or ""))


def _revert(change: Revert) -> Needs:
    target, record = change.attempt.target, change.attempt.undo or {}
    # Notes in the trash are inside nothing, so these go by the parents that they leave or join.
    parents = (target, *record.get("trashed", {}).values(), *record.get("restored", {}).values())
    by_trash = Needs(inside=parents, under_root=tuple(change.going))
    return {
        Kind.TITLE: Needs(under_root=(target,)),
        Kind.PROPERTY: Needs(inside=(target,)),
        Kind.EDIT: Needs(under_root=(target,)),
        Kind.ALIASES: Needs(inside=(target,)),
        Kind.LINES: by_trash,
        Kind.REPLACEMENT: by_trash,
        Kind.TRASH: by_trash,
    }.get(change.attempt.kind, _NEVER)


RULES: dict[type, Callable[[Any], Needs]] = {
    CreateNote: _create_note,
    AddLines: lambda c: Needs(inside=(c.parent.note.rem_id,), text=c.content),
    AddChunk: lambda c: Needs(inside=(c.spot.parent,), text=c.content),
    # Its links lead only to notes that were found through this window.
    Recreate: lambda c: Needs(inside=tuple(c.touches)),
    AddToToday: lambda c: _NEVER,  # Only RemNote knows where that is.
    MakeToday: lambda c: _NEVER,
    ReplaceChildren: lambda c: Needs(inside=(c.parent.rem_id,), text=c.content),
    Retitle: lambda c: Needs(under_root=(c.rem_id,), text=c.title),
    Edit: lambda c: Needs(under_root=(c.rem_id,), text=c.text),
    Trash: lambda c: Needs(inside=(c.parent_id,)),  # It takes only children of that note.
    Retag: lambda c: Needs(inside=(c.note.rem_id,)),
    ChangeAliases: lambda c: Needs(inside=(c.rem_id,), text="\n".join(c.add)),
    MakeTag: lambda c: Needs(),  # A tag lies at the top level, and holds nothing but its name.
    Move: lambda c: Needs(under_root=(c.rem_id,), inside=(c.to.parent,)),
    SetDocumentStatus: lambda c: Needs(inside=(c.rem_id,)),
    SetProperty: _set_property,
    Revert: _revert,
}


def needs_of(change: Change[Any]) -> Needs:
    rule = RULES.get(type(change))
    return rule(change) if rule else _NEVER


@frozen
class WritableArea:
    """Holds changes to their rules."""

    _area: Area

    @property
    def name(self) -> str:
        return str(self._area)

    async def among(self, rem_ids: Iterable[str]) -> set[str]:
        """Cancelling leaves nothing behind."""
        self._area.forget_outside()
        return await self._area.inside(rem_ids)

    async def check(self, change: Change[Any]) -> None:
        """Cancelling leaves nothing behind."""
        needs = needs_of(change)
        notes = {*needs.inside, *needs.under_root}
        if notes - await self.among(filter(None, notes)):
            raise refuse(
                f"This window may write only in {self.name}, and this change reaches outside. "
                "Choose a note there, or ask the user to change --within or --write-within."
            )
        if self._area.roots.keys() & set(needs.under_root):
            raise refuse(
                f"This window is confined to {self.name}, so it cannot rename, move or trash such "
                "a note itself. The user can, in RemNote."
            )
