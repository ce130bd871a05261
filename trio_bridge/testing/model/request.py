"""One running request: what it asks, and the plugin and notes that it runs against."""

from collections.abc import Callable, Generator
from typing import Any, TypeVar

import attrs

from .cursors import Snapshots
from .javascript import Json, Thrown, to_string
from .knowledge_base import KnowledgeBase
from .note import Note
from .payload import Payload
from .search_index import SearchKind
from .settings import PluginSettings
from .versions import Version

T = TypeVar("T")

#: Work that pauses after each note it touches. Anything may happen to the notes during a pause.
#: A pause may give the number of calls to RemNote since the last. If not, it stands for one.
Work = Generator[Any, None, T]
Steps = Work[Json]


@attrs.define
class RunningRequest:
    action: str
    payload: Payload
    base: KnowledgeBase
    version: Version
    settings: PluginSettings
    snapshots: Snapshots
    search: SearchKind
    index_lag: float
    now: Callable[[], float]
    #: The ids of the notes that a read has looked at.
    touched: set[str] = attrs.Factory(set)
    #: The calls to RemNote that a read has made, beginning with the one that finds its subject.
    calls: int = 1

    def note(self, note_id: object, role: str = "Note") -> Note:
        note = self.base.find(note_id)
        if note is None:
            raise Thrown(f"{role} not found: {to_string(note_id)}")
        return note

    def existing(self, note: Note) -> str:
        """The id of a note found before a pause, during which it may have been deleted."""
        return self.note(note.id).id

    def create(self, text: str, parent: Note | None = None, index: int | None = None) -> Note:
        note = self.base.add(text, self.existing(parent) if parent else None, index=index)
        note.created_at = self.now()
        return note
