"""Makes `.venv` and installs the project in it, with the extras named on the command line.

make runs this before every target, with whatever `python3` is. So it needs the standard library
alone, starts on Python 3.6, and does nothing when `.venv` is ready.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = VENV / "prepared.json"
OLDEST = (3, 11)


def main(extras):
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = read_stamp()
    # An environment's scripts hold its path, so one that has moved is of no use.
    if stamp.get("root", str(ROOT)) != str(ROOT) or not is_usable():
        stamp = {}
        run(find_python(), "-m", "venv", "--clear", "--without-pip", VENV)
    installed = stamp.get("extras", [])
    if stamp.get("digest") == digest and set(extras) <= set(installed):
        return
    extras = sorted({*extras, *installed})
    brackets = f"[{','.join(extras)}]" if extras else ""
    sys.stderr.write(f"Installing trio-bridge{brackets} in .venv. Later runs skip this.\n")
    run(*find_installer(), "--quiet", "--editable", f".{brackets}")
    stamp = {"root": str(ROOT), "digest": digest, "extras": extras}
    STAMP.write_text(json.dumps(stamp), encoding="utf-8")


def read_stamp():
    try:
        return json.loads(STAMP.read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}


def is_usable():
    return (VENV / "pyvenv.cfg").is_file() and is_new_enough(PYTHON)


def is_new_enough(python):
    return succeeds(python, "-c", f"import sys; sys.exit(sys.version_info < {OLDEST})")


def find_python():
    newer = (f"python3.{minor}" for minor in range(OLDEST[1], 20))
    for python in (sys.executable, *newer):
        if is_new_enough(python):
            return python
    sys.exit(
        f"trio-bridge needs Python 3.{OLDEST[1]} or later, and {sys.executable} is "
        f"{sys.version.split()[0]}. Install a newer one, or name it: make PYTHON=/path/to/python3"
    )


def find_installer():
    """Debian and Ubuntu leave `ensurepip` out of Python, so any pip or uv nearby will do."""
    install = ("install", "--disable-pip-version-check")
    if succeeds(PYTHON, "-m", "pip", "--version") or succeeds(PYTHON, "-m", "ensurepip"):
        return (PYTHON, "-m", "pip", *install)
    if shutil.which("uv"):
        return ("uv", "pip", "install", "--python", PYTHON)
    outer_pip = (sys.executable, "-m", "pip", "--python", PYTHON)
    if succeeds(*outer_pip, "--version"):
        return (*outer_pip, *install)
    sys.exit(
        "This Python came without pip. On Debian or Ubuntu, run `sudo apt install python3-venv`. "
        "Elsewhere, install pip or uv. Then run make again."
    )


def succeeds(*command):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    try:
        return subprocess.call([str(word) for word in command], **quiet) == 0
    except OSError:
        return False


def run(*command):
    words = [str(word) for word in command]
    if subprocess.call(words, cwd=str(ROOT)) != 0:
        sys.exit(f"This failed: {' '.join(words)}\nMend the cause above, and run make again.")


if __name__ == "__main__":
    main(sys.argv[1:])
