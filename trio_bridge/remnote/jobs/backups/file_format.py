"""A backup as JSON. Every later release must read what this one writes.

It blocks, so a server calls it in a thread. Reading raises `CallError` for a bad file.
"""

import hashlib
import json
import re
from collections.abc import Callable
from typing import Any, NoReturn

import attrs

from trio_bridge.calls import CallError, refuse
from trio_bridge.remnote.saved_notes import POWERUPS, Saved, SavedNote
from trio_bridge.results import clip

FORMAT, VERSION = "trio-bridge backup", 1
MAX_BACKUP_BYTES = 64 * 2**20
MAX_BACKUP_NOTES = 50_000

_Check = Callable[[Any], bool]
_IN_PARTS = "Export its branches one at a time, and restore those."
_ELEMENT_NEEDS = {"m": "text", "x": "text", "q": "_id", "i": "url", "a": "url"}


def written(backup: Saved, when: str) -> str:
    """A line for each note, so that two backups can be compared."""
    head = {"format": FORMAT, "version": VERSION, "exported": when, "unseen": [*backup.unseen]}
    notes = ",\n".join(_json(_members(note)) for note in backup.notes)
    return f'{_json(head)[:-1]},\n"notes": [\n{notes}\n],\n"titles": {_json(backup.titles)}}}\n'


def size_warnings(backup: Saved, text: str) -> list[str]:
    size = len(text.encode(errors="backslashreplace"))
    if len(backup.notes) <= MAX_BACKUP_NOTES and size <= MAX_BACKUP_BYTES:
        return []
    limits = f"{MAX_BACKUP_NOTES:,} notes and {MAX_BACKUP_BYTES:,} bytes"
    return [f"A restore takes {limits}, so it would refuse this file. {_IN_PARTS}"]


def _json(value: object) -> str:
    """A control character could steer a terminal, and JSON itself escapes only the first 32."""
    text = json.dumps(value, ensure_ascii=False)
    return re.sub("[\x7f-\x9f]", lambda found: f"\\u{ord(found[0]):04x}", text)


def _members(note: SavedNote) -> dict[str, Any]:
    every = attrs.asdict(note, recurse=False)
    return {k: v for k, v in every.items() if k in ("id", "text") or v != getattr(_BLANK, k)}


_BLANK = SavedNote(id="", text=[])


def read(data: bytes | str) -> tuple[Saved, str]:
    """The backup, and a digest for the journal to know it by."""
    if len(data) > MAX_BACKUP_BYTES:
        raise refuse(f"The backup has more than {MAX_BACKUP_BYTES:,} bytes. {_IN_PARTS}")
    try:
        raw = json.loads(data, parse_constant=_no_number)
        digest = hashlib.sha256(json.dumps(raw, sort_keys=True).encode()).hexdigest()
        return _backup(raw), f"backup {digest}"
    except (ValueError, RecursionError) as error:
        raise _damaged(f"it is not whole JSON ({clip(str(error), 200)})") from None


def _no_number(name: str) -> NoReturn:
    raise ValueError(f"{name} is no number")


def _damaged(fault: str) -> CallError:
    return refuse(f"The backup is damaged: {fault}. Use another copy, or export it again.")


def _backup(raw: Any) -> Saved:
    if not isinstance(raw, dict) or raw.get("format") != FORMAT:
        raise refuse(
            "This JSON is not a backup from `trio-bridge export --format json`, and no other can "
            "be read. From RemNote or another program, export Markdown or CSV instead."
        )
    if type(version := raw.get("version")) is not int or version < 1:
        raise _damaged("it has no version")
    if version > VERSION:
        raise refuse(
            f"The backup has format version {clip(str(version), 20)}, and this trio-bridge reads "
            f"up to {VERSION}. Upgrade trio-bridge."
        )
    notes, titles, unseen = raw.get("notes"), raw.get("titles", {}), raw.get("unseen", [])
    if not (isinstance(notes, list) and _map_of(_is_text)(titles) and _list_of(_is_text)(unseen)):
        raise _damaged("its notes, titles or unseen are missing or of the wrong kind")
    if len(notes) > MAX_BACKUP_NOTES:
        raise refuse(f"The backup has more than {MAX_BACKUP_NOTES:,} notes. {_IN_PARTS}")
    found: dict[str, SavedNote] = {}
    for number, members in enumerate(notes, 1):
        if fault := _fault(members, found):
            raise _damaged(f"note {number:,} {fault}")
        found[members["id"]] = SavedNote(**members)
    return Saved([*found.values()], titles, unseen)


def _fault(members: Any, earlier: dict[str, SavedNote]) -> str | None:
    if not isinstance(members, dict) or not {"id", "text"} <= members.keys():
        return "lacks its id or its text"
    for name, value in members.items():
        if name not in _MEMBERS:
            return f"has the unknown member {clip(name, 40)!r}"
        if not _MEMBERS[name](value):
            return f"has a wrong {name!r}"
    if members["id"] in earlier:
        return "has the id of an earlier note"
    if "parent" in members and members["parent"] not in earlier:
        return "does not follow its parent"
    return None


def _is_text(value: Any) -> bool:
    return isinstance(value, str)


def _is_id(value: Any) -> bool:
    return isinstance(value, str) and bool(value)


def _is_flag(value: Any) -> bool:
    return isinstance(value, bool)


def _one_of(*choices: str) -> _Check:
    return lambda value: value in choices


def _list_of(check: _Check) -> _Check:
    return lambda value: isinstance(value, list) and all(map(check, value))


def _map_of(check: _Check) -> _Check:
    return lambda value: isinstance(value, dict) and all(map(check, value.values()))


def _is_element(part: Any) -> bool:
    if not isinstance(part, dict):
        return isinstance(part, str)
    return (
        _is_text(part.get("i"))
        and _is_text(part.get(_ELEMENT_NEEDS.get(part["i"], "i")))
        and all(_is_text(part.get(key) or "") for key in ("_id", "qId", "cId"))
        and _is_rich(part.get("textOfDeletedRem") or [])
    )


_is_rich = _list_of(_is_element)
_MEMBERS: dict[str, _Check] = {
    **dict.fromkeys(["id", "parent"], _is_id),
    **dict.fromkeys(["text", "back"], _is_rich),
    **dict.fromkeys(["practice", "answer", "document"], _is_flag),
    **dict.fromkeys(["deck", "column"], _is_text),
    "type": _one_of("concept", "descriptor"),
    "direction": _one_of("forward", "backward", "both", "none"),
    "heading": _one_of("H1", "H2", "H3"),
    "powerups": _list_of(_one_of(*POWERUPS)),
    "aliases": _list_of(_is_rich),
    "tags": _list_of(_is_id),
    "cells": _map_of(_is_rich),
    "cards": _list_of(lambda card: isinstance(card, dict)),
}
