"""Runs a server as a whole process: a quick start, steady latency and a prompt exit."""

import gc
import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from attrs import evolve

from trio_bridge.cli.exiting import exit_now, exit_on_signals, exit_soon
from trio_bridge.cli.logs import logging_in_background
from trio_bridge.cli.options import BUNDLED_PLUGIN, read_options
from trio_bridge.cli.terminal import say
from trio_bridge.link.plugin_setup import follow_switch
from trio_bridge.link.state_directories import directories_in_force
from trio_bridge.settings import Settings

if TYPE_CHECKING:
    from trio_bridge.server.mcp_server import Transport

logger = logging.getLogger(__name__)


def serve_stdio(settings: Settings) -> None:
    if sys.stdin is not None and sys.stdin.isatty():
        say("Waiting for an MCP client on stdin. For the commands, see --help.", err=True)
    run_server(evolve(settings, local_client=True), _load_stdio)


def _load_stdio() -> "Transport":
    from trio_bridge.server.pipes import claim_stdio

    stream = claim_stdio()  # First, in case an import prints.

    from trio_bridge.server.stdio import serve_stream

    return partial(serve_stream, stream)


def run_server(settings: Settings, load_transport: Callable[[], "Transport"]) -> None:
    """Serve until told to stop, and then end the process."""
    exit_on_signals()
    # Imports make many objects and no garbage. Collecting among them would slow the start, and
    # scanning them again later would be the slowest calls' whole delay.
    gc.disable()
    import trio

    from trio_bridge import app

    with _models_built_on_first_use():
        transport = load_transport()
    gc.freeze()
    gc.enable()
    _follow_plugin_switch(settings)
    with logging_in_background(), app.real_world(settings) as world:
        trio.run(app.serve, settings, world, transport, exit_soon)
    exit_now()


def _follow_plugin_switch(settings: Settings) -> None:
    """`plugin on` and `off` for those who have only their client's settings, and no terminal."""
    on = read_options((BUNDLED_PLUGIN,)).get(BUNDLED_PLUGIN.name)
    if on is None or settings.tools == "kagi":
        return
    try:
        for state_dir in directories_in_force(settings.state_dir):
            follow_switch(state_dir, on, settings.plugin_files_port)
    except OSError as error:
        logger.warning("Cannot turn the bundled plugin %s: %s.", "on" if on else "off", error)


@contextmanager
def _models_built_on_first_use() -> Iterator[None]:
    """The SDK defines hundreds of models and a session uses a few: this saves a fifth of the start.

    A model copies the setting when it is defined, so only those defined in this block have it.
    """
    from pydantic import BaseModel

    usual = BaseModel.model_config
    BaseModel.model_config = usual | {"defer_build": True}
    try:
        yield
    finally:
        BaseModel.model_config = usual
