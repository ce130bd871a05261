"""What the commands that use the plugin from a shell share: joining, waiting and exit codes."""

import sys
from collections.abc import Awaitable, Callable
from typing import Any, NoReturn, TypeVar

import click
import trio
from attrs import frozen

from trio_bridge.app import Bridge, open_bridge, real_world
from trio_bridge.calls import CallError, Failure
from trio_bridge.cli.options import parse_or_fail, seconds
from trio_bridge.cli.terminal import say
from trio_bridge.link.outcomes import NotSent
from trio_bridge.link.protocol import Link, Plugin
from trio_bridge.server.arguments import check_value
from trio_bridge.server.schema import object_schema
from trio_bridge.server.tools.common import Note
from trio_bridge.settings import Settings

Returned = TypeVar("Returned")

# 1 is any other failure, and 2 a mistake on the command line.
EXIT_CODES = {Failure.REFUSED: 3, Failure.NOT_SENT: 4, Failure.UNKNOWN: 5}


def wait_option(default: float) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def parse(context: click.Context, option: click.Parameter, text: str) -> Any:
        return parse_or_fail(lambda text: seconds(text, least=0), "--wait", text)

    return click.option(
        "--wait",
        metavar="SECONDS",
        default=f"{default:g}",
        callback=parse,
        help=f"How long to keep listening if no plugin is attached (default {default:g}).",
    )


def require_remnote_tools(settings: Settings) -> None:
    if settings.tools == "kagi":
        raise click.UsageError(
            "This command needs the RemNote tools, which --tools or TRIO_BRIDGE_TOOLS has turned "
            "off. Add --tools remnote."
        )


@frozen
class _Named:
    note: Note


def require_note_name(label: str, name: str) -> None:
    """End the command unless a tool would take this as a note's name."""
    if not name.strip():
        raise click.UsageError(f"{label} is blank. Give a note's id, title or path.")
    try:
        check_value(label, name, object_schema(_Named)["properties"]["note"])
    except CallError as error:
        fail(error)


def run_in_bridge(
    settings: Settings,
    job: Callable[[Bridge], Awaitable[Returned]],
    if_interrupted: str = "A write under way may still land: see remnote_history.",
) -> Returned:
    """Run `job` as one more window. A `CallError` ends the command, with its exit code."""

    async def join() -> Returned | CallError:
        with real_world(settings) as world:
            async with open_bridge(settings, world) as bridge:
                try:
                    return await job(bridge)
                except CallError as error:
                    return error  # Raised here, it would leave the nurseries inside a group.

    interrupted = False
    try:
        outcome = trio.run(join)
    except* KeyboardInterrupt:
        interrupted = True  # Before Python 3.11.4, what is raised here comes out in a group.
    if interrupted:
        say(f"Interrupted. {if_interrupted}", err=True)
        raise click.Abort
    if isinstance(outcome, CallError):
        fail(outcome)
    return outcome


def fail(error: CallError) -> NoReturn:
    say(str(error), err=True)
    raise click.exceptions.Exit(EXIT_CODES[error.failure])


async def wait_for_plugin(link: Link, patience: float) -> Plugin:
    """Say at once how to wake an absent plugin, and keep listening. Raises `CallError`.

    Cancelling leaves nothing behind.
    """
    await link.status()  # By its answer, a guest has heard whether the owner has a plugin.
    plugin = await link.attach(0)
    if isinstance(plugin, NotSent) and patience:
        say(f"{plugin.reason}\nListening for {patience:g} s...", err=True)
        plugin = await link.attach(patience)
    if isinstance(plugin, NotSent):
        raise CallError(Failure.NOT_SENT, plugin.reason)
    return plugin


def undo_hint(entry: int) -> str:
    # Not JSON, whose quotes PowerShell and cmd would spoil.
    return f"To take it back: trio-bridge call remnote_undo entry={entry}"


async def show_progress(done: float, total: float | None, message: str) -> None:
    """On a terminal, keep one line up to date. Cancelling leaves nothing behind."""
    await trio.lowlevel.checkpoint()
    if sys.stderr.isatty():
        click.echo(f"{message}\r", err=True, nl=False)
