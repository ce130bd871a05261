"""A line and the note that is made of it must have one key, or no look can prove a write."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trio_bridge.outlines import card_syntax
from trio_bridge.remnote.classic.replies import convert
from trio_bridge.remnote.models import Item
from trio_bridge.remnote.note_lines import key_of_note, line_of
from trio_bridge.testing.model import KnowledgeBase, PluginModel

MARKS = ">> == << <> >< >- :: :> :< :- ;; >>> <<< <>< >>1. >>A)"
FORMS = ["{}", "{{{{{}}}}}", "{{{{{}}}}}{{({{hint}})}}", "[[{}]]", "#[[{}]]", "`{}`"]
FORMS += ["*{}*", "**{}**", "***{}***", "_{}_", "__{}__", "~~{}~~", "[{}](https://example.com)"]

words = st.sampled_from(["a", "two words", "C++", "a*b", "x_1", "é", "e\u0301", "腎", "1.", "#"])
phrases = st.recursive(
    words | st.sampled_from(MARKS.split()).map(" {} ".format),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner),
    max_leaves=3,
).filter(lambda phrase: phrase.count("`") <= 2)
lines = st.builds(
    lambda lead, parts: lead + "".join(gap + part for gap, part in parts),
    st.sampled_from(["", "- ", "* ", "1. ", "## ", "- # "]),
    st.lists(st.tuples(st.sampled_from([" ", " ", "  ", "\u00a0", ""]), phrases), max_size=5),
)


def key_of_line(text):
    card = card_syntax.split_card(text)
    return card_syntax.bare(card.front), card_syntax.bare(card.back)


def note_made_of(line, version):
    model = PluginModel(KnowledgeBase.sample(), version)

    def ask(action, **payload):
        return model.answer({"id": "1", "action": action, "payload": payload})["result"]

    made = ask("create_note", content=line, parentId="inbox")["remIds"][0]
    return convert(ask("read_note", remId=made), Item)


@pytest.mark.parametrize("version", ["0.14.0", "0.15.0", "0.17.0"])
@settings(max_examples=200, deadline=None)
@given(line=lines.filter(str.strip))
def test_a_line_and_its_note_have_one_key(version, line):
    ((_, text),) = card_syntax.outline(line)
    assert key_of_line(text) == key_of_note(note_made_of(line, version))


@pytest.mark.parametrize("mark", [">>", "<<", "<>", "::", ":>", ":<", ";;"])
def test_a_card_is_written_with_the_mark_that_made_it(mark):
    assert line_of(note_made_of(f"Q {mark} A", "0.17.0")) == f"Q {mark} A"


def test_code_hides_every_mark():
    text = "`a >> {{b}} [[c]] #[[d]]` [[e]] #[[f]]"
    assert not card_syntax.makes_card(text)
    assert (card_syntax.references(text), card_syntax.tag_names(text)) == (["e"], ["f"])


@pytest.mark.parametrize(
    "unit", [*"*_`[{ #$⌜", "[[a", "{{a", " *a", " _a", "{{a}}{({", " #[[", " >", " $a", "\\$"]
)
def test_a_long_run_of_openers_comes_to_an_end(unit):
    """A quadratic pattern would take hours over this, and so meet the suite's time limit."""
    text = "x " + unit * (600_000 // len(unit)) + "y"
    assert key_of_line(text)[0].startswith("x")
