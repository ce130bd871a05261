"""Keeps a session from holding on to a large message that it has finished with.

The SDK keeps a session's `initialize` for as long as it lasts, and its latest message until the
next one comes. With many sessions, that would be far more than the limits on bodies allow.

The first request on an SSE stream is still kept whole, unless it is `initialize`.
"""

import json

import trio
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_KEPT_BYTES = 16 * 1024

# A notification of an unknown method is ignored, in every version of MCP.
_NOTHING = b'{"jsonrpc": "2.0", "method": "notifications/trio-bridge/nothing"}'


async def deliver(session: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    """Pass on a request whose body has been read whole. Cancelling may leave it kept."""
    body = (await receive()).get("body", b"")
    is_large = len(body) > MAX_KEPT_BYTES
    await session(scope, _with_body(_slimmed(body) if is_large else body, receive), send)
    if is_large:
        await session(scope, _with_body(_NOTHING, receive), _discard)


def _slimmed(body: bytes) -> bytes:
    """Of an `initialize`, the bridge uses the version alone. Any other message stays as it is."""
    if b'"initialize"' not in body:
        return body
    try:
        message = json.loads(body)
    except (ValueError, RecursionError):
        return body
    match message:
        case {
            "method": "initialize",
            "id": request_id,
            "params": {"protocolVersion": str(version)},
        }:
            client = {"name": "", "version": ""}
            params = {"protocolVersion": version[:100], "capabilities": {}, "clientInfo": client}
            slim = {"jsonrpc": "2.0", "id": request_id, "method": "initialize", "params": params}
            return json.dumps(slim).encode()
    return body


def _with_body(body: bytes, receive: Receive) -> Receive:
    unread = [body]

    async def replay() -> Message:
        return {"type": "http.request", "body": unread.pop()} if unread else await receive()

    return replay


async def _discard(message: Message) -> None:
    await trio.lowlevel.checkpoint()
