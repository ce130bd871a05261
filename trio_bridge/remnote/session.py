"""One call's conversation with one connection of the plugin, and the way in for a read."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

import trio
from attrs import frozen

from trio_bridge.calls import CallError, Failure, NotFoundError, Progress
from trio_bridge.link.outcomes import Cause, Done, NotSent, Refused, Unknown
from trio_bridge.link.protocol import Link, Plugin
from trio_bridge.remnote.classic.dialects import Dialect, Feature
from trio_bridge.remnote.models import Item, convert
from trio_bridge.results import clip, plain

# A call whose owner went away starts over with the next one, this many times at most.
TAKEOVERS = 2

_FIXES = {
    "Write operations are disabled": "Turn on write operations in the plugin's settings",
    "Replace operation is disabled": "Turn on the replace operation in the plugin's settings",
    "Note not found": "Check the id; remnote_search finds ids",
    "Unknown action": "Update the plugin in RemNote",
}


class RequestError(CallError):
    """A request did not end as done."""

    def __init__(self, outcome: Refused | NotSent | Unknown) -> None:
        self.cause: Cause | None = None
        self.plugin_error = ""
        if isinstance(outcome, Refused):
            self.plugin_error = outcome.error
            fix = next((f" {f}." for error, f in _FIXES.items() if error in outcome.error), "")
            said = clip(outcome.error, 1000).rstrip(".")
            super().__init__(Failure.REFUSED, f"The plugin answered: {said}.{fix}")
        else:
            self.cause = outcome.cause
            sent = isinstance(outcome, Unknown)
            super().__init__(Failure.UNKNOWN if sent else Failure.NOT_SENT, outcome.reason)


class NoteNotFoundError(RequestError, NotFoundError):
    """No note has this id."""


class NoTableError(RequestError, NotFoundError):
    """No note has this id or title, or the note is not a table."""


def plugin_said(error: CallError, *phrases: str) -> bool:
    """Whether the plugin refused with any of these words. It has no error codes."""
    said = error.plugin_error if isinstance(error, RequestError) else ""
    return any(phrase in said for phrase in phrases)


def _error_of(outcome: Refused | NotSent | Unknown) -> RequestError:
    said = outcome.error if isinstance(outcome, Refused) else ""
    if "note not found" in said.lower():
        return NoteNotFoundError(outcome)
    if said.startswith("Table not found") or said.endswith("not a table"):
        return NoTableError(outcome)
    return RequestError(outcome)


@frozen
class Resolved:
    """The note that a title or path was taken to mean."""

    given: str
    rem_id: str
    path: str


class Session:
    """Nothing learned here outlives the call: the next connection may hold other notes."""

    def __init__(self, plugin: Plugin, progress: Progress, started: float) -> None:
        self.plugin = plugin
        self.started = started  # When the call began, by trio's clock.
        self.dialect = Dialect.of(plugin.info)
        self.progress = progress
        self.warnings: list[str] = []
        self.resolved: dict[str, Resolved] = {}
        # Names by id. A tag that search misses can still be found on the notes that carry it.
        self.tags_seen: dict[str, str] = {}

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    async def ask(
        self, action: str, payload: Mapping[str, Any], timeout: float | None = None
    ) -> Any:
        """Send a request that changes no note, so that cancelling leaves nothing behind.

        Members that are None are left out.
        """
        payload = {name: value for name, value in payload.items() if value is not None}
        outcome = await self.plugin.request(action, payload, timeout=timeout)
        if isinstance(outcome, Done):
            return outcome.result
        raise _error_of(outcome)

    async def note(self, rem_id: str) -> Item:
        """Read a note without its children. Cancelling leaves nothing behind."""
        payload = {"remId": rem_id, "depth": 0, **self.dialect.content("none")}
        return self._see(convert(await self.ask("read_note", payload), Item))

    async def tree(self, rem_id: str, depth: int, child_limit: int) -> Item:
        """Read a note with its descendants' ids. Cancelling leaves nothing behind.

        The plugin cuts at `child_limit` silently; before 0.6 it does not cut at all.
        """
        self.dialect.require(Feature.STRUCTURED_READ)
        payload = {"remId": rem_id, "depth": depth, "childLimit": child_limit}
        raw = await self.ask("read_note", payload | self.dialect.content("structured"))
        return self._see(convert(raw, Item))

    def answer(self, result: object) -> Any:
        """Add what the call learned on its way. Text results say it in their own words."""
        if isinstance(result, str):
            return result
        extras = {"resolved": plain(tuple(self.resolved.values())), "warnings": self.warnings}
        answer = plain(result)
        for name, values in extras.items():
            if values:
                answer[name] = [*answer.get(name, ()), *values]
        return answer

    def _see(self, item: Item) -> Item:
        for note in (item, *item.content_structured):
            self.tags_seen.update((t.tag_rem_id, t.name) for t in note.tags if t.tag_rem_id)
        return item


async def attach(link: Link, progress: Progress, started: float) -> Session:
    """Wait for a plugin, and pin a call to its connection. Cancelling leaves nothing behind."""
    plugin = await link.attach()
    if isinstance(plugin, NotSent):
        raise RequestError(plugin)
    return Session(plugin, progress, started)


async def run_read(
    link: Link, work: Callable[[Session], Awaitable[Any]], progress: Progress
) -> Any:
    """Run `work` on one connection of the plugin. Cancelling leaves nothing behind."""
    started, takeovers = trio.current_time(), 0
    while True:
        try:
            session = await attach(link, progress, started)
            return session.answer(await work(session))
        except RequestError as error:
            takeovers += 1
            if error.cause is Cause.OWNER_LOST and takeovers <= TAKEOVERS:
                continue
            if error.failure is not Failure.UNKNOWN:
                raise
            message = f"{error.message.rstrip('.')}. This was a read, so a retry is safe."
            raise CallError(error.failure, message) from error
