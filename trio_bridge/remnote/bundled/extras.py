"""Asks RemNote for what a note's record leaves out, at one call a note for each thing.

Cancelling leaves nothing behind.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from attrs import Factory, define

from trio_bridge.remnote.bundled.calls import call, on
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.records import KEYS, Record, ids_in, records
from trio_bridge.remnote.models import Extra

Families = Mapping[str, Sequence[str]]
"""Each parent's children, in order. A note that is not in it has none."""

# Enough to get past a hidden row and a remark.
_FIRST_FEW = 3
_DAILY = "d"
# Those that ordinary notes have: document, daily, answer, heading, aliases, list, choices, paused.
_BUILT_IN = ("o", _DAILY, "w", "r", "l", "i", "mc", "u")


@define
class Extras:
    """Some notes' extras, by id."""

    directions: dict[str, str] = Factory(dict)
    answered: set[str] = Factory(set)  # The cards whose children are their answer.
    headings: dict[str, str | None] = Factory(dict)
    documents: set[str] = Factory(set)
    dailies: set[str] = Factory(set)
    tags: dict[str, list[Record]] = Factory(dict)
    aliases: dict[str, list[list[Any]]] = Factory(dict)

    @classmethod
    async def read(
        cls, client: Client, notes: Sequence[Record], wanted: Extra, families: Families | None
    ) -> Self:
        found, ids = cls(), [note.id for note in notes]
        if Extra.ANSWERS in wanted:
            backless = [note.id for note in notes if not note.back]
            few = None if Extra.LATE_ANSWERS in wanted else _FIRST_FEW
            found.answered = await _answered(client, backless, families, few)
        if Extra.DIRECTION in wanted:
            cards = [note.id for note in notes if note.back or note.id in found.answered]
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
        return found


async def _answered(
    client: Client, ids: Sequence[str], families: Families | None, few: int | None
) -> set[str]:
    """RemNote marks the lines of an answer, and not the card that they belong to."""
    if families is None:
        listed = await client.run([on(i, "getChildrenRem").picking("_id") for i in ids])
        families = dict(zip(ids, map(ids_in, listed), strict=True))
    parents = {child: parent for parent in ids for child in families.get(parent, ())[:few]}
    return {parents[child] for child in await client.which(parents, "isMultilineCard")}


async def _tags(client: Client, ids: Sequence[str]) -> dict[str, list[Record]]:
    found = [*map(records, await client.run([on(i, "getTagRems").picking(*KEYS) for i in ids]))]
    if any(found) and client.powerups is None:
        look_ups = [call("powerup.getPowerupByCode", powerupCode=code) for code in _BUILT_IN]
        client.powerups = set(ids_in(await client.run([one.picking("_id") for one in look_ups])))
    return {
        rem_id: [tag for tag in tags if tag.id not in (client.powerups or ())]
        for rem_id, tags in zip(ids, found, strict=True)
    }
