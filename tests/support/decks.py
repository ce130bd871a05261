"""Reads a deck, and shows its outline."""

from trio_bridge.outlines import formats, spans
from trio_bridge.outlines.reading import Source
from trio_bridge.outlines.tree import walk


def read(content, format="csv", columns=None):
    if isinstance(content, bytes):
        return formats.read(Source(data=content, columns=columns), "apkg")
    return formats.read(Source(content, columns=columns), format)


def lines(outline):
    return ["  " * level + line.markdown[2:] for level, line in walk(outline.lines)]


def remarks(outline):
    return " ".join(outline.remarks)


def displayed(side):
    return "".join(span.text for span in spans.read(side))


def sides(line):
    """The front and the back as RemNote displays them. A note that is no card has no back."""
    if not (mark := spans.card_mark(line.text)):
        return displayed(line.text), None
    return displayed(line.text[: mark.start()].strip()), displayed(line.text[mark.end() :].strip())
