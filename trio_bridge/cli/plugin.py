"""`trio-bridge plugin`: sets up the bundled plugin, and checks it."""

import io
import json
import os
import platform
import re
import sys
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click

from trio_bridge import __version__
from trio_bridge.app import Bridge
from trio_bridge.calls import refuse
from trio_bridge.checklist import Check
from trio_bridge.cli.login_item import login_item
from trio_bridge.cli.options import LOGGING, SETTINGS, accept, parse_or_fail, settings_options
from trio_bridge.cli.shell import (
    fail,
    require_remnote_tools,
    run_in_bridge,
    wait_for_plugin,
    wait_option,
)
from trio_bridge.cli.terminal import format_check, say
from trio_bridge.files import save_whole
from trio_bridge.link import pairing, plugin_setup
from trio_bridge.link.owner import FILE_CHECK_INTERVAL
from trio_bridge.link.plugin_files import read_plugin_files
from trio_bridge.link.plugin_setup import DEFAULT_FILES_PORT, PluginSetup
from trio_bridge.link.state_directories import directories_in_force
from trio_bridge.remnote.runner import check_remnote
from trio_bridge.settings import Settings

_STEPS = """\
The bundled plugin is on. A running trio-bridge serves its files within {seconds:g} s; one from an
earlier release needs a restart. If none is running, open an agent or run `trio-bridge serve`.

Then, in RemNote:
  1. Open Settings > Plugins > Build, and choose "Develop from localhost".
  2. Enter {url} and press Develop.
  3. Switch off the Automation Bridge plugin, if you have it: only one plugin can be attached.
"""
_PAIRED = """\
This bridge is paired. Paste the address that `trio-bridge pair` prints into the plugin's
"Bridge address" setting.
"""
_NO_LOGIN_ITEM = """\
RemNote loads the plugin as it starts. If no trio-bridge is running then, reload the plugin later.
`trio-bridge plugin on --autostart` starts one whenever you log in.
"""
_LOGIN_ITEM = """\
From your next login, {item.path}
starts `trio-bridge serve`, which also offers MCP over HTTP to programs on this computer.
To start it now: {item.start_now}
"""
_NOT_TRIED = """
Not tried: making the daily document, which lies outside the scratch document, and whether a card's
reviews survive an edit, since the plugin cannot write one.
"""
_MISMATCHES = """\
Mismatches: {count}. Please put all this in a bug report. It holds none of your notes.
Until it is fixed, turn on "Forbid writes" in the plugin's settings, or use the classic plugin."""


@click.group(invoke_without_command=True)
@accept(*SETTINGS, *LOGGING)
@click.pass_context
def plugin(context: click.Context) -> None:
    """Set up the RemNote plugin that comes with trio-bridge."""
    if context.invoked_subcommand is None:
        say(context.get_help())


@plugin.command()
@click.option("--autostart", is_flag=True, help="Also start `trio-bridge serve` at each login.")
@settings_options
def on(settings: Settings, autostart: bool) -> None:
    """Serve the plugin's files, and print the steps to take in RemNote.

    They are served on port 3003, or on TRIO_BRIDGE_PLUGIN_FILES_PORT, which is then remembered.
    """
    if autostart:
        require_remnote_tools(settings)
    port = _files_port(settings)
    item = login_item(settings.ws_port)
    with _explaining("turn the plugin on"):
        if autostart:
            item.write(_variables_for_serve(settings))
        setup = PluginSetup(port, item.path if os.path.exists(item.path) else None)
        for state_dir in directories_in_force(settings.state_dir):
            plugin_setup.turn_on(state_dir, setup)
    say(_STEPS.format(url=setup.url, seconds=FILE_CHECK_INTERVAL))
    with suppress(OSError):  # `doctor` explains a damaged secret.
        if pairing.read_secret(settings.state_dir):
            say(_PAIRED)
    say(_LOGIN_ITEM.format(item=item) if setup.login_item else _NO_LOGIN_ITEM)
    say(
        "`trio-bridge doctor` says whether it is attached, and `trio-bridge plugin check` tries it."
    )


@plugin.command()
@settings_options
def off(settings: Settings) -> None:
    """Stop serving the plugin's files, and remove the login item."""
    item = login_item(settings.ws_port)
    with _explaining("turn the plugin off"):
        was_on = [plugin_setup.turn_off(each) for each in directories_in_force(settings.state_dir)]
        had_item = item.remove()
    if any(was_on):
        say(
            f"The bundled plugin is off, and its files are served for {FILE_CHECK_INTERVAL:g} s "
            "more at most.\nIt stays attached until you remove it under Settings > Plugins in "
            "RemNote, or RemNote restarts."
        )
    else:
        say("The bundled plugin was already off.")
    if had_item:
        say(f"Removed {item.path}.\nA `trio-bridge serve` that it started runs until you log out.")


@plugin.command()
@wait_option(60)
@settings_options
def check(settings: Settings, wait: float) -> None:
    """Test that your RemNote behaves as trio-bridge expects. Exits 1 on a mismatch.

    It writes only in a scratch document, which it then moves to the "trio-bridge trash" document.
    """
    require_remnote_tools(settings)
    if settings.read_only or settings.within or settings.write_within:
        fix = "Leave out --read-only, --within and --write-within, and unset their variables."
        fail(refuse(f"The check writes a scratch document at the top level. {fix}"))
    found: list[Check] = []

    def report(finding: Check) -> None:
        found.append(finding)
        say(format_check(finding))

    async def run(bridge: Bridge) -> None:
        attached = await wait_for_plugin(bridge.link, wait)
        system = f"Python {platform.python_version()}, {platform.platform()}"
        say(f"trio-bridge {__version__}, plugin {attached.info.version}, {system}\n")
        await check_remnote(attached, settings.timeout, time.time(), report)

    run_in_bridge(settings, run, if_interrupted="The next check trashes any scratch document.")
    say(_NOT_TRIED)
    if count := sum(finding.status == "failed" for finding in found):
        say(_MISMATCHES.format(count=count))
        raise click.exceptions.Exit(1)
    say("No mismatch.")


def _web_address(text: str) -> str:
    if not re.fullmatch(r"https?://[^\s/]+\S*", text):
        raise ValueError("a web address, such as https://example.com/me/trio-bridge")
    return text


@plugin.command("zip")
@click.argument("file", default=f"trio-bridge-plugin-{__version__}.zip", type=Path)
@click.option("--repo-url", metavar="URL", help="The public repository that holds this code.")
def zip_(file: Path, repo_url: str | None) -> None:
    """Write the archive that RemNote's marketplace takes.

    With no FILE, it goes in the current directory.
    """
    files = read_plugin_files(Settings().ws_port)  # It is for other people's bridges too.
    if repo_url is not None:
        manifest = json.loads(files["manifest.json"])
        manifest["repoUrl"] = parse_or_fail(_web_address, "--repo-url", repo_url)
        files["manifest.json"] = json.dumps(manifest, indent=2).encode()
    if file.suffix.lower() != ".zip":  # It is overwritten, so it had better be an archive.
        raise click.UsageError(f"FILE must end in .zip, and {file} does not.")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    try:
        save_whole(file, packed.getvalue())
    except OSError as error:
        problem = f"Cannot write {file}: {error.strerror}."
        raise click.ClickException(f"{problem} Give another path.") from None
    say(str(file))
    if repo_url is None:
        say("The marketplace wants a public repository. Name yours with --repo-url.", err=True)


def _files_port(settings: Settings) -> int:
    """RemNote keeps the address that it was given, so a second `on` must not change it unasked."""
    earlier = None
    with suppress(OSError):
        earlier = plugin_setup.read_setup(settings.state_dir)
    port = settings.plugin_files_port or (earlier.files_port if earlier else DEFAULT_FILES_PORT)
    if port == settings.ws_port:
        raise click.UsageError(
            f"The plugin's files and --ws-port would both use port {port}. "
            "Set TRIO_BRIDGE_PLUGIN_FILES_PORT to another."
        )
    return port


def _variables_for_serve(settings: Settings) -> dict[str, str]:
    """A login has none of this shell's variables, and its server must be no more open than this."""
    variables = {
        "REMNOTE_WS_PORT": str(settings.ws_port),
        "TRIO_BRIDGE_HOME": str(settings.home),
        "TRIO_BRIDGE_TIMEOUT": f"{settings.timeout:g}",
        "TRIO_BRIDGE_READ_ONLY": "1" if settings.read_only else "",
        "TRIO_BRIDGE_TOOLS": settings.tools,
        "TRIO_BRIDGE_ALLOW_ORIGINS": ",".join(settings.allowed_origins),
    }
    for name in ("REMNOTE_HTTP_PORT", "TRIO_BRIDGE_TOKEN"):
        variables[name] = os.environ.get(name, "").strip()
    for name, value in variables.items():
        _check_one_line(name, value)
    confinement = {
        "TRIO_BRIDGE_WITHIN": settings.within,
        "TRIO_BRIDGE_WRITE_WITHIN": settings.write_within,
    }
    for name, notes in confinement.items():
        _check_one_line(name, "".join(notes))
        if len(notes) > 1 and sys.platform == "win32":  # A batch file's variable is one line.
            raise click.UsageError(f"On Windows a login item can keep only one note of {name}.")
        variables[name] = "\n".join(notes)
    return {name: value for name, value in variables.items() if value}


def _check_one_line(name: str, value: str) -> None:
    if re.search(r"[\x00-\x1f]", value):
        raise click.UsageError(f"{name} holds a line break or the like. Take it out.")


@contextmanager
def _explaining(action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise click.ClickException(
            f"Cannot {action} ({error}). Make that place writable, and try again."
        ) from None
