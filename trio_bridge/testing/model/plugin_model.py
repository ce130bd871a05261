"""The plugin's side of a request: which action runs, whether it may, and what goes back."""

import itertools
import time
from collections.abc import Callable, Mapping
from typing import Any, get_args

import attrs

from . import aliasing, creating, journal, organising, reading, searching, tables, tagging, updating
from .cursors import Snapshots
from .javascript import UNDEFINED, Json, Thrown, cannot_read, nullish, to_string
from .knowledge_base import KnowledgeBase
from .payload import Payload
from .request import RunningRequest, Steps
from .search_index import SearchKind
from .settings import PluginSettings
from .versions import OLDEST, Version

#: How long any-word search takes to show a new note, in seconds.
LIVE_INDEX_LAG = 2.0


@attrs.frozen
class _Action:
    run: Callable[[RunningRequest], Steps]
    #: The member that the plugin reads first, which its error names when there is no payload.
    first_member: str
    since: int = OLDEST
    writes: bool = True


def _read(
    look: Callable[[RunningRequest], Json], first_member: str, since: int = OLDEST
) -> _Action:
    """A read sees the notes as they are when it starts, and then pays for each that it saw."""

    def run(request: RunningRequest) -> Steps:
        result = look(request)
        if request.touched:
            yield from itertools.repeat(0, len(request.touched) - 1)
            yield request.calls
        return result

    return _Action(run, first_member, since, writes=False)


_ACTIONS = {
    "search": _read(searching.search, "query"),
    "read_note": _read(reading.read_note, "remId"),
    "create_note": _Action(creating.create_note, "title"),
    "update_note": _Action(aliasing.update_note, "remId"),
    "append_journal": _Action(journal.append_journal, "content"),
    "search_by_tag": _read(searching.search_by_tag, "tagRemId", since=6),
    "read_table": _read(tables.read_table, "tableRemId", since=11),
    "insert_children": _Action(updating.insert_children, "parentRemId", since=15),
    "replace_children": _Action(updating.replace_children, "parentRemId", since=15),
    "update_tags": _Action(tagging.update_tags, "remId", since=15),
    "list_children": _read(reading.list_children, "parentRemId", since=16),
    "move_note": _Action(organising.move_note, "remId", since=16),
    "set_document_status": _Action(organising.set_document_status, "remId", since=16),
    "set_property": _Action(tables.set_property, "remId", since=17),
}


class PluginModel:
    """One version of the plugin, running over a knowledge base.

    `now` gives seconds on any steady clock; it times the search index and the cursors. The
    attributes `settings`, `search`, `index_lag` and `reported_version` may be changed at any time.
    """

    def __init__(
        self,
        knowledge_base: KnowledgeBase,
        version: str = "0.17.0",
        *,
        search: SearchKind = "all-words",
        now: Callable[[], float] = time.monotonic,
    ) -> None:
        if search not in get_args(SearchKind):
            raise ValueError(f"Unknown kind of search {search!r}. Use 'all-words' or 'any-word'.")
        self.knowledge_base = knowledge_base
        self.version = Version.parse(version)
        self.reported_version = self.version.reported
        self.settings = PluginSettings.defaults(self.version)
        self.search = search
        self.index_lag = LIVE_INDEX_LAG if search == "any-word" else 0.0
        self._now = now
        self._snapshots = Snapshots()

    @property
    def hello(self) -> Json | None:
        """The first frame on each connection, if this version sends one."""
        if not self.version.says_hello:
            return None
        return {"type": "hello", "version": self.reported_version}

    def answer(self, frame: Mapping[str, Any]) -> Json:
        """Run `{"action", "payload"}` to its end, and return `{"result"}` or `{"error"}`."""
        steps = self.steps(frame)
        try:
            while True:
                next(steps)
        except StopIteration as finished:
            answer: Json = finished.value
            return answer

    def steps(self, frame: Mapping[str, Any]) -> Steps:
        """As `answer`, but pause after each note touched.

        Requests can interleave at the pauses. Abandoning a write leaves what it has done so far,
        on every version: whether RemNote would undo head's transactions is not known.
        """
        try:
            return {"result": (yield from self._run(frame))}
        except Thrown as error:
            return {"error": str(error)}
        except RecursionError:
            # Only turning an absurdly nested member into a string recurses.
            return {"error": "Maximum call stack size exceeded"}

    def _run(self, frame: Mapping[str, Any]) -> Steps:
        name, payload = frame.get("action", UNDEFINED), frame.get("payload", UNDEFINED)
        if name == "get_status":
            return self._status()
        action = _ACTIONS.get(name) if isinstance(name, str) else None
        if action is None or self.version.minor < action.since:
            raise Thrown(f"Unknown action: {to_string(name)}")
        if nullish(payload):
            by_name = name == "search_by_tag" and not self.version.tags_by_id
            raise cannot_read(payload, "tag" if by_name else action.first_member)
        if (
            action.writes
            and self.version.gates_writes
            and not self.settings.accept_write_operations
        ):
            raise Thrown("Write operations are disabled in Automation Bridge settings")
        request = RunningRequest(
            name,
            Payload(payload if isinstance(payload, dict) else {}),
            self.knowledge_base,
            self.version,
            self.settings,
            self._snapshots,
            self.search,
            self.index_lag,
            self._now,
        )
        return (yield from action.run(request))

    def _status(self) -> Json:
        status: Json = {"connected": True, "pluginVersion": self.reported_version}
        if self.version.gates_writes:
            status["acceptWriteOperations"] = self.settings.accept_write_operations
            status["acceptReplaceOperation"] = self.settings.accept_replace_operation
        return status
