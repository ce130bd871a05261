"""Finds the note that a name means, and makes a missing one once: a tag, a stub, or the trash.

Cancelling keeps the notes already made. One that is half made is finished by the next call, in any
window, that wants the same name.
"""

from collections.abc import Sequence

import trio
from attrs import evolve, frozen

from trio_bridge.remnote.bundled import content, items, markers, searches
from trio_bridge.remnote.bundled import tags as tag_search
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.content import Content
from trio_bridge.remnote.bundled.creation import Creation
from trio_bridge.remnote.bundled.markers import TRASH_TITLE
from trio_bridge.remnote.bundled.records import records
from trio_bridge.remnote.bundled.sending import Writing
from trio_bridge.remnote.bundled.trash import trash_id
from trio_bridge.remnote.changes import MakeTag
from trio_bridge.remnote.journal.steps import Attempt, Ending, Kind, State, Step
from trio_bridge.remnote.models import Extra, Item, Tag
from trio_bridge.remnote.titles import case_warning, same_title


def lock_of(title: str) -> str:
    return f"tag {title}"


async def tag(writing: Writing, name: str) -> tuple[Tag, bool]:
    """The tag that a typed name means, and whether this entry made it."""
    match = await tag_search.match(writing.client, name)
    title, step = match.title, MakeTag(match.title).step_name
    rem_id = match.note.rem_id if match.note else None
    if rem_id is None:
        markers.check_free(title, at_top_level=True)
    rem_id = await _found_or_made(writing, step, title, rem_id)
    is_ours = writing.steps.attempted(step) and rem_id in writing.steps.attempts[step].rem_ids
    if is_ours and (warning := case_warning(title, match.similar)):
        writing.client.warn(warning)
    return Tag(tag_rem_id=rem_id, name=title), is_ours


async def tags(writing: Writing, names: Sequence[str]) -> tuple[tuple[Tag, ...], tuple[str, ...]]:
    """The tags that these names mean, and the titles of those that this entry made."""
    found = dict([await tag(writing, name) for name in names])
    return tuple(found), tuple(each.name for each, is_ours in found.items() if is_ours)


async def referred_to(writing: Writing, title: str) -> str:
    """The id of a note with this title, by preference at the top level, or else of a new one."""
    if title not in writing.titled:
        note = await tag_search.find(writing.client, title)
        note = note or await _oldest_titled(writing.client, title)
        if note is None:
            markers.check_free(title, at_top_level=True)
        step = f"new note {title!r}"
        writing.titled[title] = await _found_or_made(
            writing, step, title, note.rem_id if note else None
        )
    return writing.titled[title]


async def _oldest_titled(client: Client, title: str) -> Item | None:
    hits = sorted((await searches.hits(client, title)).notes, key=lambda hit: hit.created)
    notes = await items.items(client, hits, Extra.NONE)
    return next((note for note in notes if same_title(note.title, title)), None)


async def trash(writing: Writing) -> str:
    """The id of the trash document."""
    found = await trash_id(writing.client)
    return await _found_or_made(writing, "trash document", TRASH_TITLE, found)


async def _found_or_made(writing: Writing, name: str, title: str, found: str | None) -> str:
    steps = writing.steps
    if found is None:
        async with steps.locks.hold(lock_of(title)):
            # In this order, so that a text which lands late is seen one way or the other.
            cut = await _cut_attempt(writing, title)
            found = await _just_made(writing, title)
            if found is None:
                return await _make(writing, name, title, cut)
    own = steps.attempts.get(name)
    if own and own.plugin and own.state is State.UNKNOWN and found in own.rem_ids:
        await steps.end(own, Ending(State.DONE, None, own.rem_ids))
    return found


async def _just_made(writing: Writing, title: str) -> str | None:
    """The note that another window has made since the name was looked up."""
    made = await writing.client.records(await writing.steps.journal.made_tags(title))
    look_up = await writing.client.one(markers.at_top_level(title))
    notes = [*records([look_up]), *made.values()]
    return next((n.id for n in notes if n.parent is None and n.text == [title]), None)


async def _cut_attempt(writing: Writing, title: str) -> Attempt | None:
    """Any entry's attempt to make this note that is in doubt."""
    steps = writing.steps
    attempt = await steps.journal.doubtful_tag(title) or await steps.journal.unanswered_tagging(
        title
    )
    if attempt is None or (await steps.resolve(attempt)).details is None:
        return None
    assert attempt.details
    # A note that was finished, and has been renamed or moved since, is no longer the one.
    notes = (await writing.client.records(attempt.rem_ids)).values()
    if all(n.parent is None and (markers.is_marker(n) or n.text == [title]) for n in notes):
        return attempt
    return evolve(attempt, details=attempt.details | {"ids": [""]})


@frozen
class _OneLine:
    title: str
    parents: Sequence[int | None] = (None,)

    async def prepare(self, batch: range) -> None:
        await trio.lowlevel.checkpoint()

    def content(self, line: int, ids: Sequence[str]) -> Content:
        if self.title != TRASH_TITLE:
            return Content([self.title])
        # The trashed answers of a multi-line card would make a card of the trash itself.
        settings = [content.document(ids[0], True), content.practice(ids[0], False)]
        return Content([self.title], settings=settings)


async def _make(writing: Writing, name: str, title: str, cut: Attempt | None) -> str:
    writing.took_up |= cut is not None
    creation = Creation(_OneLine(title), None, cut)
    undo = {"aside": True} if title == TRASH_TITLE else None
    step = Step(
        name=name, kind=Kind.NEW_TAG, new_tags=(title,), undo=undo, details=creation.details
    )
    async with writing.step(step) as sending:
        await creation.run(sending)
    return creation.ids[0]
