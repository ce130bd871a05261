"""What shows that a file is a deck, whatever it is called. This loads no parser."""

import re

from trio_bridge.calls import CallError
from trio_bridge.outlines import card_syntax
from trio_bridge.outlines.anki_clozes import OPENING
from trio_bridge.outlines.rows import SEPARATORS, Row, read_rows, usual_width
from trio_bridge.outlines.spans import card_mark
from trio_bridge.outlines.table import as_table, is_plain_header

MAX_PACKAGE_BYTES = 200_000_000
# The newest first: beside a newer one, the oldest is a decoy that says to update Anki.
COLLECTIONS = ("collection.anki21b", "collection.anki21", "collection.anki2")

_SETTING = re.compile(
    r'^"?#(?:separator: ?(?:tab|comma|semicolon|space|pipe|colon|\W)|html: ?(?:true|false)'
    r"|(?:guid|notetype|deck|tags) column: ?\d|(?:columns|deck|notetype):.*[\r\n]+.*[\t,;|])",
    re.IGNORECASE | re.MULTILINE,
)
# Word processors put a tab after a bullet, and people line up their card marks with one.
_OUTLINE_CELL = re.compile(r"[^\w\s]?|o|\w{1,3}[.)]|(?:[-*+]|#+) .*")
_SAMPLE_CHARACTERS = 50_000
_ENOUGH_ROWS = 5


def is_package(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04") and b"collection.anki2" in data


def is_anki_text(text: str) -> bool:
    """Whether it begins with Anki's settings, perhaps under a title."""
    head = "\n".join(text[:2000].splitlines()[:12])
    found = _SETTING.search(head)
    return bool(found and not re.search("```|~~~", head[: found.start()]))


def is_separated(text: str) -> bool:
    """Whether it has Excel's `sep=` line, a header such as Front,Back, or rows parted alike.

    Commas part sentences too, so they need the header.
    """
    if re.match(rf'\s*"?sep=[{SEPARATORS}]', text):
        return True
    try:
        separator, rows = read_rows(text)
    except CallError:
        # The reader will name the line, if the rest looks like a deck.
        separator, rows = read_rows(text[:_SAMPLE_CHARACTERS].replace('"', ""))
    table = as_table(rows)
    if len(table.title) > 3 or not table.rows:
        return False
    headed = table.header and is_plain_header(table.header) and not _is_outline(table.header.cells)
    tabbed = separator == "\t" and "\t" in text
    if separator in ";|" and not headed:
        return not table.title and _are_even(table.rows)
    if not (headed or (tabbed and not any(_is_outline(row.cells) for row in table.title))):
        return False
    cards = sum(
        not _is_outline(row.cells) and (len(row.cells) > 1 or bool(OPENING.search(row.cells[0])))
        for row in table.rows
    )
    return cards >= (0.5 if headed else 0.9) * len(table.rows)


def has_even_commas(text: str) -> bool:
    """Whether it may be a deck with no header, though it may as well be sentences."""
    return _are_even(read_rows(re.sub(r'"[^"]*+"|"', "x", text), ",")[1])


def _are_even(rows: list[Row]) -> bool:
    """A note here and there holds a semicolon, but not the same number in every line."""
    width = usual_width(rows)
    even = sum(len(row.cells) == width for row in rows)
    if width < 2 or even < max(_ENOUGH_ROWS, 0.9 * len(rows)):
        return False
    return not any(_is_outline(row.cells) or card_mark(" ".join(row.cells)) for row in rows)


def _is_outline(cells: list[str]) -> bool:
    if _OUTLINE_CELL.fullmatch(cells[0]):
        return True
    return any(
        card_syntax.split_card(f"x {word} x").mark
        for cell in cells
        for word in cell.split()[:1] + cell.split()[-1:]
    )
