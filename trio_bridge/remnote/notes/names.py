"""Lets a note be given by its id, a link, its exact title, or a path such as `Biology > Cells`.

`@open` stands for the open note and `@today` for the daily document, also at the start of a path.

Cancelling leaves nothing behind, except a daily document that a write's `@today` has made.
"""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from attrs import evolve, frozen

from trio_bridge.calls import CallError, Failure, NotFoundError, refuse
from trio_bridge.outlines import card_syntax
from trio_bridge.remnote.abilities import Ability, Feature, require_bundled
from trio_bridge.remnote.concurrency import each
from trio_bridge.remnote.errors import NoteNotFoundError, TrashedNoteError
from trio_bridge.remnote.models import Extra, Item, Reference, Resolved
from trio_bridge.remnote.notes.ancestors import Ancestry
from trio_bridge.remnote.notes.daily_titles import daily_titles
from trio_bridge.remnote.session import Session
from trio_bridge.remnote.titles import (
    as_id,
    distinctive_word,
    encodings,
    linked_id,
    same_title,
    tag_title,
)
from trio_bridge.results import clip

T = TypeVar("T")

SEPARATOR = " > "
MAX_CANDIDATES = 10
MAX_PATH_STARTS = 50
MAX_PATH_SIBLINGS = 2000


class UnknownNameError(NotFoundError):
    """No note has this id, title or path."""

    def __init__(self, message: str, candidates: str) -> None:
        super().__init__(Failure.REFUSED, message + candidates)
        self.candidates = candidates


class AmbiguousNameError(CallError):
    """Several notes have this title or path."""


def cut_short(given: str) -> str:
    return f"The search for {given!r} was cut short, so another note may have this name."


@frozen
class _Search:
    """The notes that fit a name, others that come near it, and whether any may be missing."""

    exact: Sequence[Item]
    near: Sequence[Item]
    complete: bool


async def locate(session: Session, given: str, fetch: Callable[[str], Awaitable[T]]) -> T:
    """Run `fetch` on the id of the note that `given` means.

    `fetch` is first tried on `given` as an id or a link, so that those cost no extra request.
    """
    if given not in session.resolved:
        try:
            return await fetch(as_id(given))
        except TrashedNoteError:
            raise
        except NoteNotFoundError:
            pass
        session.resolved[given] = await _resolve(session, given)
    if session.on_resolved:
        await session.on_resolved(session.resolved[given])
    return await fetch(session.resolved[given].rem_id)


async def note(session: Session, given: str) -> Item:
    """Read the note that `given` means, without children."""
    return await locate(session, given, session.notebook.note)


async def note_by_id(session: Session, rem_id: str) -> Item:
    """For changes that destroy text, where a wrong guess would cost too much."""
    try:
        return await session.notebook.note(as_id(rem_id))
    except NoteNotFoundError as error:
        raise refuse(f"{error.message} Retitling and replacing take ids only.") from error


async def links(session: Session, text: str) -> tuple[Reference, ...]:
    """The notes that the text links to by id. A plugin may find a bad id only after writing."""
    ids = list(dict.fromkeys(card_syntax.ID_REFERENCE.findall(text)))
    return tuple(Reference(n.title, n.rem_id) for n in await each(session.notebook.note, ids))


async def path_of(ancestry: Ancestry, item: Item) -> str:
    """As much of a note's path as the plugin shows."""
    titles = [item.title, *(ancestor.title for ancestor in await ancestry.of(item))]
    return SEPARATOR.join(clip(title, 120) for title in reversed(titles))


async def _resolve(session: Session, given: str) -> Resolved:
    first, *rest = [part.strip() for part in given.split(SEPARATOR)]
    found = await _follow(session, await _start(session, first), rest)
    if rest and not found.exact:
        whole = await _titled(session, given)  # A title may itself hold the separator.
        found = whole if whole.exact else found
    # Of titles that differ only in how their accents are encoded, the one that was typed wins.
    as_typed = [note for note in found.exact if note.title.strip() in (given, [first, *rest][-1])]
    found = evolve(found, exact=as_typed or found.exact)
    if len(found.exact) != 1:
        raise await _no_single_note(session, given, found)
    if not found.complete:
        session.warn(cut_short(given))
    chosen = found.exact[0]
    shows_parents = session.abilities.has(Ability.PARENTS)
    path = await path_of(Ancestry(session), chosen) if shows_parents else given
    return Resolved(given, chosen.rem_id, path)


async def _start(session: Session, title: str) -> _Search:
    """People have tags such as `@today`, and a note's own title always means that note."""
    found = await _titled(session, title)
    if (look := {"@open": _open, "@today": _today}.get(title)) is None:
        return found
    if found.exact:
        session.warn(f"{title} was taken as a title, because a note has that title.")
        return found
    return _Search(await look(session), (), complete=True)


async def _open(session: Session) -> list[Item]:
    instead = "give the note's title"
    require_bundled(session.abilities, Feature.OPEN_NOTE, "say which note is open", instead)
    if found := await session.notebook.open_note():
        return [found]
    where = session.reads_within or "RemNote"
    raise UnknownNameError(f"Note not found: no note is open in {where}. Give its title.", "")


async def _today(session: Session) -> list[Item]:
    titles = daily_titles(session.now())
    for title in titles:
        titled = (await _titled(session, title)).exact
        notes = await session.notebook.with_extras(titled, Extra.DOCUMENT)
        if dailies := [note for note in notes if note.is_daily]:
            return dailies
    if session.reads_within:
        where = session.reads_within
        raise UnknownNameError(f"Note not found: today's document is not in {where}.", "")
    if session.make_today and session.abilities.offers(Feature.TODAY):
        day = await session.notebook.note(await session.make_today())
        session.warn(f"RemNote made the daily document {day.title!r}, unless it was there.")
        return [day]
    raise UnknownNameError(
        f"Note not found: there is no daily document titled {titles[0]!r}, and this call does not "
        "make one. remnote_append_journal does, as does opening it in RemNote. If it is there in "
        "another date format, give its title.",
        "",
    )


async def _titled(session: Session, title: str) -> _Search:
    notes: dict[str, Item] = {}
    complete = True
    for word, whole in {distinctive_word(form): form for form in encodings(title)}.items():
        hits = await session.notebook.all_hits(word)
        notes |= {hit.rem_id: hit for hit in hits.notes}
        complete = complete and hits.complete
        if not hits.complete and word != whole:  # Whole matches rank first here.
            notes |= {hit.rem_id: hit for hit in (await session.notebook.all_hits(whole)).notes}
    if session.abilities.offers(Feature.TOP_LEVEL):
        notes |= {note.rem_id: note for note in await session.notebook.notes_at_top(title)}
    found = _sift(list(notes.values()), title, complete)
    if not found.exact and not same_title(title, tag_title(title)):
        return evolve(found, exact=(await session.notebook.notes_at_top(title))[:1])
    return found


def _sift(notes: Sequence[Item], title: str, complete: bool) -> _Search:
    exact = [note for note in notes if same_title(note.title, title)]
    near = [note for note in notes if title.casefold() in note.title.casefold()] or notes
    return _Search(exact, sorted(near, key=lambda note: len(note.title)), complete)


async def _follow(session: Session, found: _Search, titles: Sequence[str]) -> _Search:
    """Go down from each note found, through the children with these titles."""

    async def children_of(parent: Item) -> list[Item]:
        children = await session.notebook.children(parent.rem_id, MAX_PATH_SIBLINGS)
        return [evolve(child, parent_rem_id=parent.rem_id) for child in children]

    for title in titles:
        if not found.exact:
            break
        families = await each(children_of, found.exact[:MAX_PATH_STARTS])
        complete = found.complete and len(found.exact) <= MAX_PATH_STARTS
        complete = complete and all(len(family) < MAX_PATH_SIBLINGS for family in families)
        found = _sift([child for family in families for child in family], title, complete)
    return found


async def _no_single_note(session: Session, given: str, found: _Search) -> CallError:
    ancestry = Ancestry(session)

    async def describe(item: Item) -> str:
        return f"\n- {await path_of(ancestry, item)} (id {item.rem_id})"

    listed = "".join(await each(describe, (found.exact or found.near)[:MAX_CANDIDATES]))
    name = repr(clip(given, 200))
    cut = "" if found.complete else " The search was cut short."
    if found.exact:
        count = len(found.exact)
        message = f"{count} notes are named {name}.{cut} Give an id or a longer path:{listed}"
        return AmbiguousNameError(Failure.REFUSED, message)
    if session.reads_within:
        cut += f" This window sees only what is in {session.reads_within}."
    if rem_id := linked_id(given):
        return UnknownNameError(
            f"Note not found: no note has the id {clip(rem_id, 200)!r} that ends this link. It may "
            "lead to another knowledge base, or to a published page. Give the note's title.",
            "",
        )
    return UnknownNameError(
        f"Note not found: no note has the id, exact title or path {name}.{cut} RemNote's search "
        "misses very new notes and titles of one or two letters; an id always works.",
        listed and f" Candidates:{listed}",
    )
