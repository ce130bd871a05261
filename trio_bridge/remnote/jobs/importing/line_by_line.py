"""Finds the lines that only seem missing, since their file was once imported as an `outline`.

That made a note of each line of a wrapped paragraph, and plain text of a deck's rows. Such notes
may have been edited around or practised since, so they stay, and stand for today's lines.

Cancelling leaves nothing behind.
"""

import re
from collections.abc import Iterator, Mapping

from attrs import evolve

from trio_bridge.calls import CallError
from trio_bridge.outlines.tree import OutlineLine, walk
from trio_bridge.remnote.concurrency import paced
from trio_bridge.remnote.errors import RequestError
from trio_bridge.remnote.jobs.importing.plan import Addition, Comparison, Plan, texts_of
from trio_bridge.remnote.models import Item

# A line with no word, such as a formula's `$$`, could belong to any paragraph.
_WORD = re.compile(r"\w")

_Pieces = dict[tuple[str, int], Item | None]
"""By file and line number, the note that the line was made into, if it is there."""


async def spare(comparison: Comparison, plan: Plan) -> None:
    """Move such lines from the plan's additions to `in_pieces`. Raises `OutOfTimeError`."""
    earlier = comparison.source.line_by_line
    differs = plan.additions or plan.conflicts
    if not (earlier and differs and comparison.children[comparison.root.rem_id]):
        return
    try:
        comparison.texts |= await texts_of(comparison.session, earlier)
    except RequestError:
        raise
    except CallError:
        return  # That import would have been refused.
    there = (await comparison.compare(comparison.root, earlier.lines)).there
    pieces: _Pieces = {
        (line.file, line.number): there.get(line)
        async for _, line in paced(walk(earlier.lines))
        if line.number and _WORD.search(line.text)
    }
    # Of two lines that read alike and have one note, each reading may have chosen another.
    taken = {id(note) for line, note in plan.there.items() if not _notes_of(line, pieces)}
    pieces = {place: None if id(note) in taken else note for place, note in pieces.items()}
    for line in list(plan.conflicts):
        if notes := _notes_of(line, pieces):
            plan.in_pieces[line] = notes
            del plan.conflicts[line]
    async for addition in paced(plan.additions):  # They grow by what is missing under such lines.
        lines = []
        async for _, line in paced(walk(addition.lines, lambda line: line not in plan.in_pieces)):
            if not (notes := _notes_of(line, pieces)):
                lines.append(line)
                continue
            plan.in_pieces[line] = notes
            if line.children:
                plan.include(await comparison.compare(notes[0], line.children))
        # A heading that is no line of the file, such as a subdeck, is added only for a new line.
        for line in reversed(lines):
            holds_nothing_new = line.children and all(c in plan.in_pieces for c in line.children)
            if holds_nothing_new and not _spanned(line, pieces):
                plan.in_pieces[line] = []
    if plan.in_pieces:
        plan.leftovers = list(there.values())
        following = {
            id(note): after
            for notes in comparison.children.values()
            for note, after in zip(notes, [*notes[1:], None], strict=False)
        }
        plan.additions = [run for each in plan.additions for run in _runs(each, plan, following)]


def _spanned(line: OutlineLine, pieces: _Pieces) -> list[Item | None]:
    places = ((line.file, n) for n in range(line.number, max(line.number, line.last) + 1))
    return [pieces[place] for place in places if place in pieces]


def _notes_of(line: OutlineLine, pieces: _Pieces) -> list[Item]:
    """All of its pieces or none: a paragraph that has gained a line has something to add."""
    notes = _spanned(line, pieces)
    return list(filter(None, notes)) if all(notes) else []


def _runs(
    addition: Addition, plan: Plan, following: Mapping[int, Item | None]
) -> Iterator[Addition]:
    """Its lines that are still missing, each after the pieces of the line above."""
    run = evolve(addition, lines=[], omitted=plan.in_pieces)
    for line in addition.lines:
        notes = plan.in_pieces.get(line)
        if notes is None:
            run.lines.append(line)
        elif siblings := [n for n in notes if n.parent_rem_id == addition.parent.rem_id]:
            if run.lines:
                yield evolve(run, before=siblings[0])
            run = evolve(run, lines=[], before=following[id(siblings[-1])])
    if run.lines:
        yield run
