"""Finds the notes that really match, in a subtree, in all the notes, or among a list of them.

The classic plugin lists only the first 1,000 notes with a tag, cannot see that a cloze is a card,
and in older versions gives no way to search cells.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

import trio
from attrs import Factory, define, evolve, frozen

from trio_bridge.calls import refuse
from trio_bridge.link.outcomes import Cause
from trio_bridge.remnote import time_budget
from trio_bridge.remnote.abilities import Ability, Feature, require_bundled
from trio_bridge.remnote.concurrency import paced
from trio_bridge.remnote.errors import RequestError
from trio_bridge.remnote.jobs import scan
from trio_bridge.remnote.jobs.find_cells import MAX_ASKED_NOTES, CellSearch
from trio_bridge.remnote.jobs.find_filter import Wanted, duplicate_key, fold, is_card, moment
from trio_bridge.remnote.jobs.kept_work import KeptWork
from trio_bridge.remnote.jobs.scan import Scan, Sighting
from trio_bridge.remnote.models import Extra, Item, Tag
from trio_bridge.remnote.note_lines import line_of
from trio_bridge.remnote.notes import names, tag_names
from trio_bridge.remnote.session import Session
from trio_bridge.remnote.titles import searchable
from trio_bridge.results import clip, most_that_fit

MAX_RESULTS = 500
MAX_HEADLINE_BYTES = 2000
_CELL_BYTES = 200
_MAX_SEARCHED_WORDS = 3
_MAX_TAGGED_PAGES = 2


@frozen(kw_only=True)
class Query:
    """What the user asked for, with notes and tags still by name."""

    text: str = ""
    as_phrase: bool = False
    within: str | None = None
    tag: str | None = None
    cards_only: bool = False
    links_to: str | None = None
    changed_since: str | None = None
    duplicates: bool = False


@frozen
class Match:
    """`path` names the notes above, and is None where the plugin hides them.

    Duplicates of each other share a `group`. `cells` are those that made it a match.
    """

    headline: str
    rem_id: str | None = None
    path: str | None = None
    group: int | None = None
    cells: dict[str, str] | None = None


@frozen
class Found:
    """`exhaustive` says that no match is missing from this result and those before it."""

    results: tuple[Match, ...]
    total: int
    exhaustive: bool
    next_offset: int | None = None


@define
class _Progress:
    """How far a find has come."""

    scan: Scan
    hits: list[Sighting] = Factory(list)
    seen: set[str] = Factory(set)
    looked: int = 0
    scanned: bool = False  # Only the cells are left.
    cells: CellSearch = Factory(CellSearch)


PausedFinds = KeptWork[_Progress]


async def find(
    session: Session,
    query: Query,
    *,
    offset: int = 0,
    count_only: bool = False,
    paused: PausedFinds | None = None,
) -> Found:
    """List the matches from `offset` on. Cancelling leaves nothing behind.

    A scan that runs out of time is kept in `paused`, and a repeat goes on with it.
    """
    wanted = await _wanted(session, query)
    root = await names.note(session, query.within) if query.within else None
    key = root and root.rem_id, wanted, query.changed_since
    extras = wanted.extras | (Extra.CELLS if any(wanted.terms) else Extra.NONE)
    progress = (paused and paused.take(session, key)) or _Progress(Scan(extras, wanted.tag))
    finder = _Finder(session, wanted, progress)
    scans = bool(root) or _needs_all_notes(session, query)
    with trio.move_on_at(time_budget.stopping_time(session)) as limit:
        if scans:
            await finder.under(root)
        elif wanted.tag:
            await finder.tagged(wanted.tag)
        elif wanted.links_to:
            await finder.linking_to(wanted.links_to)
        else:
            await finder.everywhere(query.text)
        progress.scanned = True
        if any(wanted.terms) and (scans or wanted.tag or wanted.links_to):
            await finder.in_cells()
        if progress.scan.unseen:
            finder.fall_short(progress.scan.unseen)
            if query.text:
                await finder.everywhere(query.text)
    if limit.cancelled_caught:
        if scans and paused:
            paused.keep(session, key, progress)
        finder.fall_short(scan.out_of_time(progress.looked, goes_on=scans and bool(paused)))
    hits = await _duplicates(progress.hits) if query.duplicates else _ungrouped(progress.hits)
    if count_only:
        return Found((), len(hits), finder.exhaustive)
    return await _present(session, finder, hits, offset)


async def _wanted(session: Session, query: Query) -> Wanted:
    abilities, since = session.abilities, None
    if query.tag:
        abilities.require(Ability.VISIBLE_TAGS)
    if query.links_to:
        if not (query.within or query.tag or session.reads_within):
            require_bundled(abilities, Feature.BACKLINKS, "list the links to a note", "give within")
        abilities.require(Ability.LINKS)
    if query.changed_since:
        since = moment(query.changed_since, session.now())
        require_bundled(abilities, Feature.CHANGE_TIMES, "show when a note changed")
    if query.cards_only and not abilities.offers(Feature.ALL_MARKS):
        session.warn("The plugin does not show clozes, so cloze cards do not count as cards.")
    return Wanted(
        (fold(query.text),) if query.as_phrase else tuple(fold(query.text).split()),
        await tag_names.existing(session, query.tag) if query.tag else None,
        query.cards_only,
        (await names.note(session, query.links_to)).rem_id if query.links_to else None,
        since,
    )


def _needs_all_notes(session: Session, query: Query) -> bool:
    """Words alone go to RemNote's search, which is quick however many notes there are.

    A confined window looks at all of its own, as if they had been given as `within`.
    """
    if query.tag or (query.links_to and session.abilities.offers(Feature.BACKLINKS)):
        return False
    if session.reads_within:
        return True
    thorough = bool(query.changed_since or query.duplicates)
    return not query.text or (thorough and session.abilities.offers(Feature.TOP_LEVEL))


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

    async def under(self, root: Item | None) -> None:
        """Look at every note under one, or at all notes. Cancelling keeps the hits so far."""
        if root:
            self._check_backs(root)
        elif self._session.reads_within:
            for top in (await self._session.notebook.top_level()).notes:
                self._check_backs(top)
        if not self.progress.scanned:
            await self.progress.scan.run(self._session, root, self._visit)

    async def in_cells(self) -> None:
        """Look at the cells of the notes that did not match. Cancelling keeps the hits so far."""
        session, progress = self._session, self.progress
        if not session.abilities.has(Ability.VISIBLE_TAGS):
            lack = "This plugin does not show which notes are a table's rows"
            return self.fall_short(f"{lack}, so no cell was searched. Update it in RemNote.")
        for rows in progress.scan.rows:
            progress.cells.add_rows(rows)
        misses = progress.seen - {hit.note.rem_id for hit in progress.hits}
        untagged = misses if progress.scan.looked and not progress.scan.rows else set()
        if progress.hits and len(untagged) > MAX_ASKED_NOTES:
            return self.fall_short(
                "Every front and back was searched, but perhaps not every table cell. For those, "
                "give the table as tag."
            )
        try:
            await progress.cells.read_tags(session, untagged)
            return await progress.cells.run(session, self.wanted, progress.hits)
        except (RequestError, time_budget.OutOfTimeError) as error:
            if isinstance(error, RequestError) and error.cause not in (None, Cause.DEADLINE):
                raise
            return self.fall_short(f"Some table cells could not be searched. {error.message}")

    async def linking_to(self, rem_id: str) -> None:
        """Look at every note that links to one. Cancelling keeps the hits so far."""
        notes = await self._session.notebook.linking_to(rem_id)
        await self._consider(await self._with_tags(notes))

    async def tagged(self, tag: Tag) -> None:
        """Look at every note with this tag. Cancelling keeps the hits so far."""
        direct = self._session.abilities.has(Ability.TAGGED_NOTES)
        cursor = None
        for _ in range(_MAX_TAGGED_PAGES):
            page = await self._session.notebook.tagged(tag, cursor)
            # Older plugins give only the documents that hold the tagged notes.
            for note in await self._with_tags(page.results):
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
            "Without within this rests on RemNote's search, which misses card backs, cells, very "
            "new notes and words of one or two letters. Give within to look at every note."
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

    async def _with_tags(self, notes: Sequence[Item]) -> Sequence[Item]:
        """A note's tags say which tables have cells of it."""
        tags = Extra.TAGS if any(self.wanted.terms) else Extra.NONE
        return await self._session.notebook.with_extras(notes, self.wanted.extras | tags)

    async def _consider(self, notes: Sequence[Item]) -> None:
        async for note in paced(notes, lambda note: note.headline):
            self._visit(Sighting(note, note))

    def _visit(self, seen: Sighting) -> None:
        if self._is_hit(seen.note):
            self.progress.hits.append(seen)
        else:
            self.progress.cells.add(seen.note)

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


_Hits = Sequence[tuple[Sighting, int | None]]


def _ungrouped(hits: Sequence[Sighting]) -> _Hits:
    return [(hit, None) for hit in hits]


async def _duplicates(hits: Sequence[Sighting]) -> _Hits:
    """Those that share their front with another, each with the number of its group."""
    groups: dict[object, list[Sighting]] = defaultdict(list)
    async for hit in paced(hits, lambda hit: hit.note.title):
        if hit.note.title.strip():
            groups[duplicate_key(hit.note)].append(hit)
    shared = (group for group in groups.values() if len(group) > 1)
    return [(hit, number) for number, group in enumerate(shared, 1) for hit in group]


def headline(note: Item) -> str:
    return clip(line_of(note), MAX_HEADLINE_BYTES)


async def _present(session: Session, finder: _Finder, hits: _Hits, offset: int) -> Found:
    page = hits[offset : offset + MAX_RESULTS]
    paths = await scan.paths(session, [hit for hit, _ in page])

    def cells(note: Item) -> dict[str, str] | None:
        found = finder.progress.cells.matching.get(note.rem_id)
        return found and {name: clip(text, _CELL_BYTES) for name, text in found.items()}

    matches = [
        Match(headline(hit.note), hit.note.rem_id or None, path, group, cells(hit.note))
        for (hit, group), path in zip(page, paths, strict=True)
    ]
    count = most_that_fit(len(matches), lambda n: tuple(matches[:n]))
    # Only now is it known which cards are worth a call each for their direction.
    cards = {i: hit.note for i, (hit, _) in enumerate(page[:count]) if is_card(hit.note)}
    extras = finder.wanted.extras | Extra.DIRECTION
    directed = await session.notebook.with_extras([*cards.values()], extras)
    for index, note in zip(cards, directed, strict=True):
        matches[index] = evolve(matches[index], headline=headline(note))
    more = offset + count < len(hits)
    if more:
        session.warn(f"More notes match than fit one result. Go on with offset {offset + count}.")
    return Found(
        tuple(matches[:count]),
        len(hits),
        exhaustive=finder.exhaustive and not more,
        next_offset=offset + count if more else None,
    )
