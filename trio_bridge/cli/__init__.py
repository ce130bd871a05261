"""The command line. This module imports next to nothing, so that `main` starts at once."""

import sys

from trio_bridge.cli.exiting import exit_on_signals

# Each is the one click command in the module of that name, which is imported only to run it.
COMMANDS = {
    "call": "Run one tool from the shell.",
    "chaos": "Run this bridge, or any other, under seeded random faults.",
    "demo": "Watch the bridge work against a simulated plugin.",
    "doctor": "Check the set-up, and say how to fix what is wrong.",
    "export": "Save notes as Markdown or a backup, or a table as CSV.",
    "import": "Merge notes, a deck or a folder into your notes.",
    "pair": "Admit only the plugin that knows a secret URL.",
    "plugin": "Set up the RemNote plugin that comes with trio-bridge.",
    "serve": "Serve MCP over HTTP, to many clients.",
    "simulate": "Run a simulated RemNote plugin.",
}


def main() -> None:
    # A client may stop a server that is still importing. A shell command must not exit 0 then.
    if COMMANDS.keys().isdisjoint(sys.argv[1:]):
        exit_on_signals()

    from trio_bridge.cli.root import run

    sys.exit(run(sys.argv[1:]))
