"""A preview's lists: the lines that it would add, and the notes that the file lacks."""

from collections.abc import Sequence
from itertools import groupby

from attrs import evolve

from trio_bridge.remnote.jobs.importing.differences import Unmatched
from trio_bridge.remnote.jobs.importing.plan import Comparison, Plan
from trio_bridge.remnote.jobs.importing.report import ImportReport, NewLines, NotInFile, quote
from trio_bridge.results import clip, most_that_fit

MAX_NOT_IN_FILE = 40
_MAX_LINE_BYTES = 1000


def with_lists(
    report: ImportReport, comparison: Comparison, plan: Plan, others: Sequence[Unmatched], fit: bool
) -> ImportReport:
    """With `fit`, the lines are cut to what a client takes."""
    lacking = tuple(
        NotInFile(
            e.note.rem_id, quote(e.note.headline), quote(e.parent.title), len(e.below) or None
        )
        for e in others[:MAX_NOT_IN_FILE]
    )
    report = evolve(
        report, not_in_file=lacking, more_not_in_file=len(others[len(lacking) :]) or None
    )
    lines = [
        (index, "  " * level + clip(line.markdown, _MAX_LINE_BYTES))
        for index, addition in enumerate(plan.additions)
        for level, line in addition.walk()
    ]

    def showing(count: int) -> ImportReport:
        groups = tuple(
            NewLines(quote(plan.additions[index].parent.title), "\n".join(t for _, t in group))
            for index, group in groupby(lines[:count], key=lambda each: each[0])
        )
        return evolve(report, to_add=groups, more_to_add=len(lines) - count or None)

    if not fit:
        return showing(len(lines))
    return showing(most_that_fit(len(lines), lambda n: comparison.session.answer(showing(n))))
