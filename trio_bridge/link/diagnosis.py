"""What the link says when something is wrong. An agent reads these: each has a cause and a fix."""

import errno

WAKE = (
    "To wake it, open RemNote, open the Automation Bridge plugin's panel and press Reconnect. "
    "Left alone, it dials only every ten minutes, and versions before 0.10 not at all."
)
WAKE_BUNDLED = (
    "The bundled plugin dials every few seconds while it runs, so open RemNote, or reload the "
    "plugin under Settings > Plugins."
)

LOOKING = "This window is looking for the one that holds the plugin's port. Try again in a moment."
NO_RECORD = (
    "Another window holds the plugin's port but has not said how to reach it. If this lasts, check "
    "that the state directory is writable and its disk is not full, or close the other windows."
)
UNIDENTIFIED = (
    "Something has connected to the plugin's port but has not answered yet. "
    "If RemNote is frozen, restart it."
)

CLOSED = "The RemNote plugin disconnected. It dials again by itself while RemNote is open."
SILENT = (
    "The RemNote plugin stopped answering and was disconnected. "
    "Check that RemNote is open and not frozen."
)
REPLACED = "The RemNote plugin's connection was dead, and a new one took its place. Try again."
UNPAIRED = (
    "The RemNote plugin was disconnected because it did not use the paired URL. "
    "Run `trio-bridge pair` and paste the URL into the plugin's settings."
)
OTHER_PROTOCOL = (
    "The bundled plugin was disconnected because it belongs to another release of trio-bridge. "
    "Restart every window on one release, and reload the plugin in RemNote."
)
TOO_OLD_FOR_BUNDLED = (
    "RemNote is attached through trio-bridge's bundled plugin, which this window's release cannot "
    "use. Restart this window, so that it runs the newer release."
)


def oversized(limit: int) -> str:
    return (
        f"The connection to the RemNote plugin closed on a message over the limit of "
        f"{limit >> 20} MiB. Ask for less at once."
    )


def no_reply(timeout: float) -> str:
    return (
        f"RemNote did not answer within {timeout:g} s. Check that it is open and not frozen. "
        "If it is only slow, ask for less at once or raise --timeout."
    )


def never_seen(port: int, wake: str) -> str:
    return (
        f"No RemNote plugin has connected to port {port}: RemNote is closed, or the plugin is in "
        f"standby, is not installed or has another port in its URL. {wake} If RemNote runs in a "
        "browser, that may be blocking it: allow local network access in the browser's settings "
        "for RemNote's site, or use the desktop app."
    )


def gone(reason: str, wake: str) -> str:
    return f"{reason} It has not come back. {wake}"


def refused(reason: str, wake: str) -> str:
    return f"{reason} No plugin is attached. {wake}"


def load_bundled(url: str, has_login_item: bool) -> str:
    if has_login_item:
        return (
            "Open RemNote, and check under Settings > Plugins that the bundled plugin is installed "
            f"from {url} and switched on."
        )
    return (
        "RemNote cannot load the bundled plugin while no trio-bridge is running, so open RemNote "
        "and reload the plugin under Settings > Plugins. `trio-bridge plugin on --autostart` keeps "
        f"one running. {_install_bundled(url)}"
    )


def classic_in_place_of_bundled(url: str) -> str:
    return f"The bundled plugin is on, but the classic one is attached. {_install_bundled(url)}"


def _install_bundled(url: str) -> str:
    return (
        "To install the bundled plugin, open Settings > Plugins > Build in RemNote, choose "
        f'"Develop from localhost", enter {url} and press Develop. Then switch off Automation '
        "Bridge, if you have it."
    )


def cannot_serve_files(address: str, port: int, error: OSError) -> str:
    busy = error.errno == errno.EADDRINUSE
    cause = "is in use by another program" if busy else f"cannot be opened ({error})"
    return (
        f"RemNote may not get the bundled plugin's files, as port {port} on {address} {cause}. "
        "Free it, and the bridge takes it by itself; or set TRIO_BRIDGE_PLUGIN_FILES_PORT to "
        "another and run `trio-bridge plugin on` again."
    )


def cannot_read_plugin(error: OSError) -> str:
    return (
        f"The bundled plugin's files cannot be read ({error}). "
        "Install trio-bridge again, and restart every window."
    )


def cannot_bind(address: str, port: int, error: OSError) -> str:
    if error.errno == errno.EADDRINUSE:
        cause = (
            f"Port {port} on {address} is in use by another program, such as another RemNote MCP "
            "server or another user's bridge. Stop that program, and the bridge "
            "takes the port by itself"
        )
    else:
        cause = f"Port {port} on {address} cannot be opened ({error}). Lift that restriction"
    return f"{cause}; or choose another port with --ws-port and in the plugin's URL."


def cannot_share(error: OSError) -> str:
    return (
        f"Other windows cannot share the plugin, as the state directory is unusable ({error}). "
        "Repair it, or set TRIO_BRIDGE_HOME to a writable directory, and restart this window."
    )


def owner_hung(pid: int) -> str:
    return (
        f"The window that holds the plugin's port (process {pid}) is not answering. "
        "If it is stopped or hung, resume it or end it; another window then takes over."
    )


def owner_lost(pid: int) -> str:
    return (
        f"The window that held the plugin's port (process {pid}) went away. "
        "Another takes over, and the plugin dials again within seconds."
    )


def owner_unreachable(pid: int) -> str:
    return (
        f"Another window holds the plugin's port, but the last known owner (process {pid}) cannot "
        "be reached or did not prove who it is. If this lasts, close the other windows."
    )


def relay_mismatch(pid: int, theirs: int, ours: int) -> str:
    return (
        f"The window that holds the plugin's port (process {pid}) speaks relay version {theirs}, "
        f"and this one speaks version {ours}. Restart them all on one release of trio-bridge."
    )
