"""Drives the real command as a subprocess, with no SDK between the test and the bytes."""

import itertools
import json
import os
import socket
import subprocess
import sys
from contextlib import asynccontextmanager

import psutil
import trio

COMMAND = (sys.executable, "-m", "trio_bridge")
PATIENCE = 60  # Only ever spent by a test that fails.

HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "tests", "version": "1"},
}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def text_of(result):
    return "".join(part["text"] for part in result["content"])


class ServerProcess:
    """A client's view of one server. Any number of tasks may use it at once."""

    def __init__(self, process, port):
        self.process = process
        self.port = port
        self.url = f"ws://127.0.0.1:{port}"
        self.notifications = []
        self.stderr = bytearray()
        self.reading = trio.CancelScope()  # Cancel it to be a client that has stopped reading.
        self._ids = itertools.count(1)
        self._replies = {}
        self._changed = trio.Event()
        self._ended = False
        self._writing = trio.Lock()

    @property
    def pid(self):
        """On Windows a virtual environment's python is a launcher, and the server its child."""
        children = psutil.Process(self.process.pid).children()
        return next((c.pid for c in children if c.name().startswith("python")), self.process.pid)

    async def write(self, data):
        async with self._writing:
            await self.process.stdin.send_all(data)

    async def notify(self, method, params=None, **members):
        message = {"jsonrpc": "2.0", "method": method, "params": params or {}, **members}
        await self.write(json.dumps(message).encode() + b"\n")

    async def begin(self, method, params=None):
        """Send a request, and return its id."""
        request_id = next(self._ids)
        await self.notify(method, params, id=request_id)
        return request_id

    async def reply_to(self, request_id):
        """The whole reply. Raises EOFError if the server ends without one."""
        with trio.fail_after(PATIENCE):
            while request_id not in self._replies:
                if self._ended:
                    raise EOFError(self.stderr.decode(errors="replace"))
                await self._changed.wait()
        return self._replies.pop(request_id)

    async def request(self, method, params=None):
        return await self.reply_to(await self.begin(method, params))

    async def call(self, tool, /, **arguments):
        """The `result` of a tool call: `content`, and `structuredContent` or `isError`."""
        return (await self.request("tools/call", {"name": tool, "arguments": arguments}))["result"]

    async def exit_code(self):
        with trio.fail_after(PATIENCE):
            return await self.process.wait()

    async def _read_stdout(self):
        rest = b""
        with self.reading:
            async for data in self.process.stdout:
                *lines, rest = (rest + data).split(b"\n")
                for message in (json.loads(line.decode()) for line in lines):
                    if "method" in message:
                        self.notifications.append(message)
                    else:
                        self._replies[message["id"]] = message
                self._changed.set()
                self._changed = trio.Event()
        self._ended = True
        self._changed.set()

    async def _read_stderr(self):
        async for data in self.process.stderr:
            self.stderr += data


@asynccontextmanager
async def open_server(*flags, port=None, env=None, initialize=True, command=COMMAND):
    """Start a stdio server, by default on a free port. Leaving the block kills it."""
    port = port or free_port()
    process = await trio.lowlevel.open_process(
        [*command, *flags],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env={**os.environ, "REMNOTE_WS_PORT": str(port), **(env or {})},
    )
    server = ServerProcess(process, port)
    try:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(server._read_stdout)
            nursery.start_soon(server._read_stderr)
            if initialize:
                await server.request("initialize", HELLO)
                await server.notify("notifications/initialized")
            yield server
            nursery.cancel_scope.cancel()
    finally:
        process.kill()
        with trio.CancelScope(shield=True):
            await process.wait()
            for pipe in (process.stdin, process.stdout, process.stderr):
                await pipe.aclose()


async def run_command(*arguments, port, env=None, stdin=b""):
    """Run a shell command to its end. `stdout` and `stderr` come back as text."""
    with trio.fail_after(PATIENCE):
        done = await trio.run_process(
            [*COMMAND, *arguments],
            stdin=stdin,
            capture_stdout=True,
            capture_stderr=True,
            check=False,
            env={**os.environ, "REMNOTE_WS_PORT": str(port), **(env or {})},
        )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return done
