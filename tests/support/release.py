"""The latest release's own code, out of git's history, to run beside today's."""

import io
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.support.project import ROOT

RELEASE = "eea16ee"


def unpack(folder):
    archive = subprocess.check_output(["git", "archive", "--format=zip", RELEASE], cwd=ROOT)
    zipfile.ZipFile(io.BytesIO(archive)).extractall(folder)
    return Path(folder)


def command_of(tree):
    """Runs that tree's `trio-bridge` on this environment's dependencies."""
    first = f"import runpy, sys; sys.path.insert(0, {str(tree)!r})"
    return (sys.executable, "-c", f"{first}; runpy.run_module('trio_bridge', run_name='__main__')")
