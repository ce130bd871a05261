"""The texts by which the bridge knows its own notes: a marker, and the trash document.

RemNote lets no caller choose a new note's id. So a note is made with a marker as its text, by which
a repeat can find it, and is given its real text last.
"""

import hashlib
import re
from typing import Any

from trio_bridge.calls import refuse
from trio_bridge.remnote.bundled.calls import Call, call, on
from trio_bridge.remnote.bundled.records import KEYS, Record

TRASH_TITLE = "trio-bridge trash"

# One word of small letters and digits, which is nothing to RemNote's Markdown parser.
_WORD = "triobridgemarker"
_MARKER = re.compile(_WORD + r"([0-9a-f]{16})n([0-9]+)")


def series(request_id: str) -> str:
    """The random part of one attempt's markers."""
    return hashlib.sha256(request_id.encode()).hexdigest()[:16]


def marker(series: str, line: int) -> str:
    return f"{_WORD}{series}n{line}"


def read(note: Record) -> tuple[str, int] | None:
    """The series and the line's number, if this note is a marker."""
    text = note.text[0] if len(note.text) == 1 else None
    found = _MARKER.fullmatch(text) if isinstance(text, str) else None
    return (found[1], int(found[2])) if found else None


def is_marker(note: Record) -> bool:
    return read(note) is not None


def is_trash(note: Record) -> bool:
    return note.parent is None and note.text == [TRASH_TITLE]


def check_free(title: str, at_top_level: bool) -> None:
    """Refuse a title with which a user's note would be hidden as one of the bridge's own."""
    if _MARKER.fullmatch(title) or (at_top_level and title == TRASH_TITLE):
        raise refuse(f"The bridge keeps the title {title!r} for a note of its own. Choose another.")


def at_top_level(text: str) -> Call:
    """Look a note up by its whole text. Unlike a search, this is never late."""
    return call("rem.findByName", name=[text], parentId=None).picking(*KEYS)


def unchanged(rem_id: str, text: list[Any], parent: str | None) -> Call:
    """Stops a list unless a note is as it was read."""
    read = on(rem_id, "findOne")
    if parent is None:
        return read.picking("text").expecting({"text": text})
    return read.picking("text", "parent").expecting({"text": text, "parent": parent})
