"""Named locks, which keep every other window on one connection from the same work."""

import contextlib
from collections.abc import AsyncIterator

from attrs import frozen

from trio_bridge.calls import CallError
from trio_bridge.link.outcomes import Cause
from trio_bridge.link.protocol import Plugin
from trio_bridge.remnote.errors import RequestError


def entry_name(entry: int) -> str:
    return f"entry {entry}"


@frozen
class CallLocks:
    _plugin: Plugin
    _patience: float

    @contextlib.asynccontextmanager
    async def hold(
        self, name: str, patience: float | None = None, if_busy: CallError | None = None
    ) -> AsyncIterator[None]:
        """Hold a lock for a block. Cancelling releases it."""
        patience = self._patience if patience is None else max(patience, 0)
        async with self._plugin.hold(name, patience) as failure:
            if failure is None:
                yield
            elif if_busy and failure.cause is Cause.DEADLINE:
                raise if_busy
            else:
                raise RequestError.unanswered(failure)

    def of_entry(self, entry: int) -> contextlib.AbstractAsyncContextManager[None]:
        """The lock that an entry's calls hold, as does an undo of it."""
        return self.hold(entry_name(entry))
