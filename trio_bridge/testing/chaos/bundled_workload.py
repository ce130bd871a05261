"""The calls of a run on the bundled plugin: all the classic one's, and those that only it takes.

A `Kind` that is added here leaves the classic plugin's seeds as they are.
"""

import json
from itertools import pairwise

from attrs import evolve

from trio_bridge.testing.chaos import workload
from trio_bridge.testing.chaos.drafting import Draft
from trio_bridge.testing.chaos.schedule import Fact
from trio_bridge.testing.chaos.workload import Arguments, Kind

_CARDS = ("{} :: back", "{} <> back", "{} {{{{cloze}}}}", "## {}", "{} $x^2$")


def _rich_lines(job: Draft) -> Arguments:
    """Each line takes several calls to RemNote, and one has a tag that may have to be made."""
    parent = job.parent()
    question, text = job.line(parent)
    lines = [f"{text} >>>", *(f"  {job.line(question)[1]}" for _ in range(2))]
    mark, text = job.line(parent)
    lines.append(job.chance.choice(_CARDS).format(text) + f" #[[{job.theme.new_tag}]]")
    job.expect("follows", mark, question)
    job.expect("tag", mark, job.theme.new_tag)
    return {"parentRemId": parent, "content": "\n".join(lines), "position": "first"}


def _write_rows(job: Draft) -> Arguments:
    """One row is new, and one is there already."""
    parent, title = job.note(), job.mark()
    there = job.note(parent, "films")
    job.expect("merged", title, parent)
    rows = []
    for note, row in ((title, title), (there, job.given[-1].title)):
        job.expect("cell", note, director := job.mark())
        rows.append({"title": row, "cells": {"Director": director}})
    return {"table": "films", "parent": parent, "rows": rows}


def _edit(job: Draft) -> Arguments:
    """Plain notes become cards, so each takes more than one call."""
    edits = []
    for _ in range(job.chance.randint(1, 2)):
        note = job.note()
        job.expect("title", note, front := f"{note} corrected")
        edits.append({"remId": note, "front": front, "back": "back"})
    if job.sometimes():
        job.undo_once_or_twice(*(Fact("title", given.id, given.title) for given in job.given))
    return {"edits": edits}


def _undone_lines(job: Draft) -> Arguments:
    parent = job.note()
    content = job.content(parent)
    job.undo_once_or_twice(*(Fact("trashed", f.note) for f in job.facts if f.kind == "added"))
    return {"parentRemId": parent, "content": content, "position": "last"}


def _trash(job: Draft) -> Arguments:
    """The middle one of three notes goes, with its child."""
    parent = job.note()
    first, note, _ = (job.note(parent) for _ in range(3))
    child = job.note(note)
    job.expect("trashed", note)
    job.expect("trashed", child)
    if job.sometimes():
        back = Fact("parent", note, parent), Fact("after", note, first), Fact("parent", child, note)
        job.undo_once_or_twice(*back)
    return {"changes": [{"remIds": [note], "trash": True}], "dryRun": False}


def _restore(job: Draft) -> Arguments:
    """A backup of a note whose tag and answer come after it, so that it is linked last."""
    parent = job.note()
    (top, text), (answer, back), (tag, name) = job.line(parent), job.line(parent), job.line(parent)
    notes = [
        {"id": "a", "text": [text], "back": ["back"], "direction": "both", "tags": ["c"]},
        {"id": "b", "parent": "a", "text": [back], "answer": True},
        {"id": "c", "text": [name]},
    ]
    job.expect("follows", tag, top)
    job.expect("tag", top, name)
    if job.sometimes():
        job.undo_once_or_twice(*(Fact("trashed", mark) for mark in (top, answer, tag)))
    backup = {"format": "trio-bridge backup", "version": 1, "notes": notes}
    return {"parent": parent, "content": json.dumps(backup), "format": "json"}


def _sync(job: Draft) -> Arguments:
    """One note moves under a new heading, two change places, and the last is reworded.

    No import made these notes, so it takes `overwrite`.
    """
    parent = job.note()
    first, second, third, last = (job.note(parent) for _ in range(4))
    titles = {given.id: given.title for given in job.given}
    heading, text = job.line(parent)
    job.expect("merged", first, heading)
    job.expect("after", second, third)
    job.expect("title", last, front := f"{titles[last]} again")
    if job.sometimes():
        # After a swap of plugins the heading has to stay, and may stand in between.
        order = [Fact("later", b, a) for a, b in pairwise((first, second, third, last))]
        job.undo_once_or_twice(Fact("title", last, titles[last]), Fact("trashed", heading), *order)
    lines = [text, f"  {titles[first]}", titles[third], titles[second], front]
    return {"parent": parent, "content": "\n".join(lines), "sync": True, "overwrite": True}


WRITES = (
    # Their weights make up for old plugins, of which there are none here.
    *(evolve(kind, weight=1) for kind in workload.WRITES),
    Kind("insert_children", _rich_lines, "insert_children", repeatable=True),
    Kind("write_rows", _write_rows, "create_note"),
    Kind("organize", _trash, "replace_children"),
    Kind("edit", _edit, "update_note"),
    Kind("insert_children", _undone_lines, "insert_children"),
    Kind("import", _restore, "insert_children"),
    Kind("import", _sync, "move_note"),
)
READS = (
    *workload.READS,
    Kind("cards", lambda job: {"within": "astronomy"}, "read_note", writes=False),
    Kind("overview", lambda job: {}, "read_note", writes=False),
)
