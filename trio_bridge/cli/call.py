"""`trio-bridge call`: any tool, from a shell."""

import json
import sys
from typing import Any

import attrs
import click
import trio

from trio_bridge.app import Bridge, build_toolbox
from trio_bridge.calls import CallError
from trio_bridge.cli.options import settings_options
from trio_bridge.cli.shell import fail, run_in_bridge, wait_for_plugin, wait_option
from trio_bridge.cli.terminal import say
from trio_bridge.json_size import TOO_MANY_PARTS, has_too_many_parts
from trio_bridge.server.arguments import parse_arguments
from trio_bridge.settings import Settings

MAX_STDIN_BYTES = 16 * 1024 * 1024


@click.command()
@click.argument("tool")
@click.argument("text", metavar="[JSON]", default="{}")
@wait_option(60)
@settings_options
def call(settings: Settings, tool: str, text: str, wait: float) -> None:
    """Run TOOL with the arguments in JSON (`-` reads them from stdin), and print its result.

    Exits 0 if the call was done, 3 if it was refused, 4 if it was not sent, and 5 if its outcome
    is unknown.
    """
    arguments = _read_arguments(text)
    try:
        # A mistake should not have to wait for a plugin.
        parse_arguments(build_toolbox(settings).find(tool), arguments)
    except CallError as error:
        fail(error)
    settings = attrs.evolve(settings, local_client=True)
    if tool.startswith("kagi_"):
        settings = attrs.evolve(settings, tools="kagi")

    needs_no_plugin = ["remnote_get_playbook"]
    if not (settings.within or settings.write_within):  # Or else it must find its notes first.
        needs_no_plugin.append("remnote_history")

    async def run(bridge: Bridge) -> str:
        if settings.tools != "kagi" and tool not in needs_no_plugin:
            try:
                await wait_for_plugin(bridge.link, wait)
            except CallError:
                if tool != "remnote_status":  # For which no plugin is an answer too.
                    raise
        return (await bridge.toolbox.answer(tool, arguments, _show_progress)).text

    say(run_in_bridge(settings, run))


def _read_arguments(text: str) -> dict[str, Any]:
    example = """Give one JSON object, such as '{"query": "kidney"}'."""
    try:
        # Given bytes, `json` works out their encoding: PowerShell pipes a BOM, or UTF-16.
        arguments = json.loads(_read_stdin() if text == "-" else text)
    except (ValueError, RecursionError) as error:
        raise click.UsageError(f"The arguments are not valid JSON ({error}). {example}") from None
    if not isinstance(arguments, dict):
        raise click.UsageError(f"The arguments are not an object. {example}")
    return arguments


def _read_stdin() -> bytes:
    data = sys.stdin.buffer.read(MAX_STDIN_BYTES + 1)
    if len(data) > MAX_STDIN_BYTES:
        raise click.UsageError(f"The arguments are longer than {MAX_STDIN_BYTES:,} bytes.")
    if has_too_many_parts(data):
        raise click.UsageError(TOO_MANY_PARTS)
    return data


async def _show_progress(done: float, total: float | None, message: str) -> None:
    await trio.lowlevel.checkpoint()
    if sys.stderr.isatty():
        say(f"{done:g}/{total:g} {message}" if total else message, err=True)
