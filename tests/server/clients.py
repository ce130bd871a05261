"""The SDK's own client, joined in memory to a window of a `System`, in either protocol era."""

import json
import warnings
from contextlib import AsyncExitStack, asynccontextmanager

import pytest
import trio
from mcp import Client
from mcp.shared.exceptions import MCPDeprecationWarning, MCPError

from trio_bridge.app import build_toolbox
from trio_bridge.server.mcp_server import open_mcp_server
from trio_bridge.settings import Settings

both_eras = pytest.mark.parametrize("era", ["legacy", "modern"])


class Listener:
    """A client, with the resource updates and the logs that it has heard."""

    def __init__(self, server, era, nursery, level=None):
        self.updates = []
        self.logs = []
        self.modern = era == "modern"
        self.client = Client(
            server,
            mode="auto" if self.modern else "legacy",
            log_level=level,
            message_handler=self._hear,
        )
        self._nursery = nursery
        self._listens = {}

    async def read(self, uri):
        [contents] = (await self.client.read_resource(uri)).contents
        return json.loads(contents.text) if "json" in contents.mime_type else contents.text

    async def subscribe(self, *uris):
        if self.modern:
            outcome = await self._nursery.start(self._listen, uris)
            if isinstance(outcome, MCPError):
                raise outcome
            return outcome
        for uri in uris:
            with _quietly():
                await self.client.subscribe_resource(uri)

    async def unsubscribe(self, uri):
        if self.modern:
            self._listens[uri].cancel()
        else:
            with _quietly():
                await self.client.unsubscribe_resource(uri)
        await trio.sleep(0.001)

    async def updates_within(self, seconds):
        await trio.sleep(seconds)
        heard, self.updates = self.updates, []
        return heard

    async def _listen(self, uris, task_status):
        with trio.CancelScope() as scope:
            self._listens |= dict.fromkeys(uris, scope)
            async with AsyncExitStack() as stack:
                try:
                    listening = self.client.listen(resource_subscriptions=uris)
                    subscription = await stack.enter_async_context(listening)
                except MCPError as error:
                    task_status.started(error)
                    return
                task_status.started(subscription.honored)
                async for _ in subscription:  # `_hear` counts them, as the SDK merges repeats here.
                    pass

    async def _hear(self, message):
        if message.method == "notifications/resources/updated":
            self.updates.append(message.params.uri)
        elif message.method == "notifications/message":
            self.logs.append((message.params.level, message.params.data))


def _quietly():
    """The SDK's client warns of the legacy era's methods."""
    return warnings.catch_warnings(action="ignore", category=MCPDeprecationWarning)


def server_on(system, read_only=False, **options):
    bridge = system.windows[0].bridge
    # A `System` leaves Kagi's tools out. These tests list them, and never call them.
    toolbox = build_toolbox(Settings(read_only=read_only), bridge.notes)
    return open_mcp_server(toolbox, bridge.notes, **options)


@asynccontextmanager
async def connect(server, era, level=None):
    async with trio.open_nursery() as nursery:
        listener = Listener(server, era, nursery, level)
        async with listener.client:
            if level and not listener.modern:
                with _quietly():
                    await listener.client.set_logging_level(level)
            yield listener
            nursery.cancel_scope.cancel()


@asynccontextmanager
async def client_on(system, era="modern", level=None):
    async with server_on(system) as server, connect(server, era, level) as listener:
        yield listener


async def protocol_error(awaitable):
    with pytest.raises(MCPError) as caught:
        await awaitable
    return caught.value


async def send_plugin_away(system):
    system.plugin.stop()
    await system.plugin.wait_disconnected()
    await trio.sleep(0.1)
