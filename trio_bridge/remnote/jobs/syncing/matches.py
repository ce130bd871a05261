"""Reads all the notes under the parent, and sets them beside the file's lines.

Cancelling leaves nothing behind.
"""

from typing import Self

from attrs import frozen

from trio_bridge.outlines.tree import OutlineLine, walk
from trio_bridge.remnote.concurrency import paced
from trio_bridge.remnote.jobs.importing import line_by_line, line_forms
from trio_bridge.remnote.jobs.importing.line_matching import Text
from trio_bridge.remnote.jobs.importing.plan import Comparison
from trio_bridge.remnote.jobs.syncing.matcher import Matcher, Node
from trio_bridge.remnote.journal.import_records import Records
from trio_bridge.remnote.models import Item
from trio_bridge.remnote.note_lines import line_of


@frozen
class Matches:
    """Which note stands for which line."""

    notes: dict[OutlineLine, Item]
    unsure: dict[OutlineLine, list[Item]]  # The notes that a line may be a rewording of.
    # The lines that are there as an import line by line made them, and the notes that it made.
    in_pieces: dict[OutlineLine, list[Item]]

    @classmethod
    async def read(cls, comparison: Comparison, records: Records) -> Self:
        """Fills in `comparison.children`. Raises `OutOfTimeError`."""
        root = comparison.root
        everything = await comparison.reads.children(root)
        comparison.children = {note.rem_id: [] for note in (root, *everything)}
        file, parent = (Node(line_forms.text_of(""), "") for _ in range(2))
        notes = {root.rem_id: parent}
        async for note in paced(everything, lambda note: note.headline):
            comparison.children[note.parent_rem_id or ""].append(note)
            node = notes[note.rem_id] = _of_note(note, records)
            _adopt(notes[note.parent_rem_id or ""], node)
        lines: dict[OutlineLine, Node] = {}
        path = [file]
        async for level, line in paced(walk(comparison.source.lines)):
            text = comparison.texts[line]
            lines[line] = Node(text, line_forms.source_of(line, text), line.guid)
            path[level + 1 :] = [lines[line]]
            _adopt(path[level], lines[line])
        in_pieces = await _in_pieces(comparison)
        matcher = Matcher(
            file,
            parent,
            {lines[line]: notes[found[0].rem_id] for line, found in in_pieces.items() if found},
            [notes[note.rem_id] for found in in_pieces.values() for note in found]
            + [lines[line] for line in in_pieces],
        )
        await matcher.run()
        items = {notes[note.rem_id]: note for note in everything}
        pairs, unsure = matcher.pairs, matcher.unsure
        return cls(
            {line: items[pairs[node]] for line, node in lines.items() if node in pairs},
            {
                line: [*map(items.__getitem__, unsure[n])]
                for line, n in lines.items()
                if n in unsure
            },
            in_pieces,
        )


def _of_note(note: Item, records: Records) -> Node:
    if note.rem_id not in records:
        return Node(Text.of_note(note), line_of(note))
    newest = records[note.rem_id][0]
    return Node(Text.of_note(note), newest.line, newest.guid, newest.doubts or ())


def _adopt(parent: Node, child: Node) -> None:
    child.parent = parent
    parent.children.append(child)


async def _in_pieces(comparison: Comparison) -> dict[OutlineLine, list[Item]]:
    if not comparison.source.line_by_line:
        return {}
    plan = await comparison.compare(comparison.root, comparison.source.lines)
    await line_by_line.spare(comparison, plan)
    return plan.in_pieces
