"""Judges whether a line is a rewording of a note. It does no I/O.

A card that takes another's history is worse than one that is reported. So a match is sure only if
one side of the card vouches for the other, and a word that was swapped for another counts against
it: the swap of deltoid for biceps looks just like that of supplies for innervates.
"""

import difflib
import enum
import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Self

from attrs import Factory, define, frozen

from trio_bridge.outlines import card_syntax, spans
from trio_bridge.remnote.line_edits import split_heading

Words = tuple[str, ...]

# Chinese and Japanese have no spaces, so each of their characters counts. So do signs, as in Na+.
_IDEOGRAPHS = "\u2e80-\u9fff"
_WORD = re.compile(rf"[{_IDEOGRAPHS}]|[^\W{_IDEOGRAPHS}]+|[^\w\s.,;:?!'\"()\u2018-\u201f]")
_BLANK = "___"
MAX_COMPARED_WORDS = 200
_SPELLINGS_TRIED = 8
_SAYS_NOTHING = {("yes",), ("no",), ("true",), ("false",)}
_SHORTEST_TELLING_BACK = 3  # In characters.


@frozen
class Wording:
    """What is asked and what is answered: a back, the words in clozes, or else the children."""

    front: Words
    back: Words
    is_card: bool

    @classmethod
    def of(cls, source: str, children: Sequence[str]) -> Self:
        card = card_syntax.split_card(split_heading(source)[1])
        front, back = list[str](), _words(card_syntax.bare(card.back))
        for span in spans.read(card.front):
            words = [] if span.kind == "tag" else _words(f"{span.text} {span.url}")
            front += [_BLANK] if span.cloze else words
            back += words if span.cloze else []
        is_card = bool(card.mark or _BLANK in front)
        back = back or _words(" ".join(children[:MAX_COMPARED_WORDS]))
        return cls(tuple(front), tuple(back), is_card)


def _words(text: str) -> list[str]:
    return _WORD.findall(card_syntax.tidy(text).casefold())


@define
class Vocabulary:
    """How many of one side's lines have each word, front and back."""

    words: Counter[str] = Factory(Counter)
    fronts: Counter[Words] = Factory(Counter)
    backs: Counter[Words] = Factory(Counter)

    def add(self, wording: Wording) -> None:
        self.words.update({*wording.front, *wording.back})
        self.fronts[wording.front] += 1
        self.backs[wording.back] += wording.is_card


@frozen(kw_only=True)
class Place:
    """How a line and a note stand to each other."""

    siblings: bool  # The note is under that of the line's parent.
    same_spot: bool  # And beside the same neighbour.
    only_front: bool  # And no sibling of either has its front.
    answers: bool  # And both are lines of a card's answer.


class Verdict(enum.Enum):
    UNRELATED = enum.auto()
    UNSURE = enum.auto()
    SURE = enum.auto()


@frozen
class _Overlap:
    share: float  # From 0 to 1. Rare words weigh more.
    swapped: bool  # Each has a word that the other lacks, slips of the pen aside.
    renumbered: bool  # Each has a number that the other lacks.


@define
class Judge:
    lines: Vocabulary = Factory(Vocabulary)
    notes: Vocabulary = Factory(Vocabulary)

    def weigh(self, line: Wording, note: Wording, place: Place) -> tuple[Verdict, float]:
        """With a score, by which rivals for the same line or note are ranked."""
        front, back = self._overlap(line.front, note.front), self._overlap(line.back, note.back)
        score = (front.share + back.share + 0.3 * place.same_spot) / 2
        if not (line.is_card or note.is_card):
            return _plain(front, back, place, bool(line.back and note.back)), score
        # These two score the same. So where a note's front is on one line and its back on another,
        # as after a renumbering, neither wins.
        if line.front == note.front:
            is_rare = self.lines.fronts[line.front] == self.notes.fronts[line.front] == 1
            verdict = _same_front(line.front, back, place, is_rare)
            return verdict, 2 if place.only_front or is_rare else score
        if line.back == note.back and self._is_telling(line.back):
            return _same_back(front, line.back, place), 2
        is_common = line.back == note.back or len(line.back) < 3
        return _both_changed(front, back, place, is_common), score

    def _is_telling(self, back: Words) -> bool:
        is_long = sum(len(word.encode()) for word in back) >= _SHORTEST_TELLING_BACK
        is_rare = self.lines.backs[back] == self.notes.backs[back] == 1
        return is_rare and is_long and back not in _SAYS_NOTHING

    def _weight(self, word: str) -> float:
        return 1 / (1 + math.log(max(1, self.lines.words[word], self.notes.words[word])))

    def _overlap(self, one: Words, other: Words) -> _Overlap:
        ours, theirs = {*one[:MAX_COMPARED_WORDS]}, {*other[:MAX_COMPARED_WORDS]}
        total = math.fsum(map(self._weight, [*ours, *theirs]))
        shared = 2 * math.fsum(map(self._weight, ours & theirs))
        new, old = sorted(ours - theirs), sorted(theirs - ours)
        renumbered = all(any(word.isdigit() for word in words) for words in (new, old))
        swapped = False
        for word in [word for word in new if word.isalpha()][:_SPELLINGS_TRIED]:
            for near in difflib.get_close_matches(word, old[:_SPELLINGS_TRIED], 1, cutoff=0.8):
                shared += self._weight(word) + self._weight(near)
                # Afferent is no slip for efferent, as kidny is for kidney.
                swapped |= abs(len(word) - len(near)) != 1 and sorted(word) != sorted(near)
                new.remove(word)
                old.remove(near)
        return _Overlap(shared / total if total else 0, swapped or bool(new and old), renumbered)


def _verdict(sure: bool, unsure: bool = False) -> Verdict:
    return Verdict.SURE if sure else Verdict.UNSURE if unsure else Verdict.UNRELATED


def _plain(front: _Overlap, children: _Overlap, place: Place, are_headings: bool) -> Verdict:
    """These have no history to lose, so a doubt makes a new note."""
    if are_headings:
        # A wrong one would pair the cards under Acute failure with those under Chronic failure.
        is_alike = front.share >= 0.5 and not front.swapped
        has_kept_lines = children.share >= 0.6 and place.same_spot and not front.renumbered
        return _verdict(place.siblings and (is_alike or has_kept_lines))
    if place.same_spot:
        return _verdict(place.answers or front.share >= 0.45)
    return _verdict(front.share >= (0.6 if place.siblings else 0.8) and not front.renumbered)


def _same_front(front: Words, back: _Overlap, place: Place, is_rare: bool) -> Verdict:
    # "The capital of ___ is ___" asks nothing by itself.
    asks = front.count(_BLANK) < 2 and (place.only_front or (is_rare and len(front) >= 4))
    return _verdict(
        asks or (back.share >= 0.5 and (place.only_front or place.same_spot or is_rare)),
        is_rare or place.same_spot or (place.siblings and back.share >= 0.3),
    )


def _same_back(front: _Overlap, back: Words, place: Place) -> Verdict:
    in_place = place.same_spot and not front.renumbered and (front.share >= 0.25 or len(back) >= 3)
    return _verdict(
        in_place or front.share >= (0.75 if front.swapped else 0.5),
        place.siblings or front.share >= 0.25,
    )


def _both_changed(front: _Overlap, back: _Overlap, place: Place, back_is_common: bool) -> Verdict:
    if front.renumbered:
        return Verdict.UNRELATED
    least = min(front.share, back.share)
    if not front.swapped and least >= (0.5 if place.same_spot else 0.6 if place.siblings else 0.8):
        return Verdict.SURE
    return _verdict(
        place.same_spot and least >= 0.7 and not back_is_common,
        front.share >= (0.55 if place.same_spot else 0.75)
        or (least >= (0.4 if place.siblings else 0.6) and not back_is_common),
    )
