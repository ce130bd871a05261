"""Paces a long job: it reports progress, and stops in time to answer its client."""

import trio

from trio_bridge.calls import MAX_CALL_SECONDS, Failure
from trio_bridge.remnote.errors import PausedError
from trio_bridge.remnote.session import Session

GO_ON = "Time ran out. Repeat this exact call to go on: it does only what is missing."

# Time for the requests in flight to end, and for the answer to be put together.
_WINDING_DOWN_SECONDS = 12
_REPORTS = 50


def time_is_up(session: Session) -> bool:
    """Whether the job should start nothing more, and say how to go on."""
    return trio.current_time() >= stopping_time(session)


def stopping_time(session: Session) -> float:
    """When time is up, by trio's clock."""
    return session.started + MAX_CALL_SECONDS - _WINDING_DOWN_SECONDS


class OutOfTimeError(PausedError):
    def __init__(self) -> None:
        super().__init__(Failure.NOT_SENT, GO_ON)


def check_time(session: Session) -> None:
    if time_is_up(session):
        raise OutOfTimeError


class Meter:
    """Counts a job's work, and reports now and then. Its reports go on from `after`."""

    def __init__(self, session: Session, total: int, after: int = 0) -> None:
        self._session = session
        self._after = after
        self.total = total
        self.done = 0

    async def advance(self, message: str, count: int = 1) -> None:
        """Cancelling loses at most a report."""
        stride = max(1, self.total // _REPORTS)
        before, self.done = self.done, self.done + count
        if self.done // stride > before // stride or before < self.done == self.total:
            await self._session.progress(self._after + self.done, self._after + self.total, message)
