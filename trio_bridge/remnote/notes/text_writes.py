"""Makes notes, and changes their text and tags."""

from collections.abc import Sequence

from attrs import evolve, frozen

from trio_bridge.outlines import card_syntax
from trio_bridge.remnote.abilities import Ability, Feature
from trio_bridge.remnote.changes import (
    AddLines,
    AddToToday,
    Applied,
    ChangeAliases,
    CreateNote,
    OldText,
    Retag,
    Retitle,
)
from trio_bridge.remnote.models import Parent, Written
from trio_bridge.remnote.notes import given_text, names, old_text, tag_names
from trio_bridge.remnote.session import Session, Write
from trio_bridge.remnote.titles import as_id, lacked
from trio_bridge.results import clip, most_that_fit

_MAX_TITLE_BYTES = 2000


@frozen(kw_only=True)
class Receipt:
    """`rem_id` is the note that was made first, or the one that was changed."""

    rem_id: str | None = None
    rem_ids: tuple[str, ...]
    titles: tuple[str, ...]
    created_tags: tuple[str, ...] = ()
    unverified: bool | None = None


def receipt(session: Session, applied: Applied) -> Receipt:
    made, created_tags = applied.made, applied.created_tags
    ids, titles = made.rem_ids, tuple(clip(title, _MAX_TITLE_BYTES) for title in made.titles)
    count = most_that_fit(len(ids), lambda n: (ids[:n], titles[:n], created_tags))
    if count < len(ids):
        session.warn(
            f"All {len(ids)} notes were written, but only the first {count} are listed. "
            "remnote_read_outline gives every id."
        )
    return Receipt(
        rem_id=ids[0] if ids else None,
        rem_ids=ids[:count],
        titles=titles[:count],
        created_tags=created_tags,
        unverified=None if applied.verified else True,
    )


async def _parent(write: Write, given: str) -> Parent:
    await write.take_turn(given)
    return await names.locate(write.session, given, write.session.notebook.parent)


async def create_note(
    write: Write,
    *,
    title: str | None,
    content: str,
    parent: str | None,
    named_tags: Sequence[str],
    tag_ids: Sequence[str],
    as_document: bool,
    aliases: tuple[str, ...],
) -> Receipt:
    """Make a note. Cancelling leaves it in doubt once it is sent, and keeps any new tags."""
    session = write.session
    content = given_text.prepared(session, content)
    text = f"{title or ''}\n{content}"
    session.notebook.check_text(title or "")
    if as_document:
        session.abilities.require(Ability.DOCUMENTS, "leave out asDocument")
    if aliases:
        session.abilities.require(Ability.ALIASES, "leave out aliases")
    # Plugins put a note with an unknown parent at the top level, and say done.
    under = await _parent(write, parent) if parent else None
    if title is None and under and not session.abilities.has(Ability.MARKDOWN):
        if named_tags or tag_ids:
            session.abilities.require(Ability.MARKDOWN, "give a title to carry the tags")
        # The step has one name on every version, for a repeat may meet an updated plugin.
        return receipt(session, await write.apply("note", AddLines(under, content), final=True))
    change = CreateNote(
        title=title,
        content=content,
        links=await names.links(session, text),
        parent=under,
        tags=await tag_names.by_id(session, tag_ids),
        tag_names=tag_names.clean_names(named_tags),
        as_document=as_document,
        aliases=aliases,
    )
    await tag_names.check_names(session, write.steps.journal, change.tag_names)
    return receipt(session, await write.apply("note", change, final=True))


async def update_note(
    write: Write,
    given: str,
    *,
    title: str | None,
    append: str,
    add_tags: Sequence[str],
    remove_tags: Sequence[str],
    add_aliases: tuple[str, ...],
    remove_aliases: tuple[str, ...],
) -> Receipt:
    """Retitle, change aliases, append and retag, in that order. Cancelling keeps what was sent."""
    session = write.session
    append = given_text.prepared(session, append)
    if aliased := bool(add_aliases or remove_aliases):
        session.abilities.require(Ability.ALIASES, "leave out addAliases and removeAliases")
    await write.take_turn(given)
    if title is not None:
        if card_syntax.ID_REFERENCE.search(title):
            session.abilities.require(Ability.ID_REFERENCES, "link by [[Title]]")
        keeps_clozes = session.abilities.offers(Feature.ALL_MARKS)
        if card_syntax.split_card(title).mark if keeps_clozes else card_syntax.makes_card(title):
            session.warn(
                "A changed title is plain text: flashcard syntax in it makes no card, and all of "
                "it is now the front. To take that back, call remnote_undo with entry "
                f"{write.steps.entry_id}. To make a card, add it as a new line."
            )
        parent = Parent(await names.note_by_id(session, given), None)
    if append:
        parent = await _parent(write, given)
    elif title is None:
        parent = Parent(await names.note(session, given), None)
    note = parent.note
    add_names = tag_names.clean_names(add_tags)
    old_names = tag_names.clean_names(remove_tags)
    remove = await tag_names.to_remove(session, write.steps.journal, note, old_names, add_names)
    retags = bool(add_names or remove)
    await tag_names.check_names(session, write.steps.journal, add_names)

    changed = Written((note.rem_id,), (note.title if title is None else title,))
    if title is not None:
        becomes = old_text.with_titles(title, await names.links(session, title))
        retitle = Retitle(note.rem_id, title, OldText(note.title, becomes, note.inline_refs))
        await write.apply("title", retitle, final=not (aliased or append or retags))
    verified = True
    if aliased:  # After the title, so that the old one can become an alias.
        aliases = ChangeAliases(note.rem_id, add_aliases, remove_aliases)
        verified = (await write.apply("aliases", aliases, final=not (append or retags))).verified
    if append:
        lines = AddLines(parent, append, await names.links(session, append))
        changed += (await write.apply("append", lines, final=not retags)).made
    if not retags:
        return receipt(session, Applied(changed, verified=verified))
    retagged = await _retag(write, Retag(note, remove=remove, add_names=add_names), changed)
    return retagged if verified else evolve(retagged, unverified=True)


async def update_tags(
    write: Write, given: str, add_ids: Sequence[str], remove_ids: Sequence[str]
) -> Receipt:
    """Retag by id. Cancelling leaves the change in doubt, and a repeat sends it again."""
    session = write.session
    await write.take_turn(given)
    note = await names.note(session, given)
    add = await tag_names.by_id(session, add_ids)
    own = {tag.tag_rem_id: tag for tag in note.tags}
    remove = tuple(own[rem_id] for rem_id in remove_ids if rem_id in own)
    remove += await tag_names.by_id(session, [i for i in remove_ids if i not in own])
    return await _retag(write, Retag(note, add, remove), Written((note.rem_id,), (note.title,)))


async def _retag(write: Write, change: Retag, changed: Written) -> Receipt:
    session = write.session
    absent = ", ".join(tag.name for tag in lacked(change.note, change.remove))
    if absent and session.abilities.has(Ability.VISIBLE_TAGS) and not write.steps.attempted("tags"):
        session.warn(f"The note did not have these tags: {absent}.")
    return receipt(session, evolve(await write.apply("tags", change, final=True), made=changed))


async def append_journal(
    write: Write, content: str, *, timestamp: bool, tag_ids: Sequence[str]
) -> Receipt:
    """Add to today's daily document. Cancelling leaves the entry in doubt once it is sent."""
    session = write.session
    content = given_text.prepared(session, content)
    if tag_ids:
        session.abilities.require(Ability.TAG_IDS, "leave out tagRemIds")
    change = AddToToday(content, timestamp, await tag_names.by_id(session, tag_ids))
    applied = await write.apply("entry in today's daily document", change, final=True)
    return receipt(session, applied)


async def insert_children(
    write: Write, parent: str, content: str, *, position: str, sibling_id: str | None
) -> Receipt:
    """Insert lines at a position. Cancelling leaves them in doubt once they are sent."""
    session = write.session
    content = given_text.prepared(session, content)
    under = await _parent(write, parent)
    sibling_id = sibling_id and as_id(sibling_id)
    change = AddLines(under, content, await names.links(session, content), position, sibling_id)
    return receipt(session, await write.apply("lines", change, final=True))
