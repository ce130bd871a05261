import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.testing.model.asking import Plugin


def imported(line, version="head"):
    plugin = Plugin(version)
    (made,) = plugin.ask("create_note", title=line)["remIds"]
    return plugin, plugin.notes.notes[made]


@pytest.mark.parametrize(
    ("mark", "kind", "direction"),
    [
        (">>", None, "forward"),
        ("==", None, "forward"),
        ("<<", None, "backward"),
        ("<>", None, "both"),
        ("><", None, "both"),
        (">-", None, "none"),
        ("::", "concept", "both"),
        (":>", "concept", "forward"),
        (":<", "concept", "backward"),
        (":-", "concept", "none"),
        (";;", "descriptor", "forward"),
    ],
)
def test_the_first_card_mark_splits_the_line(mark, kind, direction):
    _, note = imported(f"Q {mark} A >> B")
    assert (note.title, note.back, note.type, note.direction) == ("Q", "A >> B", kind, direction)


@pytest.mark.parametrize(
    ("mark", "direction"),
    [
        (">>>", "forward"),
        ("<<<", "backward"),
        ("<><", "both"),
        (">>1.", "forward"),
        (">>A)", "forward"),
    ],
)
def test_a_card_whose_children_are_the_answer_has_no_back(mark, direction):
    _, note = imported(f"Q {mark}")
    assert (note.title, note.back, note.direction) == ("Q", "", direction)


@pytest.mark.parametrize(
    ("line", "plain", "read_back"),
    [
        ("- - twice", "- twice", "- twice"),
        ("12. ## Heading\r", "Heading", "Heading"),
        ("**b** *i* ***both***", "b i both", "**b** *i* ***both***"),
        ("`a >> {{b}}` std::vector", "a >> {{b}} std::vector", "`a >> {{b}}` std::vector"),
        ("2 * 3 * 4", "2 * 3 * 4", "2 * 3 * 4"),
        ("[NASA](https://example.org)", "NASA", "[NASA](https://example.org)"),
        ("{{Mars}}{({planet})} is {{red}}", "Mars is red", "Mars is red"),
        ("See [[Kitchen]]", "See Kitchen", "See [[Kitchen]]"),
        ("**See [[id:trips]]**", "See Trips", "**See **[[Trips]]"),
    ],
)
def test_inline_marks(line, plain, read_back):
    plugin, note = imported(line)
    assert (note.title, note.back) == (plain, None)
    assert plugin.ask("read_note", remId=note.id)["title"] == read_back


def test_names_find_the_oldest_note_or_make_a_stub():
    plugin, note = imported("#[[todo]] Read [[id:trips]] #[[later]]", "0.16")
    assert note.title == "Read id:trips"
    assert note.tags == ["tag-todo", plugin.notes.titled("later")[0].id]
    assert [stub.parent for stub in plugin.notes.titled("id:trips")] == [None]


def test_retitling_parses_inline_marks_only():
    plugin = Plugin()
    plugin.ask("update_note", remId="inbox", title="1. *in* >> out #[[todo]]")
    note = plugin.notes.notes["inbox"]
    assert (note.title, note.back, note.tags) == ("1. in >> out #todo", None, [])


def test_lines_nest_under_the_nearest_line_with_less_indent():
    plugin = Plugin()
    plugin.ask("create_note", parentId="aurora", content="  a\r\n\t\tb\r\n    c\r\n\r\nd")
    assert plugin.notes.outline("aurora") == "- a\n  - b\n  - c\n- d\n"


MARKS = ["*", "`", "[[", "]]", "[", "](", ")", "{{", "}}", "#", " >> ", "- ", " ", "\n", "é", "x"]


@given(st.lists(st.sampled_from(MARKS), max_size=30).map("".join))
def test_any_text_makes_one_note_a_line_in_document_order(content):
    plugin = Plugin()
    made = plugin.ask("insert_children", parentRemId="aurora", content=content, position="last")
    assert made["remIds"] == [note.id for _, note in plugin.notes.descendants("aurora")]
    assert len(made["remIds"]) == sum(bool(line.strip()) for line in content.split("\n"))
