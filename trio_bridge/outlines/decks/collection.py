"""Reads the notes in Anki's database, whether of schema 11 or 18."""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator

from attrs import frozen

from trio_bridge.calls import refuse
from trio_bridge.outlines.decks.note import Note, check_count

MAX_FIELD_CHARACTERS = 20_000_000

_SEPARATOR = "\x1f"
_UNSEEN = re.compile(r"<(script|style)\b.*?(?:</\1>|\Z)|<!--.*?(?:-->|\Z)", re.DOTALL)
_PLACEHOLDER = re.compile(r"\{\{(?![#^/])([^{}]+)\}\}")
# A field under one of these filters is asked for, spoken or held back, and so is not on show.
_HELD_BACK = re.compile(r"\b(?:type|hint|tts [^:]*):")


@frozen
class _Template:
    """The fields that a kind of card shows, by their places."""

    question: tuple[int, ...]
    answer: tuple[int, ...]


@frozen
class _NoteType:
    fields: list[str]
    is_cloze: bool
    templates: dict[int, _Template]


def notes(database: sqlite3.Connection) -> Iterator[Note]:
    """Raises `CallError`, and whatever a damaged database gives rise to."""
    database.create_collation("unicase", lambda a, b: (a > b) - (a < b))
    kinds = dict(database.execute("SELECT lower(name), type FROM sqlite_master"))
    if "view" in kinds.values():
        raise ValueError("Anki makes no views, and a query on one need never end.")
    count, size = database.execute("SELECT count(*), total(length(flds)) FROM notes").fetchone()
    check_count(count)
    if size > MAX_FIELD_CHARACTERS:
        raise refuse(
            f"The notes hold more than {MAX_FIELD_CHARACTERS:,} characters. Export them in parts."
        )
    types, decks = _schema_18(database) if "notetypes" in kinds else _schema_11(database)
    cards = defaultdict(list)
    # A card in a filtered deck is only on a visit from its own.
    for note_id, order, deck, home in database.execute("SELECT nid, ord, did, odid FROM cards"):
        cards[note_id].append((order, home or deck))
    rows = database.execute("SELECT id, guid, mid, flds, tags FROM notes ORDER BY id")
    for number, (note_id, guid, type_id, fields, tags) in enumerate(rows, 1):
        kind = types.get(type_id) or _NoteType([], True, {})
        own = sorted(cards[note_id])
        note = Note(number, 0, fields.split(_SEPARATOR), kind.fields, str(guid), tags.split())
        note.deck = decks.get(own[0][1], "") if own else ""
        note.has_clozes = kind.is_cloze
        _lay_out(note, [kind.templates[order] for order, _ in own if order in kind.templates])
        yield note


def _lay_out(note: Note, templates: list[_Template]) -> None:
    """The first card gives the front and the back. Another that asks the back makes it two-way."""
    if not templates:
        return
    filled = {place for place, field in enumerate(note.fields) if field.strip()}
    front = [place for place in templates[0].question if place in filled]
    back = [place for place in templates[0].answer if place in filled and place not in front]
    if front and (back or note.has_clozes):
        note.front, note.back = front, back[0] if back else None
        if back and any(back[0] in other.question for other in templates[1:]):
            note.mark = "<>"
            if note.names[2:] == ["Add Reverse"]:
                del note.fields[2:]  # It has done its job.


def _template(fields: list[str], question: str, answer: str) -> _Template:
    def places(side: str, held_back: bool) -> tuple[int, ...]:
        found = _PLACEHOLDER.findall(_UNSEEN.sub("", side))
        shown = [each for each in found if held_back or not _HELD_BACK.search(each)]
        names = dict.fromkeys(each.rpartition(":")[2].strip() for each in shown)
        return tuple(fields.index(name) for name in names if name in fields)

    typed = "".join(re.findall(r"\{\{type:[^{}]+\}\}", question))
    return _Template(places(question, False), places(typed, True) + places(answer, False))


def _schema_11(database: sqlite3.Connection) -> tuple[dict[int, _NoteType], dict[int, str]]:
    models, decks = map(json.loads, database.execute("SELECT models, decks FROM col").fetchone())
    types = {}
    for key, model in models.items():
        fields = [str(field["name"]) for field in model["flds"]]
        templates = [_template(fields, each["qfmt"], each["afmt"]) for each in model["tmpls"]]
        types[int(key)] = _NoteType(fields, model.get("type") == 1, dict(enumerate(templates)))
    return types, {int(key): str(deck["name"]) for key, deck in decks.items()}


def _schema_18(database: sqlite3.Connection) -> tuple[dict[int, _NoteType], dict[int, str]]:
    types = {
        key: _NoteType([], config.startswith(b"\x08\x01"), {})
        for key, config in database.execute("SELECT id, config FROM notetypes")
    }
    # An export keeps the fields and templates of types that it has dropped.
    kept = "WHERE ntid IN (SELECT id FROM notetypes) ORDER BY ntid, ord"
    for key, name in database.execute(f"SELECT ntid, name FROM fields {kept}"):
        types[key].fields.append(str(name))
    for key, order, config in database.execute(f"SELECT ntid, ord, config FROM templates {kept}"):
        question, rest = _string(config, 1)
        types[key].templates[order] = _template(types[key].fields, question, _string(rest, 2)[0])
    decks = database.execute("SELECT id, name FROM decks")
    return types, {key: name.replace(_SEPARATOR, "::") for key, name in decks}


def _string(message: bytes, field: int) -> tuple[str, bytes]:
    """The string that begins a protobuf message, if it is this field, and what follows it."""
    head = re.match(rb"(.)([\x80-\xff]{0,4}[\x00-\x7f])", message, re.DOTALL)
    if not head or head[1][0] != field << 3 | 2:
        return "", message
    end = head.end() + sum((byte & 0x7F) << 7 * place for place, byte in enumerate(head[2]))
    return message[head.end() : end].decode(), message[end:]
