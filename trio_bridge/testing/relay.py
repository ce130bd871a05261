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
UNFINISHED_LISTS = 256
LONGEST_TIMER_MS = 2**31 - 1
ALLOWED = {*READS, *WRITES}

_stringify = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode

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
            if each.request["id"] == request_id:
                each.cancel()

    def cancel_all(self) -> None:
        for each in self._lists:
            each.cancel()


class CallList:
    def __init__(self, request: Frame, ask: Ask, queue: list["CallList"]) -> None:
        self.request = request
        self._ask = ask
        self._queue = queue
        self._ended = trio.Event()
        self._answers: list[Any] = []
        self._size = len("[")
        self._payload: Any = request.get("payload", {})
        self._reply = self._refusal()
        self._calls: list[Frame] = [] if self._reply else self._payload["calls"]
        self.methods = {call["method"] for call in self._calls}
        self.writes = not self.methods.isdisjoint(WRITES)
        self._ahead: list[CallList] | None = [each for each in queue if each.writes]
        budget = 0 if self._reply else self._payload["budgetMs"] / 1000
        self._waiting = trio.CancelScope(deadline=trio.current_time() + budget)
        self._cancelled = False

    def cancel(self) -> None:
        self._cancelled = True
        self._waiting.cancel()

    async def advance(self, count: float = math.inf) -> Frame | None:
        """Make `count` more calls, and give the reply if that ends the list."""
        if self._reply is None and self._ahead is not None:
            ahead, self._ahead = self._ahead, None
            self._reply = await self._wait_for(ahead) or await self._ask_permission()
        while self._reply is None and count > 0 and len(self._answers) < len(self._calls):
            count -= 1
            self._reply = self._interruption() or await self._make(self._calls[len(self._answers)])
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
        if (action := self.request["action"]) != ACTION:
            return {"error": f"The plugin does not know {action}. Reload it."}
        if not _is_list(self._payload):
            return {"error": "The payload is not a list of calls."}
        for call in self._payload["calls"]:
            if call["method"] not in ALLOWED:
                return self._stopped("forbidden", f"{call['method']} is not allowed.")
        if len(self._queue) >= UNFINISHED_LISTS:
            return {"error": "Too many lists are waiting."}
        return None

    async def _wait_for(self, ahead: list["CallList"]) -> Frame | None:
        if ahead:
            with self._waiting:
                for earlier in ahead:
                    await earlier._ended.wait()
        return self._interruption() if self._waiting.cancelled_caught else None

    async def _ask_permission(self) -> Frame | None:
        if not self.writes:
            return None
        reply = await self._call("settings.getSetting", {"settingId": "forbid-writes"})
        if "error" in reply:
            return self._stopped("error", f"Cannot tell if writes are allowed: {reply['error']}")
        if reply.get("response"):
            return self._stopped("readOnly", "The plugin's settings forbid writes.")
        return None

    def _interruption(self) -> Frame | None:
        if self._cancelled:
            return self._stopped("cancelled", "The list was cancelled.")
        if trio.current_time() >= self._waiting.deadline:
            return self._stopped("budget", "The list ran out of time.")
        return None

    async def _call(self, method: str, args: Frame) -> Frame:
        with trio.move_on_after(self._payload["callLimitMs"] / 1000):
            return await self._ask(self.request, method, args)
        return {"error": f"RemNote did not answer {method}.", "reason": "timeout"}

    async def _make(self, call: Frame) -> Frame | None:
        reply = await self._call(call["method"], call["args"])
        if "error" in reply:
            return self._stopped(reply.get("reason", "error"), reply["error"])
        answer = reply.get("response")
        if "pick" in call:
            answer = _picked(answer, call["pick"])
        # JavaScript counts UTF-16 units. The one more is a comma, or the closing bracket.
        self._size += len(_stringify(answer).encode("utf-16-le", "backslashreplace")) // 2 + 1
        if self._size > self._payload["maxChars"]:
            return self._stopped("size", "The answers would be too long.")
        if "expect" in call and not _same(answer, call["expect"]):
            return self._stopped("expect", f"{call['method']} gave another answer.", found=answer)
        self._answers.append(answer)
        return None

    def _stopped(self, reason: str, message: str, **more: object) -> Frame:
        stopped = {"reason": reason, "message": message, **more}
        return {"result": {"answers": self._answers, "stopped": stopped}}


def _is_list(payload: Any) -> bool:
    if not isinstance(payload, dict) or not isinstance(payload.get("calls"), list):
        return False
    limits: list[Any] = [payload.get(name) for name in ("budgetMs", "callLimitMs", "maxChars")]
    return all(map(_is_call, payload["calls"])) and all(
        type(limit) in (int, float) and 0 <= limit <= LONGEST_TIMER_MS for limit in limits
    )


def _is_call(call: Any) -> bool:
    return (
        isinstance(call, dict)
        and isinstance(call.get("method"), str)
        and isinstance(call.get("args"), dict)
        and isinstance(keys := call.get("pick", []), list)
        and all(isinstance(key, str) for key in keys)
    )


def _picked(value: Any, keys: list[str]) -> Any:
    if isinstance(value, list):
        return [_picked(each, keys) if isinstance(each, dict) else each for each in value]
    return {k: v for k, v in value.items() if k in keys} if isinstance(value, dict) else value


def _same(left: Any, right: Any) -> bool:
    """Equality of JSON values. Python's own would take true for 1."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(_same(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(_same, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)
