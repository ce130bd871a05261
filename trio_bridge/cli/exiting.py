"""How a server's process ends. Clients kill it about half a second after asking it to stop."""

import os
import signal
import threading

_LAST_RESORT_SECONDS = 0.25


def exit_now() -> None:
    """Skip the interpreter's teardown, which takes a third of a second with the SDK loaded."""
    os._exit(0)


def exit_soon() -> None:
    """Bound an orderly shutdown from outside trio, whatever is shielded or blocked inside it.

    Nothing is lost if this fires: the journal is written ahead, and the OS frees port and lock.
    """
    timer = threading.Timer(_LAST_RESORT_SECONDS, exit_now)
    timer.daemon = True
    timer.start()


def exit_on_signals() -> None:
    """For the time before and after the root nursery, when there is nothing to clean up."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: exit_now())
