"""`trio-bridge demo`: an MCP client, the real server and a simulated plugin, in one command.

This module sets the three up, and `tour` has the scenes.
"""

import os
import socket
import sys
import tempfile
from pathlib import Path
from typing import TextIO

import click
import trio

import trio_bridge
from trio_bridge.bugs import leaves
from trio_bridge.cli.tour.agent import Agent, TourError
from trio_bridge.cli.tour.everyday import make_cards
from trio_bridge.cli.tour.faults import DEADLINE, break_the_socket, lose_a_reply
from trio_bridge.cli.tour.lecture import revise_a_lecture
from trio_bridge.cli.tour.narrator import Narrator
from trio_bridge.testing import SimulatedPlugin

MAX_DEMO_SECONDS = 120

_OUR_VARIABLES = ("REMNOTE_", "TRIO_BRIDGE_", "KAGI_")


@click.command()
@click.option(
    "--plugin",
    "kind",
    type=click.Choice(["classic", "bundled"]),
    default="bundled",
    show_default=True,
    help="The plugin to simulate. The classic one cannot do the first scene, a sync.",
)
def demo(kind: str) -> None:
    """Watch the bridge work against a simulated plugin. Exits 1 if anything is off.

    It uses a free port and a temporary directory, and ignores your settings and your notes.
    """
    with tempfile.TemporaryDirectory(prefix="trio-bridge-", ignore_cleanup_errors=True) as home:
        log = Path(home, "server.log")
        try:
            with log.open("w", encoding="utf-8") as stderr:
                trio.run(
                    _run,
                    SimulatedPlugin() if kind == "classic" else SimulatedPlugin(kind),
                    home,
                    stderr,
                )
        except BaseExceptionGroup as group:
            raise _explain(group, log) from None
        except (TourError, OSError) as error:
            raise _explain(error, log) from None


async def _run(plugin: SimulatedPlugin, home: str, stderr: TextIO) -> None:
    from mcp import Client, StdioServerParameters, stdio_client

    port = _free_port()
    inherited = {k: v for k, v in os.environ.items() if not k.upper().startswith(_OUR_VARIABLES)}
    this_copy = str(Path(trio_bridge.__file__).parents[1])
    desk = Path(home, "desk")
    await trio.Path(desk).mkdir()
    server = StdioServerParameters(
        command=sys.executable,
        args=["-m", "trio_bridge", f"--ws-port={port}", f"--timeout={DEADLINE}", "--tools=remnote"],
        env=inherited | {"TRIO_BRIDGE_HOME": home, "PYTHONPATH": this_copy},
        cwd=desk,
    )
    narrator = Narrator()
    narrator.opening(port)
    with trio.move_on_after(MAX_DEMO_SECONDS):
        async with trio.open_nursery() as nursery:
            async with Client(stdio_client(server, stderr)) as client:
                await nursery.start(plugin.run, f"ws://127.0.0.1:{port}")
                await plugin.wait_connected()
                await client.list_tools()  # As any agent does, and so that no timing includes it.
                await _tour(Agent(client, narrator), plugin, desk)
            plugin.stop()
        return
    raise TourError(f"it had not ended after {MAX_DEMO_SECONDS} s")


async def _tour(agent: Agent, plugin: SimulatedPlugin, desk: Path) -> None:
    if plugin.version == "bundled":
        await revise_a_lecture(agent, plugin.notes, trio.Path(desk, "lecture.md"))
    rem_id = await make_cards(agent, plugin.notes)
    await lose_a_reply(agent, plugin, rem_id)
    await break_the_socket(agent, plugin)
    agent.show.heading("Next", "The README shows how to give an agent your own notes.")


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _explain(error: BaseException, log: Path) -> BaseException:
    """Each nursery on the way, the SDK's too, has wrapped the cause in a group."""
    error = leaves(error)[0]
    if not isinstance(error, Exception):
        return error  # Ctrl-C, or a pipe that was closed.
    cause = str(error) if isinstance(error, TourError) else f"{type(error).__name__}: {error}"
    logged = log.read_text(encoding="utf-8", errors="replace").strip()
    return click.ClickException(
        f"The demo failed: {cause}" + (f"\nThe server's log:\n{logged}" if logged else "")
    )
