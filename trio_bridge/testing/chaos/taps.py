"""Listens in on a window's link, journal and log. Nothing here awaits anything of its own."""

import contextvars
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, cast

import trio
from attrs import frozen

from trio_bridge.link.outcomes import NotSent, Outcome
from trio_bridge.link.protocol import Link, Plugin
from trio_bridge.remnote.journal.entries import Journal, Ticket
from trio_bridge.testing.chaos.history import DONE, Call, History, Remark, Request
from trio_bridge.testing.window import CURRENT_CALL, Window

CALLER: contextvars.ContextVar[Call] = contextvars.ContextVar("caller")


def tap(window: Window, history: History) -> None:
    notes = window.bridge.notes
    notes.link = cast(Link, _TappedLink(notes.link, history))
    notes.journal = cast(Journal, _TappedJournal(notes.journal))


@frozen
class _TappedLink:
    _link: Link
    _history: History

    def __getattr__(self, name: str) -> Any:
        return getattr(self._link, name)

    async def attach(self, patience: float | None = None) -> "_TappedPlugin | NotSent":
        """Cancelling leaves nothing behind."""
        plugin = await self._link.attach(patience)
        if isinstance(plugin, NotSent):
            return plugin
        return _TappedPlugin(plugin, self._link.timeout, self._history)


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
        request = Request(call, connection, action, payload, trio.current_time(), seconds)
        call.requests.append(request)
        self._history.add(request)
        # The link makes an id before its first checkpoint, so the call's next id is this one's.
        ids = CURRENT_CALL.get().ids
        position = len(ids)
        try:
            request.outcome = await self._plugin.request(
                action, payload, request_id=request_id, timeout=timeout
            )
            return request.outcome
        finally:
            request.id = request_id or "".join(ids[position : position + 1])
            request.ended = trio.current_time()
            self._history.add(request)


@frozen
class _TappedJournal:
    _journal: Journal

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
        await self._journal.finish(ticket, outcome, *rest, **options)
        call.closed = outcome == DONE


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
