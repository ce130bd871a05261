import pytest
import trio

from tests.remnote.jobs import trees
from trio_bridge.testing import CallError, SimulatedPlugin, faults, open_system
from trio_bridge.testing.model import VERSIONS


async def read(system, depth=None):
    notes = []

    async def work(session):
        reading = session.notebook.walk(await session.notebook.note("root"), depth)
        while not reading.finished:
            notes.extend(await session.notebook.advance(reading))
        return ""

    await system.owner.bridge.notes.read(work, None)
    return notes


def ids(subtree):
    return [(level, note.rem_id) for level, note in subtree]


def timed(plugin):
    """Fills a list with how long each request took."""
    started, durations = {}, []

    def observe(event):
        if event.kind == "received":
            started[event.frame.get("id")] = event.time
        elif event.kind == "finished":
            durations.append(event.time - started[event.frame["id"]])

    plugin.observer = observe
    return durations


@pytest.mark.parametrize("version", VERSIONS)
async def test_every_version_gives_every_note_in_order(version, autojump_clock):
    notes = trees.bushy(2, 110, 1)
    async with open_system(SimulatedPlugin(version, notes)) as system:
        whole, top = await read(system), await read(system, 2)
    assert ids(whole) == trees.ids_under(notes)
    assert ids(top) == [placed for placed in trees.ids_under(notes) if placed[0] < 2]
    assert all(note.parent_rem_id == notes.notes[note.rem_id].parent for _, note in whole)


async def test_an_ordinary_tree_takes_its_width_a_count_and_a_read(autojump_clock):
    async with open_system(SimulatedPlugin(notes=trees.bushy(5, 160, 1))) as system:
        before = len(system.plugin.requests)
        assert len(await read(system)) == 1605
        assert len(system.plugin.requests) - before == 1 + 3


@pytest.mark.parametrize(
    ("version", "widths"),
    [("0.17.0", (2700,)), ("0.17.0", (14, 14, 14)), ("0.8.0", (3, 900)), ("0.4.2", (52, 52))],
)
async def test_no_request_passes_the_deadline(version, widths, autojump_clock):
    plugin = SimulatedPlugin(version, trees.bushy(*widths), note_cost=0.002)
    durations = timed(plugin)
    async with open_system(plugin) as system:
        assert ids(await read(system)) == trees.ids_under(plugin.notes)
    assert 0 < max(durations) < 4.5


async def test_an_old_plugin_is_given_longer_for_a_parent_that_it_cannot_page(autojump_clock):
    plugin = SimulatedPlugin("0.15.0", trees.bushy(2700), note_cost=0.002)
    async with open_system(plugin) as system:
        assert ids(await read(system, 1)) == trees.ids_under(plugin.notes)


async def test_a_slow_remnote_is_read_in_smaller_steps(autojump_clock):
    plugin = SimulatedPlugin(notes=trees.bushy(10, 20), note_cost=0.05)
    async with open_system(plugin) as system:
        assert ids(await read(system)) == trees.ids_under(plugin.notes)


async def test_a_chain_is_deeper_than_python_can_recurse(autojump_clock):
    async with open_system(SimulatedPlugin(notes=trees.chain(1500))) as system:
        assert ids(await read(system)) == trees.ids_under(system.notes)


async def test_blank_notes_at_the_cut_do_not_hide_it(autojump_clock):
    notes = trees.bushy(1990)
    for text in [""] * 20 + ["After the gap"]:
        notes.add(text, "root")
    async with open_system(SimulatedPlugin(notes=notes)) as system:
        assert ids(await read(system, 1)) == trees.ids_under(notes)


@pytest.mark.parametrize("total", [0, 1, 2000])
@pytest.mark.parametrize("depth", [0, 1, 2, None])
async def test_no_note_depends_on_how_the_plugin_counts(total, depth, autojump_clock, monkeypatch):
    monkeypatch.setattr("trio_bridge.testing.model.items._count", lambda *_: total)
    notes = trees.bushy(2, 3, 2)
    notes.add("Under a blank", notes.add("", "root").id)
    expected = [placed for placed in trees.ids_under(notes) if depth is None or placed[0] < depth]
    async with open_system(SimulatedPlugin(notes=notes)) as system:
        assert ids(await read(system, depth)) == expected


async def test_a_note_deleted_meanwhile_does_not_fail_the_read(autojump_clock):
    notes = trees.bushy(3, 1)
    plugin = SimulatedPlugin("0.4.2", notes, note_cost=1)
    async with open_system(plugin) as system, trio.open_nursery() as nursery:

        async def delete():
            await trio.sleep(2)
            notes.remove(notes.children("root")[0].id)

        nursery.start_soon(delete)
        assert ids(await read(system))[1:] == trees.ids_under(notes)


@pytest.mark.parametrize("depth", [1, None])
async def test_plugin_0_5_gives_nested_backs(depth, autojump_clock):
    notes = trees.empty()
    notes.add("Front", "root", back="Back")
    async with open_system(SimulatedPlugin("0.5.0", notes)) as system:
        assert [note.back for _, note in await read(system, depth)] == ["Back"]


async def test_plugin_0_6_gives_text_alone_where_search_fails(autojump_clock):
    notes = trees.bushy(1, 1)
    notes.retitle("root", "pH")
    async with open_system(SimulatedPlugin("0.6.0", notes, search="any-word")) as system:
        found = [(level, n.rem_id, n.title) for level, n in await read(system)]
    assert found == [(0, "", "Note 0.0.0"), (1, "", "Note 1.0.0")]


async def test_a_disconnect_fails_the_read_and_is_not_taken_for_slowness(autojump_clock):
    async with open_system(SimulatedPlugin(notes=trees.bushy(2))) as system:
        with system.fault(faults.Reset(action="read_note", nth=2)), pytest.raises(CallError):
            await read(system)
        await system.plugin.wait_connected()
        assert ids(await read(system)) == trees.ids_under(system.notes)
