"""Runs an import, or previews one.

Every run plans from the notes as they are, never from what an earlier run sent. That is what lets a
rerun finish any failed one, provided that no earlier chunk is still landing while it reads.
"""

from collections.abc import Iterable, Sequence

from attrs import evolve

from trio_bridge.calls import CallError, refuse
from trio_bridge.outlines.tree import Outline, OutlineLine, walk
from trio_bridge.remnote.abilities import Ability, Feature
from trio_bridge.remnote.changes import AddLines
from trio_bridge.remnote.errors import RequestError
from trio_bridge.remnote.jobs.importing import (
    differences,
    documents,
    line_by_line,
    listing,
    other_writes,
    recording,
    report,
    stranded_lines,
)
from trio_bridge.remnote.jobs.importing.chunks import Sender, made_by
from trio_bridge.remnote.jobs.importing.family_reads import PausedReads
from trio_bridge.remnote.jobs.importing.plan import Comparison, Plan, check_storable, texts_of
from trio_bridge.remnote.jobs.importing.report import ImportReport, Remark
from trio_bridge.remnote.journal import turns
from trio_bridge.remnote.models import Parent
from trio_bridge.remnote.notes import names
from trio_bridge.remnote.session import Session, Write
from trio_bridge.remnote.time_budget import OutOfTimeError

_SIGNS_OF_A_REVISION = ("otherBack", "unchanged", "nearDuplicate", "otherOrder")
_TRY_SYNC = (
    "An import only adds. If this is a revision of those notes, use sync: true (in a shell, "
    "--sync), which edits them and keeps their history. First undo any import that doubled them."
)


async def preview(
    session: Session, parent: str, source: Outline, paused: PausedReads | None = None
) -> ImportReport:
    """Say what `merge` would do. Cancelling leaves nothing behind."""
    comparison = await _begin(session, parent, source, paused)
    await session.check(AddLines(Parent(comparison.root, None), ""))
    plan = await _plan(comparison)
    await session.progress(source.count, source.count, "Compared")
    missing = plan.missing()
    check_storable(comparison, missing)
    await stranded_lines.warn(comparison, plan)
    others = await differences.unmatched(
        comparison.root, await differences.survey(comparison), plan
    )
    remarks = await _foresee(comparison, plan, others)
    remarks += differences.other_orders(comparison, plan)
    counts = evolve(
        _report(comparison, plan, missing, remarks), dry_run=True, would_add=len(missing)
    )
    return listing.with_lists(counts, comparison, plan, others, fit=paused is not None)


async def merge(
    write: Write, parent: str, source: Outline, paused: PausedReads | None = None
) -> ImportReport:
    """Add what is missing. With `paused`, stop in time to answer a client, and say how to go on.

    Cancelling keeps the chunks that were sent, and the same call finishes the rest.
    """
    await write.take_turn(parent)
    comparison = await _begin(write.session, parent, source, paused)
    if comparison.root.is_daily:
        await write.turns.take([turns.TODAY])
    async with other_writes.alone(write, comparison):
        await write.catch_up()
        plan = await other_writes.plan_safely(write, comparison, lambda: _plan(comparison))
        await write.take_turn(*(addition.parent.rem_id for addition in plan.additions))
        while await stranded_lines.rescue(write, comparison, plan):
            plan = await _plan(comparison)
        missing = plan.missing()
        check_storable(comparison, missing)
        families = await differences.beside_new_headings(comparison, plan)
        others = await differences.unmatched(comparison.root, families, plan)
        foreseen = await _foresee(comparison, plan, others)
        remarks = list(differences.other_orders(comparison, plan))
        sender = Sender(write, comparison)
        write.unfinished = not await _send(write, comparison, plan, sender)
        remaining = len(missing) - len(sender.added)
        latest = None
        if sender.added:
            added = {(report.quote(line.file), line.number) for line in sender.added}
            remarks += [each for each in foreseen if (each.file or "", each.line) in added]
            latest = await _read_back(write, comparison, sender)
            absent = [line for line in sender.added if line not in latest.there] if latest else []
            remarks += report.not_read_back(absent)
        await recording.after_import(write, comparison, latest or plan, sender.ids)
    return evolve(
        _report(comparison, plan, sender.added, remarks),
        added=len(sender.added),
        remaining=remaining or None,
        next="Time ran out. Repeat this exact call to go on." if write.unfinished else None,
    )


async def _begin(
    session: Session, parent: str, source: Outline, paused: PausedReads | None
) -> Comparison:
    texts = await texts_of(session, source)
    return Comparison(session, await names.note(session, parent), source, texts, paused)


async def _compare(comparison: Comparison) -> Plan:
    plan = await comparison.compare(comparison.root, comparison.source.lines)
    await line_by_line.spare(comparison, plan)
    order = {line: index for index, (_, line) in enumerate(walk(comparison.source.lines))}
    plan.additions.sort(key=lambda addition: order[addition.lines[0]])
    return plan


async def _plan(comparison: Comparison) -> Plan:
    try:
        return await _compare(comparison)
    except OutOfTimeError:
        raise await comparison.reads.pause() from None


async def _foresee(
    comparison: Comparison, plan: Plan, others: Sequence[differences.Unmatched]
) -> list[Remark]:
    """What there is to say of the missing lines, before any is written."""
    documents.warn(comparison, plan)
    stubs = await report.stubs(comparison, plan.missing())
    return stubs + await differences.near_duplicates(comparison, plan, others)


async def _send(write: Write, comparison: Comparison, plan: Plan, sender: Sender) -> bool:
    """Says whether there was time for all of it."""
    if any(line.is_document for line in plan.missing()):
        if not await sender.send(plan, only_documents=True):
            return False
        for attempt in write.steps.attempts.values():
            comparison.made |= made_by(attempt)
        for parent_id in sender.gained:
            comparison.children.pop(parent_id, None)
        try:
            plan = await _compare(comparison)
        except OutOfTimeError:
            return False
        if lost := next((line for line in sender.added if line not in plan.there), None):
            raise refuse(
                f"The document for {lost.file or lost.text} was made, but no note there reads "
                "like it. Look at it in RemNote, and give the file a plainer name."
            )
    return await documents.mark(write, comparison, plan) and await sender.send(plan)


async def _read_back(write: Write, comparison: Comparison, sender: Sender) -> Plan | None:
    """Compare again as a new import would, reading afresh wherever we wrote."""
    comparison.made.clear()
    for parent_id in sender.gained:
        comparison.children.pop(parent_id, None)
    try:
        return await _compare(comparison)
    except CallError as error:
        reason = error.message if isinstance(error, RequestError) else "Time ran out."
        write.session.warn(
            f"The plugin confirmed the new lines, but they were not all read back. {reason}"
        )
        return None


def _report(
    comparison: Comparison, plan: Plan, new: Sequence[OutlineLine], remarks: Iterable[Remark]
) -> ImportReport:
    session, source = comparison.session, comparison.source
    report.warn_of_source(comparison, len(plan.in_pieces))
    firsts = {addition.lines[0] for addition in plan.additions if addition.before}
    if not session.abilities.has(Ability.INSERT) and (early := [n for n in new if n in firsts]):
        caveat = session.abilities.caveat(Ability.INSERT)
        session.warn(f"{caveat}, out of the outline's order from line {early[0].place}.")
    listed, more = report.shortlist(
        [*remarks, *report.on_existing(comparison, plan), *report.accidental_cards(source, new)]
    )
    kinds = {remark.kind for remark in listed}
    if session.abilities.offers(Feature.EDIT) and not kinds.isdisjoint(_SIGNS_OF_A_REVISION):
        session.warn(_TRY_SYNC)
    return ImportReport(
        parent_rem_id=comparison.root.rem_id,
        format=source.format,
        already_there=len(plan.there) + len(plan.in_pieces),
        conflicts=len(plan.conflicts) or None,
        exceptions=listed,
        more_exceptions=more,
    )
