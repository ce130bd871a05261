"""Finds the notes above a note, on plugins that name only its parent."""

from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.errors import NoteNotFoundError
from trio_bridge.remnote.models import Ancestor, Item
from trio_bridge.remnote.session import Session

MAX_ANCESTORS = 20


class Ancestry:
    """Remembers the parents that it has read, since neighbours share most of them."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._notes: dict[str, Item] = {}

    async def of(self, item: Item, limit: int = MAX_ANCESTORS) -> tuple[Ancestor, ...]:
        """Nearest first, and none where parents are hidden. Cancelling leaves nothing behind."""
        found: list[Ancestor] = []
        shown = self._session.abilities.has(Ability.PARENTS)
        while shown and item.parent_rem_id and len(found) < limit:
            if item.parent_rem_id not in self._notes:
                try:
                    parent = await self._session.notebook.note(item.parent_rem_id)
                except NoteNotFoundError:
                    break  # It lies in something that is no note, such as a portal.
                self._notes[item.parent_rem_id] = parent
            item = self._notes[item.parent_rem_id]
            found.append(Ancestor(item.rem_id, item.title, item.rem_type))
        return tuple(found)
