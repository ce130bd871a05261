"""Files in the state directory, which only their user may read."""

from pathlib import Path

from trio_bridge.files import read_ascii, save_whole

MAX_FILE_BYTES = 4096


def make_private_directory(directory: Path) -> None:
    # `parents=True` alone would leave the home above a port's directory open to all.
    directory.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    directory.mkdir(mode=0o700, exist_ok=True)


def write_private(path: Path, text: str) -> None:
    make_private_directory(path.parent)
    save_whole(path, text.encode(), private=True)


def read_small(path: Path) -> str:
    return read_ascii(path, MAX_FILE_BYTES)
