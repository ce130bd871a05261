"""Finds which of a backup's notes are there already. Cancelling leaves nothing behind."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from operator import attrgetter

from attrs import frozen

from trio_bridge.remnote.concurrency import paced
from trio_bridge.remnote.jobs.backups.branches import Branch
from trio_bridge.remnote.saved_notes import Saved, SavedNote, words

_Key = Callable[[SavedNote], Hashable]


@frozen
class Match:
    ids: dict[str, str]  # For a note of the backup, the id of the one that stands for it.
    differing: list[str]  # Those of the second kind that now say something else.


def families(notes: Sequence[SavedNote]) -> dict[str | None, list[SavedNote]]:
    found: dict[str | None, list[SavedNote]] = defaultdict(list)
    for note in notes:
        found[note.parent].append(note)
    return found


async def match(branch: Branch, there: Saved, made: Mapping[str, str]) -> Match:
    """`there` is the parent and all under it. `made` is what this restore has made so far.

    Among a note's children, a match has the same id, or else the same sides, or else the same
    front. An original that was moved elsewhere under the parent counts too.
    """
    backup = branch.backup
    namings = await _namings(backup, there)
    sides = [partial(_sides, titles) for titles in namings]
    keys: list[_Key] = [attrgetter("id"), *sides, *(partial(_front, each) for each in namings)]
    root, present = there.notes[0].id, {note.id: note for note in there.notes}
    wanted, children = families(backup.notes), families(there.notes[1:])
    ids = {old: new for old, new in made.items() if new in present}
    if branch.top:
        ids[branch.top] = root
    taken = {*ids.values()}

    async def pair(parent: str | None, home: str, key: _Key) -> None:
        free: dict[Hashable, deque[str]] = defaultdict(deque)
        if waiting := [note for note in wanted[parent] if note.id not in ids]:
            async for child in paced(c for c in children[home] if c.id not in taken):
                free[key(child)].append(child.id)
        async for note in paced(waiting if free else ()):
            if same := free.get(key(note)):
                ids[note.id] = same.popleft()
                taken.add(ids[note.id])

    async for parent in paced([None, *(note.id for note in backup.notes if note.id in wanted)]):
        if parent and ids.get(parent) == parent:
            originals = {note.id for note in wanted[parent] if note.id in present} - taken
            ids |= {rem_id: rem_id for rem_id in originals if rem_id not in ids}
            taken |= originals
        if home := ids.get(parent) if parent else root:
            for key in keys:
                await pair(parent, home, key)
    found = paced((note, present[ids[note.id]]) for note in backup.notes if note.id in ids)
    differing = [now.id async for note, now in found if all(k(note) != k(now) for k in sides)]
    return Match(ids, differing)


async def _namings(backup: Saved, there: Saved) -> list[Mapping[str, str]]:
    """Two ways to read references. Both prefer the backup's titles, as a note may be renamed.

    A title that holds references is cut at some depth, so the first does not follow those. The
    second finds a note in which a reference was written as text.
    """
    own = {note.id for note in backup.notes}
    outside = {rem_id: title for rem_id, title in backup.titles.items() if rem_id not in own}
    notes = paced([*there.notes, *backup.notes])
    shallow = {note.id: words(note.text, outside) async for note in notes}
    return [{**there.titles, **shallow, **outside}, {**there.titles, **backup.titles}]


def _front(titles: Mapping[str, str], note: SavedNote) -> str:
    return words(note.text, titles)


def _sides(titles: Mapping[str, str], note: SavedNote) -> tuple[str, str]:
    return words(note.text, titles), words(note.back, titles)
