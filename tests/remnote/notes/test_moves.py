import pytest

from tests.support.notes import error_of, system_on, writes_sent
from trio_bridge import testing as t

MOVE = {"remId": "telescope", "newParentRemId": "trips"}
STATUS = {"remId": "telescope", "isDocument": True}
CELL = {"remId": "telescope", "tagRemId": "films", "propertyRemId": "x", "value": {"kind": "clear"}}


@pytest.mark.parametrize("version", ["original", "0.8.0", "0.14.0", "0.15.0", "0.16.0"])
async def test_older_plugins_are_refused_with_the_version_needed(autojump_clock, version):
    async with system_on(version) as system:
        assert "0.17" in (await error_of(system, "remnote_set_property", **CELL)).message
        for tool, given in [("remnote_move_note", MOVE), ("remnote_set_document_status", STATUS)]:
            if version == "0.16.0":
                assert (await system.call(tool, **given))["dryRun"] is True
                continue
            for dry_run in (True, False):
                assert "0.16" in (await error_of(system, tool, dryRun=dry_run, **given)).message
        assert writes_sent(system) == []


@pytest.mark.parametrize("version", ["0.16.0", "0.17.0"])
async def test_a_move_takes_its_place_and_warns_if_it_is_for_good(autojump_clock, version):
    async with system_on(version) as system:
        sibling = system.notes.children("trips")[0].id
        given = {"remId": "kitchen", "newParentRemId": system.notes.notes["trips"].title}
        given |= {"position": "after", "siblingRemId": sibling, "ancestorDepth": 1}
        for dry_run in (True, False):
            result = await system.call("remnote_move_note", dryRun=dry_run, **given)
            assert "cannot be undone" in result["warnings"][0]
            assert result["ancestorsAfter"][0]["remId"] == "trips"
            assert system.notes.notes["kitchen"].parent == (None if dry_run else "trips")
        assert system.notes.children("trips")[1].id == "kitchen"


@pytest.mark.parametrize(
    ("tool", "given", "words"),
    [
        ("move_note", MOVE | {"expectedOldParentRemId": "kitchen"}, "does not match"),
        ("move_note", MOVE | {"position": "before"}, "siblingRemId"),
        ("move_note", MOVE | {"position": "after", "siblingRemId": "kitchen"}, "Sibling note"),
        ("move_note", {"remId": "inbox", "newParentRemId": "telescope"}, "descendants"),
        ("set_document_status", STATUS | {"expectedOldRemType": "concept"}, "Expected old"),
    ],
)
async def test_a_refusal_changes_nothing(autojump_clock, tool, given, words):
    async with system_on() as system:
        before = system.notes.to_json()
        error = await error_of(system, f"remnote_{tool}", dryRun=False, **given)
        assert (error.failure, words in error.message) == (t.Failure.REFUSED, True)
        assert system.notes.to_json() == before


async def test_a_resend_reports_the_change_that_the_first_sending_made(autojump_clock):
    async with system_on() as system:
        status = STATUS | {"dryRun": False, "expectedOldRemType": "text"}
        with system.fault(t.ReplyLost(action="set_document_status", nth=2)):
            await error_of(system, "remnote_set_document_status", **status)
        result = await system.call("remnote_set_document_status", **status)
        assert (result["oldIsDocument"], result["changed"]) == (False, True)
        move = MOVE | {"dryRun": False, "expectedOldParentRemId": "inbox"}
        with system.fault(t.ReplyLost(action="move_note")):
            await error_of(system, "remnote_move_note", **move)
        result = await system.call("remnote_move_note", **move)
        assert (result["oldParentRemId"], result["newParentRemId"]) == ("inbox", "trips")


async def test_a_cell_is_set_by_names_to_each_kind_of_value(autojump_clock):
    async with system_on() as system:
        table = await system.call("remnote_read_table", tableRemId="films")
        column = table["columns"][0]
        given = CELL | {"tagRemId": table["tableName"], "propertyRemId": column["name"]}
        kitchen = system.notes.notes["kitchen"].title
        for value, shown in [
            ({"kind": "text", "text": "1999"}, "1999"),
            ({"kind": "rem_reference", "remId": kitchen}, kitchen),
            ({"kind": "clear"}, ""),
        ]:
            await system.call("remnote_set_property", **given | {"value": value})
            rows = (await system.call("remnote_read_table", tableRemId="films"))["rows"]
            (row,) = [row for row in rows if row["remId"] == "telescope"]
            assert row["values"].get(column["propertyId"], "").strip("[]") == shown
        for wrong in ({"propertyRemId": "Nonesuch"}, {"value": {"kind": "text"}}):
            error = await error_of(system, "remnote_set_property", **given | wrong)
            assert error.failure is t.Failure.REFUSED
