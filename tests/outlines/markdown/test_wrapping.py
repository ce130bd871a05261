import textwrap

import pytest

from tests.support.shapes import shape

PARAGRAPHS = [
    "Rivers carry sand from the hills to the sea, and drop it where the water slows. The Nile "
    "built its delta in this way over some thousands of years. Dams now hold most of that sand "
    "back, so the coast near Alexandria is wearing away.",
    "A glacier grinds the rock beneath it into a fine flour (which turns lakes a milky blue), and "
    "leaves a valley with steep walls and a flat floor. Agassiz was among the first to argue that "
    "ice had once covered much of Europe.",
]


@pytest.mark.parametrize("width", [56, 60, 66, 72, 79, 80, 100, 120])
@pytest.mark.parametrize(
    ("first", "rest"),
    [("", ""), ("- ", "  "), ("- ", ""), ("1. ", "   "), ("> ", "> "), ("> ", "")],
)
def test_a_wrapped_paragraph_is_one_note(width, first, rest):
    text = "\n\n".join(
        textwrap.fill(each, width, initial_indent=first, subsequent_indent=rest)
        for each in PARAGRAPHS
    )
    assert shape(text) == " ¦ ".join(PARAGRAPHS)


@pytest.mark.parametrize(
    "text",
    [
        "Why do leaves fall? >> The tree seals them off to save water during\nthe cold months.",
        "- Why do leaves fall? >> The tree seals them off and so saves water\n  over winter",
        "What does a tree do with the chlorophyll that is left in the\nleaves? >> It takes it back",
        "The first law of motion was set down in its present form by\nNewton in 1687.",
        "A right triangle's sides always obey $a^2 + b^2 =\nC^2$",
        "The rest is in [the guide that the\nmakers wrote](https://x.org)",
        "Der Mond zieht am stärksten an der Seite der Erde, die ihm gerade\nzugewandt ist.",
        "The {{liver}} makes bile, which is stored in the gall bladder until\n{{fat}} arrives.",
        "Is it safe? >> Yes, in adults. Children should be given less than\n0.5 mg at a time.",
        "- Does it end? >> It does, since the search for a free place is\n  bounded: ten at most",
        "Expand it >> It is $a^2\n- 2ab + b^2$ in full",
        "- So $a\n  - b\n  + c$ and $x^2\n  * y$",
        "The number of chromosomes in most cells of a healthy person is\n46. Gametes have half.",
        "The Estates-General met for the first time since 1614 in May\n"
        "1789 at Versailles, where the Third Estate soon defied King\nLouis.",
        "Which enzyme joins the fragments on the lagging strand? >>\nLigase",
    ],
)
def test_a_broken_sentence_is_joined(text):
    assert shape(text) == " ".join(text.removeprefix("- ").split())


def test_a_script_without_spaces_is_joined_without_one():
    text = "月球对地球朝向它的一侧引力最大，所以那里的海水会隆起而另一\n侧也会隆起。"
    assert shape(text) == text.replace("\n", "")


@pytest.mark.parametrize(
    "text",
    [
        "what is the word for the thing that a ship is tied up to >> a\nwhat floats >> a buoy",
        "Which city is the capital of the French Republic today? >> Paris\nrevise this one",
        "The mitochondrion makes most of the energy that a cell needs.\nIt has two membranes.",
        "mitochondria make most of the energy that a cell needs to live\nribosomes make proteins",
        "Normal values for the blood of a healthy adult person at rest\npH is about 7.4.",
        "Things that the examiners asked about in the last three years\nThe heart is one.",
        "Things that the examiners asked about in the last three years\n  the heart.",
        "Mitosis: the division of a cell into two identical daughters\nmeiosis: into four.",
        "The tide comes in twice a day on nearly all coasts, and the  \nboats rise with it.",
        "The {{liver}} makes the bile that is stored in the gall bladder\nthe {{heart}} pumps.",
        "- Clouds\n    - Cumulus\nWinds\n    - Trade winds",
        "A ticket for one adult on a weekday costs $5\nA ticket for a child costs $2",
        "Mitochondria make most of the energy that a cell needs to live\n"
        "Ribosomes make the proteins that a cell needs to grow and mend\nLysosomes digest",
        "Mitochondria make most of the energy that any cell needs to live and grow\n"
        "Ribosomes make the proteins that a cell needs to mend\nLysosomes digest.",
        "- Price: $$\n- Tip: $$",
        "- echo $$ in sh\n- kill $$",
        "Shall I compare thee\nto a day?",
        "- Adults pay $5\n- Children 2$",
        "- Print $HOME\n- The last line is vi's G$",
        "- Set $a\n- Then $b^2$",
        "- It costs $x\n- and y$ more",
        "The questions that are left over from the last sheet of problems\n5. Why\n6. How",
        "2. A question that is left over from the last sheet of problems\n7. Another",
        "- Which enzymes are at work on the lagging strand of DNA? >>\n  Ligase\n  Primase",
    ],
)
def test_in_doubt_each_line_is_a_note(text):
    assert shape(text) == shape(text, "outline")


def test_a_line_amid_a_list_adopts_no_bullets():
    text = (
        "- Clouds\n  - Cumulus is heaped, and bright on top.\nIt means fair weather.\n  - Stratus"
    )
    expected = "Clouds ¦ ·Cumulus is heaped, and bright on top. It means fair weather. ¦ ·Stratus"
    assert shape(text) == expected


def test_cards_stay_apart_in_a_file_that_is_wrapped():
    cards = [
        "What carries sand from the hills down to the sea? >> Rivers",
        "What holds it? >> Dams",
    ]
    text = "\n\n".join([*(textwrap.fill(each, 60) for each in PARAGRAPHS), "\n".join(cards)])
    assert shape(text) == " ¦ ".join(PARAGRAPHS + cards)


def test_a_formula_in_parentheses_keeps_its_sign():
    assert shape("So \\(a\n- b\\) holds\n- c") == "So $a - b$ holds ¦ c"


def test_an_answer_that_hangs_from_the_margin_is_whole():
    card = "Who first argued that ice had covered Europe? >> Jean Louis Agassiz"
    texts = [textwrap.fill(each, 62) for each in PARAGRAPHS]
    texts.append(textwrap.fill(card, 62, initial_indent="- ", subsequent_indent="  "))
    assert shape("\n\n".join(texts)) == " ¦ ".join([*PARAGRAPHS, card])


def test_a_displayed_formula_of_letters_alone_keeps_its_sign():
    assert shape("1. $$x\n   - y$$\n2. $$ a\n+ b $$") == "$$x - y$$ ¦ $$a + b$$"


def test_a_footnote_goes_on_in_its_indented_lines():
    text = "[^1]: The figure is from the census of 1801\n    Paris had no other."
    assert shape(text) == "[1] The figure is from the census of 1801 Paris had no other."
