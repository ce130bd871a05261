"""Makes up a job's notes, text and tags, and keeps account of what they will come to.

Every piece of text carries a mark such as `j7b`, which no other job uses, so that its copies can
be counted. Jobs share parents and tags, but each overwrites only notes of its own.
"""

import random
import re
import string
from typing import Any, Self

from attrs import frozen

from trio_bridge.testing.chaos.schedule import Fact, Given, Job, Retry

MARK = re.compile(r"\b[jh]\d+[a-z]\b")

# The last two can be made only under a placeholder, and found only through the journal.
NEW_TAGS = ("urgent", "cardiology", "exam prep", "1. first", "AI")
_PARENTS = {"inbox": "Inbox", "kitchen": "Kitchen", "tromso": "Trips > Tromsø in February"}
_WORDS = ("renal", "Tromsø", "心不全", "<b>x</b> & co", "</script>", "beta blocker", "it's")


@frozen
class Theme:
    """What one run's jobs have in common. They are few, and would seldom meet by chance.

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
        return cls(minor, nests, parents, new_tag, about_tags=chance.random() < 0.2)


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
        return self.sometimes(0.9 if self.theme.about_tags else 0.1)

    def expect(self, *fact: Any) -> None:
        self.facts.append(Fact(*fact))

    def mark(self) -> str:
        return self.name + next(self._letters)

    def note(self, parent: str | None = "watched", *tags: str) -> str:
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
            above = above if nested else mark
            lines.append("  " * nested + text + " >> back" * self.sometimes(0.2, since=9))
        return "\n".join(lines)

    def undo(self, *facts: Fact) -> None:
        """Have the job taken back once it is done."""
        self.then = Job(
            name=f"{self.name}-undo",
            at=self.chance.choice((0, 0.5)),
            window=0,
            tool="remnote_undo",
            arguments={"entry": None},
            writes=True,
            facts=facts,
            retries=(Retry(0, 1), Retry(2, 0)),
        )

    def tags(self, note: str) -> list[str]:
        other = self.chance.choice((*NEW_TAGS, "study", "todo"))
        ours = self.theme.new_tag
        names = list(dict.fromkeys(self.chance.choice(([ours], [ours], [other], [ours, other]))))
        for name in names:
            self.expect("tag", note, name)
        return names
