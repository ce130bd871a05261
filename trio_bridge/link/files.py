"""Files in the state directory, which only their user may read."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from trio_bridge.files import read_ascii

MAX_FILE_BYTES = 4096


def make_private_directory(directory: Path) -> None:
    # `parents=True` alone would leave the home above a port's directory open to all.
    directory.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    directory.mkdir(mode=0o700, exist_ok=True)


def write_private(path: Path, text: str) -> None:
    """Replace a file in one step, so that no reader sees half of it."""
    make_private_directory(path.parent)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(descriptor, "w", encoding="utf-8") as file:
            file.write(text)
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)


def read_small(path: Path) -> str:
    return read_ascii(path, MAX_FILE_BYTES)
