"""A lecture of 60 cards, and random revisions of it that know which card became which."""

import copy
import random
import re
from collections import Counter
from pathlib import Path

import attrs

from trio_bridge.outlines.outline import read_outline
from trio_bridge.outlines.tree import walk
from trio_bridge.testing import KnowledgeBase, SimulatedPlugin, open_system

LECTURE = Path(__file__).with_name("lecture.md").read_text(encoding="utf-8")

_OTHER_WORDS = ["chiefly", "normally", "usually", "typically", "mainly", "overall", "largely"]
_ANSWER = re.compile(r"(?<=>> |:: ).+|(?<=\{\{)[^}]+")


def home(version="bundled", **options):
    notes = KnowledgeBase.from_json({"notes": [{"id": "home", "parent": None, "text": "Home"}]})
    return open_system(SimulatedPlugin(version, notes, **options))


def text_of(lines):
    return "\n".join("  " * level + line.markdown for level, line in walk(lines))


def ids_of(system, lines):
    """Each line's note, by the line's number. The notes must have the shape of these lines."""
    notes = system.notes.descendants("home")
    return {line.number: note.id for (_, line), (_, note) in zip(walk(lines), notes, strict=True)}


def _change_answer(rng, line):
    choices = [f"{rng.choice(_OTHER_WORDS)} \\g<0>", f"something else, {rng.randrange(1000)}"]
    line.text = _ANSWER.sub(rng.choice(choices), line.text, count=1)


def _reword(rng, line):
    """Adds, drops, swaps or misspells one word."""
    front = re.match(r"[\w ]*\w", line.text)[0]
    words, other = front.split(), rng.choice(_OTHER_WORDS)
    at = rng.randrange(len(words))
    word = words[at]
    choices = [
        [word, other],
        [other],
        [word[:-1] or other],
        [] if len(words) > 2 else [other, word],
    ]
    words[at : at + 1] = rng.choice(choices)
    line.text = " ".join(words) + line.text[len(front) :]


def revision(seed, changes=15):
    """Most of the lecture, and that with some changes. A line keeps its `number` throughout.

    New cards come from the rest of the lecture, so many look like cards that are there.
    """
    rng, before = random.Random(seed), read_outline(LECTURE).lines
    spare = [h.children.pop(rng.randrange(len(h.children))) for h in before for _ in range(3)]
    homes = {card: number // 3 for number, card in enumerate(spare)}
    after = copy.deepcopy(before)
    kinds = ["answer", "reword", "both", "move", "reorder", "rename", "add", "drop", "replace"]
    for kind in rng.choices(kinds, [4, 4, 1, 2, 2, 1, 2, 1, 1], k=changes):
        heading = rng.choice([each for each in after if each.children])
        cards = heading.children
        at = rng.randrange(len(cards))
        if kind in ("answer", "both"):
            _change_answer(rng, cards[at])
            rng.shuffle(cards[at].children)
        if kind in ("reword", "both"):
            _reword(rng, cards[at])
        if kind in ("move", "reorder"):
            card, to = cards.pop(at), rng.choice(after).children if kind == "move" else cards
            to.insert(rng.randint(0, len(to)), card)
        if kind == "rename":
            heading.text = f"Part {rng.randrange(1000)}"
        if kind in ("drop", "replace"):
            del cards[at]
        if kind in ("add", "replace") and spare:
            card = min(spare, key=lambda card: homes[card] != after.index(heading))
            spare.remove(card)
            cards.insert(at, card)
    return before, after


@attrs.frozen
class Score:
    """Counts of the lines that are in both versions, and of those among them that changed."""

    counts: Counter
    wrong: list  # The lines that got another line's note, each with that other line.


async def score(system, before, after):
    """Import one, sync the other, and see which line each note has become."""
    await system.call("remnote_import", parent="home", content=text_of(before))
    numbers = {rem_id: number for number, rem_id in ids_of(system, before).items()}
    result = await system.call(
        "remnote_import", parent="home", content=text_of(after), sync=True, prune=True
    )
    read = await system.call("remnote_read_outline", remId="home")
    there = {rem_id: text for text, rem_id in re.findall(r"(?m)^ *- (.*) \[(\w+)\]$", read)}
    old = {line.number: line for _, line in walk(before)}
    counts, wrong = Counter(unsure=result.get("unsure", 0)), []
    became = {n: there[i] for i, n in numbers.items() if i in there}
    new = {line.number: line.text for _, line in walk(after)}
    for number, line in old.items():
        now = became.get(number)
        if now not in (None, line.text, new.get(number)):
            wrong.append((line.text, now))
        if number in new:
            is_kept, is_changed = now == new[number], line.text != new[number]
            counts.update(lines=1, kept=is_kept, changed=is_changed)
            counts.update(changed_kept=is_changed and is_kept, lost=now is None)
    return Score(counts, wrong), result
