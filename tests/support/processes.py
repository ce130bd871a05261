"""Runs the real command as a subprocess, through the harness's own client."""

import os
import sys
from contextlib import asynccontextmanager

import psutil
import trio

from trio_bridge.testing.verdict.client import ServerProcess, free_port, start

COMMAND = (sys.executable, "-m", "trio_bridge")
PATIENCE = 60  # Only ever spent by a test that fails.


def text_of(result):
    return "".join(part["text"] for part in result["content"])


class StrictServer(ServerProcess):
    """A wait that is too long, or a line on stdout that is not MCP, fails the test."""

    def __init__(self, process, port):
        super().__init__(process, port)
        self.notifications = []

    @property
    def pid(self):
        """On Windows a virtual environment's python is a launcher, and the server its child."""
        children = psutil.Process(self.process.pid).children()
        return next((c.pid for c in children if c.name().startswith("python")), self.process.pid)

    def hear(self, message):
        if "method" in message:
            self.notifications.append(message)

    def hear_stray(self, line):
        raise AssertionError(f"The server printed {line[:200]!r}")

    async def reply_to(self, request_id):
        with trio.fail_after(PATIENCE):
            return await super().reply_to(request_id)

    async def call(self, tool, /, **arguments):
        """The `result` of a tool call: `content`, and `structuredContent` or `isError`."""
        return (await self.request("tools/call", {"name": tool, "arguments": arguments}))["result"]

    async def exit_code(self):
        with trio.fail_after(PATIENCE):
            return await self.process.wait()


@asynccontextmanager
async def open_server(*flags, port=None, env=None, initialize=True, command=COMMAND):
    """Start a stdio server, by default on a free port. Leaving the block kills it."""
    port = port or free_port()
    server = StrictServer(await start([*command, *flags], port, env or {}), port)
    async with server.running():
        if initialize:
            await server.initialize()
        yield server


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
