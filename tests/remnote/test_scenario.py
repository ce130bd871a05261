"""The main job, judged by the notes that the plugin ends up holding."""

import pytest
import trio

from tests.support.notes import both_searches, own_tags, system_on, titles_under
from tests.support.processes import open_server
from trio_bridge.testing import VERSIONS, SimulatedPlugin


async def run_scenario(call, plugin):
    notes = plugin.notes
    made = await call(
        "remnote_create_note",
        title="Comets",
        content="Halley returns in 2061\nTails point away from the Sun",
        parentId="astronomy",
        tags=["study", "icy bodies"],
    )
    rem_id = made["remId"]
    assert made["createdTags"] == ["icy bodies"]
    await call("remnote_update_note", remId=rem_id, title="Comets and their tails")
    await call("remnote_update_note", remId=rem_id, appendContent="Nuclei are dirty snowballs")
    await call("remnote_update_note", remId=rem_id, addTags=["todo"], removeTags=["study"])
    await call("remnote_append_journal", content="Read about comets", timestamp=False)

    lines = [
        "Halley returns in 2061",
        "Tails point away from the Sun",
        "Nuclei are dirty snowballs",
    ]
    note = notes.notes[rem_id]
    assert (note.title, note.parent) == ("Comets and their tails", "astronomy")
    assert titles_under(plugin, rem_id) == lines
    assert own_tags(plugin, rem_id) == ["icy bodies", "todo"]
    assert [tag.parent for tag in notes.titled("icy bodies")] == [None]
    (entry,) = titles_under(plugin, "day20260115")
    assert entry.endswith("Read about comets")
    assert "AM" not in entry

    read = await call("remnote_read_note", remId=rem_id)
    assert read["headline"] == "Comets and their tails"
    assert read["content"] == "".join(f"- {line}\n" for line in lines)
    await trio.sleep(plugin.model.index_lag)
    found = await call("remnote_search", query="Comets and their tails", includeContent=True)
    assert [hit["content"] for hit in found["results"] if hit["remId"] == rem_id] == [
        read["content"]
    ]


@both_searches
@pytest.mark.parametrize("version", VERSIONS)
async def test_scenario_on_every_version(autojump_clock, version, search):
    async with system_on(version, search) as system:
        await run_scenario(system.call, system.plugin)


async def test_scenario_over_real_stdio_and_a_real_socket():
    plugin = SimulatedPlugin("0.15.0")
    async with open_server("--timeout", "30") as server, trio.open_nursery() as nursery:

        async def call(tool, **arguments):
            result = await server.call(tool, **arguments)
            assert not result.get("isError"), result
            return result["structuredContent"]

        nursery.start_soon(plugin.run, server.url)
        await run_scenario(call, plugin)
        nursery.cancel_scope.cancel()
