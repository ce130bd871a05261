"""Visits every note under one, or in the whole knowledge base, and says where each lies."""

from collections import deque
from collections.abc import Callable, Collection, Mapping, Sequence

import trio
from attrs import frozen

from trio_bridge.remnote import time_budget
from trio_bridge.remnote.abilities import Ability, Feature, require_bundled
from trio_bridge.remnote.concurrency import each, paced
from trio_bridge.remnote.models import Extra, Item, Placed, Tag
from trio_bridge.remnote.notebook import Walk
from trio_bridge.remnote.notes import names
from trio_bridge.remnote.notes.ancestors import MAX_ANCESTORS, Ancestry
from trio_bridge.remnote.session import Session
from trio_bridge.results import clip

_SECONDS_FOR_PATHS = 5


@frozen
class Sighting:
    """A note, whose path is the notes above `top` and then the titles in `trail`."""

    note: Item
    top: Item
    trail: tuple[str, ...] = ()


Visit = Callable[[Sighting], None]


class Scan:
    """Cancelling loses nothing: the same call, on the same connection, goes on from there."""

    def __init__(self, extras: Extra, tag: Tag | None = None) -> None:
        self.looked = 0
        self.unseen: str | None = None  # Says what of the whole knowledge base was out of reach.
        self.rows: list[Mapping[str, Collection[str]]] = []  # Of the finished walks that can tell.
        self._extras = extras
        self._tag = tag
        self._tops: deque[tuple[Item, bool]] | None = None  # Each with whether it has children.
        self._walk: Walk | None = None
        self._batch: paced[Placed] | None = None
        self._titles: list[str] = []  # They lead to the note that was visited last.

    async def run(self, session: Session, root: Item | None, visit: Visit) -> None:
        """Visit the notes under `root` in order, or with None all notes. Cancelling loses none."""
        if root:
            return await self._under(session, root, visit)
        if self._tops is None:
            if not session.reads_within:  # Its roots are its top level.
                abilities = session.abilities
                require_bundled(abilities, Feature.TOP_LEVEL, "list all notes", "give within")
            top = await session.notebook.top_level()
            # No walk says of these which are rows, so their tags must.
            tags = Extra.TAGS if Extra.CELLS in self._extras else Extra.NONE
            extras = self._extras & ~Extra.CELLS | tags
            notes = await session.notebook.with_extras(top.notes, extras)
            self._tops = deque((note, note.rem_id not in top.childless) for note in notes)
            self.unseen = top.unseen
        async for note, has_children in paced([*self._tops]):
            if self._walk is None:
                self.looked += 1
                visit(Sighting(note, note))
            if has_children:
                await self._under(session, note, visit)
            self._tops.popleft()
        return None

    async def _under(self, session: Session, root: Item, visit: Visit) -> None:
        if self._walk is None:
            self._walk = session.notebook.walk(root, extras=self._extras, tag=self._tag)
            self._titles = [root.title]
        while self._batch or not self._walk.finished:
            before = self.looked
            if self._batch is None:
                notes = await session.notebook.advance(self._walk)
                self._batch = paced(notes, lambda placed: placed[1].headline)
            async for level, note in self._batch:
                del self._titles[level + 1 :]
                self.looked += 1
                visit(Sighting(note, root, _abridged(self._titles)))
                self._titles.append(note.title)
            self._batch = None
            if self.looked > before:
                await session.progress(self.looked, None, f"Read {self.looked:,} notes")
        if self._walk.rows is not None:
            self.rows.append(self._walk.rows)
        self._walk = None


def out_of_time(looked: int, goes_on: bool = True) -> str:
    advice = "Repeat this exact call to go on, or give" if goes_on else "Go on with"
    return (
        f"Time ran out after {looked:,} notes. {advice} a smaller branch as within: "
        "remnote_read_outline with depth 1 lists the branches."
    )


def _abridged(titles: Sequence[str]) -> tuple[str, ...]:
    if len(titles) <= MAX_ANCESTORS:
        return tuple(titles)
    return (titles[0], "…", *titles[2 - MAX_ANCESTORS :])


async def paths(session: Session, sightings: Sequence[Sighting]) -> list[str | None]:
    """The notes above each, or None where they are hidden. Cancelling leaves nothing behind."""
    ancestry = Ancestry(session)
    found: list[str | None] = [None] * len(sightings)

    async def add_path(index: int) -> None:
        seen = sightings[index]
        above = [ancestor.title for ancestor in await ancestry.of(seen.top, MAX_ANCESTORS + 1)]
        if len(above) > MAX_ANCESTORS:
            above[MAX_ANCESTORS:] = ["…"]
        if seen.trail or session.abilities.has(Ability.PARENTS):
            titles = (clip(title, 120) for title in (*reversed(above), *seen.trail))
            found[index] = names.SEPARATOR.join(titles)
        else:
            session.warn(f"{session.abilities.caveat(Ability.PARENTS)}.")

    with trio.move_on_at(time_budget.stopping_time(session) + _SECONDS_FOR_PATHS) as limit:
        await each(add_path, range(len(sightings)))
    if limit.cancelled_caught:
        session.warn("Time ran out before every path was read.")
    return found
