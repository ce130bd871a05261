"""Lines up the words of an edited text with those of the old one, and its clozes with theirs."""

import difflib
import itertools
import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence

from attrs import define, evolve

from trio_bridge.outlines.spans import Span
from trio_bridge.remnote.bundled.rich_text import BY_ID, Element

_WORD = re.compile(r"\w+|\s+|.", re.DOTALL)
# Lining up costs the product of two lengths. Past this, the changed middle counts as all new.
_MOST_COMPARISONS = 1_000_000


@define(eq=False)
class Word:
    span: Span
    element: Element | None = None  # The old one that it comes from, or takes after.
    shown: Span | None = None  # All that this element showed.
    place: int = 0  # Old and new words that match, or that replace each other, share it.

    @property
    def key(self) -> Hashable:
        span = self.span
        if span.kind in ("text", "code"):
            return span.text
        return span.kind, span.url if span.kind == "image" else span.text


def words_of(span: Span) -> list[Span]:
    if span.kind not in ("text", "code") or not span.text:
        return [span]
    return [evolve(span, text=word) for word in _WORD.findall(span.text)]


def line_up(before: Sequence[Word], after: Sequence[Word]) -> list[Word]:
    """Gives new words their old elements, and puts back those elements that show nothing."""
    seen: list[Word] = []
    unseen: dict[int, list[Word]] = defaultdict(list)
    for word in before:
        (seen if word.span.is_seen else unseen[len(seen)]).append(word)
    merged: list[Word] = []
    spare: list[Word] = []
    for place, (start, end, new, matches) in enumerate(_stretches(seen, after)):
        old = seen[start:end]
        for word in (*old, *new):
            word.place = place
        # Words that replace part of one element, or go into the middle of one, take after it.
        around = old or seen[max(start - 1, 0) : start + 1]
        if around and all(word.element is around[0].element for word in around):
            for word in new:
                if matches or (_is_alike(word, around[0]) and (old or len(around) == 2)):
                    word.element, word.shown = around[0].element, around[0].shown
        spare += [] if matches else old
        merged += [word for index in range(start, end) for word in unseen.pop(index, ())]
        merged += new
    _follow_moves(spare, after)
    return merged + [word for words in unseen.values() for word in words]


def _stretches(
    old: Sequence[Word], new: Sequence[Word]
) -> Iterator[tuple[int, int, Sequence[Word], bool]]:
    """Where in the old words, the new ones there, and whether it is one word that stayed."""
    ours, theirs = [word.key for word in old], [word.key for word in new]
    head = _shared(ours, theirs)
    tail = _shared(ours[head:][::-1], theirs[head:][::-1])
    middles = ours[head : len(ours) - tail], theirs[head : len(theirs) - tail]
    blocks = [(0, 0, head)]
    if len(middles[0]) * len(middles[1]) <= _MOST_COMPARISONS:
        matcher = difflib.SequenceMatcher(None, *middles)
        blocks += [(head + i, head + j, n) for i, j, n in matcher.get_matching_blocks()]
    at = to = 0
    for i, j, length in [*blocks, (len(ours) - tail, len(theirs) - tail, tail)]:
        yield at, i, new[to:j], False
        for step in range(length):
            yield i + step, i + step + 1, [new[j + step]], True
        at, to = i + length, j + length


def _shared(one: Sequence[Hashable], other: Sequence[Hashable]) -> int:
    return sum(
        1 for _ in itertools.takewhile(lambda p: p[0] == p[1], zip(one, other, strict=False))
    )


def _is_alike(new: Word, old: Word) -> bool:
    """Another image or reference is another thing, whereas a formula can be corrected."""
    is_text = old.element is not None and old.element.get("i") in ("m", "x")
    return is_text and new.span.kind == old.span.kind


def _follow_moves(spare: Sequence[Word], after: Sequence[Word]) -> None:
    """An image, a formula or a reference is itself wherever it now stands."""
    waiting: dict[Hashable, deque[Word]] = defaultdict(deque)
    for word in spare:
        if word.element and word.span.kind not in ("text", "code"):
            waiting[word.key].append(word)
            waiting["reference", f"{BY_ID}{word.element.get('_id')}"].append(word)
    for word in after:
        if word.element is None and waiting.get(word.key):
            old = waiting[word.key].popleft()
            word.element, word.shown = old.element, old.shown


def ids_of_clozes(
    before: Sequence[Word], after: Sequence[Word], new_id: Callable[[], str]
) -> dict[int, str]:
    """A cloze keeps the id of the one with its words, or else of the one that stood there."""
    old, new = _clozes(before), _clozes(after)

    def words(cloze: Sequence[Word]) -> list[Hashable]:
        return ["".join(word.span.text for word in cloze)]

    def words_in_any_case(cloze: Sequence[Word]) -> list[Hashable]:
        return ["".join(word.span.text for word in cloze).casefold()]

    def places(cloze: Sequence[Word]) -> list[Hashable]:
        return [word.place for word in cloze]

    def both(cloze: Sequence[Word]) -> list[Hashable]:
        return list(itertools.product(words(cloze), places(cloze)))

    ids: dict[int, str] = {}
    for clues in (both, words, words_in_any_case, places):
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for number, cloze in old.items():
            for clue in dict.fromkeys(clues(cloze)):
                waiting[clue].append(number)
        for number, cloze in new.items():
            for queue in (waiting[clue] for clue in clues(cloze)):
                while queue and number not in ids:
                    if taken := old.pop(queue.popleft(), None):
                        ids[number] = (taken[0].element or {})["cId"]
    return {number: ids.get(number) or new_id() for number in new}


def _clozes(words: Sequence[Word]) -> dict[int, list[Word]]:
    found: dict[int, list[Word]] = defaultdict(list)
    for word in words:
        if word.span.cloze:
            found[word.span.cloze.number].append(word)
    return found
