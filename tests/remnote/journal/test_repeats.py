"""What a write, and then its repeat, answer and leave behind under each fault."""

import pytest
import trio
from attrs import frozen

from tests.support.notes import (
    DIALECTS,
    error_of,
    every_dialect,
    own_tags,
    system_on,
    titles_under,
    writes_sent,
)
from trio_bridge import testing as t


@frozen
class Case:
    """`settles` is the row of the design that applies to the call's last step."""

    tool: str
    arguments: dict
    settles: str
    copies: object  # Counts the effect in the notes.
    actions: dict  # The plugin's action for the last step, by dialect.
    nth: int = 1


def everywhere(action, dialects="ABCDE"):
    return dict.fromkeys(dialects, action)


def titled(text):
    return lambda system: sum(text in note.title for note in system.notes.notes.values())


APPEND = everywhere("update_note", "ABC") | everywhere("insert_children", "DE")
RETAG = everywhere("update_note", "ABC") | everywhere("update_tags", "DE")

CASES = {
    "create under a parent": Case(
        "remnote_create_note",
        {"title": "Marked", "content": "one\n  two", "parentId": "inbox", "tags": ["study"]},
        "look",
        titled("Marked"),
        everywhere("create_note"),
    ),
    "create at the top": Case(
        "remnote_create_note",
        {"title": "Marked"},
        "reply",
        titled("Marked"),
        everywhere("create_note"),
    ),
    "journal": Case(
        "remnote_append_journal",
        {"content": "Marked"},
        "reply",
        titled("Marked"),
        everywhere("append_journal"),
    ),
    "retitle": Case(
        "remnote_update_note",
        {"remId": "inbox", "title": "Marked"},
        "resend",
        titled("Marked"),
        everywhere("update_note"),
    ),
    "append": Case(
        "remnote_update_note",
        {"remId": "inbox", "appendContent": "- **Marked** >> back\n  - nested"},
        "look",
        titled("Marked"),
        APPEND,
    ),
    "tag by name": Case(
        "remnote_update_note",
        {"remId": "inbox", "addTags": ["study"]},
        "resend",
        lambda system: own_tags(system, "inbox").count("study"),
        RETAG,
    ),
    "tag by id": Case(
        "remnote_update_tags",
        {"remId": "inbox", "addTagRemIds": ["tag-study"]},
        "resend",
        lambda system: own_tags(system, "inbox").count("study"),
        {dialect: RETAG[dialect] for dialect in "BCDE"},
    ),
    "insert": Case(
        "remnote_insert_children",
        {"parentRemId": "inbox", "content": "Marked", "position": "last"},
        "look",
        titled("Marked"),
        APPEND,
    ),
    "replace": Case(
        "remnote_replace_children",
        {"parentRemId": "inbox", "content": "Marked"},
        "reply",
        titled("Marked"),
        everywhere("update_note", "BC") | everywhere("replace_children", "DE"),
    ),
    "move": Case(
        "remnote_move_note",
        {"remId": "telescope", "newParentRemId": "trips", "dryRun": False}
        | {"expectedOldParentRemId": "inbox"},
        "resend",
        lambda system: int(system.notes.notes["telescope"].parent == "trips"),
        {"E": "move_note"},
    ),
    "document status": Case(
        "remnote_set_document_status",
        {"remId": "planets", "isDocument": True, "dryRun": False, "expectedOldRemType": "text"},
        "resend",
        lambda system: int(system.notes.notes["planets"].document),
        {"E": "set_document_status"},
        nth=2,  # The first is its own preview.
    ),
    "property": Case(
        "remnote_set_property",
        {"remId": "moon", "tagRemId": "films", "propertyRemId": "year"}
        | {"value": {"kind": "text", "text": "Marked"}},
        "resend",
        lambda system: str(system.notes.to_json()).count("Marked"),
        {"E": "set_property"},
    ),
}

DONE, UNKNOWN = "done", "unknown"

# For each fault: the repeat's answer and the copies at the end, by how the step settles.
#                                      resend       look          reply
TABLE = {
    "reply late": (t.ReplyLate, [7], [(DONE, 1), (DONE, 1), (DONE, 1)]),
    "reply lost": (t.ReplyLost, [], [(DONE, 1), (DONE, 1), (UNKNOWN, 1)]),
    "applied late": (t.AppliedLate, [7], [(DONE, 1), (DONE, 1), (DONE, 1)]),
    "never applied": (t.NeverApplied, [], [(DONE, 1), (UNKNOWN, 0), (UNKNOWN, 0)]),
    "still running": (t.StillRunning, [30], [(DONE, 1), (UNKNOWN, 1), (UNKNOWN, 1)]),
    "disconnect": (t.Reset, [], [(DONE, 1), (DONE, 1), (UNKNOWN, 1)]),
    "cancelled": (t.ClientCancels, [], [(DONE, 1), (DONE, 1), (DONE, 1)]),
}
ROWS = [
    pytest.param(case, dialect, fault, id=f"{name}-{dialect}-{fault}")
    for name, case in CASES.items()
    for dialect in case.actions
    for fault in TABLE
]


async def answer_of(window, tool, arguments):
    try:
        result = await window.call(tool, **arguments)
    except t.CallError as error:
        return error.failure, error.message
    return DONE, result


@pytest.mark.parametrize(("case", "dialect", "fault"), ROWS)
async def test_a_repeat_never_adds_a_second_copy(autojump_clock, case, dialect, fault):
    kind, parameters, answers = TABLE[fault]
    expected_answer, expected_copies = answers[["resend", "look", "reply"].index(case.settles)]
    async with system_on(DIALECTS[dialect], windows=2) as system:
        system.plugin.settings.accept_replace_operation = True
        first, second = system.windows
        system.fault(kind(*parameters, action=case.actions[dialect], nth=case.nth))

        assert (await answer_of(first, case.tool, case.arguments))[0] == UNKNOWN
        sent = len(writes_sent(system))
        answer, result = await answer_of(second, case.tool, case.arguments)
        await trio.sleep(60)

        assert (answer, case.copies(system)) == (expected_answer, expected_copies)
        if answer == DONE:
            assert result["replayed"] is True
        else:
            assert "force: true" in result
        if case.settles != "resend":
            assert len(writes_sent(system)) == sent
        assert await system.leaks() == []


STEPS = {"remId": "inbox", "title": "Tray", "appendContent": "Marked", "addTags": ["study"]}


@every_dialect
async def test_a_disconnect_between_steps_is_reported_and_finished(autojump_clock, version):
    async with system_on(version) as system:
        system.fault(t.CleanClose(after_reply=True, action="update_note", nth=1))
        error = await error_of(system, "remnote_update_note", **STEPS)
        assert error.failure == UNKNOWN
        assert "Applied: title" in error.message

        result = await system.call(
            "remnote_update_note", **STEPS, force="In doubt" in error.message
        )

        assert result["replayed"] is True
        assert sum("title" in request.payload for request in writes_sent(system)) == 1
        assert system.notes.notes["inbox"].title == "Tray"
        assert titles_under(system, "inbox").count("Marked") == 1
        assert own_tags(system, "inbox") == ["study"]


JOURNAL = {"content": "Marked", "timestamp": False}
APPENDING = {"remId": "inbox", "appendContent": "Marked"}


async def test_a_retry_during_the_first_call_shares_its_result(autojump_clock):
    results = []

    async def call(window):
        results.append(await window.call("remnote_append_journal", **JOURNAL))

    async with system_on(windows=3) as system:
        system.fault(t.Latency(3))
        async with trio.open_nursery() as nursery:
            for window in system.windows:
                nursery.start_soon(call, window)
                await trio.sleep(1)
        assert titled("Marked")(system) == 1
        assert [result.get("replayed") for result in results] == [None, True, True]
        assert len({result["remId"] for result in results}) == 1


async def test_a_retry_that_gave_up_waiting_still_counts(autojump_clock):
    async with system_on() as system, trio.open_nursery() as nursery:
        system.fault(t.Latency(3))
        nursery.start_soon(lambda: system.call("remnote_append_journal", **JOURNAL))
        await trio.sleep(1)
        with trio.move_on_after(1):
            await system.call("remnote_append_journal", **JOURNAL)
        await trio.sleep(5)
        assert (await system.call("remnote_append_journal", **JOURNAL))["replayed"]
        assert titled("Marked")(system) == 1


async def test_the_same_call_after_a_success_or_a_replay_runs_again(autojump_clock):
    async with system_on() as system:
        with system.fault(t.ReplyLate(6)):
            await error_of(system, "remnote_append_journal", **JOURNAL)
        spelt_otherwise = {"content": "Marked\r\n", "timestamp": "false", "tagRemIds": None}
        assert (await system.call("remnote_append_journal", **spelt_otherwise))["replayed"]
        for copies in (2, 3):
            assert "replayed" not in await system.call("remnote_append_journal", **JOURNAL)
            assert titled("Marked")(system) == copies


async def test_force_or_an_hour_sends_it_anyway(autojump_clock):
    async with system_on() as system:
        with system.fault(t.NeverApplied()):
            await error_of(system, "remnote_append_journal", **JOURNAL)
            await error_of(system, "remnote_update_note", remId="inbox", title="Tray")
            await error_of(system, "remnote_create_note", title="Late")
        await system.call("remnote_append_journal", **JOURNAL, force=True)
        assert titled("Marked")(system) == 1
        await trio.sleep(3601)
        assert "replayed" not in await system.call("remnote_create_note", title="Late")


async def test_a_forced_resend_that_was_refused_does_not_hide_the_first(autojump_clock):
    async with system_on() as system:
        with system.fault(t.ReplyLost()):
            await error_of(system, "remnote_append_journal", **JOURNAL)
        system.plugin.settings.accept_write_operations = False
        await error_of(system, "remnote_append_journal", **JOURNAL, force=True)
        system.plugin.settings.accept_write_operations = True
        assert (await error_of(system, "remnote_append_journal", **JOURNAL)).failure == UNKNOWN
        assert titled("Marked")(system) == 1


@every_dialect
async def test_a_line_that_was_there_before_is_no_proof(autojump_clock, version):
    async with system_on(version) as system:
        await system.call("remnote_update_note", **APPENDING)
        action = writes_sent(system)[-1].action
        with system.fault(t.NeverApplied(action=action)):
            await error_of(system, "remnote_update_note", **APPENDING)
        assert (await error_of(system, "remnote_update_note", **APPENDING)).failure == UNKNOWN


@every_dialect
async def test_a_second_copy_meant_as_such_is_proved(autojump_clock, version):
    async with system_on(version) as system:
        await system.call("remnote_update_note", **APPENDING)
        with system.fault(t.ReplyLost(action=writes_sent(system)[-1].action)):
            await error_of(system, "remnote_update_note", **APPENDING)
        assert (await system.call("remnote_update_note", **APPENDING))["replayed"]
        assert titled("Marked")(system) == 2


@every_dialect
@pytest.mark.parametrize("rival_fault", [t.ReplyDuplicated, t.ReplyLost], ids=["done", "in doubt"])
async def test_a_line_that_another_entry_added_is_no_proof(autojump_clock, version, rival_fault):
    creating = {"title": "Marked", "parentId": "inbox"}
    async with system_on(version) as system:
        with system.fault(t.NeverApplied(action="create_note")):
            await error_of(system, "remnote_create_note", **creating)
        action = APPEND[next(name for name, v in DIALECTS.items() if v == version)]
        with system.fault(rival_fault(action=action)):
            await answer_of(system, "remnote_update_note", APPENDING)
        assert titled("Marked")(system) == 1
        assert (await error_of(system, "remnote_create_note", **creating)).failure == UNKNOWN


async def test_two_entries_in_doubt_each_claim_their_own_copy(autojump_clock):
    creating = {"title": "Marked", "parentId": "inbox"}
    async with system_on() as system:
        with system.fault(t.ReplyLost(action="create_note")):
            await error_of(system, "remnote_create_note", **creating)
        with system.fault(t.ReplyLost(action="insert_children")):
            await error_of(system, "remnote_update_note", **APPENDING)
        one = await system.call("remnote_create_note", **creating)
        other = await system.call("remnote_update_note", **APPENDING)
        assert {one["remId"], other["remIds"][1]} == {n.id for n in system.notes.titled("Marked")}


@pytest.mark.parametrize("lost", ["nested line", "tag"])
async def test_part_of_a_note_is_no_proof(autojump_clock, lost):
    arguments = CASES["create under a parent"].arguments
    async with system_on() as system:
        with system.fault(t.ReplyLost(action="create_note")):
            await error_of(system, "remnote_create_note", **arguments)
        if lost == "tag":
            system.notes.untag(system.notes.titled("Marked")[0].id, "tag-study")
        else:
            system.notes.remove(system.notes.titled("two")[0].id)
        assert (await error_of(system, "remnote_create_note", **arguments)).failure == UNKNOWN


@pytest.mark.parametrize(("version", "width"), [("0.17.0", 501), ("0.6.0", 0)])
async def test_without_a_look_only_a_late_reply_settles(autojump_clock, version, width):
    arguments = {"title": "Marked", "parentId": "inbox"}
    async with system_on(version) as system:
        for number in range(width):
            system.notes.add(f"item {number}", "inbox")
        system.fault(t.ReplyLate(20, action="create_note"))
        for _ in range(2):
            assert (await error_of(system, "remnote_create_note", **arguments)).failure == UNKNOWN
        await trio.sleep(20)
        assert (await system.call("remnote_create_note", **arguments))["replayed"]
        assert titled("Marked")(system) == 1


async def test_a_later_write_makes_only_the_overwriting_steps_new(autojump_clock):
    arguments = {"remId": "inbox", "title": "Tray", "appendContent": "Marked"}
    async with system_on() as system:
        with system.fault(t.ReplyLate(6, action="insert_children")):
            await error_of(system, "remnote_update_note", **arguments)
        await system.call("remnote_update_note", remId="inbox", title="Basket")
        await system.call("remnote_update_note", **arguments)
        assert system.notes.notes["inbox"].title == "Tray"
        assert titled("Marked")(system) == 1


async def test_a_repeat_keeps_the_parent_that_its_name_first_meant(autojump_clock):
    arguments = {"title": "Inbox", "parentId": "Inbox"}
    async with system_on() as system:
        with system.fault(t.ReplyLost(action="create_note")):
            await error_of(system, "remnote_create_note", **arguments)
        assert (await system.call("remnote_create_note", **arguments))["replayed"]
        assert titles_under(system, "inbox").count("Inbox") == 1


async def test_a_refusal_can_be_retried_once_its_cause_is_fixed(autojump_clock):
    async with system_on() as system:
        system.plugin.settings.accept_write_operations = False
        error = await error_of(system, "remnote_append_journal", **JOURNAL)
        assert error.failure == "refused"
        assert "Turn on write operations" in error.message
        assert "Nothing was written" in error.message
        system.plugin.settings.accept_write_operations = True
        assert "replayed" not in await system.call("remnote_append_journal", **JOURNAL)


async def test_an_error_is_resent_only_if_a_look_shows_that_nothing_landed(autojump_clock):
    arguments = {"remId": "inbox", "appendContent": "Marked\nsecond\nthird"}
    async with system_on() as system:
        with system.fault(t.ErrorReply(action="insert_children")):
            await error_of(system, "remnote_update_note", **arguments)
        with system.fault(t.PartlyApplied(2, action="insert_children")):
            error = await error_of(system, "remnote_update_note", **arguments)
        assert "Perhaps in part: append" in error.message
        error = await error_of(system, "remnote_update_note", **arguments)
        assert error.failure == "refused"
        assert "1 of these lines are inside" in error.message
        assert titled("Marked")(system) == 1


async def test_a_failed_look_is_not_sent_and_safe_to_repeat(autojump_clock):
    async with system_on() as system:
        with system.fault(t.ReplyLost(action="read_note")):
            error = await error_of(system, "remnote_update_note", **APPENDING)
        assert (error.failure, writes_sent(system)) == ("not sent", [])
        assert "replayed" not in await system.call("remnote_update_note", **APPENDING)


@pytest.mark.parametrize("tool", ["remnote_read_note", "remnote_update_note"])
async def test_a_read_lost_with_its_owner_is_sent_again(autojump_clock, tool):
    arguments = APPENDING if "update" in tool else {"remId": "inbox"}
    async with system_on(windows=2) as system:
        (guest,) = system.guests
        system.fault(t.OwnerDies(action="read_note", nth=1))
        assert (await guest.call(tool, **arguments))["remId"] == "inbox"
        assert system.owner is guest


async def test_a_reply_that_reaches_the_next_owner_settles_the_write(autojump_clock):
    async with system_on(windows=2) as system:
        owner, guest = system.owner, system.guests[0]
        system.fault(t.ReplyLate(3, action="append_journal"))
        system.fault(t.OwnerDies(action="append_journal", nth=1))
        await error_of(owner, "remnote_append_journal", **JOURNAL)
        assert (await guest.call("remnote_history"))["entries"][0]["outcome"] == UNKNOWN
        await trio.sleep(4)

        (entry,) = (await guest.call("remnote_history"))["entries"]
        (note,) = system.notes.titled("Marked")
        assert (entry["outcome"], entry["steps"][0]["remIds"]) == (DONE, [note.id])
        assert (await guest.call("remnote_append_journal", **JOURNAL))["remId"] == note.id


async def test_a_hung_owner_costs_a_write_one_deadline(autojump_clock):
    async with system_on(windows=2) as system:
        system.owner.process.freeze()
        start = trio.current_time()
        error = await error_of(system.guests[0], "remnote_append_journal", **JOURNAL)
        assert error.failure == "not sent"
        assert str(system.owner.process.pid) in error.message
        assert trio.current_time() - start < 5.5


@pytest.mark.parametrize(
    "first", [t.ReplyLost(action="read_note"), t.ErrorReply("Note not found", action="read_note")]
)
async def test_history_follows_a_repeat_that_was_killed(autojump_clock, first):
    async with system_on(windows=2) as system:
        with system.fault(first):
            await error_of(system, "remnote_update_note", **APPENDING)
        system.fault(t.GuestDies(action="insert_children", nth=1))
        await error_of(system.guests[0], "remnote_update_note", **APPENDING)
        await trio.sleep(1)
        (entry,) = (await system.owner.call("remnote_history"))["entries"]
        assert (entry["outcome"], titled("Marked")(system)) == (DONE, 1)


async def test_a_look_never_calls_a_failed_step_done(autojump_clock):
    arguments = {"content": "Marked", "parentId": "inbox", "tags": ["study"]}
    async with system_on("0.12.0") as system:  # Which shows no tags.
        with system.fault(t.PartlyApplied(1, action="create_note")):
            await error_of(system, "remnote_create_note", **arguments)
        (note,) = system.notes.titled("Marked")
        assert own_tags(system, note.id) == []
        assert (await error_of(system, "remnote_create_note", **arguments)).failure == "refused"
        assert titled("Marked")(system) == 1


async def test_a_replacement_that_runs_anew_waits_for_the_first(autojump_clock):
    arguments = {"parentRemId": "inbox", "content": "a\nb\nc"}
    async with system_on() as system:
        system.plugin.settings.accept_replace_operation = True
        system.fault(t.StillRunning(8, 2, action="replace_children", nth=1))
        await error_of(system, "remnote_replace_children", **arguments)
        await system.call("remnote_update_note", remId="inbox", title="Tray")
        await system.call("remnote_replace_children", **arguments)
        await trio.sleep(60)
        assert titles_under(system, "inbox") == ["a", "b", "c"]


@pytest.mark.parametrize("dialect", "ABC")
@pytest.mark.parametrize("second", ["inbox", "trips"], ids=["repeat", "other call"])
async def test_a_tag_that_a_stalled_request_is_making_is_made_once(autojump_clock, dialect, second):
    async with system_on(DIALECTS[dialect], windows=2) as system:
        system.fault(t.StillRunning(8, 1, action="update_note", nth=1))
        await error_of(system, "remnote_update_note", remId="inbox", addTags=["fresh"])
        await system.windows[1].call("remnote_update_note", remId=second, addTags=["fresh"])
        await trio.sleep(60)
        assert len(system.notes.titled("fresh")) == 1
        assert "fresh" in own_tags(system, second)
