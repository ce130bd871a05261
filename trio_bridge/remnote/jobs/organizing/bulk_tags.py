"""Changes the tags of many notes, a few notes at a time."""

import itertools
from collections.abc import Awaitable, Callable, Mapping, Sequence

from attrs import define, field

from trio_bridge.calls import CallError, refuse
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.changes import MakeTag, Retag
from trio_bridge.remnote.concurrency import each
from trio_bridge.remnote.jobs.organizing.skipped_notes import NotesByReason, concerns_one_note
from trio_bridge.remnote.journal.entries import Journal
from trio_bridge.remnote.models import Item, Tag, TagMatch
from trio_bridge.remnote.notes import tag_names
from trio_bridge.remnote.session import Session, Write
from trio_bridge.remnote.time_budget import Meter, check_time
from trio_bridge.remnote.titles import carried, case_warning, lacked

Wishes = Mapping[str, Mapping[str, bool]]
"""For each note's id, tag names and whether the note is to have them."""

_AddAndRemove = tuple[tuple[Tag, ...], tuple[Tag, ...]]


@define
class BulkTags:
    session: Session
    wishes: Wishes
    read: dict[str, Item]  # Notes that the job has just read.
    failures: NotesByReason
    meter: Meter
    tagged: set[str] = field(factory=set)
    finished: list[str] = field(factory=list)
    new_tags: list[str] = field(factory=list)
    _tags: dict[str, Tag] = field(factory=dict)
    _seeded: set[tuple[str, str]] = field(factory=set)

    async def preview(self, journal: Journal) -> None:
        """Work out what `apply` would do. Cancelling leaves nothing behind."""
        self.new_tags = await self._look_up(journal)

        async def consider(rem_id: str) -> None:
            if any(self._differences(note := await self._note(rem_id))):
                await self.session.check(Retag(note))
                self.tagged.add(rem_id)

        await each(lambda rem_id: self._guard(rem_id, consider), list(self.wishes))

    async def apply(self, write: Write) -> None:
        """Cancelling keeps the tags already made or changed, and a repeat does the rest."""
        # Looking up first refuses a bad name before any other has been made.
        await self._look_up(write.steps.journal)
        for name, notes in self._added().items():
            change = MakeTag(name)
            if not self.session.abilities.has(Ability.TAG_IDS):
                await self._seed(write, name, notes)
            elif name not in self._tags or write.steps.attempted(change.step_name):
                check_time(self.session)
                self._tags[name], is_new = await write.apply(change.step_name, change)
                if is_new:
                    self.new_tags.append(name)
        earlier = set(write.steps.facts.get("retagged", ()))

        async def retag(rem_id: str) -> None:
            name = f"tags of {rem_id}"
            attempt = write.steps.attempts.get(name)
            if rem_id not in earlier or (attempt and attempt.overwritten):
                await self._retag(write, name, await self._note(rem_id))
            elif write.steps.attempted(name):
                self.tagged.add(rem_id)
            self.finished.append(rem_id)

        await each(lambda rem_id: self._guard(rem_id, retag), list(self.wishes))

    def _added(self) -> dict[str, list[str]]:
        notes: dict[str, list[str]] = {}
        for rem_id, wishes in self.wishes.items():
            for name in (name for name, wanted in wishes.items() if wanted):
                notes.setdefault(name, []).append(rem_id)
        return notes

    async def _look_up(self, journal: Journal) -> list[str]:
        """Find the tags to add, and give the titles of those that do not exist."""
        abilities, by_title, missing = self.session.abilities, await self._respell(journal), []
        for title in self._added():
            note = by_title[title].note
            if not abilities.has(Ability.TAG_IDS):
                missing += [] if note or await journal.made_tags(title) else [title]
            elif note is None:
                if problem := abilities.tag_name_problem(title):
                    raise refuse(problem)
                missing.append(title)
            elif note.title == title:
                self._tags[title] = Tag(tag_rem_id=note.rem_id, name=title)
        for title in missing:
            if warning := case_warning(title, [*by_title[title].similar, *missing]):
                self.session.warn(warning)
        return missing

    async def _respell(self, journal: Journal) -> dict[str, TagMatch]:
        """Put titles in place of the names as typed, and give the tags to add by their titles."""
        session, added = self.session, list(self._added())
        removed = [
            n for n in dict.fromkeys(itertools.chain(*self.wishes.values())) if n not in added
        ]
        own = dict.fromkeys(tag.name for note in self.read.values() for tag in note.tags)
        titles: dict[str, str] = {}

        async def to_add(name: str) -> TagMatch:
            check_time(session)
            match = await session.notebook.match_tag(journal, name)
            titles[name] = match.title
            return match

        async def to_remove(name: str) -> None:
            check_time(session)
            titles[name] = await tag_names.title_to_remove(session, journal, name, own)

        await tag_names.check_no_ids(session, added)
        matches = await each(to_add, added)
        await each(to_remove, removed)
        self.wishes = {rem_id: _by_title(typed, titles) for rem_id, typed in self.wishes.items()}
        return {match.title: match for match in matches}

    async def _seed(self, write: Write, name: str, notes: Sequence[str]) -> None:
        """Apply a tag to one note, alone: two requests at once would each make a missing tag."""
        check_time(self.session)
        tags = (Tag(name=name),)
        async with self.session.notebook.reserve_tag(write.steps, name) as reserved:
            for rem_id in notes:
                step = f"tag {name!r} on {rem_id}"
                self._seeded.add((rem_id, name))
                try:
                    note = await self._note(rem_id)
                    if not (write.steps.attempted(step) or lacked(note, tags)):
                        continue
                    await write.apply(step, Retag(note, tags, new_tags=reserved.missing))
                except CallError as error:
                    self._fail(rem_id, error)
                else:
                    self.tagged.add(rem_id)
                    self.new_tags += await reserved.created()
                    return

    async def _retag(self, write: Write, name: str, note: Item) -> None:
        add, remove = (
            self._wished(note.rem_id) if write.steps.attempted(name) else self._differences(note)
        )
        if add or remove:
            await write.apply(name, Retag(note, add, remove))
            self.tagged.add(note.rem_id)

    def _wished(self, rem_id: str) -> _AddAndRemove:
        wishes = {n: w for n, w in self.wishes[rem_id].items() if (rem_id, n) not in self._seeded}
        add = [self._tags.get(name, Tag(name=name)) for name, wanted in wishes.items() if wanted]
        return tuple(add), tuple(Tag(name=name) for name, wanted in wishes.items() if not wanted)

    def _differences(self, note: Item) -> _AddAndRemove:
        add, remove = self._wished(note.rem_id)
        if not self.session.abilities.has(Ability.VISIBLE_TAGS):
            return add, remove
        return lacked(note, add), carried(note, remove)

    async def _note(self, rem_id: str) -> Item:
        check_time(self.session)
        if rem_id not in self.read:
            self.read[rem_id] = await self.session.notebook.note(rem_id)
        return self.read[rem_id]

    async def _guard(self, rem_id: str, work: Callable[[str], Awaitable[None]]) -> None:
        try:
            await work(rem_id)
        except CallError as error:
            self._fail(rem_id, error)
        await self.meter.advance("Tagging notes")

    def _fail(self, rem_id: str, error: CallError) -> None:
        if not concerns_one_note(error):
            raise error
        self.failures.add(f"Tags not set. {error.message}", rem_id)


def _by_title(wishes: Mapping[str, bool], titles: Mapping[str, str]) -> dict[str, bool]:
    titled: dict[str, bool] = {}
    for name, wanted in wishes.items():
        title = titles[name]
        if titled.setdefault(title, wanted) != wanted:
            raise refuse(f"The tag {title!r} is both added and removed, under two spellings.")
    return titled
