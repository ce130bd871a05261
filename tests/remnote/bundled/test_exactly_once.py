"""Each kind of write is cut at each of its RemNote calls, and then repeated without `force`.

Set TRIO_BRIDGE_TESTS_EVERY_CALL=1 to cut at every read too.
"""

import contextlib
import itertools
import os

import pytest
import trio

from tests.remnote.bundled.writes import WRITES, clean_run, markers, picture, trashed
from tests.support.notes import system_on
from trio_bridge import testing as t
from trio_bridge.testing.model.remnote.writes import WRITES as WRITING_METHODS

VERSION = "bundled-awkward"
MAKING = ("rem.createSingleRemWithMarkdown", "rem.setText")


def places(calls, only_writes):
    """The calls to cut at, from 1. By default, one stands for all the reads between two writes."""
    writes = [n for n, method in enumerate(calls, 1) if method in WRITING_METHODS]
    if os.environ.get("TRIO_BRIDGE_TESTS_EVERY_CALL"):
        return range(1, len(calls) + 1)
    return writes if only_writes else sorted({*writes, *(n + 1 for n in writes), len(calls)})


async def cut_and_repeat(system, name, cut):
    tool, arguments = await WRITES[name].prepared(system)
    window = system.owner
    with cut(window), contextlib.suppress(t.CallError):
        result = await window.call(tool, **arguments)
        # A job reports a call that RemNote failed for one note, and an import its read-back.
        assert result.keys() & {"failures", "left", "warnings"}, "the cut did not strike"
        if "warnings" in result and name == "import":
            return
    window = window if window.is_open else await system.open_window()
    await window.call(tool, **arguments)


@pytest.mark.parametrize("name", WRITES)
@pytest.mark.parametrize("after", [False, True], ids=["before", "after"])
async def test_a_reload_at_any_call_leaves_the_repeat_exactly_the_rest(autojump_clock, name, after):
    wanted, calls = await clean_run(WRITES[name], VERSION)
    for nth in places(calls, only_writes=after):  # After a read is the same as before it.
        async with system_on(VERSION) as system:
            await cut_and_repeat(
                system, name, lambda _, n=nth: system.fault(t.ReloadAtCall(after, nth=n))
            )
            assert picture(system) == wanted, (nth, calls[nth - 1])


@pytest.mark.parametrize("name", [name for name, write in WRITES.items() if write.undo])
async def test_so_does_an_error_at_any_write_of_an_undo(autojump_clock, name):
    wanted, calls = await clean_run(WRITES[name], VERSION)
    for nth in places(calls, only_writes=True):
        async with system_on(VERSION) as system:
            await cut_and_repeat(system, name, lambda _, n=nth: system.fault(t.CallFails(nth=n)))
            assert picture(system) == wanted, (nth, calls[nth - 1])


@contextlib.contextmanager
def at_call(system, nth, strike):
    count = itertools.count(1)
    system.plugin.calls.on_call = lambda *_: next(count) == nth and strike()
    yield
    system.plugin.calls.on_call = None


@contextlib.contextmanager
def killing(system, nth, window):
    with at_call(system, nth, window.kill):
        yield


@contextlib.contextmanager
def cancelling(system, nth, window):
    with trio.CancelScope() as scope, at_call(system, nth, scope.cancel):
        yield


@pytest.mark.parametrize("name", ["insert", "retitle", "aliases", "organize", "undo replace"])
@pytest.mark.parametrize("cut", [killing, cancelling])
async def test_so_does_a_kill_or_a_cancellation_at_any_write(autojump_clock, name, cut):
    wanted, calls = await clean_run(WRITES[name], VERSION)
    for nth in places(calls, only_writes=True):
        async with system_on(VERSION) as system:
            await cut_and_repeat(system, name, lambda window, n=nth: cut(system, n, window))
            assert picture(system) == wanted, (nth, calls[nth - 1])


@pytest.mark.parametrize("name", ["insert", "retitle", "import", "replace"])
@pytest.mark.parametrize("seconds", [3.1, 60], ids=["during the repeat", "after it"])
async def test_a_call_that_lands_late_doubles_nothing(autojump_clock, name, seconds):
    wanted, calls = await clean_run(WRITES[name], VERSION)
    wanted = [note for note in wanted if note["text"][0] != "trio-bridge trash"]
    for nth in (n for n, method in enumerate(calls, 1) if method in MAKING):
        async with system_on(VERSION) as system:
            await cut_and_repeat(
                system, name, lambda _, n=nth: system.fault(t.CallLate(seconds, nth=n))
            )
            await trio.sleep(seconds)
            await system.call("remnote_update_tags", remId="revise", addTagRemIds=["tag-todo"])
            assert picture(system, trash=False) == wanted, (nth, calls[nth - 1])
            assert all(marker in trashed(system) for marker in markers(system))
            assert len(system.notes.titled("trio-bridge trash")) <= 1


async def test_a_second_copy_of_a_reply_that_time_ran_out_settles_nothing(autojump_clock):
    write = WRITES["insert"]
    wanted, _ = await clean_run(write, VERSION)
    async with system_on(VERSION) as system:
        with (
            system.fault(t.ReplyDuplicated()),
            # The first list runs out of time before its first call, and the second is cut.
            system.fault(t.CallLate(2, action="settings.getSetting", nth=1)),
            system.fault(t.CallUnanswered(action="rem.setText", nth=2)),
            pytest.raises(t.CallError, match=r"^unknown"),
        ):
            await system.call(write.tool, **write.arguments)
        await system.call(write.tool, **write.arguments)
        assert picture(system) == wanted
