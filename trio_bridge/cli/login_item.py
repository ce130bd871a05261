"""The file by which each platform starts `trio-bridge serve` when the user logs in.

Writing it is all that it takes, so nothing here runs a command.
"""

import json
import os
import plistlib
import re
import shlex
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from attrs import frozen

from trio_bridge.files import save_whole

# With -P, a file in the home directory cannot pose as one of our modules.
_ARGUMENTS = ("-P", "-m", "trio_bridge", "serve")

Variables = Mapping[str, str]


@frozen
class LoginItem:
    path: Path
    render: Callable[[str, Variables], bytes]
    start_now: str
    link: Path | None = None  # What `systemctl enable` would make.

    def write(self, variables: Variables) -> None:
        self.remove()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        # Private, as the variables may hold the token for HTTP.
        save_whole(self.path, self.render(self.path.stem, variables), private=True)
        if self.link:
            self.link.parent.mkdir(exist_ok=True)
            self.link.symlink_to(self.path)

    def remove(self) -> bool:
        """Say whether there was one."""
        found = [path for path in (self.link, self.path) if path and os.path.lexists(path)]
        for path in found:
            path.unlink()
        return bool(found)


def login_item(ws_port: int, platform: str = sys.platform) -> LoginItem:
    """Each port has its own, as it has its own state."""
    name = f"trio-bridge-{ws_port}"
    if platform == "darwin":
        path = Path.home() / "Library/LaunchAgents" / f"{name}.plist"
        return LoginItem(path, _launch_agent, f"launchctl load {shlex.quote(str(path))}")
    if platform == "win32":
        roaming = Path(os.environ.get("APPDATA") or Path.home() / "AppData/Roaming")
        path = roaming / "Microsoft/Windows/Start Menu/Programs/Startup" / f"{name}.cmd"
        return LoginItem(path, _batch_file, f'cmd /c "{path}"')
    units = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd/user"
    unit = f"{name}.service"
    start = f"systemctl --user daemon-reload && systemctl --user restart {unit}"
    return LoginItem(units / unit, _systemd_unit, start, units / "default.target.wants" / unit)


def _launch_agent(name: str, variables: Variables) -> bytes:
    return plistlib.dumps(
        {
            "Label": name,
            "ProgramArguments": [sys.executable, *_ARGUMENTS],
            "EnvironmentVariables": dict(variables),
            "RunAtLoad": True,
        }
    )


def _systemd_unit(name: str, variables: Variables) -> bytes:
    def quoted(text: str) -> str:
        return json.dumps(text, ensure_ascii=False).replace("%", "%%")

    lines = [
        "[Unit]",
        f"Description={name}",
        "[Service]",
        *(f"Environment={quoted(f'{key}={value}')}" for key, value in variables.items()),
        f"ExecStart={quoted(sys.executable)} {' '.join(_ARGUMENTS)}",
        "Restart=on-failure",
        "[Install]",
        "WantedBy=default.target",
    ]
    return os.fsencode("\n".join(lines) + "\n")


def _batch_file(name: str, variables: Variables) -> bytes:
    def unquoted(text: str) -> str:
        return re.sub(r'([\^&|<>()"])', r"^\1", text)

    lines = [
        "@echo off",
        "chcp 65001 >nul",  # The rest of the file is UTF-8.
        *(f"set {key}={unquoted(value)}" for key, value in variables.items()),
        f'start "{name}" /min "{sys.executable}" {" ".join(_ARGUMENTS)}',
    ]
    return ("\r\n".join(lines) + "\r\n").replace("%", "%%").encode()
