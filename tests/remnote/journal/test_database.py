"""The journal on a real disk, and what a write does when that disk misbehaves."""

import contextlib
import os
import sqlite3
import stat
import time

import pytest
import trio

from trio_bridge.app import World, open_bridge
from trio_bridge.remnote.journal import database, rows
from trio_bridge.remnote.journal.database import DiskDatabase, JournalError, MemoryDatabase
from trio_bridge.remnote.journal.entries import Journal
from trio_bridge.remnote.journal.steps import Ending, Kind, State, Step
from trio_bridge.settings import Settings
from trio_bridge.testing import CallError, ReplyLate, SimulatedPlugin, StillRunning
from trio_bridge.testing.machine import Machine

ENTRY = {"content": "Marked", "timestamp": False}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "state" / "journal.sqlite3"


class Bridge:
    def __init__(self, toolbox, plugin, disk):
        self.toolbox, self.plugin, self.disk = toolbox, plugin, disk

    async def write(self):
        return await self.toolbox.call("remnote_append_journal", ENTRY)

    async def check_write_fails_and_reads_go_on(self, *words):
        before = self.copies()
        with pytest.raises(CallError) as caught:
            await self.write()
        assert caught.value.failure == "not sent"
        assert all(word in caught.value.message for word in words), caught.value.message
        assert self.copies() == before
        assert (await self.toolbox.call("remnote_read_note", {"remId": "inbox"}))["title"]

    def copies(self):
        return len(self.plugin.notes.titled("Marked"))


@contextlib.asynccontextmanager
async def bridge_on(path):
    machine, plugin = Machine(), SimulatedPlugin()
    with contextlib.closing(DiskDatabase(path)) as disk:
        world = World(host=machine.host(), database=disk)
        async with open_bridge(Settings(timeout=30), world) as bridge, trio.open_nursery() as tasks:
            tasks.start_soon(plugin.run, machine.dial)
            yield Bridge(bridge.toolbox, plugin, disk)
            tasks.cancel_scope.cancel()


async def make_journal(path, writes=1):
    async with bridge_on(path) as bridge:
        for _ in range(writes):
            await bridge.write()


async def test_reads_never_touch_the_disk(path):
    async with bridge_on(path) as bridge:
        await bridge.toolbox.call("remnote_search", {"query": "Inbox"})
        await bridge.toolbox.call("remnote_status", {})
        assert "first write" in bridge.disk.health()
    assert not path.parent.exists()


async def test_the_journal_is_for_its_user_alone(path):
    async with bridge_on(path) as bridge:
        await bridge.write()
        modes = {stat.S_IMODE(each.stat().st_mode) for each in path.parent.iterdir()}
        assert os.name == "nt" or modes == {0o600}
        assert "Format 1" in bridge.disk.health()


async def test_a_one_step_write_asks_for_one_durable_commit(path):
    asked = []
    async with bridge_on(path) as bridge:
        await bridge.write()
        bridge.disk._db.set_trace_callback(asked.append)
        await bridge.write()
        assert bridge.disk._db.execute("PRAGMA fullfsync").fetchone()[0] == 1
    assert asked.count("PRAGMA synchronous = FULL") == 1


async def test_a_locked_journal(path, monkeypatch):
    monkeypatch.setattr(database, "MAX_LOCK_WAIT_SECONDS", 0.05)
    await make_journal(path)
    async with bridge_on(path) as bridge:
        with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as other:
            other.execute("BEGIN EXCLUSIVE")
            await bridge.check_write_fails_and_reads_go_on("locked", str(path))
            with pytest.raises(JournalError, match="locked"):
                bridge.disk.health()
        await bridge.write()


async def test_calls_queued_on_a_locked_journal_share_one_wait(path, monkeypatch):
    monkeypatch.setattr(database, "MAX_LOCK_WAIT_SECONDS", 0.5)
    await make_journal(path)
    connect, waits = sqlite3.connect, []

    async def refused(disk):
        with pytest.raises(JournalError, match="locked"):
            await disk.transact(lambda db: None)

    with contextlib.closing(connect(path, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        monkeypatch.setattr(sqlite3, "connect", lambda *a, **k: waits.append(a) or connect(*a, **k))
        disk = DiskDatabase(path)
        async with trio.open_nursery() as nursery:
            for _ in range(5):
                nursery.start_soon(refused, disk)
    assert len(waits) == 1


async def test_a_full_disk(path):
    async with bridge_on(path) as bridge:

        def fill(db):
            db.execute("PRAGMA max_page_count = 1")  # SQLite takes this as "no more pages".
            with contextlib.suppress(sqlite3.OperationalError):
                db.execute("INSERT INTO tags VALUES (zeroblob(100000), '')")

        await bridge.disk.transact(fill)
        with pytest.raises(CallError) as caught:
            await bridge.toolbox.call("remnote_create_note", {"title": "x" * 100_000})
        assert caught.value.failure == "not sent"
        assert "disk space" in caught.value.message
        assert [r for r in bridge.plugin.requests if r.action == "create_note"] == []


async def test_a_folder_that_cannot_be_made(path):
    path.parent.write_text("in the way")
    async with bridge_on(path) as bridge:
        await bridge.check_write_fails_and_reads_go_on("TRIO_BRIDGE_HOME")


async def test_a_write_is_still_done_if_the_journal_fails_after_sending(path, monkeypatch):
    monkeypatch.setattr(database, "MAX_LOCK_WAIT_SECONDS", 0.05)
    async with bridge_on(path) as bridge:
        late = bridge.plugin.fault(ReplyLate(0.5, action="append_journal"))

        async def lock_meanwhile(other):
            await late.wait_fired()
            other.execute("BEGIN EXCLUSIVE")

        await bridge.toolbox.call("remnote_history", {})
        with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as other:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(lock_meanwhile, other)
                result = await bridge.write()
        assert bridge.copies() == 1
        assert "locked" in result["warnings"][0]


def overwrite(data):
    return b"not a database" * 100


def truncate(data):
    return data[: len(data) // 2]


def scramble(data):
    return data[:4096] + b"\xff" * (len(data) - 4096)


@pytest.mark.parametrize("damage", [overwrite, truncate, scramble])
async def test_a_damaged_journal_is_set_aside_whole(path, damage):
    await make_journal(path)
    damaged = damage(path.read_bytes())
    path.write_bytes(damaged)
    async with bridge_on(path) as bridge:
        with pytest.raises(JournalError, match="damaged"):
            bridge.disk.health()
        await bridge.check_write_fails_and_reads_go_on("damaged", "set aside")
        await bridge.write()
    assert damaged in [aside.read_bytes() for aside in path.parent.glob("*.damaged-*")]


async def test_a_damaged_value_sets_the_journal_aside(path):
    await make_journal(path)
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("UPDATE entries SET facts = '{x'")
    async with bridge_on(path) as bridge:
        with pytest.raises(CallError, match="set aside"):
            await bridge.toolbox.call("remnote_history", {})
        assert (await bridge.toolbox.call("remnote_history", {}))["entries"] == []


@pytest.mark.parametrize(
    ("action", "failure", "copies"), [("read_note", "not sent", 0), ("update_note", "unknown", 1)]
)
async def test_a_call_that_outlives_its_journal_keeps_out_of_the_next(
    path, action, failure, copies
):
    arguments = {"remId": "inbox", "title": "Marked", "appendContent": "line"}
    async with bridge_on(path) as bridge:
        stalled = bridge.plugin.fault(StillRunning(action=action, nth=1))

        async def replace_journal():
            await stalled.wait_fired()
            bridge.disk.close()
            path.unlink()
            # This takes the number that the stalled call has.
            await write_entry(Journal(bridge.disk, time.time), 1)
            stalled.heal()

        async with trio.open_nursery() as nursery:
            nursery.start_soon(replace_journal)
            with pytest.raises(CallError, match="replaced") as caught:
                await bridge.toolbox.call("remnote_update_note", arguments)

        assert (caught.value.failure, bridge.copies()) == (failure, copies)
        assert "never a second copy" not in caught.value.message
        (entry,) = (await bridge.toolbox.call("remnote_history", {}))["entries"]
        assert (entry["outcome"], len(entry["steps"])) == ("done", 1)


async def test_another_programs_database_is_set_aside(path):
    path.parent.mkdir()
    with contextlib.closing(sqlite3.connect(path)) as other:
        other.execute("CREATE TABLE recipes (name)")
    async with bridge_on(path) as bridge:
        await bridge.check_write_fails_and_reads_go_on("set aside")


@pytest.mark.parametrize("already_open", [False, True])
async def test_a_newer_format_is_left_untouched(path, already_open):
    await make_journal(path)
    async with bridge_on(path) as bridge:
        if already_open:
            await bridge.write()
        with contextlib.closing(sqlite3.connect(path)) as newer:
            newer.execute("PRAGMA user_version = 2")
        before = path.read_bytes()
        await bridge.check_write_fails_and_reads_go_on("newer", "Upgrade")
        assert path.read_bytes() == before
    assert not list(path.parent.glob("*.damaged-*"))


async def test_windows_that_start_together_share_one_new_journal(path):
    entries = []

    async def join(number):
        with contextlib.closing(DiskDatabase(path)) as disk:
            entries.append((await Journal(disk, time.time).join("tool", {"n": number})).entry)

    async with trio.open_nursery() as nursery:
        for number in range(10):
            nursery.start_soon(join, number)
    assert sorted(entries) == list(range(1, 11))


async def write_entry(journal, number, text="", done=True):
    ticket = await journal.join("tool", {"n": number})
    step = Step(name="tag", kind=Kind.NEW_TAG, request=("create_note", {}), new_tags=("AI",))
    await journal.begin(ticket, step, f"request {number}", None, None)
    if done:
        await journal.record(f"request {number}", Ending(State.DONE, text, ("made",)))
        await journal.finish(ticket, "done", {})


async def kept(journal):
    return [entry.id for entry in await journal.recent(1000, None)]


async def test_entries_are_kept_for_thirty_days_and_tags_for_good():
    now = 0
    with contextlib.closing(MemoryDatabase()) as memory:
        journal = Journal(memory, lambda: now)
        for number, day in enumerate([0, 2, 31]):
            now = day * 24 * 3600
            await write_entry(journal, number)
        assert await kept(journal) == [3, 2]
        now *= 10
        await journal.join("tool", {})
        assert await kept(journal) == [4]
        assert await journal.made_tags("AI") == ["made"]


async def test_the_size_limit_spares_an_entry_that_a_repeat_needs(monkeypatch):
    monkeypatch.setattr(rows, "MAX_JOURNAL_BYTES", 500_000)
    with contextlib.closing(MemoryDatabase()) as memory:
        journal = Journal(memory, lambda: 0)
        await write_entry(journal, 0, done=False)
        for number in range(1, 30):
            await write_entry(journal, number, "x" * 100_000)
        assert await kept(journal) == [30, 29, 28, 27, 26, 1]
