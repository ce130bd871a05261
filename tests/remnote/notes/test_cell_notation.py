import pytest

from trio_bridge.remnote.models import Column
from trio_bridge.remnote.notes.cell_values import BadValueError, TypedColumn


def stored(kind, *texts, **options):
    column = TypedColumn(Column("id", "Name", kind))
    return [column.value(text, column.notations(texts), **options).read for text in texts]


@pytest.mark.parametrize(
    ("kind", "texts", "expected"),
    [
        (
            "number",
            ["1991", "-2.50", "+.5", "\u22123", "1e5"],
            ["1991", "-2.50", "0.5", "-3", "1e5"],
        ),
        ("number", ["1,234,567", "1,234", "1\u00a0234"], ["1234567", "1234", "1234"]),
        ("number", ["2,5", "1.234", "1.234,5"], ["2.5", "1234", "1234.5"]),
        ("number", ["1.234", "0,125"], ["1234", "0.125"]),
        ("number", ["1.234"], ["1.234"]),
        ("date", ["31/01/2026", "01/02/2026"], ["2026-01-31", "2026-02-01"]),
        ("date", ["1/31/2026", "01/02/2026"], ["2026-01-31", "2026-01-02"]),
        ("date", ["1.2.2026", "1 Feb 2026", "2026-02-01 00:00:00"], ["2026-02-01"] * 3),
        ("checkbox", ["TRUE", "x", "0"], ["Yes", "Yes", "No"]),
    ],
)
def test_a_value_is_stored_in_one_spelling(kind, texts, expected):
    assert stored(kind, *texts) == expected


@pytest.mark.parametrize(
    ("kind", "text", "words"),
    [
        *(("number", text, "not a number") for text in ("-", "1.", "nan", "5%", "19 91", "1,2,3")),
        ("number", "1,234", "1234 or 1.234"),
        ("number", "1.234", "1.234 or 1234"),
        ("date", "01/02/2026", "2026-02-01 or 2026-01-02"),
        ("date", "2026-02-30", "not a date"),
        ("date", "1/2/26", "not a date"),
        ("url", "see the book", "not an address"),
        ("created_at", "2026-01-01", "RemNote fills"),
    ],
)
def test_a_doubtful_value_is_refused(kind, text, words):
    with pytest.raises(BadValueError, match=words):
        stored(kind, text, point_is_sure=False)
