"""One list of calls, and each way in which it can end: the JavaScript and its twin alike."""

import json
import re

import trio

from tests.plugin.stage import LIMITS, outcome, read, write
from tests.support.project import ROOT
from trio_bridge.testing.relay import ALLOWED, WRITES

NEVER = (
    *("rem.remove", "rem.removeTagAndSlots", "card.remove", "card.updateCardRepetitionStatus"),
    *("transaction", "storage.setLocal", "storage.getSynced", "richText.toMarkdown"),
    *("settings.registerBooleanSetting", "constructor", ""),
)


def call(method, **args):
    return {"method": method, "args": args}


async def test_calls_run_in_order_and_give_remnotes_raw_answers(line, front):
    text = 'Zoë 腎臓 🪐 "x" \\ \u2028'
    calls = [write("largest", text), call("rem.findOne", remId="largest")]
    calls += [call("rem.getCards", remId="largest"), call("rem.findOne", remId="nowhere")]
    result = await line.run(*calls)
    note, cards = (front.remnote.answer(*each.values())["response"] for each in calls[1:3])
    assert result == {"answers": [None, note, cards, None], "stopped": None}
    assert note["text"] == [text] and "u" in note and cards[0]["cardType"] == "f"
    assert front.calls[-4:] == [tuple(each.values()) for each in calls]
    assert await line.run() == {"answers": [], "stopped": None}


async def test_pick_narrows_objects_and_leaves_all_else(line, front):
    picking = call("rem.findMany") | {"pick": ["_id", "type"]}
    for answer, picked in [
        ({"_id": "a", "text": ["x"]}, {"_id": "a"}),
        ([{"_id": "a", "type": None, "u": 1}, None], [{"_id": "a", "type": None}, None]),
        (["text", [{"u": 1}], 0], ["text", [{"u": 1}], 0]),
        (False, False),
        ("", ""),
    ]:
        front.canned["rem.findMany"] = {"response": answer}
        assert (await line.run(picking))["answers"] == [picked]


async def test_expect_compares_json_values(line, front):
    for answer, expected, same in [
        ({"a": [{"b": 1, "c": 2}], "d": None}, {"d": None, "a": [{"c": 2, "b": 1}]}, True),
        (None, None, True),
        (1, 1.0, True),
        ([1, 2], [2, 1], False),
        ({"a": None}, {}, False),
        (True, 1, False),
        ("1", 1, False),
        ([], {}, False),
        (False, None, False),
        (None, False, False),
    ]:
        front.canned["rem.findMany"] = {} if answer is None else {"response": answer}
        result = await line.run(call("rem.findMany") | {"expect": expected})
        assert outcome(result) == ((1, None) if same else (0, "expect")), (answer, expected)


async def test_another_answer_than_expected_stops_the_write_after_it(line, front):
    stale = read("kitchen", pick=["text"], expect={"text": ["Cellar"]})
    result = await line.run(read("inbox", expect={"_id": "inbox"}), stale, write("kitchen"))
    assert outcome(result) == (1, "expect")
    assert result["stopped"]["found"] == {"text": ["Kitchen"]}
    assert front.title("kitchen") == "Kitchen"


async def test_an_error_stops_the_list_with_remnotes_words(line, front):
    result = await line.run(write("inbox"), write("nowhere"), write("kitchen"))
    assert outcome(result) == (1, "error")
    assert result["stopped"]["message"] == "Rem not found: nowhere"
    assert (front.title("inbox"), front.title("kitchen")) == ("New", "Kitchen")


async def test_one_forbidden_call_keeps_the_whole_list_from_running(line, front):
    for method in NEVER:
        assert outcome(await line.run(write("inbox"), call(method))) == (0, "forbidden"), method
    assert front.asked() == []


async def test_the_setting_forbids_exactly_the_writes_and_is_read_each_time(line, front):
    front.canned = {method: {} for method in ALLOWED - {"settings.getSetting"}}
    for forbids in (True, False):
        front.remnote.settings["forbid-writes"] = forbids
        for method in sorted(ALLOWED):
            before = len(front.asked())
            result = await line.run(read("inbox"), call(method, settingId="forbid-writes"))
            refused = forbids and method in WRITES
            assert outcome(result) == ((0, "readOnly") if refused else (2, None)), method
            assert len(front.asked()) - before == (0 if refused else 1)


def test_the_javascript_allows_no_more_than_its_twin():
    source = (ROOT / "trio_bridge/plugin/allow-list.js").read_text("utf-8")
    assert set(re.findall(r'"(.*?)"', source)) == ALLOWED


async def test_nothing_is_written_if_the_setting_cannot_be_read(line, front):
    front.hold("settings.getSetting", settingId="forbid-writes")
    assert outcome(await line.run(write("inbox"), callLimitMs=50)) == (0, "error")
    front.canned["settings.getSetting"] = {"error": "Not now"}
    assert outcome(await line.run(write("inbox"))) == (0, "error")
    assert front.asked() == []


async def test_a_cancel_stops_its_own_list_before_the_next_call(line, front):
    held = front.hold("rem.setText", remId="inbox")
    first = await line.begin(write("inbox"), write("kitchen"))
    second = await line.begin(write("trips"))
    await held.wait()
    await line.send(type="cancel", id="unknown")
    await line.send(type="cancel", id=first)
    await line.quiet()
    held.release()
    assert outcome(await line.result(first)) == (1, "cancelled")
    assert outcome(await line.result(second)) == (1, None)
    assert front.asked() == ["inbox", "trips"]

    await line.send(type="cancel", id=first)
    await line.quiet()


async def test_a_spent_budget_stops_the_list_before_the_next_call(line, front):
    assert outcome(await line.run(write("trips"), budgetMs=0)) == (0, "budget")
    held = front.hold("rem.findOne", remId="inbox")
    request = await line.begin(read("inbox"), read("kitchen"), budgetMs=1000)
    await held.wait()
    await trio.sleep(1.01)
    held.release()
    assert outcome(await line.result(request)) == (1, "budget")
    assert front.asked() == ["inbox"]


async def test_an_unanswered_call_times_out_and_its_late_answer_is_dropped(line, front):
    held = front.hold("rem.setText", remId="inbox")
    result = await line.run(read("trips"), write("inbox"), write("kitchen"), callLimitMs=1000)
    assert outcome(result) == (1, "timeout")
    assert outcome(await line.run(write("trips"))) == (1, None)
    held.release()
    assert (await line.run(read("planets")))["answers"] == [{"_id": "planets"}]
    assert "kitchen" not in front.asked()


async def test_the_size_of_the_answers_is_counted_to_the_character(line, front):
    front.canned["rem.findMany"] = {"response": ['é🪐"\n', {"a": 1}]}
    calls = [read("inbox"), call("rem.findMany")]
    answers = (await line.run(*calls))["answers"]
    as_json = json.dumps(answers, ensure_ascii=False, separators=(",", ":"))
    size = len(as_json.encode("utf-16-le")) // 2
    assert outcome(await line.run(*calls, maxChars=size)) == (2, None)
    assert outcome(await line.run(*calls, write("trips"), maxChars=size - 1)) == (1, "size")
    assert front.title("trips") == "Trips"
    # `found` could be of any size.
    assert outcome(await line.run(read("inbox", expect=1), maxChars=5)) == (0, "size")


async def test_a_request_of_another_shape_gets_an_error(line, front):
    good = {"calls": [write("inbox")], **LIMITS}
    payloads = [None, [], {}, good | {"calls": {}}]
    payloads += [good | {name: bad} for name in LIMITS for bad in (None, "5", True, -1, 2**31)]
    calls = [None, "rem.findOne", {"method": "rem.getAll"}, {"method": 1, "args": {}}]
    calls += [read("inbox") | bad for bad in ({"args": []}, {"pick": "_id"}, {"pick": [1]})]
    payloads += [good | {"calls": [write("inbox"), bad]} for bad in calls]
    requests = [{"action": "relay.run", "payload": payload} for payload in payloads]
    for request in [*requests, {"action": "relay.run"}, {"action": "relay.new", "payload": good}]:
        await line.send(id="bad", **request)
        reply = await line.receive()
        assert reply.keys() == {"id", "error"} and reply["id"] == "bad", request
    assert front.asked() == []
