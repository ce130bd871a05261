"""Holds one port on both loopback addresses, and waits its turn for one that is taken."""

import errno
import logging
from collections.abc import Awaitable, Callable, Iterator

import trio
from attrs import frozen

from trio_bridge.link.host import IPV4, IPV6, Host

logger = logging.getLogger(__name__)

FIRST_PAUSE = 0.01
BIND_INTERVAL = 1.0


def pauses(longest: float) -> Iterator[float]:
    """Short at first, because a dying owner lets go of its lock and its ports one at a time."""
    pause = FIRST_PAUSE
    while True:
        yield pause
        pause = min(2 * pause, longest)


@frozen(kw_only=True)
class LoopbackPort:
    host: Host
    number: int
    purpose: str  # For the log.
    serve: Callable[[trio.abc.Stream], Awaitable[None]]
    # Hears of each try: the address, and why it cannot be had, or None.
    tried: Callable[[str, OSError | None], None]

    async def hold(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        """Started means that each address is bound, or that the reason why not is known.

        Cancelling frees the port and closes every connection.
        """
        unbound = [IPV4, IPV6]
        async with trio.open_nursery() as nursery:
            await self._bind(unbound, nursery)
            task_status.started()
            for pause in pauses(BIND_INTERVAL):
                if not unbound:
                    break
                await trio.sleep(pause)
                await self._bind(unbound, nursery)

    async def _bind(self, unbound: list[str], nursery: trio.Nursery) -> None:
        """Bind in order: ::1 alone is of no use, as most clients dial 127.0.0.1."""
        while unbound:
            address = unbound[0]
            try:
                listener, _ = await self.host.listen(address, self.number)
            except OSError as error:
                if address == IPV4 or error.errno == errno.EADDRINUSE:
                    self.tried(address, error)
                    return
                logger.debug("No IPv6 loopback here: %s", error)
            else:
                logger.info("Listening for %s on %s port %d", self.purpose, address, self.number)
                nursery.start_soon(trio.serve_listeners, self.serve, [listener])
            self.tried(unbound.pop(0), None)
