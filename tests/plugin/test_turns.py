"""Which lists wait for which: the JavaScript and its twin alike."""

from tests.plugin.stage import outcome, read, write


async def test_writing_lists_run_one_at_a_time_and_a_read_sees_those_before_it(line, front):
    held = front.hold("rem.setText", remId="inbox")
    first = await line.begin(write("inbox"), write("kitchen", "First"))
    second = await line.begin(read("trips"), write("kitchen", "Second"))
    reading = await line.begin(read("kitchen", pick=["text"]))
    await held.wait()
    await line.quiet()
    assert front.asked() == ["inbox"]
    held.release()
    assert [outcome(await line.result(each)) for each in (first, second)] == [(2, None)] * 2
    assert (await line.result(reading))["answers"] == [{"text": ["Second"]}]


async def test_a_slow_read_holds_up_nothing(line, front):
    held = front.hold("rem.findOne", remId="inbox")
    slow = await line.begin(read("inbox"))
    await held.wait()
    assert outcome(await line.run(read("kitchen"))) == (1, None)
    assert outcome(await line.run(write("kitchen"))) == (1, None)
    held.release()
    assert (await line.result(slow))["answers"] == [{"_id": "inbox"}]


async def test_a_list_stopped_while_it_waits_answers_at_once_and_lets_nobody_past(line, front):
    held = front.hold("rem.setText", remId="inbox")
    first = await line.begin(write("inbox"))
    await held.wait()
    cancelled = await line.begin(write("trips"))
    await line.send(type="cancel", id=cancelled)
    assert outcome(await line.result(cancelled)) == (0, "cancelled")
    assert outcome(await line.run(write("trips"), budgetMs=20)) == (0, "budget")

    last = await line.begin(read("inbox", pick=["text"]))
    await line.quiet()
    held.release()
    await line.result(first)
    assert (await line.result(last))["answers"] == [{"text": ["New"]}]
    assert "trips" not in front.asked()


async def test_a_closed_socket_stops_its_lists_and_the_next_one_waits_for_them(line, bridge, front):
    held = front.hold("rem.setText", remId="inbox")
    await line.begin(write("inbox"), write("kitchen"))
    await line.begin(write("trips"))
    await held.wait()
    await line.socket.aclose()

    line = await bridge.welcome()
    reading = await line.begin(read("inbox", pick=["text"]))  # It has the first list's id.
    await line.quiet()
    held.release()
    assert (await line.result(reading))["answers"] == [{"text": ["New"]}]
    await line.quiet()
    assert front.asked() == ["inbox", "inbox"]


async def test_one_list_too_many_gets_an_error_and_the_rest_run(line, front):
    held = front.hold("rem.setText")
    accepted = {await line.begin(write("inbox"))}
    for _ in range(255):
        accepted.add(await line.begin(read("inbox")))
    extra = await line.begin(write("kitchen"))
    reply = await line.receive()
    assert reply.keys() == {"id", "error"} and reply["id"] == extra
    held.release()
    replies = [await line.receive() for _ in accepted]
    assert {each["id"] for each in replies if outcome(each["result"]) == (1, None)} == accepted
    assert front.title("kitchen") == "Kitchen"
    assert outcome(await line.run(write("kitchen"))) == (1, None)
