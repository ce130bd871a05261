"""A marker's text lands late, while another write's sweep of that marker is in doubt too."""

import contextlib

import pytest
import trio

from tests.remnote.bundled.writes import WRITES, clean_run, markers, picture, trashed
from tests.support.notes import system_on
from trio_bridge import testing as t

VERSION = "bundled"
TEXT_SECONDS = 30
SWEEPS = {
    "cut": t.ReloadAtCall(action="rem.setParent", nth=1),
    "late": t.CallLate(2 * TEXT_SECONDS, action="rem.setParent", nth=1),
}


async def another_write(system):
    await system.call("remnote_update_tags", remId="revise", addTagRemIds=["tag-todo"])


async def cut_with_its_sweep(system, write, nth, sweep):
    """Gives the note whose text is on its way."""
    texts = []
    system.plugin.calls.on_call = lambda _, method, args: (
        method == "rem.setText" and texts.append(args["remId"])
    )
    late = t.CallLate(TEXT_SECONDS, action="rem.setText", nth=nth)
    with system.fault(late), pytest.raises(t.CallError):
        await system.call(write.tool, **write.arguments)
    note = system.notes.notes[texts[-1]]

    def strike_its_move(request, method, args):
        if method == "rem.findOne" and args["remId"] == note.id:
            faults.enter_context(system.fault(sweep))

    with contextlib.ExitStack() as faults, contextlib.suppress(t.CallError):
        system.plugin.calls.on_call = strike_its_move
        await another_write(system)
    system.plugin.calls.on_call = None
    return note


@pytest.mark.parametrize("name", ["create", "insert", "import", "replace"])
@pytest.mark.parametrize("sweep", SWEEPS)
@pytest.mark.parametrize("wait", [0, TEXT_SECONDS], ids=["before the text", "after the text"])
async def test_the_repeat_leaves_each_line_once(autojump_clock, name, sweep, wait):
    write = WRITES[name]
    wanted, calls = await clean_run(write, VERSION)
    wanted = [note for note in wanted if note["text"][0] != "trio-bridge trash"]
    for nth in (1, calls.count("rem.setText")):  # The first note of "create" is its tag.
        async with system_on(VERSION) as system:
            await cut_with_its_sweep(system, write, nth, SWEEPS[sweep])
            await trio.sleep(wait)
            await system.call(write.tool, **write.arguments)
            await trio.sleep(3 * TEXT_SECONDS)
            await another_write(system)
            assert picture(system, trash=False) == wanted, nth
            assert not any(note.practice for note in trashed(system)), nth


async def test_a_text_that_lands_while_the_repeat_runs_doubles_nothing(autojump_clock):
    write = WRITES["insert"]
    wanted, _ = await clean_run(write, VERSION)
    async with system_on(VERSION) as system:
        await cut_with_its_sweep(system, write, 1, SWEEPS["cut"])
        await trio.sleep(TEXT_SECONDS - 6)
        # Each creation is slow, but within the time that a call is given.
        with system.fault(t.CallLate(2, action="rem.createSingleRemWithMarkdown")):
            await system.call(write.tool, **write.arguments)
        assert picture(system, trash=False) == wanted


async def test_a_line_that_the_user_has_changed_since_is_kept(autojump_clock):
    write = WRITES["insert"]
    async with system_on(VERSION) as system:
        note = await cut_with_its_sweep(system, write, 1, SWEEPS["cut"])
        await trio.sleep(TEXT_SECONDS)
        await system.call("remnote_update_note", remId=note.id, title="Mine")
        await system.call(write.tool, **write.arguments)
        titles = [child.title for child in system.notes.children("planets")]
        assert titles == ["Largest planet", "Mine", "Same", "Hottest planet"]


async def tag(system, rem_id):
    await system.call("remnote_update_note", remId=rem_id, addTags=["icy"])


async def cut_tag(system, fault):
    with system.fault(fault), pytest.raises(t.CallError):
        await tag(system, "revise")


@pytest.mark.parametrize("nth", range(1, 10))
async def test_an_attempt_that_wrote_nothing_does_not_hide_a_half_made_tag(autojump_clock, nth):
    async with system_on(VERSION) as system:
        await cut_tag(system, t.CallFails(action="rem.setText"))
        cut = t.ReloadAtCall(action="rem.findByName", nth=nth)
        with system.fault(cut), contextlib.suppress(t.CallError):
            await tag(system, "planets")
        await tag(system, "planets")
        assert (len(system.notes.titled("icy")), markers(system)) == (1, [])


async def test_the_marker_of_a_tag_goes_once_another_note_has_its_name(autojump_clock):
    async with system_on(VERSION) as system:
        await cut_tag(system, t.CallLate(TEXT_SECONDS, action="rem.setText"))
        users = system.notes.add("icy")
        await another_write(system)
        await trio.sleep(TEXT_SECONDS)
        assert [note for note in system.notes.titled("icy") if not note.parent] == [users]
