"""Finds out whether the plugin is still there. The plugin never checks, and TCP may never tell."""

from contextlib import suppress

import trio
from trio_websocket import ConnectionClosed

from trio_bridge.link import diagnosis, frames
from trio_bridge.link.connection import Connection

PING_INTERVAL = 15.0
SILENCE_LIMIT = 10.0
CHALLENGE_TIMEOUT = 2.0
# The plugin's Reconnect button dials again before its old socket has closed.
CLOSING_GRACE = 0.25


async def heartbeat(connections: trio.MemoryReceiveChannel[Connection]) -> None:
    """Ping each connection for as long as it lasts. Cancelling leaves the connection as it is."""
    async for connection in connections:
        rest = PING_INTERVAL
        while not await _ends_within(connection, rest):
            heard = connection.frames_heard
            connection.send(frames.PING)
            await _ends_within(connection, SILENCE_LIMIT)
            if connection.frames_heard == heard:
                connection.end(diagnosis.SILENT)
            rest = PING_INTERVAL - SILENCE_LIMIT


class Challenge:
    """Tests a connection with a WebSocket ping when a newcomer wants its place.

    The browser answers that kind of ping even while the plugin's own code is busy.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._opened = trio.current_time()
        self._wanted = trio.Event()
        self._over = trio.Event()

    async def run(self) -> None:
        """Send the pings that newcomers ask for. Cancel this only when the connection has ended.

        A newcomer must not send its own: if it were cancelled midway, it would corrupt the stream.
        """
        try:
            with suppress(ConnectionClosed):
                while True:
                    await self._wanted.wait()
                    await self._connection.socket.ping(b"still there?")
                    self._over.set()
                    self._wanted, self._over = trio.Event(), trio.Event()
        finally:
            self._over.set()

    async def survived(self) -> bool:
        """End the connection unless it shows life. Cancelling leaves it as it is."""
        connection, over = self._connection, self._over
        heard = connection.frames_heard
        self._wanted.set()
        with trio.move_on_after(CHALLENGE_TIMEOUT):
            await over.wait()
            await _ends_within(connection, CLOSING_GRACE)
        alive = over.is_set() or connection.frames_heard != heard
        overdue = trio.current_time() - self._opened > SILENCE_LIMIT
        if not alive or (overdue and not connection.identified.is_set()):
            connection.end(diagnosis.REPLACED)
        return not connection.ended.is_set()


async def _ends_within(connection: Connection, seconds: float) -> bool:
    with trio.move_on_after(seconds):
        await connection.ended.wait()
    return connection.ended.is_set()
