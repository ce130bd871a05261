"""Runs a sync, or previews one.

As in any import, every run plans from the notes as they are, so a rerun finishes a failed one.
"""

from attrs import evolve, frozen

from trio_bridge.calls import UnsupportedError
from trio_bridge.outlines.tree import Outline
from trio_bridge.remnote.abilities import Ability, Feature, require_bundled
from trio_bridge.remnote.changes import AddLines
from trio_bridge.remnote.jobs.importing import documents, other_writes, stranded_lines
from trio_bridge.remnote.jobs.importing.chunks import Sender, made_by
from trio_bridge.remnote.jobs.importing.family_reads import PausedReads
from trio_bridge.remnote.jobs.importing.plan import Comparison, Plan, texts_of
from trio_bridge.remnote.jobs.importing.report import ImportReport, stubs
from trio_bridge.remnote.jobs.syncing import report, steps
from trio_bridge.remnote.jobs.syncing.matches import Matches
from trio_bridge.remnote.jobs.syncing.plan import Options, SyncPlan
from trio_bridge.remnote.journal import turns
from trio_bridge.remnote.journal.entries import Journal
from trio_bridge.remnote.models import Parent
from trio_bridge.remnote.notes import names
from trio_bridge.remnote.session import Session, Write
from trio_bridge.remnote.time_budget import GO_ON, OutOfTimeError


@frozen
class Sync:
    """With `paused`, it stops in time to answer a client, and says how to go on."""

    parent: str
    source: Outline
    options: Options
    paused: PausedReads | None = None

    async def preview(self, session: Session, journal: Journal) -> ImportReport:
        """Say what `run` would do. Cancelling leaves nothing behind."""
        comparison = await self._begin(session)
        await session.check(AddLines(Parent(comparison.root, None), ""))
        plan = await self._plan(comparison, journal)
        await session.progress(self.source.count, self.source.count, "Compared")
        try:
            await steps.check_possible(plan)
        except UnsupportedError as error:
            session.warn(f"This sync would be refused. {error.message}")
        await stranded_lines.warn(plan.comparison, plan.adding)
        documents.warn(plan.comparison, plan.adding)
        new = plan.adding.missing()
        counts = evolve(
            report.of(plan, new, plan.doomed, await stubs(plan.comparison, new)),
            dry_run=True,
            would_add=len(new),
            edited=len(plan.rewrites),
            moved=len(plan.moves),
            trashed=sum(each.size for each in plan.doomed),
        )
        return report.with_diff(counts, plan, fit=self.paused is not None)

    async def run(self, write: Write) -> ImportReport:
        """Cancelling keeps the changes that were made, and the same call makes the rest."""
        await write.take_turn(self.parent)
        comparison = await self._begin(write.session)
        if comparison.root.is_daily:
            await write.turns.take([turns.TODAY])
        async with other_writes.alone(write, comparison):
            await steps.catch_up(write)
            plan = await self._plan_safely(write, comparison)
            await steps.check_possible(plan)
            documents.warn(comparison, plan.adding)
            new, sender = plan.adding.missing(), Sender(write, comparison)
            remarks = await stubs(comparison, new)
            job = steps.Steps(write, sender, plan)
            await job.announce()
            # Documents come first, so that a link finds its target in any order.
            if any(line.is_document for line in new):
                write.unfinished = not await sender.send(plan.adding, only_documents=True)
                for attempt in write.steps.attempts.values():
                    comparison.made |= made_by(attempt)
                plan = await self._plan(comparison, write.steps.journal)
                job = steps.Steps(write, sender, plan)
            write.unfinished = write.unfinished or not await job.run()
            await job.record()
        remaining = len(new) - len(sender.added) + job.meter.total - job.meter.done
        # What a repeat is yet to trash is not listed as left.
        going = plan.doomed if write.unfinished else job.trashed
        return evolve(
            report.of(plan, sender.added, going, remarks + job.remarks),
            added=len(sender.added),
            trashed=sum(each.size for each in job.trashed),
            edited=len(job.edited),
            moved=len(job.moved),
            failed=len(job.failed) or None,
            remaining=remaining or None,
            next=GO_ON if write.unfinished else None,
        )

    async def _begin(self, session: Session) -> Comparison:
        if not (
            session.abilities.has(Ability.MARKDOWN) and session.abilities.has(Ability.CHILD_IDS)
        ):
            require_bundled(session.abilities, Feature.EDIT, "sync in this version", "only import")
        texts, root = await texts_of(session, self.source), await names.note(session, self.parent)
        return Comparison(session, root, self.source, texts, self.paused, whole=True)

    async def _plan(self, comparison: Comparison, journal: Journal) -> SyncPlan:
        records = await journal.imports.under(comparison.root.rem_id)
        try:
            matches = await Matches.read(comparison, records)
        except OutOfTimeError:
            raise await comparison.reads.pause() from None
        plan = SyncPlan(comparison, matches, records, self.options)
        await plan.decide()
        return plan

    async def _plan_safely(self, write: Write, comparison: Comparison) -> SyncPlan:
        plans: list[SyncPlan] = []

        async def additions() -> Plan:
            plans[:] = [await self._plan(comparison, write.steps.journal)]
            return plans[0].adding

        adding = await other_writes.plan_safely(write, comparison, additions)
        while await stranded_lines.rescue(write, comparison, adding):
            adding = await additions()
        return plans[0]
