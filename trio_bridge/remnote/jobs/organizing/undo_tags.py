"""Takes back the tags that a step added or removed, where they are still so.

Cancelling leaves a change in doubt once it is sent.
"""

import contextlib
from collections.abc import Callable

import trio

from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.changes import Retag
from trio_bridge.remnote.errors import NoteNotFoundError
from trio_bridge.remnote.journal.steps import Attempt
from trio_bridge.remnote.models import Tag
from trio_bridge.remnote.notes import tag_names
from trio_bridge.remnote.session import Write
from trio_bridge.remnote.time_budget import check_time
from trio_bridge.remnote.titles import carried, lacked, searchable

TAG_CHANGED = "A tag has been changed or deleted since, and that tag was left."


class TagUndoer:
    """`leave` hears of a step that is taken back only in part."""

    def __init__(self, write: Write, leave: Callable[[Attempt, str], None]) -> None:
        self._write = write
        self._session = write.session
        self._leave = leave
        self._tags: dict[Tag, Tag | None] = {}
        self._by_name = trio.Lock()

    async def take_back(self, attempt: Attempt, name: str) -> str | None:
        self._session.abilities.require(Ability.VISIBLE_TAGS)
        note = await self._session.notebook.note(attempt.target or "")
        if self._write.steps.attempted(name):  # It may have landed, so the note is no guide.
            sent = self._write.steps.attempts[name]
            add, remove = _tags(sent, "added"), _tags(sent, "removed")
        else:
            add = lacked(note, _tags(attempt, "removed"))
            remove = carried(note, _tags(attempt, "added"))
        add = tuple([found for tag in add if (found := await self.existing(tag))])
        if not (add or remove):
            return TAG_CHANGED
        # A plugin that takes names makes a missing tag, once for each request that is running.
        alone = add and not self._session.abilities.has(Ability.TAG_IDS)
        async with self._by_name if alone else contextlib.nullcontext():
            check_time(self._session)
            await self._write.apply(name, Retag(note, add, remove, reverses=attempt.id))
        if len(add) + len(remove) < tag_count(attempt):
            self._leave(attempt, TAG_CHANGED)
        return None

    async def existing(self, tag: Tag) -> Tag | None:
        """The tag as this connection knows it: the plugin takes any id and says done."""
        if tag not in self._tags:
            try:
                self._tags[tag] = await self._look_up(tag)
            except NoteNotFoundError:
                self._tags[tag] = None
        return self._tags[tag]

    async def _look_up(self, tag: Tag) -> Tag | None:
        session, journal = self._session, self._write.steps.journal
        if tag.tag_rem_id:
            return await tag_names.recalled(session, tag)
        if found := await session.notebook.find_tag(journal, tag.name):
            return Tag(tag_rem_id=found.rem_id, name=found.title)
        # Search misses short names and new notes, where the plugin's own look-up does not.
        hidden = not searchable(tag.name) or await journal.made_tags(tag.name)
        return tag if hidden and not session.abilities.has(Ability.TAG_IDS) else None


def _tags(attempt: Attempt, member: str) -> tuple[Tag, ...]:
    stored = (attempt.undo or {}).get(member, ())
    return tuple(Tag(tag_rem_id=tag.get("tagRemId"), name=tag["name"]) for tag in stored)


def tag_count(attempt: Attempt) -> int:
    return len(_tags(attempt, "added") + _tags(attempt, "removed"))
