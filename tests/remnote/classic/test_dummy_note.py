"""A reload in mid-request leaves lines in the plugin's temporary note. They are not sent again."""

import pytest

from tests.support.notes import DIALECTS, error_of, system_on, titles_under
from trio_bridge import testing as t

CARDS = "\n".join(f"Question {number} >> Answer" for number in range(60))
CALLS = {
    "append": ("remnote_update_note", {"remId": "inbox", "appendContent": CARDS}),
    "create": ("remnote_create_note", {"parentId": "inbox", "title": "Deck", "content": CARDS}),
    "create, no title": ("remnote_create_note", {"parentId": "inbox", "content": CARDS}),
}
IMPORT = "remnote_import", {"parent": "inbox", "content": CARDS}
with_markdown = pytest.mark.parametrize("dialect", [DIALECTS[letter] for letter in "CDE"])
each_call = pytest.mark.parametrize(("tool", "arguments"), CALLS.values(), ids=CALLS)


async def interrupt(system, fault, tool, arguments):
    """Make the call, and give the temporary note that it leaves."""
    for action in ("create_note", "update_note", "insert_children"):
        system.fault(fault(9, action=action))
    await error_of(system, tool, **arguments)
    system.heal()
    [dummy] = system.notes.titled("dummy")
    return dummy


def questions(system):
    return system.notes.outline("inbox").count("Question")


@with_markdown
@each_call
@pytest.mark.parametrize("fault", [t.Reload, t.PartlyApplied])
async def test_even_force_names_the_note_and_doubles_nothing(
    autojump_clock, dialect, tool, arguments, fault
):
    async with system_on(dialect) as system:
        dummy = await interrupt(system, fault, tool, arguments)
        error = await error_of(system, tool, **arguments, force=True)
        count = len(system.notes.children(dummy.id))
        assert count > 50
        assert f"{count} of these lines are inside" in error.message
        assert f"'dummy' ({dummy.id})" in error.message
        assert questions(system) == 60


@with_markdown
@each_call
async def test_once_the_lines_are_moved_out_a_repeat_is_done(
    autojump_clock, dialect, tool, arguments
):
    async with system_on(dialect) as system:
        dummy = await interrupt(system, t.Reload, tool, arguments)
        assert dummy.id in (await error_of(system, tool, **arguments)).message
        for line in system.notes.children(dummy.id):
            system.notes.move(line.id, dummy.parent)
        result = await system.call(tool, **arguments)
        assert questions(system) == 60
        assert dummy.id in str(result["warnings"])


@pytest.mark.parametrize("first", [IMPORT, CALLS["append"]], ids=["import", "append"])
@pytest.mark.parametrize("fault", [t.Reload, t.PartlyApplied])
async def test_an_import_finishes_from_it(autojump_clock, first, fault):
    tool, arguments = IMPORT
    async with system_on() as system:
        dummy = await interrupt(system, fault, *first)
        assert dummy.id in str((await system.call(tool, **arguments, dryRun=True))["warnings"])
        assert dummy.id in str((await system.call(tool, **arguments, force=True))["warnings"])
        assert titles_under(system, dummy.id) == []
        system.notes.remove(dummy.id)
        assert titles_under(system, "inbox")[1:] == [f"Question {n}" for n in range(60)]


@pytest.mark.parametrize("dialect", "CD")
async def test_an_import_names_it_where_the_plugin_cannot_move(autojump_clock, dialect):
    tool, arguments = IMPORT
    async with system_on(DIALECTS[dialect]) as system:
        dummy = await interrupt(system, t.Reload, tool, arguments)
        assert dummy.id in (await error_of(system, tool, **arguments, force=True)).message
        assert questions(system) == 60


@pytest.mark.parametrize(
    ("action", "more"), [("append_journal", {}), ("create_note", {"title": "Deck"})]
)
async def test_with_no_known_parent_a_search_finds_it(autojump_clock, action, more):
    async with system_on() as system:
        with system.fault(t.Reload(9, action=action)):
            await error_of(system, f"remnote_{action}", content=CARDS, **more)
        error = await error_of(system, f"remnote_{action}", content=CARDS, **more, force=True)
        assert system.notes.titled("dummy")[0].id in error.message
        assert system.notes.outline().count("Question") == 60


async def test_a_forced_replacement_keeps_it_out_of_the_copy(autojump_clock):
    async with system_on() as system:
        system.plugin.settings.accept_replace_operation = True
        before, replace = system.notes.outline("planets"), {"parentRemId": "planets"}
        with system.fault(t.Reload(3, action="replace_children")):
            await error_of(system, "remnote_replace_children", **replace, content=CARDS)
        result = await system.call("remnote_replace_children", **replace, content=CARDS, force=True)
        assert result["deleted"] == 2
        await system.call("remnote_undo", entry=result["entry"])
        assert system.notes.outline("planets") == before


async def test_where_search_misses_it_the_advice_names_it(autojump_clock):
    async with system_on() as system:
        system.fault(t.IndexLag(60))
        with system.fault(t.Reload(9, action="append_journal")):
            await error_of(system, "remnote_append_journal", content=CARDS)
        error = await error_of(system, "remnote_append_journal", content=CARDS)
        assert "If the plugin's temporary note 'dummy'" in error.message


async def test_the_users_own_dummy_holds_nothing_up(autojump_clock):
    async with system_on() as system:
        system.notes.add("Pacifier", system.notes.add("dummy", "inbox").id)
        await system.call("remnote_import", parent="inbox", content="dummy\n  Pacifier\nPacifier")
        assert titles_under(system, "inbox")[1:] == ["dummy", "Pacifier"]
