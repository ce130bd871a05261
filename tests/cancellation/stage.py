"""The set of the matrix: the real server, a second window and a plugin, all in memory."""

import uuid
from contextlib import asynccontextmanager
from pathlib import Path

import trio
import trio.testing

from trio_bridge import app
from trio_bridge.settings import Settings
from trio_bridge.testing import open_system
from trio_bridge.testing.system import descendants

TOOL = "remnote_update_note"
SOCKET_BUFFER_BYTES = 1024
LINE = "A line that is too long for the socket's buffers" + "." * 4 * SOCKET_BUFFER_BYTES
DISK_SECONDS = 0.001
A_CALL, A_REQUEST = "toolbox.py", "pending.py"


class Disk:
    """The journal as a file behaves: one transaction at a time, which takes time and runs whole.

    A step is the only durable one. The hooks run just before it, and before its outcome is written.
    """

    def __init__(self, database):
        self.before_step = self.before_outcome = trio.lowlevel.checkpoint
        self._database = database
        self._turn = trio.Lock()
        self._step_is_open = False

    async def transact(self, work, durable=False):
        step_was_open, self._step_is_open = self._step_is_open, durable
        if durable:
            await self.before_step()
        elif step_was_open:
            await self.before_outcome()
        async with self._turn:
            with trio.CancelScope(shield=True):
                await trio.sleep(DISK_SECONDS)
                return await self._database.transact(work, durable)

    read = transact


class Stage:
    def __init__(self, system, nursery, client, timeout):
        self.system = system
        self.plugin = system.plugin
        self.nursery = nursery
        self.client = client
        self.timeout = timeout
        self.disk = Disk(system.database)
        self.reply_delay = 0
        self.idle_at = None
        self._plugin_runs = False

    async def start_server(self):
        host = self.system.machine.host()
        world = app.World(
            host=host,
            database=self.disk,
            new_id=lambda: uuid.UUID(host.new_id()),
            now=self.system.now,
        )
        settings = Settings(timeout=self.timeout, tools="remnote")
        self.nursery.start_soon(app.serve, settings, world, self.client.transport, lambda: None)
        await trio.testing.wait_all_tasks_blocked()
        await self.client.mcp.start()

    async def start_plugin(self):
        if not self._plugin_runs:
            self._plugin_runs = True
            await self.nursery.start(self.plugin.run, self.system.machine.dial)

    async def stop_plugin(self):
        """Quit RemNote, with whatever it had not yet read or run, and leave it so for a while."""
        self._plugin_runs = False
        self.plugin.stop()
        await trio.sleep(10)
        self.plugin.heal()

    def received(self, action):
        return sum(request.action == action for request in self.plugin.requests)

    def copies(self):
        return len(self.system.notes.titled(LINE))

    def is_tagged(self):
        return "study" in self.system.notes.tag_names("inbox")


@asynccontextmanager
async def open_stage(client_class, role="owner", timeout=5, plugin=None):
    """No plugin is running yet. `role` is the server's; the other window takes the other one."""
    async with open_system(plugin, windows=0) as system, trio.open_nursery() as nursery:
        stage = Stage(system, nursery, client_class(nursery), timeout)
        await stage.stop_plugin()
        starts = [stage.start_server, system.open_window]
        for start in starts if role == "owner" else reversed(starts):
            await start()
        yield stage
        nursery.cancel_scope.cancel()


def tasks_in(file):
    """The tasks, of any window, that are waiting inside this file of the product."""
    return [
        task
        for task in descendants(trio.lowlevel.current_root_task())
        if task is not trio.lowlevel.current_task()
        for frame, _ in task.iter_await_frames()
        if Path(frame.f_code.co_filename).name == file
    ]
