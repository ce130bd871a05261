"""Notices that a note, a tag's notes or a table has changed, by comparing fingerprints.

Cancelling leaves nothing behind, unless a function says otherwise.
"""

import contextlib
import hashlib
from collections.abc import Awaitable, Callable, Iterable, Set

import trio
from attrs import frozen

from trio_bridge.calls import MAX_CALL_SECONDS, CallError, Failure
from trio_bridge.link.outcomes import NotSent
from trio_bridge.link.protocol import Plugin
from trio_bridge.remnote import time_budget
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.errors import NoteNotFoundError, RequestError
from trio_bridge.remnote.jobs.find import Query, find
from trio_bridge.remnote.journal import history
from trio_bridge.remnote.journal.entries import Journal
from trio_bridge.remnote.models import Extra, Placed, View
from trio_bridge.remnote.notes import names, reads, search, tag_names
from trio_bridge.remnote.notes.ancestors import Ancestry
from trio_bridge.remnote.runner import Notes
from trio_bridge.remnote.session import Session

# A fingerprint covers this many of a note's descendants, and of a tag's notes or a table's rows.
MAX_NOTES = 5000
MAX_ROWS = 150

_MAX_TOUCHED = 1000
_MAX_TRACED = 20


@frozen
class Fingerprint:
    """`digest` changes when what was seen does. It is None if time ran out before all was seen."""

    digest: bytes | None
    # The id that the name led to, which spares the next reading a search.
    rem_id: str | None = None
    # Whether one of the notes that were written to belongs here, shown by the plugin or not.
    written: bool = False


Fingerprinter = Callable[[Session, str, Set[str]], Awaitable[Fingerprint]]
"""Takes an id or a name, and the ids of the notes written to since the last fingerprint."""

_NOTHING_THERE = Fingerprint(b"")


async def of_note(session: Session, given: str, touched: Set[str]) -> Fingerprint:
    """A note and its descendants."""
    root = await names.note(session, given)
    walk = session.notebook.walk(root, extras=Extra.CARD | Extra.DOCUMENT | Extra.TAGS)
    notes: list[Placed] = [(-1, root)]
    with trio.move_on_at(time_budget.stopping_time(session)) as limit:
        while not walk.finished and len(notes) <= MAX_NOTES:
            notes += await session.notebook.advance(walk)
    written = any(note.rem_id in touched for _, note in notes)
    if not (written or walk.finished):
        written = await _may_lie_under(session, root.rem_id, touched)
    seen = [
        (level, n.rem_id, n.headline, n.rem_type, n.tags, n.card_direction, n.line)
        for level, n in notes[: MAX_NOTES + 1]
    ]
    return Fingerprint(None if limit.cancelled_caught else _digest(seen), root.rem_id, written)


async def of_tag(session: Session, given: str, touched: Set[str]) -> Fingerprint:
    """The first of a tag's notes."""
    tag = await tag_names.existing(session, given)
    rem_id, listed = tag.tag_rem_id or given, session.abilities.has(Ability.TAGGED_NOTES)
    if session.abilities.has(Ability.VISIBLE_TAGS) and not listed:
        # Such a plugin lists only the documents, which `find` then looks through.
        found = await find(session, Query(tag=rem_id))
        return Fingerprint(_digest((tag, found)), rem_id)
    page = await search.search_by_tag(
        session,
        rem_id,
        result_mode="tagged" if listed else "context",
        limit=MAX_ROWS,
        cursor=None,
        view=View(mode="none", depth=0, child_limit=1, max_length=0),
        timeout=None,
    )
    return Fingerprint(_digest((tag, page.results, page.has_more)), rem_id)


async def of_table(session: Session, given: str, touched: Set[str]) -> Fingerprint:
    """The first of a table's rows, and their number."""
    table = await reads.read_table(
        session, table=given, title=None, limit=MAX_ROWS, offset=0, columns=()
    )
    return Fingerprint(_digest(table), table.table_id)


async def of_history(journal: Journal, session: Session, _: str, touched: Set[str]) -> Fingerprint:
    """The newest entries that this window is shown."""
    return Fingerprint(_digest(await history.recent(journal)))


class Observer:
    """Remembers one thing's last fingerprint. A read that gets no answer shows no change."""

    def __init__(self, notes: Notes, fingerprinter: Fingerprinter, name: str) -> None:
        self.plugin_is_away = False
        self.requests = 0  # What the last fingerprint took.
        # Someone now counts on hearing of changes. If nothing has been seen yet, the first sight
        # is news, since there is no telling what they read before.
        self.is_relied_on = False
        self._notes = notes
        self._fingerprinter = fingerprinter
        self._name = name
        self._digest: bytes | None = None
        self._ids: dict[str, str] = {}  # By connection: the next may hold other notes.
        self._touched: set[str] = set()

    def hear_of(self, touched: Iterable[str]) -> None:
        if len(self._touched) < _MAX_TOUCHED:
            self._touched.update(touched)

    async def has_changed(self) -> bool:
        """Read it again, without waiting for a plugin. Cancelling keeps the last fingerprint."""
        plugin = await self._notes.link.attach(0)
        self.plugin_is_away = isinstance(plugin, NotSent)
        if isinstance(plugin, NotSent):
            return False
        connection, touched = plugin.info.connection_id, frozenset(self._touched)
        fingerprint = await self._try(plugin, self._ids.get(connection, self._name), touched)
        if fingerprint is None:
            return False
        self._touched -= touched
        if fingerprint.digest is None:
            return fingerprint.written
        before, self._digest = self._digest, fingerprint.digest
        changed = before not in (None, fingerprint.digest)
        # After a change the name may mean another note, so it is looked up afresh.
        self._ids = {connection: fingerprint.rem_id} if fingerprint.rem_id and not changed else {}
        return changed or fingerprint.written or (before is None and self.is_relied_on)

    async def _try(self, plugin: Plugin, given: str, touched: Set[str]) -> Fingerprint | None:
        with trio.move_on_after(MAX_CALL_SECONDS):
            try:
                session = await self._notes.session(plugin)
                fingerprint = await self._fingerprinter(session, given, touched)
                self.requests = session.notebook.requests
                return fingerprint
            except CallError as error:
                # The plugin's other errors may be passing ones. Our own refusals are not.
                ours = error.failure is Failure.REFUSED and not isinstance(error, RequestError)
                if ours or isinstance(error, NoteNotFoundError):
                    return _NOTHING_THERE
        return None


async def _may_lie_under(session: Session, root_id: str, touched: Set[str]) -> bool:
    if session.reads_within:  # It must not hear of writes outside.
        touched = (await session.notebook.parents(sorted(touched))).keys()
    if len(touched) > _MAX_TRACED or not session.abilities.has(Ability.PARENTS):
        return bool(touched)
    ancestry = Ancestry(session)
    for rem_id in sorted(touched):
        with contextlib.suppress(NoteNotFoundError):
            above = await ancestry.of(await session.notebook.note(rem_id))
            if any(ancestor.rem_id == root_id for ancestor in above):
                return True
    return False


def _digest(seen: object) -> bytes:
    return hashlib.blake2b(repr(seen).encode(), digest_size=16).digest()
