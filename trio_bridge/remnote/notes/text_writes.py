"""Makes notes and changes their text.

Cancelling any of these leaves the steps already sent to run, and a repeat finishes the rest.
"""

from collections.abc import Sequence

from attrs import frozen

from trio_bridge.outlines import card_syntax
from trio_bridge.remnote.classic import landing_check, line_insertion, tag_changes, tag_creation
from trio_bridge.remnote.classic.dialects import NEWEST_KNOWN, Feature
from trio_bridge.remnote.classic.landing_check import Parent
from trio_bridge.remnote.journal.step_sender import Write
from trio_bridge.remnote.journal.steps import Expected, Kind, Step
from trio_bridge.remnote.models import Tag, Written, written
from trio_bridge.remnote.notes import names, tag_names
from trio_bridge.remnote.session import Session
from trio_bridge.remnote.titles import lacked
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


def receipt(
    session: Session, made: Written, created_tags: tuple[str, ...] = (), verified: bool = True
) -> Receipt:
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
        unverified=None if verified else True,
    )


async def create_note(
    write: Write,
    *,
    title: str | None,
    content: str,
    parent: str | None,
    named_tags: Sequence[str],
    tag_ids: Sequence[str],
    as_document: bool,
) -> Receipt:
    """Make a note. Cancelling leaves it in doubt once it is sent, and keeps any new tags."""
    session = write.session
    line_insertion.check_text(session, f"{title or ''}\n{content}")
    if as_document:
        session.dialect.require(Feature.DOCUMENTS, "leave out asDocument")
    # Plugins put a note with an unknown parent at the top level, and say done.
    under = await landing_check.look_before(session, parent) if parent else None
    if title is None and under and not session.dialect.has(Feature.MARKDOWN):
        if named_tags or tag_ids:
            session.dialect.require(Feature.MARKDOWN, "give a title to carry the tags")
        # The step has one name on every version, for a repeat may meet an updated plugin.
        return receipt(session, await line_insertion.add_lines(write, under, content, name="note"))
    expected = await landing_check.expect(session, title, content)
    known = await tag_names.by_id(session, tag_ids)
    await tag_creation.check_names(write, named_tags)
    if title is not None and _loses_list_mark(session, title):
        write.facts["lost mark"] = True  # A repeat may meet a plugin that would have kept it.
    lost_mark = "lost mark" in write.facts

    async with tag_creation.by_name(write, named_tags) as named:
        all_tags = [*named.tags, *known]
        payload = {
            "title": title,
            "content": content,
            "parentId": under and under.note.rem_id,
            "asDocument": as_document,
            **session.dialect.tags(all_tags),
        }
        shown_tags = all_tags if session.dialect.has(Feature.VISIBLE_TAGS) else []
        step = Step(
            name="note",
            kind=Kind.LINES if under else Kind.NOTE,
            request=("create_note", {name: value for name, value in payload.items() if value}),
            target=under.note.rem_id if under else None,
            final=not lost_mark,
            expected=Expected(
                under.children if under else None,
                expected,
                _tag_names(shown_tags),
                filed_last=not session.dialect.has(Feature.MARKDOWN),
            ),
            new_tags=named.missing,
        )
        repeated = bool(under) and write.attempted(step.name)
        made = written(await write.step(step))
    if under and not made.rem_ids and (sent := write.attempts[step.name].expected):
        made = await line_insertion.read_back(session, under.note.rem_id, sent)
    if title and lost_mark and made.rem_ids:
        await _retitle(write, made.rem_ids[0], title, final=True)
    if len(made.rem_ids) == 1 and len(expected) > 1:
        children = Expected((), await landing_check.expect(session, None, content))
        made += await line_insertion.read_back(session, made.rem_ids[0], children)
    # A look can settle the step before the plugin has come to tags that it does not show.
    unseen = repeated and len(shown_tags) < len(all_tags)
    verified = not unseen and await _verify_tags(session, made, all_tags)
    return receipt(session, made, await named.created(), verified)


async def _verify_tags(session: Session, made: Written, sent: Sequence[Tag]) -> bool:
    """A version that we do not know may have renamed the member again, and still say done."""
    if not (sent and made.rem_ids and session.dialect.release > NEWEST_KNOWN):
        return True
    return await tag_changes.verify(session, made.rem_ids[0], sent, ())


def _tag_names(tags: Sequence[Tag]) -> tuple[str, ...]:
    return tuple(tag.name for tag in tags)


def _loses_list_mark(session: Session, title: str) -> bool:
    """The importer takes the "1. " off a new note's title, though not off a changed one."""
    parsed = session.dialect.has(Feature.MARKDOWN)
    return (
        parsed
        and bool(card_syntax.LIST_MARK.match(title.lstrip()))
        and not card_syntax.makes_card(title)
    )


async def _retitle(write: Write, rem_id: str, title: str, final: bool) -> None:
    request = "update_note", {"remId": rem_id, "title": title}
    await write.step(
        Step(name="title", kind=Kind.TITLE, request=request, target=rem_id, final=final)
    )


async def update_note(
    write: Write,
    given: str,
    *,
    title: str | None,
    append: str,
    add_tags: Sequence[str],
    remove_tags: Sequence[str],
) -> Receipt:
    """Retitle, append and retag, in that order. Cancelling keeps the steps already sent."""
    session = write.session
    line_insertion.check_text(session, append)
    if title is not None:
        if card_syntax.ID_REFERENCE.search(title):
            session.dialect.require(Feature.ID_REFERENCES, "link by [[Title]]")
        if card_syntax.makes_card(title):
            session.warn("A changed title is plain text: flashcard syntax in it makes no card.")
        parent = Parent(await names.note_by_id(session, given), None)
    if append:
        parent = await landing_check.look_before(session, given)
    elif title is None:
        parent = Parent(await names.note(session, given), None)
    note = parent.note
    retags = bool(add_tags or remove_tags)
    await tag_creation.check_names(write, add_tags)

    changed = Written((note.rem_id,), (note.title if title is None else title,))
    if title is not None:
        await _retitle(write, note.rem_id, title, final=not (append or retags))
    if append:
        changed += await line_insertion.add_lines(
            write, parent, append, name="append", final=not retags
        )
    if not retags:
        return receipt(session, changed)
    remove = [Tag(name=name) for name in tag_names.clean_names(remove_tags)]
    _warn_of_absent(write, lacked(note, remove))
    async with tag_creation.by_name(write, add_tags) as named:
        verified = await tag_changes.retag(write, note, named.tags, remove, new_tags=named.missing)
    return receipt(session, changed, await named.created(), verified)


def _warn_of_absent(write: Write, absent: Sequence[Tag]) -> None:
    if absent and write.session.dialect.has(Feature.VISIBLE_TAGS) and not write.attempted("tags"):
        write.session.warn(f"The note did not have these tags: {', '.join(_tag_names(absent))}.")


async def update_tags(
    write: Write, given: str, add_ids: Sequence[str], remove_ids: Sequence[str]
) -> Receipt:
    """Retag by id. Cancelling leaves the change in doubt, and a repeat sends it again."""
    session = write.session
    note = await names.note(session, given)
    add = await tag_names.by_id(session, add_ids)
    own = {tag.tag_rem_id: tag for tag in note.tags}
    remove = [own[rem_id] for rem_id in remove_ids if rem_id in own]
    remove += await tag_names.by_id(session, [rem_id for rem_id in remove_ids if rem_id not in own])
    _warn_of_absent(write, lacked(note, remove))
    verified = await tag_changes.retag(write, note, add, remove)
    return receipt(session, Written((note.rem_id,), (note.title,)), verified=verified)


async def append_journal(
    write: Write, content: str, *, timestamp: bool, tag_ids: Sequence[str]
) -> Receipt:
    """Add to today's daily document. Cancelling leaves the entry in doubt once it is sent."""
    session = write.session
    line_insertion.check_text(session, content)
    if tag_ids:
        session.dialect.require(Feature.TAG_IDS, "leave out tagRemIds")
    payload = {"content": content, "timestamp": timestamp}
    known = await tag_names.by_id(session, tag_ids)
    payload |= session.dialect.tags(known)
    step = Step(
        name="entry in today's daily document",
        kind=Kind.NOTE,
        request=("append_journal", payload),
        final=True,
    )
    made = written(await write.step(step))
    return receipt(session, made, verified=await _verify_tags(session, made, known))


async def insert_children(
    write: Write, parent: str, content: str, *, position: str, sibling_id: str | None
) -> Receipt:
    """Insert lines at a position. Cancelling leaves them in doubt once they are sent."""
    session = write.session
    line_insertion.check_text(session, content)
    under = await landing_check.look_before(session, parent)
    made = await line_insertion.add_lines(
        write, under, content, position=position, sibling_id=sibling_id
    )
    return receipt(session, made)


async def replace_children(write: Write, parent_id: str, content: str) -> Receipt:
    """Delete a note's children and add these. Cancelling leaves both in doubt once it is sent."""
    session = write.session
    request = session.dialect.replace(parent_id, content)
    line_insertion.check_text(session, content)
    # This checks the references too. The plugin would find a bad one only after deleting.
    expected = Expected((), await landing_check.expect(session, None, content))
    if (await names.note_by_id(session, parent_id)).aliases:
        session.warn("The plugin deletes a note's aliases and properties along with its children.")
    step = Step(
        name="replacement", kind=Kind.REPLACEMENT, request=request, target=parent_id, final=True
    )
    made = written(await write.step(step))
    if expected.lines and not made.rem_ids:
        made = await line_insertion.read_back(session, parent_id, expected)
    return receipt(session, made)
