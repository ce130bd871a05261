"""A repeat whose notes have gone writes nothing and says so, and `force` starts afresh."""

import pytest

from tests.support.notes import error_of, every_dialect, titles_under
from trio_bridge import testing as t

TAGGING = {"changes": [{"remIds": ["telescope", "moon"], "addTags": ["new"]}], "dryRun": False}


async def fail_once(system, fault, tool, arguments):
    for action in ("create_note", "update_note", "insert_children", "update_tags", "move_note"):
        system.fault(fault(action=action))
    await error_of(system, tool, **arguments)
    system.heal()


def remake(system, rem_id):
    title = system.notes.find(rem_id).title
    system.notes.remove(rem_id)
    return system.notes.add(title, id="remade").id


async def assert_does_not_apply(system, tool, arguments):
    before = system.notes.to_json()
    error = await error_of(system, tool, **arguments)
    assert error.failure is t.Failure.REFUSED
    assert "another knowledge base" in error.message and "force: true" in error.message
    assert system.notes.to_json() == before


@every_dialect
@pytest.mark.parametrize("fault", [t.NeverApplied, t.ReplyLost])
@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("remnote_create_note", {"parentId": "Kitchen", "title": "Soup"}),
        ("remnote_update_note", {"remId": "Kitchen", "appendContent": "Soup"}),
    ],
)
async def test_a_parent_that_was_remade(autojump_clock, version, fault, tool, arguments):
    async with t.open_system(t.SimulatedPlugin(version)) as system:
        await fail_once(system, fault, tool, arguments)
        parent = remake(system, "kitchen")
        await assert_does_not_apply(system, tool, arguments)
        assert "replayed" not in await system.call(tool, **arguments, force=True)
        assert titles_under(system, parent) == ["Soup"]


async def test_a_result_is_not_replayed_for_a_note_that_has_gone(remnote_bridge):
    call = "remnote_create_note", {"parentId": "Kitchen", "title": "Soup"}
    remnote_bridge.journal_cost = 0.1
    with remnote_bridge.fault(t.ClientCancels(0.15, action="create_note")):
        await error_of(remnote_bridge, call[0], **call[1])
    remake(remnote_bridge, "kitchen")
    await assert_does_not_apply(remnote_bridge, *call)


async def test_organize_makes_no_tag_in_another_knowledge_base(remnote_bridge):
    await fail_once(remnote_bridge, t.NeverApplied, "remnote_organize", TAGGING)
    for note in remnote_bridge.notes.children(None):
        remnote_bridge.notes.remove(note.id)
    await assert_does_not_apply(remnote_bridge, "remnote_organize", TAGGING)
    [entry] = (await remnote_bridge.call("remnote_history"))["entries"]
    assert entry["outcome"] != "done"
    result = await remnote_bridge.call("remnote_organize", **TAGGING, force=True)
    assert (result["failed"], remnote_bridge.notes.outline()) == (2, "")


async def test_organize_goes_on_if_only_some_notes_have_gone(remnote_bridge):
    arguments = {"changes": [TAGGING["changes"][0] | {"addTags": ["study"]}], "dryRun": False}
    await fail_once(remnote_bridge, t.NeverApplied, "remnote_organize", arguments)
    remnote_bridge.notes.remove("telescope")
    result = await remnote_bridge.call("remnote_organize", **arguments)
    assert (result["tagged"], result["failed"]) == (1, 1)


@pytest.mark.parametrize("destination", ["Kitchen", "kitchen"], ids=["title", "id"])
async def test_organize_with_a_destination_that_has_gone(remnote_bridge, destination):
    arguments = {"changes": [{"remIds": ["moon"], "moveTo": destination}], "dryRun": False}
    await fail_once(remnote_bridge, t.NeverApplied, "remnote_organize", arguments)
    remake(remnote_bridge, "kitchen")
    await assert_does_not_apply(remnote_bridge, "remnote_organize", arguments)
    await remnote_bridge.call("remnote_organize", **arguments, force=True)
    expected = "remade" if destination == "Kitchen" else "watched"
    assert remnote_bridge.notes.find("moon").parent == expected


async def test_the_entry_applies_again_when_its_notes_are_back(remnote_bridge):
    call = "remnote_create_note", {"parentId": "Kitchen", "title": "Soup"}
    await fail_once(remnote_bridge, t.ReplyLost, *call)
    model = remnote_bridge.plugin.model
    model.knowledge_base = t.KnowledgeBase()
    await assert_does_not_apply(remnote_bridge, *call)
    model.knowledge_base = remnote_bridge.notes
    assert (await remnote_bridge.call(call[0], **call[1]))["replayed"]
    assert len(remnote_bridge.notes.titled("Soup")) == 1
