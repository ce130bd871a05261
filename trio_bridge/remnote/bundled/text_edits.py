"""Changes a title or a table cell, and takes that back, down to the last element of rich text.

Cancelling leaves the change in doubt once it is sent, and keeps any stubs that were made.
"""

from collections.abc import Sequence
from typing import Any, Self

from attrs import evolve, frozen

from trio_bridge.calls import refuse
from trio_bridge.remnote.bundled import (
    content,
    lineage,
    markers,
    named_notes,
    rich_text,
    rich_text_edits,
)
from trio_bridge.remnote.bundled.calls import Call, on
from trio_bridge.remnote.bundled.content import Setting
from trio_bridge.remnote.bundled.sending import Writing
from trio_bridge.remnote.bundled.texts import Texts
from trio_bridge.remnote.changes import OldText, Retitle, Revert, Reverted, SetProperty
from trio_bridge.remnote.journal.steps import Kind, Step
from trio_bridge.remnote.models import PropertySet


@frozen
class _Text:
    """A note's front, or with a `column` one of its cells, as it was read."""

    rem_id: str
    column: str | None
    answer: Any = None

    async def fresh(self, writing: Writing) -> Self:
        await lineage.note(writing.client, self.rem_id)
        return evolve(self, answer=await writing.client.one(self._read))

    @property
    def old(self) -> list[Any]:
        return self._text_in(self.answer)

    @property
    def guard(self) -> Call:
        return self._read.expecting(self.answer)

    def setting(self, new: list[Any]) -> Setting:
        if self.column:
            value = {"value": rich_text.repaired(new)} if new else {}
            write = on(self.rem_id, "setTagPropertyValue", propertyId=self.column, **value)
        else:
            write = on(self.rem_id, "setText", text=rich_text.repaired(new))
        what = "cell" if self.column else "text"
        return Setting(what, write, self._read, lambda now: rich_text.same(new, self._text_in(now)))

    @property
    def _read(self) -> Call:
        if self.column:
            return on(self.rem_id, "getTagPropertyValue", propertyId=self.column)
        return on(self.rem_id, "findOne").picking("text")

    def _text_in(self, answer: Any) -> list[Any]:
        return (answer if self.column else (answer or {}).get("text")) or []


async def retitle(writing: Writing, name: str, change: Retitle, final: bool) -> None:
    if writing.is_done(name):
        return
    text = await _Text(change.rem_id, None).fresh(writing)
    note = await writing.client.record(change.rem_id)
    markers.check_free(change.title.strip(), at_top_level=note.parent is None)
    # A card may keep its back in the same text, behind a separator.
    front, _ = rich_text.sides(text.old, None)
    new = await _converted(writing, name, change.title, front) + text.old[len(front) :]
    step = Step(name=name, kind=Kind.TITLE, target=change.rem_id, final=final)
    await _edit(writing, step, text, new, change.reverses)


async def set_property(
    writing: Writing, name: str, change: SetProperty, final: bool
) -> PropertySet:
    client, value = writing.client, change.value
    if not writing.is_done(name):
        column = (await client.records([change.column_id])).get(change.column_id)
        if not (
            column
            and column.parent == change.table_id
            and await client.which([column.id], "isSlot")
        ):
            raise refuse(
                f"{change.column_id!r} is not a column of the table {change.table_id}. "
                "remnote_read_table lists its columns."
            )
        text = await _Text(change.rem_id, column.id).fresh(writing)
        new = await _converted(writing, name, value.text or "", text.old)
        joining = await content.unmet(client, [content.tag(change.rem_id, change.table_id)])
        cell = {"table": change.table_id, "column": column.id, "joined": bool(joining)}
        step = Step(name=name, kind=Kind.PROPERTY, target=change.rem_id, final=final, undo=cell)
        new = [{"i": "q", "_id": value.rem_id}] if value.rem_id else new
        await _edit(writing, step, text, new, change.reverses, joining)
    return PropertySet(
        rem_id=change.rem_id,
        tag_rem_id=change.table_id,
        property_rem_id=change.column_id,
        value_kind=value.kind,
    )


async def revert(writing: Writing, name: str, change: Revert, final: bool) -> Reverted | None:
    attempt, record = change.attempt, change.attempt.undo or {}
    if not writing.is_done(name):
        text = await _Text(attempt.target or "", record.get("column")).fresh(writing)
        was, became = record["exact"]["was"], record["exact"]["is"]
        # Our own first sending may have brought the old text back already.
        resending = writing.steps.attempted(name) and rich_text.same(was, text.old)
        if not (resending or rich_text.same(became, text.old)):
            return None
        cell = (
            {"table": record["table"], "column": text.column, "joined": False}
            if text.column
            else None
        )
        step = Step(name=name, kind=attempt.kind, target=text.rem_id, final=final, undo=cell)
        await _edit(writing, step, text, was, attempt.id)
    return Reverted()


async def _converted(writing: Writing, name: str, markdown: str, old: list[Any]) -> list[Any]:
    titles = (await Texts.of(writing.client, [old])).titles
    wanted = rich_text_edits.wanted(markdown, old, titles)
    ids = {title: await named_notes.referred_to(writing, title) for title in wanted}
    return rich_text_edits.rich_text(markdown, ids, writing.cloze_ids(name), old, titles)


async def _edit(
    writing: Writing,
    step: Step,
    text: _Text,
    new: list[Any],
    reverses: int | None,
    first: Sequence[Setting] = (),
) -> None:
    texts = await Texts.of(writing.client, [text.old, new])
    shown = OldText(texts.shown(text.old), texts.shown(new), texts.references(text.old))
    undo = (step.undo or {}) | shown.record(reverses) | {"exact": {"was": text.old, "is": new}}
    if before := writing.first_record(step.name):
        # What the first sending found is what an undo must restore, unless there is newer text.
        ours = rich_text.same(before.get("exact", {}).get("is", new), text.old)
        undo = before if ours else undo | {key: before[key] for key in before.keys() & {"joined"}}
    async with writing.step(evolve(step, undo=undo)) as sending:
        changing = [] if new == text.old else [text.setting(new)]
        await content.bring_about(sending, [*first, *changing], text.guard)
