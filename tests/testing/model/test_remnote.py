"""The simulated RemNote, call by call. Each quirk is tried both ways."""

import attrs
import pytest

from trio_bridge.testing.model import (
    AWKWARD,
    KnowledgeBase,
    NotSimulatedError,
    PluginModel,
    Quirks,
    RemNote,
)

IMAGE = {"i": "i", "url": "https://example.com/heart.png", "width": 20}
RICH = [
    "Albumin ",
    {"i": "m", "text": "lowers", "cId": "c1", "h": 3, "unheardOf": [1]},
    {"i": "m", "text": " it", "b": True},
    {"i": "x", "text": "x^2", "block": True},
    {"i": "q", "_id": "parallax", "pin": True},
    IMAGE | {"blocks": [{"cId": "c2"}]},
]
REVIEWS = [{"date": 1000, "score": 1}, {"date": 2000, "score": 0}, {"date": 3000, "score": 0.01}]


class Caller:
    def __init__(self, quirks=None):
        self.time = 0
        self.notes = KnowledgeBase.sample()
        self.remnote = RemNote(self.notes, quirks or Quirks(), now=lambda: self.time)

    def __call__(self, method, rem_id=None, **args):
        method = method if "." in method else f"rem.{method}"
        reply = self.remnote.answer(method, args | ({"remId": rem_id} if rem_id else {}))
        return "error" if "error" in reply else reply.get("response")

    def ids(self, method, rem_id=None, **args):
        return [each and each.get("_id") for each in self(method, rem_id, **args)]

    def after(self, method, rem_id, **args):
        assert self(method, rem_id, **args) != "error"
        return self

    def create(self, text="marker"):
        return self("createSingleRemWithMarkdown", markdown=text, parentId="planets")

    def card_types(self, rem_id):
        return [card["cardType"] for card in self("getCards", rem_id)]


@pytest.fixture
def rem():
    return Caller()


def test_rich_text_is_kept_whole_in_the_notes_and_in_their_file(rem):
    rem("setText", "batter", text=RICH)
    assert rem("findOne", "batter")["text"] == RICH
    assert KnowledgeBase.from_json(rem.notes.to_json()).rich_text("batter") == RICH


def test_each_plugin_sees_what_the_other_wrote(rem):
    classic = PluginModel(rem.notes)
    payload = {"title": "**Moon** :: of [[Parallax]]", "parentId": "inbox"}
    [made] = classic.answer({"action": "create_note", "payload": payload})["result"]["remIds"]
    note = rem("findOne", made)
    assert (note["text"], note["type"]) == ([{"i": "m", "text": "Moon", "b": True}], 1)
    assert note["backText"] == ["of ", {"i": "q", "_id": "parallax"}]
    rem("setText", made, text=RICH[:3])
    read = classic.answer({"action": "read_note", "payload": {"remId": made}})["result"]
    assert read["headline"] == "Albumin lowers** it** :: of [[Parallax]]"


def test_cards_follow_from_backs_directions_clozes_and_items(rem):
    assert rem.card_types("batter") == []
    assert rem.after("setBackText", "batter", backText=["b"]).card_types("batter") == ["f"]
    rem("setPracticeDirection", "batter", direction="both")
    assert rem.after("setText", "batter", text=RICH).card_types("batter") == ["f", "b", "c1", "c2"]
    assert rem.after("setIsMultilineCard", "rest", isCardItem=True).card_types("pancakes") == ["f"]


def test_a_reviewed_card_outlives_its_cloze_with_no_next_time(rem):
    rem("setText", "batter", text=RICH[:2])
    rem.notes.notes["batter"].reviews["c1"] = REVIEWS
    [card] = rem("getCards", "batter")
    assert (card["history"], card["timesWrongInRow"], card["activeNextTime"]) == (REVIEWS, 1, 2000)
    rem("setText", "batter", text=["plain"])
    del card["activeNextTime"]
    assert rem("card.findOne", id=card["_id"]) == card
    assert KnowledgeBase.from_json(rem.notes.to_json()).notes["batter"].reviews == {"c1": REVIEWS}


def test_the_time_of_update_follows_any_edit_but_a_cells(rem):
    first = rem("findOne", "moon")["u"]
    rem("setTagPropertyValue", "moon", propertyId="year", value=["1903"])
    assert rem("findOne", "moon")["u"] == first
    rem.notes.retitle("moon", "By the user")
    second = rem("findOne", "moon")["u"]
    assert first < second < rem.after("setText", "moon", text=["x"])("findOne", "moon")["u"]


def test_search_takes_any_word_drops_short_ones_and_keeps_1000(rem):
    assert rem.ids("search.search", queryText=["of aurora pancakes"]) == ["pancakes", "aurora"]
    for _ in range(1001):
        rem.notes.add("Common")
    assert len(rem("search.search", queryText=["common"], options={"numResults": 5000})) == 1000


def test_the_parser_makes_a_card_of_an_arrow(rem):
    note = rem.create("a → b")
    assert (note["text"], note["backText"]) == (["a"], ["b"])


def test_hidden_children_count_in_positions():
    rem = Caller(Quirks(hidden_children=True))
    rem("setParent", "batter", parentId="parallax", positionAmongstSiblings=1)
    holder, *rest = rem("getChildrenRem", "parallax")
    assert [note["_id"] for note in rest] == ["batter", "unit"]
    assert rem("isPowerupProperty", holder["_id"]) and rem("isSlot", holder["text"][0]["_id"])
    assert [note["text"] for note in rem("getChildrenRem", holder["_id"])] == [["Stellar parallax"]]
    cell = rem("getChildrenRem", "moon")[1]
    assert (cell["text"], cell["backText"]) == ([{"i": "q", "_id": "year"}], ["1902"])


@pytest.mark.parametrize(
    ("method", "args"),
    [
        ("setText", {"text": "not a list"}),
        ("setText", {}),
        ("setBackText", {"backText": None}),
        ("setFontSize", {"fontSize": None}),
        ("setParent", {"parentId": "largest"}),
        ("setParent", {"parentId": "absent"}),
    ],
)
def test_a_bad_argument_is_an_error_and_changes_nothing(rem, method, args):
    assert rem(method, "planets", **args) == "error"
    assert rem.notes.to_json() == KnowledgeBase.sample().to_json()


def test_an_unknown_method_fails_the_test(rem):
    with pytest.raises(NotSimulatedError, match=r"rem\.remove"):
        rem("remove", "inbox")


def test_a_crash_can_lose_the_newest_notes(rem):
    kept = rem.create()["_id"]
    rem.time = 10
    rem.create()
    rem.remnote.lose_recent_notes(5)
    assert rem.ids("getChildrenRem", "planets") == ["largest", "hottest", kept]


def in_order(rem, method):
    for number in range(20):
        rem.notes.add(str(number), "batter")
    return rem.ids(method, "batter") == sorted(rem.ids(method, "batter"))


def position_after_a_move(rem):
    rem("positionAmongstSiblings", "hottest")
    return rem.after("setParent", "hottest", parentId="planets")(
        "positionAmongstSiblings", "hottest"
    )


def keeps_its_card(rem, method, **args):
    before = rem.ids("getCards", "largest")
    return rem.after(method, "largest", **args).ids("getCards", "largest") == before


def text_after(rem, text):
    return rem.after("setText", "rest", text=text)("findOne", "rest")["text"]


def found_at_once(rem):
    rem.create("zebra")
    return len(rem("search.search", queryText=["zebra"]))


def image_comes_back(rem):
    return rem("setText", "rest", text=text_after(rem, [IMAGE]))


# Each quirk: what shows it, and what that gives with the quirk off and on.
PROBES = {
    "empty_children": (lambda r: r("findOne", "trips")["children"], ["tromso"], []),
    "shuffled_descendants": (lambda r: in_order(r, "getDescendants"), True, False),
    "shuffled_children": (lambda r: in_order(r, "getChildrenRem"), True, False),
    "stale_positions": (position_after_a_move, 0, 1),
    "holes": (lambda r: r.ids("findMany", remIds=["no", "moon"]), ["moon"], [None, "moon"]),
    "get_all_fails": (lambda r: [r("getAll"), r("card.getAll")].count("error"), 0, 2),
    "card_lag": (
        lambda r: r.after("setBackText", "rest", backText=["b"]).card_types("rest"),
        ["f"],
        [],
    ),
    "search_lag": (found_at_once, 1, 0),
    "hides_idle_cards": (
        lambda r: r.after("setEnablePractice", "unit", enablePractice=False).card_types("unit"),
        ["f"],
        [],
    ),
    "absent_history": (lambda r: "history" in r("getCards", "unit")[0], True, False),
    "null_type": (lambda r: r("findOne", "rest").get("type", "absent"), "absent", None),
    "hidden_children": (lambda r: len(r("getDescendants", "watched")), 2, 6),
    "aliases_without_ids": (lambda r: "_id" in r("getAliases", "parallax")[0], True, False),
    "unlisted_powerups": (lambda r: len(r("getTagRems", "astronomy")), 2, 1),
    "zero_percent": (image_comes_back, None, "error"),
    "trims_leading_space": (lambda r: text_after(r, [" a "]), [" a "], ["a "]),
    "type_required": (lambda r: r("setType", "unit"), None, "error"),
    "creates_first": (lambda r: r("positionAmongstSiblings", r.create()["_id"]), 2, 0),
    "counts_before_removal": (
        lambda r: r.after("setParent", "largest", parentId="planets", positionAmongstSiblings=1)(
            "positionAmongstSiblings", "largest"
        ),
        1,
        0,
    ),
    "creates_at_top_level": (lambda r: r.create()["parent"], "planets", None),
    "creates_blank": (lambda r: r.create()["text"], ["marker"], []),
    "edit_renews_cards": (lambda r: keeps_its_card(r, "setText", text=["x"]), True, False),
    "move_renews_cards": (lambda r: keeps_its_card(r, "setParent", parentId=None), True, False),
    "ignores_practice": (
        lambda r: r.after("setEnablePractice", "unit", enablePractice=False)(
            "getEnablePractice", "unit"
        ),
        False,
        True,
    ),
    "flattens_rich_text": (lambda r: text_after(r, RICH[:2]), RICH[:2], ["Albumin lowers"]),
}


# Time passes only in the plugin, so `test_bundled.py` has the costs.
@pytest.mark.parametrize(
    "name", [name for name in attrs.fields_dict(Quirks) if name != "live_costs"]
)
def test_a_quirk_changes_what_remnote_does(name):
    probe, off, on = PROBES[name]
    assert probe(Caller()) == off
    assert probe(Caller(Quirks(**{name: getattr(AWKWARD, name) or True}))) == on
