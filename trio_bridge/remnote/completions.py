"""Completes the name of a note or a tag as it is typed. Cancelling leaves nothing behind."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

from trio_bridge.remnote.models import Item
from trio_bridge.remnote.notes import names
from trio_bridge.remnote.session import Session
from trio_bridge.remnote.titles import distinctive_word, encodings, tag_title

_HITS = 100
# Longer titles are sentences, which nobody types as a name.
_MAX_TITLE_LENGTH = 200


async def note_names(session: Session, typed: str) -> list[str]:
    """Titles that hold `typed`, or the paths that go on from it."""
    above, separator, last = typed.rpartition(names.SEPARATOR)
    if separator:
        family = await names.locate(
            session,
            above,
            lambda rem_id: session.notebook.children(rem_id, names.MAX_PATH_SIBLINGS),
        )
        children = _best_first(family, last)
        return list(dict.fromkeys(above + separator + child.title for child in children))
    notes = await _search(session, typed)
    # A title that several notes share would be refused, so those come with their parents.
    counts = Counter(note.title for note in notes)
    return list(dict.fromkeys(_name(note, shared=counts[note.title] > 1) for note in notes))


async def tag_names(session: Session, typed: str) -> list[str]:
    """Titles of top-level notes, which is what a tag's name means."""
    notes = await _search(session, tag_title(typed))
    return list(dict.fromkeys(note.title for note in notes if not note.parent_rem_id))


async def _search(session: Session, typed: str) -> list[Item]:
    if not typed.strip():
        return []  # The plugin cannot list notes.
    # Search may match any one word, so it only proposes, and the titles decide.
    query = unicodedata.normalize("NFC", typed.strip())
    # Live search may want whole words, and the last is still being typed.
    for words in dict.fromkeys([*encodings(query), distinctive_word(query)]):
        if found := _best_first(await session.notebook.first_hits(words, _HITS), typed):
            return found
    return []


def _best_first(notes: Sequence[Item], typed: str) -> list[Item]:
    wanted = _fold(typed)
    usable = [n for n in notes if 0 < len(n.title) <= _MAX_TITLE_LENGTH and "\n" not in n.title]
    matching = [note for note in usable if wanted in _fold(note.title)]
    return sorted(matching, key=lambda n: (not _fold(n.title).startswith(wanted), len(n.title)))


def _name(note: Item, shared: bool) -> str:
    if shared and note.parent_title:
        return note.parent_title + names.SEPARATOR + note.title
    return note.title


def _fold(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip()).casefold()
