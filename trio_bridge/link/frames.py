"""The plugin's frames: one JSON object in each WebSocket text message."""

import json
import re
from collections.abc import Mapping
from typing import Any

from attrs import frozen

from trio_bridge import __version__
from trio_bridge.link.outcomes import Cause, Done, NotSent, Refused

MAX_FRAME = 64 * 1024 * 1024
MAX_ID_LENGTH = 200
BUNDLED_PROTOCOL = 1

TOO_LARGE = NotSent(
    Cause.LIMIT, f"The request is over the limit of {MAX_FRAME >> 20} MiB. Send it in parts."
)

# ASCII output, the default, is what lets a lone surrogate through a UTF-8 socket.
_encode = json.JSONEncoder(separators=(",", ":")).encode
# NaN and Infinity become null, as JSON.stringify would have made them.
_decode = json.JSONDecoder(parse_constant=lambda _: None).decode

PING = _encode({"type": "ping"})
PONG = _encode({"type": "pong"})
COMPANION_INFO = _encode({"type": "companion_info", "kind": "mcp-server", "version": __version__})
WELCOME = _encode({"type": "welcome", "protocol": BUNDLED_PROTOCOL})


@frozen
class Reply:
    id: str
    outcome: Done | Refused


@frozen
class Hello:
    version: str | None


@frozen
class BundledHello:
    """Not a `Hello`, whose version an owner of an earlier release would take for a dialect."""

    understood: bool  # It speaks this release's protocol.
    release: str | None
    knowledge_base: str | None


@frozen
class Ping:
    pass


@frozen
class Pong:
    pass


def encode_request(request_id: str, action: str, payload: Mapping[str, Any]) -> str:
    return _encode({"id": request_id, "action": action, "payload": dict(payload)})


def encode_cancel(request_id: str) -> str:
    return _encode({"type": "cancel", "id": request_id})


def parse(message: str | bytes) -> Reply | Hello | BundledHello | Ping | Pong | None:
    """Read one message. Whatever is not a frame of the plugin's gives None, never an error."""
    if not isinstance(message, str):
        return None
    try:
        members = _decode(message)
    except (ValueError, RecursionError):
        return None
    match members:
        case {"id": str(request_id)} if 0 < len(request_id) <= MAX_ID_LENGTH and (
            outcome := _outcome(members, message)
        ):
            return Reply(request_id, outcome)
        case {"type": "hello"}:
            return Hello(plain_version(members.get("version")))
        case {"type": "bundled_hello"}:
            return BundledHello(
                understood=members.get("protocol") == BUNDLED_PROTOCOL,
                release=plain_version(members.get("release")),
                knowledge_base=_id_of(members.get("knowledgeBase")),
            )
        case {"type": "ping"}:
            return Ping()
        case {"type": "pong"}:
            return Pong()
    return None


def _outcome(members: dict[str, Any], message: str) -> Done | Refused | None:
    match members:
        case {"error": str(error)} | {"error": {"message": str(error)}}:
            return Refused(error)
        case {"error": error} if error is not None:
            return Refused("The plugin reported an error that is not text.")
        case {"result": result}:
            return Done(result, frame=message)
    return None


def _id_of(record: object) -> str | None:
    match record:
        case {"_id": str(found)} if 0 < len(found) <= MAX_ID_LENGTH and found.isprintable():
            return found
    return None


def plain_version(value: object) -> str | None:
    """A version is shown in logs and results, so it may hold nothing but a version."""
    if isinstance(value, str) and re.fullmatch(r"[\w.+() -]{1,64}", value, re.ASCII):
        return value
    return None
