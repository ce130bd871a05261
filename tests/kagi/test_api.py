"""The official API, against replies written from its documentation."""

import json

import pytest
import trio

from tests.kagi.stand_in import Exchange, echo, replying
from tests.kagi.synthetic import TOKEN
from trio_bridge.cli.checks import check_kagi


@pytest.fixture
async def caller(caller, monkeypatch):
    monkeypatch.delenv("KAGI_SESSION_TOKEN")
    monkeypatch.setenv("KAGI_API_KEY", TOKEN)
    return caller


def giving(status=200, **reply):
    return replying(json.dumps({"meta": {}, "data": None, **reply}), status)


def failing(status, code, message="No", name="errors"):
    return giving(status, **{name: [{"code": code, "message": message}]})


async def test_a_search(site, caller):
    rows = [
        {"url": "https://a.example/?a=1&copy=2", "title": "A &amp; B", "time": "2026-06-04"},
        {"url": "https://b.example/", "title": TOKEN, "snippet": "<strong>x</strong> &lt;\ny"},
        {"url": "https://c.example/", "title": "Past the limit"},
    ]
    site.answer = giving(data={"search": rows, "news": rows})
    assert await caller.search(" néphron ", limit=2) == (
        '-----\nResults for search query " néphron ":\n-----\n'
        "1: A & B\nhttps://a.example/?a=1&copy=2\nPublished Date: 2026-06-04\n"
        "No snippet available\n\n"
        "2: [hidden]\nhttps://b.example/\nPublished Date: Not Available\nx < y"
    )
    [request] = site.requests
    assert (request.method, request.target) == ("POST", "/api/v1/search")
    assert json.loads(request.body) == {"query": "néphron", "limit": 2}
    assert request.headers["authorization"] == f"Bearer {TOKEN}"
    assert "cookie" not in request.headers


async def test_no_list_is_no_results(site, caller):
    site.answer = giving(data={"related_search": []})
    assert (await caller.search("a")).endswith('"a":\n-----\n')


async def test_a_summary(site, caller):
    site.answer = giving(data={"output": f"- One\n- {TOKEN}", "tokens": 9})
    assert await caller.summarize(kind="takeaway", language="de") == "- One\n- [hidden]"
    [request] = site.requests
    assert (request.path, request.headers["authorization"]) == ("/api/v0/summarize", f"Bot {TOKEN}")
    asked = {"url": "https://example.com/a", "summary_type": "takeaway", "target_language": "DE"}
    assert json.loads(request.body) == asked
    site.answer = giving(data={"output": " "})
    assert "empty summary" in await caller.failure(caller.summarize)


FAILURES = {
    "wrong key": (failing(400, "general.invalid_token"), "did not accept the API key"),
    "no key": (failing(401, 2, name="error"), "did not accept the API key"),
    "address": (failing(403, "x", "IP not allowed"), '"IP not allowed". Check the IP addresses'),
    "challenge": (replying("<html>Just a moment</html>", 403), "A challenge page or a proxy"),
    "limit": (failing(429, "x"), "or your spending limit is used up"),
    "credit": (failing(400, 101, name="error"), "too little credit"),
    "credit in a 200": (giving(error=[{"msg": "Insufficient credit."}]), "too little credit"),
    "bad document": (failing(500, 200, "Unreadable"), 'could not summarize the page: "Unreadable"'),
    "bad request": (failing(400, "x", f"Bad {TOKEN}"), '(HTTP 400): "Bad [hidden]"'),
    "odd error": (giving(400, errors=[{"code": [], "message": 5}]), "no reason given"),
    "fault": (replying("<html>", 502), "HTTP 502: Bad Gateway"),
    "redirect": (replying(status=307, location="/elsewhere"), "(HTTP 307)"),
    "no JSON": (replying("<html>"), "no known form"),
    "old form": (giving(data=[{"t": 0}]), "no known form"),
    "cut": (replying("{", content_length=99), "cut off"),
}


@pytest.mark.parametrize("name", FAILURES)
async def test_each_failure_is_named_and_nothing_is_asked_twice(site, caller, name):
    site.answer, expected = FAILURES[name]
    searched = await caller.failure(caller.search, "a")
    for message in (searched, await caller.failure(caller.summarize)):
        assert expected in message
        assert "session" not in message.lower()
    assert len(site.requests) == 2


async def test_cancelling_closes_the_request(site, caller):
    site.answer = Exchange.stall
    async with trio.open_nursery() as nursery:
        nursery.start_soon(caller.search, "a")
        await site.wait_for_requests(1)
        nursery.cancel_scope.cancel()
    await site.requests[0].hung_up.wait()
    assert len(site.requests) == 1


async def test_the_key_is_not_billed_while_any_session_token_is_set(site, caller, home):
    assert "costs money" in check_kagi().detail
    (home / ".kagi_session_token").write_text("two words")
    assert "No usable Kagi session token" in await caller.failure(caller.search, "a")
    (home / ".kagi_session_token").write_text("from.file")
    site.answer = echo
    await caller.search("a")
    [request] = site.requests
    assert "authorization" not in request.headers
    assert "session token" in check_kagi().detail


async def test_a_key_as_people_paste_it(site, caller, monkeypatch):
    site.answer = giving(data={})
    for pasted in (f' "{TOKEN}"\n', f"Bearer {TOKEN}", f"Bot {TOKEN}"):
        monkeypatch.setenv("KAGI_API_KEY", pasted)
        await caller.search("a")
        assert site.requests.pop().headers["authorization"] == f"Bearer {TOKEN}"
    monkeypatch.setenv("KAGI_API_KEY", f"https://kagi.com/search?token={TOKEN}")
    assert "something other than a key" in await caller.failure(caller.search, "a")
    assert site.requests == []
