"""Aliases, which `create_note` and `update_note` write from 0.18."""

import re
from collections.abc import Sequence

from . import updating
from .javascript import Thrown, trim
from .note import Note
from .request import RunningRequest, Steps, Work


def read_aliases(request: RunningRequest, member: str) -> list[str]:
    """Earlier versions ignore the member."""
    given = request.payload.strings(member) if request.version.writes_aliases else []
    aliases = list(dict.fromkeys(map(_collapsed, given)))
    if "" in aliases:
        raise Thrown(f"{member} must not contain empty aliases")
    return aliases


def add_aliases(note: Note, aliases: Sequence[str]) -> Work[None]:
    """One that repeats the title is passed over without a word."""
    for alias in aliases:
        if alias not in map(_collapsed, [note.title, *note.aliases]):
            note.aliases.append(alias)
            yield


def update_note(request: RunningRequest) -> Steps:
    """The earlier action, and then the aliases. With any of those, it needs no title."""
    added, removed = read_aliases(request, "addAliases"), read_aliases(request, "removeAliases")
    if not (added or removed):
        return (yield from updating.update_note(request))
    if both := [alias for alias in added if alias in removed]:
        raise Thrown(f"Alias cannot be both added and removed: {both[0]}")
    note = request.note(request.payload.string("remId"))
    if "title" in request.payload:
        yield from updating.update_note(request)
    for alias in removed:
        note.aliases[:] = [own for own in note.aliases if _collapsed(own) != alias]
        yield
    yield from add_aliases(note, added)
    return {"remIds": [note.id], "titles": [request.payload.get("title", note.title)]}


def _collapsed(text: str) -> str:
    return re.sub(r"\s+", " ", trim(text))
