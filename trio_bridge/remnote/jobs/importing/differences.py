"""Where the notes differ from the file in ways that adding lines does not mend.

Cancelling leaves nothing behind.
"""

import contextlib
import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import pairwise

import trio
from attrs import frozen

from trio_bridge.outlines.tree import OutlineLine, walk
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.concurrency import each, paced
from trio_bridge.remnote.errors import RequestError
from trio_bridge.remnote.jobs.importing.line_matching import Key
from trio_bridge.remnote.jobs.importing.plan import Comparison, Plan
from trio_bridge.remnote.jobs.importing.report import Remark, quote
from trio_bridge.remnote.models import Extra, Item
from trio_bridge.remnote.note_lines import key_of_note

MAX_SURVEYED_NOTES = 5000
MAX_LIKENESS_CHECKS = 2000
MAX_RENAMING_CHECKS = 20
_SURVEY_SECONDS = 10
_LIKENESS = 0.75
# A word that more notes have than this singles none of them out.
_RARE = 20
_CANDIDATES = 3
_COMPARED_CHARACTERS = 200

Families = Mapping[str, Sequence[Item]]


@frozen(eq=False)
class Unmatched:
    """A note that no line stands for, under one that a line does."""

    note: Item
    parent: Item
    below: list[Item]


async def survey(comparison: Comparison) -> Families:
    """The children of every note under the parent, as far as they are soon read."""
    session = comparison.session
    known = sum(map(len, comparison.children.values()))
    if not (known and session.abilities.has(Ability.CHILD_IDS)):
        return comparison.children
    families: dict[str, list[Item]] = defaultdict(list)
    reading, count = session.notebook.walk(comparison.root, compact=True, extras=Extra.NONE), 0
    deadline = min(comparison.deadline, trio.current_time() + _SURVEY_SECONDS)
    # It is only advice, so it must not stop the preview.
    with trio.move_on_at(deadline), contextlib.suppress(RequestError):
        while not reading.finished and max(known, count) < MAX_SURVEYED_NOTES:
            for _, note in await session.notebook.advance(reading):
                families[note.parent_rem_id or ""].append(note)
                count += 1
    if not reading.finished:
        session.warn(
            "Not all the notes under this parent were read, so the file may lack more of them, "
            "or repeat more, than is listed."
        )
    return {**families, **comparison.children}


async def beside_new_headings(comparison: Comparison, plan: Plan) -> Families:
    """What has been read, and the children of the notes that new headings may be renamings of.

    A renamed heading keeps its place, so an import, which reads little, looks only there.
    """
    if not comparison.session.abilities.has(Ability.CHILD_IDS):
        return comparison.children
    taken, families = plan.notes(), dict(comparison.children)
    places = {id(n): i for notes in families.values() for i, n in enumerate(notes)}
    suspects: list[Item] = []
    for addition in plan.additions:
        siblings = families.get(addition.parent.rem_id, [])
        if any(line.children for line in addition.lines):
            place = places[id(addition.before)] if addition.before else len(siblings)
            reach = len(addition.lines)
            near = siblings[max(0, place - reach) : place + reach]
            suspects += [note for note in near if id(note) not in taken]

    async def read(note: Item) -> None:
        notebook = comparison.session.notebook
        reading, found = notebook.walk(note, depth=1, extras=Extra.NONE), list[Item]()
        # It is only advice, so it must not stop the import.
        with contextlib.suppress(RequestError):
            while not reading.finished and len(found) < MAX_SURVEYED_NOTES // MAX_RENAMING_CHECKS:
                found += [child for _, child in await notebook.advance(reading)]
        families[note.rem_id] = found

    with trio.move_on_at(min(comparison.deadline, trio.current_time() + _SURVEY_SECONDS)):
        await each(read, [n for n in suspects if n.rem_id not in families][:MAX_RENAMING_CHECKS])
    return families


async def unmatched(root: Item, families: Families, plan: Plan) -> list[Unmatched]:
    """The topmost notes that the file lacks."""
    taken = plan.notes()
    found = []
    parents = [root]
    async for parent in paced(parents):
        async for note in paced(families.get(parent.rem_id, ())):
            if id(note) in taken:
                parents.append(note)
                continue
            below = list(families.get(note.rem_id, ()))
            for lower in below:
                below += families.get(lower.rem_id, ())
            found.append(Unmatched(note, parent, below))
    return found


async def near_duplicates(
    comparison: Comparison, plan: Plan, others: Sequence[Unmatched]
) -> list[Remark]:
    """The missing lines that look like notes which the file lacks, reworded or moved."""
    index = _Index()
    async for other in paced(others if plan.additions else ()):
        index.add(other)
    remarks: dict[OutlineLine, Remark] = {}
    async for addition in paced(plan.additions if others else ()):
        # What is under a renamed heading needs no remark of its own.
        async for _, line in paced(walk(addition.lines, lambda line: line not in remarks)):
            if line in addition.omitted:
                continue
            keys = [comparison.texts[lower].key for _, lower in walk([line])]
            if detail := index.renamed(keys[1:]) or await index.like(keys[0], addition.parent):
                remarks[line] = Remark.on("nearDuplicate", line, detail)
    return list(remarks.values())


class _Index:
    def __init__(self) -> None:
        self._holders: dict[Key, Unmatched] = {}
        self._notes: dict[Key, Item] = {}
        self._by_clue: dict[Hashable, list[Key]] = defaultdict(list)
        self._checks_left = MAX_LIKENESS_CHECKS

    def add(self, other: Unmatched) -> None:
        for note in (other.note, *other.below):
            self._notes[key := key_of_note(note)] = note
            if note is not other.note:
                self._holders[key] = other
            for clue in _clues(key, note.parent_rem_id):
                self._by_clue[clue].append(key)

    def renamed(self, below: Sequence[Key]) -> str | None:
        holders = Counter(self._holders[key] for key in below if key in self._holders)
        for other, count in holders.most_common(1):
            if 2 * count > min(len(below), len(other.below)):
                return (
                    f"{_name(other.note)} already holds {count} of the lines under this one, so "
                    "they are doubled. If it was renamed, give both the same text."
                )
        return None

    async def like(self, key: Key, parent: Item) -> str | None:
        if note := self._notes.get(key):
            return f"{_name(note)} reads the same, in another place."
        lists = (self._by_clue.get(clue, ()) for clue in _clues(key, parent.rem_id))
        shared = Counter(other for keys in lists if len(keys) <= _RARE for other in keys)
        if not (shared and self._checks_left):
            return None
        self._checks_left -= 1
        await trio.lowlevel.checkpoint()
        candidates = {_plain(other): other for other, _ in shared.most_common(_CANDIDATES)}
        for text in difflib.get_close_matches(_plain(key), candidates, cutoff=_LIKENESS):
            if not _numbered_apart(_plain(key), text):
                return f"{_name(self._notes[candidates[text]])} reads almost the same."
        return None


def _plain(key: Key) -> str:
    return " ".join(key).strip()[:_COMPARED_CHARACTERS].casefold()


def _clues(key: Key, parent_id: str | None) -> list[Hashable]:
    return [*dict.fromkeys(re.findall(r"\w+", _plain(key))), ("under", parent_id)]


def _numbered_apart(one: str, other: str) -> bool:
    """Week 2 follows Week 1, and is no rewording of it."""
    labels = [re.match(r"\w+ (\d+)", text) for text in (one, other)]
    return len({label[1] for label in labels if label}) == 2


def _name(note: Item) -> str:
    return f"Note {note.rem_id} ({quote(note.headline)!r})"


def other_orders(comparison: Comparison, plan: Plan) -> Iterator[Remark]:
    """For each list whose notes are in another order, the first line that comes too early there."""
    places = {id(n): i for notes in comparison.children.values() for i, n in enumerate(notes)}
    for parent in (None, *plan.there, *plan.conflicts):
        lines = parent.children if parent else comparison.source.lines
        found = [(line, places[id(plan.there[line])]) for line in lines if line in plan.there]
        for (above, first), (line, second) in pairwise(found):
            if second < first:
                under = f" under {quote(parent.text)!r}" if parent else ""
                detail = (
                    f"The notes{under} are in another order: this one comes before "
                    f"{quote(above.text)!r}. They were left as they are."
                )
                if parent and parent.text.endswith(">>A)"):
                    detail += " RemNote takes the first option for the right answer."
                yield Remark.on("otherOrder", line, detail)
                break
