"""`read_note` and `list_children`."""

from . import describing, items
from .cursors import Cursor, fingerprint
from .javascript import Json, Thrown, present, truthy
from .note import Note
from .request import RunningRequest


def read_note(request: RunningRequest) -> Json:
    if not request.version.renders_content:
        return _read_tree(request)
    options = items.read_options(request, items.READ)
    return items.item(request, request.note(request.payload["remId"]), options)


def early_item(request: RunningRequest, note: Note) -> Json:
    """What versions before 0.6 say of a note that was read or found."""
    members: Json = {"remId": note.id, "title": describing.title(request, note)}
    if request.version.classifies:
        members |= present(
            detail=describing.detail(request, note),
            remType=describing.rem_type(request, note),
            cardDirection=describing.card_direction(note),
        )
    return members


def _read_tree(request: RunningRequest) -> Json:
    root = request.note(request.payload["remId"])
    depth = request.payload.number("depth", 3)

    def children_of(note: Note) -> list[Note]:
        request.calls += 1
        return request.base.children(note.id)

    children = items.nest(
        items.walk(root, depth, children_of),
        lambda note: {"remId": note.id, "text": describing.title(request, note), "children": []},
    )
    members = early_item(request, root)
    return members | {"content": members["title"], "children": children}


def list_children(request: RunningRequest) -> Json:
    payload = request.payload
    parent_id = payload.string("parentRemId")
    size = payload.page_size()
    compact = payload.choice("view", items.VIEWS, "compact") == "compact"
    options = items.Options("none", 0, 0, 0, compact, payload.ancestor_depth())
    children = request.base.children(request.note(parent_id, "Parent note").id)
    request.touched.add(parent_id)
    request.calls += 1
    start = _offset(request, parent_id)
    end = start + size
    more = end < len(children)
    return present(
        children=[
            items.item(request, child, options) | {"_sourceIndex": index}
            for index, child in enumerate(children[start:end], start)
        ],
        hasMore=more,
        nextCursor=str(Cursor(request.action, parent_id, end, fingerprint(parent_id)))
        if more
        else None,
        totalChildren=len(children),
    )


def _offset(request: RunningRequest, parent_id: str) -> int:
    """The cursor is a bare position, so it skips or repeats children that have changed since."""
    if not truthy(request.payload["cursor"]):
        return 0
    cursor = Cursor.parse(request.action, request.payload["cursor"])
    if (cursor.source, cursor.fingerprint) != (parent_id, fingerprint(parent_id)):
        raise Thrown("list_children cursor does not match parentRemId")
    return cursor.offset
