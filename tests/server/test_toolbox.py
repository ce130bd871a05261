import json

import pytest
import trio

from tests.server.toys import TOYS, toy
from trio_bridge.calls import MAX_CALL_SECONDS, MAX_RESULT_BYTES, CallError, Failure, refuse
from trio_bridge.server.rendering import render
from trio_bridge.server.toolbox import Toolbox


async def failure_of(toolbox, name, **arguments):
    with pytest.raises(CallError) as caught:
        await toolbox.call(name, arguments)
    return caught.value


def raising(error, **declared):
    async def run(call, arguments):
        await trio.lowlevel.checkpoint()
        raise error

    return Toolbox([toy("t", run, **declared)])


async def test_a_result_is_compact_camel_case_json_without_absent_members():
    result = await Toolbox(TOYS).answer("echo", {"title": "腎", "changes": [{"remIds": ["a"]}]})
    assert result.text == (
        '{"title":"腎","limit":50,"dryRun":true,"mode":"markdown","changes":[{"remIds":["a"]}]}'
    )
    assert result.structured == json.loads(result.text)


def test_what_json_or_utf8_cannot_carry_is_replaced():
    result = render({"a\ud83d": ["\udc00 NaN", float("nan"), float("-inf")]})
    assert result.text == '{"a\ufffd":["\ufffd NaN",null,null]}'
    assert result.structured == json.loads(result.text)


@pytest.mark.parametrize(
    "bulk",
    ["腎" * 3_000_000, [{"title": "x" * 90}] * 50_000, {str(n): n for n in range(50_000)}],
    ids=["text", "list", "object"],
)
def test_an_oversized_result_keeps_its_shape_and_says_that_it_was_cut(bulk):
    result = render({"remId": "abc", "bulk": bulk})
    assert len(result.text.encode()) <= MAX_RESULT_BYTES
    assert result.structured == json.loads(result.text)
    assert result.structured["remId"] == "abc"
    assert 0 < len(result.structured["bulk"]) < len(bulk)
    assert "cut short" in result.structured["resultCut"]


def test_prose_is_cut_only_past_the_limit():
    assert render("x" * MAX_RESULT_BYTES).text == "x" * MAX_RESULT_BYTES
    result = render("腎" * MAX_RESULT_BYTES)
    assert len(result.text.encode()) <= MAX_RESULT_BYTES
    assert "Cut here" in result.text
    assert result.structured is None


async def test_a_long_error_is_scrubbed_and_keeps_its_advice():
    error = await failure_of(raising(refuse("\ud83d" * 100_000 + " Try later.")), "t")
    assert len(str(error).encode()) <= MAX_RESULT_BYTES
    assert error.message.endswith("Try later.")


@pytest.mark.parametrize(
    ("effect", "failure"), [("reads", Failure.REFUSED), ("adds", Failure.UNKNOWN)]
)
async def test_a_bug_is_reported_and_logged_without_its_message(effect, failure, caplog):
    private = "a note's text"
    error = await failure_of(raising(KeyError(private), effect=effect), "t")
    assert error.failure is failure
    assert "KeyError" in error.message
    assert "KeyError" in caplog.text
    assert private not in caplog.text + error.message


async def test_a_failure_inside_a_tools_nursery_is_unwrapped():
    error = await failure_of(raising(ExceptionGroup("", [refuse("No.")])), "t")
    assert str(error) == "refused: No."


@pytest.mark.parametrize(("timeout", "bound"), [(5, MAX_CALL_SECONDS), (60, 180)])
async def test_a_write_that_never_ends_is_cut_off_as_unknown(timeout, bound, autojump_clock):
    error = await failure_of(Toolbox(TOYS, timeout=timeout), "hang")
    assert trio.current_time() == bound
    assert error.failure is Failure.UNKNOWN
    assert "may have been applied" in error.message


async def test_read_only_hides_and_refuses_writes():
    toolbox = Toolbox(TOYS, read_only=True)
    assert [tool.name for tool in toolbox.tools] == ["echo", "noisy", "stubborn"]
    assert "read-only" in (await failure_of(toolbox, "hang")).message


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("ecko", "Did you mean `echo`?"),
        ("remnote_get_media", "cannot fetch images"),
        ("kagi_summarizer", "turned off by --tools"),
    ],
)
async def test_a_missing_tool_is_explained(name, words):
    assert words in (await failure_of(Toolbox(TOYS), name)).message
