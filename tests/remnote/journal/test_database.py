"""The journal on a real disk, and what a write does when that disk misbehaves."""

import contextlib
import os
import random
import shutil
import sqlite3
import stat
import time

import psutil
import pytest
import trio

from trio_bridge.app import World, open_bridge
from trio_bridge.remnote.journal import database, retention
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
        assert "Format 2" in bridge.disk.health()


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
            assert len((await bridge.toolbox.call("remnote_history", {}))["entries"]) == 1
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
    assert waits.count((path,)) == 1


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


def run_sql(path, script):
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.executescript(script)


def reword_schema(old, new):
    return (
        "PRAGMA writable_schema = ON; "
        f"UPDATE sqlite_master SET sql = replace(sql, '{old}', '{new}')"
    )


@pytest.mark.parametrize(
    "script",
    [
        "UPDATE entries SET facts = '{x'",
        "UPDATE entries SET facts = '[3]'",
        "UPDATE entries SET started = 1e300",
        "UPDATE entries SET summary = CAST(x'ff41' AS TEXT)",
        "UPDATE attempts SET state = 'dome'",
        "UPDATE attempts SET expected = '[1]'",
        reword_schema("summary TEXT", "summery TEXT"),
    ],
)
async def test_a_damaged_value_sets_the_journal_aside(path, script):
    await make_journal(path)
    run_sql(path, script)
    async with bridge_on(path) as bridge:
        with pytest.raises(JournalError, match="damaged"):
            bridge.disk.health()
        with pytest.raises(CallError, match="was set aside"):
            await bridge.toolbox.call("remnote_history", {})
        assert (await bridge.toolbox.call("remnote_history", {}))["entries"] == []


async def test_a_damaged_row_leaves_the_file_closed_so_that_windows_can_rename_it(path):
    async with bridge_on(path) as bridge:
        two_steps = {"remId": "inbox", "title": "Marked", "appendContent": "line"}
        await bridge.toolbox.call("remnote_update_note", two_steps)
    run_sql(path, "UPDATE attempts SET state = 'dome'")
    with contextlib.closing(DiskDatabase(path)) as disk:
        with pytest.raises(JournalError) as caught:
            await Journal(disk, time.time).recent(10, None)
        assert "was set aside" in caught.value.message
        if os.name == "posix":  # Where the rename succeeds either way.
            assert not [f for f in psutil.Process().open_files() if str(path) in f.path]


async def test_an_index_that_would_hide_a_repeat_is_damage(path):
    await make_journal(path)
    run_sql(path, reword_schema("entries (digest)", "entries (tool)"))
    async with bridge_on(path) as bridge:
        await bridge.check_write_fails_and_reads_go_on("damaged", "set aside")


async def test_no_flipped_byte_is_blamed_on_the_disk_or_stops_writes_for_good(path):
    await make_journal(path, writes=3)
    sound, chance = path.read_bytes(), random.Random(0)
    in_use = [at for at, byte in enumerate(sound) if byte and at >= 100]
    set_aside = 0
    for at in chance.sample(in_use, 40):
        path.write_bytes(sound[:at] + bytes([sound[at] ^ 1 << at % 8]) + sound[at + 1 :])
        with contextlib.closing(DiskDatabase(path)) as disk:
            journal = Journal(disk, time.time)
            try:
                await journal.recent(10, None)
                await write_entry(journal, 0)
            except JournalError as error:
                assert "was set aside" in error.message
                set_aside += 1
                await write_entry(journal, 0)
    assert set_aside > 5


@pytest.mark.parametrize("query", ["SELECT nothing_of_the_kind", "SELECT ?"])
async def test_our_own_mistake_does_not_set_a_sound_journal_aside(path, query):
    await make_journal(path)
    with contextlib.closing(DiskDatabase(path)) as disk:
        with pytest.raises(JournalError, match="bug in trio-bridge"):
            await disk.transact(lambda db: db.execute(query))
        with pytest.raises(KeyError):
            await disk.transact(lambda db: {}["missing"])
        assert len(await kept(Journal(disk, time.time))) == 1


@pytest.mark.parametrize("fate", ["set aside", "deleted", "restored from a backup"])
async def test_an_entry_number_is_never_used_again(path, fate):
    await make_journal(path)
    backup = path.read_bytes()
    async with bridge_on(path) as bridge:
        old = (await bridge.write())["entry"]
    shutil.rmtree(path.parent)
    if fate != "deleted":
        path.parent.mkdir()
        path.write_bytes(overwrite(backup) if fate == "set aside" else backup)
    async with bridge_on(path) as bridge:
        if fate == "set aside":
            await bridge.check_write_fails_and_reads_go_on("set aside")
        assert min([(await bridge.write())["entry"] for _ in range(3)]) > old
        with pytest.raises(CallError, match=f"no entry {old}"):
            await bridge.toolbox.call("remnote_undo", {"entry": old})


async def test_a_kind_of_step_from_a_later_release_is_listed_and_left_alone(path):
    await make_journal(path)
    run_sql(path, """UPDATE attempts SET kind = 'fold', expected = '{"a":1}', undo = '{"b":2}'""")
    async with bridge_on(path) as bridge:
        (entry,) = (await bridge.toolbox.call("remnote_history", {}))["entries"]
        undone = await bridge.toolbox.call("remnote_undo", {"entry": entry["entry"]})
    assert entry["steps"][0]["outcome"] == "done"
    assert "newer trio-bridge" in undone["left"][0]["reason"]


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
            newer.execute("PRAGMA user_version = 3")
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
    assert len(set(entries)) == 10
    assert not list(path.parent.glob("*.damaged-*"))


async def write_entry(journal, number, text="", done=True):
    ticket = await journal.join("tool", {"n": number})
    step = Step(name="tag", kind=Kind.NEW_TAG, request=("create_note", {}), new_tags=("AI",))
    await journal.begin(ticket, step, f"request {number}", None, None)
    if done:
        await journal.record(f"request {number}", Ending(State.DONE, text, ("made",)))
        await journal.finish(ticket, "done", {})


async def kept(journal):
    return [entry.id for entry in await journal.recent(1000, None)]


async def kept_after_writes_on(days):
    with contextlib.closing(MemoryDatabase()) as memory:
        for number, day in enumerate(days):
            journal = Journal(memory, lambda day=day: day * 24 * 3600)
            await write_entry(journal, number)
        assert await journal.made_tags("AI") == ["made"]
        return [days[entry - 1] for entry in reversed(await kept(journal))]


async def test_entries_are_kept_for_thirty_days_and_tags_for_good():
    assert await kept_after_writes_on([0, 2, 9, 16, 23, 30, 31]) == [2, 9, 16, 23, 30, 31]


async def test_a_clock_that_jumps_neither_wipes_history_nor_stops_pruning():
    assert await kept_after_writes_on([0, 1, 3650, 2]) == [0, 1, 3650, 2]
    assert await kept_after_writes_on([0, 1, 3650, 2, 9, 16, 23, 30, 37]) == [9, 16, 23, 30, 37]


async def test_the_file_shrinks_when_entries_are_dropped(path, monkeypatch):
    with contextlib.closing(DiskDatabase(path)) as disk:
        await write_entry(Journal(disk, time.time), 0, "x" * 3_000_000)
    assert path.stat().st_size > 3_000_000
    monkeypatch.setattr(retention, "MAX_JOURNAL_BYTES", 500_000)
    await make_journal(path)
    assert path.stat().st_size < 100_000


async def test_the_size_limit_spares_an_entry_that_a_repeat_needs(monkeypatch):
    monkeypatch.setattr(retention, "MAX_JOURNAL_BYTES", 500_000)
    with contextlib.closing(MemoryDatabase()) as memory:
        journal = Journal(memory, lambda: 0)
        await write_entry(journal, 0, done=False)
        for number in range(1, 30):
            await write_entry(journal, number, "x" * 100_000)
        assert await kept(journal) == [30, 29, 28, 27, 26, 1]
