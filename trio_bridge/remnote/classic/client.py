"""One call's requests that change no note. Cancelling leaves nothing behind."""

from collections.abc import Callable, Mapping
from typing import Any

from attrs import evolve

from trio_bridge.link.outcomes import Done, Outcome, Refused
from trio_bridge.link.protocol import Plugin
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.classic import refusals
from trio_bridge.remnote.classic.dialects import Dialect
from trio_bridge.remnote.classic.replies import convert
from trio_bridge.remnote.errors import RequestError
from trio_bridge.remnote.models import Item, Permissions, View


class Client:
    def __init__(self, plugin: Plugin, warn: Callable[[str], None]) -> None:
        self.dialect = Dialect.of(plugin.info)
        self.warn = warn
        self.requests = 0
        # Names by id. A tag that search misses can still be found on the notes that carry it.
        self.tags_seen: dict[str, str] = {}
        self.plugin = plugin

    async def ask(
        self, action: str, payload: Mapping[str, Any], timeout: float | None = None
    ) -> Any:
        """Members that are None are left out."""
        self.requests += 1
        payload = {name: value for name, value in payload.items() if value is not None}
        return _result_of(await self.plugin.request(action, payload, timeout=timeout))

    async def note(self, rem_id: str) -> Item:
        payload = {"remId": rem_id, "depth": 0, **self.dialect.content("none")}
        return self._see(convert(await self.ask("read_note", payload), Item))

    async def tree(
        self, rem_id: str, depth: int, child_limit: int, timeout: float | None = None
    ) -> Item:
        """A note with its descendants' ids.

        The plugin cuts at `child_limit` silently; before 0.6 it does not cut at all.
        """
        self.dialect.require(Ability.CHILD_IDS)
        payload = {"remId": rem_id, "depth": depth, "childLimit": child_limit}
        raw = await self.ask("read_note", payload | self.dialect.content("structured"), timeout)
        return self._see(convert(raw, Item))

    async def read(self, rem_id: str, view: View) -> Item:
        view = evolve(view, depth=0) if view.mode == "none" else view
        payload = {"remId": rem_id, **self.dialect.view(view)}
        return convert(await self.ask("read_note", payload), Item)

    def _see(self, item: Item) -> Item:
        for note in (item, *item.content_structured):
            self.tags_seen.update((t.tag_rem_id, t.name) for t in note.tags if t.tag_rem_id)
        return item


async def read_permissions(plugin: Plugin, timeout: float | None = None) -> Permissions:
    """Every version takes this request, even one whose dialect cannot be told."""
    return convert(_result_of(await plugin.request("get_status", {}, timeout=timeout)), Permissions)


def _result_of(outcome: Outcome) -> Any:
    if isinstance(outcome, Done):
        return outcome.result
    if isinstance(outcome, Refused):
        raise refusals.of_read(outcome.error)
    raise RequestError.unanswered(outcome)
