"""A server starts without the parts that most sessions never use."""

import subprocess
import sys

LOADED_ON_FIRST_USE = {
    "markdown_it",
    "trio_bridge.outlines.loading",
    "trio_bridge.remnote.bundled.notebook",
    "trio_bridge.remnote.jobs.backups.restore",
    "trio_bridge.remnote.jobs.importing.merge",
    "trio_bridge.remnote.jobs.organizing.undo",
    "trio_bridge.remnote.jobs.syncing.sync",
}


def test_they_are_not_imported():
    script = "import sys, trio_bridge.app, trio_bridge.server.stdio; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "trio_bridge.server.tools.importing" in loaded
    assert loaded & LOADED_ON_FIRST_USE == set()
