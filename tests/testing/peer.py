"""A bare server for the simulated plugin to dial, built on another WebSocket library's server."""

import contextlib
import json
import math

import trio
import trio.testing
from trio_websocket import ConnectionClosed, wrap_server_stream

from trio_bridge.testing import SimulatedPlugin


class Peer:
    """Records what the plugin sends. `accepting` may be True, False (refused) or an HTTP status."""

    def __init__(self, nursery, pair=trio.testing.memory_stream_pair):
        self.nursery = nursery
        self.pair = pair
        self.accepting = True
        self.dials = []
        self.handshakes = []
        self.sockets = []
        self.greetings = []
        self.opened = trio.Event()
        self._deliver, self._inbox = trio.open_memory_channel(math.inf)

    async def dial(self):
        await trio.lowlevel.checkpoint()
        self.dials.append(trio.current_time())
        if not self.accepting:
            raise ConnectionRefusedError("refused")
        ours, theirs = self.pair()
        self.nursery.start_soon(self.serve, ours)
        return theirs

    async def serve(self, stream):
        async with trio.open_nursery() as nursery:
            request = await wrap_server_stream(nursery, stream, max_message_size=1 << 24)
            self.handshakes.append(request)
            if self.accepting is not True:
                await request.reject(self.accepting)
            else:
                with contextlib.suppress(ConnectionClosed):
                    await self.listen(await request.accept())

    async def listen(self, socket):
        self.sockets.append(socket)
        self.opened.set()
        while True:
            message = await socket.get_message()
            if isinstance(message, str) and message.startswith('{"type":"hello"'):
                self.greetings.append(json.loads(message)["version"])
            else:
                self._deliver.send_nowait(message)

    async def attach(self, *arguments, **options):
        plugin = SimulatedPlugin(*arguments, **options)
        await self.nursery.start(plugin.run, self.dial)
        await plugin.wait_connected()
        await trio.testing.wait_all_tasks_blocked()
        return plugin

    async def send(self, frame):
        await self.sockets[-1].send_message(json.dumps(frame))

    async def request(self, id, action="get_status", **payload):
        await self.send({"id": id, "action": action, "payload": payload})

    async def create(self, id, title="Made", **payload):
        await self.request(id, "create_note", title=title, **payload)

    async def receive_raw(self):
        with trio.fail_after(100):
            return await self._inbox.receive()

    async def receive(self):
        return json.loads(await self.receive_raw())

    async def drain(self, seconds=100):
        """Every frame that arrives within `seconds`."""
        frames = []
        with trio.move_on_after(seconds):
            async for message in self._inbox:
                frames.append(json.loads(message))
        return frames
