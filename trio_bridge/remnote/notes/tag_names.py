"""Finds the tag that a name or an id means. A name means the oldest top-level note so titled.

Failing that, it means one whose title differs only by a leading `#` or by how accents are encoded.

Cancelling leaves nothing behind.
"""

import contextlib
import re
from collections.abc import Collection, Sequence

from trio_bridge.calls import refuse
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.concurrency import each
from trio_bridge.remnote.errors import NoteNotFoundError
from trio_bridge.remnote.journal.entries import Journal
from trio_bridge.remnote.models import Item, Tag
from trio_bridge.remnote.notes import names
from trio_bridge.remnote.session import Session
from trio_bridge.remnote.titles import as_id, linked_id, tag_title, tags_meant
from trio_bridge.results import clip

MAX_TAG_NAME_LENGTH = 200
_ID = re.compile(r"[A-Za-z0-9]{17}")


def clean_names(tag_names: Sequence[str]) -> tuple[str, ...]:
    cleaned = tuple(dict.fromkeys(name.strip() for name in tag_names))
    for name in cleaned:
        if rem_id := linked_id(name):
            raise refuse(f"This link means the id {clip(rem_id, 200)!r}. Give tags by name here.")
        if not name or len(name) > MAX_TAG_NAME_LENGTH or re.search(r"[\r\n]", name):
            raise refuse(f"A tag name is one line of 1 to {MAX_TAG_NAME_LENGTH} characters.")
    return cleaned


def check_no_overlap(add: Sequence[str], remove: Sequence[str]) -> None:
    if both := [tag for tag in add if tag in remove]:
        raise refuse(f"The tag {both[0]!r} is both added and removed. Leave it in one list.")


async def existing(session: Session, given: str) -> Tag:
    """The tag with this id or link, or else this name or path."""
    try:
        note = await session.notebook.tag(as_id(given))
    except NoteNotFoundError:
        found = await session.notebook.tags_named(given)
        note = found[0] if found else await names.note(session, given)
    if not session.abilities.has(Ability.TAG_IDS):
        # Such a plugin takes a name, which must lead it to this very note.
        instead = "give tags by name"
        session.abilities.require(Ability.PARENTS, instead)
        namesakes = await session.notebook.tags_named(note.title)
        if note.parent_rem_id or (namesakes and namesakes[0].rem_id != note.rem_id):
            session.abilities.require(Ability.TAG_IDS, instead)
    return Tag(tag_rem_id=note.rem_id, name=note.title)


async def recalled(session: Session, tag: Tag) -> Tag:
    """A tag whose id the journal has kept. Raises `NoteNotFoundError` if it is gone."""
    if session.reads_within:  # One that tags nothing by now is shown only to who knows its name.
        await session.notebook.tags_named(tag.name)
    return await existing(session, (await session.notebook.tag(tag.tag_rem_id or "")).rem_id)


async def table(session: Session, given: str) -> Item:
    """The note that a table's id or name means. Like any tag, it may lie outside a confinement."""
    try:
        return await names.locate(session, given, session.notebook.tag)
    except names.UnknownNameError as error:
        unknown = error
    if session.reads_within and (found := await session.notebook.tags_named(given)):
        return found[0]
    raise unknown


async def by_id(session: Session, ids: Sequence[str]) -> tuple[Tag, ...]:
    """Check ids, since the plugin takes any and says done."""
    if ids and not session.abilities.has(Ability.PARENTS):
        session.abilities.require(Ability.TAG_IDS, "give tags by name")
    return tuple(await each(lambda given: existing(session, given), list(dict.fromkeys(ids))))


async def title_to_remove(
    session: Session, journal: Journal, name: str, own: Collection[str]
) -> str:
    """The title that a typed name means. `own` names the notes' tags, nested ones too."""
    if name in own:
        return name
    fitting = tags_meant(name, own, str)
    match = await session.notebook.match_tag(journal, name)
    is_exact = match.note is not None and match.title == name
    return fitting[0] if fitting and not is_exact else match.title


async def to_remove(
    session: Session, journal: Journal, note: Item, given: Sequence[str], added: Sequence[str]
) -> tuple[Tag, ...]:
    """The tags that these names mean on one note. None of them may be among those `added`."""
    own = [tag.name for tag in note.tags]
    titles = await each(lambda name: title_to_remove(session, journal, name, own), given)
    for name in added:
        if tags_meant(name, titles, str):
            check_no_overlap([(await session.notebook.match_tag(journal, name)).title], titles)
    return tuple(Tag(name=title) for title in dict.fromkeys(titles))


async def check_no_ids(session: Session, given: Sequence[str]) -> None:
    """Refuse an id, which would become the name of a new tag."""
    for name in filter(_ID.fullmatch, given):
        with contextlib.suppress(NoteNotFoundError):
            title = clip((await session.notebook.note(name)).title, MAX_TAG_NAME_LENGTH)
            raise refuse(f"{name!r} is the id of {title!r}. Give tags by name here.")


async def check_names(session: Session, journal: Journal, given: Sequence[str]) -> None:
    """Refuse a name before the call's first step, as the corrected call would send all anew."""
    await check_no_ids(session, given)
    for name in given:
        problem = session.abilities.tag_name_problem(tag_title(name))
        if problem and (await session.notebook.match_tag(journal, name)).note is None:
            raise refuse(problem)
