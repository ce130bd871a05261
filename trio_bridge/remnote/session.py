"""One call's conversation with one connection of the plugin."""

from collections.abc import Mapping
from typing import Any

from attrs import frozen

from trio_bridge.calls import CallError, Failure, Progress
from trio_bridge.link.outcomes import Cause, Done, NotSent, Refused, Unknown
from trio_bridge.link.protocol import Plugin
from trio_bridge.remnote.dialects import Dialect, Feature
from trio_bridge.remnote.models import Item, convert
from trio_bridge.results import clip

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
        if isinstance(outcome, Refused):
            fix = next((f" {f}." for error, f in _FIXES.items() if error in outcome.error), "")
            said = clip(outcome.error, 1000).rstrip(".")
            super().__init__(Failure.REFUSED, f"The plugin answered: {said}.{fix}")
        else:
            self.cause = outcome.cause
            sent = isinstance(outcome, Unknown)
            super().__init__(Failure.UNKNOWN if sent else Failure.NOT_SENT, outcome.reason)


class NoteNotFoundError(RequestError):
    """No note has this id."""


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
        if isinstance(outcome, Refused) and "note not found" in outcome.error.lower():
            raise NoteNotFoundError(outcome)
        raise RequestError(outcome)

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

    def _see(self, item: Item) -> Item:
        for note in (item, *item.content_structured):
            self.tags_seen.update((t.tag_rem_id, t.name) for t in note.tags if t.tag_rem_id)
        return item
