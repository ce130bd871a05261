"""A table of papers with a column of each type, and a way to see what it holds."""

import pytest

from trio_bridge.testing import KnowledgeBase, SimulatedPlugin, open_system
from trio_bridge.testing.model.note import Reference

both_plugins = pytest.mark.parametrize("version", ["0.17.0", "bundled"])

COLUMNS = {
    "Author": "text",
    "Year": "number",
    "Status": "single_select",
    "Topics": "multi_select",
    "Read on": "date",
    "Cited": "checkbox",
}
OPTIONS = {"Status": ["To read", "Done"], "Topics": ["Trade", "Salt, wool", "Done"]}


def library(rows=1):
    """The table `papers`. Its rows, old0 and on, are under `shelf`."""
    notes = KnowledgeBase()
    notes.add("Literature", id="papers")
    notes.add("Shelf", id="shelf", document=True)
    for name, kind in COLUMNS.items():
        notes.add(name, "papers", id=name.lower()).property_type = kind
        for number, option in enumerate(OPTIONS.get(name, ())):
            notes.add(option, name.lower(), id=f"{name.lower()}{number}")
    for number in range(rows):
        row = notes.add(f"Old {number}", "shelf", id=f"old{number}", tags=["papers"])
        row.values |= {"author": ("Ostrom",), "year": (str(1990 + number),)}
        row.values["status"] = (Reference("status1"),)
    return notes


def opened(version, rows=1, **options):
    return open_system(SimulatedPlugin(version, library(rows), **options))


def held(notes):
    """Each row's title and cells. A reference shows as <id>, and formatting not at all."""

    def shown(text):
        return "".join(
            f"<{p.target}>" if isinstance(p, Reference) else getattr(p, "text", p) for p in text
        )

    return [
        (shown(row.front_text), {column: shown(text) for column, text in row.values.items()})
        for row in notes.tagged("papers")
        if [above.title for above in notes.ancestors(row.id)][-1:] != ["trio-bridge trash"]
    ]


def row(title, **cells):
    return {"title": title, "cells": cells}


def many(count):
    return [row(f"Paper {n}", Author=f"Author {n}", Year=str(1900 + n)) for n in range(count)]


def as_held(rows):
    return [(r["title"], {name.lower(): text for name, text in r["cells"].items()}) for r in rows]


async def write(system, *rows, **more):
    return await system.call("remnote_write_rows", table="literature", rows=list(rows), **more)


def counts(result):
    return tuple(result[name] for name in ("added", "updated", "unchanged", "cells"))
