"""A twin of the bundled plugin's relay: it runs lists of RemNote calls, and can be stopped.

`tests/plugin` holds it to the JavaScript. Cancelling a list's task is the plugin's reload: the list
stops where it is, and a call that RemNote already has still lands.
"""

import json
import math
from collections.abc import Awaitable, Callable
from typing import Any

import trio

from trio_bridge.testing.frames import Frame
from trio_bridge.testing.model.remnote.reads import READS
from trio_bridge.testing.model.remnote.writes import WRITES

ACTION = "relay.run"
PROTOCOL = 1
WAITING_LISTS = 256

#: Makes one call for a request, and gives RemNote's reply.
Ask = Callable[[Frame, str, Frame], Awaitable[Frame]]


class Relay:
    def __init__(self, ask: Ask) -> None:
        self._ask = ask
        self._lists: list[CallList] = []

    def accept(self, request: Frame) -> "CallList":
        """Give a request its place in the queue. It keeps that until it is closed."""
        arrived = CallList(request, self._ask, self._lists)
        self._lists.append(arrived)
        return arrived

    def cancel(self, request_id: object) -> None:
        for each in self._lists:
            each.cancelled |= each.request["id"] == request_id

    def cancel_all(self) -> None:
        for each in self._lists:
            each.cancelled = True


class CallList:
    def __init__(self, request: Frame, ask: Ask, queue: list["CallList"]) -> None:
        self.request = request
        self.cancelled = False
        self._ask = ask
        self._queue = queue
        self._arrived = trio.current_time()
        self._ended = trio.Event()
        self._answers: list[Any] = []
        self._size = len("[")
        self._payload: Frame = request.get("payload") or {}
        self._reply = self._refusal()
        self._calls: list[Frame] = [] if self._reply else self._payload["calls"]
        self.methods = {call["method"] for call in self._calls}
        self.writes = not self.methods.isdisjoint(WRITES)
        self._ahead: list[CallList] | None = [each for each in queue if each.writes]

    async def advance(self, count: float = math.inf) -> Frame | None:
        """Make `count` more calls, and give the reply if that ends the list."""
        if self._reply is None and self._ahead is not None:
            for earlier in self._ahead:
                await earlier._ended.wait()
            self._ahead = None
            self._reply = await self._check_setting() if self.writes else None
        while self._reply is None and count > 0 and len(self._answers) < len(self._calls):
            count -= 1
            self._reply = await self._make(self._calls[len(self._answers)])
        if self._reply is None and len(self._answers) == len(self._calls):
            self._reply = {"result": {"answers": self._answers, "stopped": None}}
        return self._reply

    def fail(self, message: str) -> Frame:
        """The reply when RemNote fails the next call, if there is one."""
        return self._reply or self._stopped("error", message)

    def close(self) -> None:
        if not self._ended.is_set():
            self._ended.set()
            self._queue.remove(self)

    def _refusal(self) -> Frame | None:
        if not _is_well_formed(self._payload):
            return {"error": "Not a list of calls."}
        if len(self._queue) >= WAITING_LISTS:
            return {"error": "Too many lists are waiting."}
        for call in self._payload["calls"]:
            if call["method"] not in READS and call["method"] not in WRITES:
                return self._stopped("forbidden", f"{call['method']} is not allowed.")
        return None

    async def _check_setting(self) -> Frame | None:
        reply = await self._call("settings.getSetting", {"settingId": "forbid-writes"})
        if "result" in reply:
            return reply
        return self._stopped("readOnly", "Writes are forbidden.") if reply.get("response") else None

    async def _call(self, method: str, args: Frame) -> Frame:
        """RemNote's answer, or else the list's own reply."""
        if self.cancelled:
            return self._stopped("cancelled", "The list was cancelled.")
        if (trio.current_time() - self._arrived) * 1000 >= self._payload["budgetMs"]:
            return self._stopped("budget", "The list's time was spent.")
        with trio.move_on_after(self._payload["callLimitMs"] / 1000):
            reply = await self._ask(self.request, method, args)
            return self._stopped("error", reply["error"]) if "error" in reply else reply
        return self._stopped("timeout", f"RemNote did not answer {method}.")

    async def _make(self, call: Frame) -> Frame | None:
        reply = await self._call(call["method"], call["args"])
        if "result" in reply:
            return reply
        answer = reply.get("response")
        if "pick" in call:
            answer = _picked(answer, call["pick"])
        if "expect" in call and not _same(answer, call["expect"]):
            return self._stopped("expect", "The answer was another.", found=answer)
        text = json.dumps(answer, ensure_ascii=False, separators=(",", ":"))
        # JavaScript counts UTF-16 units. The one more is a comma, or the closing bracket.
        self._size += len(text.encode("utf-16-le", "surrogatepass")) // 2 + 1
        if self._size > self._payload["maxChars"]:
            return self._stopped("size", "The answers are too long.")
        self._answers.append(answer)
        return None

    def _stopped(self, reason: str, message: str, **more: object) -> Frame:
        stopped = {"reason": reason, "message": message, **more}
        return {"result": {"answers": self._answers, "stopped": stopped}}


def _is_well_formed(payload: Any) -> bool:
    if not isinstance(payload, dict) or not isinstance(payload.get("calls"), list):
        return False
    limits = [payload.get(name) for name in ("budgetMs", "callLimitMs", "maxChars")]
    return all(type(limit) in (int, float) and limit >= 0 for limit in limits) and all(  # type: ignore[operator]
        isinstance(call, dict)
        and isinstance(call.get("method"), str)
        and isinstance(call.get("args"), dict)
        and isinstance(call.get("pick", []), list)
        for call in payload["calls"]
    )


def _picked(value: Any, keys: list[str]) -> Any:
    if isinstance(value, list):
        return [_picked(each, keys) if isinstance(each, dict) else each for each in value]
    return {key: value[key] for key in keys if key in value} if isinstance(value, dict) else value


def _same(left: Any, right: Any) -> bool:
    """Equality of JSON values. Python's own would take true for 1."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(_same(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(_same, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)
