"""`remnote_cards` says what is due, failing and new, and writes nothing."""

import datetime

import attrs
import pytest

from tests.remnote.bundled.reading import either_way, ids, system_with
from tests.remnote.jobs.trees import bushy
from tests.support.notes import error_of
from trio_bridge.remnote.bundled.markers import TRASH_TITLE
from trio_bridge.testing import KnowledgeBase

NOW = datetime.datetime(2026, 1, 15, 12, tzinfo=datetime.UTC)
SCORES = {"A": 0, "H": 0.5, "G": 1, "E": 1.5, "s": 0.01, "l": 2, "r": 3, "m": 4, "n": 5}


def history(scores, days_ago=0):
    """A review an hour, the last of them so many days ago."""
    end = (NOW.timestamp() - days_ago * 86_400) * 1000
    return [
        {"date": end - (len(scores) - index) * 3_600_000, "score": SCORES[score]}
        for index, score in enumerate(scores)
    ]


def card(rem_id, scores="", days_ago=0, parent="heart", **more):
    reviews = {"f": history(scores, days_ago)}
    return {"id": rem_id, "parent": parent, "text": rem_id, "back": "A", "reviews": reviews} | more


def deck(*cards):
    tops = [{"id": "bio", "text": "Biology"}, {"id": "heart", "parent": "bio", "text": "Heart"}]
    return KnowledgeBase.from_json({"clock": NOW.isoformat(), "notes": [*tops, *cards]})


def mixed():
    return deck(
        card("known", "GGE"),
        card("slipped", "GGA"),
        card("skipped", "GAslrmn", days_ago=1),
        card("shaky", "AGAGAG"),
        card("recovered", "AAA" + "G" * 10),
        card("leech", "AGAAGA", days_ago=2),
        card("late", "GH", days_ago=9),
        card("fresh"),
        card("untried", "sm"),
    )


@either_way
@pytest.mark.parametrize(
    ("show", "expected"),
    [
        ("failing", ["leech", "shaky", "slipped", "skipped"]),
        ("due", ["late", "leech", "skipped", "slipped"]),
        ("new", ["fresh", "untried"]),
    ],
)
async def test_cards_are_sorted_into_lists_worst_first(autojump_clock, version, show, expected):
    async with system_with(mixed(), version) as system:
        before = system.notes.to_json()
        found = await system.call("remnote_cards", within="Biology", show=show)
        assert ids(found["cards"]) == expected and found["exhaustive"]
        assert next(iter(found.items())) == (
            "totals",
            {"all": 9, "due": 4, "failing": 4, "new": 2},
        )
        assert system.notes.to_json() == before


async def test_a_card_has_its_path_lapses_grades_and_date(autojump_clock):
    async with system_with(mixed(), "bundled") as system:
        found = await system.call("remnote_cards", show="failing", limit=1)
    due = (NOW - datetime.timedelta(days=2, hours=1)).astimezone()
    assert found["cards"] == [
        {
            "remId": "leech",
            "headline": "leech >> A",
            "path": "Biology > Heart",
            "asks": "forward",
            "lapses": 4,
            "lastGrades": ["good", "again", "again", "good", "again"],
            "due": f"{due:%Y-%m-%d %H:%M}",
        }
    ]
    assert "first 1 of 4" in found["warnings"][0]


@either_way
async def test_each_side_and_each_cloze_is_a_card(autojump_clock, version):
    clozes = [{"i": "m", "text": "Left", "cId": "1"}, " and ", {"i": "m", "text": "up", "cId": "2"}]
    notes = deck(
        card("both", direction="both"),
        card("off", "A", direction="none"),
        card("disabled", "A", practice=False),
        {"id": "cloze", "parent": "heart", "text": clozes},
        {"id": "signs", "parent": "heart", "text": "Signs"},
        {"id": "line", "parent": "signs", "text": "Oedema", "cardItem": True},
    )
    async with system_with(notes, version) as system:
        found = await system.call("remnote_cards", within="heart", show="all")
        assert [(each["headline"], each["asks"]) for each in found["cards"]] == [
            ("both <> A", "forward"),
            ("both <> A", "backward"),
            ("{{Left}} and {{up}}", "{{Left}}"),
            ("{{Left}} and {{up}}", "{{up}}"),
            ("Signs >>>", "forward"),
        ]
        assert (await system.call("remnote_cards", within="both"))["totals"]["all"] == 2


async def test_a_failing_card_is_reworded_from_its_headline(autojump_clock):
    """As the prompt `rewrite_failing_cards` has it done."""
    notes = deck(card("vague", "GA", direction="both", fontSize="H3"))
    async with system_with(notes) as system:
        [old] = (await system.call("remnote_cards", within="bio", show="failing"))["cards"]
        edit = {"remId": old["remId"], "front": "Clear", "expect": old["headline"]}
        await system.call("remnote_edit", edits=[edit])
        [new] = (await system.call("remnote_cards", within="bio", show="failing"))["cards"]
    assert new == old | {"headline": "Clear <> A"}


async def test_paused_and_trashed_cards_are_not_counted(autojump_clock):
    notes = deck(
        card("kept", "A"),
        {"id": "paused", "text": "Paused", "powerups": {"de": {"s": "Paused"}}},
        card("resting", "A", parent="paused"),
        {"id": "trash", "text": TRASH_TITLE},
        card("thrown", "A", parent="trash"),
    )
    async with system_with(notes) as system:
        remnote = system.plugin.remnote
        remnote.quirks = attrs.evolve(remnote.quirks, get_all_fails=False)
        found = await system.call("remnote_cards", show="all")
    assert ids(found["cards"]) == ["kept"] and found["totals"]["failing"] == 1


async def test_without_the_list_of_all_notes_it_says_what_it_missed(autojump_clock):
    async with system_with(mixed()) as system:
        system.notes.add("Elsewhere", back="A")
        system.plugin.remnote.focused = "leech"
        found = await system.call("remnote_cards")
    assert (found["totals"]["all"], found["exhaustive"]) == (9, False)
    assert "getAll" in found["warnings"][0] and "Give within" in found["warnings"][0]


@pytest.mark.parametrize("within", ["root", None])
async def test_a_repeat_goes_on_where_time_ran_out(autojump_clock, within):
    notes = bushy(1200)
    for note in notes.children("root"):
        note.back_text = ("A",)
    async with system_with(notes, "bundled", call_cost=0.04) as system:
        first = await system.call("remnote_cards", within=within)
        assert not first["exhaustive"] and "Repeat this exact call" in first["warnings"][0]
        second = await system.call("remnote_cards", within=within)
    assert second["exhaustive"] and first["totals"]["all"] < second["totals"]["all"] == 1200


async def test_the_classic_plugin_lists_cards_and_refuses_reviews(autojump_clock):
    async with system_with(version="0.18.0") as system:
        for arguments in ({"within": "Astronomy", "show": "failing"}, {"show": "all"}):
            error = await error_of(system, "remnote_cards", **arguments)
            assert "`trio-bridge plugin on`" in error.message
        found = await system.call("remnote_cards", within="planets", show="all")
    assert (found["totals"], found["exhaustive"]) == ({"all": 2}, False)
    assert found["cards"][0] == {
        "remId": "largest",
        "headline": "Largest planet >> Jupiter",
        "path": "Astronomy > Planets",
    }
