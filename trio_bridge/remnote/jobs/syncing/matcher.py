"""Finds each line's note: by guid, then by text, then by likeness and place. It does no I/O.

It is async only so that other calls get their turns. Cancelling leaves nothing behind.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property

import trio
from attrs import Factory, define, field

from trio_bridge.outlines import card_syntax
from trio_bridge.outlines.tree import walk
from trio_bridge.remnote.concurrency import paced
from trio_bridge.remnote.jobs.importing import line_forms, line_matching
from trio_bridge.remnote.jobs.importing.line_matching import Key, Side, Text
from trio_bridge.remnote.jobs.syncing.likeness import Judge, Place, Verdict, Wording

# Each round can only follow a level of rewording further down.
MAX_ROUNDS = 50
# A word that more notes have than this singles none of them out.
_RARE = 20
_CANDIDATES = 4
_MARGIN = 0.1  # By which a match must beat its rivals.
_ANSWERED_BELOW = (">>>", "<<<", "<><", ">>1.", ">>A)")


@define(eq=False)
class Node:
    """A line or a note. A note's `source` is the line that it last stood for, if one is known."""

    text: Text
    source: str
    guid: str | None = None
    doubts: Sequence[str] = ()
    parent: "Node | None" = field(default=None, repr=False)
    children: "list[Node]" = Factory(list)

    @cached_property
    def source_text(self) -> Text:
        return line_forms.text_of(self.source)

    @cached_property
    def wording(self) -> Wording:
        return Wording.of(self.source, [" ".join(child.text.key) for child in self.children])

    @property
    def keys(self) -> set[Key]:
        return {self.text.key, self.source_text.key}

    @property
    def is_answer(self) -> bool:
        """Such a line means nothing away from its card."""
        return self.parent is not None and self.parent.source.endswith(_ANSWERED_BELOW)


class Matcher:
    """`given` are pairs that are known already, and `ignored` are to have none."""

    def __init__(
        self, file: Node, parent: Node, given: Mapping[Node, Node], ignored: Iterable[Node]
    ) -> None:
        self.pairs: dict[Node, Node] = {}
        self.unsure: dict[Node, list[Node]] = {}
        self._lines = [node for _, node in walk(file.children)]
        self._notes = [node for _, node in walk(parent.children)]
        self._taken = set(ignored)
        self._new: list[Node] = []  # Paired lines whose children have not been compared.
        self._judge: Judge | None = None
        for line, note in {file: parent, **given}.items():
            self._join(line, note)

    async def run(self) -> None:
        """The surest rule goes first, and again after each match, which may settle others."""
        await self._join_unique(lambda node: [node.guid] if node.guid else [])
        rules = (self._renamed, self._moved, self._doubted, self._reworded)
        for _ in range(MAX_ROUNDS):
            await self._descend()
            for rule in rules if self._free(self._lines) and self._free(self._notes) else ():
                await rule()
                if self._new:
                    break
            if not self._new:
                break
        await self._descend()
        self.unsure = {
            line: free
            for line, notes in self.unsure.items()
            if line not in self.pairs and (free := [n for n in notes if n not in self._paired])
        }

    @cached_property
    def _paired(self) -> set[Node]:
        return set(self.pairs.values())

    def _join(self, line: Node, note: Node) -> None:
        self.pairs[line] = note
        self._taken |= {line, note}
        self._new.append(line)

    def _free(self, nodes: Iterable[Node]) -> list[Node]:
        return [node for node in nodes if node not in self._taken]

    async def _descend(self) -> None:
        """Pair the children of each pair by their text: as it is now, then as it was imported."""
        spellings: list[Callable[[Node], Text]] = [lambda n: n.text, lambda n: n.source_text]
        async for parent in paced(self._new):  # It grows as it is read.
            for spelling in spellings if parent.children else ():
                lines, notes = self._free(parent.children), self._free(self.pairs[parent].children)
                if lines and notes:
                    found = await line_matching.pair(_side(lines, spelling), _side(notes, spelling))
                    for line, note in found.items():
                        self._join(lines[line], notes[note])
        self._new.clear()

    async def _join_unique(self, clues: Callable[[Node], Iterable[Hashable]]) -> None:
        """Pair those that share a clue which no other line or note has."""
        holders: dict[Hashable, tuple[list[Node], list[Node]]] = defaultdict(lambda: ([], []))
        for side, nodes in enumerate((self._lines, self._notes)):
            async for node in paced(nodes):
                for clue in clues(node):
                    holders[clue][side].append(node)
        for lines, notes in holders.values():
            if len(lines) == len(notes) == 1 and self._taken.isdisjoint(lines + notes):
                self._join(lines[0], notes[0])

    async def _moved(self) -> None:
        """The same text in another place."""
        await self._join_unique(lambda node: () if node.is_answer else node.keys)

    async def _renamed(self) -> None:
        """Headings that hold mostly the same lines."""
        holders: dict[Hashable, list[Node]] = defaultdict(list)
        async for note in paced(filter(_is_heading, self._free(self._notes))):
            for clue in {clue for child in note.children for clue in (child, *child.keys)}:
                holders[clue].append(note)
        scores: dict[tuple[Node, Node], float] = {}
        async for line in paced(filter(_is_heading, self._free(self._lines))):
            clues = {self.pairs.get(child, child.text.key) for child in line.children}
            lists = (holders.get(clue, ()) for clue in clues)
            shared = Counter(note for notes in lists if len(notes) <= _RARE for note in notes)
            for note, count in shared.items():
                fewer, more = sorted([len(line.children), len(note.children)])
                if 2 * count > fewer and 3 * count >= more:
                    scores[line, note] = count / more
        for line, note in _winners(scores):
            self._join(line, note)

    async def _doubted(self) -> None:
        """A doubt that was reported stands, whatever else has been matched since."""
        doubted: dict[str, list[Node]] = defaultdict(list)
        async for note in paced(self._free(self._notes)):
            for source in note.doubts:
                doubted[source].append(note)
        for line in self._free(self._lines):
            if notes := doubted.get(line.source):
                self.unsure[line] = notes
                self._taken |= {line, *notes}

    async def _reworded(self) -> None:
        judge, lines, notes = await self._read_all(), *map(self._free, (self._lines, self._notes))
        spots, fronts = await self._surroundings([*lines, *notes])
        holders: dict[Hashable, list[Node]] = defaultdict(list)
        async for note in paced(notes):
            for clue in (*spots[note], *self._sides(note), *_words(note)):
                holders[clue].append(note)

        def rare(clues: Iterable[Hashable]) -> Counter[Node]:
            lists = (holders.get(clue, ()) for clue in clues)
            return Counter(note for found in lists if len(found) <= _RARE for note in found)

        scores: dict[tuple[Node, Node], float] = {}
        verdicts: dict[tuple[Node, Node], Verdict] = {}
        for line in lines:
            await trio.lowlevel.checkpoint()
            likely = [note for note, _ in rare(_words(line)).most_common(_CANDIDATES)]
            for note in dict.fromkeys([*rare([*spots[line], *self._sides(line)]), *likely]):
                siblings = self._home(line) is note.parent
                place = Place(
                    siblings=siblings,
                    same_spot=not {*spots[line]}.isdisjoint(spots[note]),
                    only_front=siblings and fronts[line] == fronts[note] == 1,
                    answers=line.is_answer and note.is_answer,
                )
                # Anki says that two guids are two notes, however alike they are.
                are_two = line.guid and note.guid and line.guid != note.guid
                if not are_two and (siblings or not (line.is_answer or note.is_answer)):
                    verdict, score = judge.weigh(line.wording, note.wording, place)
                    if verdict is not Verdict.UNRELATED:
                        verdicts[line, note], scores[line, note] = verdict, score
        for pair in _winners(scores):
            if verdicts[pair] is Verdict.SURE:
                self._join(*pair)
        for line, note in () if self._new else sorted(scores, key=lambda pair: -scores[pair]):
            if note.wording.is_card:
                self.unsure.setdefault(line, []).append(note)

    async def _read_all(self) -> Judge:
        if self._judge is None:
            judge = Judge()
            for vocabulary, nodes in ((judge.lines, self._lines), (judge.notes, self._notes)):
                async for node in paced(nodes, lambda node: node.source):
                    vocabulary.add(node.wording)
            self._judge = judge
        return self._judge

    def _home(self, node: Node) -> Node | None:
        """The note that it is under, or is to be."""
        return node.parent and self.pairs.get(node.parent, node.parent)

    def _sides(self, node: Node) -> list[Hashable]:
        front, back = node.wording.front, node.wording.back
        return [("front", front), (self._home(node), front), *([("back", back)] if back else [])]

    async def _surroundings(
        self, free: Sequence[Node]
    ) -> tuple[dict[Node, list[Hashable]], dict[Node, int]]:
        """How far each is from its paired neighbours, and how many siblings have its front."""
        spots: dict[Node, list[Hashable]] = defaultdict(list)
        fronts: dict[Node, int] = {}
        paired = {*self.pairs, *self.pairs.values()}
        async for parent in paced(dict.fromkeys(node.parent for node in free)):
            family = parent.children if parent else []
            counts = Counter(node.wording.front for node in family)
            fronts |= {node: counts[node.wording.front] for node in family}
            for step in (1, -1):
                neighbour, distance = None, 0
                for node in family[::step]:
                    distance += step
                    if node in paired:
                        neighbour, distance = self.pairs.get(node, node), 0
                    else:
                        spots[node].append((self._home(node), neighbour, distance))
        return spots, fronts


def _side(nodes: Sequence[Node], spelling: Callable[[Node], Text]) -> Side:
    below = [tuple(spelling(child).key for child in node.children) for node in nodes]
    return Side([spelling(node) for node in nodes], below)


def _words(node: Node) -> list[str]:
    return [*dict.fromkeys(node.wording.front + node.wording.back)]


def _is_heading(node: Node) -> bool:
    return bool(node.children) and not card_syntax.makes_card(node.source)


def _winners(scores: Mapping[tuple[Node, Node], float]) -> list[tuple[Node, Node]]:
    """The pairs that clearly beat every rival, for the line and for the note."""
    best: dict[Node, list[float]] = defaultdict(lambda: [-1.0, -1.0])
    for pair, score in scores.items():
        for node in pair:
            best[node] = sorted([*best[node], score])[1:]
    return [
        pair for pair, score in scores.items() if all(score >= best[n][0] + _MARGIN for n in pair)
    ]
