"""Frames as the plugin's JavaScript reads and writes them, and ways to spoil one."""

import json
from typing import Any, NoReturn

from trio_bridge.testing.aim import Fault
from trio_bridge.testing.faults import Malformed, Oversized
from trio_bridge.testing.wire import Wire

Frame = dict[str, Any]


def _reject_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


_decode = json.JSONDecoder(parse_constant=_reject_constant).decode
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def read_frame(text: str | None) -> Frame:
    """Raises ValueError, saying why, unless the frame is a JSON object. None is a binary frame."""
    if text is None:
        raise ValueError("a binary frame")
    try:
        frame = _decode(text)
    except (ValueError, RecursionError):
        raise ValueError("invalid JSON") from None
    if not isinstance(frame, dict):
        raise ValueError("not a JSON object")
    return frame


def why_ignored(frame: Frame) -> str | None:
    """Why the plugin would drop this frame without a reply."""
    if "type" in frame:
        return None if frame["type"] in ("ping", "companion_info") else "an unknown type"
    for member in ("id", "action"):
        if frame.get(member) in (None, "", 0):  # What JavaScript takes for false.
            return f"no {member}"
    return None


def write_frame(wire: Wire, frame: Frame, faults: tuple[Fault, ...] = ()) -> None:
    try:
        text = _encode(frame)
    except RecursionError:
        id = None if isinstance(frame["id"], list | dict) else frame["id"]
        text = _encode({"id": id, "error": "Maximum call stack size exceeded"})
    if not text.isascii():
        # JSON.stringify escapes lone surrogates, and leaves all other text as it is.
        text = text.encode(errors="backslashreplace").decode()
    spoil = None
    for fault in faults:
        if isinstance(fault, Oversized):
            text = text[:-1] + " " * (fault.size - len(text.encode())) + "}"
        elif isinstance(fault, Malformed):
            spoil = fault.kind
    match spoil:
        case None:
            wire.send(text)
        case "truncated":
            wire.send(text[: len(text) // 2])
        case "not-an-object":
            wire.send(f"[{text}]")
        case "no-outcome":
            wire.send(json.dumps({"id": frame["id"]}))
        case "binary":
            wire.send(text.encode())
        case _:
            wire.send(text.encode()[:-1] + b"\xff}", as_text=True)
