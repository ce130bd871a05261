"""Changes a note's tags, and checks that they changed: the plugin says done either way."""

from collections.abc import Sequence

from attrs import evolve

from trio_bridge.calls import CallError, refuse
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.changes import Applied, Retag
from trio_bridge.remnote.classic import tag_creation
from trio_bridge.remnote.classic.client import Client
from trio_bridge.remnote.journal.step_sender import StepSender
from trio_bridge.remnote.journal.steps import Kind, Step
from trio_bridge.remnote.models import Tag
from trio_bridge.remnote.titles import carried, lacked


async def retag(
    client: Client, steps: StepSender, name: str, change: Retag, final: bool
) -> Applied:
    """Cancelling keeps any new tags, and leaves the change in doubt once it is sent."""
    change.check()
    async with tag_creation.by_name(client, steps, change.add_names) as named:
        whole = evolve(
            change, add=(*change.add, *named.tags), new_tags=change.new_tags + named.missing
        )
        verified = await _send(client, steps, name, whole, final)
    return Applied(created_tags=await named.created(), verified=verified)


async def _send(client: Client, steps: StepSender, name: str, change: Retag, final: bool) -> bool:
    """Gives whether a read-back bore the change out."""
    note, add, remove = change.note, change.add, change.remove
    visible = client.dialect.has(Ability.VISIBLE_TAGS)
    if visible:
        remove = carried(note, remove)
    if not (add or remove):
        return True
    step = Step(
        name=name,
        kind=Kind.TAGS,
        request=client.dialect.retag(note.rem_id, add, remove),
        target=note.rem_id,
        final=final,
        new_tags=change.new_tags,
        undo=change.undo if visible else None,
    )
    await steps.send(step, again=visible and bool(remove or lacked(note, add)))
    if not visible:
        client.warn(
            f"Plugin {client.dialect.version} does not show tags, so the change is unverified "
            "(0.13 does). It cannot remove a nested tag, or the second of two with one name."
        )
        return False
    return await verify(client, note.rem_id, add, remove)


async def verify(client: Client, rem_id: str, add: Sequence[Tag], remove: Sequence[Tag]) -> bool:
    """Read tags back, or give False if that fails. Cancelling leaves nothing behind."""
    try:
        after = await client.note(rem_id)
    except CallError:
        client.warn("The tags were sent and accepted, but could not be read back.")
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
