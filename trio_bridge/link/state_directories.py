"""How one user's windows find each other when their clients give them different state directories.

Codex drops variables, and Claude Desktop on Windows redirects AppData. Neither touches the user's
home folder, so every window leaves a pointer to its directory in `~/.trio-bridge/<port>/`.
"""

import hashlib
import os
import sys
from contextlib import suppress
from pathlib import Path

import filelock

from trio_bridge.files import save_whole
from trio_bridge.link.files import make_private_directory

# An earlier release leaves no pointer, so its usual place is always looked at.
_USUAL_PLACES = {"darwin": "Library/Application Support", "win32": "AppData/Local"}
_LOCK = "owner.lock"


def leave_pointer(state_dir: Path) -> None:
    """Say where this directory is, and forget those that are gone. A failure costs only sharing."""
    with suppress(OSError):
        make_private_directory(state_dir)
        target = os.fsencode(state_dir.resolve())  # Where it truly is, if it is redirected.
        pointer = _pointers() / state_dir.name / hashlib.sha256(target).hexdigest()[:16]
        if not pointer.exists():
            make_private_directory(pointer.parent)
            save_whole(pointer, target, private=True)
            _prune()


def other_directories(state_dir: Path) -> list[Path]:
    """Where else this user keeps state for the same port."""
    usual = _USUAL_PLACES.get(sys.platform, ".local/state")
    found = {_pointers().parent / usual / "trio-bridge" / state_dir.name}
    for pointer in _pointers().glob(f"{state_dir.name}/[!.]*"):
        with suppress(OSError):
            found.add(_target(pointer))
    existing = {path.resolve() for path in found if os.path.isdir(path)}
    return sorted(existing - {Path(os.path.realpath(state_dir))})


def directory_to_use(default: Path) -> Path:
    """For a window that was told no place: that of the other windows, unless it has its own."""
    choices = [default] if _holds_state(default) else [*other_directories(default), default]
    return next(filter(_holds_state, choices), choices[0])


def owner_elsewhere(state_dir: Path) -> Path | None:
    """The directory of the window that owns the port, if that is another directory."""
    return next(filter(_is_locked, other_directories(state_dir)), None)


def directories_in_force(state_dir: Path) -> list[Path]:
    """This directory and the owner's, both of which must hear of a change such as pairing."""
    leave_pointer(state_dir)
    return [state_dir, *filter(None, [owner_elsewhere(state_dir)])]


def owner_lock(state_dir: Path) -> filelock.BaseFileLock:
    return filelock.FileLock(state_dir / _LOCK, mode=0o600, thread_local=False, blocking=False)


def _is_locked(state_dir: Path) -> bool:
    try:
        if (state_dir / _LOCK).exists():
            with owner_lock(state_dir):
                pass
    except (OSError, NotImplementedError) as error:
        return isinstance(error, filelock.Timeout)
    return False


def _holds_state(state_dir: Path) -> bool:
    """Whether it has a journal, a secret or a setting, which outlast the window that made them."""
    with suppress(OSError):
        return any(not name.startswith(("owner.", ".")) for name in os.listdir(state_dir))
    return False


def _pointers() -> Path:
    return Path(os.path.expanduser("~"), ".trio-bridge")


def _target(pointer: Path) -> Path:
    return Path(os.fsdecode(pointer.read_bytes()))


def _prune() -> None:
    for pointer in list(_pointers().glob("*/[!.]*")):
        with suppress(OSError):
            if not os.path.isdir(_target(pointer)):
                pointer.unlink()
                pointer.parent.rmdir()  # If that was the port's last.
