"""The tools as a client meets them."""

import sys

import pytest
import trio
import trio.testing

from tests.kagi.stand_in import Exchange, replying
from tests.kagi.synthetic import CAPTCHA, TOKEN, page, result, snapshots
from tests.support.processes import open_server, text_of
from trio_bridge.calls import CallError
from trio_bridge.server.schema import describe
from trio_bridge.server.toolbox import Toolbox
from trio_bridge.server.tools.kagi import TOOLS

URL = "https://example.com/a"


async def test_defaults_and_argument_names_are_the_reference_servers(site):
    toolbox = Toolbox(TOOLS)
    site.answer = replying(page(*[result("Title")] * 12))
    assert (await toolbox.call("kagi_search_fetch", {"queries": ["a"]})).count("Title") == 10
    for limit in (0, 51):
        with pytest.raises(CallError, match="limit"):
            await toolbox.call("kagi_search_fetch", {"queries": ["a"], "limit": limit})

    site.answer = replying(snapshots("Text"))
    for arguments, sent in [
        ({}, ("summary", "EN")),
        ({"target_language": ""}, ("summary", "EN")),
        ({"summary_type": "takeaway", "target_language": "zh-hant"}, ("takeaway", "ZH-HANT")),
    ]:
        assert await toolbox.call("kagi_summarizer", {"url": URL, **arguments}) == "Text"
        parameters = site.requests[-1].parameters
        assert (parameters["summary_type"], parameters["target_language"]) == sent


def test_the_schemas_are_as_strict_as_the_reference_servers():
    search, summarizer = (describe(tool)["inputSchema"] for tool in TOOLS)
    assert (search["required"], summarizer["required"]) == (["queries"], ["url"])
    assert search["additionalProperties"] is summarizer["additionalProperties"] is False
    assert summarizer["properties"]["url"]["format"] == "uri"


async def test_listing_the_tools_loads_neither_the_http_client_nor_the_parser():
    script = "import sys, trio_bridge.server.tools.kagi, trio_bridge.kagi.client as c; c.Kagi()\n"
    script += "print(*sys.modules)"
    done = await trio.run_process([sys.executable, "-c", script], capture_stdout=True)
    modules = set(done.stdout.decode().split())
    assert "trio_bridge.kagi.page" in modules
    assert not modules & {"httpx2", "httpcore2", "selectolax"}


async def test_over_real_stdio_with_verbose_logs(site):
    async def echo_the_token(exchange):
        if "token" not in exchange.parameters:
            return await exchange.reply(status=302, location=f"{exchange.target}&token={TOKEN}")
        body = (
            snapshots(TOKEN) if "url" in exchange.parameters else page(result("Found", URL, TOKEN))
        )
        await exchange.reply(body, set_cookie=f"kagi_session={TOKEN}")

    async with open_server("--tools", "kagi", "--verbose") as server:
        listed = (await server.request("tools/list"))["result"]["tools"]
        assert {tool["name"]: list(tool["inputSchema"]["properties"]) for tool in listed} == {
            "kagi_search_fetch": ["queries", "limit"],
            "kagi_summarizer": ["url", "summary_type", "target_language"],
        }

        site.answer = echo_the_token
        found = await server.call("kagi_search_fetch", queries=["a"])
        assert text_of(found).endswith(f"1: Found\n{URL}\nPublished Date: Not Available\n[hidden]")
        call = {"name": "kagi_summarizer", "arguments": {"url": URL}}
        reply = await server.request("tools/call", {**call, "_meta": {"progressToken": 1}})
        assert text_of(reply["result"]) == "[hidden]"
        assert "notifications/progress" in [each["method"] for each in server.notifications]

        site.answer = replying(CAPTCHA)
        blocked = await server.call("kagi_search_fetch", queries=["a"])
        assert blocked["isError"]
        assert "captcha" in text_of(blocked)

        site.answer = Exchange.stall
        site.requests.clear()
        request_id = await server.begin("tools/call", call)
        await site.wait_for_requests(1)
        await server.notify("notifications/cancelled", {"requestId": request_id})
        with trio.fail_after(30):  # Well before the call's own deadline would close it.
            await site.requests[0].hung_up.wait()

        await server.process.stdin.aclose()
        assert await server.exit_code() == 0
        await trio.testing.wait_all_tasks_blocked()
    assert b"captcha" in server.stderr  # So the debug log was on, and was read.
    assert TOKEN.encode() not in server.stderr
