"""RemNote's own search, which the plugin calls and then regroups."""

from collections.abc import Iterable
from typing import Literal

from .note import Note

#: "all-words" wants every word of the query. "any-word" is what live RemNote is reported to do.
SearchKind = Literal["all-words", "any-word"]

#: Any-word search drops shorter words from the query.
SHORTEST_WORD = 3


def search(notes: Iterable[Note], query: str, kind: SearchKind, indexed_until: float) -> list[Note]:
    """Whole matches, then prefixes, then the rest by how many words match; ties stay in order."""
    query = query.strip().lower()
    words = list(dict.fromkeys(query.split()))
    if kind == "any-word":
        words = [word for word in words if len(word) >= SHORTEST_WORD]
    needed = 1 if kind == "any-word" else len(words)
    ranked: list[tuple[int, int, int, Note]] = []
    for note in notes if words else ():
        text = ("\n".join([note.name, *note.aliases]) if note.aliases else note.name).lower()
        matches = 0
        for word in words:
            matches += word in text
        if matches >= needed and not note.metadata_row and note.created_at <= indexed_until:
            ranked.append((_closeness(note, query), -matches, len(ranked), note))
    return [hit[-1] for hit in sorted(ranked)]


def _closeness(note: Note, query: str) -> int:
    names = [name.lower() for name in (note.name, *note.aliases)]
    if query in names:
        return 0
    return 1 if any(name.startswith(query) for name in names) else 2
