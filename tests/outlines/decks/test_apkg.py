import pytest
import zstandard

from tests.support.decks import lines, read, remarks
from tests.support.packages import FORMS, archive, note, package
from trio_bridge.calls import CallError
from trio_bridge.outlines.decks import apkg, collection, marks

every_form = pytest.mark.parametrize("form", FORMS)
ONE = [note("a", "b")]
WORD = note("17", "猫", "ねこ", "cat", kind="words")


@every_form
def test_every_type_of_note(form):
    notes = [
        note("x &gt;&gt; 1", "<b>Halves</b>", deck="B::Bits", tags="c::d e"),
        note("{{c1::a}}", "b", deck="B", visiting="Cramming"),
        note("c", "d", "y", kind="optional", cards=(1, 0), deck="A"),
        note("e", "f", "", kind="optional", deck="A"),
        note("g", "h", "", kind="optional", cards=(1,), deck="A"),
        note("i", "j", kind="typed", deck="A"),
        note("{{c1::k}} {{c2::l}}", "m", kind="cloze", cards=(0, 1), deck="A"),
        WORD,
    ]
    outline = read(package(notes, form))
    assert lines(outline) == [
        "# A",
        "  c <> d",
        "  e >> f",
        "  h >> g",
        "  i >> j",
        "  {{k}} {{l}}",
        "    m",
        "# B",
        "  ⌜{{⌝c1::a}} >> b",
        "  ## Bits",
        "    x ⌜>>⌝ 1 >> **Halves** #[[c/d]] #[[e]]",
        "# Default",
        "  猫 >> cat",
        "    Id: 17",
        "    Reading: ねこ",
    ]
    assert outline.lines[0].children[0].guid == "guid2"
    assert "review history and media are not carried over" in remarks(outline)


@every_form
def test_a_lone_default_deck_is_no_heading(form):
    assert marks.is_package(data := package(ONE, form))
    assert lines(read(data)) == ["a >> b"]


def test_columns_apply_to_the_types_that_have_them():
    outline = read(package([*ONE, WORD]), columns="Meaning,reading")
    assert lines(outline) == ["a >> b", "cat >> ねこ"]
    assert all(part in remarks(outline) for part in ("1 (Id), 2 (Word)", "own sides: 1"))


ENDLESS = """ALTER TABLE cards RENAME TO gone; CREATE VIEW cards AS
    WITH RECURSIVE c(nid, ord, did, odid) AS (SELECT 0, 0, 0, 0 UNION ALL SELECT * FROM c)
    SELECT * FROM c"""
BAD = {
    "text": (b"a,b", "not an Anki package"),
    "another archive": (archive({"word/document.xml": b""}), "holds no Anki collection"),
    "cut short": (package(ONE)[:-100], "damaged"),
    "not zstd": (archive({FORMS[0]: b"nonsense"}), "damaged"),
    "not a database": (archive({FORMS[1]: b""}), "damaged"),
    "no notes table": (package(ONE, sql="DROP TABLE notes"), "damaged"),
    "bad types": (package(ONE, FORMS[1], "UPDATE col SET models = '[1]'"), "damaged"),
    "no fields": (package(ONE, sql="UPDATE notes SET flds = NULL"), "damaged"),
    "endless": (package(ONE, sql=ENDLESS), "damaged"),
    "empty": (package([]), "nothing to import"),
}


@pytest.mark.parametrize("kind", BAD)
def test_what_is_refused(kind):
    data, message = BAD[kind]
    with pytest.raises(CallError, match=message):
        read(data)


@pytest.mark.parametrize(
    ("module", "limit", "data", "message"),
    [
        (
            apkg,
            "MAX_DATABASE_BYTES",
            archive({FORMS[0]: zstandard.compress(bytes(5000))}),
            "unpacks",
        ),
        (apkg, "MAX_DATABASE_BYTES", archive({FORMS[1]: bytes(5000)}), "unpacks"),
        (apkg, "MAX_PACKAGE_BYTES", package(ONE), "without media"),
        (collection, "MAX_FIELD_CHARACTERS", package([note("a" * 200, "b")]), "in parts"),
    ],
    ids=range(4),
)
def test_limits(monkeypatch, module, limit, data, message):
    monkeypatch.setattr(module, limit, 100)
    with pytest.raises(CallError, match=message):
        read(data)


def test_colour_codes_are_left_out():
    assert lines(read(package([note("\x1b[1;31ma\x1b[0m", "b")]))) == ["a >> b"]
