"""Progress that several tasks report."""

import trio
from attrs import define, field

from trio_bridge.calls import Progress


@define
class Ticker:
    """Counts reports and sends them one at a time, since MCP requires the count to rise."""

    _progress: Progress
    _total: int | None = None
    _done: int = field(init=False, default=0)
    _turn: trio.Lock = field(init=False, factory=trio.Lock)

    async def report(self, message: str) -> None:
        """Cancelling loses this report at most."""
        async with self._turn:
            self._done += 1
            await self._progress(self._done, self._total, message)
