"""A deck's fields arrive as they are, and a second import finds them."""

import csv
import io

import pytest

from tests.support.notes import system_on

ROWS = [
    ("What does x >> 1 do?", "a == b"),
    ("3. Oktober", "- 2ab"),
    ("# of {{legs}}", "[[1, 2]] and #[[tag]]"),
    ("2*3*4 and *args*", "`ls` in C:\\dir"),
    ("$5 and $6", "5$"),
    ("Term :: Meaning", "a[i](x) ;; _y_"),
]


@pytest.mark.parametrize("version", ["0.14.0", "0.17.0"])
async def test_marks_in_fields_are_data(autojump_clock, version):
    deck = io.StringIO()
    csv.writer(deck).writerows(ROWS)
    async with system_on(version) as system:
        before = set(system.notes.notes)
        for _ in range(2):
            await system.call(
                "remnote_import", parent="inbox", content=deck.getvalue(), format="csv"
            )
        made = [note for note in system.notes.notes.values() if note.id not in before]
        assert [(note.title, note.back) for note in made] == ROWS
