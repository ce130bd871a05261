"""Reads a note's cards and their reviews. Cancelling leaves nothing behind.

Each note is asked: RemNote's list of all cards is as slow for each card, and counts paused ones as
due.
"""

from collections.abc import Sequence
from typing import Any

from trio_bridge.remnote.bundled.calls import on, unreadable
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.records import Record
from trio_bridge.remnote.models import Card, Grade

# Any other score stands for a skip, a reset or a change by hand.
_GRADES: dict[float, Grade] = {0: "again", 0.5: "hard", 1: "good", 1.5: "easy"}
_SIDES = {"f": "forward", "b": "backward"}
_KEYS = ("cardType", "history", "activeNextTime")


def may_have_cloze(note: Record) -> bool:
    elements = (each for each in note.text + (note.back or []) if isinstance(each, dict))
    return any(element.get("cId") or element.get("blocks") for element in elements)


async def in_practice(client: Client, notes: Sequence[Record]) -> dict[str, tuple[Card, ...]]:
    """By their notes' ids. RemNote leaves out a paused card, and gives a disabled one no date."""
    answers = await client.run([on(note.id, "getCards").picking(*_KEYS) for note in notes])
    try:
        return {
            note.id: tuple(_card(note, raw) for raw in cards or () if raw.get("activeNextTime"))
            for note, cards in zip(notes, answers, strict=True)
        }
    except (KeyError, TypeError, AttributeError) as error:
        raise unreadable(error) from error


def _card(note: Record, raw: dict[str, Any]) -> Card:
    history = sorted(raw.get("history") or (), key=lambda review: review["date"])
    grades = tuple(_GRADES[review["score"]] for review in history if review["score"] in _GRADES)
    asks = _SIDES.get(raw["cardType"]) or _cloze(note, raw["cardType"])
    return Card(asks, raw["activeNextTime"] / 1000, grades)


def _cloze(note: Record, cloze_id: str) -> str:
    elements = (each for each in note.text + (note.back or []) if isinstance(each, dict))
    hidden = "".join(each.get("text", "") for each in elements if each.get("cId") == cloze_id)
    return "{{" + (hidden or "…") + "}}"
