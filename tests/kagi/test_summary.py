import pytest
import trio

from tests.kagi.stand_in import Exchange, replying
from tests.kagi.synthetic import FORMS, TOKEN, frame, messages, snapshots, update
from trio_bridge.calls import MAX_CALL_SECONDS, MAX_RESULT_BYTES
from trio_bridge.kagi.summary import LINGER_SECONDS, PROGRESS_SECONDS


@pytest.mark.parametrize("form", FORMS)
async def test_each_form_gives_bare_markdown_without_the_token(site, caller, form):
    site.answer = replying(form(f"# Title\n\n- {TOKEN}"))
    assert await caller.summarize() == "# Title\n\n- [hidden]"


@pytest.mark.parametrize(("given", "sent"), [("", "EN"), ("de", "DE"), (" zh_Hant", "ZH-HANT")])
async def test_the_request(site, caller, given, sent):
    site.answer = replying(messages("Text"))
    await caller.summarize("https://example.com/?a=1&b=c+d", "takeaway", given)
    [request] = site.requests
    assert request.path == "/mother/summary_labs"
    assert request.parameters == {
        "url": "https://example.com/?a=1&b=c+d",
        "stream": "1",
        "target_language": sent,
        "summary_type": "takeaway",
    }
    assert request.headers["accept"] == "application/vnd.kagi.stream"
    assert request.headers["referer"] == f"{site.url}/summarizer"


async def test_bad_arguments_are_refused_and_nothing_is_sent(site, caller):
    assert "Supported languages: BG, CS" in await caller.failure(caller.summarize, language="xx")
    for url in ["", "example.com", "file:///notes", "https://", "https://a.example/" + "a" * 4000]:
        assert "url must be" in await caller.failure(caller.summarize, url)
    assert site.requests == []


async def test_progress_follows_the_stages_and_goes_on_through_silence(site, caller, mock_clock):
    send, reports = trio.open_memory_channel(10)
    caller.progress = lambda *report: send.send(report)

    async def answer(exchange):
        assert await reports.receive() == (1, None, "Asking Kagi for a summary")
        await exchange.start()
        await exchange.stream.send_all(update("reading"))
        assert await reports.receive() == (2, None, "Kagi is reading")
        mock_clock.jump(PROGRESS_SECONDS)
        assert await reports.receive() == (3, None, "Kagi is reading")
        await exchange.stream.send_all(snapshots("Done"))

    site.answer = answer
    assert await caller.summarize() == "Done"


async def test_the_deadline_closes_the_request(site, caller, mock_clock):
    async def answer(exchange):
        mock_clock.jump(MAX_CALL_SECONDS - 1)
        await exchange.stall()

    site.answer = answer
    assert "Summary timeout" in await caller.failure(caller.summarize)
    await site.requests[0].hung_up.wait()


async def test_cancelling_closes_the_request(site, caller):
    site.answer = Exchange.stall
    async with trio.open_nursery() as nursery:
        nursery.start_soon(caller.summarize)
        await site.wait_for_requests(1)
        nursery.cancel_scope.cancel()
    await site.requests[0].hung_up.wait()


async def test_a_finished_summary_survives_a_connection_that_breaks_or_stays_open(
    site, caller, monkeypatch
):
    site.answer = replying(snapshots("Done"), content_length=10_000)
    assert await caller.summarize() == "Done"

    async def stay_open(exchange):
        await exchange.start()
        await exchange.stream.send_all(messages("Done"))
        await exchange.stall()

    site.answer = stay_open
    monkeypatch.setattr("trio_bridge.kagi.summary.LINGER_SECONDS", LINGER_SECONDS / 100)
    with trio.fail_after(30):
        assert await caller.summarize() == "Done"


async def test_a_stream_that_just_stops_is_an_error(site, caller):
    site.answer = replying(update())
    assert "cut off" in await caller.failure(caller.summarize)


async def test_kagis_reason_for_failing_is_passed_on_without_the_token(site, caller):
    site.answer = replying(frame("new_message.json", state="error", reply=f"No {TOKEN}" * 999))
    message = await caller.failure(caller.summarize)
    assert "No [hidden]" in message
    assert len(message) < 1000


@pytest.mark.parametrize("separator", ["\n", " "])
async def test_a_long_summary_is_cut_and_says_so(site, caller, separator):
    site.answer = replying(messages(f"語語語 end{separator}" * 10_000))
    text = await caller.summarize()
    assert MAX_RESULT_BYTES - 100 < len(text.encode()) <= MAX_RESULT_BYTES
    assert ("end" if separator == "\n" else "…") + "\n\n[Cut to fit" in text


@pytest.mark.parametrize(
    "form", ["%s", "%s\0", 'final:{"error": true, "output_text": "%s"}\0', '{"output_text": "%s"}']
)
async def test_deeply_nested_html_is_refused_wherever_it_comes(site, caller, form):
    site.answer = lambda exchange: exchange.reply(form % ("<div>" * 200_000))
    assert "too large" in await caller.failure(caller.summarize)


async def test_a_frame_that_would_fill_the_memory_once_parsed_is_refused(site, caller):
    site.answer = lambda exchange: exchange.reply('final:{"a": [%s{}]}\0' % ("{}," * 200_000))
    assert "too large" in await caller.failure(caller.summarize)
