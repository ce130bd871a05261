"""Plugins that keep to the contract less strictly than the official one."""

import pytest

from tests.support.notes import error_of, own_tags, system_on
from trio_bridge import testing as t


def rewrite_results(system, change):
    """Pass each object in every result through `change`, with the request's action."""
    steps = system.plugin.model.steps

    def apply(value, action):
        if isinstance(value, dict):
            return change({name: apply(member, action) for name, member in value.items()}, action)
        return [apply(item, action) for item in value] if isinstance(value, list) else value

    def changed_steps(frame):
        answer = yield from steps(frame)
        return {name: apply(value, frame["action"]) for name, value in answer.items()}

    system.plugin.model.steps = changed_steps


def without(*names):
    return lambda members, _: {name: v for name, v in members.items() if name not in names}


def with_nulls(members, _):
    return dict.fromkeys(["tags", "aliases", "children", "contentStructured", "hasMore"]) | members


@pytest.mark.parametrize(
    "change",
    [without("headline"), without("remType"), without("childrenTotal", "kind"), with_nulls],
    ids=["no headline", "no type", "no details", "nulls"],
)
async def test_members_that_are_absent_or_null_lose_no_note(autojump_clock, change):
    async with system_on() as system:
        rewrite_results(system, change)
        content = "outer [[Inbox]]\n  inner"
        made = await system.call("remnote_create_note", title="Top", content=content, tags=["new"])
        text = await system.call("remnote_read_note", remId=made["remId"])
        tree = await system.call("remnote_read_note", remId="Top", contentMode="structured")
    assert text["content"] == "- outer [[Inbox]]\n  - inner\n"
    assert [tag["name"] for tag in tree["tags"]] == ["new"]
    (outer,) = tree["contentStructured"]
    assert [outer["remId"], outer["children"][0]["remId"]] == made["remIds"][1:]


def garble_reads_after_the_write(system):
    written = False

    def change(members, action):
        nonlocal written
        written |= action.startswith("update")
        return {} if written and action in ("read_note", "search") else members

    rewrite_results(system, change)


@pytest.mark.parametrize(
    ("version", "arguments"),
    [
        ("0.17.0", {"addTags": ["study"]}),
        ("0.5.0", {"addTags": ["study"]}),
        ("0.8.0", {"appendContent": "line"}),
    ],
)
async def test_a_garbled_read_back_does_not_fail_the_write(autojump_clock, version, arguments):
    async with system_on(version) as system:
        garble_reads_after_the_write(system)
        result = await system.call("remnote_update_note", remId="inbox", **arguments)
    assert result["warnings"]


def claiming(version, real):
    plugin = t.SimulatedPlugin(real)
    plugin.model.reported_version = version
    return t.open_system(plugin)


tagged_writes = pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("remnote_create_note", {"title": "x", "tags": ["study"]}),
        ("remnote_append_journal", {"content": "x", "tagRemIds": ["tag-study"]}),
    ],
)


@tagged_writes
async def test_a_newer_plugin_is_spoken_to_as_the_newest(autojump_clock, tool, arguments):
    async with claiming("0.19.0", real="0.17.0") as system:
        made = await system.call(tool, **arguments)
        assert "unverified" not in made
        assert own_tags(system, made["remId"]) == ["study"]


@tagged_writes
async def test_a_fork_that_drops_tags_is_found_out(autojump_clock, tool, arguments):
    async with claiming("1.2.0", real="0.14.0") as system:
        error = await error_of(system, tool, **arguments)
        assert "'study' is not on" in error.message
        assert "Applied" in error.message
