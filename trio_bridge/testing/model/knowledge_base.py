"""The notes themselves: a tree, with the look-ups and edits that RemNote offers."""

import datetime
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from types import MappingProxyType

from . import elements, file_format
from .javascript import Json
from .note import CARD_MARKS, Note, RichText, without_references
from .sample import sample_document

MAX_NOTES_BYTES = 64 * 2**20

_MADE_HERE = re.compile(r"new(\d{3,9})", re.ASCII)


class KnowledgeBase:
    """A user's notes. Tests judge a write by them, and edit them as the user would in RemNote.

    Methods take ids, and raise `KeyError` for one that no note has.
    """

    def __init__(self, clock: datetime.datetime = file_format.DEFAULT_CLOCK) -> None:
        #: The user's local time, which dates journal entries. It stands still unless it is set.
        self.clock = clock
        #: What RemNote calls it. Only the bundled plugin tells.
        self.id, self.name = "kb-main", "My notes"
        self._notes: dict[str, Note] = {}
        self._children: dict[str | None, list[Note]] = {None: []}
        self._by_name: dict[str, dict[str, Note]] = {}
        self._by_tag: dict[str, dict[str, Note]] = {}
        self._serials = itertools.count()
        self._last_id = 0

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "KnowledgeBase":
        """Read a JSON file. A `ValueError` names the file, the note and what is wrong with it."""
        try:
            return cls.from_json(file_format.decode(file_format.read_whole(path, MAX_NOTES_BYTES)))
        except ValueError as error:
            raise ValueError(f"{os.fspath(path)}: {error}") from None

    @classmethod
    def from_json(cls, document: object) -> "KnowledgeBase":
        clock, notes = file_format.read_document(document)
        base = cls(clock)
        for note in notes:
            base._enter(note, None)
        return base

    @classmethod
    def sample(cls) -> "KnowledgeBase":
        """A fresh copy of a few documents, cards and tags, a table and an inbox."""
        return cls.from_json(sample_document())

    def to_json(self) -> Json:
        """What `from_json` reads. One list gives both age and sibling order; the latter wins."""
        siblings = {parent: iter(children) for parent, children in self._children.items()}
        notes = [next(siblings[note.parent]) for note in self._notes.values()]
        return {"clock": self.clock.isoformat(), "notes": list(map(file_format.write_note, notes))}

    # Looking

    @property
    def notes(self) -> Mapping[str, Note]:
        """Every note by its id, oldest first."""
        return MappingProxyType(self._notes)

    def find(self, note_id: object) -> Note | None:
        return self._notes.get(note_id) if isinstance(note_id, str) else None

    def children(self, note_id: str | None) -> list[Note]:
        """A note's children in order, or with `None` the top-level notes."""
        return self._children[note_id].copy()

    def child_count(self, note_id: str | None) -> int:
        return len(self._children[note_id])

    def ancestors(self, note_id: str) -> Iterator[Note]:
        """Nearest first."""
        note = self._notes[note_id]
        while note.parent is not None:
            note = self._notes[note.parent]
            yield note

    def descendants(self, note_id: str | None) -> Iterator[tuple[int, Note]]:
        """Everything under a note in document order, each with its level (0 for a child)."""
        stack = [(0, child) for child in reversed(self._children[note_id])]
        while stack:
            level, note = stack.pop()
            yield level, note
            stack += [(level + 1, child) for child in reversed(self._children[note.id])]

    def titled(self, text: str) -> list[Note]:
        """The notes whose title is exactly `text`, oldest first."""
        return [note for note in self._notes.values() if note.title == text]

    def named(self, name: str) -> list[Note]:
        """The notes that RemNote's look-up by name chooses from, oldest first."""
        return _oldest_first(self._by_name.get(name, {}))

    def tagged(self, tag_id: str) -> list[Note]:
        """The notes that carry a tag, oldest first."""
        return _oldest_first(self._by_tag.get(tag_id, {}))

    def tag_names(self, note_id: str) -> list[str]:
        return [self._notes[tag].title for tag in self._notes[note_id].tags]

    def outline(self, note_id: str | None = None) -> str:
        """Everything under a note as plain `- front >> back` lines, indented two spaces a level."""
        lines = []
        for level, note in self.descendants(note_id):
            back = f" {CARD_MARKS.get(note.type or '', '>>')} {note.back}" if note.back else ""
            lines.append(f"{'  ' * level}- {note.title}{back}\n")
        return "".join(lines)

    def rich_text(self, note_id: str, *, back: bool = False) -> list[str | Json] | None:
        """A note's front or back as RemNote holds it: strings and `{"i": ...}` elements."""
        note = self._notes[note_id]
        text = note.back_text if back else note.front_text
        return None if text is None else elements.to_elements(text)

    # Editing

    def new_id(self) -> str:
        self._last_id += 1
        return f"new{self._last_id:03}"

    def add(
        self,
        text: str,
        parent: str | None = None,
        *,
        id: str | None = None,
        index: int | None = None,
        back: str | None = None,
        document: bool = False,
        tags: Iterable[str] = (),
    ) -> Note:
        """Add a note, last among its siblings unless `index` says where. `text` is literal."""
        if id in self._notes:
            raise ValueError(f"There is already a note with the id {id!r}.")
        if parent not in self._children:
            raise KeyError(parent)
        tag_ids = [self._notes[tag].id for tag in dict.fromkeys(tags)]
        note = Note(id or self.new_id(), parent, (text,), document=document, tags=tag_ids)
        if back is not None:
            note.back_text, note.direction = (back,), "forward"
        self._enter(note, index)
        return note

    def retitle(self, note_id: str, text: str | RichText) -> None:
        note = self._notes[note_id]
        self._forget_name(note)
        note.front_text = (text,) if isinstance(text, str) else text
        self._index_name(note)

    def move(self, note_id: str, parent: str | None, index: int | None = None) -> None:
        """Move a note with its descendants. `index` counts its new siblings (default: last)."""
        note, siblings = self._notes[note_id], self._children[parent]
        if parent is not None and self.is_within(parent, note_id):
            raise ValueError(f"Note {note_id!r} cannot go under itself or its own descendant.")
        self._children[note.parent].remove(note)
        note.parent = parent
        siblings.insert(len(siblings) if index is None else index, note)

    def is_within(self, note_id: str, root_id: str) -> bool:
        """Whether a note is `root_id` or lies anywhere under it."""
        return note_id == root_id or any(note.id == root_id for note in self.ancestors(note_id))

    def tag(self, note_id: str, tag_id: str) -> None:
        note, tag = self._notes[note_id], self._notes[tag_id]
        if tag.id not in note.tags:
            note.tags.append(tag.id)
            self._by_tag.setdefault(tag.id, {})[note.id] = note

    def untag(self, note_id: str, tag_id: str) -> None:
        note = self._notes[note_id]
        if tag_id in note.tags:
            note.tags.remove(tag_id)
            del self._by_tag[tag_id][note.id]

    def remove(self, note_id: str) -> None:
        """Delete a note and its descendants. Notes tagged with any of them lose that tag."""
        root = self._notes[note_id]
        self._children[root.parent].remove(root)
        for note in [root, *(note for _, note in self.descendants(note_id))]:
            for tag in note.tags.copy():
                self.untag(note.id, tag)
            for member in self._by_tag.pop(note.id, {}).values():
                member.tags.remove(note.id)
            self._forget_name(note)
            del self._notes[note.id], self._children[note.id]

    def _enter(self, note: Note, index: int | None) -> None:
        note.serial, note.neighbours = next(self._serials), self._notes
        self._notes[note.id] = note
        self._children.setdefault(note.id, [])
        # A file may list a child before its parent.
        siblings = self._children.setdefault(note.parent, [])
        siblings.insert(len(siblings) if index is None else index, note)
        self._index_name(note)
        for tag in note.tags:
            self._by_tag.setdefault(tag, {})[note.id] = note
        if made_here := _MADE_HERE.fullmatch(note.id):
            self._last_id = max(self._last_id, int(made_here[1]))

    def _index_name(self, note: Note) -> None:
        note.name = without_references(note.front_text)
        self._by_name.setdefault(note.name, {})[note.id] = note

    def _forget_name(self, note: Note) -> None:
        del self._by_name[note.name][note.id]
        if not self._by_name[note.name]:
            del self._by_name[note.name]


def _oldest_first(notes: dict[str, Note]) -> list[Note]:
    return sorted(notes.values(), key=lambda note: note.serial)
