"""The HTTP app with no socket, so that it can run on the virtual clock."""

from contextlib import asynccontextmanager

import trio
from trio.testing import wait_all_tasks_blocked

from tests.transports.clients import SseClient, StreamableClient
from tests.transports.wires import MemoryWire
from trio_bridge.server.http.guard import Guard
from trio_bridge.server.http.routes import open_app
from trio_bridge.server.mcp_server import open_mcp_server
from trio_bridge.testing.system import descendants


class MemoryHttp:
    def __init__(self, app, nursery, root):
        self.app = app
        self.wire = MemoryWire(app, nursery)
        self._nursery = nursery
        self._root = root

    async def connect(self, era="legacy", transport="http", **options):
        kind = StreamableClient if transport == "http" else SseClient
        return await kind(era, self._nursery, self.wire, **options).start()

    def tasks(self):
        """The names of the tasks on both sides, for a check that an ending left none."""
        return sorted(task.name for task in descendants(self._root))


@asynccontextmanager
async def open_http(system, guard=None):
    """Serve the oldest window of a `System`. Leaving the block is the server's shutdown."""
    bridge = system.windows[0].bridge
    async with (
        open_mcp_server(bridge.toolbox, bridge.notes) as server,
        open_app(server, guard or Guard()) as app,
        trio.open_nursery() as nursery,
    ):
        await wait_all_tasks_blocked()
        yield MemoryHttp(app, nursery, trio.lowlevel.current_task())
        nursery.cancel_scope.cancel()
