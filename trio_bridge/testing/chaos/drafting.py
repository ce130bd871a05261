"""Makes up a job's notes, text and tags, and keeps account of what they will come to.

Every piece of text carries a mark such as `j7b`, which no other job uses, so that its copies can
be counted. Jobs share parents and tags, but each overwrites only notes of its own.
"""

import random
import re
import string
from collections.abc import Iterable
from typing import Any, Self

from attrs import evolve, frozen

from trio_bridge.testing.chaos.schedule import Fact, Given, Job, Retry, Schedule
from trio_bridge.testing.model import KnowledgeBase

MARK = re.compile(r"\b[jh]\d+[a-z]\b")
SHARED_LINE = "j0a"  # But for this one, which several jobs add.

# The last two can be made only under a placeholder, and found only through the journal.
NEW_TAGS = ("urgent", "cardiology", "exam prep", "1. first", "AI")
_PARENTS = {"inbox": "Inbox", "kitchen": "Kitchen", "tromso": "Trips > Tromsø in February"}
_UNDO_COUNTS = ("moved", "tagged", "documentStatus")
_WORDS = ("renal", "Tromsø", "心不全", "<b>x</b> & co", "</script>", "beta blocker", "it's")


def starting_notes(schedule: Schedule) -> KnowledgeBase:
    notes = KnowledgeBase.sample()
    for given in (given for job in schedule.jobs for given in job.given):
        notes.add(given.title, given.parent, id=given.id, tags=given.tags)
    return notes


@frozen
class Theme:
    """What one run's jobs have in common, so that they meet more often than by chance.

    `minor` is that of the plugin's version, as far as the agents know. Before 0.9 nested lines land
    flat, so they are written only if the plugin `nests` all along.
    """

    minor: int
    nests: bool
    parents: list[str]
    new_tag: str
    about_tags: bool

    @classmethod
    def draw(cls, chance: random.Random, minor: int, nests: bool) -> Self:
        parents = chance.sample(list(_PARENTS), chance.choice((1, 2)))
        new_tag = chance.choice(NEW_TAGS + NEW_TAGS[-2:])
        return cls(minor, nests, parents, new_tag, about_tags=chance.random() < 0.15)


def _overrules(edit: Fact, fact: Fact) -> bool:
    if edit.kind in ("parent", "gone"):
        return edit.note in (fact.note, fact.value)
    return edit.kind == fact.kind == "title"


class Draft:
    """A job in the making."""

    def __init__(self, name: str, chance: random.Random, theme: Theme) -> None:
        self.name = name
        self.chance = chance
        self.theme = theme
        self.given: list[Given] = []
        self.facts: list[Fact] = []
        self.then: Job | None = None
        self._letters = iter(string.ascii_lowercase)

    def sometimes(self, share: float = 0.5, since: int = 0) -> bool:
        return self.theme.minor >= since and self.chance.random() < share

    def adds_tags(self) -> bool:
        return self.sometimes(0.9 if self.theme.about_tags else 0.25)

    def expect(self, *fact: Any) -> None:
        self.facts.append(Fact(*fact))

    def mark(self) -> str:
        return self.name + next(self._letters)

    def note(self, parent: str = "watched", *tags: str) -> str:
        self.given.append(Given(self.mark(), parent, tags))
        return self.given[-1].id

    def parent(self) -> str:
        return self.chance.choice(self.theme.parents)

    def spell(self, note: str) -> str:
        """The id, or now and then the title or path."""
        if not self.sometimes(0.1, since=7):
            return note
        return _PARENTS.get(note) or Given(note, None).title

    def line(self, under: str | None) -> tuple[str, str]:
        mark = self.mark()
        self.expect("added", mark, under)
        return mark, f"{mark} {self.chance.choice(_WORDS)}"

    def content(self, under: str | None, most: int = 3) -> str:
        lines: list[str] = []
        above = None
        for _ in range(self.chance.randint(1, most)):
            nested = self.theme.nests and above is not None and self.sometimes(0.4)
            mark, text = self.line(above if nested else under)
            if above and not nested:
                self.expect("follows", mark, above)
            above = above if nested else mark
            lines.append("  " * nested + text + " >> back" * self.sometimes(0.2, since=9))
        return "\n".join(lines)

    def undo(self, *undone: Fact) -> None:
        """Have the job taken back once it is done, perhaps with the user or a second undo about."""
        first, note = self._undo("undo", undone), undone[0].note
        match self.chance.choice(("once", "edited", "twice", "redone", "undone")):
            case "edited":
                edit = self._edit(note, moved=any(fact.kind == "parent" for fact in self.facts))
                kept = [fact for fact in undone if not _overrules(edit, fact)]
                first = evolve(first, facts=tuple(kept), edits=(edit,))
            case "twice":
                nothing = [Fact("says", count, "0") for count in _UNDO_COUNTS]
                first = evolve(first, then=self._undo("undo2", [*undone, *nothing]))
            case "redone":  # By the user, which the second undo must not take for the job's work.
                edits = [f for f in self.facts if f.kind != "after" and f.value not in NEW_TAGS]
                first = evolve(first, then=evolve(self._undo("undo2", ()), edits=tuple(edits)))
            case "undone":
                first = evolve(first, then=self._undo("redo", self.facts, of=first.name))
        self.then = first

    def undo_once_or_twice(self, *undone: Fact) -> None:
        second = self._undo("undo2", undone) if self.sometimes(0.3) else None
        self.then = evolve(self._undo("undo", undone), then=second)

    def _undo(self, name: str, facts: Iterable[Fact], of: str | None = None) -> Job:
        return Job(
            name=f"{self.name}-{name}",
            at=self.chance.choice((0, 0.5)),
            window=self.chance.randrange(2),
            tool="remnote_undo",
            arguments={"entry": of},
            writes=True,
            facts=tuple(facts),
            retries=(Retry(0, 1), Retry(2, 0)),
        )

    def _edit(self, note: str, moved: bool) -> Fact:
        if moved and self.sometimes(0.7):
            return Fact("parent", note, self.note())
        edits = Fact("title", note, f"{note} edited"), Fact("tag", note, "favourite")
        return self.chance.choice((*edits, Fact("gone", note)))

    def tags(self, note: str) -> list[str]:
        other = self.chance.choice((*NEW_TAGS, "study", "todo"))
        ours = self.theme.new_tag
        names = list(dict.fromkeys(self.chance.choice(([ours], [ours], [other], [ours, other]))))
        for name in names:
            self.expect("tag", note, name)
        return names
