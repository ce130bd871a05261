"""Listens in on a window's link, journal and log. Nothing here awaits anything of its own."""

import contextvars
import logging
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from functools import partial
from typing import Any, cast

import trio
from attrs import evolve, frozen

from trio_bridge.link.outcomes import LateOutcome, NotSent, Outcome
from trio_bridge.link.protocol import Link, Plugin
from trio_bridge.remnote.journal.database import JournalError
from trio_bridge.remnote.journal.entries import Journal, Ticket
from trio_bridge.remnote.journal.steps import Ending
from trio_bridge.testing.chaos.history import DONE, Call, CallRequest, History, Remark, Wait
from trio_bridge.testing.window import CURRENT_CALL, Window

CALLER: contextvars.ContextVar[Call] = contextvars.ContextVar("caller")


def tap(window: Window, history: History) -> None:
    notes = window.bridge.notes
    notes.link = cast(Link, _TappedLink(notes.link, history))
    notes.journal = cast(Journal, _TappedJournal(notes.journal, history))


@contextmanager
def _waiting(history: History, wait: Wait) -> Iterator[Wait]:
    history.waits.append(wait)
    try:
        yield wait
    finally:
        history.waits.remove(wait)


@frozen
class _TappedLink:
    _link: Link
    _history: History

    def __getattr__(self, name: str) -> Any:
        return getattr(self._link, name)

    async def attach(self, patience: float | None = None) -> "_TappedPlugin | NotSent":
        """Cancelling leaves nothing behind."""
        with _waiting(self._history, Wait(CALLER.get(), "plugin")):
            plugin = await self._link.attach(patience)
        if isinstance(plugin, NotSent):
            return plugin
        return _TappedPlugin(plugin, self._link.timeout, self._history)

    async def wait_late_outcome(self, request_id: str) -> LateOutcome | None:
        """Cancelling loses nothing."""
        with _waiting(self._history, Wait(CALLER.get(), "late reply", request_id)):
            return await self._link.wait_late_outcome(request_id)


@frozen
class _TappedPlugin:
    _plugin: Plugin
    _timeout: float
    _history: History

    def __getattr__(self, name: str) -> Any:
        return getattr(self._plugin, name)

    async def request(
        self,
        action: str,
        payload: Mapping[str, Any],
        *,
        request_id: str | None = None,
        timeout: float | None = None,
    ) -> Outcome:
        """Cancelling is passed on, and recorded."""
        call, connection = CALLER.get(), self._plugin.info.connection_id
        seconds = self._timeout if timeout is None else timeout
        request = CallRequest(call, connection, action, payload, trio.current_time(), seconds)
        request.knowledge_base = self._plugin.info.knowledge_base
        call.requests.append(request)
        self._history.add(request)
        self._history.in_flight.append(request)
        # The link makes an id before its first checkpoint, so the call's next id is this one's.
        request.id, running = request_id or "", CURRENT_CALL.get()
        running.on_next_id = None if request_id else partial(setattr, request, "id")
        request.after_cancellation = running.interruption is not None
        try:
            request.outcome = await self._plugin.request(
                action, payload, request_id=request_id, timeout=timeout
            )
            return request.outcome
        finally:
            request.ended = trio.current_time()
            self._history.in_flight.remove(request)
            self._history.add(request)

    @asynccontextmanager
    async def hold(self, name: str, patience: float) -> AsyncIterator[NotSent | None]:
        """Cancelling gives up the lock, or the place in its queue."""
        wanted = Wait(CALLER.get(), "lock", name, self._plugin.info.connection_id)
        async with AsyncExitStack() as stack:
            with _waiting(self._history, wanted):
                failure = await stack.enter_async_context(self._plugin.hold(name, patience))
            if failure is None:
                stack.enter_context(_waiting(self._history, evolve(wanted, granted=True)))
            yield failure


@frozen
class _TappedJournal:
    _journal: Journal
    _history: History

    def __getattr__(self, name: str) -> Any:
        return getattr(self._journal, name)

    async def join(self, *arguments: Any, **options: Any) -> Ticket:
        """Cancelling changes nothing."""
        ticket = await self._journal.join(*arguments, **options)
        CALLER.get().entry = ticket.entry
        return ticket

    async def finish(self, ticket: Ticket, outcome: str | None, *rest: Any, **options: Any) -> None:
        """Cancelling changes nothing."""
        call = CALLER.get()
        call.closing = call.closing or outcome == DONE
        try:
            await self._journal.finish(ticket, outcome, *rest, **options)
        except JournalError:
            call.unrecorded = True
            raise
        call.closed = outcome == DONE

    async def record(self, request_id: str, ending: Ending) -> None:
        """Cancelling changes nothing."""
        try:
            await self._journal.record(request_id, ending)
        except JournalError:
            for request in self._history.requests:
                request.unrecorded |= request.step_id == request_id
            raise


class _Listener(logging.Handler):
    def __init__(self, history: History) -> None:
        super().__init__(logging.WARNING)
        self._history = history

    def emit(self, record: logging.LogRecord) -> None:
        self._history.add(Remark("log", detail=record.getMessage().partition("\n")[0]))
        if record.levelno >= logging.ERROR:
            self._history.violate("bugs", self.format(record))


@contextmanager
def tap_log(history: History) -> Iterator[None]:
    """Take the bridge's warnings into the history. An error is a bug that it has survived."""
    logger, listener = logging.getLogger("trio_bridge"), _Listener(history)
    level, propagate = logger.level, logger.propagate
    logger.addHandler(listener)
    logger.setLevel(logging.WARNING)
    logger.propagate = False
    try:
        yield
    finally:
        logger.removeHandler(listener)
        logger.setLevel(level)
        logger.propagate = propagate
