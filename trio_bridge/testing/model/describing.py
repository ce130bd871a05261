"""How the plugin shows one note: its text, its type, and the members around them."""

import itertools
from collections.abc import Iterable
from operator import attrgetter

from .cursors import Hit
from .javascript import Json, present
from .note import CARD_MARKS, Note, Reference, RichText, flatten, without_references
from .request import RunningRequest

_DIRECTIONS = {"forward": "forward", "backward": "reverse", "both": "bidirectional"}
_GROUPS = {"document": 0, "concept": 0, "dailyDocument": 1, "portal": 2, "descriptor": 3, "text": 4}
#: Whether a note is a daily document, and whether it is a document.
CALLS_TO_CLASSIFY = 2
_as_markdown = attrgetter("markdown")


def render(request: RunningRequest, text: RichText) -> str:
    if len(text) == 1 and isinstance(text[0], str):
        return text[0]
    if not request.version.classifies:
        return without_references(text)
    brackets = ("[[", "]]") if request.version.marks_references else ("", "")
    return flatten(text, request.base.notes, _as_markdown, brackets)


def title(request: RunningRequest, note: Note) -> str:
    request.touched.add(note.id)
    return render(request, note.front_text)


def detail(request: RunningRequest, note: Note) -> str | None:
    return (render(request, note.back_text) or None) if note.back_text else None


def headline(request: RunningRequest, note: Note) -> str:
    front, back = title(request, note), detail(request, note)
    return f"{front} {CARD_MARKS.get(rem_type(request, note), '>>')} {back}" if back else front


def rem_type(request: RunningRequest, note: Note) -> str:
    if note.daily:
        return "dailyDocument"
    kind = note.type or "text"
    if note.document and (kind == "text" or request.version.sets_documents):
        return "document"
    return kind


def card_direction(note: Note) -> str | None:
    return None if note.back_text is None else _DIRECTIONS.get(note.direction or "forward")


def regrouped(request: RunningRequest, hits: list[Hit]) -> list[Hit]:
    """Documents first and plain text last. RemNote's order holds within a group."""
    request.touched.update(hit.note.id for hit in hits)
    request.calls += CALLS_TO_CLASSIFY * len(hits)
    return sorted(hits, key=lambda hit: _GROUPS[rem_type(request, hit.note)])


def summary(request: RunningRequest, note: Note, compact: bool) -> Json:
    """What every item and every structured node says of its note."""
    members: Json = {
        "remId": note.id,
        "title": title(request, note),
        "headline": headline(request, note),
        "remType": rem_type(request, note),
    }
    request.calls += CALLS_TO_CLASSIFY
    if compact:
        return members
    # Its aliases, its tags and a card's direction.
    request.calls += 1 + request.version.shows_tags + (note.back_text is not None)
    return members | present(
        aliases=list(note.aliases) or None,
        tags=_tags(request, note) or None,
        cardDirection=card_direction(note),
        inlineRefs=_inline_refs(request, note) or None,
    )


def place(request: RunningRequest, note: Note, ancestor_depth: int) -> Json:
    request.calls += 1
    parent = request.base.find(note.parent)
    if parent is None:
        return {}
    members = {"parentRemId": parent.id, "parentTitle": title(request, parent)}
    return members | lineage(request, "ancestors", parent, ancestor_depth)


def lineage(request: RunningRequest, member: str, nearest: Note | None, depth: int) -> Json:
    """Up to `depth` notes from `nearest` upwards, and a flag if there are more."""
    if nearest is None or depth == 0:
        return {}
    notes = [nearest, *itertools.islice(request.base.ancestors(nearest.id), depth)]
    shown = [
        {"remId": note.id, "title": title(request, note), "remType": rem_type(request, note)}
        for note in notes[:depth]
    ]
    request.calls += (1 + CALLS_TO_CLASSIFY) * len(shown)
    return {member: shown} | ({f"{member}Truncated": True} if len(notes) > depth else {})


def _tags(request: RunningRequest, note: Note) -> list[Json] | list[str]:
    if not note.tags or not request.version.shows_tags:
        return []
    names = {tag.id: title(request, tag) for tag in _found(request, note.tags)}
    if request.version.tags_by_id:
        return [{"tagRemId": tag_id, "name": name} for tag_id, name in names.items()]
    return list(names.values())


def _inline_refs(request: RunningRequest, note: Note) -> list[Json]:
    pieces = note.front_text + (note.back_text or ())
    targets = [piece.target for piece in pieces if isinstance(piece, Reference)]
    if not targets or not request.version.marks_references:
        return []
    return [
        {"text": title(request, target), "targetRemId": target.id, "kind": "rem"}
        for target in _found(request, targets)
    ]


def _found(request: RunningRequest, ids: Iterable[str]) -> list[Note]:
    return [note for note in map(request.base.find, ids) if note]
