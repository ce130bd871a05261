import pytest

from tests.testing.model.asking import Plugin, ids


def with_moons(version):
    plugin = Plugin(version)
    plugin.notes.add("Europa and Io", id="document", document=True)
    plugin.notes.add("Icy Europa", id="rest-of")
    plugin.notes.add("europa", id="whole")
    return plugin


@pytest.mark.parametrize(
    ("version", "order", "best"),
    [
        ("0.4", ["whole", "document", "rest-of"], "whole"),
        ("0.5", ["document", "whole", "rest-of"], "whole"),
        ("0.6", ["document", "whole", "rest-of"], "document"),
        ("head", ["document", "whole", "rest-of"], "document"),
    ],
)
def test_ranking_regrouping_and_the_limit(version, order, best):
    assert with_moons(version).found("Europa") == order
    assert with_moons(version).found("Europa", limit=1) == [best]


def test_the_two_kinds_of_search():
    strict, live = Plugin(), Plugin(search="any-word")
    assert strict.found("hottest planet") == ["hottest"]
    assert live.found("hottest planet") == ["hottest", "planets", "largest"]
    assert strict.found("ø in") == ["tromso"]
    assert live.found("ø in") == []
    assert strict.found("stellar") == live.found("stellar") == ["parallax"]


def test_live_search_shows_a_new_note_late_although_its_id_works_at_once():
    plugin = Plugin(search="any-word")
    (made,) = plugin.ask("create_note", title="Comet")["remIds"]
    plugin.seconds = 1.9
    assert plugin.found("comet") == []
    assert plugin.ask("read_note", remId=made)["title"] == "Comet"
    plugin.seconds = 2
    assert plugin.found("comet") == [made]


def test_early_content_is_five_children_for_any_truthy_switch():
    plugin = Plugin("original")
    for number in range(6):
        plugin.notes.add(str(number), "aurora")
    (hit,) = plugin.ask("search", query="aurora", includeContent="none")["results"]
    assert hit["content"] == "0\n1\n2\n3\n4"


def test_only_head_scopes_a_search():
    assert Plugin("head").found("planet", parentRemId="planets") == ["largest", "hottest"]
    assert "planets" in Plugin("0.16").found("planet", parentRemId="planets")


def test_a_cursor_pages_the_hits_as_they_were_up_to_a_thousand():
    plugin = Plugin()
    stars = [plugin.notes.add(f"quasar {number}").id for number in range(1100)]
    first = plugin.ask("search", query="quasar", limit=600)
    plugin.notes.remove(stars[700])
    cursor = first["nextCursor"]
    last = plugin.ask("search", query="quasar", limit=600, cursor=cursor, contentMode="markdown")
    assert ids(first["results"] + last["results"]) == stars[:1000]
    assert (last["hasMore"], last["truncated"]) == (False, True)
    assert "does not match" in plugin.refusal("search", query="other", cursor=cursor)
    assert plugin.refusal("search", query="quasar", cursor="2") == "Invalid search cursor"


def test_a_cursor_lapses_after_fifteen_idle_minutes():
    plugin = Plugin()
    cursor = plugin.ask("search", query="planet", limit=1)["nextCursor"]
    for plugin.seconds in (899, 1798):
        assert plugin.found("planet", cursor=cursor) == ["largest", "hottest"]
    plugin.seconds += 901
    assert "expired" in plugin.refusal("search", query="planet", cursor=cursor)


def test_a_cursor_lapses_after_twenty_other_searches():
    plugin = Plugin()
    cursor = plugin.ask("search", query="planet", limit=1)["nextCursor"]
    for _ in range(2):
        for _ in range(19):
            plugin.found("inbox")
        assert plugin.found("planet", cursor=cursor)
    for _ in range(20):
        plugin.found("inbox")
    assert "expired" in plugin.refusal("search", query="planet", cursor=cursor)


@pytest.mark.parametrize(
    ("version", "member", "tag"),
    [("0.6", "tag", " #todo"), ("0.15", "tagRemId", "tag-todo"), ("head", "tagRemId", "tag-todo")],
)
def test_a_tag_finds_each_nearest_document_once(version, member, tag):
    plugin = Plugin(version)
    plugin.notes.tag("unit", "tag-todo")
    plugin.notes.tag("year", "tag-todo")
    results = plugin.ask("search_by_tag", **{member: tag})["results"]
    assert ids(results) == ["astronomy", "inbox", "trips", "films"]
    assert plugin.ask("search_by_tag", **{member: "unit"})["results"] == []
    if version == "head":
        assert ids(results[0]["matchedRems"]) == ["unit", "revise"]


def test_tagged_mode_pages_the_notes_themselves():
    plugin, request = Plugin(), {"tagRemId": "tag-todo", "resultMode": "tagged", "limit": 2}
    cursor = plugin.ask("search_by_tag", **request)["nextCursor"]
    (last,) = plugin.ask("search_by_tag", **request, cursor=cursor)["results"]
    assert (last["remId"], last["contextRemId"]) == ("aurora", "trips")
