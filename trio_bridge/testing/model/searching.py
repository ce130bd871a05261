"""`search` and `search_by_tag`."""

from collections.abc import Callable, Iterable

from . import describing, items, search_index
from .cursors import Cursor, Hit, Snapshot, fingerprint
from .javascript import Json, Thrown, sliced, string_for, substring, to_string, trim, truthy
from .note import Note
from .payload import DEFAULT_LIMIT
from .reading import early_item
from .request import RunningRequest
from .tagging import top_level_named

#: A paged search keeps this many hits, whatever its `limit`.
SNAPSHOT_SIZE = 1000
PREVIEW_LENGTH = 100
PREVIEW_CHILDREN = 5


def search(request: RunningRequest) -> Json:
    if request.version.pages:
        return _paged_search(request)
    if not request.version.renders_content:
        return _early_search(request)
    limit = request.payload.number("limit", DEFAULT_LIMIT)
    options = items.read_options(request, items.SEARCH)
    return _unpaged(request, _hits(sliced(_found(request), 0, 2 * limit)), limit, options)


def search_by_tag(request: RunningRequest) -> Json:
    if request.version.pages:
        return _paged_search_by_tag(request)
    if request.version.tags_by_id:
        tag = request.base.find(request.payload.string("tagRemId"))
    else:
        tag = _tag_by_name(request)
    limit = request.payload.number("limit", DEFAULT_LIMIT)
    options = items.read_options(request, items.SEARCH)
    return _unpaged(request, _contexts(request, tag) if tag else [], limit, options)


def _found(request: RunningRequest, scope: str | None = None) -> list[Note]:
    base, query = request.base, request.payload["query"]
    if not isinstance(query, str):
        return []
    indexed_until = request.now() - request.index_lag if request.index_lag else float("inf")
    notes = search_index.search(base.notes.values(), query, request.search, indexed_until)
    if not scope:
        return notes
    inside = {note.id for _, note in base.descendants(scope)} if base.find(scope) else set()
    return [note for note in notes if note.id in inside]


def _hits(notes: Iterable[Note]) -> list[Hit]:
    return [Hit(note) for note in notes]


def _early_search(request: RunningRequest) -> Json:
    classifies = request.version.classifies
    limit = request.payload.number("limit", DEFAULT_LIMIT if classifies else 20)
    hits = _hits(sliced(_found(request), 0, limit))
    results = []
    for hit in describing.regrouped(request, hits) if classifies else hits:
        result = early_item(request, hit.note)
        if not classifies:
            result["preview"] = substring(result["title"], PREVIEW_LENGTH)
        if truthy(request.payload["includeContent"]) and request.base.child_count(hit.note.id):
            children = request.base.children(hit.note.id)[:PREVIEW_CHILDREN]
            result["content"] = "\n".join(describing.title(request, child) for child in children)
        results.append(result)
    return {"results": results}


def _unpaged(
    request: RunningRequest, hits: list[Hit], limit: float, options: items.Options
) -> Json:
    kept = sliced(describing.regrouped(request, hits), 0, limit)
    return {"results": [items.item(request, hit.note, options) for hit in kept]}


def _paged_search(request: RunningRequest) -> Json:
    payload, scoped = request.payload, request.version.scopes_search
    size = payload.page_size()
    options = items.read_options(request, items.SEARCH)
    query = to_string(payload["query"])
    scope = to_string(payload["parentRemId"]) if scoped and truthy(payload["parentRemId"]) else ""
    asked = fingerprint(query, scope) if scoped else fingerprint(query)
    if truthy(payload["cursor"]):
        snapshot, start = _resume(request, asked, "query or parent rem id" if scoped else "query")
    else:
        found = _found(request, scope)[:SNAPSHOT_SIZE]
        snapshot, start = _keep(request, asked, _hits(found), len(found) == SNAPSHOT_SIZE), 0
    return _page(request, snapshot, start, size, options, lambda hit: {})


def _paged_search_by_tag(request: RunningRequest) -> Json:
    payload = request.payload
    tag_id = payload.string("tagRemId")
    mode = payload.choice("resultMode", ("context", "tagged"), "context", request.action)
    size = payload.page_size()
    options = items.read_options(request, items.SEARCH)
    asked = fingerprint(tag_id, mode)
    if truthy(payload["cursor"]):
        snapshot, start = _resume(request, asked, "tagRemId/resultMode")
    elif tag := request.base.find(tag_id):
        hits = _contexts(request, tag) if mode == "context" else _hits(request.base.tagged(tag.id))
        snapshot, start = _keep(request, asked, hits, len(hits) > SNAPSHOT_SIZE), 0
    else:
        return {"results": [], "hasMore": False, "truncated": False}

    def extras(hit: Hit) -> Json:
        if mode == "context":
            return {"matchedRems": [_match(request, note, options) for note in hit.matches]}
        context, reason = _context(request, hit.note)
        title = describing.title(request, context)
        return {"contextRemId": context.id, "contextTitle": title, "contextReason": reason}

    return _page(request, snapshot, start, size, options, extras)


def _keep(request: RunningRequest, asked: str, hits: list[Hit], cut: bool) -> Snapshot:
    kept = describing.regrouped(request, hits)[:SNAPSHOT_SIZE]
    return request.snapshots.keep(request.action, asked, kept, cut, request.now())


def _resume(request: RunningRequest, asked: str, members: str) -> tuple[Snapshot, int]:
    cursor = Cursor.parse(request.action, request.payload["cursor"])
    name = request.action.replace("_", " ").capitalize()
    snapshot = request.snapshots.resume(cursor, request.now())
    if snapshot is None:
        raise Thrown(f"{name} cursor expired or not found; rerun {request.action}")
    if not snapshot.fingerprint == cursor.fingerprint == asked:
        raise Thrown(f"{name} cursor does not match {members}")
    return snapshot, cursor.offset


def _page(
    request: RunningRequest,
    snapshot: Snapshot,
    start: int,
    size: int,
    options: items.Options,
    extras: Callable[[Hit], Json],
) -> Json:
    end = start + size
    results = [
        items.item(request, hit.note, options) | {"_sourceIndex": index} | extras(hit)
        for index, hit in enumerate(snapshot.hits[start:end], start)
    ]
    page: Json = {"results": results, "hasMore": end < len(snapshot.hits)}
    if page["hasMore"]:
        page["nextCursor"] = str(Cursor(request.action, snapshot.id, end, snapshot.fingerprint))
    page["truncated"] = snapshot.truncated
    if snapshot.truncated:
        page["truncationReason"] = "cursor_snapshot_limit"
    return page


def _tag_by_name(request: RunningRequest) -> Note | None:
    name = trim(string_for("trim", request.payload["tag"], "tag"))
    if not name:
        raise Thrown("Tag cannot be empty")
    bare = trim(name.removeprefix("#"))
    for spelling in (name, bare, f"#{bare}"):
        if spelling and (tag := top_level_named(request, spelling)):
            return tag
    return None


def _contexts(request: RunningRequest, tag: Note) -> list[Hit]:
    matches: dict[Note, list[Note]] = {}
    for note in request.base.tagged(tag.id):
        request.touched.add(note.id)
        matches.setdefault(_context(request, note)[0], []).append(note)
    return [Hit(context, tuple(notes)) for context, notes in matches.items()]


def _context(request: RunningRequest, note: Note) -> tuple[Note, str]:
    """The nearest document, or failing that the parent, and the plugin's word for which it is."""
    current: Note | None = note
    while current is not None:
        request.touched.add(current.id)
        if describing.rem_type(request, current) in ("document", "dailyDocument"):
            return current, "self" if current is note else "ancestor-document"
        current = request.base.find(current.parent)
    parent = request.base.find(note.parent)
    if parent is None:
        return note, "self"
    return parent, "ancestor-concept" if parent.type == "concept" else "ancestor-context"


def _match(request: RunningRequest, note: Note, options: items.Options) -> Json:
    members = describing.summary(request, note, options.compact)
    members.pop("aliases", None)
    members.pop("cardDirection", None)
    return members | describing.place(request, note, options.ancestor_depth)
