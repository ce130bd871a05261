"""MCP's stdio framing, without the I/O: bytes to lines, lines to messages, and back."""

import json
import re
from typing import Any

import mcp_types as types
from attrs import Factory, define, frozen

from trio_bridge.json_size import TOO_MANY_PARTS, has_too_many_parts
from trio_bridge.server.rendering import scrub

# Room for a call's 1 MB of text with every character escaped, twice over.
MAX_LINE_BYTES = 16 * 1024 * 1024

# Clients write a request's id before its params or after them, so it is in one end of the line.
_END_BYTES = 512
_ID = rb'"id"\s*:\s*(-?\d{1,20}|"[\w.:/-]*")'
_MEMBER = rb'"\w+"\s*:\s*"[^"\\]*"'
_ID_FIRST = re.compile(rb"[\s\[]*\{\s*(?:%s\s*,\s*)*%s\s*," % (_MEMBER, _ID))
_ID_LAST = re.compile(rb",\s*%s(?:\s*,\s*%s)*\s*\}\s*\Z" % (_ID, _MEMBER))


@frozen
class Rejected:
    """A line that is no message. It is answered only if it has an id that a client waits on."""

    code: int
    reason: str
    request_id: int | str | None = None
    batch_ids: tuple[int | str, ...] = ()

    def answer(self) -> bytes:
        """The line to send back, or nothing. JSON-RPC answers a batch with a list."""
        error = {"code": self.code, "message": self.reason}
        ids = self.batch_ids if self.request_id is None else (self.request_id,)
        replies = [{"jsonrpc": "2.0", "id": each, "error": error} for each in ids]
        if not replies:
            return b""
        return json.dumps(replies if self.batch_ids else replies[0]).encode() + b"\n"


@define
class LineReader:
    """Decodes one message a line, and never holds much more than `limit` bytes."""

    limit: int = MAX_LINE_BYTES
    _line: bytearray = Factory(bytearray)
    _overlong: bool = False

    def feed(self, data: bytes | bytearray) -> list[types.JSONRPCMessage | Rejected]:
        *ends, start = data.split(b"\n")
        found = []
        for end in ends:
            self._extend(end)
            if self._overlong or self._line.strip():
                found.append(self._reject_overlong() if self._overlong else _decode(self._line))
            self._line, self._overlong = bytearray(), False
        self._extend(start)
        return found

    def _extend(self, data: bytes | bytearray) -> None:
        self._line += data
        self._overlong = self._overlong or len(self._line) > self.limit
        if self._overlong:
            del self._line[_END_BYTES:-_END_BYTES]

    def _reject_overlong(self) -> Rejected:
        reason = (
            f"The request is longer than the limit of {self.limit:,} bytes, and nothing was done. "
            "A call takes 1 MB of text at most: split the work into several calls."
        )
        return Rejected(types.INVALID_REQUEST, reason, _id_at_either_end(self._line))


def encode(message: types.JSONRPCMessage) -> bytes:
    try:
        text = message.model_dump_json(by_alias=True, exclude_unset=True)
    except ValueError:
        # The SDK's errors can echo a lone surrogate that the client sent, in a method's name.
        fields = message.model_dump(by_alias=True, exclude_unset=True)
        text = scrub(json.dumps(fields, ensure_ascii=False, default=str))
    return text.encode() + b"\n"


def _decode(line: bytearray) -> types.JSONRPCMessage | Rejected:
    if has_too_many_parts(line):
        return Rejected(types.INVALID_REQUEST, TOO_MANY_PARTS, _id_at_either_end(line))
    # Bytes that are not UTF-8 become lone surrogates, so that the tool can refuse the argument by
    # name. Replacing them would write damaged text into the user's notes.
    text = line.decode(errors="surrogateescape").removeprefix("\ufeff")
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        return Rejected(types.PARSE_ERROR, "The line is not valid JSON.", _id_at_either_end(line))
    if isinstance(fields, list):
        reason = "Batches are not supported, and nothing was done. Send one message a line."
        ids = tuple(each for each in map(_awaited_id, fields) if each is not None)
        return Rejected(types.INVALID_REQUEST, reason, batch_ids=ids)
    if not isinstance(fields, dict):
        return Rejected(types.INVALID_REQUEST, "A message must be one JSON object.")
    try:
        if _is_request(fields):
            return types.JSONRPCRequest.model_validate(fields)
        return types.jsonrpc_message_adapter.validate_python(fields, by_name=False)
    except ValueError:
        reason = 'A request needs "jsonrpc": "2.0", a method, and params that are an object.'
        return Rejected(types.INVALID_REQUEST, reason, _awaited_id(fields))


def _is_request(fields: dict[str, Any]) -> bool:
    return fields.get("id") is not None and not {"result", "error"} & fields.keys()


def _awaited_id(fields: object) -> int | str | None:
    found = fields["id"] if isinstance(fields, dict) and _is_request(fields) else None
    return found if type(found) in (int, str) else None


def _id_at_either_end(line: bytearray) -> int | str | None:
    match = _ID_FIRST.match(line[:_END_BYTES]) or _ID_LAST.search(line[-_END_BYTES:])
    if match is None:
        return None
    found = match[1].decode()
    return found.strip('"') if found.startswith('"') else int(found)
