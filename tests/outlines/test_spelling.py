"""Data that is spelled in a line stays data: to our reader, and to the classic plugin's."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from trio_bridge.outlines import backticks, card_syntax, spans
from trio_bridge.outlines.spans import Span
from trio_bridge.outlines.spelling import cloze, code, finished, formula, link, literal, styled
from trio_bridge.testing.model import KnowledgeBase, PluginModel

BITS = ">> == :: ;; >>> >>A) {{ }} {({ })} [[ ]] #[[ [ ] ( ) * ** _ $ $$ ` `` \\ # - 3. ! ^ a b 5 é"
data = st.lists(st.sampled_from([*BITS.split(), *"     \n"]), max_size=10).map("".join)
fields = data.map(str.strip).filter(bool)


def on_classic(line):
    """The note that the plugin makes, its front and back as read, and how many notes it made."""
    base = KnowledgeBase.sample()
    model, before = PluginModel(base, "0.17.0"), len(base.notes)
    payload = {"content": f"- {backticks.protected(line)}", "parentId": "inbox"}
    made = model.answer({"id": "1", "action": "create_note", "payload": payload})["result"]
    return base.notes[made["remIds"][0]], made["titles"][0], len(base.notes) - before


def words(text):
    return " ".join(text.split())


@settings(max_examples=400, deadline=None)
@given(front=fields, back=fields)
def test_fields_are_read_as_plain_text(front, back):
    card = card_syntax.split_card(finished(f"{literal(front)} >> {literal(back)}"))
    assert (spans.read(card.front), spans.read(card.back)) == ([Span(front)], [Span(back)])


@settings(max_examples=400, deadline=None)
@given(front=fields, back=fields, spell=st.sampled_from([literal, code]))
@example(front="`", back=">>", spell=literal)
@example(front="`*", back="==", spell=literal)
def test_the_classic_plugin_displays_the_very_characters(front, back, spell):
    line = finished(f"{spell(front)} >> {spell(back)}")
    note, title, count = on_classic(line)
    assert (words(note.title), words(note.back), count) == (words(front), words(back), 1)
    assert card_syntax.bare(title) == card_syntax.bare(card_syntax.split_card(line).front)


@settings(max_examples=300, deadline=None)
@given(tex=fields.map(words), block=st.booleans())
def test_a_formula_is_read_as_one_and_makes_no_card(tex, block):
    line = f"So {formula(tex, block)} holds"
    assert spans.read(line)[1] == Span(tex, "display" if block else "formula")
    assert not card_syntax.makes_card(line)
    note, _, count = on_classic(line)
    fence = "$$" if block else "$"
    assert (note.title, note.back, count) == (f"So {fence}{tex}{fence} holds", None, 1)


@pytest.mark.parametrize(
    "text",
    [
        *("$5 and $6", "US$5 or US$6", "$5-$6", r"C:\dir\*", "2 * 3 * 4", "a*b", "5$", "x[0]"),
        *("snake_case_name", "__init__", "std::vector", "3. Oktober", "- 2ab", "$HOME/$USER"),
    ],
)
def test_ordinary_text_gets_no_noise(text):
    assert finished(literal(text)) == text == backticks.protected(text)
    assert spans.read(text) == [Span(text)]


@pytest.mark.parametrize(
    "text", ["5$/kg or 6$/kg", "${{5}}-${{6}}", "US$**5** or US$**6**", "${A}:${B}x", "$a_b:$c"]
)
def test_prices_and_variables_are_no_formula(text):
    assert {span.kind for span in spans.read(text)} == {"text"}
    assert backticks.protected(text) == text


@pytest.mark.parametrize("text", ["H$_2$O", "Ca$^{2+}$", "the $n$th", r"5$\times$6", "是$a+b$的"])
def test_a_formula_may_touch_a_word(text):
    assert [span.kind for span in spans.read(text)].count("formula") == 1


@pytest.mark.parametrize("line", ["$5 >> 5$", "Cost in US$ >> $5", "$HOME >> /home/$USER"])
def test_dollar_signs_on_both_sides_leave_the_card(line):
    assert card_syntax.split_card(line).mark == ">>"
    assert backticks.protected(line) == line


@pytest.mark.parametrize(
    ("line", "sent"),
    [
        (styled(literal("a == b"), "bold"), "**a** `==` **b**"),
        (styled("a", "underline") + " b", "a b"),
        (link(literal("a :: b"), "https://x.org"), "[a](https://x.org) `::` [b](https://x.org)"),
        (cloze(literal("a >> b"), "shift"), "{{a `>>` b}}{({shift})}"),
        ("$x^*$ and $y^*$ >> $n << k$", "`$x^*$` and `$y^*$` >> `$n << k$`"),
    ],
)
def test_the_classic_plugin_gets_nothing_nested(line, sent):
    assert backticks.protected(line) == sent
