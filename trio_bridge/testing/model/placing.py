"""Where among its siblings an inserted or moved note goes."""

import attrs

from .javascript import Thrown
from .note import Note
from .payload import Payload
from .request import RunningRequest

POSITIONS = ("first", "last", "before", "after")


@attrs.frozen
class Placement:
    position: str
    sibling_id: str | None

    @classmethod
    def read(cls, payload: Payload, default: str | None) -> "Placement":
        position = payload.get("position", default)
        if not isinstance(position, str) or position not in POSITIONS:
            raise Thrown(f"position must be one of {', '.join(POSITIONS)}")
        sibling_id = payload.optional_string("siblingRemId") or None
        relative = position in ("before", "after")
        if relative and not sibling_id:
            raise Thrown(f"siblingRemId is required when position is {position}")
        if sibling_id and not relative:
            raise Thrown(f"siblingRemId must not be provided when position is {position}")
        return cls(position, sibling_id)

    def index(self, request: RunningRequest, parent: Note, moving: Note | None = None) -> int:
        if self.sibling_id is None:
            return 0 if self.position == "first" else request.base.child_count(parent.id)
        ids = [note.id for note in request.base.children(parent.id) if note is not moving]
        if self.sibling_id not in ids:
            raise Thrown(f"Sibling note not found under parent {parent.id}: {self.sibling_id}")
        return ids.index(self.sibling_id) + (self.position == "after")
