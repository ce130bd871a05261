"""Calls of every tool that work inside the folder of `folder.py`, in the order that they are made.

A new tool needs a line here. Each is also tried with every id in it swapped for a note outside.
"""

import json

FULL = {"ancestorDepth": 20, "contentMode": "markdown", "view": "full"}

READS = [
    ("remnote_search", {"query": "Lithium"}),
    ("remnote_search", {"query": "Lithium", "limit": 1}),
    ("remnote_search", {"query": "Lithium", "parentRemId": "folder", **FULL}),
    ("remnote_search", {"query": "Pharmacology", **FULL}),
    ("remnote_search_by_tag", {"tagRemId": "exam", **FULL}),
    ("remnote_search_by_tag", {"tagRemId": "exam", "resultMode": "tagged", "limit": 2, **FULL}),
    ("remnote_read_note", {"remId": "lithium", **FULL}),
    ("remnote_read_note", {"remId": "Pharmacology", **FULL}),
    ("remnote_read_note", {"remId": "Lithium"}),
    ("remnote_read_note", {"remId": "Drugs > Lithium"}),
    ("remnote_list_children", {"parentRemId": "folder", "ancestorDepth": 20}),
    ("remnote_read_table", {"tableRemId": "doses"}),
    ("remnote_read_table", {"tableTitle": "Doses", "limit": 1}),
    ("remnote_read_table", {"tableTitle": "Doses", "where": {"Dose": "75 mg"}, "view": "compact"}),
    ("remnote_read_outline", {"remId": "folder"}),
    ("remnote_read_outline", {"remId": "Drugs"}),
    ("remnote_find", {"words": "Lithium"}),
    ("remnote_find", {"words": "Lithium", "within": "folder"}),
    ("remnote_find", {"tag": "exam"}),
    ("remnote_find", {"tag": "doses", "words": "Aspirin"}),
    ("remnote_find", {"linksTo": "lithium"}),
    ("remnote_find", {"changedSince": "2000-01-01"}),
    ("remnote_find", {"duplicates": True}),
    ("remnote_find", {"words": "Lithium", "countOnly": True}),
    ("remnote_overview", {}),
    ("remnote_overview", {"within": "folder"}),
    ("remnote_cards", {"show": "failing"}),
    ("remnote_cards", {"show": "all", "within": "drugs"}),
    ("remnote_get_playbook", {}),
]
_MOVE = {"remId": "scrap", "newParentRemId": "drugs", "ancestorDepth": 20}
_CHANGES = [{"remIds": ["scrap"], "moveTo": "spare", "addTags": ["later"]}]
_CELL = {"remId": "aspirin", "tagRemId": "doses"}
_ROWS = [{"title": title, "cells": {"Route": "Oral"}} for title in ("Aspirin", "Insulin")]
_EDITS = [{"remId": "see", "front": "Compare [[id:lithium]]"}]
_SYNC = {"parent": "drugs", "content": "See [[id:lithium]]\nLithium >> A salt", "sync": True}
_SAVED = {"id": "x", "text": [{"i": "q", "_id": "secret"}], "tags": ["private", "moods", "exam"]}
_SAVED["cells"] = {"column": ["High"]}
_BACKUP = {"format": "trio-bridge backup", "version": 1, "notes": [_SAVED]}
_RESTORE = {"parent": "spare", "content": json.dumps(_BACKUP), "format": "json"}
WRITES = [
    ("remnote_create_note", {"title": "New", "parentId": "spare", "tagRemIds": ["exam"]}),
    ("remnote_create_note", {"title": "Like [[id:lithium]]", "parentId": "spare"}),
    ("remnote_update_note", {"remId": "scrap", "title": "Scraps", "addTags": ["exam"]}),
    ("remnote_update_note", {"remId": "Pharmacology", "appendContent": "More"}),
    ("remnote_update_tags", {"remId": "see", "addTagRemIds": ["exam"]}),
    ("remnote_insert_children", {"parentRemId": "spare", "content": "First", "position": "first"}),
    ("remnote_move_note", _MOVE),
    ("remnote_move_note", _MOVE | {"dryRun": False}),
    ("remnote_organize", {"changes": _CHANGES}),
    ("remnote_organize", {"changes": _CHANGES, "dryRun": False}),
    ("remnote_set_document_status", {"remId": "spare", "isDocument": True, "dryRun": False}),
    (
        "remnote_set_property",
        _CELL | {"propertyRemId": "Dose", "value": {"kind": "text", "text": "1 g"}},
    ),
    (
        "remnote_set_property",
        _CELL | {"propertyRemId": "route", "value": {"kind": "rem_reference", "remId": "oral"}},
    ),
    ("remnote_write_rows", {"table": "doses", "rows": _ROWS, "dryRun": True}),
    ("remnote_write_rows", {"table": "doses", "parent": "spare", "rows": _ROWS}),
    ("remnote_import", {"parent": "drugs", "content": "Like [[id:lithium]]", "dryRun": True}),
    ("remnote_import", {"parent": "drugs", "content": "Lithium\n  Half-life >> A day"}),
    ("remnote_import", _SYNC | {"overwrite": True, "prune": True, "dryRun": True}),
    ("remnote_import", _SYNC | {"overwrite": True}),
    ("remnote_import", _RESTORE | {"dryRun": True}),
    ("remnote_import", _RESTORE),
    ("remnote_edit", {"edits": _EDITS, "dryRun": True}),
    ("remnote_edit", {"edits": _EDITS}),
    ("remnote_organize", {"changes": [{"remIds": ["scrap"], "trash": True}], "dryRun": False}),
    ("remnote_replace_children", {"parentRemId": "spare", "content": "Only", "dryRun": True}),
    ("remnote_replace_children", {"parentRemId": "spare", "content": "Only"}),
]
OWN_STATE = [("remnote_status", {}), ("remnote_history", {"limit": 200})]
# These can only be refused. Entry 1 is another window's.
REFUSED = [
    ("remnote_append_journal", {"content": "Today"}),
    ("remnote_create_note", {"title": "At the top level"}),
    ("remnote_undo", {"entry": 1}),
]
