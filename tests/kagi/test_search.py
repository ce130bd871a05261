import pytest
import trio

from tests.kagi.stand_in import Exchange, echo, replying
from tests.kagi.synthetic import CAPTCHA, NOTHING_FOUND, TOKEN, page, result
from trio_bridge.calls import MAX_RESULT_BYTES
from trio_bridge.kagi.client import CALL_SECONDS, MAX_SEARCHES_AT_ONCE
from trio_bridge.kagi.search import MAX_QUERIES, MAX_QUERIES_BYTES, QUERY_SECONDS

MANY = [f"q{number}" for number in range(12)]


async def test_the_text_has_the_reference_format_and_the_order_given(site, caller):
    last_answered = trio.Event()

    async def answer(exchange):
        match exchange.parameters["q"]:
            case "c++ & 日本":
                await last_answered.wait()
                await exchange.reply(page(result("A", snippet="Text", date="Jun 4, 2026")))
            case "bad":
                await exchange.reply(status=500)
            case "none":
                await exchange.reply(NOTHING_FOUND)
            case _:
                await exchange.reply(page(result("B"), result("C"), result("Past the limit")))
                last_answered.set()

    site.answer = answer
    assert await caller.search(" c++ & 日本 ", "bad", "none", '"last"', limit=2) == (
        '-----\nResults for search query " c++ & 日本 ":\n-----\n'
        "1: A\nhttps://example.com/\nPublished Date: Jun 4, 2026\nText\n\n"
        '-----\nResults for search query "bad":\n-----\n\n\n'
        '-----\nResults for search query "none":\n-----\n\n\n'
        '-----\nResults for search query ""last"":\n-----\n'
        "2: B\nhttps://example.com/\nPublished Date: Not Available\nNo snippet available\n\n"
        "3: C\nhttps://example.com/\nPublished Date: Not Available\nNo snippet available\n\n"
        'Errors encountered:\nQuery "bad": HTTP 500: Internal Server Error'
    )
    sent = {(each.path, each.headers["cookie"]) for each in site.requests}
    assert sent == {("/html/search", f"kagi_session={TOKEN}")}
    assert [report[:2] for report in caller.reports] == [(1, 4), (2, 4), (3, 4), (4, 4)]


@pytest.mark.parametrize(
    ("queries", "message"),
    [
        ([], "Give 1 to"),
        (["a"] * (MAX_QUERIES + 1), "Give 1 to"),
        (["a", " \n"], "All queries must be non-empty strings"),
        (["a" * (MAX_QUERIES_BYTES + 1)], "Shorten them"),
    ],
)
async def test_bad_queries_are_refused_and_nothing_is_sent(site, caller, queries, message):
    assert message in await caller.failure(caller.search, *queries)
    assert site.requests == []


async def test_simultaneous_calls_share_the_limit_and_cancelling_closes_their_requests(
    site, caller
):
    site.answer = Exchange.stall
    async with trio.open_nursery() as nursery:
        for _ in range(3):
            nursery.start_soon(caller.search, *MANY)
        await site.wait_for_requests(MAX_SEARCHES_AT_ONCE)
        await trio.sleep(0.3)  # Time for one request too many to show itself.
        nursery.cancel_scope.cancel()
    assert len(site.requests) == MAX_SEARCHES_AT_ONCE
    for exchange in site.requests:
        await exchange.hung_up.wait()
    site.answer = echo
    assert (await caller.search(*MANY)).count("About q") == len(MANY)


async def test_each_query_has_its_own_time_and_a_late_one_is_closed(site, caller, mock_clock):
    async def answer(exchange):
        if exchange.parameters["q"] == "last":
            return await echo(exchange)
        if exchange is site.requests[-1] and len(site.requests) == MAX_SEARCHES_AT_ONCE:
            mock_clock.jump(QUERY_SECONDS)
        await exchange.stall()

    site.answer = answer
    text = await caller.search(*MANY[:MAX_SEARCHES_AT_ONCE], "last")
    assert "1: About last" in text
    assert text.count('": Search timeout') == MAX_SEARCHES_AT_ONCE
    await site.requests[0].hung_up.wait()


async def test_the_call_answers_by_its_deadline_with_what_it_has(site, caller, mock_clock):
    async def answer(exchange):
        if exchange.parameters["q"] == "q0":
            return await echo(exchange)
        if len(site.requests) == MAX_SEARCHES_AT_ONCE + 1:
            mock_clock.jump(CALL_SECONDS)
        await exchange.stall()

    site.answer = answer
    text = await caller.search(*MANY)
    assert "1: About q0" in text
    assert 'Query "q1": Search timeout' in text
    assert 'Query "q11": Not searched, as the call ran out of time' in text


async def test_repeated_captchas_stop_the_queries_still_waiting(site, caller):
    site.answer = replying(CAPTCHA)
    message = await caller.failure(caller.search, *MANY)
    assert message.startswith("Every query failed.")
    assert 'Query "q11": Not searched, as Kagi turned the others away' in message
    assert len(site.requests) < len(MANY)


async def test_an_echoed_token_is_hidden_in_every_field(site, caller):
    split = f"{TOKEN[:20]}<b>{TOKEN[20:]}</b>"
    site.answer = replying(page(result(split, f"https://example.com/{TOKEN}", split, TOKEN)))
    assert (await caller.search(TOKEN)).count("[hidden]") == 5


async def test_the_largest_call_stays_under_the_limit(site, caller):
    site.answer = replying(page(result("Huge", snippet="語" * 30_000), *[result("Small")] * 49))
    queries = ["q" * (MAX_QUERIES_BYTES // MAX_QUERIES)] * MAX_QUERIES
    text = await caller.search(*queries, limit=50)
    assert "1: Huge" in text
    assert len(text.encode()) <= MAX_RESULT_BYTES
