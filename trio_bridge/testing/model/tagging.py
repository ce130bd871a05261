"""Tags: by name before 0.15, by id since. Neither way reports a tag that had no effect."""

from collections.abc import Sequence

from .javascript import Thrown, to_string
from .note import Note
from .request import RunningRequest, Steps, Work


def top_level_named(request: RunningRequest, name: str) -> Note | None:
    return next((note for note in request.base.named(name) if note.parent is None), None)


def add_tags(request: RunningRequest, note: Note, tags: Sequence[object]) -> Work[None]:
    for given in tags:
        tag = _look_up(request, given)
        if tag is None and not request.version.tags_by_id:
            # Another request can miss the same name in this pause, and then both create it.
            yield
            tag = request.create(to_string(given))
        if tag and request.base.find(note.id):
            request.base.tag(note.id, tag.id)
        yield


def remove_tags(request: RunningRequest, note: Note, tags: Sequence[object]) -> Work[None]:
    for given in tags:
        tag = _look_up(request, given)
        if tag and request.base.find(note.id):
            request.base.untag(note.id, tag.id)
        yield


def update_tags(request: RunningRequest) -> Steps:
    payload = request.payload
    note_id = payload.string("remId")
    added, removed = payload.strings("addTagRemIds"), payload.strings("removeTagRemIds")
    if not added and not removed:
        raise Thrown("update_tags requires addTagRemIds or removeTagRemIds")
    note = request.note(note_id)
    yield from add_tags(request, note, added)
    yield from remove_tags(request, note, removed)
    return {"remIds": [note.id], "titles": []}


def _look_up(request: RunningRequest, tag: object) -> Note | None:
    if request.version.tags_by_id:
        return request.base.find(tag)
    return top_level_named(request, to_string(tag))
