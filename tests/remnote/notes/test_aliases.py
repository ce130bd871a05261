import pytest

from tests.support.notes import error_of, every_dialect, system_on, writes_sent
from trio_bridge import testing as t

both_tools = pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("remnote_create_note", {"title": "Kidney", "parentId": "inbox", "aliases": ["Ren"]}),
        ("remnote_update_note", {"remId": "inbox", "title": "Kidney", "addAliases": ["Ren"]}),
    ],
    ids=["create", "update"],
)


def aliases_of_each(system, title):
    return [note.aliases for note in system.notes.titled(title)]


async def test_a_new_note_gets_its_aliases_in_one_request(autojump_clock):
    async with system_on("0.18.0") as system:
        aliases = [" a \n b", "a b", "A b", "Q >> A", "Kidney"]
        made = await system.call("remnote_create_note", title="Kidney", aliases=aliases)
        assert aliases_of_each(system, "Kidney") == [["a b", "A b", "Q >> A"]]
        assert "own title" in made["warnings"][0]
        assert len(writes_sent(system)) == 1


async def test_the_old_title_can_become_an_alias(autojump_clock):
    changes = {"title": "Tray", "addAliases": ["Inbox"], "removeAliases": ["In", "absent"]}
    async with system_on("0.18.0") as system:
        system.notes.notes["inbox"].aliases += ["In", "Box"]
        result = await system.call("remnote_update_note", remId="inbox", **changes)
        assert result["warnings"][-1] == "The note did not have these aliases: 'absent'."
        assert "removeAliases" in str(await system.call("remnote_undo", entry=result["entry"]))
        assert system.notes.notes["inbox"].aliases == ["Box", "Inbox"]


@every_dialect
@both_tools
async def test_an_older_plugin_is_sent_nothing(autojump_clock, version, tool, arguments):
    async with system_on(version) as system:
        assert "needs plugin 0.18" in (await error_of(system, tool, **arguments)).message
        assert writes_sent(system) == []


@both_tools
async def test_a_fork_that_ignores_aliases_is_found_out(autojump_clock, tool, arguments):
    plugin = t.SimulatedPlugin("0.17.0")
    plugin.model.reported_version = "0.18.0"
    async with t.open_system(plugin) as system:
        for _ in range(2):
            error = await error_of(system, tool, **arguments)
            assert "did not change these aliases" in error.message
            assert "Applied" in error.message
        assert aliases_of_each(system, "Kidney") == [[]]
        assert (await system.call("remnote_history"))["entries"][0]["outcome"] == "refused"


async def test_a_plugin_that_says_done_and_does_nothing_is_found_out(autojump_clock, monkeypatch):
    monkeypatch.setattr("trio_bridge.testing.model.aliasing.add_aliases", lambda *_: iter(()))
    async with system_on("0.18.0") as system:
        error = await error_of(system, "remnote_update_note", remId="inbox", addAliases=["Tray"])
        assert "did not change these aliases of inbox: 'Tray'" in error.message


@both_tools
@pytest.mark.parametrize("landed", [True, False])
async def test_a_repeat_ends_with_one_note_and_its_alias(autojump_clock, tool, arguments, landed):
    aim = {"action": "create_note"} if "create" in tool else {"action": "update_note", "nth": 2}
    async with system_on("0.18.0") as system:
        with system.fault(t.ReplyLost(**aim)):
            assert (await error_of(system, tool, **arguments)).failure == "unknown"
        if not landed:  # As if the plugin had stopped short of them.
            system.notes.titled("Kidney")[0].aliases.clear()
        assert (await system.call(tool, **arguments))["replayed"]
        assert aliases_of_each(system, "Kidney") == [["Ren"]]
        (entry,) = (await system.call("remnote_history"))["entries"]
        assert {step["outcome"] for step in entry["steps"]} == {"done"}


async def test_aliases_that_cannot_be_read_back_are_unverified(autojump_clock):
    async with system_on("0.18.0") as system:
        system.fault(t.ReplyLost(action="read_note"))
        assert (await system.call("remnote_create_note", title="x", aliases=["y"]))["unverified"]
