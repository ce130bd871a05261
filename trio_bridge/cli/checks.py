"""The checks that `doctor` makes. None changes a note, and none contacts Kagi."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

import httpx2
import trio

from trio_bridge import __version__
from trio_bridge.calls import CallError, Failure
from trio_bridge.checklist import Check
from trio_bridge.kagi.token import MissingTokenError, find_token
from trio_bridge.link.diagnosis import WAKE
from trio_bridge.link.pairing import read_secret
from trio_bridge.link.plugin_files import read_plugin_files
from trio_bridge.link.plugin_setup import read_setup
from trio_bridge.link.protocol import LinkStatus
from trio_bridge.link.state_directories import owner_elsewhere
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.errors import RequestError
from trio_bridge.remnote.journal.database import DiskDatabase
from trio_bridge.remnote.models import Permissions
from trio_bridge.remnote.runner import abilities_of
from trio_bridge.settings import Settings

_PLUGIN_SETTINGS = "in the Automation Bridge plugin's settings in RemNote"


def check_port(link: LinkStatus) -> Iterator[Check]:
    if link.role == "owner":
        yield Check("port", "ok", f"Port {link.port} is free. This command held it to check.")
    elif link.role == "guest":
        holder = f"Port {link.port} is held by trio-bridge, process {link.owner_pid}."
        yield Check("port", "ok", f"{holder} Bridges sharing it: {max(link.windows - 1, 1)}.")
    else:
        yield Check("port", "failed", f"Port {link.port} cannot be used.", link.problem)
    for warning in link.warnings:
        yield Check("port", "warning", "The port works only in part.", warning)


def check_plugin(link: LinkStatus) -> Check:
    if link.role == "waiting":
        return Check("plugin", "skipped", "It needs the port.")
    if link.plugin is None:
        return Check("plugin", "failed", "No plugin is attached.", link.problem or WAKE)
    if link.plugin.bundled:
        return _check_bundled(link.plugin.version)
    attached = f"Version {link.plugin.version} is attached."
    try:
        abilities = abilities_of(link.plugin)
    except CallError as error:
        return Check("plugin", "failed", "A plugin of no known version is attached.", error.message)
    if problem := abilities.problem():
        return Check("plugin", "warning", f"{attached} {problem}", "Update trio-bridge.")
    if lacks := abilities.cannot():
        fix = "If you need any of that, update the plugin in RemNote."
        # The plugin that writes aliases is not known to be released, so there may be no update.
        behind = not all(abilities.has(one) for one in Ability if one is not Ability.ALIASES)
        detail = f"{attached} It cannot: {'; '.join(lacks)}."
        return Check("plugin", "warning", detail, fix) if behind else Check("plugin", "ok", detail)
    return Check("plugin", "ok", attached)


def _check_bundled(release: str) -> Check:
    attached = f"The bundled plugin, release {release}, is attached."
    if release == __version__:
        return Check("plugin", "ok", attached)
    fix = "Restart every window on one release, and reload the plugin in RemNote."
    return Check("plugin", "warning", f"{attached} This is release {__version__}.", fix)


async def check_plugin_files(settings: Settings) -> list[Check]:
    """Fetch a file as RemNote would, if the bundled plugin is on. Cancelling leaves nothing."""
    try:
        setup = read_setup(settings.state_dir, settings.plugin_files_port)
        if setup is None and (owners := owner_elsewhere(settings.state_dir)):
            setup = read_setup(owners)
    except OSError as error:
        fix = "Run `trio-bridge plugin on` again, or `trio-bridge plugin off`."
        return [Check("files", "failed", f"The bundled plugin is not served: {error}.", fix)]
    if setup is None:
        return []
    served = None
    with trio.move_on_after(settings.timeout), suppress(httpx2.HTTPError):
        async with httpx2.AsyncClient(trust_env=False) as client:
            served = (await client.get(f"{setup.url}config.js")).content
    if served != read_plugin_files(settings.ws_port)["config.js"]:
        detail = f"{setup.url} does not serve this release's bundled plugin."
        fix = "Unless the port is taken, wait a few seconds, or restart every window."
        return [Check("files", "warning", detail, fix)]
    item = f"The login item is {setup.login_item}." if setup.login_item else "No login item."
    return [Check("files", "ok", f"The bundled plugin is served at {setup.url}. {item}")]


def check_writes(
    answer: Permissions | CallError | None, read_only: bool, bundled: bool = False
) -> Check:
    """`answer` is what came of asking for the plugin's settings, if there was a plugin to ask."""
    match answer:
        case None:
            return Check("writes", "skipped", "It needs a plugin.")
        case RequestError(failure=Failure.REFUSED, said=said):
            detail = f"The plugin would not give its settings: {said[:200]}"
            return Check("writes", "failed", detail, "Restart RemNote.")
        case CallError(message=reason):
            return Check("writes", "failed", "The plugin did not give its settings.", reason)
        case Permissions(accept_write_operations=False):
            fix = f"Turn on the setting that accepts write operations, {_PLUGIN_SETTINGS}."
            if bundled:
                fix = 'Turn off "Forbid writes" in the trio-bridge plugin\'s settings in RemNote.'
            status: Literal["warning", "failed"] = "warning" if read_only else "failed"
            return Check("writes", status, "The plugin refuses all writes.", fix)
        case Permissions(accept_replace_operation=bool(replace)):
            state = "on" if replace else f"off; it can be turned on {_PLUGIN_SETTINGS}"
            return Check("writes", "ok", f"The plugin accepts writes. Replacing is {state}.")
        case Permissions(accept_write_operations=True):
            return Check("writes", "ok", "The plugin accepts writes.")
        case _:
            return Check("writes", "ok", "The plugin has no setting that turns writes off.")


def check_read_only(settings: Settings) -> Iterator[Check]:
    if settings.read_only:
        fix = "To allow writes, leave out --read-only and unset TRIO_BRIDGE_READ_ONLY."
        yield Check("read-only", "warning", "With these settings a window refuses all writes.", fix)


def check_refusals(link: LinkStatus) -> Iterator[Check]:
    for refusal in link.refusals:
        detail = f"{refusal.count} refused: {refusal.reason}"
        yield Check("connections", "warning", detail, refusal.fix)
    if link.role == "waiting":
        yield Check("connections", "skipped", "It needs the port.")
    elif not link.refusals:
        yield Check("connections", "ok", "None was refused.")


def check_state(settings: Settings) -> Iterator[Check]:
    if elsewhere := owner_elsewhere(settings.state_dir):
        detail = (
            f"The window that holds the port keeps its state in {elsewhere}, and this command in "
            f"{settings.state_dir}. They share the plugin, but neither sees the other's history."
        )
        fix = "Give TRIO_BRIDGE_HOME one value in your shell and in each client's configuration."
        yield Check("state", "warning", detail, fix)


def check_pairing(settings: Settings) -> Check:
    try:
        ours = read_secret(settings.state_dir)
        in_force = read_secret(owner_elsewhere(settings.state_dir) or settings.state_dir)
    except OSError as error:
        fix = "Run `trio-bridge pair` for a new URL, or `trio-bridge pair --off`."
        return Check("pairing", "failed", f"No plugin is admitted: {error}.", fix)
    if ours and ours != in_force:
        detail = "It is set up here, but the window that holds the port does not know the secret."
        fix = "Run `trio-bridge pair` or `trio-bridge pair --off` here, while that one is open."
        return Check("pairing", "failed", detail, fix)
    if in_force:
        return Check("pairing", "ok", "On. `trio-bridge pair` shows the URL again.")
    return Check("pairing", "ok", "Off. `trio-bridge pair` keeps web pages from posing as RemNote.")


def check_journal(settings: Settings) -> Check:
    try:
        return Check("journal", "ok", DiskDatabase(settings.journal_path).health())
    except CallError as error:
        return Check("journal", "failed", "The write journal cannot be used.", error.message)


def check_kagi() -> Check:
    try:
        token = find_token()
    except MissingTokenError as error:
        return Check("kagi", "skipped", f"Only the Kagi tools need a token. {error.message}")
    except CallError as error:
        return Check("kagi", "failed", "The session token or key cannot be used.", error.message)
    if token.is_api_key:
        return Check("kagi", "ok", f"Found a key in {token.source}. Each request costs money.")
    return Check("kagi", "ok", f"Found a session token in {token.source}.")
