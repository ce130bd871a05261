"""What a preview shows of its plan."""

import json

import pytest

from tests.remnote.jobs.importing.test_merge import home, kinds, merge, newest
from tests.support.notes import every_dialect
from trio_bridge.calls import MAX_RESULT_BYTES
from trio_bridge.remnote.jobs.importing import differences, listing

CARDS = "".join(f"\n  {word}? >> {word.upper()}" for word in ("wall", "core", "pore", "sap"))


async def preview_after(before, after, version="0.17.0"):
    async with home(version) as system:
        await merge(system, before)
        notes = system.notes.to_json()
        result = await merge(system, after, dryRun=True)
        assert system.notes.to_json() == notes
        return result


def lacking(result):
    return [(n["under"], n["text"], n.get("descendants")) for n in result.get("notInFile", ())]


async def test_the_lines_to_add_are_shown_under_their_parents(autojump_clock):
    result = await preview_after("Cells\n  wall", "Cells\n  wall\n  core >> DNA\nGenes\n  allele")
    assert result["toAdd"] == [
        {"under": "Cells", "outline": "- core >> DNA"},
        {"under": "Home", "outline": "- Genes\n  - allele"},
    ]
    assert not {"moreToAdd", "notInFile", "exceptions"} & result.keys()


async def test_a_long_plan_is_cut_at_a_line_and_counts_the_rest(autojump_clock):
    lines = [f"- 腎臓の質問 {number} >> 答え" for number in range(3000)]
    result = await preview_after("x", "\n".join(lines))
    shown = result["toAdd"][0]["outline"].split("\n")
    assert shown == lines[: 3000 - result["moreToAdd"]]
    size = len(json.dumps(result, ensure_ascii=False).encode())
    assert 0.9 * MAX_RESULT_BYTES < size < MAX_RESULT_BYTES


async def test_notes_that_the_file_lacks_are_listed_at_any_depth(autojump_clock):
    result = await preview_after(f"Cells{CARDS}\nGenes\n  allele\nSap", "Genes\nSap")
    assert lacking(result) == [("Home", "Cells", 4), ("Genes", "allele", None)]


@every_dialect
async def test_every_plugin_lists_what_a_flat_file_lacks(autojump_clock, version):
    result = await preview_after("one\ntwo\nthree", "one\nthree", version)
    assert lacking(result) == [("Home", "two", None)]


async def test_a_preview_says_when_it_read_only_some_notes(autojump_clock, monkeypatch):
    monkeypatch.setattr(differences, "MAX_SURVEYED_NOTES", 50)
    result = await preview_after("\n".join(f"n{number}" for number in range(60)), "n0")
    assert len(result["notInFile"]) + result["moreNotInFile"] == 59
    assert len(result["notInFile"]) == listing.MAX_NOT_IN_FILE
    assert "Not all the notes" in result["warnings"][0]


@pytest.mark.parametrize(
    ("before", "after", "line", "said"),
    [
        (f"Cells{CARDS}", f"Cytology{CARDS}\n  new", 1, "'Cells') already holds 4 of"),
        ("Albumin {{raises}} the pressure", "Albumin {{lowers}} the pressure", 1, "almost"),
        ("What pumps blood? >> heart", "What pumps the blood? >> heart", 1, "almost"),
        ("Mitocondria", "Mitochondria", 1, "almost"),
        ("A\n  moved >> x\nB\n  y", "A\nB\n  y\n  moved >> x", 4, "in another place"),
    ],
)
@newest
async def test_near_duplicates_are_named(autojump_clock, version, before, after, line, said):
    result = await preview_after(before, after, version)
    assert kinds(result) == [("nearDuplicate", line)]
    assert said in result["exceptions"][0]["detail"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Lecture 1\n  wall", "Lecture 2\n  gene"),
        ("What is a cell? >> a unit", "Why sleep? >> rest"),
    ],
)
async def test_new_material_is_no_near_duplicate(autojump_clock, before, after):
    assert kinds(await preview_after(before, after)) == []


@pytest.mark.parametrize("mark", [" >>A)", " >>1.", ""])
async def test_another_order_is_named_once_by_a_preview_and_an_import(autojump_clock, mark):
    before, after = (f"Largest?{mark}\n  " + "\n  ".join(each) for each in ("abc", "cba"))
    async with home() as system:
        await merge(system, before)
        for dry_run in (True, False):
            result = await merge(system, after, dryRun=dry_run)
            assert kinds(result) == [("otherOrder", 3)]
            assert ("right answer" in result["exceptions"][0]["detail"]) == ("A" in mark)
        assert kinds(await merge(system, before)) == []


@newest
@pytest.mark.parametrize("outline", ["{}", "{}\nGenes", "Genes\n{}", "Genes\n{}\nSap"])
async def test_an_import_names_a_renamed_heading_too(autojump_clock, version, outline):
    async with home(version) as system:
        await merge(system, outline.format(f"Cells{CARDS}"))
        (remark,) = (await merge(system, outline.format(f"Cytology{CARDS}")))["exceptions"]
        assert (remark["kind"], remark["text"]) == ("nearDuplicate", "Cytology")


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        ("The {{aorta}} is big", "The aorta is {{big}}", "hides other words"),
        ("The {{aorta}} is big", "The aorta is big", "hides other words"),
        ("The aorta is big", "The {{aorta}} is big", "has no cloze"),
        ("The {{**aorta**}} is big", "The {{aorta}} is big", None),
    ],
)
async def test_the_bundled_plugin_shows_other_clozes(autojump_clock, before, after, said):
    result = await preview_after(before, after, "bundled")
    assert (result["wouldAdd"], kinds(result)) == (0, [("unchanged", 1)] * bool(said))
    assert not said or said in result["exceptions"][0]["detail"]
