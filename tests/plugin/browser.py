"""One headless Chromium for all tests, and its page, which holds a plugin's sandboxed frame."""

import json
import os
import select
import shutil
import socket
import subprocess
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

import psutil
import pytest
import trio
from trio_websocket import ConnectionClosed, wrap_server_stream

from tests.support.processes import PATIENCE

PAGES = Path(__file__).with_name("pages")
FLAGS = (
    *("--headless", "--disable-gpu", "--no-first-run", "--no-proxy-server", "--use-mock-keychain"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    "--disable-quic",
    # The browser's own errands then reach no other machine.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
    # A frame keeps its opaque origin, but costs no process of its own.
    "--disable-site-isolation-trials",
)


def leave_out(reason):
    """`make test` goes on, and gives the reason at its end. CI and `make test-plugin` fail."""
    (pytest.fail if os.environ.get("TRIO_BRIDGE_TESTS_NEED_BROWSER") else pytest.skip)(reason)


def find_chromium():
    names = ("google-chrome", "chromium", "chromium-browser", "chrome")
    if chosen := os.environ.get("TRIO_BRIDGE_TESTS_CHROMIUM"):
        names = (chosen,)
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def run_chromium(profile):
    """Gives the socket that its page dials. Between tests, the page waits in the backlog."""
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    with socket.create_server(("127.0.0.1", 0)) as door, (profile / "log").open("wb") as log:
        page = f"{(PAGES / 'host.html').as_uri()}?port={door.getsockname()[1]}"
        command = [find_chromium(), *FLAGS, *as_root, f"--user-data-dir={profile}", page]
        browser = psutil.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            dialled, _, _ = select.select([door], [], [], PATIENCE)
            assert dialled, (profile / "log").read_text(errors="replace")
            yield door
        finally:
            for process in [browser, *browser.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            browser.wait()


class Page:
    """Plays RemNote's part of the messages, and leaves each call to `front`."""

    def __init__(self, socket, nursery, front):
        self._socket, self._nursery, self._front = socket, nursery, front
        self._loads = 0
        self._done = trio.Event()
        #: All that the frame has posted since it was loaded.
        self.messages = []

    async def load(self, root):
        self._root, self.messages = root, []
        self._loads += 1
        await self._send(load=self._loads, url=f"{root}index.html?widgetName=index&pluginId=any")

    async def reload(self):
        await self.load(self._root)

    async def post(self, load=None, **message):
        await self._send(load=load or self._loads, message=message)

    async def activate(self):
        args = {"inSandbox": True, "widgetInstanceId": 7, "rootURL": self._root}
        await self.fire("onActivate", args | {"styleSheetHREFs": [], "widgetOptions": {}})

    async def fire(self, event, args):
        await self.post(isIntendedForRemNoteAPIPlugin=True, eventId=event, args=args)

    async def post_from_sibling(self, **message):
        self._done = trio.Event()
        await self._send(fromSibling=message)
        await self._done.wait()

    async def listen(self):
        while True:
            heard = json.loads(await self._socket.get_message())
            if not heard:
                self._done.set()
            elif heard["load"] == self._loads:
                self.messages.append(heard["message"])
                self._nursery.start_soon(self._answer, heard["load"], heard["message"])

    async def _answer(self, load, message):
        reply = await self._front.ask(message["methodName"], message["args"])
        reply = reply | {"isIntendedForRemNoteAPIPlugin": True, "messageId": message["messageId"]}
        await self.post(load, **reply)
        if message["methodName"] == "askToActivate":
            await self.activate()

    async def _send(self, **order):
        await self._socket.send_message(json.dumps(order))


@asynccontextmanager
async def open_page(door, front):
    """Leaving the block closes the frame."""
    listener = trio.SocketListener(trio.socket.from_stdlib_socket(door.dup()))
    async with listener, trio.open_nursery() as nursery:
        with trio.fail_after(PATIENCE):
            stream, socket = await _pick_up(listener, nursery)
        async with stream:
            page = Page(socket, nursery, front)
            nursery.start_soon(page.listen)
            yield page
            nursery.cancel_scope.cancel()


async def _pick_up(listener, nursery):
    """After a long wait in the backlog, the page has given up that connection and dialled again."""
    while True:
        stream = await listener.accept()
        with suppress(ConnectionClosed):
            request = await wrap_server_stream(nursery, stream, max_message_size=2**27)
            socket = await request.accept()
            await socket.send_message("{}")
            await socket.get_message()
            return stream, socket
        await stream.aclose()
