"""Opens the link, and keeps this process either the owner of the port or a guest of the owner.

    open_link
    `- election                 owner if it gets the file lock, else guest; again when that ends
       |- as owner (owner.py)
       |  |- acceptor           an exception boundary and a nursery for each socket
       |  |  `- connection      reader, and the one writer
       |  |- heartbeat          pings the connection, and drops a silent one
       |  |- command check      obeys `trio-bridge pair`, and `plugin on` or `off`
       |  |- plugin's files     only if turned on: a task for each request
       |  `- relay              an exception boundary and a nursery for each guest
       |     `- guest           reader, the one writer, and a task for each request
       `- as guest (guest.py)   reader, and the one writer

A caller's request runs in the caller's own task, and waits in pending.py.
"""

import logging
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import trio

from trio_bridge.link import diagnosis
from trio_bridge.link.guest import Guest
from trio_bridge.link.host import Host, OwnerRecord
from trio_bridge.link.loopback_port import FIRST_PAUSE, pauses
from trio_bridge.link.owner import Owner
from trio_bridge.link.protocol import Link
from trio_bridge.link.relay.messages import RELAY_VERSION, RelayError
from trio_bridge.link.relay.proof import prove_as_guest
from trio_bridge.link.settings import LinkSettings
from trio_bridge.link.window import Waiting, Window

logger = logging.getLogger(__name__)

OPENING_PATIENCE = 0.5
FLUSH_PATIENCE = 0.05
JOIN_TIMEOUT = 2.0
ELECTION_INTERVAL = 0.25


@asynccontextmanager
async def open_link(host: Host, settings: LinkSettings) -> AsyncIterator[Link]:
    """Run the link while the block lasts. A port that is taken shows in its status, not here.

    Leaving or cancelling closes every socket and frees the port at once. Another window then takes
    over, and what was in flight stays unknown until the plugin answers there.
    """
    window = Window(host, settings)
    failure: Exception | None = None
    async with trio.open_nursery() as nursery:
        nursery.start_soon(_stand_for_election, window)
        with trio.move_on_after(OPENING_PATIENCE):
            await window.elected.wait()
        try:
            yield window
        except Exception as error:  # noqa: BLE001 - raised below, where no group will wrap it
            failure = error
        else:
            with trio.move_on_after(FLUSH_PATIENCE):  # A shell command's last announcement.
                await window.role.flush()
        nursery.cancel_scope.cancel(reason="the link is closing")
    if failure is not None:
        raise failure


async def _stand_for_election(window: Window) -> None:
    while True:
        # A guest hears of the owner's end from its socket. Only between roles does it poll.
        for pause in pauses(ELECTION_INTERVAL):
            await _own_if_elected(window)
            if await _visit_owner(window):
                await trio.sleep(FIRST_PAUSE)
                break
            if pause == ELECTION_INTERVAL:
                window.elected.set()
            await trio.sleep(pause)


async def _own_if_elected(window: Window) -> None:
    """Returns only if another process has the lock."""
    try:
        elected = window.host.try_lock()
    except OSError as error:
        owner = Owner(window, no_lock=error)
    else:
        if not elected:
            return
        owner = Owner(window)
    try:
        await owner.run()
    finally:
        window.host.unlock()


async def _visit_owner(window: Window) -> bool:
    """Be a guest until the owner goes. False if there was no getting in."""
    record = window.host.read_owner()
    if record is None or record.port == window.settings.port:
        window.role = Waiting(diagnosis.NO_RECORD)
    elif record.relay_version != RELAY_VERSION:
        mismatch = diagnosis.relay_mismatch(record.pid, record.relay_version, RELAY_VERSION)
        window.role = Waiting(mismatch, record.pid)
    else:
        # A stopped process still accepts connections, so this stands until the owner speaks.
        window.role = Waiting(diagnosis.owner_hung(record.pid), record.pid)
        try:
            return await _join(window, record)
        except (OSError, RelayError, trio.BrokenResourceError) as error:
            logger.debug("Could not join process %d: %s", record.pid, error)
            window.role = Waiting(diagnosis.owner_unreachable(record.pid))
    return False


async def _join(window: Window, record: OwnerRecord) -> bool:
    with trio.move_on_after(JOIN_TIMEOUT) as joining:
        async with await window.host.dial(record.port) as stream:
            await prove_as_guest(stream, record.secret, window.host.new_secret())
            joining.deadline = math.inf
            await Guest(window, stream, record.pid).run()
            return True
    window.elected.set()
    return False
