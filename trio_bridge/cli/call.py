"""`trio-bridge call`: any tool, from a shell."""

import json
import re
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
from trio_bridge.server.arguments import from_json_text, parse_arguments
from trio_bridge.server.quoting import abridge
from trio_bridge.server.schema import Schema, object_schema
from trio_bridge.settings import Settings

MAX_STDIN_BYTES = 16 * 1024 * 1024

_PAIR = re.compile(r"\w+=")


@click.command()
@click.argument("tool")
@click.argument("text", metavar="[NAME=VALUE... | JSON]", nargs=-1)
@wait_option(60)
@settings_options
def call(settings: Settings, tool: str, text: tuple[str, ...], wait: float) -> None:
    """Run TOOL, and print its result.

    Give each argument as NAME=VALUE, and repeat a NAME to make a list. Or give them all as one
    JSON object, which `-` reads from stdin.

    Exits 0 if the call was done, 3 if it was refused, 4 if it was not sent, and 5 if its outcome
    is unknown.
    """
    is_json = len(text) == 1 and not _PAIR.match(text[0])
    arguments = _read_json(text[0]) if is_json else _read_pairs(text)
    try:
        declared = build_toolbox(settings).find(tool)
        if not is_json:
            cls: type = declared.arguments
            arguments = _shaped(arguments, object_schema(cls))
        # A mistake should not have to wait for a plugin.
        parse_arguments(declared, arguments)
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


def _read_pairs(words: tuple[str, ...]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for word in words:
        if not _PAIR.match(word):
            raise click.UsageError(
                f"{abridge(word)!r} is not NAME=VALUE. Put quotes round a value that has spaces, "
                'as in query="red giant".'
            )
        name, _, value = word.partition("=")
        values.setdefault(name, []).append(value)
    return values


def _shaped(values: dict[str, list[str]], schema: Schema) -> dict[str, Any]:
    """Values stay text: the tool's own checks read numbers and JSON where it takes those."""
    arguments: dict[str, Any] = {}
    for name, texts in values.items():
        takes_list = schema["properties"].get(name, {}).get("type") == "array"
        is_whole_list = len(texts) == 1 and isinstance(from_json_text(texts[0]), list)
        if takes_list and not is_whole_list:
            arguments[name] = texts
        elif len(texts) == 1:
            arguments[name] = texts[0]
        else:
            raise click.UsageError(f"{abridge(name)} is given {len(texts)} times. Give it once.")
    return arguments


def _read_json(text: str) -> dict[str, Any]:
    example = """Give NAME=VALUE, as in query=kidney, or one object: '{"query": "kidney"}'."""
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
