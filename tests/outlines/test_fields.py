import pytest

from trio_bridge.outlines.fields import read_field
from trio_bridge.outlines.html_text import looks_like_html
from trio_bridge.outlines.spelling import finished


def spelled(text, **options):
    return finished(read_field(text, **options).text).replace("⌜⏎⌝", "\n")


@pytest.mark.parametrize(
    ("html", "line"),
    [
        ("<b>bold </b>and <EM>slanted</EM>", "**bold** and *slanted*"),
        ("<b>a</b><strong>b</strong><b></b>", "**ab**"),
        ('<span style="color: red; font-weight: 700">a</span> <font size=2>b</font>', "**a** b"),
        ("<u>a</u> <s>b</s>", "⌜underline⌝a⌜/underline⌝ ~~b~~"),
        ("<div>a</div><div><br></div><div> b<br/>c\nd</div></div>", "a\nb\nc d"),
        ("a&nbsp;&amp;  b &lt;i&gt; &#233; R&D", "a & b <i> é R&D"),
        ("List<String> if a<b and c>d, 1 < 2", "List<String> if a<b and c>d, 1 < 2"),
        ("10<sup>-3</sup> H<sub>2</sub>O x<sup>a+b</sup> 2<sup>nd</sup>", "10⁻³ H₂O x^(a+b) 2nd"),
        ("<ruby>猫<rp>(</rp><rt>ねこ</rt><rp>)</rp></ruby>", "猫(ねこ)"),
        ('a<!-- b --><style>c</style><p style="display:none">d<br>e</p>', "a"),
        (
            '<a href="https://a.example/x">a</a> <a href="javascript:x">b</a>',
            "[a](https://a.example/x) b",
        ),
        ("<code>a &gt;&gt; \\(b\\)</code>", "`a >> \\(b\\)`"),
        ("<pre>if a:\n  b</pre>", "`if a:`\n`  b`"),
        ('a<img src="b c.png">[sound:d.mp3]', "a[image: b c.png]"),
        ("<img src=https://a.example/b.png alt=B>", "![B](https://a.example/b.png)"),
        ("a<br>[sound:d.mp3]<br>b", "a\nb"),
        (r"\(a &lt;<br> <b>b</b>\) \[c \\[2pt] d\]", r"$a < b$ $$c \\[2pt] d$$"),
        ("[$]a[/$] [$$]b[/$$] [latex]Let $c$ be[/latex]", "$a$ $$b$$ Let $c$ be"),
        (r"Pay $5<br>\((a)\)", "Pay ⌜$⌝5\n$(a)$"),
        (r"the \(n+1\)th and \(k\)th", "the ⌜⌝$n+1$⌜⌝th and $k$th"),
        ("<anki-mathjax>a^2</anki-mathjax>", "$a^2$"),
        ("$a_1 * b_2 * c$, and $$d$$", "$a_1 * b_2 * c$, and $$d$$"),
        ("{{c1::a}} {{c2::b::hint}} {{c1,2::c}}", "{{a}} {{b}}{({hint})} {{c}}"),
        ("{{c1::a {{c2::b::two}} c::one}}.", "{{a}}{({one})} {{b}}{({two})} {{c}}."),
        ("{{c1::a {{c2::b}}}}", "{{a}} {{b}}"),
        ("<b>a {{c1::b</b> c}}", "**a** {{**b** c}}"),
        (r"{{c1::\(\frac{a}{b^{2}}\)}}", r"{{$\frac{a}{b^{2}}$}}"),
        (r"\(x = {{c1::y^{2}::square}}\)", "{{$x = y^{2}$}}{({square})}"),
        ("{{c1::{a}}} std::b", "{{⌜{⌝a⌜}⌝}} std::b"),
        ("{{c1::never closed {{plain}}", "⌜{{⌝c1::never closed ⌜{{⌝plain}}"),
    ],
)
def test_html(html, line):
    assert spelled(html) == line


def test_plain_text_keeps_its_tags_and_entities():
    assert spelled("<b>a</b> &amp; \\(b\\)\nc", html=False) == "<b>a</b> &amp; $b$\nc"


def test_clozes_can_be_left_as_text():
    assert spelled("{{c1::a}}", clozes=False) == "⌜{{⌝c1::a}}"


def test_lists_and_tables_give_items():
    html = "Two:<ul><li>a<ol><li>b</ol><li>c</ul><table><tr><td>1<br>2<td>3<tr><td>4</table>"
    assert read_field(html).items == (
        (0, "Two:"),
        (1, "a"),
        (2, "b"),
        (1, "c"),
        (1, "1 2 | 3"),
        (1, "4"),
    )
    assert not read_field("<ul><li>{{c1::a</li><li>b}}</li></ul>").items


@pytest.mark.parametrize(
    "text", ["<b>a</b>", "a<br>b", "a. <br> b", "<p> a </p>", "<img src=a>", "R &amp; D"]
)
def test_html_in_use(text):
    assert looks_like_html(text)


@pytest.mark.parametrize(
    "text",
    [
        "What does <br> do?",
        "<b></b>",
        "<ul>",
        "<b> or <i> or <u>",
        "<script>a()</script>",
        "&nbsp;",
        "a<b",
        "R&D; x",
        "<class 'int'>",
    ],
)
def test_html_that_is_spoken_of(text):
    assert not looks_like_html(text)
