"""Keeps readings that one call could not finish, for the next to take up."""

from collections.abc import Hashable
from typing import Generic, TypeVar

import trio

from trio_bridge.remnote.session import Session

T = TypeVar("T")

MAX_KEPT = 8
# A find or an import is repeated at once or not at all, and must not go by an old reading.
REPEAT_IDLE_SECONDS = 2 * 60


class KeptWork(Generic[T]):
    """One window's most recently used readings of one kind."""

    def __init__(self, idle_seconds: float = REPEAT_IDLE_SECONDS) -> None:
        self._idle_seconds = idle_seconds
        self._kept: dict[Hashable, tuple[float, str, T]] = {}

    def get(self, session: Session, key: Hashable) -> T | None:
        self._prune(session)
        return self._kept[key][-1] if key in self._kept else None

    def take(self, session: Session, key: Hashable) -> T | None:
        """The same, for work that two calls cannot share."""
        work = self.get(session, key)
        self._kept.pop(key, None)
        return work

    def keep(self, session: Session, key: Hashable, work: T) -> None:
        self._kept.pop(key, None)
        self._kept[key] = trio.current_time(), session.connection_id, work
        self._prune(session)

    def _prune(self, session: Session) -> None:
        # Another connection may hold another knowledge base.
        self._kept = {
            key: (used, connection_id, work)
            for key, (used, connection_id, work) in list(self._kept.items())[-MAX_KEPT:]
            if trio.current_time() - used < self._idle_seconds
            and connection_id == session.connection_id
        }
