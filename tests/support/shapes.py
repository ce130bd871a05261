"""An outline in a form that a test can state in one line."""

from trio_bridge.outlines import card_syntax, formats, spans
from trio_bridge.outlines.reading import Source
from trio_bridge.outlines.tree import walk


def shape_of(outline):
    return " ¦ ".join(f"{'·' * level}{line.text}" for level, line in walk(outline.lines))


def shape(text, format="markdown"):
    """The lines as they are spelled, each after a dot for every level."""
    return shape_of(formats.read(Source(text), format))


def displayed(side):
    return "".join(
        f"{fence}{span.text}{fence}"
        for span in spans.read(side)
        for fence in [{"formula": "$", "display": "$$"}.get(span.kind, "")]
    )


def notes_of(outline):
    """Each note's level, and its front and back as RemNote displays them."""
    cards = [(level, card_syntax.split_card(line.text)) for level, line in walk(outline.lines)]
    return [
        [level, displayed(card.front), displayed(card.back) if card.mark else None]
        for level, card in cards
    ]
