"""Facts about cards. Each function gives what it found, or raises. None writes a review.

Cancelling leaves cards in the scratch document.
"""

from collections.abc import Iterable
from typing import Any

import trio

from trio_bridge.remnote.bundled import content
from trio_bridge.remnote.bundled.calls import Call, call, on
from trio_bridge.remnote.bundled.checking.scratch import (
    MAX_LAG_SECONDS,
    MismatchError,
    Scratch,
    expect,
    once_shown,
)
from trio_bridge.remnote.bundled.records import ids_in

_CLOZE_ID = "1000000000000000"
_TYPES = {"f", "b", _CLOZE_ID}


def _cloze(word: str) -> list[Any]:
    return ["One ", {"i": "m", "text": word, "cId": _CLOZE_ID}]


async def _cards_of(scratch: Scratch, notes: Iterable[str]) -> list[dict[str, Any]]:
    answers = await scratch.client.ask(notes, "getCards")
    return [card for answer in answers.values() for card in answer or ()]


async def _due_cards(scratch: Scratch, notes: list[str]) -> dict[str, str]:
    """The ids of a forward card, a backward card and a cloze, by type, once all are due."""

    async def look() -> dict[str, str]:
        cards = await _cards_of(scratch, notes)
        due = {card["cardType"]: card["_id"] for card in cards if card.get("activeNextTime")}
        return due if due.keys() == _TYPES else {}

    if found := await once_shown(look):
        return found
    raise MismatchError(
        f"A two-way card and a cloze were not all due in {MAX_LAG_SECONDS} s. "
        f"getCards gave {await _cards_of(scratch, notes)!r}."
    )


async def _new_cards(scratch: Scratch) -> list[str]:
    card, cloze = await scratch.add("Question", "Cloze")
    await scratch.run(
        on(card, "setBackText", backText=["Answer"]),
        content.direction(card, "both").write,
        on(cloze, "setText", text=_cloze("word")),
    )
    return [card, cloze]


async def _expect_out_of_practice(scratch: Scratch, notes: list[str]) -> None:
    async def none_is_due() -> bool:
        return not any(card.get("activeNextTime") for card in await _cards_of(scratch, notes))

    practised = await scratch.client.which(notes, "getEnablePractice")
    expect(not practised, "setEnablePractice did not switch practice off.")
    expect(await once_shown(none_is_due), "A card was still due with its practice off.")


async def identity(scratch: Scratch) -> str:
    """A card's reviews are kept under its id."""
    [elsewhere] = await scratch.add("Moved cards")
    card, cloze = notes = await _new_cards(scratch)
    started = trio.current_time()
    ids = await _due_cards(scratch, notes)
    lag = trio.current_time() - started
    found = ids_in(await scratch.client.one(call("card.findMany", ids=[*ids.values()])))
    expect({*found} == {*ids.values()}, f"card.findMany gave {len(found)} cards of {len(ids)}.")

    changes: dict[str, list[Call]] = {
        "An edit": [
            on(card, "setText", text=["Another question"]),
            on(card, "setBackText", backText=["Another answer"]),
            on(cloze, "setText", text=_cloze("change")),
        ],
        "A move": [on(note, "setParent", parentId=elsewhere) for note in notes],
    }
    for change, calls in changes.items():
        await scratch.run(*calls)
        await trio.sleep(lag)  # A card that replaces another would be as late as the first.
        expect(await _due_cards(scratch, notes) == ids, f"{change} gave a card a new id.")
    return (
        f"Cards and clozes keep their ids through an edit and a move. They showed in {lag:.1f} s."
    )


async def practice(scratch: Scratch) -> str:
    notes = await _new_cards(scratch)
    await _due_cards(scratch, notes)
    await scratch.run(*(content.practice(note, False).write for note in notes))
    await _expect_out_of_practice(scratch, notes)
    await scratch.run(*(content.practice(note, True).write for note in notes))
    await _due_cards(scratch, notes)
    return "Cards leave practice, and come back."


async def trash(scratch: Scratch) -> str:
    await _expect_out_of_practice(scratch, await scratch.close())
    return "The scratch document is in the trash, and out of practice."
