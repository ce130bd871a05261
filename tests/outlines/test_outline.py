import pytest
from hypothesis import given
from hypothesis import strategies as st

from trio_bridge.calls import CallError
from trio_bridge.outlines.outline import read_outline
from trio_bridge.outlines.reading import MAX_CHARACTERS, MAX_LINES
from trio_bridge.outlines.tree import walk


def rows_of(content):
    return [(level, line.text) for level, line in walk(read_outline(content).lines)]


def shape(content):
    return "|".join(f"{'>' * level}{text}" for level, text in rows_of(content))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("intro\n# A\nx\n### B ##\n- y\n  - z\n## C#\n# D", "intro|A|>x|>B|>>y|>>>z|>C#|D"),
        ("A\n===\nx\n\nB\n---\ny\n\n---\nz", "A|>x|>B|>>y|>>z"),
        ("Q >> A\n---\nR >> B\n* * *\n- c\n---\n___", "Q >> A|R >> B|c"),
        ("- a\n  # in a list\n- b", "a|>in a list|b"),
        ("---\ntitle: T\n# why\ntags:\n- a\n  - b\n---\n- x", "x"),
        ('+++\ntitle = "T"\n+++\nx', "x"),
        ("---\n- a\n---\nb", "a|b"),
        ("---\n\nNote: a\n\n---\nb", "Note: a|b"),
        ("- a\n  ```py\n  if x == y:\n\n      # z\n  ```\n- b", "a|>`if x == y:`|>`    # z`|b"),
        ("~~~~\n- a\n~~~\n~~~~", "`- a`|`~~~`"),
        ("- ```\n  a == b\n  ```\n- ```\n- c", "`a == b`|```|c"),
        ("<!-- one -->\na\n<!--\n- b\n--> c", "a|c"),
        ("-\n  - a\n- \n  -\n- - b\n-5\n*c*\n#tag\n1.5 mg", "|>a|- b|-5|*c*|#tag|1.5 mg"),
        ("- a\n\t- b\n- c\n    - d", "a|>b|c|>d"),
        ("  a\n    b\n  c", "a|>b|c"),
        (" 9. a\n10. b", "a|b"),
        ("It was in\n1785. Then\n1786) Next", "It was in|1785. Then|1786) Next"),
        ("999. a\n  1. b\n1000. c\n1001. d", "a|>b|c|d"),
        ("| a | b |\n| :- | --: |\nc | d\n--- | ---\n- |", "| a | b ||c | d||"),
        ("<aside>\nCallout\n\n</aside>\n<br>\n- <aside>", "Callout|<aside>"),
        ("\uf0b7\tWord\n\t○ Docs", "Word|>Docs"),
    ],
)
def test_what_people_write(content, expected):
    assert shape(content) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\n\tb\n    c", "Line 3 and line 2 mix tabs and spaces"),
        ("a\n  b\n\tc", "Line 3 and line 2 mix tabs and spaces"),
        ("a\r\n\r\n    b\r\n  c", "Line 4 is indented less than line 3"),
        ("a\n```\nb", "Line 2 opens a code block"),
        ("a\n<!-- b", "Line 2 opens a comment"),
        ("---\ntitle: x\n- a", "Line 1 seems to open front matter"),
        ("---\nNote: x\nsome prose\n---\na", "Line 1 seems to open front matter"),
        ("```\nx = `a == b`\n```", "Line 2 is code with backticks"),
        ("a\nb\0", "Line 2 holds a NUL"),
        (" \n-\n---\n", "nothing to import"),
        ("", "nothing to import"),
    ],
)
def test_doubt_names_its_line(content, message):
    with pytest.raises(CallError, match=message):
        read_outline(content)


def test_limits():
    assert read_outline("a\n" * MAX_LINES).count == MAX_LINES
    for content in ("a\n" * (MAX_LINES + 1), "a" * (MAX_CHARACTERS + 1)):
        with pytest.raises(CallError, match="in parts"):
            read_outline(content)


@given(
    rows=st.lists(
        st.tuples(
            st.integers(0, 4), st.from_regex(r"[a-z腎é][a-z*#>:_ 1.`-]*[a-z]", fullmatch=True)
        ),
        min_size=1,
    ),
    indent=st.sampled_from(["\t", "  ", "   ", "    ", "\u00a0\u00a0", "\u3000"]),
    bullet=st.sampled_from(["", "- ", "* ", "+ ", "1. ", "12) ", "•\t", "-\u00a0"]),
    end=st.sampled_from(["\n", "\r\n", "\r", "\n\n", "  \r\n \r\n", "\r\r\n"]),
    start=st.sampled_from(["", "\ufeff", "\n\n", "---\na: b\n---\n"]),
)
def test_every_style_gives_the_same_tree(rows, indent, bullet, end, start):
    tree, last = [], -1
    for level, text in rows:
        last = min(level, last + 1)
        tree.append((last, text))
    content = start + "".join(f"{indent * level}{bullet}{text}{end}" for level, text in tree)
    assert rows_of(content) == tree


PIECES = ["\n", "\n", " ", "\t", "- ", "# ", "```", "---", "===", "a", "a: ", "<!--", "-->", "1."]


@given(st.lists(st.sampled_from(PIECES) | st.characters(), max_size=30).map("".join))
def test_any_text_is_read_in_order_or_refused(content):
    try:
        lines = [line for _, line in walk(read_outline(content).lines)]
    except CallError as error:
        assert error.message.startswith(("Line ", "There is nothing"))
    else:
        numbers = [line.number for line in lines]
        assert numbers == sorted(set(numbers))
        assert not any("\n" in line.markdown for line in lines)
