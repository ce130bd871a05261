"""Notes as JSON: `{"clock": ..., "notes": [{"id", "parent", "text", ...}, ...]}`.

Order in the list is order among siblings, and `clock` dates journal entries. A note may also have
`document`, `daily`, `type`, `back`, `direction`, `tags` (ids), `aliases`, `metadataRow`,
`propertyType` (a table's column) and `values` (a row's cells).

Only the bundled plugin sees `fontSize` (`H1` to `H3`), `cardItem` (a line of a multi-line answer),
`practice`, `powerups` (`{"de": {"s": "Paused"}}`) and `reviews`. Those are each card's history, as
in `{"f": [{"date": 1768469400000, "score": 1}]}`, under `f`, `b` or a cloze's id.

A `text` or a `back` may be a list of strings and RemNote's own elements, such as
`{"i": "m", "text": "lowers", "cId": "c1"}`.
"""

import copy
import datetime
import json
import os
from collections.abc import Callable
from typing import Any

import attrs

from . import elements
from .javascript import Json
from .note import Note, Piece, Reference, RichText, Styled

DEFAULT_CLOCK = datetime.datetime(2026, 1, 15, 9, 30)

_STYLES = {"text": str, "bold": bool, "italic": bool, "code": bool, "url": str}
_Reader = Callable[[Any], Any]


def read_whole(path: str | os.PathLike[str], max_bytes: int) -> bytes:
    """Raises `ValueError` past the limit. A device or a pipe has no size to ask for first."""
    with open(path, "rb") as file:
        data = file.read(max_bytes + 1)
    if len(data) > max_bytes:
        raise ValueError(f"it has more than {max_bytes:,} bytes; give a smaller file")
    return data


def decode(data: bytes) -> object:
    """The JSON in a file saved as UTF-8, UTF-16 or UTF-32, with or without a byte order mark."""
    try:
        return json.loads(data)
    except UnicodeDecodeError as error:
        raise ValueError(f"byte {error.start} is not Unicode text; save it as UTF-8") from None
    except ValueError as error:
        raise ValueError(f"not valid JSON: {error}") from None
    except RecursionError:
        raise ValueError("the JSON is nested too deeply; list the notes flat") from None


def read_document(document: object) -> tuple[datetime.datetime, list[Note]]:
    if not isinstance(document, dict) or not isinstance(document.get("notes"), list):
        raise ValueError('expected an object with a list of "notes"')
    notes = [_read_note(entry, number) for number, entry in enumerate(document["notes"], 1)]
    _check_links(notes)
    return _read_clock(document.get("clock")), notes


def write_note(note: Note) -> Json:
    entry: Json = {"id": note.id, "parent": note.parent, "text": _write_text(note.front_text)}
    if note.back_text is not None:
        entry["back"] = _write_text(note.back_text)
    if not note.practice:
        entry["practice"] = False
    optional = {
        "direction": note.direction,
        "type": note.type,
        "document": note.document,
        "daily": note.daily,
        "tags": list(note.tags),
        "aliases": list(note.aliases),
        "metadataRow": note.metadata_row,
        "propertyType": note.property_type,
        "values": {column: _write_text(text) for column, text in note.values.items()},
        "fontSize": note.font_size,
        "cardItem": note.card_item,
        "powerups": {
            code: {slot: _write_text(text) for slot, text in slots.items()}
            for code, slots in note.powerups.items()
        },
        "reviews": copy.deepcopy(note.reviews),
    }
    return entry | {member: value for member, value in optional.items() if value}


def _write_text(text: RichText) -> str | list[str | Json]:
    strings = [piece for piece in text if isinstance(piece, str)]
    return "".join(strings) if len(strings) == len(text) else [_write_piece(p) for p in text]


def _write_piece(piece: Piece) -> str | Json:
    if not isinstance(piece, str) and piece.element:
        return elements.to_element(piece)
    if isinstance(piece, Reference):
        return {"ref": piece.target}
    if isinstance(piece, Styled):
        return attrs.asdict(piece, filter=lambda field, value: value != field.default)
    return piece


def _read_clock(value: Any) -> datetime.datetime:
    try:
        return DEFAULT_CLOCK if value is None else datetime.datetime.fromisoformat(value)
    except (TypeError, ValueError):
        raise ValueError('"clock" must be a time such as "2026-01-15T09:30:00"') from None


def _read_note(entry: object, number: int) -> Note:
    if not isinstance(entry, dict) or not isinstance(entry.get("id"), str) or not entry["id"]:
        raise ValueError(f'note number {number} must be an object whose "id" is a non-empty string')
    where = f"note {entry['id']!r}"
    fields = {}
    for member, value in entry.items():
        if member not in _MEMBERS:
            raise ValueError(f"{where}: unknown member {member!r}; use {', '.join(_MEMBERS)}")
        field, read = _MEMBERS[member]
        try:
            if value is not None:
                fields[field] = read(value)
        except ValueError as error:
            raise ValueError(f'{where}: "{member}" must be {error}') from None
    if "front_text" not in fields:
        raise ValueError(f'{where}: "text" is missing; use "" for a blank note')
    return Note(**fields)


def _check_links(notes: list[Note]) -> None:
    parents: dict[str, str | None] = {}
    for note in notes:
        if note.id in parents:
            raise ValueError(f"note {note.id!r}: duplicate id; each note needs its own")
        parents[note.id] = note.parent
    for note in notes:
        if note.parent is not None and note.parent not in parents:
            raise ValueError(f"note {note.id!r}: unknown parent {note.parent!r}; null is top level")
        for tag in note.tags:
            if tag not in parents:
                raise ValueError(f"note {note.id!r}: unknown tag {tag!r}; give a note's id")
    _check_no_cycle(parents)


def _check_no_cycle(parents: dict[str, str | None]) -> None:
    reached_from: dict[str, str] = {}
    for start in parents:
        current: str | None = start
        while current is not None and current not in reached_from:
            reached_from[current] = start
            current = parents[current]
            if current is not None and reached_from.get(current) == start:
                raise ValueError(
                    f"note {current!r}: its parents form a cycle that leads back to it"
                )


def _of_type(kind: type, wanted: str) -> _Reader:
    def read(value: object) -> object:
        if not isinstance(value, kind):
            raise ValueError(wanted)
        return value

    return read


def _one_of(*choices: str) -> _Reader:
    def read(value: object) -> object:
        if value not in choices:
            raise ValueError(f"one of {', '.join(choices)}")
        return value

    return read


def _strings(value: object) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise ValueError("a list of strings")
    return list(dict.fromkeys(value))


def _date(value: Any) -> str:
    try:
        return datetime.date.fromisoformat(value).isoformat()
    except (TypeError, ValueError):
        raise ValueError('a date such as "2026-01-15"') from None


def _text(value: object) -> RichText:
    if isinstance(value, str):
        return (value,)
    if not isinstance(value, list):
        raise ValueError("a string or a list of pieces")
    return tuple(map(_piece, value))


def _piece(value: object) -> Piece:
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        if elements.is_element(value):
            return elements.to_piece(value)
        if value.keys() == {"ref"} and isinstance(value["ref"], str):
            return Reference(value["ref"])
        if "text" in value and all(type(v) is _STYLES.get(k) for k, v in value.items()):
            return Styled(**value)
    raise ValueError("made of strings, {ref} and {text, bold, italic, code, url}")


def _cells(value: object) -> dict[str, RichText]:
    if not isinstance(value, dict) or not all(isinstance(v, str | list) for v in value.values()):
        raise ValueError("an object that maps each column's id to its text")
    return {column: _text(text) for column, text in value.items()}


def _powerups(value: object) -> dict[str, dict[str, RichText]]:
    if not isinstance(value, dict) or not all(isinstance(v, dict) for v in value.values()):
        raise ValueError('an object such as {"de": {"s": "Paused"}}')
    return {code: {slot: _text(v) for slot, v in slots.items()} for code, slots in value.items()}


def _reviews(value: object) -> dict[str, list[Json]]:
    def is_review(entry: object) -> bool:
        return isinstance(entry, dict) and all(
            type(entry.get(key)) in (int, float) for key in ("date", "score")
        )

    if not isinstance(value, dict) or not all(
        isinstance(history, list) and all(map(is_review, history)) for history in value.values()
    ):
        raise ValueError('an object such as {"f": [{"date": 1768469400000, "score": 1}]}')
    return copy.deepcopy(value)


_string = _of_type(str, "a string")
_flag = _of_type(bool, "true or false")

_MEMBERS: dict[str, tuple[str, _Reader]] = {
    "id": ("id", _string),
    "parent": ("parent", _of_type(str, "a note's id, or null")),
    "text": ("front_text", _text),
    "back": ("back_text", _text),
    "direction": ("direction", _one_of("forward", "backward", "both", "none")),
    "type": ("type", _one_of("concept", "descriptor", "portal", "text")),
    "document": ("document", _flag),
    "daily": ("daily", _date),
    "tags": ("tags", _strings),
    "aliases": ("aliases", _strings),
    "metadataRow": ("metadata_row", _flag),
    "propertyType": ("property_type", _string),
    "values": ("values", _cells),
    "fontSize": ("font_size", _one_of("H1", "H2", "H3")),
    "cardItem": ("card_item", _flag),
    "practice": ("practice", _flag),
    "powerups": ("powerups", _powerups),
    "reviews": ("reviews", _reviews),
}
