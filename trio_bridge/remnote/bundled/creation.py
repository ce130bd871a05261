"""Makes a tree of notes exactly once, wherever an earlier attempt was cut.

For each batch of lines:

1. Each note is made in its place with a marker as its text. The journal has the marker by then.
2. The notes' ids go into the journal.
3. Each note gets its content, and last of all its text. So one that is no marker is complete.
4. All is read back.

A repeat knows a marker by its text and a complete note by its id, and makes only the rest. Each
attempt has markers of its own, since a creation that timed out may still land.

Cancelling leaves markers, which a repeat takes up, or else a later write trashes.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from trio_bridge.remnote.bundled import markers, placing
from trio_bridge.remnote.bundled.calls import Call, call, on
from trio_bridge.remnote.bundled.content import Content, faults
from trio_bridge.remnote.bundled.placing import Run, Siblings
from trio_bridge.remnote.bundled.records import KEYS, Record, records
from trio_bridge.remnote.bundled.sending import Sending, not_kept
from trio_bridge.remnote.bundled.trash import trash_id
from trio_bridge.remnote.changes import Spot
from trio_bridge.remnote.errors import OutdatedError
from trio_bridge.remnote.journal.steps import Attempt, State

# About two seconds of RemNote's work, and six with a tag on every line.
MAX_BATCH_NOTES = 50
_TRIES = 3


class Lines(Protocol):
    """The notes to make, in document order."""

    @property
    def parents(self) -> Sequence[int | Spot | None]:
        """For each line, the number of its parent's. A top line has None, or its own place."""

    async def prepare(self, batch: range) -> None:
        """Find or make the notes that these lines name. Cancelling keeps those made."""

    def content(self, line: int, ids: Sequence[str]) -> Content:
        """`ids` are those of the lines' notes, as far as this batch."""


class Creation:
    """Without a `spot`, the one top line goes to RemNote's top level."""

    def __init__(
        self,
        lines: Lines,
        spot: Spot | None,
        earlier: Attempt | None,
        more_details: dict[str, Any] | None = None,
    ) -> None:
        self.spot = spot
        self.ids = [""] * len(lines.parents)
        self._lines = lines
        self._series: list[str] = []  # Of earlier attempts, the newest first.
        self._checked = 0  # So many lines have been read back.
        self._homes = [spot.parent if spot else None]  # Where this attempt's markers may lie.
        self._complete: set[int] = set()
        self._discarded: set[str] = set()
        self._marks: dict[int, str] = {}
        self._made: dict[str, list[str | None]] = {}  # Each note's parent and fingerprint.
        self._failed_before = earlier is not None and earlier.state is State.FAILED
        if earlier and earlier.details:
            self.ids = list(earlier.details["ids"])
            self._series = [markers.series(earlier.request_id), *earlier.details["series"]]
            self._checked = earlier.details["checked"]
            self._made = dict(earlier.details["made"])
        self._siblings: dict[int | Spot | None, list[int]] = {}
        for line, parent in enumerate(lines.parents):
            self._siblings.setdefault(parent, []).append(line)
        self.more_details = more_details or {}

    @property
    def details(self) -> dict[str, Any]:
        """As `Step.details` has it. This is part of the journal's format."""
        own = {"ids": [*self.ids], "series": self._series, "checked": self._checked}
        return own | {"homes": self._homes, "made": {**self._made}} | self.more_details

    async def run(self, sending: Sending, may_pause: bool = True) -> None:
        """With `may_pause`, raise between two batches once the call's time is up."""
        sending.rem_ids = tuple(filter(None, self.ids))
        if self._series:
            self._discarded = await sending.discarded()
        for _ in range(_TRIES - 1):
            try:
                return await self._run(sending, may_pause)
            except OutdatedError:  # Such as by a call of an earlier attempt that landed late.
                self._series = [*dict.fromkeys([_own_series(sending), *self._series])]
        return await self._run(sending, may_pause)

    async def _run(self, sending: Sending, may_pause: bool) -> None:
        await self._find_complete(sending)
        total, worked = len(self.ids), False
        for start in range(0, total, MAX_BATCH_NOTES):
            batch = range(start, min(total, start + MAX_BATCH_NOTES))
            if batch.stop <= self._checked and self._complete.issuperset(batch):
                continue
            if worked and may_pause:
                sending.check_time(f"{start:,} of {total:,} lines written")
            worked = worked or not self._complete.issuperset(batch)
            await self._lines.prepare(batch)
            await self._mark(sending, batch)
            await self._fill(sending, batch)
        sending.rem_ids = tuple(self.ids)

    async def _find_complete(self, sending: Sending) -> None:
        """Forget each note that has been deleted or trashed since, and all under it."""
        self._complete.clear()
        if not any(self.ids):
            return
        found = await sending.client.records(filter(None, self.ids))
        trash = await trash_id(sending.client)
        for line, parent in enumerate(self._lines.parents):
            note = found.get(self.ids[line])
            orphaned = isinstance(parent, int) and not self.ids[parent]
            if (
                note is None
                or orphaned
                or (trash and note.parent == trash)
                or self._is_discarded(note)
            ):
                self.ids[line] = ""
            elif not markers.is_marker(note):
                self._complete.add(line)

    def _is_discarded(self, note: Record) -> bool:
        return note.id in self._discarded and markers.is_marker(note)

    async def _mark(self, sending: Sending, batch: range) -> None:
        """Give each line a note in its place, a level at a time."""
        waiting = [line for line in batch if line not in self._complete]
        homes: list[str | None] = []
        while waiting:
            unmade = set(waiting)
            level = [line for line in waiting if self._lines.parents[line] not in unmade]
            waiting = [line for line in waiting if self._lines.parents[line] in unmade]
            families = await self._take_up_markers(sending, level)
            runs = [*self._runs(level, families)]
            homes = [*dict.fromkeys([*homes, *map(self._home, level)])]
            if not set(homes) <= set(self._homes):
                self._homes = homes
                await self._save(sending)
            await self._create(sending, [line for line in level if not self.ids[line]])
            await placing.arrange(sending, [Run(s, [self.ids[n] for n in run]) for s, run in runs])

    def _home(self, line: int) -> str | None:
        parent = self._lines.parents[line]
        if isinstance(parent, int):
            return self.ids[parent]
        spot = parent or self.spot
        return spot.parent if spot else None

    async def _take_up_markers(self, sending: Sending, level: Sequence[int]) -> dict[str, Siblings]:
        """Find the notes that earlier attempts made for these lines. Gives what it has read."""
        client, homes = sending.client, {line: self._home(line) for line in level}
        spots = [self.spot, *(self._lines.parents[line] for line in level)]
        if not (self._series or any(isinstance(s, Spot) and s.sibling for s in spots)):
            return {}
        families = await placing.children_of(client, filter(None, homes.values()))
        rows = {row.id: row for siblings in families.values() for row in siblings.rows.values()}
        if None in homes.values():
            reads = [markers.at_top_level(markers.marker(series, 0)) for series in self._series]
            reads += [on(self.ids[0], "findOne").picking(*KEYS)] if self.ids[0] else []
            rows |= {row.id: row for row in records(await client.run(reads))}
        rows = {rem_id: row for rem_id, row in rows.items() if not self._is_discarded(row)}
        marked = {(markers.read(row), row.parent): row for row in rows.values()}
        for line, home in homes.items():
            found = [rows.get(self.ids[line])]
            found += [marked.get(((series, line), home)) for series in self._series]
            note = next((row for row in found if row and row.parent == home), None)
            self.ids[line] = note.id if note else ""
            if note and markers.is_marker(note):
                self._marks[line] = note.text[0]
            elif note:
                self._complete.add(line)
        return families

    def _runs(
        self, level: Sequence[int], families: dict[str, Siblings]
    ) -> Iterator[tuple[Spot, list[int]]]:
        """Lines that follow each other, with their place beside the lines that have notes."""
        wanted = set(level)
        for parent in dict.fromkeys(self._lines.parents[line] for line in level):
            siblings = self._siblings[parent]
            if (home := self._home(siblings[0])) is None:
                continue
            there = families[home].rows if home in families else None
            anchors = [n for n in siblings if n in self._complete and n not in wanted]
            anchors = [n for n in anchors if there is None or self.ids[n] in there]
            for is_new, group in itertools.groupby(siblings, wanted.__contains__):
                if is_new:
                    run = list(group)
                    if before := [line for line in anchors if line < run[0]]:
                        spot = Spot(home, "after", self.ids[before[-1]])
                    elif anchors:
                        spot = Spot(home, "before", self.ids[anchors[0]])
                    else:
                        given = self.spot if parent is None else parent
                        spot = given if isinstance(given, Spot) else Spot(home)
                        placing.check_sibling(spot, there or ())
                    yield spot, run

    async def _create(self, sending: Sending, lines: Sequence[int]) -> None:
        self._marks |= {line: markers.marker(_own_series(sending), line) for line in lines}
        made = await sending.run([_creating(self._marks[n], self._home(n)) for n in lines])
        for line, note in zip(lines, map(Record.of, made), strict=True):
            if (note.text, note.parent) != ([self._marks[line]], self._home(line)):
                raise not_kept(note.id, "parent or first text")
            self.ids[line] = note.id

    async def _fill(self, sending: Sending, batch: range) -> None:
        contents = {line: self._lines.content(line, self.ids) for line in batch}
        new = [line for line in batch if line not in self._complete]
        if new:
            self._checked = min(self._checked, batch.start)
            self._made |= {self.ids[n]: [self._home(n), contents[n].fingerprint] for n in new}
            if batch.stop < len(self.ids):  # This may spare the next batch a commit.
                self._homes = [*dict.fromkeys([*self._homes, self._home(batch.stop)])]
            await self._save(sending)
            calls = []
            for line in new:
                mark = [self._marks[line]]
                calls.append(markers.unchanged(self.ids[line], mark, self._home(line)))
                calls += contents[line].calls(self.ids[line])
            await sending.run(calls)
        found = await faults(sending.client, {self.ids[line]: contents[line] for line in batch})
        for rem_id, what in found.items():
            if self._failed_before or self.ids.index(rem_id) in new:
                raise not_kept(rem_id, what)
            sending.client.warn(
                f"Note {rem_id} was written by an earlier call, and no longer has the {what} that "
                "was sent. It was left as it is."
            )
        self._complete.update(new)
        self._checked = batch.stop

    async def _save(self, sending: Sending) -> None:
        sending.rem_ids = tuple(filter(None, self.ids))
        await sending.save(self.details)


def _own_series(sending: Sending) -> str:
    return markers.series(sending.attempt.request_id)


def _creating(text: str, parent: str | None) -> Call:
    under = {"parentId": parent} if parent else {}
    return call("rem.createSingleRemWithMarkdown", markdown=text, **under).picking(*KEYS)
