"""Paging: the cursors that the plugin hands out, and the searches that it keeps for them."""

import re
import struct

import attrs

from .javascript import Thrown, utf16
from .note import Note

IDLE_SECONDS = 15 * 60
KEPT_SEARCHES = 20

_CURSOR = re.compile(r"(\w+):v1:(.+):(\d{1,15}):([^:]+)", re.ASCII | re.DOTALL)


@attrs.frozen
class Cursor:
    action: str
    source: str
    offset: int
    fingerprint: str

    @classmethod
    def parse(cls, action: str, text: object) -> "Cursor":
        match = _CURSOR.fullmatch(text) if isinstance(text, str) else None
        if not match or match[1] != action:
            raise Thrown(f"Invalid {action} cursor")
        return cls(action, match[2], int(match[3]), match[4])

    def __str__(self) -> str:
        return f"{self.action}:v1:{self.source}:{self.offset}:{self.fingerprint}"


def fingerprint(*parts: str) -> str:
    """FNV-1a over UTF-16 code units, which ties a cursor to what was asked."""
    value = 0x811C9DC5
    for (unit,) in struct.iter_unpack("<H", utf16("\0".join(parts))):
        value = (value ^ unit) * 0x01000193 & 0xFFFFFFFF
    return f"{value:08x}"


@attrs.frozen
class Hit:
    note: Note
    #: In a search by tag, the tagged notes that led to it.
    matches: tuple[Note, ...] = ()


@attrs.define
class Snapshot:
    id: str
    fingerprint: str
    hits: list[Hit]
    truncated: bool
    used_at: float


@attrs.define
class Snapshots:
    """The most recently used searches, least recent first."""

    _kept: dict[tuple[str, str], Snapshot] = attrs.Factory(dict)
    _made: int = 0

    def keep(self, action: str, asked: str, hits: list[Hit], cut: bool, now: float) -> Snapshot:
        self._made += 1
        snapshot = Snapshot(f"00000000-0000-4000-8000-{self._made:012}", asked, hits, cut, now)
        self._kept[action, snapshot.id] = snapshot
        same_action = [key for key in self._kept if key[0] == action]
        if len(same_action) > KEPT_SEARCHES:
            del self._kept[same_action[0]]
        return snapshot

    def resume(self, cursor: Cursor, now: float) -> Snapshot | None:
        key = cursor.action, cursor.source
        snapshot = self._kept.pop(key, None)
        if snapshot is None or now - snapshot.used_at > IDLE_SECONDS:
            return None
        snapshot.used_at = now
        self._kept[key] = snapshot
        return snapshot
