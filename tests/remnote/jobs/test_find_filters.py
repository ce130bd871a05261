"""`remnote_find` by links, by the time of a change and by repeated fronts, and its counts."""

import datetime

import pytest
import trio

from tests.remnote.bundled.reading import either_way, ids, system_with
from tests.support.notes import error_of
from trio_bridge.remnote.bundled.markers import TRASH_TITLE
from trio_bridge.testing import KnowledgeBase

LINK = {"ref": "heart"}
NOTES = [
    {"id": "heart", "text": "Heart"},
    {"id": "exam", "text": "exam"},
    {"id": "week", "text": "Week"},
    {"id": "front", "parent": "week", "text": ["See ", LINK], "tags": ["exam"]},
    {"id": "back", "parent": "week", "text": "Pump", "back": ["The ", LINK]},
    {"id": "named", "parent": "week", "text": "Heart rate"},
    {"id": "again", "parent": "week", "text": [{"text": "pump ", "bold": True}], "back": "Other"},
    {"id": "blank", "parent": "week", "text": ""},
    {"id": "empty", "parent": "week", "text": ""},
    {"id": "unit", "parent": "named", "text": "unit", "back": "bpm", "type": "descriptor"},
    {"id": "other", "parent": "back", "text": "unit", "back": "l", "type": "descriptor"},
    {"id": "far", "parent": "exam", "text": ["Revise ", LINK]},
    {"id": "third", "parent": "exam", "text": "PUMP"},
]
TRASHED = [
    {"id": "trash", "text": TRASH_TITLE},
    {"id": "thrown", "parent": "trash", "text": "Pump", "back": [LINK]},
]


def linked(version):
    notes = NOTES + TRASHED * version.startswith("bundled")
    return system_with(KnowledgeBase.from_json({"notes": notes}), version)


async def found(system, **arguments):
    result = await system.call("remnote_find", **arguments)
    assert result["exhaustive"]
    return ids(result["results"])


@pytest.mark.parametrize("version", ["0.16.0", "0.18.0", "bundled-awkward"])
async def test_links_within_a_note_or_a_tag(autojump_clock, version):
    async with linked(version) as system:
        assert await found(system, linksTo="Heart", within="week") == ["front", "back"]
        assert await found(system, linksTo="Heart", tag="exam") == ["front"]


@either_way
async def test_links_from_anywhere(autojump_clock, version):
    async with linked(version) as system:
        assert await found(system, linksTo="Heart") == ["front", "back", "far"]
        assert await found(system, linksTo="Heart", cardsOnly=True) == ["back"]
        assert await found(system, linksTo="Heart", words="revise") == ["far"]


@pytest.mark.parametrize("version", ["0.9.0", "0.18.0", "bundled-awkward"])
async def test_duplicates_share_a_front(autojump_clock, version):
    async with linked(version) as system:
        assert await found(system, duplicates=True, within="week") == ["back", "again"]


async def test_duplicates_and_counts_in_all_the_notes(autojump_clock):
    async with linked("bundled") as system:
        system.notes.add("Week", "heart", id="twin")
        result = await system.call("remnote_find", duplicates=True)
        groups = {match["remId"]: match["group"] for match in result["results"]}
        assert groups == {"twin": 1, "week": 1, "third": 2, "back": 2, "again": 2}
        for arguments, total in [
            ({}, len(NOTES) + 1),
            ({"cardsOnly": True}, 4),
            ({"within": "exam"}, 2),
            ({"duplicates": True, "words": "pump"}, 3),
        ]:
            result = await system.call("remnote_find", countOnly=True, **arguments)
            assert result == {"results": [], "total": total, "exhaustive": True}


async def test_changed_since_a_date_or_a_while_ago(autojump_clock):
    async with linked("bundled") as system:
        assert await found(system, changedSince="7d") == []
        await system.call("remnote_update_note", remId="named", title="Pulse")
        await trio.sleep(2 * 3600)
        system.notes.retitle("far", "Edited by hand")
        before = system.notes.clock.date() - datetime.timedelta(days=2)
        for since in ("7d", " 3 H", "1w", f"{before}", f"{before}T09:00Z"):
            assert await found(system, changedSince=since) == ["far", "named"]
        assert await found(system, changedSince="1h") == ["far"]
        assert await found(system, changedSince="7d", within="week") == ["named"]
        for since in ("yesterday", "7", "-1d", "2026-02-30", "0001-01-01"):
            error = await error_of(system, "remnote_find", changedSince=since)
            assert "such as 12h, 7d or 2w" in error.message


async def test_without_the_list_of_all_notes_it_says_what_it_missed(autojump_clock):
    async with linked("bundled-awkward") as system:
        result = await system.call("remnote_find", duplicates=True, words="pump")
    assert set(ids(result["results"])) == {"back", "again", "third"}
    assert not result["exhaustive"] and "getAll" in result["warnings"][0]


@pytest.mark.parametrize(
    ("version", "arguments", "fix"),
    [
        ("0.18.0", {"linksTo": "heart"}, "`trio-bridge plugin on`"),
        ("0.18.0", {"changedSince": "7d", "within": "week"}, "`trio-bridge plugin on`"),
        ("0.18.0", {"duplicates": True}, "`trio-bridge plugin on`"),
        ("0.15.0", {"linksTo": "heart", "within": "week"}, "needs plugin 0.16"),
    ],
)
async def test_the_classic_plugin_refuses_the_rest(autojump_clock, version, arguments, fix):
    async with linked(version) as system:
        assert fix in (await error_of(system, "remnote_find", **arguments)).message
