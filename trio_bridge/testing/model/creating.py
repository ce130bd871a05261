"""`create_note`."""

from .aliasing import add_aliases, read_aliases
from .importing import Written, add_literal_lines, import_lines, import_title, prepare
from .javascript import UNDEFINED, Thrown, iterated, nullish, string_for, trim, truthy
from .note import Note
from .request import RunningRequest, Steps
from .tagging import add_tags


def create_note(request: RunningRequest) -> Steps:
    return _imported(request) if request.version.imports_markdown else _literal(request)


def _literal(request: RunningRequest) -> Steps:
    title, content = request.payload["title"], request.payload["content"]
    note = request.create(title if isinstance(title, str) else "")
    yield
    if truthy(content):
        yield from add_literal_lines(request, string_for("split", content, "params.content"), note)
    # The note is filed only now, so a write that stops early leaves it at top level.
    parent = _parent(request)
    if parent and not request.base.is_within(parent.id, request.existing(note)):
        request.base.move(note.id, parent.id)
    yield from add_tags(request, note, _tags(request))
    return {"remId": note.id} | ({} if title is UNDEFINED else {"title": title})


def _imported(request: RunningRequest) -> Steps:
    title, content = _text(request, "title"), _text(request, "content")
    parent, tags = _parent(request), _tags(request)
    as_document = _as_document(request, title)
    aliases = read_aliases(request, "aliases")
    if aliases and not title:
        raise Thrown("aliases requires title so the alias target is unambiguous")
    if not title and content is None:
        raise Thrown("create_note requires either title or content")
    if not title and not trim(content or ""):
        raise Thrown("Content is empty")
    heading, body = prepare(request, title or ""), prepare(request, content or "")
    written = Written()
    if title:
        note = import_title(request, heading, parent)
        note.document = as_document
        written.report(note, title)
        yield
        yield from add_aliases(note, aliases)
        yield from add_tags(request, note, tags)
        yield from import_lines(request, body, note, written)
    else:
        yield from import_lines(request, body, parent, written)
        for note in written.roots:
            yield from add_tags(request, note, tags)
    return written.result()


def _text(request: RunningRequest, member: str) -> str | None:
    if request.version.checks_types:
        return request.payload.optional_string(member)
    value = request.payload[member]
    return None if nullish(value) else string_for("split", value, member)


def _as_document(request: RunningRequest, title: str | None) -> bool:
    if not request.version.sets_documents or "asDocument" not in request.payload:
        return False
    wanted = request.payload.boolean("asDocument")
    if wanted and not title:
        raise Thrown("asDocument requires title so the document root is unambiguous")
    return wanted


def _parent(request: RunningRequest) -> Note | None:
    """An id that no note has means top level."""
    default = request.settings.default_parent_id
    if request.version.checks_types:
        named = request.payload.optional_string("parentId")
        return request.base.find(default if named is None else named)
    given = request.payload["parentId"]
    return request.base.find(given if truthy(given) else default)


def _tags(request: RunningRequest) -> list[object]:
    settings = request.settings
    tags: list[object]
    if request.version.tags_by_id:
        tags, automatic = [*request.payload.strings("tagRemIds")], settings.auto_tag_rem_id
    else:
        tags, automatic = iterated(request.payload["tags"], "params.tags"), settings.auto_tag
    if settings.auto_tag_enabled and automatic and automatic not in tags:
        tags.append(automatic)
    return tags
