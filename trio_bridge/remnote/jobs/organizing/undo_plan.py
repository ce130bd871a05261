"""Works out from the journal alone what an entry did, and what has become of that since."""

from collections.abc import Sequence

from attrs import frozen

from trio_bridge.remnote.abilities import Abilities, Feature
from trio_bridge.remnote.journal.steps import HARMLESS, Attempt, Kind, State

ADDING = (Kind.LINES, Kind.NOTE, Kind.NEW_TAG)

_NEWER = "A newer trio-bridge made this change. Upgrade this one to undo it."
_NEEDS_BUNDLED = (
    "The bundled plugin made this change, and only that plugin can take it back. Run `trio-bridge "
    "plugin on`, switch to it in RemNote, and undo again."
)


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
        return {rem_id for attempt in self.attempts for rem_id in attempt.notes}


def read_past(entry: int, same_notes: Sequence[Attempt]) -> Past:
    """`same_notes` is every entry's attempts on the notes that this one wrote to, oldest first."""
    newest_first = [attempt for attempt in reversed(same_notes) if attempt.state not in HARMLESS]
    made_tags = {
        rem_id
        for attempt in newest_first
        if (attempt.entry, attempt.kind, attempt.plugin) == (entry, Kind.NEW_TAG, None)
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
            # A step that was sent again has the same record, or a fuller one, and is one change.
            record = "" if uses_trash(attempt) else repr(attempt.undo)
            own.setdefault((attempt.name, record), attempt)
    return Past(tuple(a for a in own.values() if not _changed_nothing(a)), reversed_by, moved)


def uses_trash(attempt: Attempt) -> bool:
    """Whether it is taken back by moving notes into the trash or out of it."""
    return bool(attempt.plugin) and attempt.kind in (*ADDING, Kind.REPLACEMENT, Kind.TRASH)


def subjects(attempt: Attempt) -> set[str]:
    """The notes by which a user can ask for this step to be undone."""
    if attempt.kind in (*ADDING, Kind.TRASH):
        return {*attempt.rem_ids, *_moved_whole(attempt)}
    own = {attempt.target or ""}
    return own | {*attempt.rem_ids, *_moved_whole(attempt)} if uses_trash(attempt) else own


def why_irreversible(abilities: Abilities, attempt: Attempt) -> str | None:
    if attempt.kind is Kind.OTHER:
        return _NEWER
    only_bundled = uses_trash(attempt) or attempt.kind is Kind.EDIT
    if only_bundled and not abilities.offers(Feature.REVERT):
        return _NEEDS_BUNDLED
    if attempt.undo and attempt.kind in (Kind.TITLE, Kind.PROPERTY, Kind.REPLACEMENT):
        return None  # Their old text was kept.
    return abilities.why_irreversible(attempt)


def _moved_whole(attempt: Attempt) -> list[str]:
    record = attempt.undo or {}
    return [*record.get("trashed", ()), *record.get("restored", ())]


def _changed_nothing(attempt: Attempt) -> bool:
    record = attempt.undo
    if record is None or attempt.kind is Kind.OTHER:
        return False
    if record.get("aside"):
        return True
    if attempt.kind is Kind.TRASH:
        return not _moved_whole(attempt)
    if attempt.kind is Kind.TAGS:
        return not (record["added"] or record["removed"])
    if record.get("joined"):
        return False
    record = record.get("exact", record)
    return record.get("is") is not None and record["is"] == record["was"]
