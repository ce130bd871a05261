"""Says whether the plugin can be reached, and what it can do."""

from typing import Literal

import trio
from attrs import evolve, frozen

from trio_bridge import __version__
from trio_bridge.calls import CallError
from trio_bridge.link.outcomes import NotSent
from trio_bridge.link.protocol import Link, Statistics
from trio_bridge.remnote.runner import Notes, abilities_of, permissions_of

# The settings are worth a moment, but not a whole deadline from a plugin that hangs.
_SETTINGS_SECONDS = 1
_NOT_CONFINED_YET = "The notes that this window is confined to could not be read in time."


@frozen(kw_only=True)
class Status:
    connected: bool
    plugin: Literal["classic", "bundled"] | None = None
    plugin_version: str | None = None
    accept_write_operations: bool | None = None
    accept_replace_operation: bool | None = None
    cannot: tuple[str, ...] | None = None
    problem: str | None = None
    warnings: tuple[str, ...] = ()
    read_only: bool  # This window's own setting, whatever the plugin accepts.
    within: str | None = None
    write_within: str | None = None
    server_version: str
    role: str
    windows: int
    port: int
    owner_pid: int | None = None
    statistics: Statistics


async def status(notes: Notes, read_only: bool) -> Status:
    """Never fails, and never waits for a plugin to attach. Cancelling leaves nothing behind."""
    link = notes.link
    state = await link.status()
    found = Status(
        connected=state.plugin is not None,
        problem=state.problem,
        warnings=state.warnings,
        read_only=read_only,
        server_version=__version__,
        role=state.role,
        windows=state.windows,
        port=state.port,
        owner_pid=state.owner_pid,
        statistics=state.statistics,
    )
    if state.plugin is None:
        return found
    kind: Literal["classic", "bundled"] = "bundled" if state.plugin.bundled else "classic"
    found = evolve(found, plugin=kind, plugin_version=state.plugin.version)
    try:
        abilities = abilities_of(state.plugin)
    except CallError as error:
        return evolve(found, problem=error.message)
    cannot = abilities.cannot() + abilities.never()
    found = evolve(found, cannot=cannot, problem=found.problem or abilities.problem())
    found = await _with_settings(link, found)
    return await _with_confinement(notes, found) if notes.confinement.key else found


async def _with_confinement(notes: Notes, found: Status) -> Status:
    plugin = await notes.link.attach(0)
    with trio.move_on_after(notes.link.timeout):
        try:
            if not isinstance(plugin, NotSent):
                session = await notes.session(plugin)
                writable = session.writable.name if session.writable else None
                return evolve(found, within=session.reads_within, write_within=writable)
        except CallError as error:
            return evolve(found, problem=error.message)
    return evolve(found, problem=found.problem or _NOT_CONFINED_YET)


async def _with_settings(link: Link, found: Status) -> Status:
    """Ask every time, as the user can change the settings without our hearing of it."""
    patience = min(link.timeout, _SETTINGS_SECONDS)
    plugin = await link.attach(patience)
    if isinstance(plugin, NotSent):
        return evolve(found, connected=False, problem=plugin.reason)
    try:
        allowed = await permissions_of(plugin, patience)
    except CallError:
        fix = "reload it under Settings > Plugins" if plugin.info.bundled else "press its Reconnect"
        silent = f"The plugin is attached but did not answer. If that lasts, {fix}."
        return evolve(found, problem=silent)
    return evolve(
        found,
        accept_write_operations=allowed.accept_write_operations,
        accept_replace_operation=allowed.accept_replace_operation,
    )
