"""Finds the notes that really match, in a subtree, under a tag, or through RemNote's search."""

import re
import unicodedata
from collections.abc import Sequence

import trio
from attrs import Factory, define, evolve, frozen

from trio_bridge.calls import refuse
from trio_bridge.remnote import time_budget
from trio_bridge.remnote.abilities import Ability, Feature
from trio_bridge.remnote.concurrency import each, paced
from trio_bridge.remnote.jobs.find_filter import Wanted, fold, is_card
from trio_bridge.remnote.jobs.kept_work import KeptWork
from trio_bridge.remnote.models import Extra, Item, Placed, Tag
from trio_bridge.remnote.note_lines import line_of
from trio_bridge.remnote.notebook import Walk
from trio_bridge.remnote.notes import names, tag_names
from trio_bridge.remnote.notes.ancestors import MAX_ANCESTORS, Ancestry
from trio_bridge.remnote.session import Session
from trio_bridge.remnote.titles import searchable
from trio_bridge.results import clip, most_that_fit

MAX_RESULTS = 500
MAX_HEADLINE_BYTES = 2000
_MAX_SEARCHED_WORDS = 3
_MAX_TAGGED_PAGES = 2
_SECONDS_FOR_PATHS = 5


@frozen
class Match:
    """`path` names the notes above, and is None where the plugin hides them."""

    headline: str
    rem_id: str | None = None
    path: str | None = None


@frozen
class Found:
    """`exhaustive` says that no match is missing from this result and those before it."""

    results: tuple[Match, ...]
    total: int
    exhaustive: bool
    next_offset: int | None = None


@frozen
class _Hit:
    """A match, whose path is the notes above `top` and then the titles in `trail`."""

    note: Item
    top: Item
    trail: tuple[str, ...] = ()


@define
class _Progress:
    """How far a find has come. `titles` lead to the note that it looked at last."""

    hits: list[_Hit] = Factory(list)
    seen: set[str] = Factory(set)
    looked: int = 0
    walk: Walk | None = None
    unseen: paced[Placed] | None = None  # What the walk gave last.
    titles: list[str] = Factory(list)


PausedFinds = KeptWork[_Progress]


async def find(
    session: Session,
    text: str,
    *,
    as_phrase: bool,
    within: str | None,
    tag: str | None,
    cards_only: bool,
    offset: int,
    paused: PausedFinds | None = None,
) -> Found:
    """List the matches from `offset` on. Cancelling leaves nothing behind.

    A find `within` a note that runs out of time is kept in `paused`, and a repeat goes on with it.
    """
    if tag:
        session.abilities.require(Ability.VISIBLE_TAGS)
    if cards_only and not session.abilities.offers(Feature.ALL_MARKS):
        session.warn("The plugin does not show clozes, so cloze cards do not count as cards.")
    terms = (fold(text),) if as_phrase else tuple(fold(text).split())
    wanted = Wanted(terms, await tag_names.existing(session, tag) if tag else None, cards_only)
    root = await names.note(session, within) if within else None
    key = root and root.rem_id, wanted
    finder = _Finder(session, wanted, (paused and paused.take(session, key)) or _Progress())
    with trio.move_on_at(time_budget.stopping_time(session)) as limit:
        if root:
            await finder.under(root)
        elif wanted.tag:
            await finder.tagged(wanted.tag)
        else:
            await finder.everywhere(text)
    if limit.cancelled_caught:
        go_on = "Go on with"
        if root and paused:
            paused.keep(session, key, finder.progress)
            go_on = "Repeat this exact call to go on, or give"
        finder.fall_short(
            f"Time ran out after {finder.progress.looked:,} notes. {go_on} a smaller branch as "
            "within: remnote_read_outline with depth 1 lists the branches."
        )
    return await _present(session, finder, offset)


class _Finder:
    """Gathers hits as it goes, so that running out of time keeps them."""

    def __init__(self, session: Session, wanted: Wanted, progress: _Progress) -> None:
        self._session = session
        self.wanted = wanted
        self.progress = progress
        self.exhaustive = True

    def fall_short(self, reason: str) -> None:
        self.exhaustive = False
        self._session.warn(reason)

    async def under(self, root: Item) -> None:
        """Look at every note under one. Cancelling keeps the hits so far."""
        self._check_backs(root)
        notebook, progress = self._session.notebook, self.progress
        if progress.walk is None:
            progress.walk = notebook.walk(root, extras=self.wanted.extras, tag=self.wanted.tag)
            progress.titles = [root.title]
        while progress.unseen or not progress.walk.finished:
            before = progress.looked
            if progress.unseen is None:
                notes = await notebook.advance(progress.walk)
                progress.unseen = paced(notes, lambda placed: placed[1].headline)
            async for level, note in progress.unseen:
                del progress.titles[level + 1 :]
                if self._is_hit(note):
                    progress.hits.append(_Hit(note, root, _abridged(progress.titles)))
                progress.titles.append(note.title)
            progress.unseen = None
            if (looked := progress.looked) > before:
                await self._session.progress(looked, None, f"Read {looked:,} notes")
        progress.walk = None

    async def tagged(self, tag: Tag) -> None:
        """Look at every note with this tag. Cancelling keeps the hits so far."""
        direct = self._session.abilities.has(Ability.TAGGED_NOTES)
        cursor = None
        for _ in range(_MAX_TAGGED_PAGES):
            page = await self._session.notebook.tagged(tag, cursor)
            # Older plugins give only the documents that hold the tagged notes.
            for note in await self._with_extras(page.results):
                is_new = note.rem_id not in self.progress.seen
                await self._consider([note])
                if is_new and not direct:
                    await self.under(note)
            if (cursor := page.next_cursor) is None:
                break
        if page.truncated or page.has_more:
            self.fall_short("The plugin lists only some notes of so common a tag. Give within.")

    async def everywhere(self, text: str) -> None:
        """Sift what RemNote's search offers. Cancelling keeps the hits so far."""
        self.fall_short(
            "Without within this rests on RemNote's search, which misses card backs, very new "
            "notes and words of one or two letters. Give within to look at every note."
        )
        for query in _queries(text):
            hits = await self._session.notebook.all_hits(query)
            if hits.notes:
                self._check_backs(hits.notes[0])
            await self._consider(await self._with_extras(hits.notes))
            if not hits.complete:
                self.fall_short("RemNote's search was cut short, for it had too many hits.")

    async def _with_extras(self, notes: Sequence[Item]) -> Sequence[Item]:
        return await self._session.notebook.with_extras(notes, self.wanted.extras)

    async def _consider(self, notes: Sequence[Item]) -> None:
        async for note in paced(notes, lambda note: note.headline):
            if self._is_hit(note):
                self.progress.hits.append(_Hit(note, note))

    def _is_hit(self, note: Item) -> bool:
        if not note.rem_id:
            if self.wanted.cards_only:
                self._session.abilities.require(Ability.CHILD_IDS, "leave out cardsOnly")
            self._session.warn(f"{self._session.abilities.caveat(Ability.CHILD_IDS)}.")
        elif note.rem_id in self.progress.seen:
            return False
        self.progress.seen.add(note.rem_id)
        self.progress.looked += 1
        return self.wanted.matches(note)

    def _check_backs(self, note: Item) -> None:
        lack = self._session.abilities.hides_backs(note)
        if lack is None:
            return
        if self.wanted.cards_only:
            raise refuse(f"{lack}. Update the plugin in RemNote, or leave out cardsOnly.")
        self.fall_short(f"{lack}, so only fronts were searched.")


def _queries(text: str) -> list[str]:
    """The whole text, then its likeliest words: a match may have only one of them in its front."""
    words = sorted(re.findall(r"\w+", unicodedata.normalize("NFC", text)), key=len, reverse=True)
    queries = [text, *filter(searchable, words[:_MAX_SEARCHED_WORDS])]
    forms = (unicodedata.normalize(form, query) for query in queries for form in ("NFC", "NFD"))
    return list(dict.fromkeys(forms))


def _abridged(titles: Sequence[str]) -> tuple[str, ...]:
    if len(titles) <= MAX_ANCESTORS:
        return tuple(titles)
    return (titles[0], "…", *titles[2 - MAX_ANCESTORS :])


def _headline(note: Item) -> str:
    return clip(line_of(note), MAX_HEADLINE_BYTES)


async def _present(session: Session, finder: _Finder, offset: int) -> Found:
    ancestry = Ancestry(session)
    hits = finder.progress.hits[offset : offset + MAX_RESULTS]
    matches = [Match(_headline(hit.note), hit.note.rem_id or None) for hit in hits]

    async def add_path(index: int) -> None:
        hit = hits[index]
        above = [ancestor.title for ancestor in await ancestry.of(hit.top, MAX_ANCESTORS + 1)]
        if len(above) > MAX_ANCESTORS:
            above[MAX_ANCESTORS:] = ["…"]
        if hit.trail or session.abilities.has(Ability.PARENTS):
            titles = (clip(title, 120) for title in (*reversed(above), *hit.trail))
            matches[index] = evolve(matches[index], path=names.SEPARATOR.join(titles))
        else:
            session.warn(f"{session.abilities.caveat(Ability.PARENTS)}.")

    with trio.move_on_at(time_budget.stopping_time(session) + _SECONDS_FOR_PATHS) as limit:
        await each(add_path, range(len(hits)))
    if limit.cancelled_caught:
        session.warn("Time ran out before every path was read.")
    count = most_that_fit(len(matches), lambda n: tuple(matches[:n]))
    # Only now is it known which cards are worth a call each for their direction.
    cards = {i: hit.note for i, hit in enumerate(hits[:count]) if is_card(hit.note)}
    extras = finder.wanted.extras | Extra.DIRECTION
    directed = await session.notebook.with_extras([*cards.values()], extras)
    for index, note in zip(cards, directed, strict=True):
        matches[index] = evolve(matches[index], headline=_headline(note))
    more = offset + count < len(finder.progress.hits)
    if more:
        session.warn(f"More notes match than fit one result. Go on with offset {offset + count}.")
    return Found(
        tuple(matches[:count]),
        len(finder.progress.hits),
        exhaustive=finder.exhaustive and not more,
        next_offset=offset + count if more else None,
    )
