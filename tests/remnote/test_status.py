import pytest
import trio

from tests.support.notes import error_of, system_on
from trio_bridge import testing as t
from trio_bridge.calls import CallError
from trio_bridge.link.protocol import PluginInfo
from trio_bridge.remnote import models
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.classic.dialects import Dialect
from trio_bridge.remnote.classic.replies import convert


async def test_status_names_what_the_version_cannot_do(autojump_clock):
    async with system_on("0.14.0", windows=2) as system:
        await system.guests[0].call("remnote_search", query="x")
        status = await system.guests[0].call("remnote_status")
    assert (status["connected"], status["pluginVersion"]) == (True, "0.14.0")
    assert (status["role"], status["windows"]) == ("guest", 2)
    assert (status["acceptWriteOperations"], status["acceptReplaceOperation"]) == (True, False)
    assert "move notes (needs plugin 0.16)" in status["cannot"]
    assert not any("read tables" in lack for lack in status["cannot"])
    assert status["statistics"]["done"] == 1


async def test_status_counts_the_tasks_of_the_process(autojump_clock):
    async with system_on() as system, trio.open_nursery() as nursery:
        await trio.sleep(1)
        before = (await system.call("remnote_status"))["statistics"]["tasks"]
        await trio.sleep(1)
        nursery.start_soon(trio.sleep, 1)
        assert (await system.call("remnote_status"))["statistics"]["tasks"] == before + 1


async def test_status_answers_at_once_with_no_plugin(autojump_clock):
    async with system_on() as system:
        system.plugin.stop()
        await trio.sleep(1)
        start = trio.current_time()
        status = await system.call("remnote_status")
        assert trio.current_time() == start
    assert status["connected"] is False
    assert "Reconnect" in status["problem"]
    assert "browser" not in status["problem"]  # It has let the plugin through before.


async def test_status_survives_a_silent_plugin(autojump_clock):
    async with system_on() as system:
        system.fault(t.ReplyLost())
        assert "did not answer" in (await system.call("remnote_status"))["problem"]


@pytest.mark.parametrize(
    ("version", "hello", "markdown", "tag_ids"),
    [
        ("1.1.0", False, False, False),
        ("1.1.4", False, False, False),
        ("0.9.0", True, True, False),
        ("0.10.2", True, True, False),
        ("v0.19.0-fork", True, True, True),
    ],
)
def test_versions_are_told_apart(version, hello, markdown, tag_ids):
    dialect = Dialect.of(PluginInfo("c", version, hello))
    assert (dialect.has(Ability.MARKDOWN), dialect.has(Ability.TAG_IDS)) == (markdown, tag_ids)


def test_a_version_without_numbers_is_not_guessed_at():
    with pytest.raises(CallError, match="cannot tell"):
        Dialect.of(PluginInfo("c", "unknown", True))


@pytest.mark.parametrize("raw", [None, "text", [], {"results": 3}, {"results": [{}]}])
def test_a_malformed_result_is_a_clear_error(raw):
    with pytest.raises(CallError, match="not in any form"):
        convert(raw, models.Page)


async def test_history_lists_outcomes_newest_first_and_pages(autojump_clock):
    async with system_on() as system:
        made = await system.call("remnote_create_note", title="Kept")
        await error_of(system, "remnote_create_note", title="Orphan", parentId="nope")
        with system.fault(t.ReplyLost()):
            await error_of(system, "remnote_append_journal", content="In doubt")
            await error_of(system, "remnote_update_note", remId="inbox", title="Never sent")
        system.plugin.stop()
        page = await system.call("remnote_history", limit=3)
        rest = await system.call("remnote_history", before=page["nextBefore"])
    assert [entry["outcome"] for entry in page["entries"]] == ["not sent", "unknown", "refused"]
    assert "In doubt" in page["entries"][1]["arguments"]
    (first,) = rest["entries"]
    assert (first["entry"], first["outcome"]) == (made["entry"], "done")
    assert first["steps"] == [{"step": "note", "outcome": "done", "remIds": made["remIds"]}]
    assert "nextBefore" not in rest


@pytest.mark.parametrize(("claimed", "is_known"), [("0.18.0", True), ("0.19.0", False)])
async def test_only_an_unknown_version_is_a_problem(autojump_clock, claimed, is_known):
    plugin = t.SimulatedPlugin("0.18.0")
    plugin.model.reported_version = claimed
    async with t.open_system(plugin) as system:
        assert ("problem" not in await system.call("remnote_status")) is is_known


@pytest.mark.parametrize("read_only", [False, True])
async def test_status_shows_read_only_and_what_no_plugin_can_do(autojump_clock, read_only):
    async with system_on("0.18.0", read_only=read_only) as system:
        status = await system.call("remnote_status")
    assert (status["readOnly"], status["acceptWriteOperations"]) == (read_only, True)
    assert "move a note to the top level (needs the bundled plugin)" in status["cannot"]
    assert any("`trio-bridge plugin on`" in lack for lack in status["cannot"])
    assert not any("needs plugin" in lack for lack in status["cannot"])
