"""Wires the parts together. Start reading here.

    serve                  waits for a signal
    |- root nursery        that signal, or the client's leaving, cancels it
    |    `- transport      the MCP session, with one task for each call
    |- open_mcp_server     polls what is subscribed to, and sends each session its news
    `- open_bridge         outlives the calls, so that their cancellation is recorded
         |- link           the acceptor, the plugin's connection and the heartbeat
         `- journal        settles writes whose replies came late

Only `serve` loads the MCP SDK. Shell commands and seeded runs use `open_bridge` alone.
To follow one call, go on to `_call_tool` in server/mcp_server.py.
"""

import signal
import time
import uuid
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, closing, contextmanager
from functools import partial
from typing import TYPE_CHECKING

import trio
from attrs import frozen

from trio_bridge.kagi.token import is_set_up
from trio_bridge.link.election import open_link
from trio_bridge.link.host import Host
from trio_bridge.link.plugin_setup import PluginSetup, read_setup
from trio_bridge.link.protocol import Link
from trio_bridge.link.settings import LinkSettings
from trio_bridge.link.system import SystemHost
from trio_bridge.remnote.confinement.roots import Confinement
from trio_bridge.remnote.journal.database import Database, DiskDatabase
from trio_bridge.remnote.runner import Notes
from trio_bridge.server.file_access import FileAccess
from trio_bridge.server.toolbox import Toolbox
from trio_bridge.server.tools import LEAN, REMNOTE_TOOLS
from trio_bridge.server.tools.kagi import TOOLS as KAGI_TOOLS
from trio_bridge.settings import Settings

if TYPE_CHECKING:
    from trio_bridge.server.mcp_server import Transport


@frozen(kw_only=True)
class World:
    """All that a bridge takes from outside, so that a whole system can run in memory."""

    host: Host
    database: Database
    new_id: Callable[[], uuid.UUID] = uuid.uuid4
    now: Callable[[], float] = time.time
    plugin_setup: Callable[[], PluginSetup | None] = lambda: None


@frozen
class Bridge:
    """One window: its tools, and what lies beneath them unless it offers Kagi alone."""

    toolbox: Toolbox
    notes_if_any: Notes | None = None

    @property
    def notes(self) -> Notes:
        assert self.notes_if_any is not None, "with Kagi alone there are no notes"
        return self.notes_if_any

    @property
    def link(self) -> Link:
        return self.notes.link


async def serve(
    settings: Settings, world: World, transport: "Transport", on_stop: Callable[[], None]
) -> None:
    """Serve MCP until SIGINT, SIGTERM or the client's leaving, and call `on_stop` at that moment.

    Stopping and cancelling are the same: calls in flight are cancelled, then the port is freed.
    """
    from trio_bridge.server.mcp_server import open_mcp_server

    def stop() -> None:
        on_stop()
        root.cancel_scope.cancel()

    with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
        async with (
            open_bridge(settings, world) as bridge,
            open_mcp_server(bridge.toolbox, bridge.notes_if_any) as server,
            trio.open_nursery() as root,
        ):
            root.start_soon(transport, server, stop)
            await anext(signals)
            stop()


@asynccontextmanager
async def open_bridge(settings: Settings, world: World) -> AsyncIterator[Bridge]:
    """Join the windows that share the plugin. With Kagi alone, touch no port and no file.

    Leaving or cancelling the block frees the port. Writes in flight stay open in the journal.
    """
    if settings.tools == "kagi":
        yield Bridge(build_toolbox(settings))
        return
    link_settings = LinkSettings(
        port=settings.ws_port,
        timeout=settings.timeout,
        extra_origins=settings.allowed_origins,
        plugin_setup=world.plugin_setup,
    )
    async with open_link(world.host, link_settings) as link, trio.open_nursery() as background:
        confinement = Confinement(settings.within, settings.write_within)
        notes = Notes(link, world.database, world.new_id, world.now, confinement)
        background.start_soon(notes.record_late_outcomes)
        yield Bridge(build_toolbox(settings, notes), notes)
        background.cancel_scope.cancel()


def build_toolbox(settings: Settings, notes: Notes | None = None) -> Toolbox:
    """Without `notes`, RemNote's tools can be listed and looked up, but not run."""
    families = {"remnote": REMNOTE_TOOLS, "kagi": KAGI_TOOLS}
    return Toolbox(
        families.get(settings.tools, REMNOTE_TOOLS + KAGI_TOOLS),
        notes,
        read_only=settings.read_only,
        timeout=settings.timeout,
        files=FileAccess(settings.allowed_files, settings.local_client),
        lean=_lean_tools() if settings.tools == "lean" else None,
    )


def _lean_tools() -> frozenset[str]:
    """Kagi's tools are worth their room only to someone who has set Kagi up."""
    return LEAN | {tool.name for tool in KAGI_TOOLS} if is_set_up() else LEAN


@contextmanager
def real_world(settings: Settings) -> Iterator[World]:
    """This machine. Nothing on it is opened until a bridge needs it."""
    with closing(DiskDatabase(settings.journal_path)) as database:
        yield World(
            host=SystemHost(settings.state_dir),
            database=database,
            plugin_setup=partial(read_setup, settings.state_dir, settings.plugin_files_port),
        )
