"""Replaced children are previewed, counted, copied and rebuilt."""

import contextlib

import pytest

from tests.remnote.jobs.organizing.desk import named, undo
from tests.support.notes import error_of, system_on, titles_under, writes_sent
from trio_bridge import testing as t
from trio_bridge.remnote.notes import saved_copy

NEW = "New >> _card_\n  Hint #[[study]]\nSee [[Inbox]]"


@contextlib.asynccontextmanager
async def replacing(version="0.17.0"):
    async with system_on(version) as system:
        system.plugin.settings.accept_replace_operation = True
        yield system


def replace(system, parent, content=NEW, **more):
    return system.call("remnote_replace_children", parentRemId=parent, content=content, **more)


def held(system, parent):
    """All under a note, but for ids and aliases."""
    return [
        (level, n.front_text, n.back_text, n.type, n.direction, n.document, n.values, [*n.tags])
        for level, n in system.notes.descendants(parent)
    ]


def add_course(system, sections, cards):
    for section in range(sections):
        under = system.notes.add(f"Section {section}", "inbox").id
        for card in range(cards):
            system.notes.add(f"Q{card}", under, back="A", tags=["tag-todo"] * (card == 3))


@pytest.mark.parametrize(("version", "strips"), [("0.14.0", 1), ("0.17.0", 1), ("0.18.0", 0)])
async def test_the_preview_foretells_the_loss(autojump_clock, version, strips):
    async with replacing(version) as system:
        moon = system.notes.notes["moon"]
        moon.aliases.append("Le Voyage")
        system.notes.add("Grandchild", system.notes.add("Child", "moon").id)
        preview = await replace(system, "moon", dryRun=True)
        assert (preview["deleted"], preview["wouldAdd"], preview["dryRun"]) == (2, 3, True)
        assert preview["firstDeleted"] == ["Child"]
        said = " ".join(preview["warnings"])
        assert ("'Le Voyage'" in said, "'Director'" in said) == (strips, strips)
        assert "clozes" in said
        assert writes_sent(system) == []
        result = await replace(system, "moon")
        assert (result["deleted"], result["warnings"]) == (2, preview["warnings"])
        assert (not moon.aliases, not moon.values) == (strips, strips)


@pytest.mark.parametrize("version", ["0.14.0", "0.15.0", "0.16.0", "0.17.0"])
@pytest.mark.parametrize("content", [NEW, ""])
async def test_undo_rebuilds_the_children_once(autojump_clock, version, content):
    async with replacing(version) as system:
        add_course(system, 2, 110)
        before, others = held(system, "inbox"), len(system.notes.notes)
        result = await replace(system, "inbox", content)
        undone = await undo(system, result)
        assert (result["deleted"], undone["rebuilt"]) == (223, 223)
        assert named(undone["left"], "review history") == ["inbox"]
        assert (held(system, "inbox"), len(system.notes.notes)) == (before, others)
        system.notes.remove(system.notes.children("inbox")[0].id)
        assert named((await undo(system, result))["left"], "earlier undo") == ["inbox"]
        assert held(system, "inbox") == before[1:]


async def test_cards_cells_links_and_awkward_text_come_back(autojump_clock):
    async with replacing() as system:
        notes = system.notes
        for rem_id in ("watched", "pancakes", "revise"):
            notes.move(rem_id, "inbox")
        for text in ("a >> b", "# Not a heading", "", "1. one", "- dash", ":: mark"):
            notes.add("Under it", notes.add(text, "inbox").id)
        notes.add("x == y", "inbox", back="a >> b").direction = "backward"
        under = "inbox"
        for level in range(45):
            under = notes.add(f"Level {level}", under).id
        notes.tag("inbox", "films")
        notes.notes["inbox"].values["year"] = ("1999",)
        notes.retitle(notes.titled("")[0].id, ())
        before = held(system, "inbox")
        undone = await undo(system, await replace(system, "inbox"))
        assert held(system, "inbox") == before
        assert notes.notes["inbox"].values == {"year": ("1999",)}
        assert len(undone["left"]) == 1


async def test_undo_says_what_did_not_come_back(autojump_clock):
    async with replacing() as system:
        system.notes.notes["astronomy"].aliases.append("Stars")
        system.notes.add("Literal [[id:x]] and [[Nothing]]", "astronomy")
        left = (await undo(system, await replace(system, "astronomy")))["left"]
        (parallax,), (revise,) = map(system.notes.titled, ["Parallax", "Revise Parallax"])
        assert named(left, "'Stars'") == ["astronomy"]
        assert named(left, "'Stellar parallax'") == [parallax.id]
        assert named(left, "plain text now") == [revise.id]
        assert named(left, "no reference")
        assert system.notes.titled("Nothing") == []


def _hide_a_row(notes, _):
    notes.add("Property", "planets").metadata_row = True


def _fill_a_cell(notes, _):
    notes.tag("planets", "films")
    notes.notes["planets"].values["year"] = ("1",)


EDITS = {
    "added": lambda notes, ids: notes.add("Mine", "planets"),
    "nested": lambda notes, ids: notes.add("Mine", ids[1]),
    "retitled": lambda notes, ids: notes.retitle(ids[1], "Mine"),
    "answered": lambda notes, ids: setattr(notes.notes[ids[0]], "back_text", ("card",)),
    "turned": lambda notes, ids: setattr(notes.notes[ids[0]], "direction", "both"),
    "tagged": lambda notes, ids: notes.tag(ids[0], "tag-todo"),
    "aliased": lambda notes, ids: notes.notes[ids[0]].aliases.append("Mine"),
    "moved": lambda notes, ids: notes.move(ids[2], "planets", 0),
    "parent aliased": lambda notes, ids: notes.notes["planets"].aliases.append("Mine"),
    "parent's cell": _fill_a_cell,
    "parent's hidden row": _hide_a_row,
}


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
async def test_undo_deletes_nothing_once_the_user_has_been_there(autojump_clock, edit):
    async with replacing() as system:
        old = held(system, "planets")
        result = await replace(system, "planets")
        edit(system.notes, result["remIds"])
        mine, sent = held(system, "planets"), len(writes_sent(system))
        assert named((await undo(system, result))["left"], "were kept") == ["planets"]
        assert held(system, "planets") == mine + old
        assert [r.action for r in writes_sent(system)[sent:]] == ["insert_children"]


async def test_an_old_line_that_is_there_again_is_not_doubled(autojump_clock):
    async with replacing() as system:
        result = await replace(system, "kitchen", "Pancakes\n  Whisk flour, eggs and milk")
        system.notes.add("Mine", "kitchen")
        assert (await undo(system, result))["rebuilt"] == 1
        assert system.notes.outline("kitchen") == (
            "- Pancakes\n  - Whisk flour, eggs and milk\n  - Rest the batter for an hour\n- Mine\n"
        )
        assert system.notes.tag_names(result["remId"]) == ["favourite"]


@pytest.mark.parametrize("version", ["0.8.0", "0.11.0"])
async def test_a_plugin_that_hides_tags_has_nothing_deleted(autojump_clock, version):
    async with replacing(version) as system:
        before = system.notes.outline("astronomy")
        undone = await undo(system, await replace(system, "astronomy", "New"))
        assert named(undone["left"], "shows too little") == ["astronomy"]
        assert system.notes.outline("astronomy") == "- New\n" + before


@pytest.mark.parametrize(
    "fault",
    [
        t.ReplyLost(action="replace_children"),
        t.ClientCancels(action="replace_children"),
        t.ReplyLost(action="insert_children", nth=2),
        t.ClientCancels(action="insert_children", nth=1),
        t.ReplyLost(action="update_tags", nth=2),
    ],
    ids=repr,
)
async def test_a_repeat_finishes_an_undo_that_stopped(autojump_clock, fault):
    async with replacing() as system:
        add_course(system, 2, 110)
        before = held(system, "inbox")
        result = await replace(system, "inbox")
        with system.fault(fault):
            await error_of(system, "remnote_undo", entry=result["entry"])
        assert (await undo(system, result))["rebuilt"] == 223
        assert held(system, "inbox") == before


async def test_a_slow_undo_goes_on_over_several_calls(autojump_clock):
    async with t.open_system(t.SimulatedPlugin(note_cost=0.02)) as system:
        system.plugin.settings.accept_replace_operation = True
        for number in range(150):
            system.notes.add(f"Note {number}", "inbox", tags=["tag-todo"])
        before = held(system, "inbox")
        result = await replace(system, "inbox")
        system.fault(t.ReplyLate(2, action="update_tags"))
        calls = [await undo(system, result)]
        while "next" in calls[-1] and len(calls) < 10:
            calls.append(await undo(system, result))
        assert (len(calls) > 1, held(system, "inbox")) == (True, before)


@pytest.mark.parametrize("fault", [t.ReplyLost, t.NeverApplied])
async def test_an_unanswered_replacement_can_be_undone(autojump_clock, fault):
    async with replacing() as system:
        before = held(system, "planets")
        with system.fault(fault(action="replace_children")), pytest.raises(t.CallError):
            await replace(system, "planets")
        undone = await undo(system, {"entry": 1})
        assert held(system, "planets") == before
        assert ("never answered" in undone["left"][0]["reason"]) == (fault is t.NeverApplied)


async def test_a_second_sending_keeps_the_first_copy_and_adds_to_it(autojump_clock):
    async with replacing() as system:
        with system.fault(t.ReplyLost(action="replace_children")), pytest.raises(t.CallError):
            await replace(system, "planets")
        system.notes.add("Mine", "planets")
        result = await replace(system, "planets", force=True)
        assert result["deleted"] == 3
        await undo(system, result)
        assert titles_under(system, "planets") == ["Largest planet", "Hottest planet", "Mine"]


async def test_nothing_is_deleted_without_a_copy(autojump_clock, monkeypatch):
    async with replacing() as system:
        with system.fault(t.ReplyLost(action="read_table")), pytest.raises(t.CallError):
            await replace(system, "watched")
        monkeypatch.setattr(saved_copy, "MAX_COPIED_NOTES", 1)
        with pytest.raises(t.CallError, match="Replace a smaller part"):
            await replace(system, "planets")
        assert writes_sent(system) == []
