"""No write counts as done on a guess: not on RemNote's word alone, nor across a swap of plugins."""

import pytest
import trio

from tests.remnote.bundled.writes import WRITES, clean_run, markers, picture
from tests.remnote.jobs.organizing.desk import named
from tests.support.notes import error_of, system_on, titles_under
from trio_bridge import testing as t
from trio_bridge.testing.model.remnote import writes

LINES = {"parentRemId": "inbox", "content": "a\nb", "position": "last"}
# These must answer with a note, so RemNote cannot pass them over in silence.
ANSWERING = ("rem.createSingleRemWithMarkdown", "date.getTodaysDoc")


@pytest.mark.parametrize("name", WRITES)
async def test_a_write_that_remnote_ignores_is_reported(autojump_clock, monkeypatch, name):
    wanted, calls = await clean_run(WRITES[name], "bundled")
    for method in sorted(set(calls) & writes.WRITES.keys() - {*ANSWERING}):
        async with system_on("bundled") as system:
            tool, arguments = await WRITES[name].prepared(system)
            with monkeypatch.context() as patch:
                patch.setitem(writes.WRITES, method, lambda state, args: None)
                try:
                    said = await system.call(tool, **arguments)
                except t.CallError as error:
                    said = error
            # Some calls only confirm what is RemNote's default.
            assert "RemNote took the write" in str(said) or picture(system) == wanted, method


async def swap(system, version):
    system.fault(t.VersionChange(version))
    await trio.sleep(5)


async def test_the_classic_plugin_does_not_settle_a_step_of_the_bundled_one(autojump_clock):
    async with system_on("bundled") as system:
        with system.fault(t.ReloadAtCall(True, action="rem.setText")):
            await error_of(system, "remnote_insert_children", **LINES)
        await swap(system, "0.17.0")
        before = picture(system)
        error = await error_of(system, "remnote_insert_children", **LINES)
        assert "Switch back to the bundled" in str(error) and picture(system) == before
        await swap(system, "bundled")
        await system.call("remnote_insert_children", **LINES)
        assert titles_under(system, "inbox")[1:] == ["a", "b"] and not markers(system)


@pytest.mark.parametrize("tool", ["remnote_insert_children", "remnote_import"])
async def test_nor_does_the_bundled_one_settle_a_step_of_the_classic_one(autojump_clock, tool):
    arguments = LINES if tool != "remnote_import" else {"parent": "inbox", "content": "a\nb"}
    async with system_on() as system:
        with system.fault(t.NeverApplied(action="insert_children")):
            await error_of(system, tool, **arguments)
        await swap(system, "bundled")
        assert (await error_of(system, tool, **arguments)).failure == "unknown"
        assert titles_under(system, "inbox")[1:] == []
        await system.call(tool, **arguments, force=True)
        assert titles_under(system, "inbox")[1:] == ["a", "b"]


async def test_a_step_that_is_done_is_not_sent_again_on_the_other_plugin(autojump_clock):
    update = {"remId": "inbox", "appendContent": "a", "addTags": ["todo"]}
    for first, then, cut in [
        ("bundled", "0.17.0", t.ReloadAtCall(action="rem.addTag")),
        ("0.17.0", "bundled", t.NeverApplied(action="update_tags")),
    ]:
        async with system_on(first) as system:
            with system.fault(cut):
                await error_of(system, "remnote_update_note", **update)
            await swap(system, then)
            await system.call("remnote_update_note", **update)
            assert titles_under(system, "inbox")[1:] == ["a"]
            assert system.notes.tag_names("inbox") == ["todo"]


@pytest.mark.parametrize("name", ["insert", "edit", "trash", "replace"])
async def test_the_classic_plugin_leaves_what_only_the_bundled_one_can_undo(autojump_clock, name):
    async with system_on("bundled") as system:
        result = await system.call(WRITES[name].tool, **WRITES[name].arguments)
        await swap(system, "0.17.0")
        before = picture(system)
        undone = await system.call("remnote_undo", entry=result["entry"])
        assert named(undone["left"], "trio-bridge plugin on") and picture(system) == before
