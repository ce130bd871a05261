"""Finds the notes that a window is confined to, and confines a call to them.

Cancelling leaves nothing behind.
"""

import json
from collections.abc import Sequence
from contextlib import suppress

from attrs import evolve

from trio_bridge.calls import CallError, Failure, refuse
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.confinement.area import Area
from trio_bridge.remnote.confinement.change_rules import WritableArea
from trio_bridge.remnote.confinement.notebook import ConfinedNotebook
from trio_bridge.remnote.errors import NoteNotFoundError, RequestError
from trio_bridge.remnote.models import Item
from trio_bridge.remnote.notes import names
from trio_bridge.remnote.session import Session
from trio_bridge.results import clip


class Confinement:
    """One window's, by the names that the user gave. With none, it confines nothing."""

    def __init__(self, within: Sequence[str] = (), write_within: Sequence[str] = ()) -> None:
        self.within = tuple(within)
        self.write_within = tuple(write_within)
        # A name keeps its meaning for a connection, even if a namesake is made meanwhile.
        self._meant: dict[tuple[str, str], tuple[str, str]] = {}

    @property
    def key(self) -> str | None:
        """Equal for windows that are confined alike. This is part of the journal's format."""
        given = [sorted(set(self.within)), sorted(set(self.write_within))]
        return json.dumps(given) if any(given) else None

    async def confine(self, session: Session) -> Session:
        """Raises `CallError` unless each name means one note."""
        if self.key is None:
            return session
        session.abilities.require(Ability.PARENTS, "do without --within and --write-within")
        if self.within:
            area = await self._area(session, "--within", self.within)
            notebook = ConfinedNotebook(session.notebook, area)
            session = evolve(session, notebook=notebook, reads_within=str(area))
        if self.write_within:
            area = await self._area(session, "--write-within", self.write_within)
        return evolve(session, writable=WritableArea(area))

    async def _area(self, session: Session, flag: str, given: Sequence[str]) -> Area:
        roots = [await self._root(session, flag, name) for name in given]
        # What the look-ups met on their way is not for this call to tell.
        session.resolved.clear()
        session.warnings.clear()
        if len(roots) > 1:
            parents = {root.parent_rem_id for root in roots if root.parent_rem_id}
            nested = await Area(session.notebook, roots).inside(parents)
            roots = [root for root in roots if root.parent_rem_id not in nested]
        return Area(session.notebook, roots)

    async def _root(self, session: Session, flag: str, name: str) -> Item:
        connection, rem_id = self._meant.get((flag, name), ("", ""))
        if connection == session.connection_id:
            with suppress(NoteNotFoundError):
                return await session.notebook.note(rem_id)
        try:
            root = await names.note(session, name)
        except CallError as error:
            passing = isinstance(error, RequestError) and not isinstance(error, NoteNotFoundError)
            if passing or error.failure is not Failure.REFUSED:
                raise
            # Its own message would list candidates from anywhere.
            ambiguous = isinstance(error, names.AmbiguousNameError)
            problem = "several notes have that name" if ambiguous else "no such note was found"
            raise _unusable(session, flag, name, problem) from None
        if name in session.resolved and names.cut_short(name) in session.warnings:
            raise _unusable(session, flag, name, "too many notes have names like it to be sure")
        self._meant[flag, name] = session.connection_id, root.rem_id
        return root


def _unusable(session: Session, flag: str, name: str, problem: str) -> CallError:
    title = clip(name.rpartition(names.SEPARATOR)[2], 200)  # The rest of a path lies outside.
    where = f" in {session.reads_within}" if session.reads_within else ""
    return refuse(
        f"This window is confined by {flag} to {title!r}, but {problem}{where}. So it refuses "
        f"everything. The user must restart it, giving {flag} the note's id or a longer path."
    )
