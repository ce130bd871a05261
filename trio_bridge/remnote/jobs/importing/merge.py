"""Runs an import, or previews one.

Every run plans from the notes as they are, never from what an earlier run sent. That is what lets a
rerun finish any failed one, provided that no earlier chunk is still landing while it reads.
"""

from collections.abc import Iterable, Sequence

from attrs import evolve

from trio_bridge.calls import CallError, Failure, refuse
from trio_bridge.outlines.tree import Outline, OutlineLine, walk
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.changes import AddLines
from trio_bridge.remnote.errors import RequestError
from trio_bridge.remnote.jobs.importing import (
    differences,
    documents,
    line_by_line,
    listing,
    report,
    stranded_lines,
)
from trio_bridge.remnote.jobs.importing.chunks import Sender, made_by
from trio_bridge.remnote.jobs.importing.family_reads import PausedReads
from trio_bridge.remnote.jobs.importing.plan import Comparison, Plan, check_storable, texts_of
from trio_bridge.remnote.jobs.importing.report import ImportReport, Remark
from trio_bridge.remnote.journal import turns
from trio_bridge.remnote.journal.steps import Attempt, InDoubtError, State
from trio_bridge.remnote.models import Parent
from trio_bridge.remnote.notes import names
from trio_bridge.remnote.session import Session, Write
from trio_bridge.remnote.time_budget import OutOfTimeError

# How long to wait for another import, with a client waiting and without.
_TIMED_PATIENCE_SECONDS = 20
_PATIENCE_SECONDS = 600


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
    # One lock for all imports: a parent may lie anywhere within another import's outline.
    patience = _TIMED_PATIENCE_SECONDS if paused else _PATIENCE_SECONDS
    busy = CallError(Failure.NOT_SENT, "Another import is still running. Let it finish.")
    async with write.steps.locks.hold("import", patience, if_busy=busy):
        await write.catch_up()
        plan = await _plan_safely(write, comparison)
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
        if sender.added:
            added = {(report.quote(line.file), line.number) for line in sender.added}
            remarks += [each for each in foreseen if (each.file or "", each.line) in added]
            remarks += await _read_back(write, comparison, sender)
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


async def _plan_safely(write: Write, comparison: Comparison) -> Plan:
    """Plan, having ruled out that some earlier write is about to add the same lines."""
    # This comes before the read. A chunk that ended during it would be open in neither.
    unanswered = await write.steps.journal.unanswered_lines()
    forced = write.steps.facts.get("forced", [])
    unanswered = [attempt for attempt in unanswered if attempt.id not in forced]
    if write.steps.force:
        write.steps.facts["forced"] = [*forced, *(attempt.id for attempt in unanswered)]
        unanswered = []
    own = [attempt for attempt in unanswered if attempt.entry == write.steps.entry_id]
    others = [attempt for attempt in unanswered if attempt.entry != write.steps.entry_id]
    for attempt in own:
        await _wait_out(write, attempt)
    for attempt in write.steps.attempts.values():
        comparison.made |= made_by(attempt)
    while True:
        plan = await _plan(comparison)
        rivals = _rivals(others, comparison, plan)
        if not rivals:
            return plan
        for attempt in rivals:
            await _wait_out(write, attempt)
            others.remove(attempt)
        comparison.children.clear()
        comparison.reads.forget()


def _rivals(attempts: Sequence[Attempt], comparison: Comparison, plan: Plan) -> list[Attempt]:
    """Other calls' writes that bring, to this part of the notes, a line that we would add too."""
    wanted = {comparison.texts[line].key for line in plan.missing()} if attempts else set()
    return [
        attempt
        for attempt in attempts
        if attempt.target in comparison.children or attempt.target == comparison.root.parent_rem_id
        if attempt.expected and not wanted.isdisjoint(line[1:] for line in attempt.expected.lines)
    ]


async def _wait_out(write: Write, attempt: Attempt) -> None:
    """Return once the request has ended. How it ended is no matter, since we read what it left."""
    try:
        await write.steps.resolve(attempt)
        return
    except CallError as error:
        cause = f"{error.message} " if isinstance(error, RequestError) else ""
    if (await write.steps.journal.refresh(attempt)).state is State.UNKNOWN:
        raise InDoubtError(
            Failure.UNKNOWN,
            f"{cause}An earlier write under note {attempt.target} ({attempt.name}, history entry "
            f"{attempt.entry}) was never answered, and may still be adding these lines. Repeat "
            "this call shortly. If RemNote is idle, add force: true (in a shell, --force), which "
            "compares afresh and adds only what is missing by then.",
        )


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


async def _read_back(write: Write, comparison: Comparison, sender: Sender) -> Iterable[Remark]:
    """Compare again as a new import would, reading afresh wherever we wrote."""
    comparison.made.clear()
    for parent_id in sender.gained:
        comparison.children.pop(parent_id, None)
    try:
        plan = await _compare(comparison)
    except CallError as error:
        reason = error.message if isinstance(error, RequestError) else "Time ran out."
        write.session.warn(
            f"The plugin confirmed the new lines, but they were not all read back. {reason}"
        )
        return ()
    absent = [line for line in sender.added if line not in plan.there]
    return report.not_read_back(absent)


def _report(
    comparison: Comparison, plan: Plan, new: Sequence[OutlineLine], remarks: Iterable[Remark]
) -> ImportReport:
    session, source = comparison.session, comparison.source
    if source.front_matter:
        session.warn(f"The {source.front_matter} lines of front matter are left out.")
    for remark in source.remarks:
        session.warn(remark)
    if plan.in_pieces:
        session.warn(
            f"{len(plan.in_pieces):,} of the lines are there as plain notes from an import that "
            "read the file line by line, and were left as they are. To have them read as "
            f"{source.format}, import under another note."
        )
    firsts = {addition.lines[0] for addition in plan.additions if addition.before}
    if not session.abilities.has(Ability.INSERT) and (early := [n for n in new if n in firsts]):
        caveat = session.abilities.caveat(Ability.INSERT)
        session.warn(f"{caveat}, out of the outline's order from line {early[0].place}.")
    listed, more = report.shortlist(
        [*remarks, *report.on_existing(comparison, plan), *report.accidental_cards(source, new)]
    )
    return ImportReport(
        parent_rem_id=comparison.root.rem_id,
        format=source.format,
        already_there=len(plan.there) + len(plan.in_pieces),
        conflicts=len(plan.conflicts) or None,
        exceptions=listed,
        more_exceptions=more,
    )
