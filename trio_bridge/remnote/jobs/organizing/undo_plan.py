"""Works out from the journal alone what an entry did, and what has become of that since."""

from collections.abc import Sequence

from attrs import frozen

from trio_bridge.remnote.journal.steps import HARMLESS, Attempt, Kind, State


@frozen
class Past:
    """`attempts` are the entry's own, newest first."""

    attempts: tuple[Attempt, ...]
    # For an attempt's id, the step of an undo that took it back and still stands.
    reversed_by: dict[int, Attempt]
    # For a note's id, the newest standing move that another entry made.
    moved_by_others: dict[str | None, int]

    @property
    def notes(self) -> set[str]:
        """The ids of the notes that an undo may touch."""
        places = ((a.undo or {}).get(end) for a in self.attempts for end in ("from", "to"))
        return set(filter(None, [*(attempt.target for attempt in self.attempts), *places]))


def read_past(entry: int, same_notes: Sequence[Attempt]) -> Past:
    """`same_notes` is every entry's attempts on the notes that this one wrote to, oldest first."""
    newest_first = [attempt for attempt in reversed(same_notes) if attempt.state not in HARMLESS]
    made_tags = {
        rem_id
        for attempt in newest_first
        if (attempt.entry, attempt.kind) == (entry, Kind.NEW_TAG)
        for rem_id in attempt.rem_ids
    }
    own: dict[tuple[str, str], Attempt] = {}
    reversed_by: dict[int, Attempt] = {}
    moved: dict[str | None, int] = {}
    for attempt in newest_first:
        stands = attempt.state is State.DONE and attempt.id not in reversed_by
        if reverses := (attempt.undo or {}).get("reverses"):
            if stands:
                reversed_by.setdefault(reverses, attempt)
        elif stands and attempt.kind is Kind.MOVE and attempt.entry != entry:
            moved.setdefault(attempt.target, attempt.id)
        # Tidying a new tag is part of making it.
        if attempt.entry == entry and (attempt.undo or attempt.target not in made_tags):
            # A step that was sent again has the same record, and is one change.
            own.setdefault((attempt.name, repr(attempt.undo)), attempt)
    return Past(tuple(a for a in own.values() if not _changed_nothing(a)), reversed_by, moved)


def _changed_nothing(attempt: Attempt) -> bool:
    record = attempt.undo
    if record is None or attempt.kind is Kind.OTHER:
        return False
    if record.get("aside"):
        return True
    if attempt.kind is Kind.TAGS:
        return not (record["added"] or record["removed"])
    if record.get("joined"):
        return False
    record = record.get("exact", record)
    return record.get("is") is not None and record["is"] == record["was"]
