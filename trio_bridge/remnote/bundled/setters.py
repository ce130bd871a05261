"""Changes a note's tags, aliases or document status.

Cancelling leaves a change in doubt once it is sent, and keeps any new tags.
"""

from collections.abc import Sequence
from typing import Any

from attrs import evolve

from trio_bridge.calls import refuse
from trio_bridge.remnote.bundled import content, fingerprints, items, lineage, named_notes
from trio_bridge.remnote.bundled.calls import on
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.content import Setting
from trio_bridge.remnote.bundled.records import records
from trio_bridge.remnote.bundled.rich_text import RichText
from trio_bridge.remnote.bundled.sending import Writing
from trio_bridge.remnote.bundled.texts import Texts
from trio_bridge.remnote.changes import (
    Applied,
    ChangeAliases,
    MakeTag,
    Retag,
    Revert,
    Reverted,
    SetDocumentStatus,
)
from trio_bridge.remnote.journal.steps import Kind, Step, reversal_of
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
    if writing.is_done(name):
        return Applied()
    client, rem_id = writing.client, change.rem_id
    note, now = await lineage.note(client, rem_id), await _aliases(client, rem_id)
    earlier = writing.steps.attempts.get(name)
    were = earlier.undo["was"] if earlier and earlier.in_doubt and earlier.undo else []
    were = [*were, *(alias for alias in now if alias not in were)]
    texts = await Texts.of(client, [note.text, *were])

    def shown(text: RichText) -> str:
        return alias_text(texts.shown(text))

    own, title = {*map(shown, were)}, shown(note.text)
    if absent := [alias for alias in change.remove if alias not in own]:
        client.warn(absent_aliases_warning(absent))
    if title in change.add and title not in own:
        client.warn(own_title_warning(title))
    kept = [alias for alias in were if shown(alias) not in change.remove]
    wanted = kept + [[alias] for alias in change.add if alias not in (title, *own)]
    undo = {"was": were, "is": wanted}
    step = Step(name=name, kind=Kind.ALIASES, target=rem_id, final=final, undo=undo)
    await _set_aliases(writing, step, now, wanted)
    return Applied()


async def revert_aliases(
    writing: Writing, name: str, change: Revert, final: bool
) -> Reverted | None:
    attempt, record = change.attempt, change.attempt.undo or {}
    if not writing.is_done(name):
        note = await lineage.note(writing.client, attempt.target or "")
        now, resending = await _aliases(writing.client, note.id), writing.steps.attempted(name)
        own, were, became = (_spellings(each) for each in (now, record["was"], record["is"]))
        # A cut, of the step or of our own first sending, may have left only some of either set.
        midway = own <= were | became and (resending or (attempt.in_doubt and own != were))
        if not (own == became or midway):
            return None
        undo = writing.first_record(name) or {"was": now, "is": record["was"]}
        undo |= reversal_of(attempt.id)
        step = Step(name=name, kind=Kind.ALIASES, target=note.id, final=final, undo=undo)
        await _set_aliases(writing, step, now, record["was"])
    return Reverted()


async def _aliases(client: Client, rem_id: str) -> list[RichText]:
    return content.alias_texts(await client.one(on(rem_id, "getAliases").picking("text")))


def _spellings(aliases: Sequence[RichText]) -> set[str]:
    return {*map(fingerprints.of_text, aliases)}


async def _set_aliases(
    writing: Writing, step: Step, now: Sequence[RichText], wanted: Sequence[RichText]
) -> None:
    """RemNote has no call to remove one alias. So all go, and those that stay are added again."""
    rem_id = step.target or ""
    settings = [content.alias(rem_id, alias) for alias in wanted]
    if going := _spellings(now) - _spellings(wanted):
        if _spellings(now) - going:
            await _check_no_links(writing.client, rem_id)

        def none_is_left(answer: Any) -> bool:
            return going.isdisjoint(_spellings(content.alias_texts(answer)))

        clear = on(rem_id, "removePowerup", powerupCode=_ALIASES)
        read = on(rem_id, "getAliases").picking("text")
        settings.insert(0, Setting("set of aliases", clear, read, none_is_left))
    async with writing.step(step) as sending:
        await content.bring_about(sending, settings)


async def _check_no_links(client: Client, rem_id: str) -> None:
    """An alias that is added again has a new id."""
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
