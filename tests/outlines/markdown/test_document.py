import subprocess
import sys

import pytest

from tests.support.shapes import notes_of, shape
from trio_bridge.calls import CallError
from trio_bridge.outlines import formats
from trio_bridge.outlines.markdown.document import MAX_MARKDOWN_LINES
from trio_bridge.outlines.reading import Source
from trio_bridge.outlines.tree import walk


def read(text):
    return formats.read(Source(text), "markdown")


@pytest.mark.parametrize(
    "text",
    [
        "intro\n# A\nx\n### B ##\n- y\n  - z\n## C#\n# D",
        "A\n===\nx\n\nw\nB\n---\ny\n\n---\nz",
        "Q >> A\n---\nR >> B\n* * *\n- c\n---\n___",
        "- a\n  # in a list\n  c\n- b",
        "---\ntitle: T\n# why\ntags:\n- a\n  - b\n---\n- x",
        '+++\ntitle = "T"\n+++\nx',
        "---\n- a\n---\nb",
        "---\n\nNote: a\n\n---\nb",
        "- a\n  ```py\n  if x == y:\n\n      # z\n  ```\n- b",
        "- a\n  ```py\nx = 1\n- y\n  ```\n- b",
        "~~~~\n- a\n~~~\n~~~~",
        "- ```\n  a == b\n  ```\n- ```\n- c",
        "- It opens with ```\n- It closes with ```",
        "<!-- one -->\na\n<!--\n- b\n--> c",
        "-\n  - a\n- \n  -\n- - b\n-5\n*c*\n#tag\n1.5 mg\n- 3. d",
        "1. a\n  - b\n2. c\n\t\t- d",
        "Topic\n    - a\n        - b\nOther\n    - c",
        "Topic\n\n    Q >> A\n    R >> B",
        "Topic\n- a\n- b\nOther\n- c",
        " 9. a\n10. b",
        "It was in\n1785. Then\n1786) Next",
        "1. a\n1785. Then",
        "999. a\n  1. b\n1000. c\n1001. d",
        "<aside>\nCallout\n\n</aside>\n<br>\n- <aside>\n- <details>",
        "\uf0b7\tWord\n\t○ Docs\n\u00a0",
        "- > 5 mg\n>5 mm\n>>> print(1)\n>= 3",
        "- Cheap: $$\n- Dear: $$\n- It is $5 >> or US$6\n- $HOME >> $PATH",
        "What is <div>? >> A block\nWhat does <br> do? >> Breaks\nList<String> >> a<b and c>d",
        "What is <!-- -->? >> A comment\n<std::vector>\n[Na]: 140\n[^a-z] >> No letter",
        "**a** _b_ `c >> d` [[e]] #[[f]] {{g}}{({h})} [i](https://j.org) [[id:k]] [[C#]] [[a/b]]",
        "- [ ] To do\n- [x] Done\nAT&T, a %% b, ==c==, x ^abc1, C:\\Users",
        "x ⌜>>⌝ 1 >> `a⌜`⌝b`",
        r"A decimal >> \d+\.\d\* in \\server\share or C:\Users\_me",
    ],
)
def test_what_an_outline_reads_rightly_is_read_alike(text):
    assert shape(text) == shape(text, "outline")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("> a\n>\n> - b\n>   - c\n> > d\n\ne", "a ¦ b ¦ ·c ¦ d ¦ e"),
        ("> # a\n> b\n\nc", "a ¦ b ¦ c"),
        ("- a\n  > b\n- > c", "a ¦ ·b ¦ c"),
        ("> [!tip]- T\n> - a\n> > [!note]\n> > b\n> c\n\nd", "T ¦ ·a ¦ ·Note ¦ ··b ¦ ·c ¦ d"),
        ("> ```\n> a == b\n> ```\n> ```\n> c\n\nd", "`a == b` ¦ `c` ¦ d"),
        (
            "<details>\n  <summary><b>S</b></summary>\n- a\n  - b\n</details>\nc",
            "**S** ¦ ·a ¦ ··b ¦ c",
        ),
        ("<details><summary>S</summary>a</details>\nb", "S ¦ ·a ¦ b"),
        ("<details>\n<summary>\nS\n</summary>\n\n# H\na\n</details>\nb", "S ¦ ·H ¦ ··a ¦ b"),
        ('<div align="center">\n\n**a**\n</div>', "**a**"),
        ("<h2>H</h2>\n<ul>\n<li>a<ul><li>b</li></ul></li>\n</ul>", "H ¦ ·a ¦ ··b"),
        ("<style>\np {}\n</style>\n<p>\na\nb\n</p>", "a b"),
        ("H<sub>2</sub>O, <i>a</i>, <kbd>b</kbd>, <span class=x>c</span>", "H₂O, *a*, `b`, c"),
        ("[[TOC]]\nIt is <del>red</del> <s>green</s> blue", "It is ~~red~~ ~~green~~ blue"),
        (r"C:\\Users\\me, 1\. and \alpha 2\.", r"C:\Users\me, 1. and \alpha 2."),
        ("a<br>b <!-- c --> d<br>", "a⌜⏎⌝b d"),
        ('[a][x], [x] and <https://y.org>\n\n[x]: https://x.org "T"', None),
        ("[a](#b), [c](d/e.md#f)", "a, c"),
        (
            "![a](https://x.org/b.png) ![](c/d%20e.png)",
            "![a](https://x.org/b.png) [image: d e.png]",
        ),
        ("a[^1] b[^c]\n\n[^1]: d", "a[1] b[^c] ¦ [1] d"),
        ("$$\na^2\n- 2ab\n\n+ b^2\n$$\n- c", "$$a^2 - 2ab + b^2$$ ¦ c"),
        ("- So $$a^2\n- 2ab$$ holds\n- c", "So $$a^2 - 2ab$$ holds ¦ c"),
        ("> $$\n> a\n> - b\n> $$", "$$a - b$$"),
        (
            "\\[\na\n- b\n\\]\n\\(c\\) and $ d_1 $, see \\[1\\]",
            "$$a - b$$ ¦ $c$ and $d_1$, see ⌜[⌝1⌜]⌝",
        ),
        ("the \\(n+1\\)th", "the ⌜⌝$n+1$⌜⌝th"),
        ("```math\na\n- b\n```", "$$a - b$$"),
        ("\\begin{align}\na \\\\\n- b\n\\end{align}", "$$\\begin{align} a \\\\ - b \\end{align}$$"),
        (
            "Run:\n\n    x = 1\n    if x == 1:\n        f(x)\n\nb",
            "Run: ¦ ·`x = 1` ¦ ·`if x == 1:` ¦ ·`    f(x)` ¦ b",
        ),
        ("- a```py\n- b\n``` c\n- d", "a c ¦ ·`- b` ¦ d"),
        ("{{c1::a::b}} and {{c2::$x^{2}$}}", "{{a}}{({b})} and {{$x^{2}$}}"),
        (
            "| **Term** | Definition | Ch |\n|-|-|-|\n| a | b | 1 |\n| c | d |",
            "a >> b ¦ ·Ch: 1 ¦ c >> d",
        ),
        ("a | b\n-|-\n$|x|$ | [[c\\|d]] | e\n| `f\\|g` | |\nh", "a: $|x|$; b: d; e ¦ a: `f|g` ¦ h"),
        ('---\n{\n"a": 1\n}\n---\nb', "b"),
        ("a\n\tb\n    c\n  d", "a ¦ ·b ¦ ·c ¦ ·d"),
        ("a\n<div>\n  <img src=b.png>\n  c\n</div>\nd\n  e", "a ¦ [image: b.png] ¦ c ¦ d ¦ ·e"),
        ("<div dir=rtl>\n- a\n  b\n</div>", "a ¦ ·b"),
        (
            '::: {.callout-tip title="T"}\na\n:::\n::: {#b .note}\n# H\n:::\nc',
            "T ¦ ·a ¦ Note ¦ ·H ¦ c",
        ),
        ('!!! note "T"\n    a\n!!! learn this well\n::: b', "T ¦ ·a ¦ !!! learn this well ¦ ::: b"),
        ("[TOC]\n<!------->\n# H {#sec-h}\n\\newpage\n# Set {a}", "H ¦ Set {a}"),
        ("```{math}\na\n- b\n```\n$`c == d`$", "$$a - b$$ ¦ $c == d$"),
        ("{% highlight py %}\na == b\n{% endhighlight %}\nc", "`a == b` ¦ c"),
        ("![](a/b c.png) ![d]({{ site.url }}/e.png) [f](g h.md)", "[image: b c.png] [image: d] f"),
        ('<iframe src="https://x.org"></iframe>', "[https://x.org](https://x.org)"),
        ("__Two words__ __init__ `__a b__`", "**Two words** __init__ `__a b__`"),
    ],
)
def test_what_markdown_holds(text, expected):
    links = "[a](https://x.org), [x](https://x.org) and [https://y.org](https://y.org)"
    assert shape(text) == (expected or links)


@pytest.mark.parametrize(
    ("text", "front", "back"),
    [
        ("$a >> b$ and $$c == {{d}}$$", "$a >> b$ and $$c == {{d}}$$", None),
        ("``a ` :: b`` >> `[[c]]`", "a ` :: b", "[[c]]"),
        ("```\nx = `a == b`\n```", "x = `a == b`", None),
        ("a \\>\\> b &gt;&gt; \\*c\\* \\[\\[d\\]\\] &amp;", "a >> b >> *c* [[d]] &", None),
        ("Q | A\n-|-\nx >> 1 | 3. a == b", "x >> 1", "3. a == b"),
        ("{{c1::a >> b}}", "a >> b", None),
    ],
)
def test_data_makes_no_card_and_loses_nothing(text, front, back):
    assert notes_of(read(text)) == [[0, front, back]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\n```\nb", "Line 2 opens a code block that never ends. Close it with ```"),
        ("a\n\n<!-- b", "Line 3 opens a comment that never ends. Close it with -->"),
        ("a\r\n$$\r\nb", r"Line 2 opens a formula that never ends. Close it with \$\$"),
        ("---\ntitle: x\n- a", "Line 1 seems to open front matter"),
        ("---\nNote: x\nsome prose\n---\na", "Line 1 seems to open front matter"),
        ("a\nb\0", "Line 2 holds a NUL"),
        (" \n-\n---\n", "nothing to import"),
        pytest.param("\n" * MAX_MARKDOWN_LINES, "in parts", id="too long"),
    ],
)
def test_doubt_names_its_line_and_the_fix(text, message):
    with pytest.raises(CallError, match=message):
        read(text)


def test_nothing_is_dropped_for_being_deep():
    levels = [
        level for level, *_ in notes_of(read("".join(f"{'  ' * n}- a\n" for n in range(300))))
    ]
    assert levels == list(range(300))
    assert shape("> " * 300 + "deep").endswith("deep")
    assert "deep" in shape("[" * 300 + "deep" + "](a)" * 300)


def test_each_note_knows_its_lines():
    outline = read("---\na: b\n---\n# H\n$$\nx\n$$\n```\ny\n```\nQ | A\n-|-\nq | a")
    places = [(line.number, line.last) for _, line in walk(outline.lines)]
    assert (outline.front_matter, places) == (3, [(4, 4), (5, 7), (9, 9), (13, 13)])


def test_what_was_left_as_text_or_behind_is_said():
    for export in ("- a→b", "- a>>b", "a\n    b→c", "a\n\tb→c", "a→b\nc→d", "- a? ↓\n    - b"):
        assert "--format remnote" in read(export).remarks[0]
    assert "not carried over" in read("![](a.png)").remarks[0]
    assert not read("- a → b ![](https://x.org/a.png)").remarks
    assert not read("Then a→b\nand so on").remarks


def test_the_server_starts_without_the_parser():
    code = (
        "import sys, trio_bridge.app, trio_bridge.server.tools.importing;"
        "import trio_bridge.outlines.markdown.marks; print('markdown_it' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_an_html_list_or_table_is_no_part_of_the_card_above_it():
    text = "a >> b\n\n<ul><li>c<ul><li>d</li></ul></li></ul>\n\n<table><tr><td>e</td></tr></table>"
    assert shape(text) == "a >> b ¦ c ¦ ·d ¦ e"


def test_no_break_spaces_make_headings_and_lists_too():
    text = "# a\n- b\n  1. c\n> ## d\n## e\nf"
    assert shape(text.replace(" ", "\xa0")) == shape(text) == "a ¦ ·b ¦ ··c ¦ ·d ¦ ·e ¦ ··f"
