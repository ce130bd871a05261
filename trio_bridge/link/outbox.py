"""The queue in front of a socket's one writer.

A send that is cancelled midway corrupts the stream for everyone, so callers never write. They
leave a frame here, and unlike with a memory channel they can take it back until the writer has it.
"""

from collections import OrderedDict
from collections.abc import Hashable
from typing import AnyStr, Generic

import trio


class Outbox(Generic[AnyStr]):
    """Frames in order of arrival. Whoever puts them in keeps their number bounded."""

    def __init__(self) -> None:
        self._frames: OrderedDict[Hashable, AnyStr] = OrderedDict()
        self._idle_writer = trio.lowlevel.ParkingLot()
        self._flushers = trio.lowlevel.ParkingLot()
        self.size = 0

    def __len__(self) -> int:
        return len(self._frames)

    def put(self, frame: AnyStr, key: Hashable = None) -> None:
        """Queue a frame, unless one with this key is waiting already."""
        key = object() if key is None else key
        if key not in self._frames:
            self._frames[key] = frame
            self.size += len(frame)
            self._idle_writer.unpark()

    def withdraw(self, key: Hashable) -> bool:
        """Take a frame back. False means that the writer has had it."""
        frame = self._frames.pop(key, None)
        self.size -= len(frame or "")
        return frame is not None

    async def take(self) -> AnyStr:
        """Wait for the next frame, which then counts as sent. Cancelling takes nothing."""
        while not self._frames:
            self._flushers.unpark_all()
            await self._idle_writer.park()
        await trio.lowlevel.checkpoint_if_cancelled()
        _, frame = self._frames.popitem(last=False)
        self.size -= len(frame)
        return frame

    async def flush(self) -> None:
        """Wait until the writer has nothing left to do. Cancelling changes nothing."""
        if not self._idle_writer:
            await self._flushers.park()
