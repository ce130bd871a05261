"""Drives a stdio MCP server as a subprocess, with no SDK between the caller and the bytes.

Cancelling a method stops the waiting, and tells the server nothing. If the server has stopped
reading, it may also leave half a line on its stdin.
"""

import abc
import itertools
import json
import os
import socket
import subprocess
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

import trio

from trio_bridge import __version__
from trio_bridge.testing.verdict.process_tree import ProcessTree

MAX_LINE_BYTES = 64 * 2**20
MAX_STDERR_BYTES = 4 * 2**20

HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "trio-bridge-harness", "version": __version__},
}
# What talking to a server raises once it has gone.
GONE = (EOFError, trio.BrokenResourceError, trio.ClosedResourceError)

Message = dict[str, Any]
Command = str | Sequence[str | os.PathLike[str]]


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


class ServerProcess(abc.ABC):
    """A client's view of one server. Any number of tasks may use it at once."""

    def __init__(self, process: trio.Process, port: int) -> None:
        assert process.stdin and process.stdout and process.stderr
        self.process = process
        self.family = ProcessTree(process.pid)
        self.port = port
        self.url = f"ws://127.0.0.1:{port}"
        self.stderr = bytearray()  # The end of it.
        self.reading = trio.CancelScope()  # Cancel it to be a client that has stopped reading.
        self.drained = trio.Event()  # Its stdout and stderr have both ended.
        self._stdin, self._stdout, self._stderr = process.stdin, process.stdout, process.stderr
        self._ids = itertools.count(1)
        self._replies: dict[object, Message] = {}
        self._changed = trio.Event()
        self._ended = False
        self._writing = trio.Lock()

    @abc.abstractmethod
    def hear(self, message: Message) -> None:
        """Called with each message from the server."""

    @abc.abstractmethod
    def hear_stray(self, line: bytes) -> None:
        """Called with each other line of its stdout."""

    async def write(self, data: bytes) -> None:
        async with self._writing:
            await self._stdin.send_all(data)

    async def send(self, **members: object) -> None:
        await self.write(json.dumps({"jsonrpc": "2.0", **members}).encode() + b"\n")

    async def notify(self, method: str, params: Message | None = None) -> None:
        await self.send(method=method, params=params or {})

    async def begin(self, method: str, params: Message | None = None) -> int:
        """Send a request, and return its id."""
        request_id = next(self._ids)
        await self.send(method=method, params=params or {}, id=request_id)
        return request_id

    async def reply_to(self, request_id: object) -> Message:
        """The whole reply. Raises EOFError if the server ends without one."""
        while request_id not in self._replies:
            if self._ended:
                raise EOFError(self.stderr.decode(errors="replace"))
            await self._changed.wait()
        return self._replies.pop(request_id)

    async def request(self, method: str, params: Message | None = None) -> Message:
        return await self.reply_to(await self.begin(method, params))

    async def initialize(self) -> Message:
        reply = await self.request("initialize", HELLO)
        await self.notify("notifications/initialized")
        return reply

    async def end_stdin(self) -> None:
        await self._stdin.aclose()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Read what the server writes. Leaving the block kills it, and all that it has started."""
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._read)
                yield
                nursery.cancel_scope.cancel()
        finally:
            self._wake(ended=True)
            self.family.kill()
            with trio.CancelScope(shield=True):  # A killed process does not take long.
                await self.process.wait()
                for pipe in (self._stdin, self._stdout, self._stderr):
                    await pipe.aclose()

    async def _read(self) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._read_stdout)
            async for data in self._stderr:
                self.stderr += data
                del self.stderr[:-MAX_STDERR_BYTES]
        self.drained.set()

    async def _read_stdout(self) -> None:
        rest = bytearray()
        with self.reading:
            async for data in self._stdout:
                rest += data
                if b"\n" in data:
                    *lines, rest = rest.split(b"\n")
                    for line in lines:
                        await self._take(bytes(line))
                    self._wake()
                elif len(rest) > MAX_LINE_BYTES:
                    self.hear_stray(bytes(rest))
                    rest.clear()
            if rest and not rest.startswith(b"{"):
                self.hear_stray(bytes(rest))  # Half a message is only the mark of a sudden end.
        self._wake(ended=True)

    async def _take(self, line: bytes) -> None:
        if (message := _message_in(line)) is None:
            self.hear_stray(line)
            return
        self.hear(message)
        if "method" not in message:
            self._replies[message["id"]] = message
        elif message["method"] == "ping" and "id" in message:
            with suppress(*GONE):
                await self.send(id=message["id"], result={})

    def _wake(self, ended: bool = False) -> None:
        self._ended |= ended
        self._changed.set()
        self._changed = trio.Event()


def _message_in(line: bytes) -> Message | None:
    with suppress(ValueError, RecursionError):
        match message := json.loads(line.decode()):
            case {"jsonrpc": "2.0", "method": str()}:
                return dict(message)
            case {"jsonrpc": "2.0", "id": int() | str() | None, **rest}:
                return dict(message) if "result" in rest or "error" in rest else None
    return None


async def start(command: Command, port: int, env: Mapping[str, str]) -> trio.Process:
    """Raises OSError. Put the result in a `ServerProcess`, and enter its `running` at once."""
    return await trio.lowlevel.open_process(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env={**os.environ, "REMNOTE_WS_PORT": str(port), **env},
        start_new_session=True,
    )
