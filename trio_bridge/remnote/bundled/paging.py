"""Cuts a listing into pages. RemNote has no paging, so each call lists anew."""

import re
import zlib
from collections.abc import Iterable, Sequence

from attrs import frozen

from trio_bridge.calls import refuse
from trio_bridge.remnote.bundled.records import Record
from trio_bridge.remnote.models import Item, Page

_CURSOR = re.compile(r"([0-9a-f]{8})\.(\d{1,9})\.(\S+)\.\.(\S+)", re.ASCII)


@frozen
class Listing:
    notes: Sequence[Record]
    cut: bool = False  # RemNote may have had more.


@frozen
class Part:
    notes: Sequence[Record]
    next_cursor: str | None
    whole: Listing

    def page(self, results: Iterable[Item]) -> Page:
        """This part as a search's result."""
        reason = "RemNote's search gives no more hits" if self.whole.cut else None
        return Page(tuple(results), bool(self.next_cursor), self.next_cursor, bool(reason), reason)


def part(whole: Listing, asked: object, cursor: str | None, limit: int) -> Part:
    """`asked` tells this listing from all others, so that their cursors are refused."""
    key = f"{zlib.crc32(ascii(asked).encode()):08x}"
    place = _CURSOR.fullmatch(cursor or "")
    if cursor and not (place and place[1] == key):
        raise refuse("This cursor belongs to another listing. Start again without it.")
    ids = [note.id for note in whole.notes]
    start = _start(ids, int(place[2]), place[3], place[4]) if place else 0
    end = start + limit
    following = f"{key}.{end}.{ids[end - 1]}..{ids[end]}" if end < len(ids) else None
    return Part(whole.notes[start:end], following, whole)


def _start(ids: list[str], offset: int, before: str, after: str) -> int:
    """The notes on either side of a page's end find it again, though others came or went."""
    places = [
        ids.index(rem_id) + step for rem_id, step in [(before, 1), (after, 0)] if rem_id in ids
    ]
    return min(places, default=offset)
