import random
import re

import pytest

from trio_bridge.calls import CallError
from trio_bridge.outlines import formats
from trio_bridge.outlines.markdown.marks import dialect_of
from trio_bridge.outlines.outline import read_outline
from trio_bridge.outlines.reading import Source
from trio_bridge.outlines.tree import walk

each = str.split
FORMATS = ["markdown", "obsidian", "logseq", "remnote"]
# None of these hides text, or makes an address, a language's name or a setting of it.
VISIBLE = [
    *["\n"] * 9,
    *["\n- ", "\n  - ", "\n\t", "\n> ", "\n# ", "\n1. ", "\n1999. ", "\n```\n", "\n$$\n"],
    *["\n|-|-|\n", "\n===\n", "\n?\n", "\n> [!a] ", "#flashcards", "#card", "{{c1::", "{{cloze "],
    *["<details>", "<summary>", "</summary>", "</details>", "<b>", "</b>", "<br>", "\n<p>", "</p>"],
    *each("| $ $$ ` ** == ^^ :: >> → ― ↓ { }} [ ] \\ \\( \\) \\[ \\] &amp; , . the"),
]
OTHERS = [
    *each("[[ ]] ![[ ]( ![ ) # %% <!-- --> --- ``` ~~~ a: id:: :LOGBOOK: :END: < > ⌜ ⌝ ⌜⏎⌝ [^1]"),
    *each("<a <ul> </ul> <li> <sup> </sup> </a> <code> </code>"),
    *each("&#0; &#10; %00 [a]: / \\begin{align}"),
    *[
        "\r",
        "\t",
        "    ",
        "\u00a0",
        "\u2028",
        "\ufeff",
        "\x01",
        "\x02",
        "\x85",
        "\f",
        "é",
        "水",
        "-",
    ],
]


def lines_of(text, format):
    try:
        return [line for _, line in walk(formats.read(Source(text), format).lines)]
    except CallError as error:
        assert error.message.startswith(("Line ", "There is nothing")), text
        return None


@pytest.mark.parametrize("format", FORMATS)
def test_any_text_is_read_or_refused(format):
    rng = random.Random(1)
    for _ in range(1500):
        text = "".join(rng.choices([*VISIBLE, *OTHERS, *"aaaa    "], k=rng.randrange(25)))
        dialect_of(text)
        for line in lines_of(text, format) or ():
            assert not re.search(r"[\0\r\n]", line.text), text
            assert 1 <= line.number <= max(line.last, line.number) <= len(text) + 1, text


@pytest.mark.parametrize("format", FORMATS)
def test_no_word_is_lost(format):
    rng, read = random.Random(2), 0
    for _ in range(1500):
        pieces = rng.choices([*VISIBLE, *[" w@ "] * 30], k=rng.randrange(30))
        text = "w@ \n".replace("@", "") + "".join(
            p.replace("@", str(n)) for n, p in enumerate(pieces)
        )
        if lines := lines_of(text, format):
            read += 1
            kept = re.findall(r"w\d+", " ".join(line.text for line in lines))
            assert set(kept) == set(re.findall(r"w\d+", text)), text
    assert read > 750


WORDS = each(
    "the of a and cell water salt Paris DNA pH 1785 x2 (old) **bold** `a==b` [[Link]] é 水"
)


def a_line(rng):
    """A card, a sentence or a short phrase: none of them breaks off."""

    def words(most):
        return " ".join(rng.choices(WORDS, k=rng.randint(1, most)))

    card = f"{words(12)} {rng.choice(['>>', '::', '<>', '==', ';;'])} {words(12)}"
    return rng.choice(
        [f"{card} x", f"{card}.", f"A {words(20)}.", f"A {words(2)}"[:12].split("`")[0]]
    )


def test_a_note_a_line_is_read_as_an_outline_is():
    rng = random.Random(3)
    for _ in range(1000):
        indent = rng.choice(["\t", "  ", "   ", "    ", "\u00a0\u00a0"])
        bullet = rng.choice(["", "", "- ", "* ", "1. ", "12) ", "•\t"])
        end = rng.choice(["\n", "\n", "\r\n", "\n\n"])
        text, level = "", -1
        for _ in range(rng.randint(1, 12)):
            level = rng.randint(0, level + 1)
            if rng.random() < 0.1:
                text, level = f"{text}{'#' * rng.randint(1, 4)} {a_line(rng)}{end}", -1
            else:
                text += f"{indent * level}{bullet}{a_line(rng)}{end}"
        found, expected = (
            [(level, line.number, line.markdown) for level, line in walk(outline.lines)]
            for outline in (
                formats.read(Source(text), dialect_of(text) or "markdown"),
                read_outline(text),
            )
        )
        assert found == expected, text
