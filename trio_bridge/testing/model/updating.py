"""`update_note`, and the two actions that took over its work on children in 0.15."""

from .importing import (
    Written,
    add_literal_lines,
    clear_children,
    import_lines,
    inline_text,
    prepare,
)
from .javascript import Thrown, iterated, string_for, truthy
from .note import Note
from .placing import Placement
from .request import RunningRequest, Steps, Work
from .tagging import add_tags, remove_tags


def update_note(request: RunningRequest) -> Steps:
    return _title_only(request) if request.version.tags_by_id else _full_update(request)


def insert_children(request: RunningRequest) -> Steps:
    payload = request.payload
    parent_id, content = payload.string("parentRemId"), payload.string("content")
    placement = Placement.read(payload, default=None)
    parent = request.note(parent_id, "Parent note")
    # The position is worked out once, so concurrent inserts can land among each other's lines.
    index = placement.index(request, parent)
    written = Written()
    yield from import_lines(request, prepare(request, content), parent, written, index)
    return written.result()


def replace_children(request: RunningRequest) -> Steps:
    _check_replace_is_accepted(request)
    parent_id, content = request.payload.string("parentRemId"), request.payload.string("content")
    parent = request.note(parent_id, "Parent note")
    source, written = prepare(request, content), Written()
    yield from clear_children(request, parent)
    yield from import_lines(request, source, parent, written)
    return written.result()


def _check_replace_is_accepted(request: RunningRequest) -> None:
    if not request.settings.accept_replace_operation:
        raise Thrown("Replace operation is disabled in Automation Bridge settings")


def _title_only(request: RunningRequest) -> Steps:
    note_id, title = request.payload.string("remId"), request.payload.string("title")
    note = request.note(note_id)
    request.base.retitle(note.id, inline_text(request, prepare(request, title)))
    yield
    return {"remIds": [note.id], "titles": [title]}


def _full_update(request: RunningRequest) -> Steps:
    payload, written = request.payload, Written()
    replacing = request.version.gates_writes and "replaceContent" in payload
    if replacing:
        if "appendContent" in payload:
            raise Thrown("appendContent and replaceContent cannot be used together")
        _check_replace_is_accepted(request)
    note = request.note(payload["remId"])
    yield from _retitle(request, note, written)
    if replacing:
        yield from clear_children(request, note)
    yield from _append(request, note, "replaceContent" if replacing else "appendContent", written)
    yield from add_tags(request, note, iterated(payload["addTags"], "params.addTags"))
    yield from remove_tags(request, note, iterated(payload["removeTags"], "params.removeTags"))
    if request.version.imports_markdown:
        return written.result()
    return {"success": True, "remId": note.id}


def _retitle(request: RunningRequest, note: Note, written: Written) -> Work[None]:
    title = request.payload["title"]
    if request.version.imports_markdown and "title" in request.payload:
        text = string_for("split", title, "title")
        request.base.retitle(note.id, inline_text(request, prepare(request, text)))
        written.report(note, text)
        yield
    elif truthy(title):
        request.base.retitle(note.id, title if isinstance(title, str) else "")
        yield


def _append(request: RunningRequest, note: Note, member: str, written: Written) -> Work[None]:
    if not truthy(request.payload[member]):
        return
    content = string_for("split", request.payload[member], "content")
    if request.version.imports_markdown:
        yield from import_lines(request, prepare(request, content), note, written)
    else:
        yield from add_literal_lines(request, content, note)
