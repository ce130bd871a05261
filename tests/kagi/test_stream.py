import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.kagi.synthetic import CAPTCHA, FORMS, SIGN_IN, TOKEN, frame, messages, snapshots, update
from trio_bridge.calls import CallError
from trio_bridge.kagi.stream import SummaryStream
from trio_bridge.kagi.token import Token


def read(data, step=1000):
    stream = SummaryStream(Token(TOKEN, "test"))
    for start in range(0, len(data), step):
        stream.feed(data[start : start + step])
    return stream.finish()


def test_the_captured_stream_gives_its_final_markdown(shared):
    data = (shared / "kagi/fixtures/summary_2025-09.stream").read_bytes()
    final = json.loads(data.rpartition(b"final:")[2].rstrip(b"\0\n"))
    assert read(data) == final["output_data"]["markdown"]


@given(st.sampled_from(FORMS), st.text().filter(str.strip), st.integers(1, 80))
def test_each_form_gives_its_markdown_however_it_is_sliced(form, markdown, step):
    assert read(form(markdown), step) == markdown


@pytest.mark.parametrize("form", FORMS)
def test_a_stream_cut_at_any_byte_is_an_error(form):
    data = form("A summary").rstrip(b"\0\n")
    assert read(data) == "A summary"
    for length in range(len(data)):
        with pytest.raises(CallError, match="cut off"):
            read(data[:length])


def test_frames_are_chosen_by_tag_and_the_last_message_counts():
    other = frame("usage", md="No") + b"no colon\0\nupdate:[\0\n"
    assert read(other + snapshots("Yes") + other + update()) == "Yes"
    assert read(messages("First") + messages("Last") + other) == "Last"


def test_characters_split_across_chunks_and_half_surrogates_are_survived():
    assert read('{"output_text":"日本語 \\ud800"}'.encode(), 1) == "日本語 ?"


def test_a_bare_object_falls_back_on_its_text():
    assert read(b'{"output_text":"a < b\\n\\n- c","error":null}') == "a < b\n\n- c"
    assert read(b'{"output_text":"<p>A &amp; B</p><ul><li>C</li></ul>"}') == "A & B\nC"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        *((form(" \n"), "empty summary") for form in FORMS),
        (frame("new_message.json", state="error", reply="<p>No source</p>"), ': "No source"'),
        (frame("new_message.json", state="generating", md="Half"), "cut off"),
        (frame("final", error=True, output_text="Too short"), "Too short"),
        (b'{"error":true,"output_text":"Too short"}', "Too short"),
        (b'{"error":"No credit"}', "No credit"),
        (b"final:[]\0\n", "layout may have changed"),
        pytest.param(b"final:" + b"[" * 100_000 + b"\0", "layout may have changed", id="deep"),
        (frame("form_d", text="A summary"), "unknown form"),
        (CAPTCHA.encode(), "captcha"),
        (SIGN_IN.encode(), "sign in"),
        (b"\n<!doctype html><p>Hello", "token has expired"),
    ],
)
def test_failures_are_named(data, message):
    with pytest.raises(CallError, match=message):
        read(data)


names = st.sampled_from(["error", "state", "md", "reply", "output_text", "output_data", "markdown"])
values = st.recursive(
    st.none() | st.integers() | st.text() | st.sampled_from(["done", "error", TOKEN]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(names, inner),
    max_leaves=5,
)
frames = st.builds(
    lambda tag, body: frame(tag, **body),
    st.sampled_from(["update", "final", "hi", "new_message.json"]),
    st.dictionaries(names, values),
)


@given(st.lists(frames | st.binary(), max_size=4).map(b"".join))
def test_any_stream_gives_text_or_a_call_error_and_never_the_token(data):
    try:
        text = read(data)
    except CallError as error:
        text = error.message
    assert text.strip()
    assert TOKEN.encode() not in text.encode()
