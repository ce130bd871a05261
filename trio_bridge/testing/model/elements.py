"""RemNote's rich text, a list of strings and `{"i": ...}` elements, to a note's pieces and back.

Nothing is lost either way. A piece carries its whole element if its own fields say less.
"""

import json
from collections.abc import Iterable

import attrs

from .javascript import Json
from .note import Piece, Reference, RichText, Styled

#: The member that each kind of element must have, as a string.
_NEEDS = {"m": "text", "x": "text", "q": "_id", "i": "url", "a": "url"}


def is_element(value: object) -> bool:
    if not isinstance(value, dict) or not isinstance(kind := value.get("i"), str):
        return False
    return isinstance(value.get(_NEEDS.get(kind, "i")), str)


def to_pieces(elements: Iterable[str | Json]) -> RichText:
    return tuple(map(to_piece, elements))


def to_elements(text: RichText) -> list[str | Json]:
    return [to_element(piece) for piece in text if piece != ""]


def to_piece(element: str | Json) -> Piece:
    if isinstance(element, str):
        return element
    piece: Styled | Reference
    if element["i"] == "q":
        piece = Reference(element["_id"])
    elif element["i"] in ("m", "x"):
        bold, italic, code = (bool(element.get(key)) for key in "blq")
        piece = Styled(element["text"], bold, italic, code, element.get("iUrl"))
    else:
        piece = Styled("")
    if to_element(piece) == element:
        return piece
    return attrs.evolve(piece, element=json.dumps(element, sort_keys=True))


def to_element(piece: Piece) -> str | Json:
    if isinstance(piece, str):
        return piece
    if piece.element:
        whole: Json = json.loads(piece.element)
        return whole
    if isinstance(piece, Reference):
        return {"i": "q", "_id": piece.target}
    marks = {"b": piece.bold, "l": piece.italic, "q": piece.code, "iUrl": piece.url}
    return {"i": "m", "text": piece.text} | {key: mark for key, mark in marks.items() if mark}


def cloze_ids(text: RichText) -> list[str]:
    found = []
    for piece in text:
        if not isinstance(piece, str) and piece.element:
            element = json.loads(piece.element)
            found += [
                part["cId"] for part in (element, *element.get("blocks", ())) if "cId" in part
            ]
    return found
