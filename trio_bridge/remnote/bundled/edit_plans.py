"""Works out which fields an `Edit` changes. Cancelling leaves nothing behind."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

from attrs import evolve, frozen

from trio_bridge.calls import refuse
from trio_bridge.outlines import card_syntax
from trio_bridge.outlines.card_syntax import split_card
from trio_bridge.remnote import line_edits
from trio_bridge.remnote.bundled import family, fields, lineage, markers, rich_text, rich_text_lines
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.extras import Extras
from trio_bridge.remnote.bundled.fields import Difference, Field
from trio_bridge.remnote.bundled.records import Record
from trio_bridge.remnote.bundled.rich_text import BY_ID, RichText
from trio_bridge.remnote.bundled.rich_text_lines import Stored, line_of
from trio_bridge.remnote.bundled.texts import Texts
from trio_bridge.remnote.changes import Edit, Edited
from trio_bridge.remnote.models import Extra

_STAYS_TYPED = "It stays a concept or descriptor: RemNote lets no plugin make a note plain again."
_BECOMES_TYPED = "It becomes a concept or descriptor, and RemNote lets no plugin make it plain."
_NO_ANSWERS = "It has no children to answer it, so it is no multi-line card. Add them, then edit."


@frozen
class Plan:
    outcome: Edited
    differences: Sequence[Difference]
    tags: Sequence[str]


@frozen
class Original:
    """A note as it was read for an edit."""

    record: Record
    stored: Stored
    titles: Mapping[str, str]
    children: Sequence[str]

    @classmethod
    async def read(cls, client: Client, rem_id: str) -> Self:
        note = await lineage.note(client, rem_id)
        if markers.is_trash(note):
            raise refuse("That is the bridge's trash, which it knows by its title.")
        front, back = rich_text.sides(note.text, note.back)
        children = [child.id for child in await family.children(client, rem_id)]
        sided = evolve(note, text=front, back=back)
        extras = await Extras.read(client, [sided], Extra.MARKS, {rem_id: children})
        form = extras.directions.get(rem_id), extras.answers.get(rem_id), extras.headings[rem_id]
        texts = await Texts.of(client, [front, back or []])
        return cls(note, Stored(front, back, note.type, *form), texts.titles, children)

    @property
    def line(self) -> str:
        return line_of(self.stored, self.titles)

    def check_expected(self, change: Edit) -> None:
        # An outline may miss that a card's children answer it.
        unanswered = line_of(evolve(self.stored, answer=None), self.titles)
        line_edits.check_expected(change, [self.line, unanswered])

    def new_references(self, change: Edit) -> list[str]:
        names = card_syntax.references(line_edits.line_after(change, self.line))
        return [name for name in names if name not in self._own_ids and not name.startswith(BY_ID)]

    @property
    def _own_ids(self) -> dict[str, str]:
        ids = rich_text.referenced_ids(self.stored.front + (self.stored.back or []))
        return {self.titles[rem_id]: rem_id for rem_id in ids if rem_id in self.titles}

    async def plan(
        self, client: Client, change: Edit, ids: Mapping[str, str], new_id: Callable[[], str]
    ) -> Plan:
        """`ids` has a note for each of the `new_references`."""
        old, line = self.stored, line_edits.line_after(change, self.line)
        new = rich_text_lines.stored(line, self._own_ids | {**ids}, new_id, old, self.titles)
        # A side whose spelling is unchanged may still hold what no line shows.
        was, becomes = (split_card(line_edits.split_heading(each)[1]) for each in (self.line, line))
        if becomes.front == was.front:
            new = evolve(new, front=old.front)
        if becomes.mark and becomes.back == was.back:
            new = evolve(new, back=old.back)
        remarks = []
        if new.answer and not self.children:
            new = evolve(new, answer=None)
            remarks.append(_NO_ANSWERS)
        is_card = bool(new.back or new.answer)
        if change.direction and not is_card:
            raise refuse("It has no back, so it has no direction. Give a back too.")
        if old.front and not new.front:
            raise refuse("The edit would leave the note without a front.")
        markers.check_free(rich_text.plain(new.front, {}), at_top_level=not self.record.parent)
        if old.type and not new.type and is_card and (old.back or old.answer):
            remarks.append(_STAYS_TYPED)
        new = evolve(new, type=new.type or old.type, direction=change.direction or new.direction)
        wanted = self._fields(new) | await self._answer_fields(client, new)
        now = await fields.values(client, [*wanted])
        # The texts as they were planned from, so that a change since then stops the write.
        now |= {self._own("text"): self.record.text, self._own("back"): self.record.back}
        found = [
            Difference(f, now[f], wanted[f]) for f in wanted if not f.is_same(now[f], wanted[f])
        ]
        titles = (await Texts.of(client, [new.front, new.back or []])).titles
        outcome = Edited(
            was=self.line,
            becomes=line_of(new, {rem_id: title for title, rem_id in ids.items()} | titles),
            changed=bool(found),
            remarks=tuple(remarks),
            lasting=_BECOMES_TYPED if new.type and not old.type else None,
        )
        return Plan(outcome, found, new.tags)

    def _own(self, name: str) -> Field:
        return Field(self.record.id, name)

    def _fields(self, new: Stored) -> dict[Field, Any]:
        text, back = self._as_kept(new.front, new.back or None)
        wanted = {"text": text, "back": back, "type": new.type, "heading": new.heading}
        if new.back or new.answer:
            wanted["direction"] = new.direction or "forward"
        return {self._own(name): value for name, value in wanted.items()}

    def _as_kept(self, front: RichText, back: RichText | None) -> tuple[RichText, RichText | None]:
        """A card that keeps its back in its text, behind a separator, goes on doing so."""
        rest = self.record.text[len(self.stored.front) :]
        if not (rest and back):
            return front, back
        return (front + rest, back) if self.record.back else (front + rest[:1] + back, None)

    async def _answer_fields(self, client: Client, new: Stored) -> dict[Field, Any]:
        """RemNote marks the lines of an answer, and not the card that they belong to."""
        if new.answer == self.stored.answer:
            return {}
        marked = await client.which(self.children, "isMultilineCard")
        wanted = {self._own("choices"): new.answer == "choices"}
        for child in self.children:
            if child in marked or not marked:
                wanted[Field(child, "answer")] = bool(new.answer)
                wanted[Field(child, "list item")] = new.answer == "list"
        return wanted
