"""Runs a write call from joining its journal entry to closing it. Reads need only session.py."""

import contextlib
import logging
import uuid
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

import trio

from trio_bridge.calls import CALLER_HAS_GONE, CallError, Progress
from trio_bridge.link.outcomes import Cause
from trio_bridge.link.protocol import Link
from trio_bridge.remnote.jobs.outline_cache import Snapshots
from trio_bridge.remnote.journal import failure_report
from trio_bridge.remnote.journal.database import Database, JournalError, JournalLostError
from trio_bridge.remnote.journal.entries import Journal, Ticket
from trio_bridge.remnote.journal.rows import UNFINISHED
from trio_bridge.remnote.journal.step_sender import WRITE_ID_PREFIX, Write, entry_turn
from trio_bridge.remnote.journal.steps import Attempt, State
from trio_bridge.remnote.models import written
from trio_bridge.remnote.session import TAKEOVERS, RequestError, Session, attach

logger = logging.getLogger(__name__)


class Notes:
    """What one window keeps between calls."""

    def __init__(
        self,
        link: Link,
        database: Database,
        new_id: Callable[[], uuid.UUID],
        now: Callable[[], float],
    ) -> None:
        self.link = link
        self.journal = Journal(database, now)
        self.new_id = new_id
        self.outlines = Snapshots()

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
        ticket = await self.journal.join(tool, arguments)
        attempts: dict[str, Attempt] = {}
        try:
            result = await self._run(ticket, work, progress, force, attempts)
            if _caller_has_gone():  # Perhaps just as the entry closed: see below.
                await self.journal.finish(ticket, None)
            await trio.lowlevel.checkpoint_if_cancelled()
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
            if late.request_id.startswith(WRITE_ID_PREFIX):
                try:
                    await self.journal.record(late.request_id, late.outcome)
                except JournalError as error:
                    logger.warning("A late reply could not be recorded. %s", error.message)
                made = written(getattr(late.outcome, "result", None)).rem_ids
                self.link.announce(made[:1])

    async def _run(
        self,
        ticket: Ticket,
        work: Callable[[Write], Awaitable[Any]],
        progress: Progress,
        force: bool,
        attempts: dict[str, Attempt],
    ) -> dict[str, Any]:
        started, takeovers = trio.current_time(), 0
        while True:
            try:
                session = await attach(self.link, progress, started)
                async with entry_turn(session, self.link, ticket.entry):
                    return await self._take_turn(ticket, work, session, force, attempts)
            except RequestError as error:
                takeovers += 1
                in_flight = any(attempt.state is State.UNKNOWN for attempt in attempts.values())
                if error.cause is not Cause.OWNER_LOST or in_flight or takeovers > TAKEOVERS:
                    raise

    async def _take_turn(
        self,
        ticket: Ticket,
        work: Callable[[Write], Awaitable[Any]],
        session: Session,
        force: bool,
        attempts: dict[str, Attempt],
    ) -> dict[str, Any]:
        entry = await self.journal.own_entry(ticket)
        earlier = entry.attempts.values()
        if entry.result is not None and not any(attempt.overwritten for attempt in earlier):
            return await self._close(ticket, entry.result | {"replayed": True}, done=True)
        replayed = entry.calls > 1 and any(attempt.had_effect for attempt in earlier)
        write = Write(session, self.link, self.journal, ticket, entry, self.new_id, force)
        try:
            result = session.answer(await work(write)) | {"entry": entry.id}
        finally:
            attempts.update(write.attempts)
        if replayed:
            result["replayed"] = True
        return await self._close(ticket, result, done=not write.unfinished)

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
