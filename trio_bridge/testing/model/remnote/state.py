"""What a running RemNote holds, and how it shows a note."""

import datetime
import math
import random
from collections.abc import Callable, Iterable
from typing import Any

from trio_bridge.testing.model.elements import is_element, to_elements, to_pieces
from trio_bridge.testing.model.javascript import Json, Thrown
from trio_bridge.testing.model.knowledge_base import KnowledgeBase
from trio_bridge.testing.model.note import Note, RichText, without_references

from . import hidden
from .quirks import Quirks

TYPES = {"concept": 1, "descriptor": 2, "portal": 6}
DAY_MS = 86_400_000
#: How long ago the notes that were there at the start were made.
AGE_MS = 30 * DAY_MS


class NotSimulatedError(AssertionError):
    """A call that the simulator has no facts about. It fails the test, and is never an answer."""


class State:
    """`notes`, `quirks`, `settings`, `focused` and `index_lag` may be changed at any time."""

    def __init__(
        self, notes: KnowledgeBase, quirks: Quirks, now: Callable[[], float], seed: int
    ) -> None:
        self.notes = notes
        self.quirks = quirks
        self.now = now
        #: The plugin's settings, by id.
        self.settings: Json = {}
        #: The id of the note that the user has open.
        self.focused: str | None = None
        #: Seconds that search lags, if that is more than the quirk's.
        self.index_lag = 0.0
        self.positions: dict[str, int] = {}
        #: When each card that a call made came to be, by its note's id and its type.
        self.card_births: dict[tuple[str, str], float] = {}
        #: How often each note's cards were replaced by new ones.
        self.renewals: dict[str, int] = {}
        self._chance = random.Random(seed)
        self._started: float | None = None
        self._stamps: dict[str, tuple[object, int]] = {}

    def find(self, note_id: object) -> Note | None:
        return self.notes.find(note_id) or hidden.find(self.notes, note_id)

    def own(self, note_id: object) -> Note:
        """A note that is about to be written to."""
        if note := self.notes.find(note_id):
            return note
        if self.find(note_id):
            raise NotSimulatedError(f"A write to the hidden note {note_id!r} is not simulated.")
        raise Thrown(f"Rem not found: {note_id}")

    def hidden_children(self, note: Note) -> list[Note]:
        return hidden.children(self.notes, note) if self.quirks.hidden_children else []

    def children(self, note: Note) -> list[Note]:
        own = self.notes.children(note.id) if self.notes.find(note.id) else []
        return self.hidden_children(note) + own

    def shuffled(self, notes: list[Note], switch: bool) -> list[Note]:
        if switch:
            self._chance.shuffle(notes)
        return notes

    def wall_ms(self, moment: float) -> int:
        """A time on the steady clock as a date. The user's clock gives that of the first call."""
        if self._started is None:
            self._started = self.now()
        clock = self.notes.clock
        start = clock.replace(tzinfo=clock.tzinfo or datetime.UTC).timestamp() * 1000
        return round(start + (-AGE_MS if moment == -math.inf else (moment - self._started) * 1000))

    def stamp(self, note: Note) -> int:
        """Mark a note as changed just now."""
        before = self._stamps.get(note.id, (None, 0))[1]
        updated = max(self.wall_ms(self.now()), before + 1)
        self._stamps[note.id] = _content(note), updated
        return updated

    def record(self, note: Note) -> Json:
        created = self.wall_ms(note.created_at)
        content, updated = self._stamps.setdefault(note.id, (_content(note), created))
        if content != _content(note):  # The user has edited it.
            updated = self.stamp(note)
        children = [] if self.quirks.empty_children else self.children(note)
        record: Json = {
            "_id": note.id,
            "parent": note.parent,
            "children": [child.id for child in children],
            "text": self.give_text(note.front_text),
            "createdAt": created,
            "u": updated,
            "o": updated,
        }
        if note.back_text is not None:
            record["backText"] = self.give_text(note.back_text)
        if note.type in TYPES or self.quirks.null_type:
            record["type"] = TYPES.get(note.type or "")
        return record

    def records(self, notes: Iterable[Note]) -> list[Json]:
        return [self.record(note) for note in notes]

    def give_text(self, text: RichText) -> list[str | Json]:
        elements = to_elements(text)
        for element in elements if self.quirks.zero_percent else ():
            if isinstance(element, dict) and element["i"] == "i":
                element.setdefault("percent", 0)
        return elements

    def take_text(self, given: Any) -> RichText:
        if not isinstance(given, list) or not all(
            isinstance(e, str) or is_element(e) for e in given
        ):
            raise Thrown("Invalid Method Arguments: expected rich text")
        images = [each for each in given if isinstance(each, dict) and each["i"] == "i"]
        if self.quirks.zero_percent and any(image.get("percent") == 0 for image in images):
            raise Thrown("Invalid Method Arguments: percent must be 25, 50 or 100")
        if self.quirks.trims_leading_space and given and isinstance(given[0], str):
            given = [given[0].lstrip(), *given[1:]]
        text = to_pieces(given)
        return (without_references(text),) if self.quirks.flattens_rich_text else text


def _content(note: Note) -> object:
    return note.parent, note.front_text, note.back_text, note.type, tuple(note.tags)
