"""Turning written text into notes: literally before 0.9, through RemNote's importer since."""

import re

import attrs

from . import describing, markdown
from .javascript import Json, trim
from .markdown import Inline, Mention
from .note import Note, Piece, Reference, RichText, Styled
from .request import RunningRequest, Work

# The importer knows nothing of ids, so the plugin sends a word through it in their place.
_PLACEHOLDER_WORD = "rnbridgeidrefplaceholder"
_TEMPORARY_TITLE = "dummy"
_PLACEHOLDER = re.compile(rf"({_PLACEHOLDER_WORD}[0-9]+)")
_ID_REFERENCE = re.compile(r"\[\[id:([^\[\]]+)\]\]")


@attrs.frozen
class Source:
    """Markdown that is ready to import, and the note that each placeholder in it stands for."""

    text: str
    placeholders: dict[str, Reference]


@attrs.define
class Written:
    """The notes that a write reports, and those of them that are not nested in another."""

    ids: list[str] = attrs.Factory(list)
    titles: list[str] = attrs.Factory(list)
    roots: list[Note] = attrs.Factory(list)

    def report(self, note: Note, title: str) -> None:
        self.ids.append(note.id)
        self.titles.append(title)

    def result(self) -> Json:
        return {"remIds": self.ids, "titles": self.titles}


def prepare(request: RunningRequest, text: str) -> Source:
    """Check every `[[id:...]]`, so that a bad one fails the write before it has begun."""
    placeholders: dict[str, Reference] = {}

    def swap(match: re.Match[str]) -> str:
        word = f"{_PLACEHOLDER_WORD}{len(placeholders)}"
        placeholders[word] = Reference(request.note(trim(match[1]), "Reference note").id)
        return word

    if request.version.references_by_id:
        text = _ID_REFERENCE.sub(swap, text)
    return Source(text, placeholders)


def add_literal_lines(request: RunningRequest, text: str, parent: Note) -> Work[None]:
    for line in markdown.non_blank_lines(text):
        request.create(line, parent)
        yield


def import_title(request: RunningRequest, source: Source, parent: Note | None) -> Note:
    note = request.create("", parent)
    _fill(request, note, markdown.parse_line(source.text), source)
    return note


def import_lines(
    request: RunningRequest,
    source: Source,
    parent: Note | None,
    written: Written,
    index: int | None = None,
) -> Work[None]:
    """One note a line, nested by indent, last under `parent` or from position `index` on.

    RemNote makes the whole tree under a temporary note in one call. The plugin then moves the
    lines out one by one and deletes that note. With no parent to move to, they go down with it.
    """
    lines = markdown.non_blank_lines(source.text)
    if not lines:
        return
    holder = request.create(_TEMPORARY_TITLE, parent)
    path: list[tuple[int, Note]] = []
    notes = []
    for line in map(markdown.parse_line, lines):
        while path and path[-1][0] >= line.indent:
            path.pop()
        notes.append(note := request.create("", path[-1][1] if path else holder))
        path.append((line.indent, note))
        written.report(note, _fill(request, note, line, source))
    for note in notes:
        if note.parent == holder.id:
            written.roots.append(note)
            if parent:
                request.base.move(request.existing(note), request.existing(parent), index)
                index = None if index is None else index + 1
        yield
    request.base.remove(request.existing(holder))


def inline_text(request: RunningRequest, source: Source) -> RichText:
    """Text with inline marks only: no bullet is stripped, no card is made, no tag is applied."""
    pieces: Inline = []
    for piece in markdown.parse_inline(source.text):
        if isinstance(piece, Mention) and piece.is_tag:
            pieces.append("#")
        pieces.append(piece)
    return _with_references(_resolved(request, pieces), source)


def clear_children(request: RunningRequest, parent: Note) -> Work[None]:
    """Up to 0.17 this takes the parent's aliases and cells too, which are hidden children."""
    children = request.base.children(request.existing(parent))
    spares = request.version.spares_metadata
    if not spares:
        parent.aliases.clear()
        parent.values.clear()
    for child in children:
        if spares and child.metadata_row:
            continue
        if request.base.find(child.id):
            request.base.remove(child.id)
        yield


def _fill(request: RunningRequest, note: Note, line: markdown.Line, source: Source) -> str:
    """Give a new note its line. Returns the title that is reported, placeholders and all."""
    front = _resolved(request, _apply_tags(request, note, line.front))
    request.base.retitle(note.id, _with_references(front, source))
    if line.back is not None:
        back = _resolved(request, _apply_tags(request, note, line.back))
        note.back_text = _with_references(back, source)
        note.type, note.direction = line.type, line.direction
    return describing.render(request, front)


def _apply_tags(request: RunningRequest, note: Note, pieces: Inline) -> Inline:
    """Tag the note as its text asks, and return the text without the tags and their spacing."""
    kept: Inline = []
    for piece in pieces:
        if isinstance(piece, Mention) and piece.is_tag:
            request.base.tag(note.id, _mentioned(request, piece).id)
            if kept and isinstance(last := kept[-1], str):
                kept[-1] = last.rstrip()
        elif isinstance(piece, str) and not any(kept):
            kept.append(piece.lstrip())
        else:
            kept.append(piece)
    return kept


def _mentioned(request: RunningRequest, mention: Mention) -> Note:
    notes = request.base.named(mention.name)
    return notes[0] if notes else request.create(mention.name)


def _resolved(request: RunningRequest, pieces: Inline) -> RichText:
    return tuple(
        Reference(_mentioned(request, piece).id) if isinstance(piece, Mention) else piece
        for piece in pieces
    )


def _with_references(text: RichText, source: Source) -> RichText:
    if not source.placeholders:
        return text
    pieces: list[Piece] = []
    for piece in text:
        if isinstance(piece, Reference):
            pieces.append(piece)
            continue
        words = piece.text if isinstance(piece, Styled) else piece
        for part in filter(None, _PLACEHOLDER.split(words)):
            plain = attrs.evolve(piece, text=part) if isinstance(piece, Styled) else part
            pieces.append(source.placeholders.get(part, plain))
    return tuple(pieces)
