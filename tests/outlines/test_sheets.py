import pytest

from trio_bridge.calls import CallError
from trio_bridge.outlines.sheets import as_text, read_sheet, write_sheet

COLUMNS = ["Author", "Read on"]
ROWS = [("A; B", {"Author": "X, Y", "Read on": ""}), ("C", {"Author": "", "Read on": "1"})]


def rows_of(text, chosen=None):
    return [(row.title, row.cells) for row in read_sheet(text, COLUMNS, chosen).rows]


@pytest.mark.parametrize(
    "text",
    [
        'Title,Author,Read on\nA; B,"X, Y"\nC,,1',
        'sep=;\r\nPaper;AUTHOR;read_on;\r\n"A; B";X, Y;;\r\n;;;\r\nC;;1;\r\n',
        "My papers, 2026\n\nAuthor\tName\tRead on\nX, Y\tA; B\nAuthor\tName\tRead on\n\tC\t1",
        ',Title,Author,Read on\n0,A; B,"X, Y",\n1,C,,1\n2,,Z,\n',
        ',Author,Read on\nA; B,"X, Y",\nC,,1\n',
        'Author,Read on,Paper\n"X, Y",,A; B\n,1,C\n',
    ],
)
def test_a_file_as_people_save_it_gives_the_same_rows(text):
    assert rows_of(text) == ROWS


def test_what_is_left_out_is_named():
    remarks = read_sheet("Papers\n,Title,Author\n0,A,B\n1,,C", COLUMNS).remarks
    assert [remark[-2] for remark in remarks] == ["1", "4", "1"]


def test_columns_can_be_chosen():
    assert rows_of("Key,Title,Author\nk,A,B", "key, author") == [("k", {"Author": "B"})]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "empty"),
        ("Title,Author\n", "No row"),
        ("Title,Autor\nA,B", "lacks: 'Autor'. The table has: Author, Read on"),
        ("Author,Reed on\nA,B", "lacks: 'Reed on'"),
        ("Author,Read on\nA,B", "no Title"),
        ("Title,Author,author\nA,B,C", "twice"),
        ("Title,Author\nA,B,C", "Line 2 has more fields"),
        ('Title,Author\nA,"B', "Line 2 opens a quote"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(text, words):
    with pytest.raises(CallError, match=words):
        rows_of(text)


def test_text_stays_text_for_a_spreadsheet_and_reads_back():
    risky = [
        "=1+1",
        "+1",
        "-a",
        "@b",
        "007",
        "1-2",
        "1.10",
        "1e5",
        "TRUE",
        "SEPT2",
        "'=x",
        "9" * 16,
    ]
    plain = ["1984", "'Tis", 'a "b",\nc', "2 cats"]
    assert [*map(as_text, risky + plain)] == [f"'{text}" for text in risky] + plain
    text = write_sheet([["Title", "Author"], *([as_text(t)] * 2 for t in risky + plain)])
    assert rows_of(text) == [(t, {"Author": t}) for t in risky + plain]
