"""Runs the programs that install things, as a user outside the checkout would."""

import os
import subprocess
import sys

UV = (sys.executable, "-m", "uv")
WHEELS_ONLY = ("--only-binary", ":all:")
PLATFORMS = [
    f"{processor}-{system}"
    for system in ("apple-darwin", "pc-windows-msvc")
    for processor in ("x86_64", "aarch64")
]


def run(*command, **variables):
    env = {name: text for name, text in os.environ.items() if name != "PYTHONPATH"}
    env |= {name: str(value) for name, value in variables.items()}
    done = subprocess.run(command, env=env, capture_output=True, encoding="utf-8", errors="replace")
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout
