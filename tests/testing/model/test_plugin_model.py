import itertools
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.testing.model.asking import Plugin
from trio_bridge.testing.model import VERSIONS, KnowledgeBase


@pytest.mark.parametrize(
    ("version", "reported", "dialect"),
    [
        ("original", "1.1.0", "A"),
        ("0.3.2", "1.1.0", "A"),
        ("0.5", "0.5.0", "A"),
        ("v0.6.1", "0.6.1", "B"),
        ("0.10.0", "0.10.0", "C"),
        ("0.15.0", "0.15.0", "D"),
        ("head", "0.17.0", "E"),
        ("0.18", "0.18.0", "E"),
    ],
)
def test_versions(version, reported, dialect):
    plugin = Plugin(version)
    assert (plugin.ask("get_status")["pluginVersion"], plugin.version.dialect) == (
        reported,
        dialect,
    )
    assert plugin.hello == (None if dialect == "A" else {"type": "hello", "version": reported})


@pytest.mark.parametrize("version", ["0.2.0", "0.19.0", "latest", "", 0.14])
def test_an_unknown_version_is_refused_with_the_range(version):
    with pytest.raises(ValueError, match=r"Unknown plugin version .* from 0\.3 to 0\.18"):
        Plugin(version)


def test_an_unknown_search_or_setting_is_refused_with_the_choices():
    with pytest.raises(ValueError, match="any-word"):
        Plugin(search="fuzzy")
    with pytest.raises(ValueError, match="auto_tag_rem_id"):
        Plugin().settings.overridden({"autoTagId": "x"})


@pytest.mark.parametrize(
    ("action", "minor"),
    [("search_by_tag", 6), ("read_table", 11), ("update_tags", 15), ("set_property", 17)],
)
def test_an_action_is_unknown_before_its_version(action, minor):
    assert Plugin(f"0.{minor - 1}").refusal(action) == f"Unknown action: {action}"
    assert "Unknown" not in Plugin(f"0.{minor}").refusal(action)


def test_the_write_gate_arrives_in_0_8_and_comes_before_validation():
    old, new = Plugin("0.7"), Plugin("0.8")
    old.settings = new.settings = new.settings.overridden({"acceptWriteOperations": False})
    assert old.refusal("update_note") == "Note not found: undefined"
    assert new.refusal("update_note").startswith("Write operations are disabled")
    assert new.ask("get_status")["acceptWriteOperations"] is False


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (None, "null"),
        (2.0, "2"),
        (0.5, "0.5"),
        ([True, None, [1]], "true,,1"),
        ({}, "[object Object]"),
    ],
)
def test_errors_spell_values_as_javascript_does(value, text):
    assert Plugin().refusal("read_note", remId=value) == f"Note not found: {text}"


def test_an_absurdly_nested_member_is_an_error():
    nested = []
    for _ in range(5000):
        nested = [nested]
    assert "call stack" in Plugin().refusal("read_note", remId=nested)


def test_a_step_is_a_note_touched():
    plugin = Plugin()
    assert len(list(plugin.start("get_status"))) == 0
    assert len(list(plugin.start("read_note", remId="kitchen", depth=1))) == 2
    assert len(list(plugin.start("create_note", title="a", content="b\nc"))) == 3


def test_an_abandoned_replace_leaves_what_it_had_done():
    outlines = []
    for count in range(1, 5):
        plugin = Plugin()
        plugin.settings.accept_replace_operation = True
        steps = plugin.start("replace_children", parentRemId="planets", content="a\nb")
        list(itertools.islice(steps, count))
        steps.close()
        outlines.append(plugin.notes.outline("planets"))
    assert outlines == [
        "- Hottest planet >> Venus\n",
        "",
        "- dummy\n  - b\n- a\n",
        "- dummy\n- a\n- b\n",
    ]


@pytest.mark.parametrize("version", ["original", "0.8", "0.14"])
@pytest.mark.parametrize(("weave", "made"), [(itertools.chain, 1), (itertools.zip_longest, 2)])
def test_interleaved_requests_both_create_a_new_tag(version, weave, made):
    plugin = Plugin(version)
    list(
        weave(*(plugin.start("update_note", remId=n, addTags=["new"]) for n in ("inbox", "trips")))
    )
    assert len(plugin.notes.titled("new")) == made


WELL_FORMED = {
    "search": {"query": "planet", "limit": 1, "parentRemId": "astronomy", "cursor": None},
    "search_by_tag": {"tag": "todo", "tagRemId": "tag-todo", "resultMode": "tagged", "limit": 1},
    "read_note": {"remId": "astronomy", "depth": 2, "childLimit": 2, "maxContentLength": 40},
    "read_table": {"tableRemId": "films", "offset": 0, "limit": 1, "propertyFilter": ["year"]},
    "list_children": {"parentRemId": "inbox", "cursor": None, "view": "full", "ancestorDepth": 1},
    "create_note": {"title": "t", "content": "a\n b", "parentId": "inbox", "tags": ["x", "todo"]},
    "update_note": {"remId": "inbox", "title": "t", "appendContent": "a\nb", "addTags": ["x"]},
    "append_journal": {"content": "a\nb\n[[c]]", "timestamp": True, "tagRemIds": ["tag-todo"]},
    "insert_children": {"parentRemId": "inbox", "content": "a\n b\nc", "position": "first"},
    "replace_children": {"parentRemId": "astronomy", "content": "a\nb"},
    "update_tags": {"remId": "inbox", "addTagRemIds": ["unit"], "removeTagRemIds": ["unit"]},
    "move_note": {"remId": "inbox", "newParentRemId": "unit", "dryRun": False},
    "set_document_status": {"remId": "unit", "isDocument": True, "dryRun": False},
    "set_property": {
        "remId": "inbox",
        "tagRemId": "films",
        "propertyRemId": "year",
        "value": {"kind": "clear"},
    },
}
ODD = [None, True, 0, -1, 1.5, 10**400, float("inf"), "", "\ud83d", "2", "new001", [], [[{}]], {}]
JSON = st.recursive(
    st.sampled_from(ODD) | st.text(max_size=5),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["kind", "text"]), inner),
    max_leaves=4,
)


def ready(version):
    plugin = Plugin(version)
    plugin.settings.accept_replace_operation = True
    return plugin


def check(plugin, answers):
    for answer in answers:
        assert list(json.loads(json.dumps(answer))) in (["result"], ["error"])
    # Loading checks that the notes are still a tree, and that every tag exists.
    assert KnowledgeBase.from_json(plugin.notes.to_json()).outline() == plugin.notes.outline()


@pytest.mark.parametrize("version", VERSIONS)
def test_every_member_takes_every_odd_value(version):
    plugin, answers = ready(version), []
    for (action, payload), value in itertools.product(WELL_FORMED.items(), ODD):
        for odd in [value, *(payload | {member: value} for member in payload)]:
            answers.append(plugin.answer({"action": action, "payload": odd}))
    check(plugin, answers)


MEMBERS = {"replaceContent", "includeContent", "contentMode", "siblingRemId", "tableTitle"}
CHANGES = st.dictionaries(
    st.sampled_from(sorted(MEMBERS.union(*WELL_FORMED.values()))), JSON, max_size=4
)


@settings(max_examples=150)
@given(
    st.sampled_from(VERSIONS),
    st.lists(st.tuples(st.sampled_from(list(WELL_FORMED)), CHANGES), max_size=4),
    st.randoms(use_true_random=False),
)
def test_any_requests_are_answered_while_they_interleave_and_notes_vanish(version, asked, random):
    plugin, answers = ready(version), []
    running = [plugin.start(action, **WELL_FORMED[action] | changes) for action, changes in asked]
    while running:
        steps = random.choice(running)
        try:
            next(steps)
        except StopIteration as finished:
            answers.append(finished.value)
            running.remove(steps)
        if plugin.notes.notes and random.random() < 0.3:
            plugin.notes.remove(random.choice(list(plugin.notes.notes)))
    check(plugin, answers)
