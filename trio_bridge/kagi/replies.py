"""Reading JSON from Kagi, which may hold anything."""

import json
from typing import Any

from trio_bridge.json_size import MAX_JSON_PARTS, has_too_many_parts
from trio_bridge.kagi import failures


def json_object(payload: bytes) -> dict[str, Any] | None:
    if has_too_many_parts(payload):
        raise failures.oversized(f"{MAX_JSON_PARTS:,} parts of JSON")
    try:
        body = json.loads(payload.decode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    return body if isinstance(body, dict) else None


def string(body: object, name: str) -> str:
    """A member's text, or "" where it is blank, absent or not text."""
    value = body.get(name) if isinstance(body, dict) else None
    if not isinstance(value, str) or value.isspace():
        return ""
    # JSON can hold half of a surrogate pair, which could not be written out as UTF-8.
    return value.encode(errors="replace").decode()
