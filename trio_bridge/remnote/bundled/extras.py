"""Asks RemNote for what a note's record leaves out, at one call a note for each thing.

Cancelling leaves nothing behind.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from attrs import Factory, define

from trio_bridge.remnote.bundled.calls import call, on
from trio_bridge.remnote.bundled.cards import in_practice, may_have_cloze
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.records import KEYS, Record, ids_in, records
from trio_bridge.remnote.bundled.rich_text_lines import LIST_ITEM, MULTIPLE_CHOICE, Answer
from trio_bridge.remnote.models import Card, Extra

Families = Mapping[str, Sequence[str]]
"""Each parent's children, in order. A note that is not in it has none."""

# Enough to get past a hidden row and a remark.
_FIRST_FEW = 3
_DAILY = "d"
# Those that ordinary notes have: document, daily, answer, heading, aliases, list, choices, paused,
# deck.
_BUILT_IN = ("o", _DAILY, "w", "r", "l", LIST_ITEM, MULTIPLE_CHOICE, "u", "de")


@define
class Extras:
    """Some notes' extras, by id."""

    directions: dict[str, str] = Factory(dict)
    answers: dict[str, Answer] = Factory(dict)  # Of the cards that their children answer.
    headings: dict[str, str | None] = Factory(dict)
    documents: set[str] = Factory(set)
    dailies: set[str] = Factory(set)
    tags: dict[str, list[Record]] = Factory(dict)
    aliases: dict[str, list[list[Any]]] = Factory(dict)
    cards: dict[str, tuple[Card, ...]] = Factory(dict)

    @classmethod
    async def read(
        cls, client: Client, notes: Sequence[Record], wanted: Extra, families: Families | None
    ) -> Self:
        found, ids = cls(), [note.id for note in notes]
        if Extra.ANSWERS in wanted:
            # Few cards with a back are such cards, so their children are not listed just for this.
            asked = [note.id for note in notes if families is not None or not note.back]
            few = None if Extra.LATE_ANSWERS in wanted else _FIRST_FEW
            found.answers = await _answers(client, asked, families, few)
        if Extra.DIRECTION in wanted:
            cards = [note.id for note in notes if note.back or note.id in found.answers]
            found.directions = await client.ask(cards, "getPracticeDirection")
        if Extra.HEADING in wanted:
            found.headings = await client.ask(ids, "getFontSize")
        if Extra.DOCUMENT in wanted:
            found.documents = await client.which(ids, "isDocument")
            found.dailies = await client.which(ids, "hasPowerup", powerupCode=_DAILY)
        if Extra.TAGS in wanted:
            found.tags = await _tags(client, ids)
        if Extra.ALIASES in wanted:
            answers = await client.run([on(i, "getAliases").picking("text") for i in ids])
            found.aliases = {
                rem_id: [alias.get("text") or [] for alias in answer or () if alias]
                for rem_id, answer in zip(ids, answers, strict=True)
            }
        if Extra.CARDS in wanted:
            possible = [
                note
                for note in notes
                if families is None or families.get(note.id) or note.back or may_have_cloze(note)
            ]
            found.cards = await in_practice(client, possible)
        return found


async def _answers(
    client: Client, ids: Sequence[str], families: Families | None, few: int | None
) -> dict[str, Answer]:
    """RemNote marks the lines of an answer, and not the card that they belong to."""
    if families is None:
        listed = await client.run([on(i, "getChildrenRem").picking("_id") for i in ids])
        families = dict(zip(ids, map(ids_in, listed), strict=True))
    parents = {child: parent for parent in ids for child in families.get(parent, ())[:few]}
    lines = await client.which(parents, "isMultilineCard")
    first = {parents[child]: child for child in reversed(parents) if child in lines}
    choices = await client.which(first, "hasPowerup", powerupCode=MULTIPLE_CHOICE)
    listed_lines = await client.which(first.values(), "hasPowerup", powerupCode=LIST_ITEM)
    return {
        card: "choices" if card in choices else "list" if line in listed_lines else "lines"
        for card, line in first.items()
    }


async def _tags(client: Client, ids: Sequence[str]) -> dict[str, list[Record]]:
    found = [*map(records, await client.run([on(i, "getTagRems").picking(*KEYS) for i in ids]))]
    if any(found) and client.powerups is None:
        look_ups = [call("powerup.getPowerupByCode", powerupCode=code) for code in _BUILT_IN]
        client.powerups = set(ids_in(await client.run([one.picking("_id") for one in look_ups])))
    return {
        rem_id: [tag for tag in tags if tag.id not in (client.powerups or ())]
        for rem_id, tags in zip(ids, found, strict=True)
    }
