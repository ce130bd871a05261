"""Digests of what notes hold, by which an undo tells that nobody has changed them.

They are part of the journal's format. RemNote may respell rich text, so they go by what it says.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

from attrs import Factory, frozen

from trio_bridge.outlines import spans
from trio_bridge.remnote.bundled import rich_text
from trio_bridge.remnote.bundled.records import Record
from trio_bridge.remnote.bundled.rich_text import RichText


@frozen(kw_only=True)
class Traits:
    """What a new note can be given besides its text and type."""

    direction: str | None = None
    heading: str | None = None
    is_document: bool = False
    tag_ids: Sequence[str] = ()
    aliases: Sequence[RichText] = ()
    cells: Mapping[str, RichText] = Factory(dict)  # By the column's id.


def of_text(rich: RichText | None) -> str:
    """Unlike `rich_text.same`, this minds colours."""
    rich = rich or []
    ids = {rem_id: rem_id for rem_id in rich_text.referenced_ids(rich)}
    said = [
        [span.text if at else span.text.lstrip(), span.kind, sorted(span.styles), span.url]
        for at, span in enumerate(spans.stripped(spans.merged(rich_text.spans_of(rich, ids))))
    ]
    unsaid = {
        f"{key} {element[key]}"
        for element in rich_text.elements(rich)
        for key in ("cId", rich_text.CLOZE_HINT, "tc", "h")
        if element.get(key)
    }
    return _digest([said, sorted(unsaid)])


def of_note(text: RichText, back: RichText | None, kind: int | None, traits: Traits) -> str:
    form = [kind, traits.direction if back else None, traits.heading, traits.is_document]
    names = [sorted(traits.tag_ids), sorted(map(of_text, traits.aliases))]
    cells = sorted([column, of_text(value)] for column, value in traits.cells.items())
    return _digest([of_text(text), of_text(back), form, names, *cells])


def of_branch(notes: Sequence[Record]) -> str:
    """Of the text and nesting of a note, which comes first, and of all under it."""
    places = {note.id: note.parent for note in notes[1:]}
    return _digest({n.id: [places.get(n.id), of_text(n.text), of_text(n.back)] for n in notes})


def _digest(facts: Any) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:16]
