from hypothesis import given
from hypothesis import strategies as st

from trio_bridge.remnote.models import Item
from trio_bridge.remnote.note_lines import NoteLine, lines_of

HEADLINES = st.text("ab- \n")


def note_with(content):
    return Item("id", "title", "title", "text", content=content)


@given(st.lists(st.builds(NoteLine, st.integers(0, 5), HEADLINES, st.none())))
def test_rendered_lines_are_read_back(lines):
    read = lines_of(note_with("".join(line.markdown() for line in lines)))
    assert read == [NoteLine(line.level, line.headline.replace("\n", "⏎")) for line in lines]


@given(st.text("ab- \n"))
def test_no_word_of_any_content_is_lost(content):
    kept = "".join(line.headline for line in lines_of(note_with(content)))
    assert [c for c in kept if c.isalpha()] == [c for c in content if c.isalpha()]
