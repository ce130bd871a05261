"""Changes a note's tags, aliases or document status.

Cancelling leaves a change in doubt once it is sent, and keeps any new tags.
"""

from typing import Any

from attrs import evolve

from trio_bridge.calls import refuse
from trio_bridge.remnote.bundled import content, items, lineage, named_notes
from trio_bridge.remnote.bundled.calls import on
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.content import Setting
from trio_bridge.remnote.bundled.records import records
from trio_bridge.remnote.bundled.sending import Writing
from trio_bridge.remnote.bundled.texts import Texts
from trio_bridge.remnote.changes import Applied, ChangeAliases, MakeTag, Retag, SetDocumentStatus
from trio_bridge.remnote.journal.steps import Kind, Step
from trio_bridge.remnote.models import DocumentStatus, Extra, Tag
from trio_bridge.remnote.titles import (
    absent_aliases_warning,
    alias_text,
    carried,
    lacked,
    own_title_warning,
)

_ALIASES = "l"  # The built-in powerup that holds them.


async def make_tag(writing: Writing, name: str, change: MakeTag, final: bool) -> tuple[Tag, bool]:
    return await named_notes.tag(writing, change.name)


async def retag(writing: Writing, name: str, change: Retag, final: bool) -> Applied:
    change.check()
    nameless = [tag.name for tag in change.add if not tag.tag_rem_id]
    named, created = await named_notes.tags(writing, [*nameless, *change.add_names])
    change = evolve(change, add=(*(tag for tag in change.add if tag.tag_rem_id), *named))
    note = change.note
    settings = [
        content.tag(note.rem_id, tag.tag_rem_id or "", wanted)
        for wanted, tags in [
            (True, lacked(note, change.add)),
            (False, carried(note, change.remove)),
        ]
        for tag in tags
    ]
    if settings or ((change.add or writing.steps.attempted(name)) and not writing.is_done(name)):
        undo = writing.first_record(name) or change.undo
        step = Step(name=name, kind=Kind.TAGS, target=note.rem_id, final=final, undo=undo)
        async with writing.step(step) as sending:
            await content.bring_about(sending, settings)
    return Applied(created_tags=created)


async def change_aliases(
    writing: Writing, name: str, change: ChangeAliases, final: bool
) -> Applied:
    """RemNote has no call to remove one alias. So all go, and those that stay are added again."""
    if writing.is_done(name):
        return Applied()
    client, rem_id = writing.client, change.rem_id
    note = await lineage.note(client, rem_id)
    now = content.alias_texts(await client.one(on(rem_id, "getAliases").picking("text")))
    earlier = writing.steps.attempts.get(name)
    were = earlier.undo["was"] if earlier and earlier.in_doubt and earlier.undo else []
    were = [*were, *(alias for alias in now if alias not in were)]
    texts = await Texts.of(client, [note.text, *were])

    def shown(text: list[Any]) -> str:
        return alias_text(texts.shown(text))

    own, title = {*map(shown, were)}, shown(note.text)
    if absent := [alias for alias in change.remove if alias not in own]:
        client.warn(absent_aliases_warning(absent))
    if title in change.add and title not in own:
        client.warn(own_title_warning(title))
    kept = [alias for alias in were if shown(alias) not in change.remove]
    wanted = kept + [[alias] for alias in change.add if alias not in (title, *own)]
    settings = [content.alias(rem_id, alias) for alias in wanted]
    if any(shown(alias) in change.remove for alias in now):
        await _check_no_links(client, rem_id, kept)
        read = on(rem_id, "getAliases").picking("text")

        def none_is_left(answer: Any) -> bool:
            return {*map(shown, content.alias_texts(answer))}.isdisjoint(change.remove)

        clear = on(rem_id, "removePowerup", powerupCode=_ALIASES)
        settings.insert(0, Setting("set of aliases", clear, read, none_is_left))
    undo = {"was": were, "is": wanted}
    step = Step(name=name, kind=Kind.ALIASES, target=rem_id, final=final, undo=undo)
    async with writing.step(step) as sending:
        await content.bring_about(sending, settings)
    return Applied()


async def _check_no_links(client: Client, rem_id: str, kept: list[list[Any]]) -> None:
    """An alias that is added again has a new id."""
    if not kept:
        return
    for note in records(await client.bulk(on(rem_id, "remsReferencingThis"))):
        pieces = (piece for piece in note.text + (note.back or []) if isinstance(piece, dict))
        if any(piece.get("_id") == rem_id and piece.get("aliasId") for piece in pieces):
            raise refuse(
                f"Note {note.id} links to {rem_id} by an alias. RemNote lets a plugin remove only "
                "all aliases at once, which would break that link. Remove the alias in RemNote."
            )


async def preview_document_status(client: Client, change: SetDocumentStatus) -> DocumentStatus:
    record = await lineage.note(client, change.rem_id)
    (note,) = await items.items(client, [record], Extra.DOCUMENT | Extra.DIRECTION)
    (bare,) = await items.items(client, [record], Extra.NONE)
    if change.expected_type and change.expected_type != note.rem_type:
        raise refuse(f"The note's remType is {note.rem_type}, and not {change.expected_type}.")
    was = bool(await client.which([record.id], "isDocument"))
    rem_type = "document" if change.is_document else bare.rem_type
    return DocumentStatus(
        rem_id=note.rem_id,
        title=note.title,
        old_rem_type=note.rem_type,
        new_rem_type=note.rem_type if note.is_daily else rem_type,
        old_is_document=was,
        new_is_document=change.is_document,
        requested_is_document=change.is_document,
        dry_run=True,
        changed=False,
        would_change=was != change.is_document,
        sdk_supports_document_status=True,
        card_direction_before=note.card_direction,
        card_direction_after=note.card_direction,
    )


async def set_document_status(
    writing: Writing, name: str, change: SetDocumentStatus, final: bool
) -> DocumentStatus:
    result = await preview_document_status(writing.client, evolve(change, expected_type=None))
    if not writing.is_done(name):
        undo = writing.first_record(name) or change.undo
        step = Step(name=name, kind=Kind.DOCUMENT, target=change.rem_id, final=final, undo=undo)
        async with writing.step(step) as sending:
            await content.bring_about(
                sending, [content.document(change.rem_id, change.is_document)]
            )
    return evolve(result, dry_run=False, changed=result.would_change)
