"""Picks the `Notebook` for a connection, and runs a read or a write call on it.

Cancelling leaves nothing behind, unless a function says otherwise.
"""

import contextlib
import logging
import uuid
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, TypeVar

import trio

from trio_bridge.calls import CALLER_HAS_GONE, CallError, Failure, Progress, no_progress
from trio_bridge.checklist import Check
from trio_bridge.link.outcomes import Cause, NotSent
from trio_bridge.link.protocol import Link, Plugin, PluginInfo
from trio_bridge.remnote.abilities import Abilities
from trio_bridge.remnote.bundled.abilities import BundledAbilities
from trio_bridge.remnote.bundled.sending import late_ending
from trio_bridge.remnote.classic import refusals
from trio_bridge.remnote.classic.client import read_permissions
from trio_bridge.remnote.classic.dialects import Dialect
from trio_bridge.remnote.classic.notebook import ClassicNotebook
from trio_bridge.remnote.confinement.roots import Confinement
from trio_bridge.remnote.errors import RequestError
from trio_bridge.remnote.jobs.cards import PausedCards
from trio_bridge.remnote.jobs.find import PausedFinds
from trio_bridge.remnote.jobs.importing.family_reads import PausedReads
from trio_bridge.remnote.jobs.outline_cache import IDLE_SECONDS, Snapshots
from trio_bridge.remnote.jobs.overview import PausedOverviews
from trio_bridge.remnote.journal import failure_report
from trio_bridge.remnote.journal.database import Database, JournalError, JournalLostError
from trio_bridge.remnote.journal.entries import Journal, OtherConfinementError, Ticket
from trio_bridge.remnote.journal.locks import CallLocks
from trio_bridge.remnote.journal.rows import UNFINISHED, Entry
from trio_bridge.remnote.journal.step_sender import (
    BUNDLED_ID_PREFIX,
    WRITE_ID_PREFIX,
    StepSender,
    meanings,
)
from trio_bridge.remnote.journal.steps import Attempt, Kind, State
from trio_bridge.remnote.journal.turns import StartOverError, Turns
from trio_bridge.remnote.models import Permissions
from trio_bridge.remnote.notebook import Notebook
from trio_bridge.remnote.notes import remembered_names
from trio_bridge.remnote.notes.daily_titles import daily_titles
from trio_bridge.remnote.notes.remembered_names import StaleEntryError
from trio_bridge.remnote.session import Session, Warnings, Write
from trio_bridge.remnote.time_budget import stopping_time
from trio_bridge.settings import Settings

T = TypeVar("T")

logger = logging.getLogger(__name__)


# A call whose owner went away starts over with the next one, this many times at most.
TAKEOVERS = 2
_DEADLINE = Settings().timeout
_LATE_READERS = {WRITE_ID_PREFIX: refusals.ending, BUNDLED_ID_PREFIX: late_ending}


def open_session(
    plugin: Plugin, progress: Progress, started: float, deadline: float = _DEADLINE
) -> Session:
    """Pin a call to one connection. Raises `CallError` for a plugin that we cannot speak to."""
    warnings = Warnings()
    if plugin.info.bundled:
        notebook = _bundled_notebook(plugin, warnings.add, deadline)
    else:
        notebook = ClassicNotebook(plugin, warnings.add)
    return Session(notebook, plugin.info.connection_id, progress, started, warnings)


def _bundled_notebook(plugin: Plugin, warn: Callable[[str], None], deadline: float) -> Notebook:
    from trio_bridge.remnote.bundled.notebook import BundledNotebook  # Only its users wait for it.

    return BundledNotebook(plugin, warn, deadline)


def abilities_of(plugin: PluginInfo) -> Abilities:
    """Raises `CallError` for a plugin that we cannot speak to."""
    return BundledAbilities() if plugin.bundled else Dialect.of(plugin)


async def permissions_of(plugin: Plugin, timeout: float | None = None) -> Permissions:
    """Ask even a plugin that we cannot otherwise speak to."""
    if plugin.info.bundled:
        return await _bundled_notebook(plugin, logger.debug, timeout or _DEADLINE).permissions()
    return await read_permissions(plugin, timeout)


async def check_remnote(
    plugin: Plugin, deadline: float, now: float, report: Callable[[Check], None]
) -> None:
    """Run `plugin check`. Cancelling may leave its scratch document, which the next one trashes."""
    from trio_bridge.remnote.bundled.checking.facts import try_facts  # No server needs it.

    if not plugin.info.bundled:
        raise CallError(
            Failure.REFUSED,
            "This checks the bundled plugin, and the classic one is attached. Run "
            "`trio-bridge plugin on`, and take the steps that it prints.",
        )
    await try_facts(plugin, deadline, daily_titles(now), report)


class Notes:
    """What one window keeps between calls."""

    def __init__(
        self,
        link: Link,
        database: Database,
        new_id: Callable[[], uuid.UUID],
        now: Callable[[], float],
        confinement: Confinement,
    ) -> None:
        self.link = link
        self.confinement = confinement
        self.journal = Journal(database, now, confinement.key, sees_all=not confinement.within)
        self.new_id = new_id
        self.outlines = Snapshots(IDLE_SECONDS)
        self.finds = PausedFinds()
        self.cards = PausedCards()
        self.overviews = PausedOverviews()
        self.imports = PausedReads()

    async def session(
        self, plugin: Plugin, progress: Progress = no_progress, started: float | None = None
    ) -> Session:
        """A window's one way to the notes. Raises `CallError` if it cannot be confined as asked."""
        started = trio.current_time() if started is None else started
        session = open_session(plugin, progress, started, self.link.timeout)
        session.now = self.journal.now
        return await self.confinement.confine(session)

    async def read(
        self, work: Callable[[Session], Awaitable[Any]], progress: Progress = no_progress
    ) -> Any:
        """Run `work` on one connection of the plugin."""

        async def run(_: Plugin, session: Session) -> Any:
            return session.answer(await work(session))

        try:
            return await self._run_attached(progress, run)
        except RequestError as error:
            if error.failure is not Failure.UNKNOWN:
                raise
            message = f"{error.message.rstrip('.')}. This was a read, so a retry is safe."
            raise CallError(error.failure, message) from error

    async def _run_attached(
        self,
        progress: Progress,
        run: Callable[[Plugin, Session], Awaitable[T]],
        may_start_over: Callable[[], bool] = lambda: True,
    ) -> T:
        """Wait for a plugin and run on its connection, and on the next if the owner goes away."""
        started, takeovers = trio.current_time(), 0
        while True:
            try:
                plugin = await self.link.attach()
                if isinstance(plugin, NotSent):
                    raise RequestError.unanswered(plugin)
                return await run(plugin, await self.session(plugin, progress, started))
            except RequestError as error:
                takeovers += 1
                lost = error.cause is Cause.OWNER_LOST
                if not lost or takeovers > TAKEOVERS or not may_start_over():
                    raise

    async def write(
        self,
        tool: str,
        arguments: Mapping[str, Any],
        work: Callable[[Write], Awaitable[Any]],
        progress: Progress,
        force: bool = False,
    ) -> dict[str, Any]:
        """Run `work` so that its steps land once, however often this call is repeated.

        Cancelling leaves the steps that were sent to run their course, and the entry open: the
        same call within the hour finishes it.
        """
        try:
            return await self._call(await self.journal.join(tool, arguments), work, progress, force)
        except (StaleEntryError, OtherConfinementError):
            if not force:
                raise
        ticket = await self.journal.join(tool, arguments, afresh=True)
        return await self._call(ticket, work, progress, force=False)

    async def _call(
        self,
        ticket: Ticket,
        work: Callable[[Write], Awaitable[Any]],
        progress: Progress,
        force: bool,
    ) -> dict[str, Any]:
        attempts: dict[str, Attempt] = {}

        def run(plugin: Plugin, session: Session) -> Awaitable[dict[str, Any]]:
            return self._run_on(plugin, session, ticket, work, force, attempts)

        def nothing_in_flight() -> bool:
            return all(attempt.state is not State.UNKNOWN for attempt in attempts.values())

        try:
            result = await self._run_attached(progress, run, nothing_in_flight)
            if _caller_has_gone():  # Perhaps just as the entry closed: see below.
                await self.journal.finish(ticket, None)
            await trio.lowlevel.checkpoint_if_cancelled()
        except StaleEntryError:
            raise  # The entry stays as it is, for its own knowledge base may come back.
        except CallError as error:
            raise await self._fail(ticket, error, attempts) from error
        except trio.Cancelled:
            # The caller will see no result, so its retry must count as a repeat even if the entry
            # has just closed. The shield lasts for one transaction, whose wait is bounded.
            with trio.CancelScope(shield=True), contextlib.suppress(JournalError):
                await self.journal.finish(ticket, None)
            raise
        finally:
            touched = (attempt.target for attempt in attempts.values() if attempt.target)
            self.link.announce(tuple(dict.fromkeys(touched)))
        return result

    async def record_late_outcomes(self) -> None:
        """Settle the steps whose callers have gone. Cancelling leaves the rest in doubt."""
        async for late in self.link.late_outcomes:
            if read := _LATE_READERS.get(late.request_id[: len(WRITE_ID_PREFIX)]):
                ending = read(late.outcome)
                try:
                    if ending:
                        await self.journal.record(late.request_id, ending)
                except JournalError as error:
                    logger.warning("A late reply could not be recorded. %s", error.message)
                self.link.announce(ending.rem_ids[:1] if ending else ())

    async def _run_on(
        self,
        plugin: Plugin,
        session: Session,
        ticket: Ticket,
        work: Callable[[Write], Awaitable[Any]],
        force: bool,
        attempts: dict[str, Attempt],
    ) -> dict[str, Any]:
        locks = CallLocks(plugin, patience=2 * self.link.timeout)
        async with locks.of_entry(ticket.entry):
            entry = await self.journal.own_entry(ticket)
            earlier = entry.attempts.values()
            replayed = entry.calls > 1 and any(attempt.had_effect for attempt in earlier)
            await self._check_knowledge_base(ticket, entry, plugin.info)
            # The notes that it named may be the very ones that it has trashed.
            if not any(attempt.kind is Kind.TRASH and attempt.had_effect for attempt in earlier):
                await remembered_names.check(session, meanings(entry))
            if entry.result is not None and not any(attempt.overwritten for attempt in earlier):
                return await self._close(ticket, entry.result | {"replayed": True}, done=True)
            wanted = frozenset[str]()
            while True:
                steps = StepSender(
                    self.journal,
                    ticket,
                    entry,
                    link=self.link,
                    plugin=plugin,
                    locks=locks,
                    judge=session.notebook.judge,
                    new_id=self.new_id,
                    force=force,
                    resolved=session.resolved,
                    warn=session.warn,
                    stopping_time=stopping_time(session),
                )
                try:
                    async with contextlib.AsyncExitStack() as stack:
                        write = Write(session, steps, Turns(locks, stack))
                        await write.turns.queue_for(wanted, stopping_time(session))
                        result = session.answer(await work(write)) | {"entry": entry.id}
                    break
                except StartOverError as busy:
                    wanted = busy.names
                finally:
                    attempts.update(steps.attempts)
                entry = await self.journal.own_entry(ticket)
            if replayed:
                result["replayed"] = True
            return await self._close(ticket, result, done=not write.unfinished)

    async def _check_knowledge_base(self, ticket: Ticket, entry: Entry, plugin: PluginInfo) -> None:
        if plugin.knowledge_base in (None, entry.knowledge_base):
            return
        if entry.knowledge_base and any(attempt.had_effect for attempt in entry.attempts.values()):
            raise StaleEntryError("RemNote now has another knowledge base open")
        await self.journal.save_knowledge_base(ticket, plugin.knowledge_base)

    async def _close(self, ticket: Ticket, result: dict[str, Any], done: bool) -> dict[str, Any]:
        try:
            if done:
                await self.journal.finish(ticket, State.DONE, result, heard=not _caller_has_gone())
            else:
                await self.journal.finish(ticket, UNFINISHED)
        except JournalError as error:
            warning = f"The journal could not close this entry. {error.message}"
            return result | {"warnings": [*result.get("warnings", ()), warning]}
        return result

    async def _fail(
        self, ticket: Ticket, error: CallError, attempts: Mapping[str, Attempt]
    ) -> CallError:
        failure = failure_report.failure_of(error, attempts.values(), ticket.entry)
        try:
            # The journal also knows what earlier calls sent, which this one may not have reached.
            entry = await self.journal.own_entry(ticket)
            failure = failure_report.failure_of(error, entry.attempts.values(), ticket.entry)
            await self.journal.finish(ticket, failure.failure)
        except JournalLostError as lost:
            return failure_report.unrecorded(
                error, lost, attempts.values(), repeat=ticket.number > 1
            )
        except JournalError as unusable:
            logger.warning("A call's end could not be recorded. %s", unusable.message)
        return failure


def _caller_has_gone() -> bool:
    has_gone = CALLER_HAS_GONE.get()
    return has_gone()
