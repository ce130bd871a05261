"""Changes a note's tags, and checks that they changed: the plugin says done either way."""

from collections.abc import Sequence
from typing import Any

from trio_bridge.calls import CallError, refuse
from trio_bridge.remnote.classic.dialects import Feature
from trio_bridge.remnote.journal.step_sender import Write
from trio_bridge.remnote.journal.steps import Kind, Step
from trio_bridge.remnote.models import Item, Tag
from trio_bridge.remnote.session import Session
from trio_bridge.remnote.titles import carried, lacked
from trio_bridge.results import plain


async def retag(
    write: Write,
    note: Item,
    add: Sequence[Tag],
    remove: Sequence[Tag],
    *,
    name: str = "tags",
    new_tags: tuple[str, ...] = (),
    final: bool = True,
    reverses: int | None = None,
) -> bool:
    """Add and remove tags on a note that was just read. Gives whether a read-back bore it out.

    Cancelling leaves the change in doubt once it is sent, and a repeat sends it again.
    """
    session = write.session
    visible = session.dialect.has(Feature.VISIBLE_TAGS)
    undo: dict[str, Any] | None = None
    if visible:
        remove = carried(note, remove)
        undo = {"added": plain(tuple(lacked(note, add))), "removed": plain(tuple(remove))}
        undo |= {"reverses": reverses} if reverses else {}
    if not (add or remove):
        return True
    step = Step(
        name=name,
        kind=Kind.TAGS,
        request=session.dialect.retag(note.rem_id, add, remove),
        target=note.rem_id,
        final=final,
        new_tags=new_tags,
        undo=undo,
    )
    await write.step(step, again=visible and bool(remove or lacked(note, add)))
    if not visible:
        session.warn(
            f"Plugin {session.dialect.version} does not show tags, so the change is unverified "
            "(0.13 does). It cannot remove a nested tag, or the second of two with one name."
        )
        return False
    return await verify(session, note.rem_id, add, remove)


async def verify(session: Session, rem_id: str, add: Sequence[Tag], remove: Sequence[Tag]) -> bool:
    """Read tags back, or give False if that fails. Cancelling leaves nothing behind."""
    try:
        after = await session.note(rem_id)
    except CallError:
        session.warn("The tags were sent and accepted, but could not be read back.")
        return False
    if stuck := carried(after, remove):
        raise refuse(
            f"The plugin said done, yet {_names(stuck)} is still on {rem_id}. Removing a "
            "nested tag, or the second with one name, needs plugin 0.15. Remove it in RemNote."
        )
    if dropped := lacked(after, add):
        raise refuse(f"The plugin said done, yet {_names(dropped)} is not on {rem_id}.")
    return True


def _names(tags: Sequence[Tag]) -> str:
    return "the tag " + ", ".join(repr(tag.name) for tag in tags)
