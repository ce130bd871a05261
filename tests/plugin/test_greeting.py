"""How the plugin greets, pongs and redials: the JavaScript and its twin alike."""

import trio

from tests.plugin.stage import LIMITS, outcome, read, write
from trio_bridge import __version__


async def test_the_hello_names_the_plugin_and_the_knowledge_base(line, front):
    assert line.path == "/?plugin=bundled"
    assert line.hello == {
        "type": "bundled_hello",
        "protocol": 1,
        "release": __version__,
        "knowledgeBase": {"_id": front.notes.id, "name": front.notes.name},
    }
    await line.quiet()


async def test_with_no_welcome_it_answers_nothing_hangs_up_and_dials_again(plugin, bridge, front):
    line = await bridge.accept()
    await line.receive()
    await line.send(id="probe", action="get_status", payload={})
    await line.send(type="companion_info", kind="mcp-server", version="0.1.0")
    await line.send(type="welcome", protocol=2)
    await line.send(type="ping")
    await line.begin(write("inbox"))
    assert await line.until_closed() == []
    assert trio.current_time() - line.began > 1.5
    assert front.asked() == []

    line = await bridge.welcome()
    await trio.sleep(2.2)  # A welcome lasts.
    assert outcome(await line.run(read("inbox"))) == (1, None)


async def test_classic_actions_and_stray_frames_get_no_answer(line, front):
    await line.send(id="a", action="get_status", payload={})
    await line.send(id="b", action="create_note", payload={"calls": [write("inbox")], **LIMITS})
    await line.send(action="relay.run", payload={"calls": [write("inbox")], **LIMITS})
    await line.send(type="news")
    for message in ("{", "[]", "null", '"ping"', b"\x00"):
        await line.socket.send_message(message)
    assert outcome(await line.run(read("kitchen"))) == (1, None)
    assert front.asked() == ["kitchen"]


async def test_the_pause_between_dials_grows_to_a_cap_and_a_welcome_resets_it(plugin, bridge):
    pauses, ended = [], None
    for turn in range(8):
        line = await (bridge.welcome() if turn == 6 else bridge.accept())
        pauses.append(ended and line.began - ended)
        if turn == 6:
            await line.quiet()
        ended = trio.current_time()
        await line.socket.aclose()
    # They are 0.25, 0.5, 1, 2, 3, 3 and 0.25 s. With no cap the sixth would be 8 s.
    assert 2.9 < pauses[6] < 7.9
    assert pauses[7] < pauses[6] - 1
