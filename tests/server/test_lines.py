import json

import mcp_types as types
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trio_bridge.json_size import MAX_JSON_PARTS
from trio_bridge.server.lines import LineReader, Rejected

PING = b'{"jsonrpc":"2.0","id":1,"method":"ping"}'


def read(line, **options):
    (found,) = LineReader(**options).feed(line + b"\n")
    return found


@given(st.lists(st.binary() | st.just(PING + b"\n") | st.just(b"\n")), st.integers(1, 50))
def test_garbage_never_spoils_the_next_line_however_the_bytes_are_sliced(pieces, size):
    data = b"".join(pieces) + b"\n" + PING + b"\n"
    reader = LineReader(limit=60)
    found = [m for at in range(0, len(data), size) for m in reader.feed(data[at : at + size])]
    assert found == LineReader(limit=60).feed(data)
    assert found[-1] == types.JSONRPCRequest(jsonrpc="2.0", id=1, method="ping")


def test_a_byte_order_mark_blank_lines_and_crlf_are_tolerated():
    assert LineReader().feed(b"\xef\xbb\xbf" + PING + b"\r\n\r\n") == [read(PING)]


@pytest.mark.parametrize(
    ("line", "code", "request_id"),
    [
        (b"hello", types.PARSE_ERROR, None),
        (b"[" * 100_000, types.PARSE_ERROR, None),
        (b'{"jsonrpc":"2.0","id":4,"method":"pi', types.PARSE_ERROR, 4),
        (b"[" + PING + b"]", types.INVALID_REQUEST, None),
        (b'{"id":"a","method":"ping"}', types.INVALID_REQUEST, "a"),
        (b'{"jsonrpc":"2.0","id":2,"method":"ping","params":3}', types.INVALID_REQUEST, 2),
        (b'{"jsonrpc":"2.0","id":[2],"method":"ping"}', types.INVALID_REQUEST, None),
        (b'{"id":2,"result":{}}', types.INVALID_REQUEST, None),
    ],
    ids=range(8),
)
def test_a_bad_line_is_answered_only_if_a_client_waits_on_it(line, code, request_id):
    found = read(line)
    assert (found.code, found.request_id) == (code, request_id)


@pytest.mark.parametrize("request_id", [7, "call-7"])
@pytest.mark.parametrize("order", ["jsonrpc id method params", "method params jsonrpc id"])
def test_an_overlong_request_is_answered_by_its_own_id(order, request_id):
    params = {"id": 98, "text": "x" * 50_000, "last": {"a": "b", "id": 99}}
    fields = {"jsonrpc": "2.0", "id": request_id, "method": "tools/call", "params": params}
    found = read(json.dumps({name: fields[name] for name in order.split()}).encode(), limit=2000)
    assert isinstance(found, Rejected)
    assert found.request_id == request_id
    assert "limit of 2,000 bytes" in found.reason


def test_structure_is_limited_but_the_same_characters_in_a_text_are_not():
    request = {"jsonrpc": "2.0", "id": 7, "method": "ping"}
    bulk = [{}] * (MAX_JSON_PARTS // 2)
    found = read(json.dumps(request | {"params": {"bulk": bulk}}).encode())
    assert (found.request_id, f"{MAX_JSON_PARTS:,}" in found.reason) == (7, True)
    for params in ({"bulk": bulk[20:]}, {"text": '\\",{[' * MAX_JSON_PARTS}):
        assert read(json.dumps(request | {"params": params}).encode()).params == params
