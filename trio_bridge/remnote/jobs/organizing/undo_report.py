"""What an undo has taken back, and what it has left."""

from collections import defaultdict

from attrs import Factory, define, frozen

from trio_bridge.remnote.changes import Reverted
from trio_bridge.remnote.jobs.organizing.skipped_notes import Group, NotesByReason
from trio_bridge.remnote.jobs.organizing.undo_plan import ADDING, uses_trash
from trio_bridge.remnote.journal.steps import Attempt, Kind

_LEFT_ROOM = 36_000
_REBUILT = "Its old children would come back as new notes, without their ids or review history."


@frozen(kw_only=True)
class UndoReport:
    """The counts are of notes, but for `cells`, and cover every call of this undo."""

    undo_of: int
    dry_run: bool | None = None
    moved: int
    tagged: int
    document_status: int
    retitled: int | None = None
    edited: int | None = None
    aliases: int | None = None
    cells: int | None = None
    rebuilt: int | None = None
    restored: int | None = None
    trashed: int | None = None
    left: tuple[Group, ...] = ()
    remaining: int | None = None
    next: str | None = None


@define
class Tally:
    left: NotesByReason = Factory(NotesByReason)
    undone: dict[Kind, set[str | None]] = Factory(lambda: defaultdict(set))
    rebuilt: int = 0
    _restored: int = 0
    _trashed: int = 0

    def count(self, attempt: Attempt) -> None:
        is_cell = attempt.kind is Kind.PROPERTY  # A row has a step for each.
        self.undone[attempt.kind].add(attempt.name if is_cell else attempt.target)
        if lasting := (attempt.undo or {}).get("lasting"):
            self.leave(attempt, lasting)

    def add(self, attempt: Attempt, reverted: Reverted) -> None:
        if attempt.kind is Kind.REPLACEMENT:
            self.rebuilt += reverted.restored
        else:
            self._restored += reverted.restored
        self._trashed += reverted.trashed
        self.left.update(reverted.left)

    def foresee(self, attempt: Attempt, only: frozenset[str] | None) -> None:
        """Of notes that went to the trash or came from it, this misses those under others."""
        self.count(attempt)
        if uses_trash(attempt):
            record = attempt.undo or {}
            coming = {*record.get("trashed", ())}
            going = {*attempt.rem_ids, *record.get("restored", ())} - coming
            self.add(
                attempt, Reverted(len(coming & (only or coming)), len(going & (only or going)))
            )
        elif attempt.kind is Kind.REPLACEMENT:
            self.leave(attempt, _REBUILT)

    def leave(self, attempt: Attempt, reason: str) -> None:
        by_ids = attempt.undo is None or attempt.kind in (*ADDING, Kind.TRASH)
        self.left.add(reason, *((by_ids and attempt.rem_ids) or filter(None, [attempt.target])))

    def report(
        self,
        entry: int,
        dry_run: bool | None = None,
        remaining: int | None = None,
        next: str | None = None,
    ) -> UndoReport:
        return UndoReport(
            undo_of=entry,
            dry_run=dry_run,
            moved=len(self.undone[Kind.MOVE]),
            tagged=len(self.undone[Kind.TAGS]),
            document_status=len(self.undone[Kind.DOCUMENT]),
            retitled=len(self.undone[Kind.TITLE]) or None,
            edited=len(self.undone[Kind.EDIT]) or None,
            aliases=len(self.undone[Kind.ALIASES]) or None,
            cells=len(self.undone[Kind.PROPERTY]) or None,
            rebuilt=self.rebuilt or None,
            restored=self._restored or None,
            trashed=self._trashed or None,
            left=self.left.groups(_LEFT_ROOM),
            remaining=remaining,
            next=next,
        )
