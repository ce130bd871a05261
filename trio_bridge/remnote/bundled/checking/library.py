"""Facts about the whole knowledge base. They only read, and report nothing of it but counts.

Cancelling leaves nothing behind.
"""

from collections.abc import Sequence
from typing import Any

import trio

from trio_bridge.calls import Failure
from trio_bridge.remnote.bundled.calls import Call, call, on
from trio_bridge.remnote.bundled.checking.scratch import Scratch, ShortfallError, expect
from trio_bridge.remnote.bundled.records import ids_in, records
from trio_bridge.remnote.bundled.searches import search_call
from trio_bridge.remnote.errors import RequestError

_SAMPLED_CARDS = 20
_TIMED_READS = 200
# What each call is reported to take on live RemNote, in milliseconds. None if nobody has said.
_REPORTED = {
    "rem.findOne": 0.5,
    "rem.createSingleRemWithMarkdown": 25,
    "rem.addTag": 74,
    "rem.setText": None,
    "rem.setParent": None,
}
_TIMES_SLOWER = 20


async def _get_all(scratch: Scratch, read: Call) -> tuple[list[Any], str]:
    """The answer, and how long it took. RemNote has deprecated these calls."""
    started = trio.current_time()
    try:
        answer = await scratch.client.bulk(read)
    except RequestError as error:
        if error.failure is not Failure.REFUSED and not error.timed_out:
            raise
        raise ShortfallError(f"{read.method} is not available. {error.message}") from error
    return answer or [], f"in {trio.current_time() - started:.1f} s"


async def open_note(scratch: Scratch) -> str:
    client = scratch.client
    ids = ids_in([await client.one(call("focus.getFocusedRem").picking("_id"))])
    if pane := await client.one(call("window.getFocusedPaneId")):
        ids.append(await client.one(call("window.getOpenPaneRemId", paneId=pane)))
    if not await client.records(filter(None, ids)):
        raise ShortfallError("RemNote names no open note. If none is open, open one and repeat.")
    return "RemNote names the open note."


async def today(titles: Sequence[str], scratch: Scratch) -> str:
    """RemNote's own call for the daily document would make it, so a read goes by its title."""
    for title in titles:
        hits = records(await scratch.client.bulk(search_call(title)))
        titled = [hit.id for hit in hits if hit.text == [title]]
        if await scratch.client.which(titled, "hasPowerup", powerupCode="d"):
            return "Today's daily document is found by its title."
    raise ShortfallError(
        "No daily document has today's date in a known form. If there is one, reads of @today "
        "will miss it."
    )


async def all_notes(scratch: Scratch) -> str:
    notes, took = await _get_all(scratch, call("rem.getAll").picking("_id"))
    if scratch.id not in ids_in(notes):
        raise ShortfallError("rem.getAll missed a new note.")
    return f"rem.getAll gave {len(notes):,} notes {took}."


async def reviews(scratch: Scratch) -> str:
    cards, took = await _get_all(scratch, call("card.getAll").picking("_id", "remId", "history"))
    found = [review for card in cards for review in card.get("history") or ()]
    for review in found:
        expect(
            all(isinstance(review.get(key), int | float) for key in ("date", "score")),
            f"A review lacks a number for its date or score. Its keys are {sorted(review)}.",
        )
    # Tools read a note's cards with getCards, which may leave out those that are out of practice.
    reviewed = {card["_id"]: card for card in cards if card.get("history")}
    sample = [card["remId"] for card in reviewed.values()][:_SAMPLED_CARDS]
    for own in (await scratch.client.ask(sample, "getCards")).values():
        for card in own or ():
            expect(card.get("history") or card["_id"] not in reviewed, "getCards left reviews out.")
    counted = f"card.getAll gave {len(cards):,} cards {took}"
    if not found:
        raise ShortfallError(f"{counted}, and no review. If you have made some, report this.")
    return f"{counted}, with {len(found):,} reviews."


async def speed(scratch: Scratch) -> str:
    await scratch.run(*[on(scratch.id, "findOne").picking("_id")] * _TIMED_READS)
    times = {m: taken for m in _REPORTED if (taken := scratch.milliseconds(m)) is not None}
    listed = ", ".join(f"{m.removeprefix('rem.')} {taken:.1f} ms" for m, taken in times.items())
    for method, taken in times.items():
        if (reported := _REPORTED[method]) and taken > _TIMES_SLOWER * reported:
            raise ShortfallError(
                f"Per call: {listed}. Others report {reported} ms for {method}, so large jobs "
                "will be slow."
            )
    return f"Per call: {listed}."
