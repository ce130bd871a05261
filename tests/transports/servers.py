"""Real server processes that outlive one test's `trio.run`, since each takes a second to start."""

import json
import os
import subprocess
import threading
from contextlib import suppress

import trio

from tests.support.processes import COMMAND, PATIENCE
from tests.transports.clients import Client
from trio_bridge.testing.verdict.client import free_port

# A stdio session that has used one of these is not as a new client would find it.
_LASTING = {"resources/subscribe", "logging/setLevel"}


class Servers:
    """One `serve`, and stdio windows as they are needed. All share a plugin's port and a home."""

    def __init__(self, home, *flags, env=None):
        self.http_port = self.ws_port = free_port()
        while self.ws_port == self.http_port:
            self.ws_port = free_port()
        self.plugin_url = f"ws://127.0.0.1:{self.ws_port}"
        ours = ("REMNOTE_", "KAGI_", "TRIO_BRIDGE_")
        self.env = {name: text for name, text in os.environ.items() if not name.startswith(ours)}
        self.env |= dict.fromkeys(("HOME", "USERPROFILE", "TRIO_BRIDGE_HOME"), str(home))
        self.env |= {"REMNOTE_WS_PORT": str(self.ws_port), "TRIO_BRIDGE_TIMEOUT": str(PATIENCE)}
        self.env |= {"REMNOTE_HTTP_PORT": str(self.http_port), **(env or {})}
        self.log = []
        self._processes = []
        self._spare = {"legacy": [], "modern": []}
        self.serve = self.start("serve", *flags, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE)
        for line in self.serve.stderr:
            self.log.append(line.decode())
            if b"Listening for the RemNote plugin" in line:
                break
        assert self.serve.poll() is None, self.log
        _in_background(self.log.extend, map(bytes.decode, self.serve.stderr))

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for process in reversed(self._processes):
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(PATIENCE)
            process.kill()

    def borrow_window(self, era):
        if self._spare[era]:
            return self._spare[era].pop()
        return Window(self.start(stdin=subprocess.PIPE, stdout=subprocess.PIPE))

    def give_back(self, era, window):
        self._spare[era].append(window)

    def start(self, *arguments, **pipes):
        self._processes.append(subprocess.Popen([*COMMAND, *arguments], env=self.env, **pipes))
        return self._processes[-1]


class Window:
    """A stdio server. A thread hands its messages to whichever client has borrowed it."""

    def __init__(self, process):
        self.process = process
        self.deliver = None
        _in_background(self._read)

    def write(self, message):
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()

    def _read(self):
        for line in self.process.stdout:
            with suppress(trio.RunFinishedError):
                self.deliver(json.loads(line))


class StdioClient(Client):
    transport = "stdio"

    def __init__(self, era, nursery, servers):
        super().__init__(era, nursery)
        self._servers = servers
        self._window = servers.borrow_window(era)
        token = trio.lowlevel.current_trio_token()
        self._window.deliver = lambda message: token.run_sync_soon(self.receive, message)

    async def close(self):
        """End the session, by closing the server's stdin."""
        window, self._window = self._window, None
        if window:
            window.process.stdin.close()
            await trio.to_thread.run_sync(window.process.wait, PATIENCE)

    async def release(self):
        if self._window is None or self.methods_used & _LASTING:
            await self.close()
            return
        for request_id in list(self.unanswered):
            await self.cancel(request_id)
        self._servers.give_back(self.era, self._window)

    async def _send(self, message):
        await trio.to_thread.run_sync(self._window.write, message)


def _in_background(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()
