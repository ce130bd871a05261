"""Outlines, finds and exports show each kind of card and text, as an import reads it."""

from tests.remnote.bundled.reading import (
    either_way,
    exported,
    ids,
    outline,
    outline_pages,
    system_with,
)
from trio_bridge.testing import KnowledgeBase

ITEM = {"cardItem": True}
STEP = ITEM | {"powerups": {"i": {}}}
CLOZE = {"i": "m", "text": "mitral", "cId": "c1"}
IMAGE = {"i": "i", "url": "https://example.org/heart.png"}
# Each note's id, parent, other members and line.
NOTES = [
    ("heading", "root", {"text": "Valves", "fontSize": "H2"}, "## Valves"),
    ("cloze", "heading", {"text": ["The ", CLOZE, " valve"]}, "  The {{mitral}} valve"),
    ("back", "heading", {"text": "Q", "back": "A", "direction": "backward"}, "  Q << A"),
    ("both", "root", {"text": "Q2", "back": "A", "direction": "both"}, "Q2 <> A"),
    ("off", "root", {"text": "Q3", "back": "A", "direction": "none"}, "Q3 >- A"),
    ("term", "root", {"text": "T", "back": "M", "type": "concept", "direction": "both"}, "T :: M"),
    ("aspect", "term", {"text": "a", "back": "v", "type": "descriptor"}, "  a ;; v"),
    ("lines", "root", {"text": "Signs", "direction": "both", "fontSize": "H3"}, "### Signs <><"),
    ("line", "lines", {"text": "Oedema"} | ITEM, "  Oedema"),
    ("list", "root", {"text": "Steps"}, "Steps >>1."),
    ("first", "list", {"text": "Look"} | STEP, "  Look"),
    ("second", "list", {"text": "Listen"} | STEP, "  Listen"),
    ("choices", "root", {"text": "Which?", "powerups": {"mc": {}}}, "Which? >>A)"),
    ("right", "choices", {"text": "This"} | ITEM, "  This"),
    ("wrong", "choices", {"text": "That"} | ITEM, "  That"),
    ("formula", "root", {"text": [{"i": "x", "text": "a >> b"}]}, "$a >> b$"),
    ("image", "root", {"text": [IMAGE]}, "![](https://example.org/heart.png)"),
    ("link", "root", {"text": ["See ", {"ref": "root"}]}, "See [[Heart]]"),
    ("plain", "root", {"text": "a == {{b}}"}, "a ⌜==⌝ ⌜{{⌝b}}"),
    ("broken", "root", {"text": "one\ntwo"}, "one⌜⏎⌝two"),
]
LINES = "".join(f"{line.removesuffix(line.lstrip())}- {line.lstrip()}\n" for *_, line in NOTES)


def deck(*more):
    tops = [{"id": "root", "text": "Heart"}, {"id": "copy", "text": "Copy"}]
    notes = [{"id": i, "parent": parent, **members} for i, parent, members, _ in NOTES]
    return KnowledgeBase.from_json({"notes": [*tops, *notes, *more]})


@either_way
async def test_an_export_comes_back_whole_through_an_import(autojump_clock, version):
    async with system_with(deck(), version) as system:
        first = await exported(system, "root")
        assert (first["markdown"], len(first["warnings"])) == (LINES, 1)
        await system.call("remnote_import", parent="copy", content=LINES)
        assert (await exported(system, "copy"))["markdown"] == LINES
        before = system.notes.outline()
        for parent in ("root", "copy"):
            await system.call("remnote_import", parent=parent, content=LINES)
        assert system.notes.outline() == before


@either_way
async def test_an_outline_has_all_but_the_heading_marks_and_says_so(autojump_clock, version):
    bare = LINES.replace("### ", "").replace("## ", "")
    async with system_with(deck(), version) as system:
        assert await outline(system, "root") == bare
        top = "".join(line for line in bare.splitlines(keepends=True) if line.startswith("-"))
        assert await outline(system, "root", depth=1) == top
        assert "heading marks" in (await outline_pages(system, "root"))[0]
        assert system.plugin.remnote.calls["rem.getFontSize"] == 0


async def test_only_an_export_finds_an_answer_that_begins_late(autojump_clock):
    more = [{"id": f"n{n}", "parent": "copy", "text": "Remark"} for n in range(3)]
    async with system_with(
        deck(*more, {"id": "n", "parent": "copy", "text": "A"} | ITEM)
    ) as system:
        system.notes.move("copy", "root")
        assert "- Copy\n" in await outline(system, "root")
        assert "- Copy >>>\n" in (await exported(system, "root"))["markdown"]


async def test_an_export_counts_the_types_that_it_cannot_spell(autojump_clock):
    concept = {"id": "bare", "parent": "copy", "text": "Backless", "type": "concept"}
    async with system_with(deck(concept)) as system:
        assert (
            "1 of the notes, such as 'Backless'" in (await exported(system, "copy"))["warnings"][1]
        )


@either_way
async def test_find_knows_every_kind_of_card_and_gives_its_line(autojump_clock, version):
    cards = ["cloze", "back", "both", "off", "term", "aspect", "lines", "list", "choices"]
    lines = {rem_id: line.strip().removeprefix("### ") for rem_id, *_, line in NOTES}
    async with system_with(deck(), version) as system:
        found = await system.call("remnote_find", within="root", cardsOnly=True)
        assert {m["remId"]: m["headline"] for m in found["results"]} == {i: lines[i] for i in cards}
        assert "warnings" not in found
        for phrase, rem_id in [("the mitral valve", "cloze"), ("a == {{b", "plain")]:
            found = await system.call("remnote_find", within="root", phrase=phrase)
            assert ids(found["results"]) == [rem_id]
        found = await system.call("remnote_find", words="steps", cardsOnly=True)
        assert [match["headline"] for match in found["results"]] == ["Steps >>1."]


async def test_a_card_kept_in_one_text_has_a_back(autojump_clock):
    card = {"id": "one", "parent": "copy", "text": ["Front", {"i": "s"}, "Back"]}
    async with system_with(deck(card)) as system:
        system.notes.find("one").direction = "backward"
        assert await outline(system, "copy") == "- Front << Back\n"
