"""CSV, TSV and Anki's text export."""

import pytest

from tests.support.decks import lines, read, remarks
from trio_bridge.calls import CallError
from trio_bridge.outlines.decks import marks, note

CARDS = ["Pi? >> 3,14", "Inner planets, in order >> Mercury; Venus"]
ANKI = "#separator:tab\n#html:true\n#guid column:1\n#notetype column:2\n#deck column:3\n"


@pytest.mark.parametrize(
    "text",
    [
        'Pi?,"3,14"\n"Inner planets, in order",Mercury; Venus',
        'Front,Back\r\nPi?, "3,14" \r\n,\r\n\r\n"Inner planets, in order", Mercury; Venus,,\r\n',
        'Frage;Antwort\rPi?;3,14\rInner planets, in order;"Mercury; Venus"\r',
        "Pi?\t3,14\nInner planets, in order\tMercury; Venus\n",
        "Pi? | 3,14\nInner planets, in order | Mercury; Venus\n",
        "sep=~\nPi?~3,14\nInner planets, in order~Mercury; Venus\n",
        "\ufeffWeek 3\t\n\nPi?\t3,14\nInner planets, in order\tMercury; Venus\n",
        'Week 3, by me\nTERM,DEFINITION\nPi?,"3,14"\n"Inner planets, in order",Mercury; Venus',
        "Front\tBack\nPi?\t3,14\nFront\tBack\nInner planets, in order\tMercury; Venus",
        "Answer\tQuestion\n3,14\tPi?\nMercury; Venus\tInner planets, in order",
        "English word\tMeaning\nPi?\t3,14\nInner planets, in order\tMercury; Venus",
        "Lato A\tLato B\nPi?\t3,14\nInner planets, in order\tMercury; Venus",
        "\tPi?\t\t3,14\n\tInner planets, in order\t\tMercury; Venus",
        "```tsv\nPi?\t3,14\nInner planets, in order\tMercury; Venus\n```",
        "#separator:Pipe\n# A comment\nPi?|3,14\nInner planets, in order|Mercury; Venus",
    ],
)
def test_a_deck_as_people_save_it(text):
    assert lines(read(text)) == CARDS


@pytest.mark.parametrize(
    ("text", "cards", "remark"),
    [
        ("up,down\nfront,back", ["up >> down", "front >> back"], ""),
        ("#if,Tests\n3. Mai,- 2ab", ["#if >> Tests", "3. Mai >> - 2ab"], ""),
        ('"Hamlet" is by\tHim\n5" nail\tx', ['"Hamlet" is by >> Him', '5" nail >> x'], ""),
        ("a&nbsp;b,c&amp;d\n", ["a b >> c&d"], "#html:false"),
        ("So, {{c1::a}}; b\n{{c1::c}}", ["So, {{a}}; b", "{{c}}"], ""),
        ("{{c1::a}},b", ["{{a}}", "  b"], ""),
        (
            "a,b\nc\n,d\ne,f",
            ["a >> b", "c", "d", "e >> f"],
            "plain notes and not cards: lines 2, 3.",
        ),
        ("a,b\nc,d,e\nf,g", ["a >> b", "c >> d", "  e", "f >> g"], "more than 2 fields: line 2."),
        ("Drug,Use\nx,y", ["Drug >> Use", "x >> y"], "Line 1 is read as a card"),
        ("Title\nx,y", ["x >> y"], "title, and left out: line 1."),
        (
            "Peak,Metres\na,1\nb,2\nc,3",
            ["a >> 1", "b >> 2", "c >> 3"],
            "Line 1 is taken for the names",
        ),
        ("id,Word,Meaning\n7,a,b", ["a >> b", "  id: 7"], "Further fields"),
        ("Tag,Meaning\nMontag,Monday", ["Montag >> Monday"], "names of the columns"),
        (
            'Front,Back,Tags,Deck,Direction\na,b,"x y, z",D,both\nc,d,#x y,D,backward',
            ["# D", "  a <> b #[[x y]] #[[z]]", "  c << d #[[x]] #[[y]]"],
            "",
        ),
    ],
)
def test_rows(text, cards, remark):
    outline = read(text)
    assert lines(outline) == cards
    assert remark in remarks(outline) if remark else not outline.remarks


@pytest.mark.parametrize(
    ("text", "card"),
    [
        ("Category,Question,Short Answer\nx,a,b", "a >> b"),
        ("Topic,Card Front,Card Back\nx,a,b", "a >> b"),
        ("Word,Part of speech,Meaning\na,x,b", "a >> b"),
        ("Word,Gender\na,b", "a >> b"),
        ("Question,Wrong answer,Correct answer\na,x,b", "a >> b"),
        ("id,question,option_a,option_b,correct_answer\n1,a,x,y,B", "a >> y"),
        ("Question,A,B,C,Answer\na,x,y,z,c", "a >> z"),
        ("Q,A\nx,a", "x >> a"),
        ("1,a,b\n2,c,d\n3,e,f", "a >> b"),
        ("1,uno\n2,dos\n3,tres", "1 >> uno"),
    ],
)
def test_the_sides_are_found_among_other_columns(text, card):
    assert lines(read(text))[0] == card


def test_a_card_knows_its_lines():
    outline = read('\nsep=,\nFront,Back\n"a\r\n\r\nb",c\n\nd,e')
    assert [(line.number, line.last) for line in outline.lines] == [(4, 6), (8, 0)]


@pytest.mark.parametrize(
    ("columns", "cards", "left_out"),
    [
        ("4,2", ["cat >> 猫"], "1 (Nummer), 3 (Lesung)"),
        (" zeichen , SINN,3", ["猫 >> cat", "  Lesung: ねこ"], "1 (Nummer)."),
    ],
)
def test_columns(columns, cards, left_out):
    header = (
        "Nummer,Zeichen,Lesung,Sinn" if "SINN" in columns else "#columns:Nummer,Zeichen,Lesung,Sinn"
    )
    outline = read(f"{header}\n17,猫,ねこ,cat", columns=columns)
    assert lines(outline) == cards
    assert left_out in remarks(outline)


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ('a,b\n"c,d\ne,f', None, "Line 2 opens a quote"),
        ('a,b\nc,"d\ne,"f, g"\n', None, "Line 2 opens a quote"),
        ("Front,Back\na,b\nc,d, e\nf,g", None, "Line 3 has more fields.*double quotes"),
        ("one\ntwo", None, "--format outline"),
        ("#separator:tab\na,b", None, "what #separator names"),
        ("Front,Back\n", None, "nothing to import"),
        ("#separator:dash\na-b", None, "Line 1 names no separator"),
        ("#html:true\n#tags column:0\na,b", None, "Line 2 must give a column's number"),
        ("#html:perhaps\na,b", None, "Line 1 must be"),
        ("Front,Back\na,b", "1,3", r"columns are 1 \(Front\), 2 \(Back\)"),
        ("a,b", "0,1", "columns are 1, 2"),
        ("a,b", "x,y", "lacks one of the columns"),
        ("a,b", "2", "two different columns"),
        pytest.param("a,b\n" * (note.MAX_CARDS + 1), None, "50,000 cards", id="too many"),
    ],
)
def test_what_is_refused(text, columns, message):
    with pytest.raises(CallError, match=message):
        read(text, columns=columns)


def test_an_export_with_every_option():
    outline = read(
        f"{ANKI}#tags column:7\n"
        '"a>>#b"\tBasic\tBio::Cells\t"#1 ""x"""\t<ul><li>a</li><li>b</li></ul>\t\tx::y z\n'
        "g2\tEinfach (beide Richtungen)\tBio\tc\td\t\t\n"
        "g3\tBasic (optional reversed card)\tBio\te\tf\ty\t\n"
        "g4\tBasic (optional reversed card)\tBio\t{{c1::g}}\t[sound:h.mp3]\t\t\n"
        'g5\tLückentext\tbio::cells\t{{c1::i}}\t"More\ntext"\t\t\n'
        "g6\tImage Occlusion\tArt\t{{c1::image-occlusion:rect:left=.1}}\t<img src=a.png>\t\t\n",
        "anki",
    )
    assert lines(outline) == [
        "# Bio",
        "  ## Cells",
        '    #1 "x" #[[x/y]] #[[z]] >>>',
        "      a",
        "      b",
        "    {{i}}",
        "      More text",
        "  c <> d",
        "  e <> f",
        "  ⌜{{⌝c1::g}} >> h.mp3",
    ]
    assert outline.lines[0].children[0].children[0].guid == "a>>#b"
    assert all(part in remarks(outline) for part in ("review history", "occlusions are left out"))


@pytest.mark.parametrize(
    ("text", "cards"),
    [
        ("a<br>b\t<i>c</i>\n", ["a⌜⏎⌝b >> *c*"]),
        ("Word\tMeaning\na\tb", ["Word >> Meaning", "a >> b"]),
        ("#html:false\n<b>a</b>\t&lt;", ["<b>a</b> >> &lt;"]),
        (f"{ANKI}g\tBasic\tDefault\ta\tb", ["a >> b"]),
        (
            "#separator:;\n#deck:D\n#tags:x y\n#notetype:Basic (and reversed card)\na;b",
            ["# D", "  a <> b #[[x]] #[[y]]"],
        ),
        ('#separator:Space\n"a b" c', ["a b >> c"]),
        ("#separator:\t\n#tags column:1\nx\ta\tb", ["a >> b #[[x]]"]),
        ("My deck\n#separator:comma,,\n#html:true,,\nFront,Back,\na,b,", ["a >> b"]),
        ("#separator:tab\na\tb\nb\ta\nc\td", ["a <> b", "c >> d"]),
    ],
)
def test_other_exports(text, cards):
    assert lines(read(text, "anki")) == cards


def test_columns_count_the_fields_of_an_export():
    assert lines(read(f"{ANKI}g\tWords\t\t17\ta\tb", "anki", "2,3")) == ["a >> b"]


@pytest.mark.parametrize(
    ("text", "remark"),
    [("a\tb\n#if\tc\n", "in quotes: line 2."), ("a [...]\ta b", "Notes in Plain Text")],
)
def test_what_an_export_loses_is_named(text, remark):
    assert remark in remarks(read(text, "anki"))


@pytest.mark.parametrize(
    ("text", "anki", "separated"),
    [
        ("#separator:tab\na\tb", True, True),
        ("#deck:D\na;b", True, False),
        ("# Anki\n```\n#separator:tab\n```", False, False),
        ("#tags: biology\nSome notes", False, False),
        ('a\t"b\nc"\n{{c1::d}}\t\n', False, True),
        ("Title\na\tb\nc\td", False, True),
        ('a\tb\n"c\td', False, True),
        ("sep=;\na;b", False, True),
        ("Question;Answer\na;b", False, True),
        ("Term, definition\nand then\nsome notes", False, False),
        ("a, b\nc, d", False, False),
        ("a;b, c\n" * 5, False, True),
        ("a | b\n\n" * 5, False, True),
        ("a; b\n" * 4, False, False),
        ("a; b\nc\n" * 5, False, False),
        ("a >> b; c\n" * 5, False, False),
        ("- a; b\n" * 5, False, False),
        ("a\n\tb\n\tc", False, False),
        ("•\ta\n•\tb", False, False),
        ("1.\ta\n2.\tb", False, False),
        ("a\t>> b\nc >>\td", False, False),
        ("| Front | Back |\n|---|---|\n| a | b |", False, False),
        ("", False, False),
    ],
)
def test_marks(text, anki, separated):
    assert (marks.is_anki_text(text), marks.is_separated(text)) == (anki, separated)
