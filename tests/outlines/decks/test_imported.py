"""What decks leave in RemNote."""

import json
import random

import pytest

from tests.support.decks import read, sides
from trio_bridge.outlines.tree import walk
from trio_bridge.testing import KnowledgeBase, SimulatedPlugin, open_system

CASES = ["anki-cloze.txt", "anki-html.txt", "anki-text.txt", "apkg.apkg", "csv-deck.csv"]
CASES += ["deck-marks.csv", "tsv-deck.tsv"]

DECK = """#separator:tab
#html:true
#notetype column:1
#deck column:2
#tags column:6
Basic\tC :: D\t3. Is <b>x &gt;&gt; 1</b> [[half]]?\t- {{yes}} :: H<sub>2</sub>O\t\tbits::shift
Basic (and reversed card)\tC\t# a<br>b\t\\(n >> k\\)<img src=a.png>\tc == d\t
Basic\tC\tTwo?\t<ul><li>a ;; b</li><li><i>c</i></li></ul>\t\texam
Cloze\tC\tThe {{c1::liver {{c2::lobe}}::organ}} is {{c3::\\(x^{2}\\)}}.\t\t\t
"""


@pytest.mark.parametrize("name", CASES)
def test_the_recorded_cases(shared, name):
    folder = shared / "imports/cases"
    data = (folder / name).read_bytes()
    content = data if name.endswith("apkg") else data.decode()
    outline = read(content, "anki" if name.startswith("anki") else "csv")
    expected = json.loads((folder / "expected.json").read_bytes())[name]["notes"]
    assert [[level, *sides(line)] for level, line in walk(outline.lines)] == expected


@pytest.mark.parametrize("version", ["0.17.0", "bundled"])
async def test_fields_stay_data_and_are_not_added_twice(autojump_clock, version):
    notes = KnowledgeBase.from_json({"notes": [{"id": "home", "parent": None, "text": "Home"}]})
    async with open_system(SimulatedPlugin(version, notes)) as system:
        results = [
            await system.call("remnote_import", parent="home", content=DECK, format="anki")
            for _ in range(2)
        ]
    assert [(result["added"], result["alreadyThere"]) for result in results] == [(9, 0), (0, 9)]
    assert not any(result.get("exceptions") for result in results)


async def test_no_mix_of_marks_and_formatting_is_added_twice(autojump_clock):
    rng = random.Random(1)
    marks = [">>", "==", "::", "{{", "}}", "[[", "]]", "3.", "**", "](", *"#-*_`$)[a5", *" " * 10]
    looks = ["<b>%s</b>", "<i>%s</i>", "<code>%s</code>", r"\(%s\)", "{{c1::%s}}", "%s<br>", "%s"]

    def field():
        return "".join(look % "".join(rng.choices(marks, k=4)) for look in rng.sample(looks, 2))

    deck = "#separator:tab\n#html:true\n" + "".join(f"{n}{field()}\t{field()}\n" for n in range(60))
    notes = KnowledgeBase.from_json({"notes": [{"id": "home", "parent": None, "text": "Home"}]})
    async with open_system(SimulatedPlugin("bundled", notes)) as system:
        first = await system.call("remnote_import", parent="home", content=deck, format="anki")
        again = await system.call("remnote_import", parent="home", content=deck, format="anki")
    assert (again["added"], again["alreadyThere"]) == (0, first["added"])
    assert first["added"] >= 60


async def test_marks_that_the_classic_plugin_left_as_text_are_not_added_again(autojump_clock):
    notes = KnowledgeBase.from_json({"notes": [{"id": "home", "parent": None, "text": "Home"}]})
    added = []
    for version in ("0.17.0", "bundled"):
        async with open_system(SimulatedPlugin(version, notes)) as system:
            result = await system.call("remnote_import", parent="home", content="A **b** _low_")
            added.append(result["added"])
    assert added == [1, 0]
