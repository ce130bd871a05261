"""A process and all that it has started, including those that outlive it.

A daemon that leaves both its parent and its session within a quarter of a second may go unnoticed.
"""

import os
import signal
import sys
from contextlib import suppress

import psutil


class ProcessTree:
    """Of a process that leads a session of its own.

    An orphan is found by that session. One that has left it is known only if `living` saw it while
    it still had its parent.
    """

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._seen: set[psutil.Process] = set()
        self._meet(pid)

    def living(self) -> list[psutil.Process]:
        if sys.platform != "win32":
            for pid in psutil.pids():
                with suppress(OSError):
                    if os.getsid(pid) == self._pid:
                        self._meet(pid)
        for process in list(self._seen):
            with suppress(psutil.Error):
                self._seen.update(process.children(recursive=True))
        self._seen = set(filter(_is_alive, self._seen))
        return sorted(self._seen, key=lambda process: process.pid)

    def names(self) -> list[str]:
        names = []
        for process in self.living():
            with suppress(psutil.Error):
                names.append(f"{process.name()} (process {process.pid})")
        return names

    def kill(self) -> None:
        living = self.living()
        if living and sys.platform != "win32":
            with suppress(OSError):  # The group takes in any that were born since the look.
                os.killpg(self._pid, signal.SIGKILL)
        for process in living:
            with suppress(psutil.Error):
                process.kill()

    def _meet(self, pid: int) -> None:
        with suppress(psutil.Error):
            self._seen.add(psutil.Process(pid))


def _is_alive(process: psutil.Process) -> bool:
    # In a container, there may be nobody to reap an orphan.
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
