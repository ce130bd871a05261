"""Finds and opens the files of an import. It blocks, so a server calls it in a thread."""

import os
import stat
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from trio_bridge.calls import CallError, refuse

MAX_FOLDER_ENTRIES = 20_000

# Neither wait for a pipe nor follow a link that has taken the file's place since it was checked.
_CAUTION = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_NOFOLLOW", 0)


def is_within(path: Path, folders: Sequence[Path]) -> bool:
    """Whether it leads, through any links, into one of these folders, which have no links."""
    return any(map(Path(os.path.realpath(path)).is_relative_to, folders))


def read_file(path: Path, max_bytes: int) -> bytes:
    """Raises `CallError` for anything but a plain file of at most this size."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise refuse(f"{path.name} is a pipe, a socket or a device. Name a file or a folder.")
        if status.st_size > max_bytes:
            raise refuse(f"{path.name} has more than {max_bytes:,} bytes. Import it in parts.")
        with open(os.path.realpath(path), "rb", opener=_open_with_caution) as file:
            return file.read(max_bytes + 1) or b""
    except OSError as error:
        raise _unreadable(error) from None


def files_in(
    folder: Path, suffixes: Collection[str], allowed: Sequence[Path] | None
) -> tuple[dict[Path, int], list[Path]]:
    """The files to import, with their sizes, and the others. What is hidden is in neither."""
    sizes, others = {}, []
    try:
        for count, path in enumerate(_entries(folder), 1):
            if count > MAX_FOLDER_ENTRIES:
                raise refuse(
                    f"The folder has more than {MAX_FOLDER_ENTRIES:,} entries. Import its "
                    "subfolders one at a time."
                )
            permitted = allowed is None or is_within(path, allowed)
            is_drawing = path.name.endswith(".excalidraw.md")  # Obsidian keeps these as Markdown.
            if permitted and path.suffix.lower() in suffixes and path.is_file() and not is_drawing:
                sizes[path] = path.stat().st_size
            elif path.is_symlink() or not path.is_dir():
                others.append(path)
    except OSError as error:
        raise _unreadable(error) from None
    return dict(sorted(sizes.items())), sorted(others)


def _entries(folder: Path) -> Iterator[Path]:
    folders = [folder]
    for each in folders:
        for path in each.iterdir():
            # Logseq keeps old copies of its pages beside its settings.
            if not (path.name.startswith(".") or os.path.exists(path / "config.edn")):
                yield path
                if path.is_dir() and not path.is_symlink():
                    folders.append(path)


def _open_with_caution(path: str, flags: int) -> int:
    return os.open(path, flags | _CAUTION)


def _unreadable(error: OSError) -> CallError:
    return refuse(f"Cannot read {error.filename or 'the file'}: {error.strerror}.")
