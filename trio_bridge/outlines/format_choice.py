"""Chooses a format by a file's extension and its own marks."""

import re
from pathlib import PurePath

from trio_bridge.outlines import anki_clozes, card_syntax
from trio_bridge.outlines.colour_codes import without_colour_codes
from trio_bridge.outlines.decks.marks import has_even_commas, is_anki_text, is_separated
from trio_bridge.outlines.markdown.marks import dialect_of, has_arrow_cards
from trio_bridge.outlines.reading import Source

PACKAGES = (".apkg", ".colpkg")
MARKDOWN = (".md", ".markdown")
TABLES = (".csv", ".tsv")

_SAMPLE_CHARACTERS = 20_000


def choose(source: Source) -> str:
    """For a file of text. One with no sign of another format is an `outline`."""
    text, suffix = without_colour_codes(source.text), PurePath(source.name).suffix.lower()
    if suffix in MARKDOWN:
        return dialect_of(text) or "markdown"
    if is_anki_text(text):
        return "anki"
    if source.columns or is_separated(text) or (suffix in TABLES and not _is_card_list(text)):
        return "csv"
    return "markdown" if anki_clozes.OPENING.search(text) else "outline"


def _is_card_list(text: str) -> bool:
    """Whether each line is a card as it stands, and the lines are no rows of like cells."""
    lines = [line for line in text[:_SAMPLE_CHARACTERS].splitlines() if line.strip()]
    cards = [card_syntax.split_card(line) for line in lines]
    in_cells = all(re.search(r"[,;|\t]", f"{card.front} {card.back}") for card in cards)
    return all(card.mark for card in cards) and not in_cells


def doubts(source: Source) -> tuple[str, ...]:
    """What to say of a text that is read as an `outline` only since no format was named."""
    source = Source(source.text[:_SAMPLE_CHARACTERS])
    likely = choose(source)
    if likely == "outline":
        arrows = "remnote" if has_arrow_cards(source.text) else None
        commas = "csv" if has_even_commas(source.text) else None
        likely = dialect_of(source.text) or arrows or commas or likely
    if likely == "outline":
        return ()
    return (
        f"This was read as an outline, with a note for each line, but it has marks of {likely}. "
        f"If it is that, give format: {likely} (in a shell, --format {likely}).",
    )
