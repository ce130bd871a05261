"""The formats that can be imported, and the reader of each."""

import pkgutil
from typing import Literal

from attrs import evolve

from trio_bridge.outlines.colour_codes import without_colour_codes
from trio_bridge.outlines.reading import MAX_DECK_LINES, MAX_LINES, EmptyError, Source, too_long
from trio_bridge.outlines.tree import Outline

Format = Literal["outline", "markdown", "obsidian", "logseq", "remnote", "anki", "apkg", "csv"]
DECKS = ("anki", "apkg", "csv")

# Named and not imported, so that a server does not load every parser as it starts.
_READERS = {
    # Notes.
    "outline": "outline:read",
    "markdown": "markdown.document:read",
    "obsidian": "markdown.obsidian:read",
    "logseq": "markdown.logseq:read",
    "remnote": "markdown.remnote:read",
    # Decks.
    "anki": "decks.separated:read_anki",
    "apkg": "decks.apkg:read",
    "csv": "decks.separated:read_csv",
}


def read(source: Source, format: str) -> Outline:
    """Raises `CallError` for a source that is empty, too long, or unclear in this format."""
    reader = pkgutil.resolve_name(f"trio_bridge.outlines.{_READERS[format]}")
    text = source.text if format == "outline" else without_colour_codes(source.text)
    outline: Outline = reader(evolve(source, text=text))
    if not outline.lines:
        raise EmptyError(f"Read as {format}, the text holds no notes.")
    limit = MAX_DECK_LINES if format in DECKS else MAX_LINES
    if outline.count > limit:
        raise too_long(f"{limit:,} lines")
    remarks = ("A terminal's colour codes are left out.",) if text != source.text else ()
    return evolve(outline, format=format, remarks=(*outline.remarks, *remarks))
