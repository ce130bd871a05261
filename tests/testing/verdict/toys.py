"""How to start the toy bridge, and how to tell that it has gone."""

import sys
from pathlib import Path

import psutil


def toy(*flaws):
    return [sys.executable, str(Path(__file__).with_name("toy.py")), *flaws]


def survivors(record):
    """Of the processes that toys have written down in the file that TOY_PIDS names."""
    pids = [int(pid) for pid in record.read_text().split()]
    assert pids
    processes = [each for each in psutil.process_iter(["status"]) if each.pid in pids]
    running = [each for each in processes if each.info["status"] != psutil.STATUS_ZOMBIE]
    return [each for each in psutil.wait_procs(running, 2)[1] if each.status() != "zombie"]
