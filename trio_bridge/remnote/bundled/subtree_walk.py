"""Reads all under a note in document order, with as few calls as RemNote allows.

One call gives the tree's shape, but not its order. That takes a call for each parent of several.
The text then comes in batches, so that no reply grows with the tree except by its ids.

Cancelling loses nothing: the walk changes only once its requests are answered.
"""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence

from trio_bridge.remnote.bundled import family, items, tables
from trio_bridge.remnote.bundled.calls import on
from trio_bridge.remnote.bundled.client import MAX_LIST_CALLS, Client
from trio_bridge.remnote.bundled.extras import Families
from trio_bridge.remnote.bundled.records import Record, ids_in
from trio_bridge.remnote.concurrency import paced
from trio_bridge.remnote.models import Extra, Item, Placed, Tag

# With every extra, a batch takes RemNote about two seconds.
_BATCH = 500

_Place = tuple[int, str, str]  # A level, an id, and the parent's id.


class SubtreeWalk:
    def __init__(
        self, root: Item, depth: int | None, child_limit: int | None, extras: Extra, tag: Tag | None
    ) -> None:
        self.finished = depth == 0
        self.size = 0  # How many there are within the depth, hidden rows too, once that is known.
        # RemNote may not list cells among descendants. Any hidden row shows that it does.
        self.rows: dict[str, set[str]] | None = None
        self._root = root
        self._depth = depth or math.inf
        self._child_limit = child_limit or math.inf
        self._extras = extras
        self._tag = tag
        self._tagged: set[str] = set()
        self._families: dict[str, list[str]] | None = None
        self._unordered: list[str] = []
        # All that is yet to be read, in document order.
        self._ahead: deque[_Place] | None = None
        # For each note that was given, how many of its children have been.
        self._given = Counter({root.rem_id: 0})

    async def advance(self, client: Client) -> list[Placed]:
        if self._families is None:
            await self._read_shape(client)
        elif self._unordered:
            await self._read_order(client, self._families)
        else:
            if self._ahead is None:
                self._ahead = deque([place async for place in paced(self._places(self._families))])
                self.size = len(self._ahead)
            return await self._read_batch(client, self._ahead)
        return []

    async def _read_shape(self, client: Client) -> None:
        if self._tag and self._tag.tag_rem_id:
            tagged = await client.bulk(on(self._tag.tag_rem_id, "taggedRem").picking("_id"))
            self._tagged = set(ids_in(tagged))
        method = "getChildrenRem" if self._depth == 1 else "getDescendants"
        found = await client.bulk(on(self._root.rem_id, method).picking("_id", "parent"))
        families: dict[str, list[str]] = defaultdict(list)
        async for raw in paced(found or ()):
            if raw and raw["_id"] != self._root.rem_id:
                families[raw.get("parent")].append(raw["_id"])
        if self._depth > 1:
            parents = {parent: None async for _, _, parent in paced(self._places(families))}
            self._unordered = [parent for parent in parents if len(families[parent]) > 1]
        self._families = families

    async def _read_order(self, client: Client, families: dict[str, list[str]]) -> None:
        parents = self._unordered[:MAX_LIST_CALLS]
        answers = await client.run([on(p, "getChildrenRem").picking("_id") for p in parents])
        for parent, answer in zip(parents, answers, strict=True):
            # Only the order is taken from this: who is whose child goes by `parent`.
            places = {rem_id: place for place, rem_id in enumerate(ids_in(answer))}
            families[parent].sort(key=lambda rem_id: places.get(rem_id, math.inf))
        del self._unordered[: len(parents)]

    def _places(self, families: Families) -> Iterator[_Place]:
        stack = [(-1, self._root.rem_id, "")]
        while stack:
            level, rem_id, _ = place = stack.pop()
            if level >= 0:
                yield place
            if level + 1 < self._depth:
                stack += [(level + 1, each, rem_id) for each in reversed(families.get(rem_id, ()))]

    def _has_room(self, parent: str, given: Counter[str]) -> bool:
        known = parent in given or parent in self._given
        return known and given[parent] + self._given[parent] < self._child_limit

    async def _read_batch(self, client: Client, ahead: deque[_Place]) -> list[Placed]:
        batch: dict[str, tuple[int, str]] = {}
        passed = 0
        for level, rem_id, parent in ahead:
            if len(batch) == _BATCH:
                break
            passed += 1
            if parent in batch or self._has_room(parent, Counter()):
                batch[rem_id] = level, parent
        found = await client.records(batch)
        # A note that has moved since the shape was read is no longer in this place.
        in_place = [found[i] for i in batch if i in found and found[i].parent == batch[i][1]]
        kept, given = [], Counter[str]()
        shown = await family.notes_among(client, in_place)
        if Extra.CELLS in self._extras:
            ids = {record.id for record in shown}
            await self._note_rows(client, [record for record in in_place if record.id not in ids])
        for record in shown:
            if self._has_room(parent := batch[record.id][1], given):
                kept.append(record)
                given.update({parent: 1, record.id: 0})
        families = self._families if self._depth > 1 else None
        notes = await items.items(client, kept, self._extras, families)
        self._given.update(given)
        for _ in range(passed):
            ahead.popleft()
        self.finished = not ahead
        return [(batch[note.rem_id][0], self._with_tag(note)) for note in notes]

    async def _note_rows(self, client: Client, unseen: Sequence[Record]) -> None:
        if self.rows is None and any(map(family.lone_reference, unseen)):
            self.rows = {}
        if self.rows is not None:
            for table_id, row_id in await tables.cells_among(client, unseen):
                if row_id != self._root.rem_id:
                    self.rows.setdefault(table_id, set()).add(row_id)

    def _with_tag(self, note: Item) -> Item:
        return (
            items.with_tag(note, self._tag) if self._tag and note.rem_id in self._tagged else note
        )
