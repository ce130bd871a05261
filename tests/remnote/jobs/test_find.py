import json
import unicodedata

import pytest
import trio

from tests.remnote.jobs import trees
from tests.support.notes import both_searches, error_of
from trio_bridge.calls import MAX_CALL_SECONDS, MAX_RESULT_BYTES
from trio_bridge.testing import SimulatedPlugin, open_system
from trio_bridge.testing.model import VERSIONS

TOOL = "remnote_find"
NO_BACKS = ("original", "0.4.2")


def course():
    notes = trees.empty()
    notes.add("urgent", id="urgent")
    notes.add("Cardiology", "root", id="cardiology")
    notes.add("Acute HEART failure", "cardiology", id="front", tags=["urgent"])
    notes.add("Oedema suggests?", "cardiology", id="back", back="Heart failure", tags=["urgent"])
    notes.add("Failure of the heart", "cardiology", id="apart")
    notes.add("Renal failure", "root", id="renal")
    notes.add("A heart **failure** scale", id="outside", tags=["urgent"])
    notes.add(unicodedata.normalize("NFD", "Ménière in der Straße"), "root", id="accents")
    notes.add("急性心不全の治療", "root", id="cjk")
    return notes


def on(version="0.17.0", search="all-words", notes=None, **options):
    return open_system(SimulatedPlugin(version, notes or course(), search=search, **options))


def ids(found):
    return [match["remId"] for match in found["results"]]


@both_searches
@pytest.mark.parametrize("version", VERSIONS)
async def test_only_real_matches_are_found(version, search, autojump_clock):
    backs = version not in NO_BACKS
    async with on(version, search) as system:
        words = await system.call(TOOL, words="failure heart", within="Course")
        phrase = await system.call(TOOL, phrase="heart  failure", within="root")
        anywhere = await system.call(TOOL, phrase="heart failure")
    assert ids(words) == ["front", *["back"] * backs, "apart"]
    assert ids(phrase) == ["front", *["back"] * backs]
    assert {match["path"] for match in words["results"]} == {"Course > Cardiology"}
    shows_rows = backs and tuple(map(int, version.split("."))) >= (0, 13)
    assert words["exhaustive"] is shows_rows
    assert sorted(ids(anywhere)) == ["front", "outside"]
    assert anywhere["exhaustive"] is False
    paths = {match.get("path") for match in anywhere["results"]}
    assert paths == ({None} if version in (*NO_BACKS, "0.5.0") else {"Course > Cardiology", ""})


@both_searches
async def test_case_accents_and_cjk(search, autojump_clock):
    async with on(search=search) as system:
        assert ids(await system.call(TOOL, words="MÉNIÈRE strasse", within="root")) == ["accents"]
        assert ids(await system.call(TOOL, words="ménière")) == ["accents"]
        assert ids(await system.call(TOOL, words="治療 急性", within="root")) == ["cjk"]
        assert ids(await system.call(TOOL, phrase="心不全")) == ["cjk"]
        assert ids(await system.call(TOOL, words=">>", within="root")) == []


@both_searches
@pytest.mark.parametrize("version", ["0.13.0", "0.15.0", "0.17.0"])
async def test_by_tag(version, search, autojump_clock):
    async with on(version, search) as system:
        tagged = await system.call(TOOL, tag="urgent")
        assert ids(await system.call(TOOL, tag="urgent", within="root")) == ["front", "back"]
        assert ids(await system.call(TOOL, tag="urgent", words="heart", cardsOnly=True)) == ["back"]
    assert ids(tagged) == ["front", "back", "outside"]
    assert tagged["exhaustive"] is True


async def test_a_tag_too_common_to_list_is_not_exhaustive(autojump_clock):
    notes = course()
    for index in range(1000):
        notes.add(f"Common {index}", "root", tags=["urgent"])
    async with on(notes=notes) as system:
        tagged = await system.call(TOOL, tag="urgent", words="acute")
        searched = await system.call(TOOL, words="common 999")
    assert (ids(tagged), tagged["exhaustive"]) == (["front"], False)
    assert [match["headline"] for match in searched["results"]] == ["Common 999"]
    assert "cut short" in searched["warnings"][-1]


@pytest.mark.parametrize(
    ("version", "arguments", "expected"),
    [
        ("0.11.0", {"tag": "urgent"}, "needs plugin 0.13"),
        ("0.4.2", {"within": "root", "cardsOnly": True}, "needs plugin 0.5"),
        ("0.17.0", {"words": "a", "phrase": "b"}, "not both"),
        ("0.17.0", {"words": " "}, "blank"),
        ("0.17.0", {"within": "root"}, "Give words or phrase"),
        ("0.17.0", {"words": "a", "within": "Nowhere"}, "Note not found"),
    ],
)
async def test_refusals(version, arguments, expected, autojump_clock):
    async with on(version) as system:
        assert expected in (await error_of(system, TOOL, **arguments)).message


async def test_plugin_0_6_matches_text_where_it_gives_no_ids(autojump_clock):
    notes = course()
    notes.retitle("root", "")
    async with on("0.6.0", notes=notes) as system:
        found = await system.call(TOOL, words="renal", within="root")
        error = await error_of(system, TOOL, within="root", cardsOnly=True)
    assert found["results"] == [{"headline": "Renal failure", "path": ""}]
    assert "needs plugin 0.7" in found["warnings"][0]
    assert "needs plugin 0.7" in error.message


async def test_many_matches_come_in_results_that_fit(autojump_clock):
    async with on(notes=trees.bushy(3, 60, text="心不全" * 40)) as system:
        results = [await system.call(TOOL, words="心不全", within="root")]
        while offset := results[-1].get("nextOffset"):
            results.append(await system.call(TOOL, words="心不全", within="root", offset=offset))
    assert [i for found in results for i in ids(found)] == [
        rem_id for _, rem_id in trees.ids_under(system.notes)
    ]
    assert [found["exhaustive"] for found in results] == [False, False, True]
    for found in results:
        assert len(json.dumps(found, ensure_ascii=False).encode()) <= MAX_RESULT_BYTES


@pytest.mark.parametrize("scope", [{}, {"within": "root"}])
async def test_a_very_long_path_is_abridged(scope, autojump_clock):
    async with on(notes=trees.chain(60)) as system:
        (match,) = (await system.call(TOOL, phrase="Note 59.", **scope))["results"]
    assert "… > " in match["path"]
    assert match["path"].endswith("Note 57.0.0 > Note 58.0.0")


async def test_running_out_of_time_keeps_the_matches_so_far(autojump_clock):
    async with on("0.5.0", notes=trees.bushy(6, 8, 8), note_cost=0.5) as system:
        with trio.fail_after(MAX_CALL_SECONDS - 1):
            found = await system.call(TOOL, words="note", within="root")
    assert 0 < found["total"] < len(system.notes.notes) - 1
    assert found["exhaustive"] is False
    assert "Time ran out" in found["warnings"][0]


async def test_a_broad_search_on_a_plugin_that_cannot_page_fits_the_deadline(autojump_clock):
    notes = trees.empty()
    for index in range(2000):
        notes.add(f"Common {index}", notes.add("Parent", "root").id)
    async with on("0.15.0", notes=notes, note_cost=0.002) as system:
        found = await system.call(TOOL, words="common 1999")
    assert [match["path"] for match in found["results"]] == ["Course > Parent"]
