"""The secret path in the plugin's URL, which no web page can know."""

import hmac
import os
import re
import secrets
from contextlib import suppress
from pathlib import Path

from trio_bridge.link.files import read_small, write_private

_FILE = "pairing"


def read_secret(state_dir: Path) -> str | None:
    """None if not paired. A damaged file raises OSError, so that damage never opens the door."""
    path = state_dir / _FILE
    if not os.path.lexists(path):
        return None
    secret = read_small(path).strip()
    if not re.fullmatch(r"[A-Za-z0-9_-]{16,}", secret):
        raise OSError(f"{path} is damaged")
    return secret


def pair(*state_dirs: Path) -> str:
    """Give them all one secret: the first that can be used, or else a new one."""
    found = {state_dir: _usable_secret(state_dir) for state_dir in state_dirs}
    secret = next(filter(None, found.values()), secrets.token_hex(16))
    for state_dir in state_dirs:
        if found[state_dir] != secret:
            write_private(state_dir / _FILE, secret + "\n")
    return secret


def _usable_secret(state_dir: Path) -> str | None:
    with suppress(OSError):
        return read_secret(state_dir)
    return None


def unpair(state_dir: Path) -> bool:
    """Forget the secret, and say whether there was one."""
    try:
        (state_dir / _FILE).unlink()
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def plugin_url(port: int, secret: str | None) -> str:
    return f"ws://127.0.0.1:{port}" + (f"/{secret}" if secret else "")


def path_has_secret(path: str, secret: str) -> bool:
    given = path.partition("?")[0].strip("/")
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())
