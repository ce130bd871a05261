"""Builds Anki packages in their three forms, with only the tables and columns that we read."""

import io
import json
import sqlite3
import zipfile
from contextlib import closing

import zstandard

FORMS = ["collection.anki21b", "collection.anki21", "collection.anki2"]
_FORWARD = ("{{Front}}", "{{FrontSide}}<hr id=answer>{{Back}}")
_BACKWARD = ("{{#Add Reverse}}{{Back}}{{/Add Reverse}}", "{{FrontSide}}<hr>{{Front}}")
# Each type's fields and templates.
TYPES = {
    "basic": (["Front", "Back"], [_FORWARD]),
    "optional": (["Front", "Back", "Add Reverse"], [_FORWARD, _BACKWARD]),
    "typed": (["Front", "Back"], [("{{Front}} {{type:Back}}", "{{Front}} {{type:Back}}")]),
    "cloze": (["Text", "Back Extra"], [("{{cloze:Text}}", "{{cloze:Text}}<br>{{Back Extra}}")]),
    "words": (
        ["Id", "Word", "Reading", "Meaning"],
        [
            (
                f"<script>{'x' * 200}{{{{Id}}}}</script>{{{{Word}}}}{{{{hint:Reading}}}}",
                "{{Word}} {{text:Meaning}} {{Reading}}",
            )
        ],
    ),
}


def note(*fields, kind="basic", deck="Default", tags="", cards=(0,), visiting=None):
    return fields, list(TYPES).index(kind), deck, tags, cards, visiting


def package(notes, form=FORMS[0], sql=""):
    data = database(notes, form == FORMS[0], sql)
    members = {form: zstandard.compress(data) if form == FORMS[0] else data, "media": b"{}"}
    return archive({FORMS[2]: database([note("Please update Anki", "")], False)} | members)


def archive(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, data in members.items():
            zipped.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def database(notes, new, sql=""):
    with closing(sqlite3.connect(":memory:")) as db:
        db.create_collation("unicase", lambda a, b: (a > b) - (a < b))
        db.execute("CREATE TABLE notes (id INTEGER PRIMARY KEY, guid, mid, flds, tags)")
        db.execute("CREATE TABLE cards (nid, ord, did, odid)")
        decks = {}
        for key, (fields, kind, deck, tags, cards, visiting) in enumerate(notes):
            row = (key, f"guid{key}", kind, "\x1f".join(fields), f" {tags} ")
            db.execute("INSERT INTO notes VALUES (?, ?, ?, ?, ?)", row)
            home = decks.setdefault(deck, len(decks) + 1)
            places = (decks.setdefault(visiting, len(decks) + 1), home) if visiting else (home, 0)
            db.executemany(
                "INSERT INTO cards VALUES (?, ?, ?, ?)", [(key, c, *places) for c in cards]
            )
        (_schema_18 if new else _schema_11)(db, decks)
        db.executescript(sql)
        db.commit()
        data = db.serialize()
    return data[:18] + b"\x02\x02" + data[20:] if new else data  # As in write-ahead mode.


def _schema_11(db, decks):
    models = {
        key: {
            "type": int(name == "cloze"),
            "flds": [{"name": field} for field in fields],
            "tmpls": [{"qfmt": question, "afmt": answer} for question, answer in templates],
        }
        for key, (name, (fields, templates)) in enumerate(TYPES.items())
    }
    named = {key: {"name": name} for name, key in decks.items()}
    db.execute("CREATE TABLE col (models, decks)")
    db.execute("INSERT INTO col VALUES (?, ?)", (json.dumps(models), json.dumps(named)))


def _schema_18(db, decks):
    db.executescript(
        "CREATE TABLE notetypes (id, config); CREATE TABLE templates (ntid, ord, config);"
        "CREATE TABLE fields (ntid, ord, name); CREATE TABLE decks (id, name COLLATE unicase);"
        "CREATE INDEX names ON decks (name, id);"
        "INSERT INTO fields VALUES (99, 0, 'Of a type that the export dropped');"
    )
    for name, key in decks.items():
        db.execute("INSERT INTO decks VALUES (?, ?)", (key, name.replace("::", "\x1f")))
    for key, (name, (fields, templates)) in enumerate(TYPES.items()):
        db.execute("INSERT INTO notetypes VALUES (?, ?)", (key, b"\x08\x01" * (name == "cloze")))
        db.executemany(f"INSERT INTO fields VALUES ({key}, ?, ?)", enumerate(fields))
        configs = [_string(1, question) + _string(2, answer) for question, answer in templates]
        db.executemany(f"INSERT INTO templates VALUES ({key}, ?, ?)", enumerate(configs))


def _string(field, text):
    size = len(text)
    length = [size] if size < 128 else [size & 127 | 128, size >> 7]
    return bytes([field << 3 | 2, *length]) + text.encode()
