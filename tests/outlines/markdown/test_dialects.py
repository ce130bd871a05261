import json

import pytest

from tests.support.shapes import notes_of, shape
from trio_bridge.calls import CallError
from trio_bridge.outlines import formats
from trio_bridge.outlines.markdown.marks import dialect_of
from trio_bridge.outlines.reading import Source

ID = "00000000-0000-4000-8000-000000000001"
SAVED = {
    "plainly": lambda text: text,
    "on Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "with no last line end": str.rstrip,
}


@pytest.mark.parametrize("saved", SAVED)
def test_the_shared_cases(shared, saved):
    cases = shared / "imports" / "cases"
    expected = json.loads((cases / "expected.json").read_text("utf-8"))
    files = sorted(cases.glob("*.md"))
    assert files
    for file in files:
        text, case = SAVED[saved](file.read_text("utf-8")), expected[file.name]
        format = case.get("format") or dialect_of(text) or "markdown"
        assert notes_of(formats.read(Source(text), format)) == case["notes"], file.name


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "[[A]] [[d/B]] [[C|c]] [[D#E]] [[F#^g1]] [[#H]] [[I.md]]",
            "[[A]] [[B]] c D > E F H [[I]]",
        ),
        (
            "![[a.png|100x145]] ![[B#C]] ![[D]] [[e.pdf#page=2]]",
            "[image: a.png] B > C D [file: e.pdf]",
        ),
        ("a %%b%% c `%%d%%`\ne %%f\n\n- g\n%% h\n%%\ni\n%%", "a c `%%d%%` ¦ e h"),
        ("a ^b12c\n^d3f\ne ^2\n- f ^123456", "a ¦ e ^2 ¦ f"),
        ("==a== #b/c\nd == e\nf:: g", "⌜highlight⌝a⌜/highlight⌝ #b/c ¦ d == e ¦ f:: g"),
        ("#flashcards\na::b\nc:::d\n- e :: f <!--SR:!1-->", "a >> b ¦ c <> d ¦ e >> f"),
        ("#flashcards\n`a::b`::x >> 1\n`c::d`\ne >> f", "`a::b` >> x ⌜>>⌝ 1 ¦ `c::d` ¦ e >> f"),
        ("#flashcards/x\n# H\na\nb\n??\nc\n\nd", "H ¦ ·a b <> c ¦ ·d"),
        ("#flashcards\na\n?\n- b\n  - c\n- d\n<!--SR:!1-->\n\ne", "a >>> ¦ ·b ¦ ··c ¦ ·d ¦ e"),
        ("#flashcards\na\n?\n```\nb\n\nc\n```", "a >>> ¦ ·`b` ¦ ·`c`"),
        ("#flashcards\n## a\n?\nb\n---\nc::d\ne\n?\nf::g", "a >> b ¦ c >> d ¦ e >> f::g"),
        ("#flashcards\n> [!question]\n> a\n> ?\n> b", "Question ¦ ·a >> b"),
        ("#flashcards\n==a== ==b==^[c][^1]", "{{a}} {{b}}{({c})}"),
        ("#flashcards/x\na::b\n\n#flashcards/y/z\nc::d", "x ¦ ·a >> b ¦ y/z ¦ ·c >> d"),
        ("---\ntags: x flashcards/y\n---\na::b", "a >> b"),
        ('---\n{"tags": ["#flashcards"]}\n---\na::b', "a >> b"),
        ("#flashcards\n{{1::a::b}} {{c}}", "{{a}}{({b})} {{c}}"),
        ("a\n?\nb\n<!--SR:!1-->\nc\n? \nd", "a >> b ¦ c >> d"),
        ("%%a%%\n  - b", "b"),
        ("#flashcards\na\n```\nb\n c\n```\n?\nd", "a⌜⏎⌝`b`⌜⏎⌝` c` >> d"),
        ("a::b\n<!--SR:!1-->", "a >> b"),
    ],
)
def test_obsidian(text, expected):
    assert shape(text, "obsidian") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "title:: T\ntags:: a\n\n- b\n  author:: C\n  collapsed:: true\n\t- d",
            "b ¦ ·author: C ¦ ·d",
        ),
        ("- a\n  b\n  ```\n  c:: d\n  ```\n\t- e\n- f", "a ¦ ·b ¦ ·`c:: d` ¦ ·e ¦ f"),
        ("## H\ncollapsed:: true\n\t- a\n- b\n- ## I\n- c", "H ¦ ·a ¦ b ¦ I ¦ c"),
        (
            "- a == b?\n  c #card\n  card-repeats:: 1\n\t- d\n- e [[card]]",
            "a ⌜==⌝ b? c >>> ¦ ·d ¦ e",
        ),
        ("- {{cloze a}} {{cloze b \\\\ c}} #card\n\t- d", "{{a}} {{b}}{({c})} ¦ ·d"),
        ("- {{embed [[A]]}} {{query [[B]]}} [[c/d]] [e]([[F]])", "A `query [[B]]` [[c/d]] e"),
        (f"- a\n  id:: {ID}\n- see (({ID}))\n- {{{{embed (({ID}))}}}}", "a ¦ see a ¦ a"),
        ("- 何？#card\n\t- a", "何？ >>> ¦ ·a"),
        ("- ![a](../b.png){:height 1, :width 2}", "[image: a]"),
        ("- #+BEGIN_QUOTE\n  a\n  #+END_QUOTE\n- ^^b^^", "a ¦ ⌜highlight⌝b⌜/highlight⌝"),
        ("- a #card #b\n\t- c", "a #b >>> ¦ ·c"),
        ("- a\n  #+BEGIN_SRC py\n  b == c\n  - d\n  #+END_SRC\n- e", "a ¦ ·`b == c` ¦ ·`- d` ¦ e"),
        ("- #+BEGIN_EXPORT latex\n  a\n  - b\n  #+END_EXPORT", "$$a - b$$"),
        ("- collapsed:: true\n  a\n\t- b", "a ¦ ·b"),
    ],
)
def test_logseq(text, expected):
    assert shape(text, "logseq") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- a―b→c\n- d  ↓ \n    - e\n- f↓ ↓ \n    - g", "a >> b→c ¦ d >>> ¦ ·e ¦ f >>> ¦ ·g"),
        ("- a→b\n- c↔d\n- e←f\n- g → h\n- i? →j", "a >> b ¦ c <> d ¦ e << f ¦ g → h ¦ i? >> j"),
        ("- [A](b c/A (1).md)\n- ```go\nd\n```", "A ¦ `d`"),
        ("- a\n    - \n\n      $$b$$\n\n      \n        - c", "a ¦ ·$$b$$ ¦ ··c"),
        ("- pulse ↓\n- [Week 3]()", "pulse ↓ ¦ Week 3"),
        ("- a>>b\n- c::d\n- e;;f\n- g>>>\n- h >>1.", "a >> b ¦ c :: d ¦ e ;; f ¦ g >>> ¦ h >>1."),
        ("- a―b\n- c―d\n- e―f\n- S→aS\n- std::map", "a >> b ¦ c >> d ¦ e >> f ¦ S→aS ¦ std::map"),
        ("- x >> 1→a == b\n- c == d\n- $e→f$", "x ⌜>>⌝ 1 >> a ⌜==⌝ b ¦ c ⌜==⌝ d ¦ $e→f$"),
        ("- a\n    - b\nc\n\n      d→e\n    - \n    - f", "a ¦ ·b c d >> e ¦ ·f"),
        ("- a\n    - b```go\n- c\n\n# d\n``` e\n    - f", "a ¦ ·b e ¦ ··`- c` ¦ ··`# d` ¦ ·f"),
        ("- a?```go\nb\nc\n```→d", "a? `b` `c` >> d"),
        ("- a→```go\nb\n``` \n- c→```\nd\ne\n```", "a >> `b` ¦ c >>> ¦ ·`d` ¦ ·`e`"),
        ("- a```go\nb\n```↓ ↓ \n    - c", "a `b` >>> ¦ ·c"),
        ("- **a **b  __c __ {{d }}e #[[F]]", "**a** b *c* {{d }}e #[[F]]"),
        ("- ^^a^^ [B](../B%20c.md)", "⌜highlight⌝a⌜/highlight⌝ B"),
        (f"- a\n![](local://C:/My files/{'x' * 99}.png)→b", "a [image] >> b"),
        ("- a\n    - ------- Portal -------\n        - b\n    - c", "a ¦ ·c"),
        ("- a\n    ------- Portal -------\n        - b\n- Portal vein", "a ¦ Portal vein"),
        ("- a\n    - [Status]();-[Draft]()\n    - [Aliases]()\n        1. b\n- c", "a ¦ c"),
        ("- a\n    -  -- Avoided infinite recursion --", "a"),
    ],
)
def test_remnote(text, expected):
    assert shape(text, "remnote") == expected


@pytest.mark.parametrize(
    ("format", "text", "message"),
    [
        ("obsidian", "a\n%%\nb", "Line 2 opens a comment that never ends. Close it with %%"),
        ("obsidian", "#flashcards\na\n?\nb\nc\n?\nd", "Line 6 is a second"),
        ("logseq", "- a\n  :LOGBOOK:\n- b\n  :END:", "Line 2 opens a logbook"),
        ("remnote", "- a\n- b```go\nc", "Line 2 opens a code block"),
    ],
)
def test_doubt_names_its_line_and_the_fix(format, text, message):
    with pytest.raises(CallError, match=message):
        shape(text, format)


def test_flashcards_that_gave_no_card_are_pointed_out():
    unfinished = formats.read(Source("#flashcards\na\n?\n\nb::c"), "obsidian")
    assert unfinished.count == 3 and "line 3" in unfinished.remarks[0]
    assert "No cards" in formats.read(Source("#flashcards\na ->> b"), "obsidian").remarks[0]


def test_cards_with_no_tag_are_text_and_a_remark_says_so():
    assert "#flashcards" in formats.read(Source("Why?::Because"), "obsidian").remarks[0]
    assert "#flashcards" in formats.read(Source("el faro::lighthouse"), "markdown").remarks[0]
    assert not formats.read(Source("Why?::Because", "Flashcards/a.md"), "obsidian").remarks
    assert not formats.read(Source("author:: Someone"), "obsidian").remarks


@pytest.mark.parametrize(
    ("dialect", "texts"),
    [
        ("obsidian", ["#flashcards/a", "---\ntags:\n - flashcards\n---", "a %%b%%", "![[a.png]]"]),
        ("obsidian", ["[[a|b]]", "[[a#b]]", "a ^b12c", "a ==b== c", "a\n<!--SR:!1-->"]),
        ("logseq", [f"- a\n  id:: {ID}", "tags:: b\n\n- c", "- a #card\n\t- b", "- {{cloze a}}"]),
        ("remnote", ["- a―b\n- c―d", "- ![](local://a.png)", "- [Status]()", "- a ↓ \n    - b"]),
        ("remnote", ["- a\n    - ![](https://remnote-user-data.example/b.png)"]),
        (None, ["# a\n![](https://remnote-user-data.example/b.png)"]),
        (None, ["", "- a→b", "a == b == c", "a :: b", "x ^2", "[[a]] [[C#]]", "`%%a%%` #cards"]),
        (
            None,
            [
                "```\n#flashcards\n  id:: a\n```",
                "a %% b %% c",
                "- pulse↓\n    - b",
                "- [Week 3]()",
                "a――b",
                "term:: a\nother:: b\n- c",
            ],
        ),
    ],
)
def test_each_dialect_is_known_by_its_own_marks(dialect, texts):
    assert {text: dialect_of(text) for text in texts} == dict.fromkeys(texts, dialect)


def test_a_callout_asks_its_own_question():
    text = "#flashcards\n\nIntro\n> [!question] Why?\n> ?\n> Because"
    assert shape(text, "obsidian") == "Intro ¦ Why? >> Because"


def test_a_numbered_cloze_of_logseq_hides_no_number():
    assert shape("- The {{c1 liver}} makes bile", "logseq") == "The {{liver}} makes bile"
