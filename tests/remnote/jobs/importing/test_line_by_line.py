"""A file that was imported line by line, as the first release read all files, is not doubled."""

import pytest

from tests.remnote.jobs.importing.test_merge import counts, home, kinds, merge, with_cards
from tests.support.notes import titles_under
from trio_bridge.outlines.outline import read_outline
from trio_bridge.outlines.tree import walk
from trio_bridge.testing import SimulatedPlugin

WRAPPED = """\
# Tides

The Moon pulls hardest on the side of the Earth that faces it, so the
sea bulges there, and a second bulge forms on the far side as well.

- Why two a day? >> Because the Earth turns under both of the bulges in
  the course of a single day.
- Neap tides are the weakest of the month, and they come about when
the Moon is at a quarter.
    - Twice a month
"""
SUBDECKS = "#separator:tab\n#deck column:1\nSea::Fish\tcod\tTorsk\nSea::Birds\tgull\tMåke\n"
FILES = [
    ("markdown", WRAPPED),
    ("markdown", "$$\na^2\n- 2ab\n$$\n\nIt holds if $n >> k$ only.\n\n> [!tip] Check\n> Twice."),
    ("markdown", "| Question | Answer |\n|---|---|\n| Iron? | Fe |\n| Tin? | Sn |"),
    ("obsidian", "#flashcards\nQ::A\n\nWhy?\n?\nBecause\n\nSee [[Leaf|leaves]] %%soon%% ^ab-1"),
    ("logseq", "- What is lava? #card\n  id:: 1\n  - Molten rock\n- {{cloze Ice}} flows"),
    ("remnote", "- ## Words\n    - der Anker↔the anchor\n    - Port?→The left"),
    ("csv", 'Front,Back\nx >> 1?,Halves x\n"Two\nlines","a, b"\n'),
    ("csv", "el faro\tthe lighthouse\nla marea\tthe tide\n"),
    ("anki", "#separator:tab\n#html:true\n<b>pH</b>?\tAcid&nbsp;ity\nThe {{c1::liver}} works\t\n"),
    ("anki", SUBDECKS),
]


def as_released(system, text):
    """The release sent each line as it stood, so this goes past the bridge."""
    content = "\n".join(
        "  " * level + line.markdown for level, line in walk(read_outline(text).lines)
    )
    payload = {"parentId": "home", "content": content}
    classic = SimulatedPlugin(notes=system.notes)
    classic.model.answer({"id": "1", "action": "create_note", "payload": payload})


@with_cards
@pytest.mark.parametrize(("format", "text"), FILES, ids=[format for format, _ in FILES])
async def test_the_same_file_adds_nothing(autojump_clock, version, format, text):
    async with home(version) as system:
        as_released(system, text)
        before = system.notes.to_json()
        preview = await merge(system, text, format=format, dryRun=True)
        assert not {"toAdd", "notInFile", "conflicts", "exceptions"} & preview.keys()
        result = await merge(system, text, format=format)
        assert system.notes.to_json() == before
        assert "line by line" in " ".join(result["warnings"])


async def test_a_deck_that_has_grown_gains_its_new_cards_once(autojump_clock):
    grown = SUBDECKS + "Sea::Fish\teel\tÅl\n"
    async with home() as system:
        as_released(system, SUBDECKS)
        before = system.notes.outline("home")
        for _ in range(2):
            await merge(system, grown, format="anki")
            assert system.notes.outline("home") == f"{before}- Sea\n  - Fish\n    - eel >> Ål\n"


async def test_new_lines_go_after_and_under_the_pieces(autojump_clock):
    grown = WRAPPED.replace("well.\n", "well.\n\nNew.\n") + "    - At half moon\n"
    async with home() as system:
        as_released(system, WRAPPED)
        assert counts(await merge(system, grown, format="markdown"))[0] == 2
        assert counts(await merge(system, grown, format="markdown"))[0] == 0
        (tides,) = system.notes.children("home")
        assert [title[:4] for title in titles_under(system, tides.id)[:3]] == [
            "The ",
            "sea ",
            "New.",
        ]
        (note,) = system.notes.titled("At half moon")
        assert system.notes.notes[note.parent].title.startswith("Neap")


async def test_a_paragraph_that_has_changed_is_not_passed_over(autojump_clock):
    async with home() as system:
        as_released(system, WRAPPED)
        result = await merge(system, WRAPPED.replace("as well", "too"), format="markdown")
        assert result["added"] == 1
        assert "far side too" in system.notes.outline("home")


async def test_what_the_classic_plugin_made_is_found_by_the_bundled_one(autojump_clock):
    text = "The {{heart}} pumps\nA **bold** `a >> b`\nSee [[Home]] >> *here*\nIt :: that"
    async with home("bundled") as system:
        as_released(system, text)
        result = await merge(system, text)
        # The classic simulator stores no clozes, which the bundled plugin then sees.
        assert (counts(result), kinds(result)) == ((0, 4), [("unchanged", 1)])
