"""What the user chose, parsed once. `cli/options.py` fills it from flags and variables."""

from pathlib import Path
from typing import Literal

import platformdirs
from attrs import field, frozen


def _user_state_dir() -> Path:
    return platformdirs.user_state_path("trio-bridge", appauthor=False)


@frozen(kw_only=True)
class Settings:
    ws_port: int = 3002
    timeout: float = 5.0
    read_only: bool = False
    within: tuple[str, ...] = ()
    write_within: tuple[str, ...] = ()
    tools: Literal["all", "lean", "remnote", "kagi"] = "all"
    allowed_origins: tuple[str, ...] = ()
    plugin_files_port: int | None = None  # None means the one that `plugin on` recorded.
    allowed_files: tuple[Path, ...] = ()
    # Whoever makes the calls started this process, as on stdio or in a shell.
    local_client: bool = False
    home: Path = field(factory=_user_state_dir)

    @property
    def state_dir(self) -> Path:
        """Windows that share a port share a plugin, so they share their state too."""
        return self.home / str(self.ws_port)

    @property
    def journal_path(self) -> Path:
        return self.state_dir / "journal.sqlite3"
