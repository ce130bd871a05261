"""Writes a plan's missing lines in chunks, each a step of the journal."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

import trio

from trio_bridge.calls import refuse
from trio_bridge.outlines.tree import OutlineLine
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.changes import AddChunk, Spot
from trio_bridge.remnote.jobs.importing.line_matching import Key
from trio_bridge.remnote.jobs.importing.plan import Addition, Comparison, Plan, link_by_title
from trio_bridge.remnote.journal.steps import Attempt, Expected, State
from trio_bridge.remnote.note_lines import key_of_note
from trio_bridge.remnote.session import Write

# At 2 ms a note a chunk takes a twenty-fifth of the deadline, which allows for a slow RemNote.
MAX_CHUNK_LINES = 100
MAX_CHUNK_CHARACTERS = 50_000
# A landing check must be able to read a chunk back in one reply.
MAX_CHUNK_LEVELS = 20

Chunk = list[tuple[int, OutlineLine]]


def chunks(lines: Iterable[tuple[int, OutlineLine]]) -> Iterator[Chunk]:
    """Cut a tree in document order, so that no line of a chunk is shallower than its first."""
    chunk: Chunk = []
    size = 0
    for level, line in lines:
        full = len(chunk) == MAX_CHUNK_LINES or size + len(line.text) > MAX_CHUNK_CHARACTERS
        if chunk and (full or not 0 <= level - chunk[0][0] < MAX_CHUNK_LEVELS):
            yield chunk
            chunk, size = [], 0
        chunk.append((level, line))
        size += len(line.text)
    if chunk:
        yield chunk


def made_by(attempt: Attempt) -> dict[str, Key]:
    """The notes that a chunk is known to have made, with the keys of their lines."""
    ids = attempt.rem_ids
    lines = attempt.expected.lines if attempt.expected else ()
    if attempt.state is not State.DONE or len(ids) != len(lines):
        return {}
    return {rem_id: (front, back) for rem_id, (_, front, back) in zip(ids, lines, strict=True)}


class Sender:
    def __init__(self, write: Write, comparison: Comparison) -> None:
        self.added: list[OutlineLine] = []
        self.gained: Counter[str] = Counter()  # The children that each note got in this `send`.
        self._write = write
        self._comparison = comparison
        self.ids: dict[OutlineLine, str] = {}
        self._children: dict[str, dict[Key, list[str]]] = {}

    async def send(self, plan: Plan, only_documents: bool = False) -> bool:
        """Write until time is up, but one chunk at least. Says whether all was written.

        Cancelling leaves the chunk in flight in doubt, and the rest unsent.
        """
        comparison = self._comparison
        total = comparison.source.count
        done = total - len(plan.missing())
        if not self.added:
            await comparison.session.progress(done, total, "Compared")
        self.ids |= {line: note.rem_id for line, note in (plan.there | plan.conflicts).items()}
        self.gained.clear()
        self._children.clear()
        for addition in plan.additions:
            lines = [each for each in addition.walk() if each[1].is_document or not only_documents]
            parents = {child: line for _, line in lines for child in line.children}
            for chunk in chunks(lines):
                if self.added and trio.current_time() >= comparison.deadline:
                    return False
                await self._send(chunk, addition, parents.get(chunk[0][1]))
                self.added += [line for _, line in chunk]
                done += len(chunk)
                await comparison.session.progress(done, total, "Importing")
        return True

    async def _send(self, chunk: Chunk, addition: Addition, under: OutlineLine | None) -> None:
        abilities = self._write.session.abilities
        parent_id = addition.parent.rem_id if under is None else self._id_of(under)
        chunk = [(level - chunk[0][0], line) for level, line in chunk]
        if abilities.has(Ability.MARKDOWN):
            content = "\n".join("  " * level + self.linked(line) for level, line in chunk)
        else:
            content = "\n".join(line.text for _, line in chunk)
        spot = Spot(parent_id)
        if under is None and addition.before and abilities.has(Ability.INSERT):
            spot = Spot(parent_id, "before", addition.before.rem_id)
        # A name that no earlier run has used: what is missing now must be sent, not replayed.
        number = len(self._write.steps.attempts) + 1
        name = f"chunk {number}, lines {chunk[0][1].number}-{chunk[-1][1].number}"
        change = AddChunk(spot, content, self._expect(parent_id, chunk))
        ids = (await self._write.apply(name, change)).made.rem_ids
        self.gained[parent_id] += sum(level == 0 for level, _ in chunk)
        if len(ids) == len(chunk):
            self.ids.update(zip((line for _, line in chunk), ids, strict=True))

    def linked(self, line: OutlineLine) -> str:
        """By its title, a link could find a namesake anywhere in the notes."""
        if not self._write.session.abilities.has(Ability.ID_REFERENCES):
            return line.relink(line.markdown, link_by_title)
        return line.relink(line.markdown, lambda target: f"[[id:{self._id_of(target)}]]")

    def _id_of(self, line: OutlineLine) -> str:
        if line not in self.ids:
            raise refuse(
                f"RemNote did not make one note of each line around line {line.place}, so the "
                "lines under it have no sure place. Look at those notes, and simplify the lines."
            )
        return self.ids[line]

    def _expect(self, parent_id: str, chunk: Chunk) -> Expected:
        """List only the children that could pass for these lines.

        Listing all for each chunk would make the journal grow with the square of a parent's width.
        Those from our earlier chunks need no listing, as the journal has them claimed.
        """
        children = self._comparison.children.get(parent_id, [])
        if parent_id not in self._children:
            self._children[parent_id] = defaultdict(list)
            for child in children:
                self._children[parent_id][key_of_note(child)].append(child.rem_id)
        lines = tuple((level, *self._comparison.texts[line].key) for level, line in chunk)
        keys = dict.fromkeys((front, back) for level, front, back in lines if level == 0)
        alike: Sequence[str] = [i for key in keys for i in self._children[parent_id][key]]
        unlisted = len(children) + self.gained[parent_id] - len(alike)
        return Expected(tuple(alike), lines, unlisted=unlisted)
