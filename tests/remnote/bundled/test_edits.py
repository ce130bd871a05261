"""`remnote_edit` changes what it is asked to, and keeps the rest of a note and its cards."""

import pytest
import trio

from tests.remnote.bundled.reading import either_way, outline, system_with
from tests.remnote.bundled.writes import picture
from tests.remnote.jobs.organizing.desk import named
from tests.support.notes import error_of, system_on, writes_sent
from trio_bridge import testing as t
from trio_bridge.testing.model.remnote.quirks import Quirks

REVIEW = [{"date": 1, "score": 1}]
IMAGE = {"i": "i", "url": "https://example.com/a.png", "width": 80}
ALBUMIN = [
    {"i": "m", "text": "Albumin", "tc": 2},
    " ",
    {"i": "m", "text": "raises", "cId": "c1"},
    " ",
    {"i": "q", "_id": "parallax"},
    IMAGE,
]


async def edit(system, rem_id, **change):
    more = {"dryRun": change.pop("dryRun", False)}
    return await system.call("remnote_edit", edits=[{"remId": rem_id, **change}], **more)


async def undo(system, result):
    return await system.call("remnote_undo", entry=result["entry"])


def set_text(system, rem_id, text):
    assert "error" not in system.plugin.remnote.answer(
        "rem.setText", {"remId": rem_id, "text": text}
    )


@pytest.mark.parametrize(
    ("change", "line"),
    [
        ({"back": "**Jove**"}, "Largest planet >> **Jove**"),
        ({"front": "Biggest"}, "Biggest >> Jupiter"),
        ({"front": "  - Biggest <> Jove [largest]"}, "Biggest <> Jove"),
        ({"direction": "reverse"}, "Largest planet << Jupiter"),
        ({"direction": "none", "back": "a >> b"}, "Largest planet >- a ⌜>>⌝ b"),
        ({"back": ""}, "Largest planet"),
        ({"back": "[[Parallax]] #[[todo]]"}, "Largest planet >> [[Parallax]]"),
    ],
)
async def test_an_edit_is_foreseen_made_once_and_undone(autojump_clock, change, line):
    async with system_with() as system:
        before = picture(system)
        [foreseen] = (await edit(system, "largest", **change, dryRun=True))["changes"]
        assert (foreseen["was"], picture(system)) == ("Largest planet >> Jupiter", before)
        result = await edit(system, "largest", **change, expect=foreseen["was"])
        assert (await outline(system, "planets")).startswith(f"- {line}\n")
        assert foreseen["becomes"].removesuffix(" #[[todo]]") == line
        assert bool(system.notes.tag_names("largest")) == ("#" in foreseen["becomes"])
        again = await edit(system, "largest", **change, expect=foreseen["was"])
        assert (result["edited"], again["edited"], again["unchanged"]) == (1, 0, 1)
        await undo(system, result)
        assert picture(system) == before


@either_way
async def test_a_cloze_keeps_its_card_and_the_rest_stays(autojump_clock, version):
    async with system_on(version) as system:
        set_text(system, "hottest", ALBUMIN)
        system.notes.notes["hottest"].reviews = {"c1": REVIEW, "f": REVIEW}
        await trio.sleep(5)
        line = (await outline(system, "planets")).splitlines()[1]
        result = await edit(system, "hottest", front=line.replace("raises", "lowers"), expect=line)
        lowered = [*ALBUMIN[:2], ALBUMIN[2] | {"text": "lowers"}, *ALBUMIN[3:]]
        assert system.notes.rich_text("hottest") == lowered and "remarks" not in result
        dropping = await edit(system, "hottest", front="Albumin")
        assert named(dropping["remarks"], "no longer asked") == ["hottest"]
        assert named((await undo(system, result))["left"], "changed since") == ["hottest"]
        await undo(system, dropping)
        await undo(system, result)
        assert system.notes.rich_text("hottest") == ALBUMIN
        assert system.notes.notes["hottest"].reviews == {"c1": REVIEW, "f": REVIEW}


@pytest.mark.parametrize(
    ("was", "becomes"),
    [
        ("It lowers {{GFR}} and {{pressure}}", "{{Pressure}} falls, and so does {{GFR}}"),
        ("{{A}} masks {{a}}", "{{a}} yields to {{A}}"),
    ],
)
async def test_a_cloze_that_moves_keeps_its_id_whatever_its_case(autojump_clock, was, becomes):
    async with system_on("bundled") as system:
        ids = []
        for line in (was, becomes):
            await edit(system, "telescope", front=line)
            clozes = [part for part in system.notes.rich_text("telescope") if type(part) is dict]
            ids.append([cloze["cId"] for cloze in clozes])
        assert ids[1] == ids[0][::-1]


async def test_a_card_that_keeps_its_back_in_its_text_goes_on_doing_so(autojump_clock):
    async with system_with() as system:
        set_text(system, "batter", ["Q", {"i": "s"}, "A"])
        await edit(system, "batter", back="B")
        assert system.notes.rich_text("batter") == ["Q", {"i": "s"}, "B"]


async def test_a_side_that_no_line_can_show_stays(autojump_clock):
    async with system_with() as system:
        drawing = [{"i": "p", "url": "sketch"}]
        system.plugin.remnote.answer("rem.setBackText", {"remId": "largest", "backText": drawing})
        assert (await edit(system, "largest", front="Big"))["edited"] == 1
        assert system.notes.rich_text("largest", back=True) == drawing


async def test_a_note_that_cannot_be_edited_is_left_and_the_others_are_not(autojump_clock):
    async with system_with() as system:
        edits = [
            {"remId": "largest", "back": "[[Stub]]", "expect": "Largest planet >> Saturn"},
            {"remId": "nowhere", "back": "x"},
            {"remId": "batter", "direction": "both"},
            {"remId": "rest", "front": "a >> b", "back": "c"},
            {"remId": "unit", "back": "[[id:nowhere]]"},
            {"remId": "hottest", "back": "Venus, by far"},
        ]
        result = await system.call("remnote_edit", edits=edits)
        assert (result["edited"], result["failed"]) == (1, 5)
        assert named(result["failures"], "now: Largest planet >> Jupiter") == ["largest"]
        backs = [note.back for note in system.notes.children("planets")]
        assert backs == ["Jupiter", "Venus, by far"] and not system.notes.titled("Stub")


async def test_what_the_user_types_during_an_edit_is_kept(autojump_clock):
    def type_once(request, method, args):
        if any(call["method"] == "rem.setText" for call in request["payload"]["calls"]):
            system.notes.retitle("largest", "Mine")

    async with system_with() as system:
        system.plugin.calls.on_call = type_once
        assert (await edit(system, "largest", front="Theirs"))["failed"] == 1
        assert system.notes.notes["largest"].title == "Mine"


async def test_a_lost_history_is_reported_and_stops_the_job(autojump_clock):
    async with system_on("bundled") as system:
        system.plugin.remnote.quirks = Quirks(edit_renews_cards=True)
        for note in system.notes.children("planets"):
            note.reviews["f"] = REVIEW
        edits = [{"remId": rem_id, "back": "x"} for rem_id in ("unit", "largest", "hottest")]
        result = await system.call("remnote_edit", edits=edits)
        assert named(result["remarks"], "new id") == ["unit"]
        assert named(result["remarks"], "dropped the review history") == ["largest"]
        assert named(result["failures"], "Not edited") == ["hottest"]
        assert system.notes.notes["hottest"].reviews


async def test_a_preview_names_what_no_undo_takes_back(autojump_clock):
    async with system_with() as system:
        foreseen = await edit(system, "largest", front="Giant :: Jove", dryRun=True)
        assert named(foreseen["cannotUndo"], "concept") == ["largest"]
        result = await edit(system, "largest", front="Giant :: Jove")
        for dry_run in (True, False):
            undone = await system.call("remnote_undo", entry=result["entry"], dryRun=dry_run)
            assert named(undone["left"], "concept") == ["largest"]
        assert (await outline(system, "planets")).startswith("- Largest planet :> Jupiter")


async def test_a_slow_job_goes_on_past_the_time_limit_and_so_does_its_undo(autojump_clock):
    async def to_the_end(tool, **arguments):
        results = [await system.call(tool, **arguments)]
        while "next" in results[-1]:
            results.append(await system.call(tool, **arguments))
        assert 1 < len(results) < 9 and results[0]["remaining"]
        return results[-1]

    async with system_with(call_cost=0.25) as system:
        ids = [system.notes.add(f"Q{number}", "inbox").id for number in range(20)]
        edits = [{"remId": rem_id, "back": "A", "expect": f"Q{n}"} for n, rem_id in enumerate(ids)]
        result = await to_the_end("remnote_edit", edits=edits)
        assert result["edited"] == 20 and {system.notes.notes[i].back for i in ids} == {"A"}
        undone = await to_the_end("remnote_undo", entry=result["entry"])
        assert undone["edited"] == 20 and {system.notes.notes[i].back for i in ids} == {None}


@pytest.mark.parametrize(
    ("edits", "words"),
    [
        ([{"remId": "a"}], "does nothing"),
        ([{"remId": "a", "front": " "}], "blank front"),
        ([{"remId": "a", "back": "x\ny"}], "several lines"),
        ([{"remId": "a", "back": "x"}] * 2, "Join them"),
        ([{"remId": f"a{n}", "back": "x"} for n in range(501)], "500"),
    ],
)
async def test_bad_edits_are_refused(autojump_clock, edits, words):
    async with system_with() as system:
        assert words in str(await error_of(system, "remnote_edit", edits=edits))


async def test_the_classic_plugin_edits_a_front(autojump_clock):
    async with system_on() as system:
        line = "Largest planet >> Jupiter"
        assert (await edit(system, "largest", front="Big", expect="Other"))["failed"] == 1
        with system.fault(t.ReplyLost(action="update_note")), pytest.raises(t.CallError):
            await edit(system, "largest", front="Big >> Jupiter", expect=line)
        result = await edit(system, "largest", front="Big >> Jupiter", expect=line)
        assert named(result["cannotUndo"], "clozes or images") == ["largest"]
        assert (await outline(system, "planets")).startswith("- Big >> Jupiter")
        await undo(system, result)
        assert (await outline(system, "planets")).startswith(f"- {line}")


@pytest.mark.parametrize(
    "change", [{"back": "x"}, {"direction": "both"}, {"front": "{{x}}"}, {"front": "# x"}]
)
async def test_it_refuses_the_rest_before_any_write(autojump_clock, change):
    async with system_on() as system:
        edits = [{"remId": "largest", "front": "Big"}, {"remId": "hottest", **change}]
        assert "trio-bridge plugin on" in str(await error_of(system, "remnote_edit", edits=edits))
        assert not writes_sent(system)
