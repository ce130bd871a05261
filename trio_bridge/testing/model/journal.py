"""`append_journal`, and the daily document that it writes to."""

import attrs

from .importing import Written, import_lines, prepare
from .javascript import Thrown, string_for, to_string, truthy
from .knowledge_base import KnowledgeBase
from .markdown import non_blank_lines
from .note import Note
from .request import RunningRequest, Steps
from .tagging import add_tags

#: An entry of more lines than this goes under a note that holds only the stamp.
GLUED_LINES = 2

# Spelt out, because `strftime` would follow the locale of whoever runs the tests.
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_ORDINALS = {1: "st", 21: "st", 31: "st", 2: "nd", 22: "nd", 3: "rd", 23: "rd"}


def append_journal(request: RunningRequest) -> Steps:
    return _imported(request) if request.version.imports_markdown else _literal(request)


def _literal(request: RunningRequest) -> Steps:
    text = _stamp(request) + to_string(request.payload["content"])
    note = request.create(text, daily_document(request.base, request.now()))
    yield
    return {"remId": note.id, "content": text}


def _imported(request: RunningRequest) -> Steps:
    payload = request.payload
    if request.version.checks_types:
        content, tags = payload.string("content"), payload.strings("tagRemIds")
    else:
        content, tags = string_for("split", payload["content"], "content"), []
    day = daily_document(request.base, request.now())
    stamp, lines = _stamp(request), non_blank_lines(content)
    if not lines:
        raise Thrown("Journal content is empty")
    source, written = prepare(request, "\n".join(lines)), Written()
    if stamp and len(lines) > GLUED_LINES:
        holder = request.create(stamp, day)
        # The plugin reads the title off the object that it had before it set the text.
        written.report(holder, "")
        yield
        yield from import_lines(request, source, holder, written)
        entries = [holder]
    else:
        yield from import_lines(
            request, attrs.evolve(source, text=stamp + source.text), day, written
        )
        entries = written.roots
    for entry in entries:
        yield from add_tags(request, entry, tags)
    return written.result()


def _stamp(request: RunningRequest) -> str:
    settings, clock = request.settings, request.base.clock
    stamp = f"{settings.journal_prefix} " if settings.journal_prefix else ""
    if truthy(request.payload.get("timestamp", settings.journal_timestamp)):
        stamp += f"[{clock.hour % 12 or 12}:{clock:%M:%S} {'AM' if clock.hour < 12 else 'PM'}] "
    return stamp


def daily_document(base: KnowledgeBase, now: float) -> Note:
    """Today's, which is made if there is none."""
    date = base.clock.date()
    day = date.isoformat()
    note_id = "day" + day.replace("-", "")
    note = base.find(note_id) or next((n for n in base.notes.values() if n.daily == day), None)
    if note is None:
        title = f"{_MONTHS[date.month - 1]} {date.day}{_ORDINALS.get(date.day, 'th')}, {date.year}"
        note = base.add(title, id=note_id, document=True)
        note.daily, note.created_at = day, now
    return note
