"""One process of the server on trial, and the checks on all that it writes to stdout."""

import json
import textwrap

import trio

from trio_bridge.testing.chaos.history import Call, History, Remark
from trio_bridge.testing.verdict.client import Message, ServerProcess

MAX_STRAYS = 3
MAX_QUOTED_LINES = 15
MAX_QUOTED_CHARACTERS = 200


class WatchedProcess(ServerProcess):
    def __init__(self, process: trio.Process, port: int, history: History) -> None:
        super().__init__(process, port)
        self.dismissed = False  # Its stdin was ended, so it may exit.
        self.patience = trio.CancelScope()  # It is killed if this runs out.
        self.left_behind: list[str] = []
        self.gone = trio.Event()
        # The cancelled calls, by the request's id and by the token for its progress.
        self.no_reply: dict[int, Call] = {}
        self.no_progress: dict[str, Call] = {}
        self._history = history
        self._answered: set[int] = set()
        self._strays = 0

    def hear(self, message: Message) -> None:
        match message:
            case {"method": "notifications/progress", "params": {"progressToken": str(token)}}:
                if call := self.no_progress.pop(token, None):
                    self._spoke_of(call, "progress", message)
            case {"id": int(request_id)} if "method" not in message:
                if call := self.no_reply.pop(request_id, None):
                    self._spoke_of(call, "a reply", message)
                elif request_id in self._answered:
                    self._history.violate("replies", f"request {request_id} was answered twice")
                self._answered.add(request_id)

    def hear_stray(self, line: bytes) -> None:
        self._strays += 1
        if self._strays <= MAX_STRAYS:
            text = line[:MAX_QUOTED_CHARACTERS].decode(errors="replace")
            self._history.violate("stdout", f"it printed {text!r}, which is no JSON-RPC message")
            self._history.add(Remark("log", self.process.pid, f"stdout: {text}"))

    def last_words(self) -> str:
        """The end of its stderr, as lines to follow a sentence."""
        lines = self.stderr.decode(errors="replace").splitlines()
        last = [line[:MAX_QUOTED_CHARACTERS] for line in lines if line.strip()][-MAX_QUOTED_LINES:]
        return "\n" + textwrap.indent("\n".join(last), "| ") if last else ""

    def _spoke_of(self, call: Call, what: str, message: Message) -> None:
        said = json.dumps(message, ensure_ascii=False)[:MAX_QUOTED_CHARACTERS]
        complaint = f"{call.name} was cancelled, and then got {what}: {said}"
        self._history.violate("cancellation", complaint, call)
