"""The JSON that each tool's result is declared to have, by the names that a client sees.

What the runner adds to a result, such as `entry` and `warnings`, shows in the pinned results in
tests/remnote/.
"""

import types
import typing

import attrs

from trio_bridge.remnote import models
from trio_bridge.remnote.jobs.cards import Cards
from trio_bridge.remnote.jobs.find import Found
from trio_bridge.remnote.jobs.importing.report import ImportReport
from trio_bridge.remnote.jobs.organizing.bulk_edits import EditReport
from trio_bridge.remnote.jobs.organizing.organize import OrganizeReport
from trio_bridge.remnote.jobs.organizing.undo_report import UndoReport
from trio_bridge.remnote.jobs.tables.write import RowsReport
from trio_bridge.remnote.journal.history import History
from trio_bridge.remnote.notes.replacement import Replacement
from trio_bridge.remnote.notes.text_writes import Receipt
from trio_bridge.remnote.status import Status
from trio_bridge.results import wire_name

# A tool that is missing here fails the snapshot. `str` is text with no JSON.
RESULTS = {
    "remnote_search": models.Page,
    "remnote_search_by_tag": models.Page,
    "remnote_read_note": models.Item,
    "remnote_list_children": models.Children,
    "remnote_read_table": models.Table,
    "remnote_read_outline": str,
    "remnote_find": Found,
    "remnote_overview": str,
    "remnote_cards": Cards,
    "remnote_create_note": Receipt,
    "remnote_update_note": Receipt,
    "remnote_append_journal": Receipt,
    "remnote_insert_children": Receipt,
    "remnote_replace_children": Replacement,
    "remnote_update_tags": Receipt,
    "remnote_move_note": models.Moved,
    "remnote_set_document_status": models.DocumentStatus,
    "remnote_set_property": models.PropertySet,
    "remnote_write_rows": RowsReport,
    "remnote_import": ImportReport,
    "remnote_edit": EditReport,
    "remnote_organize": OrganizeReport,
    "remnote_undo": UndoReport,
    "remnote_status": Status,
    "remnote_history": History,
    "remnote_get_playbook": str,
    "kagi_search_fetch": str,
    "kagi_summarizer": str,
}
_JSON_TYPES = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    dict: "object",
    type(None): "null",
    typing.Any: "any",
}


def shape(kind, within=()):
    """A list is `[item]`, and `?` marks a member that may be left out. No class is named."""
    origin, members = typing.get_origin(kind), typing.get_args(kind)
    if kind in within:
        return "as the object that holds it"
    if attrs.has(kind):
        hints = typing.get_type_hints(kind)
        return {
            wire_name(field) + "?" * _is_optional(field): _member(field, hints, (*within, kind))
            for field in attrs.fields(kind)
        }
    if origin in (tuple, list):
        return [shape(members[0], within)]
    if origin is dict:
        return {"*": shape(members[1], within)}
    if origin is typing.Literal:
        return " | ".join(f"'{choice}'" for choice in members)
    if origin in (types.UnionType, typing.Union):
        return {"one of": [shape(member, within) for member in members]}
    return _JSON_TYPES[kind]


def _is_optional(field):
    return field.default in (None, ())


def _member(field, hints, within):
    kind = hints[field.name]
    if field.default is None:  # It is left out, and never null.
        [kind] = set(typing.get_args(kind)) - {type(None)} or [kind]
    return shape(kind, within)
