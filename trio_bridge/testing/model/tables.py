"""`read_table` and `set_property`. A table is a tag, its columns children, its rows the tagged."""

from . import describing
from .importing import inline_text, prepare
from .javascript import Json, Thrown, iterated, nullish, sliced, string_for, trim
from .note import Note, Reference, RichText
from .payload import DEFAULT_LIMIT
from .request import RunningRequest, Steps

VALUE_KINDS = ("text", "rem_reference", "clear")


def read_table(request: RunningRequest) -> Json:
    table = _table(request)
    wanted = {
        string_for("toLowerCase", name, "name").lower()
        for name in iterated(request.payload["propertyFilter"], "propertyFilter")
    }
    columns = [
        {"propertyId": column.id, "name": name, "type": column.property_type}
        for column in _columns(request, table)
        if (name := describing.title(request, column)).lower() in wanted or not wanted
    ]
    members = request.base.tagged(table.id)
    request.touched.update(row.id for row in members)
    offset = request.payload.number("offset", 0)
    shown = sliced(members, offset, offset + request.payload.number("limit", DEFAULT_LIMIT))
    return {
        "tableId": table.id,
        "tableName": describing.title(request, table),
        "columns": columns,
        "rows": [_row(request, row, columns) for row in shown],
        "totalRows": len(members),
        "rowsReturned": len(shown),
    }


def _row(request: RunningRequest, row: Note, columns: list[Json]) -> Json:
    ids = [column["propertyId"] for column in columns]
    values = {column: describing.render(request, row.values.get(column, ())) for column in ids}
    return {"remId": row.id, "name": describing.title(request, row), "values": values}


def _columns(request: RunningRequest, table: Note) -> list[Note]:
    return [child for child in request.base.children(table.id) if child.property_type]


def _identifier(request: RunningRequest, member: str) -> str:
    value = request.payload[member]
    return "" if nullish(value) else trim(string_for("trim", value, member))


def _table(request: RunningRequest) -> Note:
    table_id, title = _identifier(request, "tableRemId"), _identifier(request, "tableTitle")
    if bool(table_id) == bool(title):
        raise Thrown("Provide exactly one of tableRemId or tableTitle")
    if title:
        return _table_titled(request, title)
    table = request.base.find(table_id)
    if table is None:
        raise Thrown(f"Table not found: '{table_id}'")
    if not _columns(request, table):
        raise Thrown(f"Rem '{table_id}' has no properties — not a table")
    return table


def _table_titled(request: RunningRequest, title: str) -> Note:
    wanted = title.lower()
    notes = [note for note in request.base.notes.values() if trim(note.name).lower() == wanted]
    if not notes:
        raise Thrown(f"Table not found: '{title}'")
    tables = [note for note in notes if _columns(request, note)]
    if not tables:
        raise Thrown(f"Rem found for '{title}' is not a table")
    if len(tables) > 1:
        raise Thrown(f"Multiple tables found with exact title '{title}'")
    return tables[0]


def set_property(request: RunningRequest) -> Steps:
    ids = {name: request.payload.string(name) for name in ("remId", "tagRemId", "propertyRemId")}
    value = _checked_value(request.payload["value"])
    note = request.note(ids["remId"])
    tag = request.note(ids["tagRemId"], "Tag")
    column = request.note(ids["propertyRemId"], "Property")
    if column.parent != tag.id or not column.property_type:
        raise Thrown(f"Property {column.id} is not a property child of tag {tag.id}")
    text = _cell_text(request, value)
    request.base.tag(note.id, tag.id)
    yield
    if text is None:
        note.values.pop(column.id, None)
    else:
        note.values[column.id] = text
    yield
    return {**ids, "valueKind": value["kind"]}


def _checked_value(value: object) -> Json:
    if not isinstance(value, dict):
        raise Thrown("value must be an object")
    if value.get("kind") not in VALUE_KINDS:
        raise Thrown(f"value.kind must be one of {', '.join(VALUE_KINDS)}")
    member = {"text": "text", "rem_reference": "remId"}.get(value["kind"])
    if member and not isinstance(value.get(member), str):
        raise Thrown(f"value.{member} must be a string")
    return value


def _cell_text(request: RunningRequest, value: Json) -> RichText | None:
    if value["kind"] == "text":
        return inline_text(request, prepare(request, value["text"]))
    if value["kind"] == "rem_reference":
        return (Reference(request.note(value["remId"], "Reference note").id),)
    return None
