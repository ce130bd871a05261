"""What `trio-bridge plugin on` or a client's switch records, for whichever window is the owner."""

import json
import os
from contextlib import suppress
from pathlib import Path

from attrs import frozen

from trio_bridge.link.files import read_small, write_private

DEFAULT_FILES_PORT = 3003

_FILE = "plugin.json"


@frozen
class PluginSetup:
    files_port: int
    login_item: Path | None = None
    by_switch: bool = False  # A client's setting turned it on, and so may turn it off.

    @property
    def url(self) -> str:
        """RemNote may accept 127.0.0.1 here, and then load nothing."""
        return f"http://localhost:{self.files_port}/"


def read_setup(state_dir: Path, files_port: int | None = None) -> PluginSetup | None:
    """None if the plugin is off. `files_port` beats the recorded one. Raises OSError on damage."""
    path = state_dir / _FILE
    if not os.path.lexists(path):
        return None
    with suppress(ValueError, RecursionError):
        match json.loads(read_small(path)):
            case {"port": int(port), "login_item": str() | None as item, **rest} if (
                0 < port < 65536
            ):
                present = Path(item) if item and os.path.exists(item) else None
                return PluginSetup(files_port or port, present, rest.get("by_switch") is True)
    raise OSError(f"{path} is damaged")


def turn_on(state_dir: Path, setup: PluginSetup) -> None:
    members = {
        "port": setup.files_port,
        "login_item": setup.login_item,
        "by_switch": setup.by_switch,
    }
    write_private(state_dir / _FILE, json.dumps(members, default=str) + "\n")


def follow_switch(state_dir: Path, on: bool, files_port: int | None) -> None:
    """Obey a client's setting, but leave alone whatever `trio-bridge plugin on` recorded."""
    setup = read_setup(state_dir)
    if on and setup is None:
        turn_on(state_dir, PluginSetup(files_port or DEFAULT_FILES_PORT, by_switch=True))
    elif not on and setup is not None and setup.by_switch:
        turn_off(state_dir)


def turn_off(state_dir: Path) -> bool:
    """Say whether it was on."""
    try:
        (state_dir / _FILE).unlink()
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True
