"""What a sync says: counts, the lines that need a person's eye, and in a preview the diff."""

from collections.abc import Iterable, Iterator, Sequence

from attrs import evolve

from trio_bridge.outlines.tree import OutlineLine
from trio_bridge.remnote.jobs.importing import report
from trio_bridge.remnote.jobs.importing.listing import MAX_NOT_IN_FILE
from trio_bridge.remnote.jobs.importing.report import ImportReport, NotInFile, Remark, quote
from trio_bridge.remnote.jobs.syncing import diff
from trio_bridge.remnote.jobs.syncing.plan import Lacking, SyncPlan
from trio_bridge.remnote.models import Item
from trio_bridge.remnote.note_lines import line_of
from trio_bridge.results import most_that_fit

_CONFLICTS = "Conflicts are left as they are in RemNote. With overwrite, the file wins."
_UNSURE = (
    "Unsure lines are not added. If one is that note's new wording, edit the note to read so. "
    "Then an import without sync adds the others as new cards."
)


def of(
    plan: SyncPlan, new: Sequence[OutlineLine], going: Sequence[Lacking], more: Iterable[Remark]
) -> ImportReport:
    """What a preview and a run both say."""
    comparison, matches = plan.comparison, plan.matches
    report.warn_of_source(comparison, len(matches.in_pieces))
    for found, advice in ((plan.conflicts, _CONFLICTS), (matches.unsure, _UNSURE)):
        if found:
            comparison.session.warn(advice)
    listed, unlisted = report.shortlist(
        [*more, *_remarks(plan), *report.accidental_cards(comparison.source, new)]
    )
    gone = {each.note.rem_id for each in going}
    lacking = [each for each in plan.lacking if each.note.rem_id not in gone]
    unchanged = {*matches.notes, *matches.in_pieces}.difference(
        plan.rewrites, plan.moves, plan.conflicts, new
    )
    return ImportReport(
        parent_rem_id=comparison.root.rem_id,
        format=comparison.source.format,
        already_there=len(unchanged),
        conflicts=len(plan.conflicts) or None,
        unsure=len(matches.unsure) or None,
        exceptions=listed,
        more_exceptions=unlisted,
        not_in_file=tuple(_not_in_file(plan, each) for each in lacking[:MAX_NOT_IN_FILE]),
        more_not_in_file=len(lacking[MAX_NOT_IN_FILE:]) or None,
    )


def with_diff(counts: ImportReport, plan: SyncPlan, fit: bool) -> ImportReport:
    """With `fit`, it is cut to what a client takes."""
    rows, answer = [*diff.rows(plan)], plan.comparison.session.answer

    def showing(count: int) -> ImportReport:
        text = "\n".join(rows[:count])
        return evolve(counts, diff=text or None, more_diff=len(rows) - count or None)

    return showing(most_that_fit(len(rows), lambda n: answer(showing(n))) if fit else len(rows))


def _remarks(plan: SyncPlan) -> Iterator[Remark]:
    for line, reason in plan.conflicts.items():
        note = plan.matches.notes.get(line)
        yield Remark.on("conflict", line, f"{reason}: {_name(note)}." if note else f"{reason}.")
    for line, notes in plan.matches.unsure.items():
        names = " or ".join(map(_name, notes[: diff.MAX_NAMED_RIVALS]))
        yield Remark.on("unsure", line, f"It may be {names}.")


def _name(note: Item) -> str:
    return f"note {note.rem_id} ({quote(line_of(note))!r})"


def _not_in_file(plan: SyncPlan, lacking: Lacking) -> NotInFile:
    note = lacking.note
    parent = plan.notes.get(note.parent_rem_id or "", plan.comparison.root)
    kept = f"{lacking.obstacle}." if lacking.obstacle and plan.options.prune else None
    text = quote(line_of(note))
    return NotInFile(note.rem_id, text, quote(parent.title), lacking.size - 1 or None, kept)
