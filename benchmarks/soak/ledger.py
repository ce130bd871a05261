"""Sets what each write's caller was told against the notes that came of it."""

import re
from collections import Counter, defaultdict

MARK = re.compile(r"mark-\d+")
UNANSWERED = ("killed", "cancelled")


class Ledger:
    """Every write makes one note, whose title is a mark that no other write has."""

    def __init__(self):
        self.told = defaultdict(list)  # The outcome of each try.
        self.copies = Counter()
        self.entries = defaultdict(list)  # The outcome of each journal entry, oldest first.

    def new_mark(self):
        mark = f"mark-{len(self.told)}"
        self.told[mark] = []
        return mark

    def harvest(self, notes):
        """Count the marked notes and delete them, or the simulator would get ever slower."""
        for note in [note for note in notes.notes.values() if MARK.fullmatch(note.title)]:
            self.copies[note.title] += 1
            notes.remove(note.id)

    def enter(self, entries):
        """Take in entries from `remnote_history`, which gives the newest first."""
        for entry in reversed(entries):
            self.entries[MARK.search(entry["arguments"])[0]].append(entry["outcome"])

    def gaps(self, mark):
        """How often the guarantee's one gap was hit, each of which excuses one more copy.

        A try went unanswered although the journal had closed its entry, so the next try began a
        new entry. A second copy within one entry is never excused.
        """
        unanswered = sum(outcome in UNANSWERED for outcome in self.told[mark])
        return min(unanswered, self.entries[mark][:-1].count("done"))

    def problems(self):
        for mark, told in self.told.items():
            copies = self.copies[mark]
            if copies > 1 + self.gaps(mark):
                yield f"doubled: {mark} has {copies} copies after {told}"
            elif not copies and "done" in told:
                yield f"lost: {mark} has no copy after {told}"
            elif copies and set(told) == {"not sent"}:
                yield f"misreported: {mark} has a copy after {told}"

    def summary(self):
        endings = Counter(told[-1] for told in self.told.values() if told)
        retried = sum(len(told) > 1 for told in self.told.values())
        in_gap = sum(min(self.gaps(mark), n - 1) for mark, n in self.copies.items())
        return (
            f"{len(self.told):,} writes, {retried:,} of them retried, ended {tally(endings)}. "
            f"Copies made in the stated gap: {in_gap}."
        )


def tally(counts):
    return ", ".join(f"{count:,} {name}" for name, count in counts.most_common())
