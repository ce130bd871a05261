"""A journal that the first release wrote. Every later release must open it, whole.

`fixtures/` holds that journal and the notes as they then stood. Never change either.
"""

import contextlib
import shutil
import sqlite3
from pathlib import Path

import pytest
import trio

from trio_bridge.app import World, open_bridge
from trio_bridge.remnote.journal.database import DiskDatabase
from trio_bridge.remnote.journal.entries import Journal
from trio_bridge.settings import Settings
from trio_bridge.testing import CallError, KnowledgeBase, SimulatedPlugin
from trio_bridge.testing.machine import Machine

FIXTURES = Path(__file__).parent / "fixtures"
WRITTEN_AT = 1_768_469_400

NEW_TAG = "remnote_create_note", {"title": "Café 日本語", "parentId": "Inbox", "tags": ["AI"]}
FILED = (
    "remnote_organize",
    {"changes": [{"remIds": ["batter"], "moveTo": "trips", "addTags": ["todo"]}], "dryRun": False},
)
DOCUMENT = "remnote_set_document_status", {"remId": "planets", "isDocument": True, "dryRun": False}
REFUSED = "remnote_create_note", {"title": "Orphan", "parentId": "nowhere"}
REPLIED_LATE = "remnote_append_journal", {"content": "Replied late"}
LOST_LINES = "remnote_update_note", {"remId": "aurora", "appendContent": "Gloves >> Wool\n  Two"}
LOST_NOTE = "remnote_create_note", {"title": "Reply lost"}


@contextlib.asynccontextmanager
async def open_on(path, plugin, timeout, now=WRITTEN_AT + 60):
    machine = Machine(seed=now)
    with contextlib.closing(DiskDatabase(path)) as disk:
        world = World(host=machine.host(), database=disk, now=lambda: now)
        async with open_bridge(Settings(timeout=timeout), world) as bridge:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(plugin.run, machine.dial)
                await bridge.link.attach(30)
                yield bridge.toolbox.call
                nursery.cancel_scope.cancel()


@pytest.fixture
def path(tmp_path):
    return Path(shutil.copy(FIXTURES / "format-1.sqlite3", tmp_path))


@pytest.fixture
def plugin():
    return SimulatedPlugin(notes=KnowledgeBase.load(FIXTURES / "format-1-notes.json"))


async def test_its_history_is_whole(path, plugin):
    async with open_on(path, plugin, 30) as call:
        entries = (await call("remnote_history", {}))["entries"][::-1]
    assert [(entry["tool"], entry["outcome"]) for entry in entries] == [
        (NEW_TAG[0], "done"),
        (FILED[0], "done"),
        (DOCUMENT[0], "done"),
        (REFUSED[0], "refused"),
        (REPLIED_LATE[0], "done"),
        (LOST_LINES[0], "unknown"),
        (LOST_NOTE[0], "unknown"),
    ]
    assert entries[0]["time"] == "2026-01-15T09:30:00+00:00"
    assert "Café 日本語" in entries[0]["arguments"]


async def test_its_open_entries_are_still_repeats(path, plugin):
    before = plugin.notes.to_json()
    async with open_on(path, plugin, 30) as call:
        assert (await call(*REPLIED_LATE))["replayed"]
        assert (await call(*LOST_LINES))["titles"][1:] == ["Gloves", "Two"]
    async with open_on(path, plugin, 2) as call:
        with pytest.raises(CallError, match="never answered"):
            await call(*LOST_NOTE)
    assert plugin.notes.to_json() == before


async def test_its_changes_can_be_undone(path, plugin):
    async with open_on(path, plugin, 30) as call:
        await call("remnote_undo", {"entry": 2})
        await call("remnote_undo", {"entry": 3})
    assert [note.id for note in plugin.notes.children("pancakes")] == ["batter", "rest"]
    assert plugin.notes.tag_names("batter") == []
    assert not plugin.notes.notes["planets"].document


async def test_its_tags_are_not_made_again(path, plugin):
    unsearchable = SimulatedPlugin(notes=plugin.notes, search="any-word")
    async with open_on(path, unsearchable, 30) as call:
        await call("remnote_update_note", {"remId": "films", "addTags": ["AI"]})
    (tag,) = plugin.notes.titled("AI")
    assert list(plugin.notes.notes["films"].tags) == [tag.id]


def rows_of(db):
    tables = ("entries", "attempts", "tags")
    return [row for table in tables for row in db.execute(f"SELECT * FROM {table}")]


async def test_windows_that_start_together_migrate_it_once_and_lose_nothing(path):
    async def start():
        with contextlib.closing(DiskDatabase(path)) as disk:
            await disk.transact(lambda db: None)

    # This stands for a window of the first release, which checks the format before each write.
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as old_window:
        before = rows_of(old_window)
        async with trio.open_nursery() as nursery:
            for _ in range(6):
                nursery.start_soon(start)
        assert old_window.execute("PRAGMA user_version").fetchone() == (2,)
        after = rows_of(old_window)
    assert [new[: len(old)] for old, new in zip(before, after, strict=True)] == before
    assert not list(path.parent.glob("*.damaged-*"))
    with contextlib.closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA auto_vacuum").fetchone() == (1,)


async def test_its_entries_last_past_the_migration_and_then_age(path):
    with contextlib.closing(DiskDatabase(path)) as disk:
        counts = []
        for week in range(1, 6):
            journal = Journal(disk, lambda week=week: WRITTEN_AT + week * 7 * 24 * 3600)
            await journal.join("tool", {"week": week})
            counts.append(len(await journal.recent(100, None)))
    assert counts == [8, 9, 10, 11, 5]
