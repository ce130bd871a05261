"""Outcomes that came after their callers had gone."""

from collections import OrderedDict

import trio

from trio_bridge.link.outcomes import Done, LateOutcome, NotSent, Refused

MAX_LATE_OUTCOMES = 1000
# Most are answers to cancelled reads, which nobody will ask for. The journal has the writes' a
# moment later, so memory need only bridge that moment.
MAX_LATE_TEXT = 256 * 1024


class LateOutcomes:
    """Offers each on a channel, and keeps the newest for those who ask by id."""

    def __init__(self) -> None:
        self._send, self.channel = trio.open_memory_channel[LateOutcome](MAX_LATE_OUTCOMES)
        self._recent: OrderedDict[str, LateOutcome] = OrderedDict()
        self._text = 0
        self._waiters: list[tuple[str, trio.MemorySendChannel[LateOutcome]]] = []

    def add(self, late: LateOutcome) -> bool:
        """Say whether this was news. The first word on a request stands."""
        if late.request_id in self._recent:
            return False
        self._remember(late)
        self._offer(late)
        for request_id, channel in self._waiters:
            if request_id == late.request_id and not channel.statistics().current_buffer_used:
                channel.send_nowait(late)
        return True

    def get(self, request_id: str) -> LateOutcome | None:
        return self._recent.get(request_id)

    def awaited(self) -> list[str]:
        return [request_id for request_id, _ in self._waiters]

    async def wait(self, request_id: str) -> LateOutcome:
        """Cancelling loses nothing."""
        send, receive = trio.open_memory_channel[LateOutcome](1)
        if late := self.get(request_id):
            send.send_nowait(late)
        self._waiters.append((request_id, send))
        try:
            return await receive.receive()
        finally:
            self._waiters.remove((request_id, send))

    def _remember(self, late: LateOutcome) -> None:
        self._recent[late.request_id] = late
        self._text += _size(late.outcome)
        while len(self._recent) > MAX_LATE_OUTCOMES or (
            self._text > MAX_LATE_TEXT and len(self._recent) > 1
        ):
            self._text -= _size(self._recent.popitem(last=False)[1].outcome)

    def _offer(self, late: LateOutcome) -> None:
        state = self._send.statistics()
        if not state.open_receive_channels:
            return
        if state.current_buffer_used == MAX_LATE_OUTCOMES:
            self.channel.receive_nowait()  # Nobody is reading. The oldest matters least.
        self._send.send_nowait(late)


def _size(outcome: Done | Refused | NotSent) -> int:
    if isinstance(outcome, Done):
        return len(outcome.frame or "")
    return len(outcome.error if isinstance(outcome, Refused) else outcome.reason)
