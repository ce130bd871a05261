"""Turns what a tool returned into what a client can take: valid UTF-8, of a bounded size."""

import json
import re
from typing import Any

import attrs

from trio_bridge.calls import MAX_RESULT_BYTES
from trio_bridge.results import plain, to_text

_SURROGATE = re.compile("[\ud800-\udfff]")
_CUT_WARNING = (
    "The call was done, but its result passed the size limit, so long texts and lists in it were "
    "cut short. Do not repeat a write. Read again, asking for less, before you follow a cursor."
)


@attrs.frozen
class Result:
    """`text` is prose, or else `structured` as JSON."""

    text: str
    structured: dict[str, Any] | None = None


def render(value: object) -> Result:
    """Tools cut their own results, at a note's edge. The cuts made here are a last resort."""
    if isinstance(value, str):
        return Result(fit_text(value))
    result = _as_json(value if isinstance(value, dict) else plain(value))
    whole, allowance = result.structured, MAX_RESULT_BYTES
    while len(result.text.encode()) > MAX_RESULT_BYTES:
        allowance = allowance * 2 // 3
        result = _as_json(_trim(whole, allowance) | {"resultCut": _CUT_WARNING})
    return result


def fit_text(text: str, limit: int = MAX_RESULT_BYTES) -> str:
    """Scrub `text`, and cut its middle if need be: a cursor or the next step comes last."""
    text = scrub(text)
    data = text.encode()
    if len(data) <= limit:
        return text
    gap = f"\n[Cut here: the whole is {len(data):,} bytes, past the size limit.]\n"
    tail = limit // 20
    head = limit - tail - len(gap)
    return data[:head].decode(errors="ignore") + gap + data[-tail:].decode(errors="ignore")


def scrub(text: str) -> str:
    """Replace lone surrogates. JavaScript's strings and JSON may hold them, but UTF-8 cannot."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text)
    return text


def _as_json(data: dict[str, Any]) -> Result:
    raw = to_text(data)
    text = scrub(raw)
    if text is raw and "NaN" not in text and "Infinity" not in text:
        return Result(text, data)
    # Python writes those two for numbers that JSON lacks, and no client could parse them.
    data = json.loads(text, parse_constant=lambda _: None)
    return Result(to_text(data), data)


def _trim(value: Any, allowance: int) -> Any:
    """Keep the shape, and short members such as ids, for as long as possible."""
    if isinstance(value, str):
        return value if len(value) <= allowance else value[:allowance] + "…"
    if isinstance(value, list | tuple):
        return [_trim(item, allowance) for item in value[: allowance // 100]]
    if isinstance(value, dict):
        members = list(value.items())[:allowance]
        return {_trim(name, allowance): _trim(item, allowance) for name, item in members}
    return value
