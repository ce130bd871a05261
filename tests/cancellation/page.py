"""Reads docs/cancellation.md: its tables, and its examples with the output that each promises."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGE = (DOCS / "cancellation.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"^```(\w*)\n(.*?)^```$", PAGE, re.DOTALL | re.MULTILINE)


def table(corner):
    """The table whose first heading is `corner`, as {first cell: {heading: cell}}."""
    [text] = re.findall(rf"^\| {corner} \|.*\n(?:\|.*\n)+", PAGE, re.MULTILINE)
    headings, _, *rows = [
        [cell.strip() for cell in line.strip("|").split("|")] for line in text.splitlines()
    ]
    return {row[0]: dict(zip(headings[1:], row[1:], strict=True)) for row in rows}


def examples(language):
    """Pairs of code and output."""
    pairs = zip(BLOCKS[::2], BLOCKS[1::2], strict=True)
    return [(code, output) for (kind, code), (_, output) in pairs if kind == language]
