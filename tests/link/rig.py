"""Windows on an in-memory machine, and a plugin whose every frame the test writes itself."""

import json
from contextlib import suppress

import trio
import trio.testing
from attrs import define
from trio_websocket import ConnectionClosed, ConnectionRejected, wrap_client_stream

from trio_bridge.link.election import open_link
from trio_bridge.link.settings import LinkSettings
from trio_bridge.testing.machine import Machine

# More than every buffer on the way to a peer that has stopped reading.
CLOG = {"text": "x" * 600_000}


class Peer:
    """The plugin's end of a WebSocket."""

    def __init__(self, socket, stream, scope):
        self.socket, self.stream, self._scope = socket, stream, scope

    @classmethod
    async def connect(cls, nursery, stream, path="/", origin=None):
        """Gives a peer, or the HTTP status of the refusal."""

        async def run(task_status):
            headers = [(b"origin", origin.encode("latin-1"))] if origin else []
            try:
                async with stream, trio.open_nursery() as inner:
                    socket = await wrap_client_stream(
                        inner,
                        stream,
                        "127.0.0.1",
                        path,
                        extra_headers=headers,
                        max_message_size=2**27,
                        receive_buffer_size=2**16,
                    )
                    task_status.started(cls(socket, stream, inner.cancel_scope))
                    await trio.sleep_forever()
            except* ConnectionRejected as group:
                task_status.started(group.exceptions[0].status_code)

        return await nursery.start(run)

    async def send(self, **frame):
        await self.socket.send_message(json.dumps(frame))

    async def receive(self):
        return json.loads(await self.socket.get_message())

    async def greet(self, version="0.17.0"):
        await self.send(type="hello", version=version)
        probe, _ = await self.receive(), await self.receive()
        await self.send(id=probe["id"], result={"connected": True, "pluginVersion": version})

    async def answer(self, result):
        request = await self.receive()
        await self.send(id=request["id"], result=result)
        return request

    async def echo(self):
        """Answer each request with its payload, and each ping, until the socket closes."""
        with suppress(ConnectionClosed):
            while True:
                frame = await self.receive()
                if "id" in frame:
                    await self.send(id=frame["id"], result=frame["payload"])
                elif frame["type"] == "ping":
                    await self.send(type="pong")

    async def closed(self):
        """Read until the socket closes, and give the close reason."""
        with suppress(ConnectionClosed):
            while True:
                await self.receive()
        return self.socket.closed

    def vanish(self):
        self._scope.cancel()


@define
class Job:
    """Something awaited in a task of its own."""

    scope: trio.CancelScope
    done: trio.Event
    value: object = None
    ended_at: float | None = None

    async def result(self):
        await self.done.wait()
        return self.value


@define
class OpenWindow:
    link: object
    host: object
    scope: trio.CancelScope

    def kill(self):
        self.host.sever()
        self.scope.cancel()


class Rig:
    def __init__(self, nursery, seed=0):
        self.nursery = nursery
        self.machine = Machine(seed)

    async def window(self, host=None, **settings):
        host = host or self.machine.host()

        async def run(task_status):
            with trio.CancelScope() as scope:
                async with open_link(host, LinkSettings(**settings)) as link:
                    task_status.started(OpenWindow(link, host, scope))
                    await trio.sleep_forever()

        return await self.nursery.start(run)

    async def dial(self, **options):
        """Connect from a process of its own, which the test can freeze as `peer.process`."""
        process = self.machine.host()
        peer = await Peer.connect(self.nursery, await process.dial(self.machine.port), **options)
        if isinstance(peer, Peer):
            peer.process = process
        return peer

    async def plugin(self, version="0.17.0", **options):
        peer = await self.dial(**options)
        await peer.greet(version)
        await settle()
        return peer

    def start(self, function, *args, **options):
        job = Job(trio.CancelScope(), trio.Event())

        async def run():
            with job.scope:
                job.value = await function(*args, **options)
            job.ended_at = trio.current_time()
            job.done.set()

        self.nursery.start_soon(run)
        return job


async def settle():
    await trio.testing.wait_all_tasks_blocked()


def drain(channel):
    items = []
    with suppress(trio.WouldBlock):
        while True:
            items.append(channel.receive_nowait())
    return items
