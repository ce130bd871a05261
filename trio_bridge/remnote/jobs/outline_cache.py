"""Keeps outlines between their pages, within fixed bounds."""

import zlib
from collections.abc import Iterator

import trio
from attrs import frozen

from trio_bridge.remnote import time_budget
from trio_bridge.remnote.jobs.kept_work import KeptWork
from trio_bridge.remnote.models import Extra, Item
from trio_bridge.remnote.note_lines import line_of, one_line
from trio_bridge.remnote.session import Session
from trio_bridge.results import RESULT_BUDGET, clip, size_of

MAX_SNAPSHOT_BYTES = 8_000_000
IDLE_SECONDS = 15 * 60
# Deeper notes give their level as a number, or a chain's indents would grow as its square.
MAX_INDENTED_LEVELS = 20
# Any one note fits a page.
MAX_NOTE_BYTES = 40_000
# The others would each cost a call for every note.
EXTRAS = Extra.CARD


def _render(level: int, note: Item) -> str:
    whole = one_line(line_of(note))
    text = clip(whole, MAX_NOTE_BYTES)
    if text != whole:
        text += f" (cut from {len(whole):,} characters; `trio-bridge export` gives them all)"
    if level > MAX_INDENTED_LEVELS:
        text = f"(level {level + 1}) {text}"
    rem_id = f" [{one_line(note.rem_id)}]" if note.rem_id else ""
    return f"{'  ' * min(level, MAX_INDENTED_LEVELS)}- {text}{rem_id}"


@frozen
class _CachedLine:
    """`end` counts the bytes, and `check` sums up the ids and levels, of all lines to here."""

    text: str
    end: int
    check: int


class Snapshot:
    """The lines of one outline. A reading that is too long for one call goes on in the next."""

    def __init__(self, session: Session, root: Item, depth: int | None) -> None:
        self.root = root
        self.lacks_ids = False
        self._walk = session.notebook.walk(root, depth, extras=EXTRAS)
        self._reading = trio.Lock()
        self._forgotten = 0
        # The first entry only stands for whatever came before the lines that are kept.
        self._lines = [_CachedLine("", 0, 0)]

    @property
    def count(self) -> int:
        return self._forgotten + len(self._lines) - 1

    @property
    def finished(self) -> bool:
        return self._walk.finished

    def has_forgotten(self, offset: int) -> bool:
        return offset < self._forgotten

    def check(self, offset: int) -> int | None:
        """What sums up the first `offset` lines, if that is known."""
        known = self._forgotten <= offset <= self.count
        return self._lines[offset - self._forgotten].check if known else None

    def lines(self, offset: int, room: int) -> Iterator[str]:
        """The lines after the first `offset`, as far as they fit `room` bytes."""
        start = offset - self._forgotten
        for index in range(start + 1, len(self._lines)):
            if self._lines[index].end - self._lines[start].end > room:
                return
            yield self._lines[index].text

    async def fill(self, session: Session, offset: int) -> None:
        """Unless a page is ready at `offset`, read as far as time and size allow.

        Cancelling keeps what has been read.
        """
        if self._bytes_after(offset) >= RESULT_BUDGET:
            return
        with trio.move_on_at(time_budget.stopping_time(session)):
            async with self._reading:
                while not self.finished and self._bytes_after(offset) < MAX_SNAPSHOT_BYTES:
                    notes = await session.notebook.advance(self._walk)
                    for level, note in notes:
                        self._add(level, note)
                    if self._bytes_after(0) > MAX_SNAPSHOT_BYTES:
                        self._forget(offset)
                    if notes:
                        await session.progress(self.count, None, f"Read {self.count:,} notes")

    def _add(self, level: int, note: Item) -> None:
        last, text = self._lines[-1], _render(level, note)
        place = f"{level} {note.rem_id or note.headline}\n".encode(errors="replace")
        self._lines.append(
            _CachedLine(text, last.end + size_of(text) + 1, zlib.crc32(place, last.check))
        )
        self.lacks_ids |= not note.rem_id

    def _index(self, offset: int) -> int:
        return max(0, min(offset, self.count) - self._forgotten)

    def _bytes_after(self, offset: int) -> int:
        return self._lines[-1].end - self._lines[self._index(offset)].end

    def _forget(self, offset: int) -> None:
        index = self._index(offset)
        del self._lines[:index]
        self._forgotten += index


Snapshots = KeptWork[Snapshot]
