"""Reads all that a backup keeps of some notes. Cancelling leaves nothing behind."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from attrs import evolve

from trio_bridge.calls import Failure
from trio_bridge.remnote.bundled import tables
from trio_bridge.remnote.bundled.calls import call, on
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.extras import Extras
from trio_bridge.remnote.bundled.records import CONCEPT, DESCRIPTOR, Record
from trio_bridge.remnote.bundled.texts import Texts
from trio_bridge.remnote.concurrency import paced
from trio_bridge.remnote.errors import RequestError
from trio_bridge.remnote.models import Extra
from trio_bridge.remnote.saved_notes import POWERUPS, Saved, SavedNote

TYPES: dict[int | None, str] = {CONCEPT: "concept", DESCRIPTOR: "descriptor"}
DECK_STATUS = {"powerupCode": "de", "powerupSlot": "s"}

_EXTRAS = Extra.HEADING | Extra.TAGS | Extra.ALIASES
_Cards = Mapping[str, list[dict[str, Any]]]


class Saver:
    """Asks for the list of all cards only once, as nothing else has the paused and disabled."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._all_cards: _Cards | None = None
        self._unseen: list[str] = []

    async def saved(self, rem_ids: Sequence[str], whole: bool) -> Saved:
        found = await self._client.records(rem_ids)
        records = [found[rem_id] for rem_id in rem_ids if rem_id in found]
        notes = [SavedNote(id=r.id, parent=r.parent, text=r.text, back=r.back) for r in records]
        if whole:
            notes = await self._whole(records, notes)
        named = [{"i": "q", "_id": i} for note in notes for i in (*note.tags, *note.cells)]
        texts = await Texts.of(self._client, [named, *(t for note in notes for t in note.texts)])
        return Saved(notes, texts.titles, self._unseen)

    async def _whole(self, records: Sequence[Record], bare: Sequence[SavedNote]) -> list[SavedNote]:
        client, ids = self._client, [record.id for record in records]
        extras = await Extras.read(client, records, _EXTRAS, None)
        directions = await client.ask(ids, "getPracticeDirection")
        practice = await client.ask(ids, "getEnablePractice")
        answers = await client.which(ids, "isMultilineCard")
        documents = await client.which(ids, "isDocument")
        having = {
            code: await client.which(ids, "hasPowerup", powerupCode=code) for code in POWERUPS
        }
        decks = sorted(having[DECK_STATUS["powerupCode"]])
        statuses = await client.ask(decks, "getPowerupProperty", **DECK_STATUS)
        columns = await client.ask(sorted(await client.which(ids, "isSlot")), "getPropertyType")
        cells = await tables.filled_cells(client, extras.tags)
        cards = await self._cards(ids)
        return [
            evolve(
                note,
                type=TYPES.get(record.type),
                direction=directions[note.id],
                practice=practice[note.id] is not False,
                answer=note.id in answers,
                heading=extras.headings[note.id] or None,
                document=note.id in documents,
                powerups=[code for code in POWERUPS if note.id in having[code]],
                deck=statuses.get(note.id) or None,
                column=(columns[note.id] or "text") if note.id in columns else None,
                aliases=extras.aliases[note.id],
                tags=[tag.id for tag in extras.tags[note.id]],
                cells=cells.get(note.id, {}),
                cards=cards.get(note.id, []),
            )
            for record, note in zip(records, bare, strict=True)
        ]

    async def _cards(self, ids: Sequence[str]) -> _Cards:
        if self._all_cards is None and not self._unseen:
            try:
                every = await self._client.bulk(call("card.getAll"))
            except RequestError as error:
                if error.failure is not Failure.REFUSED:
                    raise
                self._unseen = [
                    f"RemNote would not list all its cards. {error.message} So the review history "
                    "of paused and disabled cards may be missing. Their notes are all there."
                ]
            else:
                by_note = defaultdict(list)
                async for card in paced(filter(None, every or ())):
                    by_note[card.get("remId")].append(card)
                self._all_cards = by_note
        if self._all_cards is not None:
            return self._all_cards
        answers = await self._client.run([on(rem_id, "getCards") for rem_id in ids])
        return {i: [*filter(None, own or ())] for i, own in zip(ids, answers, strict=True)}
