"""A course with one of all that a backup keeps, and ways to back it up and to compare a copy."""

import json

from trio_bridge.remnote.jobs.backups import file_format
from trio_bridge.remnote.jobs.backups.reading import back_up
from trio_bridge.testing import KnowledgeBase, SimulatedPlugin, open_system
from trio_bridge.testing.model.elements import to_elements, to_pieces

REVIEWS = [{"date": 1767225600000, "score": 0}, {"date": 1767312000000, "score": 1}]


def ref(rem_id, **more):
    return {"i": "q", "_id": rem_id, **more}


def add(notes, rem_id, parent, *text, back=None, tags=(), cells=None, **fields):
    note = notes.add("", parent, id=rem_id)
    notes.retitle(rem_id, to_pieces(text))
    if back:
        note.back_text, note.direction = to_pieces(back), "forward"
    for tag in tags:
        notes.tag(rem_id, tag)
    note.values = {column: to_pieces(value) for column, value in (cells or {}).items()}
    for name, value in fields.items():
        setattr(note, name, value)


def empty():
    notes = KnowledgeBase()
    add(notes, "home", None, "Restored")
    return notes


def course():
    """Its first notes link to its last."""
    notes = empty()
    cloze = {"i": "m", "text": "nephron", "cId": "17", "b": True, "tc": 2}
    image = {"i": "i", "url": "https://example.org/kidney.png", "width": 120}
    add(notes, "course", None, "Kidneys", document=True, powerups={"de": {"s": ("Active",)}})
    add(notes, "unit", "course", "The ", cloze, " → ", ref("gfr"), image, reviews={"17": REVIEWS})
    add(notes, "row", "course", "Furosemide >> [[x]]", back=["See ", ref("unit"), ref("gfr")])
    add(notes, "parts", "course", "Parts", direction="forward", font_size="H2")
    add(notes, "first", "parts", "Same", card_item=True, powerups={"i": {}})
    add(notes, "second", "parts", "Same", card_item=True, practice=False)
    add(notes, "drugs", "course", "Drugs")
    add(notes, "site", "drugs", "Site", property_type="text")
    add(notes, "gfr", "course", "GFR", back=[{"i": "x", "text": "x^2"}], type="concept")
    gfr = notes.notes["gfr"]
    gfr.direction, gfr.aliases, gfr.reviews = "both", ["Filtration"], {"f": REVIEWS}
    gfr.powerups = {"u": {}}
    for row, value in (("row", ["Loop, ", ref("gfr")]), ("gfr", ["Glomerulus"])):
        notes.tag(row, "drugs")
        notes.notes[row].values["site"] = to_pieces(value)
    return notes


def system_with(notes, version="bundled-awkward"):
    return open_system(SimulatedPlugin(version, notes))


async def backup_of(window, name):
    async def read(session):
        return {"text": file_format.written(await back_up(session, name), "2026-01-15T09:30:00")}

    return (await window.bridge.notes.read(read))["text"]


async def exported(notes, name="course", version="bundled-awkward"):
    async with system_with(notes, version) as system:
        return await backup_of(system.owner, name)


def restore(caller, backup, parent="home", **more):
    return caller.call("remnote_import", parent=parent, content=backup, format="json", **more)


def picture(notes, root):
    """All that the simulator holds of a branch but its reviews, with its own ids as numbers."""
    branch = [(-1, notes.notes[root]), *notes.descendants(root)]
    found = [
        {
            "level": level,
            "text": [to_elements(note.front_text), to_elements(note.back_text or ())],
            "card": [note.type, note.direction, note.card_item, note.practice, note.powerups],
            "form": [note.document, note.font_size, note.property_type, note.aliases],
            "tags": note.tags,
            "cells": {column: to_elements(value) for column, value in note.values.items()},
        }
        for level, note in branch
    ]
    text = json.dumps(found)
    for number, (_, note) in enumerate(branch):
        text = text.replace(json.dumps(note.id), f'"#{number}"')
    return json.loads(text)


def restored(notes):
    (top,) = notes.children("home")
    return picture(notes, top.id)
