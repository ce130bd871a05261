"""The parser of the plugin's frames."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trio_bridge.link import frames
from trio_bridge.link.outcomes import Done, Refused

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=6,
)
near_frames = st.dictionaries(
    st.sampled_from(["id", "type", "result", "error", "version"]),
    values | st.sampled_from(["hello", "ping", "pong"]),
)


@given(st.text() | st.binary() | (values | near_frames).map(json.dumps))
def test_any_message_is_a_frame_or_nothing(message):
    match frames.parse(message):
        case frames.Reply(request_id, outcome):
            assert request_id == json.loads(message)["id"]
            assert isinstance(outcome, Refused) or json.loads(message).get("error") is None
        case frames.Hello(version):
            assert version is None or version.isprintable()
        case other:
            assert other in (None, frames.Ping(), frames.Pong())


@given(st.text(min_size=1, max_size=40), values)
def test_any_result_is_read_back(request_id, result):
    message = json.dumps({"id": request_id, "result": result})
    assert frames.parse(message) == frames.Reply(request_id, Done(result))


@given(st.dictionaries(st.text(st.characters(), max_size=1), values))
def test_any_payload_can_cross_a_utf_8_socket(payload):
    sent = frames.encode_request("a", "b", payload).encode()
    assert json.loads(sent) == {"id": "a", "action": "b", "payload": payload}


@pytest.mark.parametrize(
    ("members", "outcome"),
    [
        ('"result":[NaN,-Infinity]', Done([None, None])),
        ('"result":1,"error":null', Done(1)),
        ('"result":1,"error":"no"', Refused("no")),
        ('"error":{"message":"no"}', Refused("no")),
        ('"result":1,"error":7', Refused("The plugin reported an error that is not text.")),
    ],
)
def test_odd_replies_never_pass_an_error_for_a_result(members, outcome):
    assert frames.parse(f'{{"id":"a",{members}}}') == frames.Reply("a", outcome)
