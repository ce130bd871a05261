"""What only the JavaScript has: its frame, its activation, and its settings."""

import trio

from tests.plugin.stage import Bridge, outcome, read, write

KNOWLEDGE_BASE = "kb.getCurrentKnowledgeBaseData"


async def test_it_runs_in_an_opaque_frame_and_registers_its_settings(page, root, bridge, front):
    await page.load(root)
    line = await bridge.welcome()
    assert line.headers[b"origin"] == b"null"
    assert front.remnote.settings == {"forbid-writes": False, "bridge-url": ""}


async def test_the_knowledge_base_is_null_if_remnote_does_not_tell(page, root, bridge, front):
    await page.load(root)
    for reply in ({"error": "No such scope"}, {}):
        line = await bridge.welcome()
        front.canned[KNOWLEDGE_BASE] = reply
        await line.socket.aclose()
        line = await bridge.welcome()
        assert line.hello["knowledgeBase"] is None
        await line.socket.aclose()


async def test_a_new_address_is_used_from_the_next_dial(page, root, bridge, front, nursery):
    await page.load(root)
    line = await bridge.welcome()
    other = await Bridge.open(nursery)
    front.remnote.settings["bridge-url"] = f" {other.url}/secret\n"
    await line.socket.aclose()
    assert (await other.accept()).path == "/secret?plugin=bundled"


async def test_a_bad_address_is_named_once_and_not_quoted(page, root, bridge, front):
    front.remnote.settings["bridge-url"] = f"127.0.0.1:{bridge.port}/secret"
    await page.load(root)
    for _ in range(3):
        await (held := front.hold(KNOWLEDGE_BASE)).wait()
        held.release()
    front.remnote.settings["bridge-url"] = ""
    assert (await bridge.accept()).path == "/?plugin=bundled"
    [toast] = [args["message"] for method, args in front.calls if method == "toast"]
    assert "bridge address" in toast and "secret" not in toast


async def test_it_waits_out_a_remnote_that_is_not_ready(page, root, bridge, front):
    front.canned = {
        f"settings.{name}": {"error": "Still starting"}
        for name in ("registerStringSetting", "getSetting")
    }
    asked = front.hold("settings.getSetting")
    await page.load(root)
    await asked.wait()
    asked.release()
    assert await bridge.stays_undialled(0.5)
    front.canned = {}
    await (await bridge.welcome()).quiet()


async def test_deactivating_stops_the_work_and_the_dialling(page, root, bridge, front):
    await page.load(root)
    line = await bridge.welcome()
    await page.activate()  # A second time, which must not start a rival.
    held = front.hold("rem.setText")
    await line.begin(write("inbox"), write("kitchen"))
    await held.wait()
    await page.fire("onDeactivate", {})
    assert await line.until_closed() == []
    held.release()
    assert await bridge.stays_undialled(0.7)

    await page.activate()
    assert outcome(await (await bridge.welcome()).run(read("trips"))) == (1, None)
    assert front.asked() == ["inbox", "trips"]


async def test_only_remnote_can_answer_a_call(page, root, bridge, front):
    await page.load(root)
    line = await bridge.welcome()
    held = front.hold("rem.findOne")
    request = await line.begin(read("inbox"))
    await held.wait()
    stray = {"messageId": page.messages[-1]["messageId"], "response": {"_id": "stray"}}
    await page.post(**stray)
    with trio.fail_after(30):
        await page.post_from_sibling(isIntendedForRemNoteAPIPlugin=True, **stray)
    await page.fire("setDarkMode", {"darkMode": True})
    held.release()
    assert (await line.result(request))["answers"] == [{"_id": "inbox"}]
