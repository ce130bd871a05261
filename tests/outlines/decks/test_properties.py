"""The readers of decks raise nothing but our error, and lose no word."""

import contextlib
import csv
import html
import io
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.decks import lines, read, sides
from tests.support.packages import FORMS, archive, database, note, package
from trio_bridge.calls import CallError
from trio_bridge.outlines import card_syntax
from trio_bridge.outlines.decks import marks

thorough = settings(max_examples=150)
MARKS = [
    ">>",
    "==",
    "::",
    ";;",
    "<>",
    ">>>",
    "{{",
    "}}",
    "[[",
    "]]",
    "#",
    "3.",
    "-",
    "*",
    "**",
    "_",
]
MARKS += ["`", "⌜", "⌝", '"', ",", ";", "|", " ", " ", "<", "&", "](", ")", "é", "猫", "x", "{({"]
MARKUP = ["<b>", "</b>", "<i>", "<br>", "<div>", "</div>", "<ul>", "<li>", "</ul>", "<td>", "<tr>"]
MARKUP += ["<table>", "<code>", "</code>", "<pre>", "<sup>", "&amp;", "{{c1::", "{{c2::", "$", "\n"]
MARKUP += [
    r"\(",
    r"\)",
    r"\[",
    r"\]",
    "[latex]",
    "[/latex]",
    '<a href="https://a.example">',
    "</a>",
]
NOISE = ["\t", "\r", "\0", "\x01", "&#1;", "<!--", "-->", "<![", "<img src=", ">", "[sound:", "]"]
NOISE += ["sep=", "#separator:", "#columns:", "#tags column:2\n", "Front,Back\n", "&#" + "9" * 5000]


def made_of(parts, size=12):
    return st.lists(st.sampled_from(parts), max_size=size).map("".join)


def written(rows, separator):
    csv.writer(file := io.StringIO(), delimiter=separator).writerows(rows)
    return file.getvalue()


@thorough
@given(
    made_of(MARKS + MARKUP + NOISE + ["\n", "\t"] * 8, 40) | st.text(),
    st.sampled_from(["", "#html:true\n"]),
    st.sampled_from(["csv", "anki"]),
    st.sampled_from([None, None, "2,1", "x,é", "²,1"]),
)
def test_any_text_is_read_or_refused(text, setting, format, columns):
    marks.is_separated(text)
    with contextlib.suppress(CallError):
        for line in lines(read(setting + text, format, columns)):
            assert line.strip() and len(line.splitlines()) == 1


@thorough
@given(st.sampled_from(FORMS[:2]), st.booleans(), st.randoms(use_true_random=False))
def test_a_damaged_package_is_read_or_refused(form, inside, random):
    notes = [note("a", "b", deck="c")]
    data = bytearray(database(notes, form == FORMS[0]) if inside else package(notes, form))
    places = [place for place, byte in enumerate(data) if byte]
    for _ in range(3):
        data[random.choice(places)] = random.randrange(256)
    with contextlib.suppress(CallError):
        assert read(archive({FORMS[1]: data}) if inside else bytes(data)).lines


DATA = made_of(MARKS).map(lambda text: " ".join(text.split())).filter(bool)


@thorough
@given(st.lists(st.tuples(DATA, DATA), min_size=1, max_size=4), st.sampled_from(",;\t|"))
def test_fields_are_data(rows, separator):
    outline = read(written([("Front", "Back"), *rows], separator))
    assert [sides(line) for line in outline.lines] == rows
    assert not any(card_syntax.references(line.text) for line in outline.lines)
    packed = read(package([note(*map(html.escape, row)) for row in rows]))
    assert [sides(line) for line in packed.lines] == rows


@thorough
@given(st.lists(st.lists(made_of(MARKS + MARKUP * 2, 4), max_size=6), min_size=2, max_size=4))
def test_no_word_is_lost(fields):
    row = [
        "".join(f" w{column}n{index} {markup}" for index, markup in enumerate(field)) or "blank"
        for column, field in enumerate(fields)
    ]
    outline = read("#separator:tab\n#html:true\n" + written([row], "\t"), "anki")
    words = re.compile(r"w\dn\d")
    assert set(words.findall(" ".join(lines(outline)))) == set(words.findall(" ".join(row)))
