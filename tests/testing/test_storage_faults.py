import pytest
import trio

from tests.support.notes import error_of
from trio_bridge import testing as t

ENTRY = {"content": "Slept well"}


def copies(system):
    return system.notes.outline().count("Slept well")


async def test_a_full_disk_stops_writes_until_it_is_healed_and_no_read(remnote_bridge):
    with remnote_bridge.fault(t.DiskFull()):
        error = await error_of(remnote_bridge, "remnote_append_journal", **ENTRY)
        assert (error.failure, copies(remnote_bridge)) == (t.Failure.NOT_SENT, 0)
        assert "disk is full" in error.message
        assert (await remnote_bridge.call("remnote_history"))["entries"] == []
    await remnote_bridge.call("remnote_append_journal", **ENTRY)
    assert copies(remnote_bridge) == 1


@pytest.mark.parametrize(
    ("after", "warning"), [(0, "could not record this"), (1, "could not close this entry")]
)
async def test_one_commit_fails_after_the_write_has_landed(remnote_bridge, after, warning):
    remnote_bridge.fault(t.FailedCommit(after, action="append_journal", nth=1))
    [said] = (await remnote_bridge.call("remnote_append_journal", **ENTRY))["warnings"]
    assert warning in said
    assert "warnings" not in await remnote_bridge.call("remnote_create_note", title="Next")
    assert copies(remnote_bridge) == 1


@pytest.mark.remnote(windows=2)
async def test_a_retry_that_waits_for_the_file_is_still_a_repeat(remnote_bridge):
    """It began before the first call was done, though it reaches the journal only afterwards."""
    first, second = remnote_bridge.windows
    remnote_bridge.fault(t.ReplyLate(1, action="append_journal", nth=1))
    async with trio.open_nursery() as nursery:
        nursery.start_soon(lambda: first.call("remnote_append_journal", **ENTRY))
        await trio.sleep(0.1)
        remnote_bridge.fault(t.SlowCommit(2))
        nursery.start_soon(lambda: second.call("remnote_create_note", title="In the way"))
        await trio.sleep(0.1)
        began = trio.current_time()
        assert (await second.call("remnote_append_journal", **ENTRY))["replayed"]
        assert trio.current_time() - began == pytest.approx(1.9)
    assert copies(remnote_bridge) == 1
    await second.call("remnote_append_journal", **ENTRY)
    assert copies(remnote_bridge) == 2


def test_a_plugin_alone_has_no_disk_to_strike():
    with pytest.raises(ValueError, match="needs a whole System"):
        t.SimulatedPlugin().fault(t.DiskFull())
