"""Code and formulas are data in every tool that takes Markdown."""

import contextlib

import pytest

from tests.support.notes import system_on, titles_under
from trio_bridge.calls import CallError
from trio_bridge.outlines import blocks
from trio_bridge.testing import ReplyLost

CONTENT = r"""- Is $a == b$ true? >> Only if $\frac{{a}}{b} = 1$
- Square
  $$
  (a-b)^2 = a^2
  - 2ab + b^2
  $$
  ```python
  # compare
  if a == b:
      print("{{x}} [[y]] `z`")
  ```
- What does x ⌜>>⌝ 1 do? >> `x >> 1` halves
- $5 and $6 in C:\dir"""
NOTES = [
    ("Is $a == b$ true?", r"Only if $\frac{{a}}{b} = 1$"),
    ("Square", None),
    ("$$(a-b)^2 = a^2 - 2ab + b^2$$", None),
    ("# compare", None),
    ("if a == b:", None),
    ('    print("{{x}} [[y]] `z`")', None),
    ("What does x >> 1 do?", "x >> 1 halves"),
    (r"$5 and $6 in C:\dir", None),
]
CALLS = {
    "remnote_create_note": lambda text: {"parentId": "inbox", "content": text},
    "remnote_update_note": lambda text: {"remId": "inbox", "appendContent": text},
    "remnote_insert_children": lambda text: {
        "parentRemId": "inbox",
        "position": "last",
        "content": text,
    },
    "remnote_replace_children": lambda text: {"parentRemId": "inbox", "content": text},
    "remnote_append_journal": lambda text: {"content": text, "timestamp": False},
}


async def made_by(system, tool, text):
    system.plugin.settings.accept_replace_operation = True
    before = set(system.notes.notes)
    result = await system.call(tool, **CALLS[tool](text))
    return result, [n for i, n in system.notes.notes.items() if i not in before and not n.daily]


@pytest.mark.parametrize("tool", CALLS)
async def test_code_and_formulas_make_no_card_and_lose_nothing(autojump_clock, tool):
    async with system_on("0.17.0") as system:
        _, made = await made_by(system, tool, CONTENT)
        assert [(note.title, note.back) for note in made] == NOTES
        assert {note.parent for note in made[2:6]} == {made[1].id}


@pytest.mark.parametrize("version", ["0.8.0", "0.14.0", "0.17.0"])
async def test_a_landing_check_knows_protected_lines(autojump_clock, version):
    arguments = {"parentId": "inbox", "title": "$a == b$ ⌜{{⌝c}}", "content": CONTENT}
    async with system_on(version) as system:
        before = titles_under(system, "inbox")
        with system.fault(ReplyLost(action="create_note")), contextlib.suppress(CallError):
            await system.call("remnote_create_note", **arguments)
        assert (await system.call("remnote_create_note", **arguments))["replayed"]
        assert titles_under(system, "inbox") == [*before, "$a == b$ {{c}}"]


async def test_a_changed_title_keeps_its_formula(autojump_clock):
    async with system_on("0.17.0") as system:
        await system.call("remnote_update_note", remId="inbox", title="$a*b*c^{{2}}$ ⌜[[⌝d]]")
        assert system.notes.notes["inbox"].title == "$a*b*c^{{2}}$ [[d]]"


@pytest.mark.parametrize("tool", CALLS)
async def test_a_literal_line_break_between_cards_is_remarked_on(autojump_clock, tool):
    async with system_on("0.17.0") as system:
        result, (note,) = await made_by(system, tool, r"Q1 >> A1\nQ2 >> A2")
        assert note.back == r"A1\nQ2 >> A2"
        assert any(r"literal \n" in warning for warning in result["warnings"])


@pytest.mark.parametrize(
    "text", [r"What is \n? >> A new line", r"$a \ne b$ >> $\nu == c$", "```\na >> b\\nc >> d\n```"]
)
def test_a_backslash_that_is_meant_is_not(text):
    assert blocks.remark_on_breaks(text) is None


@pytest.mark.parametrize(
    "text",
    [
        "- ```\n- opens code\n- ```",
        "```\nnever closed",
        "The shell's id >> $$\nIts parent's >> $PPID\nPrint it >> echo $$",
        "Cheap >> $$\nStill cheap >> $$",
        "- $$\n- moderate\n- $$",
        "Opens >> \\[\nCloses >> \\]",
        r"\(a^2\) >> `\(b == c\)`",
    ],
)
def test_what_only_looks_like_a_block_stays(text):
    assert blocks.as_lines(text) == text


def test_formulas_in_the_brackets_of_tex_are_protected_too():
    content = "\\(n >> k\\) >> \\[ a^{{2}} \\]\n\\[\na\n- b\n\\]"
    assert blocks.as_lines(content) == "$n >> k$ >> $$a^{{2}}$$\n$$a - b$$"


def test_a_block_that_opens_after_a_card_mark_is_its_answer():
    content = "Q >> ```c\r\na == b;\r\n```\r\nR >> $$\r\n-x\r\n$$"
    assert blocks.as_lines(content) == "Q >> ```c⌜⏎⌝a == b;```\nR >> $$-x$$"


@pytest.mark.parametrize(
    "unit", ["\\(", "\\[\n", "```a\n", "$$\n$\n", "$$a\n", "`", "$", " ", "\\n", "a >> $$\n"]
)
def test_a_long_run_of_openers_comes_to_an_end(unit):
    """A quadratic search would take hours over this, and so meet the suite's time limit."""
    assert blocks.as_lines("x $$ ``` " + unit * (200_000 // len(unit)) + "y").endswith("y")
